package pilot

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/plan/plantest"
	"github.com/weir/weir/internal/platform"
	"github.com/weir/weir/internal/platform/agent"
	"github.com/weir/weir/internal/platform/embedded"
	"github.com/weir/weir/internal/workflow"
)

// counting numbers rows, counts them by key and window, and writes both. The site office has no agent.
const counting = `name: counting
delivery: %s
checkpoint_interval: 100ms
network:
  sites:
    - {name: north, broker: "kafka://%s", platforms: [{type: embedded, cores: 4, endpoint: %q}]}
    - {name: south, platforms: [{type: embedded, cores: 4, endpoint: %q}]}
    - {name: office, platforms: [{type: embedded, cores: 4}]}
  defaults: {latency: 1ms, bandwidth: 1Gbit/s}
  links: [{between: [north, south]}, {between: [north, office]}]
operators:
- {name: rows, type: source, from: "kafka://%[2]s/in", time: t, idle: 1h, rate: 1000/s, columns: {id: integer, k: integer, t: time}%[5]s}
- {name: passed, type: map, input: rows, select: [id, k, t, "id + 1 AS next"]}
- {name: counted, type: aggregate, input: passed, by: [k], window: {size: 100s}, select: ["count(*) AS n"]}
- {name: each, type: sink, input: passed, to: "%[6]s/each.jsonl", site: north}
- {name: windows, type: sink, input: counted, to: windows.jsonl}
`

// Plans of counting.
const (
	onNorth = `north 1 rows passed
		north 1 each
		north 1 counted windows`
	spread = `north 1 rows
		north 2 passed
		north 1 each
		south 3 counted
		south 1 windows`
	fromSouth = `south 1 rows passed
		north 1 each
		office 2 counted
		office 1 windows`
)

// A rig is a broker and two agents in this process, and a topic that grows.
type rig struct {
	*testing.T
	dir      string
	client   *kgo.Client
	workflow *workflow.Workflow
	// meddle, if set, sees each request to an agent first, as "PUT south jobs". It answers those for which it returns true.
	meddle atomic.Pointer[func(request string, w http.ResponseWriter) bool]

	sent     atomic.Int64
	stopFeed func()
}

func newRig(t *testing.T, delivery, sourceKeys string) *rig {
	t.Parallel()
	r := &rig{T: t, dir: t.TempDir()}
	broker, err := kfake.NewCluster(kfake.NumBrokers(1), kfake.SeedTopics(1, "in"))
	r.must(err)
	t.Cleanup(broker.Close)
	r.client, err = kgo.NewClient(kgo.SeedBrokers(broker.ListenAddrs()...), kgo.DefaultProduceTopic("in"))
	r.must(err)
	t.Cleanup(r.client.Close)
	write(t, filepath.Join(r.dir, "w.yaml"), fmt.Sprintf(counting, delivery, broker.ListenAddrs()[0], r.agent("north"), r.agent("south"), sourceKeys, filepath.ToSlash(r.dir)))
	r.workflow = load(t, r.dir)
	r.feed()
	return r
}

func write(t *testing.T, path, text string) {
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func load(t *testing.T, dir string) *workflow.Workflow {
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

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) agent(site string) (url string) {
	s, err := agent.Open(filepath.Join(r.dir, site), embedded.Platform{}, slog.New(slog.DiscardHandler))
	r.must(err)
	handler := s.Handler("")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		path := strings.Split(request.URL.Path, "/") // /v1/jobs/NAME/rest
		what := path[2]
		if len(path) > 4 {
			what = path[4]
		}
		if meddle := r.meddle.Load(); meddle == nil || !(*meddle)(request.Method+" "+site+" "+what, w) {
			handler.ServeHTTP(w, request)
		}
	}))
	r.Cleanup(func() {
		server.Close()
		_ = s.Close()
	})
	return server.URL
}

// once acts on the next request of a kind, which the agent then never sees.
func (r *rig) once(request string, act func()) {
	var done atomic.Bool
	r.meddle.Store(new(func(got string, w http.ResponseWriter) bool {
		if got != request || done.Swap(true) {
			return false
		}
		act()
		http.Error(w, `{"errors": ["the disk is on fire"]}`, http.StatusInternalServerError)
		return true
	}))
}

func (r *rig) send(id int64) {
	row := fmt.Sprintf(`{"id":%d,"k":%d,"t":%q}`, id, id%7, time.Unix(id, 0).UTC().Format(time.RFC3339))
	r.client.Produce(context.Background(), kgo.StringRecord(row), nil)
}

func (r *rig) feed() {
	ctx, cancel := context.WithCancel(context.Background())
	var feeding sync.WaitGroup
	feeding.Go(func() {
		for tick := time.Tick(10 * time.Millisecond); ctx.Err() == nil; <-tick {
			for range 3 {
				r.send(r.sent.Add(1) - 1)
			}
		}
	})
	r.stopFeed = func() {
		cancel()
		feeding.Wait()
	}
	r.Cleanup(r.stopFeed)
}

func (r *rig) plan(text string) *plan.Plan { return plantest.Arrange(r, r.workflow, text) }

func (r *rig) deployer() Deployer {
	return Deployer{Home: filepath.Join(r.dir, "home"), Changeable: true, Tell: func(news string) { r.Log(news) }}
}

// A running job can be stopped.
type running struct {
	platform.Changer
	stop func() error
}

func (r *rig) start(d Deployer, text string) running {
	r.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	r.Cleanup(cancel)
	job, err := d.Start(ctx, r.plan(text))
	r.must(err)
	stop := func() error {
		cancel()
		return job.Wait()
	}
	r.Cleanup(func() { _ = stop() })
	return running{job.(platform.Changer), stop}
}

func (r *rig) eventually(what string, done func() bool) {
	r.Helper()
	for began := time.Now(); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Since(began) > 30*time.Second {
			r.Fatalf("gave up waiting until %s", what)
		}
	}
}

// tally counts the rows in a file by id, or adds up their n by key and window.
func (r *rig) tally(file string) map[string]int {
	text, _ := os.ReadFile(filepath.Join(r.dir, file))
	counts := map[string]int{}
	for line := range strings.Lines(string(text)) {
		var row struct {
			ID, K, N int
			Start    time.Time `json:"window_start"`
		}
		if json.Unmarshal([]byte(line), &row) != nil {
			continue // it is being written
		} else if row.N > 0 {
			counts[fmt.Sprint(row.K, " at ", row.Start.Unix(), ": ", row.N)]++
		} else {
			counts[fmt.Sprint(row.ID)]++
		}
	}
	return counts
}

// flows waits until windows are written that had not begun when it was called.
func (r *rig) flows() {
	r.Helper()
	windows := int(r.sent.Load()/100+1) * 7
	r.eventually("more windows close", func() bool { return len(r.tally("windows.jsonl")) >= windows })
}

func measured(job platform.Job, name string) plan.Measured {
	for n, m := range job.Observe().Operators {
		if n.Name == name {
			return m
		}
	}
	return plan.Measured{}
}

// endsExactly closes every window, stops the job, and checks that each row came once, was counted once, and left nothing behind.
func (r *rig) endsExactly(job running) {
	r.Helper()
	r.stopFeed()
	sent := r.sent.Load()
	each, sizes, windows := map[string]int{fmt.Sprint(sent + 1000): 1}, map[string]int{}, map[string]int{}
	for id := range sent {
		each[fmt.Sprint(id)]++
		sizes[fmt.Sprint(id%7, " at ", id/100*100)]++
	}
	for group, size := range sizes {
		windows[fmt.Sprint(group, ": ", size)]++
	}
	r.send(sent + 1000)
	for file, want := range map[string]map[string]int{"each.jsonl": each, "windows.jsonl": windows} {
		r.eventually(file+" is whole", func() bool { return len(r.tally(file)) >= len(want) })
	}
	r.must(job.stop())
	for file, want := range map[string]map[string]int{"each.jsonl": each, "windows.jsonl": windows} {
		if got := r.tally(file); !maps.Equal(got, want) {
			maps.DeleteFunc(got, func(key string, count int) bool { return count == want[key] })
			r.Errorf("%s should not have %v", file, got)
		}
	}
	if read, counted := measured(job, "rows").RowsOut[0], measured(job, "counted").RowsIn; read != sent+1 || counted != sent+1 {
		r.Errorf("of %d rows, it says that it read %d and counted %d", sent+1, read, counted)
	}
	r.nothingIsLeft()
}

func (r *rig) nothingIsLeft() {
	r.Helper()
	jobs, _ := filepath.Glob(filepath.Join(r.dir, "*", "jobs", "*"))
	folders, _ := filepath.Glob(filepath.Join(r.dir, "home", "deployments", "*", changesFolder))
	topics, err := kadm.NewClient(r.client).ListTopics(r.Context())
	if r.must(err); jobs != nil || folders != nil || len(topics) != 1 {
		r.Errorf("these are left: %v %v %v", jobs, folders, topics.Names())
	}
}

// runs checks which plan a job says that it has.
func (r *rig) runs(job running, text string) {
	r.Helper()
	if got, want := fmt.Sprint(plan.Placements(job.Plan().Chains)), fmt.Sprint(plan.Placements(r.plan(text).Chains)); got != want {
		r.Errorf("it runs %s, want %s", got, want)
	}
}

func (r *rig) fails(err error, want string) {
	r.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		r.Errorf("got the error %v, want %q", err, want)
	}
}
