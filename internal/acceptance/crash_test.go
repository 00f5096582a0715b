package acceptance

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/engine"
	"github.com/weir/weir/internal/operator/endpoint"
	"github.com/weir/weir/internal/pilot"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/shared"
	"github.com/weir/weir/internal/unit"
	"github.com/weir/weir/internal/workflow"
)

var crashSeeds = shared.Cases("crash-seeds", 40, 20, "how many random workflows to crash and resume")

var errCrash = errors.New("the test cut the run short")

// everyState has each stateful operator, and aggregates that keep their values, which random workflows have only at times.
const everyState = `operators:
  - {name: a, type: source, from: a.csv, time: t` + lateMark + `}
  - {name: b, type: source, from: b.csv, time: t` + lateMark + `}
  - {name: c, type: source, from: c.csv}
  - {name: table, type: aggregate, input: c, by: [k], select: ["median(v) AS middle", "count(DISTINCT s) AS colours"]}
  - {name: lookup, type: join, input: [a, table], kind: left, by: [k]}
  - {name: hop, type: aggregate, input: lookup, by: [k], window: {size: 5m, slide: 1m}, select: ["median(x) AS x", "sum(colours) AS n"]}
  - {name: session, type: aggregate, input: a, by: [k], window: {gap: 30s}, select: ["count(DISTINCT v) AS n"]}
  - {name: counted, type: aggregate, input: a, by: [s], window: {rows: 7}, select: ["sum(v) AS total"]}
  - {name: band, type: join, input: [a, b], kind: left, by: [k], between: [-20s, 1m]}
  - {name: best, type: top-k, input: a, by: [k], k: 3, order: [x DESC], window: {size: 3m}}
  - {name: thin, type: dedupe, input: a, by: [k, s], within: 2m}
  - {name: ranked, type: over, input: a, by: [k], order: [t], select: ["lag(v, 2) AS before", "sum(v) AS total"]}
  - {name: sorted, type: sort, input: a, order: [t, x]}
  - {name: some, type: limit, input: sorted, rows: 300, offset: 200}
  - {name: tally, type: frequency, input: b, of: [k], per: 10m}
  - {name: latest, type: asof, input: [a, tally], kind: left, by: [k]}
  - {name: rough, type: aggregate, input: latest, by: [s], window: {size: 10m}, select: ["approx_count_distinct(x) AS n", "quantile(frequency, 0.3) AS q", "heavy_hitters(k, 0.1) AS ks"]}
  - {name: odds, type: forecast, input: a, by: [k], within: 5m, match: "SEQ(low, NOT odd, high)", events: {low: v < 0, odd: v = 5, high: v > 25}, horizon: 4}
  - {name: odds_out, type: sink, input: odds, to: out-odds.csv}
  - {name: lines, type: series, input: a, by: [k], value: x, step: 30s, hold: 10m, window: {size: 5m, slide: 1m}}
  - {name: alike, type: correlate, input: lines, of: k, above: 0.5}
  - {name: drawn, type: chain-sample, input: a, of: v, by: [s], last: 40, error: 0.5}
  - {name: checks, type: alarm, input: a, by: [k], rules: [{name: high, when: x > 95, show: [s]}, {name: hot, when: avg(x) > 55, window: {size: 2m, slide: 1m}}, {name: run, when: min(v) > 0, window: {rows: 3}}]}
  - {name: alarms, type: sink, input: checks, to: out-checks.csv}
  - {name: o9, type: sink, input: rough, to: out-rough.jsonl}
  - {name: o10, type: sink, input: alike, to: out-alike.csv}
  - {name: o11, type: sink, input: drawn, to: out-drawn.csv}
  - {name: o1, type: sink, input: hop, to: out-hop.csv}
  - {name: o2, type: sink, input: session, to: out-session.jsonl}
  - {name: o3, type: sink, input: counted, to: out-counted.csv}
  - {name: o4, type: sink, input: band, to: out-band.csv}
  - {name: o5, type: sink, input: best, to: out-best.csv}
  - {name: o6, type: sink, input: thin, to: out-thin.csv}
  - {name: o7, type: sink, input: ranked, to: out-ranked.csv}
  - {name: o8, type: sink, input: some, to: out-some.csv}
`

// A mishap is a seeded workflow, and the folder that it runs in.
type mishap struct {
	Dir  string
	Seed uint64
}

func (m mishap) text() string {
	switch m.Seed % 10 {
	case 0:
		return everyState
	case 5:
		return everyLearner
	case 2, 7:
		return everyPattern
	}
	return newRandomWorkflow(m.Seed)
}

func (m mishap) trial() trial {
	return trial{lateness: []string{disorder, "10s", ""}[m.Seed%3], rewritten: true, batchRows: 30, random: rand.New(rand.NewPCG(m.Seed, 4))}
}

func (m mishap) config() engine.Config {
	return engine.Config{Checkpoints: filepath.Join(m.Dir, "checkpoints"), SpoolBytes: []int64{0, 20_000}[m.Seed/2%2], Changeable: true}
}

// start runs the job under a plan that r picks, calling before ahead of each piece that any source claims. next picks a plan to change to.
func (m mishap) start(ctx context.Context, t *testing.T, config engine.Config, r *rand.Rand, before func(*frailReader) error) (_ *engine.Job, next func() *plan.Plan) {
	tr := m.trial()
	tr.random = r
	allow, err := pilot.Resuming(config.Checkpoints)
	must(t, err)
	planner := tr.planner(t, m.Dir, m.text())
	p := planner(allow)
	p.Workflow.Delivery = workflow.Delivery{Guarantee: []string{workflow.ExactlyOnce, workflow.AtLeastOnce}[m.Seed/3%2], Checkpoint: unit.Duration(2 * time.Millisecond)}
	for _, n := range p.Workflow.Nodes() {
		if source, ok := n.Spec.(*endpoint.Source); ok {
			if _, done := source.Input.Rows.(frail); !done {
				source.Input.Rows = frail{source.Input.Rows, before}
			}
		}
	}
	job, err := engine.Start(ctx, p, config)
	must(t, err)
	return job, func() *plan.Plan { return planner(func(c *plan.Chain) bool { return job.Refuses(c) == "" }) }
}

// check compares the outputs, after disturb, with those of an undisturbed run.
func (m mishap) check(t *testing.T, disturb func()) {
	writeRandomFiles(t, m.Dir, m.Seed)
	want, p := m.trial().run(t, m.Dir, m.text())
	disturb()
	if got := takeOutputs(t, m.Dir); !maps.EqualFunc(got, want, slices.Equal) {
		for name := range want {
			t.Errorf("%s: %s", name, difference(got[name], want[name]))
		}
		t.Fatal(describePlan(p))
	}
}

// TestResumedRunsGiveTheSameRows fails or stops each random workflow at random pieces, some way after a checkpoint, and resumes it under another plan.
func TestResumedRunsGiveTheSameRows(t *testing.T) {
	for seed := range crashSeeds() {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			m, r := mishap{t.TempDir(), seed}, rand.New(rand.NewPCG(seed, 5))
			m.check(t, func() {
				for ending := plan.Running; ending != plan.Complete; {
					if early, _ := filepath.Glob(filepath.Join(m.Dir, "out-*")); len(early) > 0 {
						t.Fatalf("%v came before the run had succeeded", early)
					}
					ctx, stop := context.WithCancel(t.Context())
					saveAt, clean, pieces := 1+r.Int64N(50), r.IntN(3) == 0, new(atomic.Int64)
					endAt := saveAt + r.Int64N(8)
					job, _ := m.start(ctx, t, m.config(), r, func(reader *frailReader) error {
						n := pieces.Add(1)
						if n == saveAt {
							reader.awaitCheckpoint()
						}
						if n == endAt && clean {
							stop()
						} else if n == endAt {
							return errCrash
						}
						return nil
					})
					if err := job.Wait(); !errors.Is(err, errCrash) {
						must(t, err)
					}
					stop()
					ending = job.Observe().Ending
				}
			})
		})
	}
}

const victimVariable = "WEIR_TEST_VICTIM"

// TestKilledRunsGiveTheSameRows runs each job as a process that is killed at random moments, while it
// saves, delivers, commits and changes its plan too. The process is this test again, with the job in a variable.
func TestKilledRunsGiveTheSameRows(t *testing.T) {
	if text := os.Getenv(victimVariable); text != "" {
		var m mishap
		must(t, json.Unmarshal([]byte(text), &m))
		beVictim(t, m)
		return
	}
	for seed := range crashSeeds() / 10 {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			m := mishap{t.TempDir(), 5 * seed}
			text, err := json.Marshal(m)
			must(t, err)
			m.check(t, func() {
				for lives := 0; ; lives++ {
					victim := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestKilledRunsGiveTheSameRows$")
					victim.Env = append(os.Environ(), victimVariable+"="+string(text), "TMPDIR="+m.Dir)
					if said, err := victim.CombinedOutput(); err == nil {
						t.Logf("killed %d times", lives)
						return
					} else if len(said) > 0 || lives == 200 {
						t.Fatalf("%v in life %d: %s", err, lives, said)
					}
				}
			})
		})
	}
}

// beVictim kills this process a moment after a few checkpoints, so that even on a slow disk the job gets on.
func beVictim(t *testing.T, m mishap) {
	self, err := os.FindProcess(os.Getpid())
	must(t, err)
	job, next := m.start(t.Context(), t, m.config(), rand.New(rand.NewPCG(rand.Uint64(), 7)), func(reader *frailReader) error {
		if rand.IntN(10) == 0 {
			reader.awaitCheckpoint()
		}
		return nil
	})
	go func() {
		for enough := 1 + rand.Int64N(3); job.Observe().Checkpoints < enough; {
			time.Sleep(time.Millisecond)
		}
		time.Sleep(rand.N(10 * time.Millisecond))
		_ = self.Kill()
	}()
	for err == nil {
		p := next()
		for i := 0; i < 5 && err == nil; i++ { // planning takes far longer than a change
			_, _, err = job.Change(t.Context(), p)
			time.Sleep(rand.N(time.Millisecond))
		}
	}
	if !strings.Contains(err.Error(), "the job is ending") {
		t.Fatal(err)
	}
	must(t, job.Wait())
}

// frail is a recut source that can be resumed, and disturbed before each piece.
type frail struct {
	connector.Source
	before func(*frailReader) error
}

func (f frail) Open(request connector.Request) (connector.Reader, error) {
	r := &frailReader{before: f.before}
	if request.From != nil {
		if err := json.Unmarshal(request.From, &r.claimed); err != nil {
			return nil, err
		}
	}
	request.From = nil
	all, err := f.Source.Open(request)
	if err != nil {
		return nil, err
	}
	r.pieces, r.decoded = all.(*pieces), r.claimed
	r.left = r.left[r.claimed:]
	return r, nil
}

type frailReader struct {
	*pieces
	before  func(*frailReader) error
	claimed int64
	stop    context.Context // of the claim under way

	mu      sync.Mutex
	decoded int64
	saved   atomic.Int64
}

func (r *frailReader) NewCursor() connector.Cursor { return frailCursor{r.pieces.NewCursor(), r} }

func (r *frailReader) Mark() (json.RawMessage, error) { return json.Marshal(r.decoded) }

func (r *frailReader) Acknowledge(mark json.RawMessage) {
	var pieces int64
	_ = json.Unmarshal(mark, &pieces)
	r.saved.Store(pieces)
}

// awaitCheckpoint waits until a checkpoint has all the pieces claimed so far.
func (r *frailReader) awaitCheckpoint() {
	for r.saved.Load() < r.claimed && r.stop.Err() == nil {
		time.Sleep(time.Millisecond)
	}
}

type frailCursor struct {
	connector.Cursor
	reader *frailReader
}

func (c frailCursor) Claim(ctx context.Context) (err error) {
	c.reader.stop = ctx
	if err = c.reader.before(c.reader); err == nil {
		err = c.Cursor.Claim(ctx)
	}
	if err == nil {
		c.reader.claimed++
	}
	return err
}

func (c frailCursor) Decode() (rows, rejected *batch.Batch, err error) {
	c.reader.mu.Lock()
	defer c.reader.mu.Unlock()
	c.reader.decoded++
	return c.Cursor.Decode()
}
