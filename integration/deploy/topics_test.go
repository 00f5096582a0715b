//go:build integration

package deploy

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/weir/weir/integration/cluster"
)

const eventColumns = `columns: {k: string, v: float, t: time}`

func event(key string, v float64, clock string) string {
	return fmt.Sprintf(`{"k":%q,"v":%v,"t":"2024-03-01%s"}`, key, v, clock)
}

// events has a late row, and times written in several ways. Its last closes two windows.
func events() []string {
	return []string{
		event("a", 1, "T00:00:01Z"), event("b", 2, " 00:00:59.999999"), event("a", 4, "T02:01:00+02:00"), event("a", 8, "T00:00:56Z"),
		event("a", 16, "T00:00:54Z"), event("b", -1, "T00:01:30Z"), `{"k":null,"v":32,"t":"2024-03-01T00:01:40.5Z"}`, event("a", 64, "T00:02:30Z"),
	}
}

const eventWindows = `{"k":"a","window_start":"2024-03-01T00:00:00Z","total":9.0,"last":"2024-03-01T00:00:56Z"}
{"k":"b","window_start":"2024-03-01T00:00:00Z","total":2.0,"last":"2024-03-01T00:00:59.999999Z"}
{"k":"a","window_start":"2024-03-01T00:01:00Z","total":4.0,"last":"2024-03-01T00:01:00Z"}
{"k":null,"window_start":"2024-03-01T00:01:00Z","total":32.0,"last":"2024-03-01T00:01:40.5Z"}`

// windowsWorkflow reads a topic of which two partitions stay silent, and writes another.
func (b *bench) windowsWorkflow(platforms ...string) (output string) {
	input, send := b.topic("in", 3)
	send(1, events()...)
	b.write("w.yaml", `name: %s
network: {sites: [%s]}
operators:
- {name: events, type: source, from: %q, time: t, lateness: 5s, idle: 1s, parallelism: 3, %s}
- {name: positive, type: filter, input: events, where: v > 0, parallelism: 3}
- {name: sums, type: aggregate, input: positive, by: [k], window: {size: 1m}, select: ["sum(v) AS total", "max(t) AS last"], parallelism: 2}
- {name: shown, type: map, input: sums, select: [k, window_start, total, last]}
- {name: out, type: sink, input: shown, to: %q, key: k}
`, b.id, b.cloud(b.guardedBroker(""), platforms...), b.guardedBroker(input), eventColumns, b.guardedBroker(b.id+"-out"))
	return b.id + "-out"
}

func (b *bench) awaitRows(topic, want string) {
	b.Helper()
	records := b.follow(topic)
	b.eventually(topic+" has its rows", func() bool { return len(records()) >= len(parseRows(b, want)) })
	sameRows(b, values(records()), want)
	for _, r := range records() {
		if key, _ := parseRows(b, string(r.Value))[0]["k"].(string); string(r.Key) != key {
			b.Errorf("%s has the key %q", r.Value, r.Key)
		}
	}
}

func TestFlinkRunsATopicAsPlannedAndShowsNoSecret(t *testing.T) {
	b := newBench(t)
	output := b.windowsWorkflow("flink")
	name := b.detach("w.yaml")
	b.awaitRows(output, eventWindows)

	jobs := b.flinkJobs()
	if len(jobs) != 1 {
		t.Fatalf("the jobs are %v", jobs)
	}
	var job struct {
		Vertices []struct {
			Name        string
			Parallelism int
		}
	}
	b.must(json.Unmarshal([]byte(b.flink("/jobs/"+jobs[0].JID)), &job))
	for operator, tasks := range map[string]int{"events": 3, "positive": 3, "sums": 2} {
		found := 0
		for _, v := range job.Vertices {
			if strings.Contains(v.Name, operator+"[") || strings.Contains(v.Name, operator+"+") {
				found += v.Parallelism
			}
		}
		if found != tasks {
			t.Errorf("%s has %d tasks in %v", operator, found, job.Vertices)
		}
	}
	status, _ := b.weir("status", "--json")
	seen := status + b.read("home/deployments/"+name+"/log") + b.flink("/jars") + b.flink("/jobmanager/config")
	for _, page := range []string{"", "/config", "/plan", "/exceptions", "/jobmanager/config"} {
		seen += b.flink("/jobs/" + jobs[0].JID + page)
	}
	if b.contains(status, `"state": "running"`); strings.Contains(seen, b.Password) {
		t.Error("the password shows")
	}
	stopped, _ := b.weir("stop")
	b.contains(stopped, name+" is stopped")
	b.contains(b.read("home/deployments/"+name+"/log"), "Stopped after 7 rows")
	b.nothingIsLeft()
}

func (b *bench) export() {
	b.weir("plan", "w.yaml", "--export", "sql")
	files, _ := filepath.Glob(filepath.Join(b.dir, "sql", "*"))
	for _, file := range files {
		if strings.Contains(b.read("sql/"+filepath.Base(file)), b.Password) {
			b.Errorf("%s shows the password", file)
		}
	}
}

func TestFlinksOwnClientRunsTheExport(t *testing.T) {
	b := newBench(t)
	output := b.windowsWorkflow("flink")
	b.export()
	b.topic("out", 1)
	client := exec.Command(filepath.Join(b.FlinkHome, "bin", "sql-client.sh"), "-j", "weir-flink.jar", "-f", b.id+"-1.sql")
	client.Dir, client.Env = filepath.Join(b.dir, "sql"), append(b.env, "FLINK_CONF_DIR="+b.FlinkConf, "FLINK_LOG_DIR="+b.dir, "HOME="+b.dir)
	said, err := client.CombinedOutput()
	for _, job := range b.flinkJobs() {
		defer b.cancel(job)
	}
	if err != nil || !strings.Contains(string(said), "Job ID") {
		t.Fatalf("%v\n%s", err, said)
	}
	b.awaitRows(output, eventWindows)
}

// Spark's own connector serves a topic with no event time.
func TestSparkRunsATopicDeployedOrExported(t *testing.T) {
	b := newBench(t)
	input, send := b.topic("in", 2)
	send(0, events()[:4]...)
	const want = `{"k":"b","half":1.0,"t":"2024-03-01T00:00:59.999999Z"}
{"k":"a","half":2.0,"t":"2024-03-01T00:01:00Z"}
{"k":"a","half":4.0,"t":"2024-03-01T00:00:56Z"}`
	workflow := func(output string) {
		b.write("w.yaml", `name: %s
network: {sites: [%s]}
operators:
- {name: events, type: source, from: %q, %s}
- {name: large, type: filter, input: events, where: "v > 1 AND k <> 'it''s;\n'"}
- {name: halved, type: map, input: large, select: [k, v / 2 AS half, t]}
- {name: out, type: sink, input: halved, to: %q, key: k}
`, b.id, strings.Replace(b.cloud(b.broker(), "spark"), "cores:", fmt.Sprintf("checkpoints: %q, cores:", b.dir), 1), b.guardedBroker(input), eventColumns, b.guardedBroker(output))
	}
	workflow(b.id + "-deployed")
	name := b.detach("w.yaml")
	b.awaitRows(b.id+"-deployed", want)
	b.weir("stop")
	said := b.read("home/deployments/" + name + "/log")
	if b.contains(said, "Stopped after 4 rows"); strings.Contains(said, "this process") {
		t.Error("Spark did not use its own connector")
	}

	exported, _ := b.topic("exported", 1)
	workflow(exported)
	b.export()
	submit := exec.Command(filepath.Join(b.SparkHome, "bin", "spark-submit"), "--master", "local[1]", "weir-spark.py", b.id+"-1")
	log, err := os.Create(filepath.Join(b.dir, "spark.log"))
	b.must(err)
	submit.Dir, submit.Env, submit.Stdout, submit.Stderr = filepath.Join(b.dir, "sql"), append(b.env, "SPARK_HOME="+b.SparkHome), log, log
	submit.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} // it starts a Python of its own
	b.must(submit.Start())
	defer func() {
		_ = syscall.Kill(-submit.Process.Pid, syscall.SIGKILL)
		if _ = submit.Wait(); t.Failed() {
			t.Log(b.read("spark.log"))
		}
	}()
	b.awaitRows(exported, want)
}

// The outer windows have an offset on Flink's clock. The watermark halts before the end of one, and again before the next whole minute.
func TestFlinkLosesNoWindowOfWindows(t *testing.T) {
	b := benchWith(t, cluster.Kafka, cluster.JobManager)
	input, send := b.topic("in", 1)
	b.write("w.yaml", `name: %[1]s
checkpoint_interval: 10m
network: {sites: [%[2]s]}
operators:
- {name: events, type: source, from: "%[3]s/%[4]s", time: t, lateness: 0s, idle: 1h, %[5]s, platform: flink}
- {name: fine, type: aggregate, input: events, by: [k], window: {size: 30s}, select: ["sum(v) AS v"], platform: flink}
- {name: coarse, type: aggregate, input: fine, by: [k], window: {size: 1m}, select: ["sum(v) AS total"], platform: flink, parallelism: 2}
- {name: shown, type: map, input: coarse, select: [k, total], platform: flink}
- {name: halves, type: sink, input: fine, to: "%[3]s/%[1]s-halves", platform: flink}
- {name: out, type: sink, input: shown, to: "%[3]s/%[1]s-out", key: k, platform: flink}
`, b.id, b.cloud(b.broker(), "flink"), b.broker(), input, eventColumns)
	b.detach("w.yaml")
	halves := b.follow(b.id + "-halves")
	for i, clock := range []string{"00:05", "00:35", "01:05", "01:40", "02:10", "09:00"} {
		send(0, event("a", float64(int(1)<<i), "T00:"+clock+"Z"))
		b.eventually("the half minute before has closed", func() bool { return len(halves()) == i })
	}
	b.awaitRows(b.id+"-out", `{"k":"a","total":3.0}`+"\n"+`{"k":"a","total":12.0}`+"\n"+`{"k":"a","total":16.0}`)
	_, stderr := b.weir("plan", "w.yaml", "--export", "sql")
	b.contains(stderr, `.sql: "coarse" has windows with an offset`)
}
