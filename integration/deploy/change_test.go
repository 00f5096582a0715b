//go:build integration

package deploy

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weir/weir/integration/cluster"
	"github.com/weir/weir/internal/pilot"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/plan/plantest"
	"github.com/weir/weir/internal/platform"
	"github.com/weir/weir/internal/workflow"
)

// changing writes each row, and counts them in two steps. Some windows are open at any change.
const changing = `name: %[1]s
delivery: %[2]s
checkpoint_interval: 500ms
network:
  sites:
    - {name: north, platforms: [{type: embedded, cores: 4%[3]s}]}
    - {name: south, platforms: [{type: embedded, cores: 4%[4]s}]}
    - {name: cloud, broker: %[5]q, platforms: [{type: flink, cores: 4, endpoint: %[6]q, checkpoints: "%[8]s/saved"}]}
    - {name: lake, platforms: [{type: spark, cores: 2, endpoint: %[7]q}]}
  defaults: {latency: 1ms, bandwidth: 1Gbit/s}
  links: [{between: [north, cloud]}, {between: [south, cloud]}, {between: [lake, cloud]}]
operators:
- {name: rows, type: source, from: "%[5]s/%[1]s-in", time: t, lateness: 1s, idle: 1h, rate: 1000/s, columns: {id: integer, k: integer, t: time}}
- {name: passed, type: map, input: rows, select: [id, k, t, "id + 1 AS next"]}
- {name: each, type: sink, input: passed, to: "%[5]s/%[1]s-each"}
- {name: fine, type: aggregate, input: passed, by: [k], window: {size: 30s}, select: ["count(*) AS n"]}
- {name: kept, type: filter, input: fine, where: n > 0}
- {name: coarse, type: aggregate, input: kept, by: [k], window: {size: 1m}, select: ["sum(n) AS n"]}
- {name: windows, type: sink, input: coarse, to: windows.jsonl}
`

// A changeBench has a topic that grows, two agents, and a proxy before Flink.
type changeBench struct {
	*bench
	workflow *workflow.Workflow
	// meddle, if set, sees each request to Flink first, and fails those for which it returns true.
	meddle   atomic.Pointer[func(*http.Request) bool]
	send     func(partition int32, values ...string)
	sent     atomic.Int64
	stopFeed func()
}

func newChangeBench(t *testing.T, delivery string, servers ...string) *changeBench {
	b := &changeBench{bench: benchWith(t, append(servers, cluster.Kafka, cluster.JobManager)...)}
	flink, err := url.Parse(b.Flink)
	b.must(err)
	onward := httputil.NewSingleHostReverseProxy(flink)
	onward.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if meddle := b.meddle.Load(); meddle != nil && (*meddle)(r) {
			http.Error(w, `{"errors": ["it is not in the mood"]}`, http.StatusBadRequest)
			return
		}
		onward.ServeHTTP(w, r)
	}))
	t.Cleanup(proxy.Close)
	_, b.send = b.topic("in", 1)
	b.topic("each", 1)
	b.write("w.yaml", changing, b.id, delivery, b.agent().endpoint(), b.agent().endpoint(), b.broker(), proxy.URL, b.Spark, b.dir)
	b.workflow = loadWorkflow(t, b.dir)
	ctx, cancel := context.WithCancel(t.Context())
	var feeding sync.WaitGroup
	feeding.Go(func() {
		for tick := time.Tick(50 * time.Millisecond); ctx.Err() == nil; <-tick {
			var some []string
			for range 10 {
				some = append(some, numbered(b.sent.Add(1)-1))
			}
			b.send(0, some...)
		}
	})
	b.stopFeed = func() {
		cancel()
		feeding.Wait()
	}
	t.Cleanup(b.stopFeed)
	return b
}

func numbered(id int64) string {
	return fmt.Sprintf(`{"id":%d,"k":%d,"t":%q}`, id, id%7, time.UnixMilli(1_800_000_000_000+100*id).UTC().Format(time.RFC3339Nano))
}

func loadWorkflow(t *testing.T, dir string) *workflow.Workflow {
	path := filepath.Join(dir, "w.yaml")
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	w, err := workflow.Parse(t.Context(), path, text, workflow.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = w.Close() })
	return w
}

func (b *changeBench) plan(text string) *plan.Plan { return plantest.Arrange(b, b.workflow, text) }

func (b *changeBench) start(text string) (_ platform.Changer, stop func() error) {
	b.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	b.Cleanup(cancel)
	job, err := pilot.Deployer{Home: filepath.Join(b.dir, "home"), Changeable: true, Tell: func(news string) { b.Log(news) }}.Start(ctx, b.plan(text))
	b.must(err)
	stop = func() error {
		cancel()
		return job.Wait()
	}
	b.Cleanup(func() { _ = stop() })
	return job.(platform.Changer), stop
}

func (b *changeBench) change(job platform.Changer, text string) {
	b.Helper()
	changed, err := job.Change(b.Context(), b.plan(text))
	b.must(err)
	b.Logf("changed in %s, with %d bytes of state", changed.Downtime, changed.StateBytes)
	b.flows(job)
}

func measured(job platform.Job, name string) plan.Measured {
	for n, m := range job.Observe().Operators {
		if n.Name == name {
			return m
		}
	}
	return plan.Measured{}
}

// flows waits until more rows have come out of the first windows.
func (b *changeBench) flows(job platform.Job) {
	b.Helper()
	before := measured(job, "coarse").RowsIn
	b.eventually("more windows close", func() bool { return measured(job, "coarse").RowsIn > before })
}

// failOnce fails the next request to Flink whose path ends so, after some that it lets pass.
func (b *changeBench) failOnce(suffix string, after int32, act func()) {
	var seen atomic.Int32
	b.meddle.Store(new(func(r *http.Request) bool {
		if !strings.HasSuffix(r.URL.Path, suffix) || seen.Add(1) != after+1 {
			return false
		}
		act()
		return true
	}))
}

// endsExactly closes every window, stops the job, and checks that each row came once, was counted once, and left nothing behind.
func (b *changeBench) endsExactly(stop func() error) (rows int64) {
	b.Helper()
	b.stopFeed()
	sent := b.sent.Load()
	each, windows := map[string]int{fmt.Sprint(sent + 6000): 1}, map[string]int{}
	for id := range sent {
		each[fmt.Sprint(id)]++
		windows[fmt.Sprint(id%7, " at ", 1_800_000_000+id/600*60)]++
	}
	b.send(0, numbered(sent+6000))
	records := b.follow(b.id + "-each")
	file := func() string { text, _ := b.tryRead("windows.jsonl"); return text }
	b.eventually("the results are whole", func() bool { return len(records()) >= len(each) && strings.Count(file(), "\n") >= len(windows) })
	b.must(stop())
	for text, want := range map[string]map[string]int{values(records()): each, file(): windows} {
		if got := tally(b.T, text); !maps.Equal(got, want) || strings.Count(text, "\n") != len(want) {
			maps.DeleteFunc(got, func(key string, count int) bool { return count == want[key] })
			b.Errorf("there are %d lines for %d, and these are wrong: %.500s", strings.Count(text, "\n"), len(want), fmt.Sprint(got))
		}
	}
	if left, _ := filepath.Glob(filepath.Join(b.dir, "saved", "savepoint-*")); left != nil {
		b.Errorf("these savepoints are left: %v", left)
	}
	b.nothingIsLeft()
	return sent + 1
}

func (b *changeBench) fails(err error, want string) {
	b.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		b.Fatalf("got the error %v, want %q", err, want)
	}
}

func TestFlinkAndAgentsChangePlansExactly(t *testing.T) {
	const (
		narrow = "north 1 rows\ncloud 1 passed\ncloud 1 each\ncloud 1 fine kept\ncloud 1 coarse windows"
		wide   = "north 1 rows\ncloud 2 passed\ncloud 2 each\ncloud 3 fine\ncloud 1 kept\ncloud 2 coarse\ncloud 1 windows"
		split  = "south 1 rows passed\nsouth 1 each\ncloud 2 fine\nnorth 1 kept\ncloud 1 coarse windows"
	)
	b := newChangeBench(t, workflow.ExactlyOnce)
	job, stop := b.start(narrow)
	b.flows(job)

	_, err := job.Change(t.Context(), b.plan(strings.Replace(narrow, "1 fine", "17 fine", 1)))
	b.fails(err, "the plan needs 17 slots")
	if jobs := b.flinkJobs(); len(jobs) != 1 || jobs[0].State != "RUNNING" {
		t.Errorf("a plan that does not fit has left Flink with %v", jobs)
	}

	b.change(job, wide)
	b.eventually("it tells of its tasks, state and backlog", func() bool {
		fine := measured(job, "fine")
		return len(fine.TaskBusy) == 3 && fine.StateBytes > 0 && measured(job, "passed").Pending != nil
	})

	b.failOnce("/run", 1, func() {}) // once one half of the job has gone on from the savepoint
	_, err = job.Change(t.Context(), b.plan(split))
	b.fails(err, "not in the mood; the old plan runs on")
	b.flows(job)

	b.change(job, split)
	b.failOnce("/stop", 1, func() {})
	_, err = job.Change(t.Context(), b.plan(strings.NewReplacer("2 fine", "1 fine", "1 coarse", "2 coarse\ncloud 1").Replace(split)))
	b.fails(err, "its savepoint failed")

	rows := b.endsExactly(stop)
	if read, passed := job.Observe().SourceRows(), measured(job, "passed").RowsOut[0]; read != rows || passed != rows {
		t.Errorf("of %d rows, it says that it read %d and passed %d", rows, read, passed)
	}
}

func TestAFlinkChangeOutlastsItsPilot(t *testing.T) {
	const (
		before = "cloud 1 rows passed\ncloud 1 each\ncloud 1 fine kept\nnorth 1 coarse windows"
		after  = "cloud 1 rows\ncloud 2 passed each\ncloud 2 fine\nsouth 1 kept\nsouth 2 coarse\nsouth 1 windows"
	)
	if dir := os.Getenv(doomedVariable); dir != "" {
		b := &changeBench{bench: &bench{T: t, dir: dir}, workflow: loadWorkflow(t, dir)}
		job, _ := b.start(before)
		b.flows(job)
		b.change(job, after)
		t.Fatal("it was not killed")
	}
	b := newChangeBench(t, workflow.AtLeastOnce)
	doomed := exec.Command(os.Args[0], "-test.run", "^"+t.Name()+"$")
	doomed.Env, doomed.Stdout = append(os.Environ(), doomedVariable+"="+b.dir), os.Stdout
	b.must(doomed.Start())
	b.meddle.Store(new(func(r *http.Request) bool {
		if strings.Contains(r.URL.Path, "/savepoints/") { // Flink is taking one, and nobody has heard where
			_ = doomed.Process.Kill()
		}
		return false
	}))
	b.fails(doomed.Wait(), "killed")
	b.meddle.Store(nil)

	job, stop := b.start(before)
	if got, want := fmt.Sprint(plan.Placements(job.Plan().Chains)), fmt.Sprint(plan.Placements(b.plan(after).Chains)); got != want {
		t.Errorf("it runs %s, want %s", got, want)
	}
	b.flows(job)
	b.endsExactly(stop)
}

func TestSparkRunsOnWhileItsNeighboursChange(t *testing.T) {
	const start = "north 1 rows passed\nnorth 1 each\nlake 1 fine kept\nsouth 1 coarse windows"
	b := newChangeBench(t, workflow.AtLeastOnce, cluster.Spark)
	job, stop := b.start(start)
	b.flows(job)
	_, err := job.Change(t.Context(), b.plan(strings.Replace(start, "lake 1", "lake 2", 1)))
	b.fails(err, `"fine" must stay as it is, since its job is on Spark`)
	b.change(job, "south 1 rows\nsouth 2 passed\nsouth 1 each\nlake 1 fine kept\nnorth 2 coarse\nnorth 1 windows")
	b.endsExactly(stop)
}
