//go:build integration

package deploy

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weir/weir/integration/cluster"
)

// tally counts the rows of JSON Lines by their id, or adds up their n by key and window.
func tally(t *testing.T, lines string) map[string]int {
	counts := map[string]int{}
	for line := range strings.Lines(lines) {
		row := struct {
			ID, K, N    int
			WindowStart time.Time `json:"window_start"`
		}{N: -1}
		if err := json.Unmarshal([]byte(line), &row); err != nil && strings.HasSuffix(line, "\n") {
			t.Fatalf("%v in %q", err, line)
		} else if row.N >= 0 {
			counts[fmt.Sprint(row.K, " at ", row.WindowStart.Unix())] += row.N
		} else if err == nil {
			counts[fmt.Sprint(row.ID)]++
		}
	}
	return counts
}

// Two deployments read one topic while it grows: one exactly-once through an agent and Flink, and one at-least-once on through Spark.
func TestKillingAnythingLosesNoRow(t *testing.T) {
	b := newBench(t)
	a := b.agent()
	b.harbours(a.endpoint(), "flink", "spark")
	input, send := b.topic("in", 2)
	const common = `network: network.yaml
checkpoint_interval: 300ms
operators:
- {name: rows, type: source, from: "%[1]s/%[2]s", time: t, lateness: 1s, idle: 1h, rate: 1000/s, site: north, columns: {id: integer, k: integer, t: time}}
- {name: passed, type: map, input: rows, select: [id, k, t, "id + 1 AS next"], platform: flink, parallelism: 2}
- {name: counted, type: aggregate, input: passed, by: [k], window: {size: 10s}, select: ["count(*) AS n"], platform: %[3]s, parallelism: 2}
- {name: each, type: sink, input: passed, to: "%[1]s/%[4]s-each", platform: %[3]s}
- {name: windows, type: sink, input: counted, to: "%[1]s/%[4]s-windows", platform: %[3]s}
`
	b.write("exact.yaml", "name: %[4]s\ndelivery: exactly-once\n"+common+`
- {name: near, type: aggregate, input: rows, by: [k], window: {size: 10s}, select: ["count(k) AS n"], site: north}
- {name: file, type: sink, input: near, to: windows.jsonl, site: north}
- {name: copy, type: sink, input: rows, to: "%[1]s/%[4]s-copy", site: north}
`, b.broker(), input, "flink", b.id+"-exact")
	b.write("loose.yaml", "name: %[4]s\n"+common, b.broker(), input, "spark", b.id+"-loose")
	names := []string{b.detach("exact.yaml"), b.detach("loose.yaml")}

	wantEach, wantWindows := map[string]int{}, map[string]int{}
	var enough atomic.Bool
	fed := make(chan struct{})
	row := func(id int) string {
		return fmt.Sprintf(`{"id":%d,"k":%d,"t":%q}`, id, id%7, time.UnixMilli(1_700_000_000_000+100*int64(id)).UTC().Format(time.RFC3339Nano))
	}
	go func() {
		defer close(fed)
		id := 0
		for ; !enough.Load(); time.Sleep(50 * time.Millisecond) {
			for partition := range int32(2) {
				var some []string
				for ; len(some) < 10; id++ {
					some = append(some, row(id))
					wantEach[fmt.Sprint(id)]++
					wantWindows[fmt.Sprint(id%7, " at ", 1_700_000_000+id/100*10)]++
				}
				send(partition, some...)
			}
		}
		for partition := range int32(2) { // far enough ahead to close every window before their own
			id += 1000
			send(partition, row(id))
			wantEach[fmt.Sprint(id)]++
			id -= 999
		}
	}()
	defer func() { enough.Store(true); <-fed }()

	for kill := range 20 {
		time.Sleep(rand.N(1200 * time.Millisecond))
		a.kill()
		a.start()
		if server := map[int]string{5: cluster.TaskManager, 10: cluster.Spark, 15: cluster.Kafka}[kill]; server != "" {
			cluster.Kill(t, server)
			cluster.Start(t, server)
		}
	}
	enough.Store(true)
	<-fed

	type output struct {
		name string
		read func() string
		want map[string]int
	}
	outputs := []output{{"exact file", func() string { text, _ := b.tryRead("windows.jsonl"); return text }, wantWindows}}
	for name, want := range map[string]map[string]int{"exact-each": wantEach, "exact-copy": wantEach, "exact-windows": wantWindows, "loose-each": wantEach, "loose-windows": wantWindows} {
		records := b.follow(b.id + "-" + name)
		outputs = append(outputs, output{name, func() string { return values(records()) }, want})
	}
	for _, out := range outputs {
		b.eventually(out.name+" has every row", func() bool {
			got := tally(t, out.read())
			for key, count := range out.want {
				if got[key] < count {
					return false
				}
			}
			return true
		})
	}
	for _, name := range names {
		b.weir("stop", name)
		b.contains(b.read("home/deployments/"+name+"/log"), "is in trouble", "has recovered", "weir: stopped")
	}
	for _, out := range outputs {
		got := tally(t, out.read())
		if strings.HasPrefix(out.name, "exact") && !maps.Equal(got, out.want) {
			maps.DeleteFunc(got, func(key string, count int) bool { return count == out.want[key] })
			t.Errorf("%s has repeats: %.500s", out.name, fmt.Sprint(got))
		}
		t.Logf("%s: %d lines", out.name, strings.Count(out.read(), "\n"))
	}
	b.nothingIsLeft()
}
