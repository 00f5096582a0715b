package acceptance

import (
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weir/weir/internal/engine"
	"github.com/weir/weir/internal/operator/endpoint"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/platform"
	"github.com/weir/weir/internal/platform/embedded"
	"github.com/weir/weir/internal/workflow"
)

// TestChangedRunsGiveTheSameRows gives each random workflow a new random plan every few pieces. Some changes
// come while a source is in the middle of a claim, and the others while all are at work.
func TestChangedRunsGiveTheSameRows(t *testing.T) {
	var changes, movedBytes atomic.Int64
	t.Cleanup(func() {
		if all := int64(crashSeeds()); !someSeeds() && (changes.Load() < 3*all || movedBytes.Load() < 1000*all) {
			t.Errorf("the runs are too tame: %d changes moved %d bytes", changes.Load(), movedBytes.Load())
		}
	})
	for seed := range crashSeeds() {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			m, r := mishap{t.TempDir(), seed}, rand.New(rand.NewPCG(seed, 6))
			m.check(t, func() {
				config := engine.Config{Changeable: true}
				if seed/10%2 == 1 {
					config = m.config()
				}
				var pieces atomic.Int64
				every, due, ended := 5+r.Int64N(10), make(chan chan struct{}), make(chan error, 1)
				job, next := m.start(t.Context(), t, config, r, func(*frailReader) error {
					if pieces.Add(1)%every == 0 {
						goOn := make(chan struct{})
						due <- goOn
						<-goOn
					}
					return nil
				})
				go func() { ended <- job.Wait() }()
				for {
					select {
					case err := <-ended:
						must(t, err)
						return
					case goOn := <-due:
						p, during := next(), r.IntN(2) == 0
						if !during {
							close(goOn)
						}
						if _, moved, err := job.Change(t.Context(), p); err == nil {
							changes.Add(1)
							movedBytes.Add(moved)
						} else if !strings.Contains(err.Error(), "the job is ending") {
							t.Error(err)
						}
						if during {
							close(goOn)
						}
					}
				}
			})
		})
	}
}

const harbour = twoSites + `operators:
  - {name: ais, type: source, from: "-", time: time, lateness: 5s}
  - {name: moving, type: filter, input: ais, where: sog > 2}
  - {name: speeds, type: aggregate, input: moving, by: [mmsi], window: {size: 10m, slide: 5m}, select: ["count(*) AS reports", "median(sog) AS usual"]}
  - {name: out, type: sink, input: speeds, to: "-"}
`

// TestAnAggregateMovesUnderLoad changes the plan three times, while reports pour in and windows are open.
func TestAnAggregateMovesUnderLoad(t *testing.T) {
	const alone = "here 1 ais moving speeds out"
	want := sail(t, alone, alone, alone, alone)
	got := sail(t, alone,
		"here 1 ais, here 2 moving, here 3 speeds, here 1 out", // rescaled
		"here 1 ais moving, there 4 speeds, here 1 out",        // moved to the other site
		"here 1 ais, there 1 moving speeds out",                // chained anew
	)
	if !slices.Equal(got, want) || len(want) < 5000 {
		t.Error(difference(got, want))
	}
}

// sail runs the harbour under each plan in turn, and returns the lines that it prints, sorted.
func sail(t *testing.T, plans ...string) []string {
	const reportsPerPlan = 30_000
	stdin, feed := io.Pipe()
	defer stdin.Close()
	due := make(chan struct{})
	go func() {
		defer feed.Close()
		lines := []byte("mmsi,time,sog\n")
		for i := range reportsPerPlan * len(plans) {
			lines = fmt.Appendf(lines, "%d,%s,%d\n", i*7%500, time.Unix(int64(i/20-i%4), 0).UTC().Format(time.RFC3339), i%23)
			if i%500 == 499 {
				_, _ = feed.Write(lines)
				lines = lines[:0]
			}
			if i > 0 && i%reportsPerPlan == 0 { // a change may begin
				due <- struct{}{}
			} else if i > reportsPerPlan && i%reportsPerPlan == reportsPerPlan-1000 { // it must be over
				<-due
			}
		}
	}()
	var stdout strings.Builder
	streams := endpoint.Streams{Stdin: stdin, Stdout: &stdout}
	w, err := workflow.Parse(t.Context(), filepath.Join(t.TempDir(), "harbour.yaml"), []byte(harbour), workflow.Options{Streams: streams})
	must(t, err)
	defer w.Close()
	started, err := embedded.Platform{Streams: streams, Changeable: true}.Start(t.Context(), spelled(t, w, plans[0]))
	must(t, err)
	job, speeds := started.(platform.Changer), w.Sinks[0].Inputs[0].Node
	for i, text := range plans[1:] {
		<-due
		for job.Observe().Operators[speeds].StateBytes == 0 {
			time.Sleep(time.Millisecond)
		}
		before, next := job.Observe().Operators[speeds], spelled(t, w, text)
		changed, err := job.Change(t.Context(), next)
		must(t, err)
		if after := job.Observe().Operators[speeds]; job.Plan() != next || after.RowsIn < before.RowsIn || (changed.StateBytes > 0) != (text != plans[i]) {
			t.Errorf("going over to %q took %+v, and %+v became %+v", text, changed, before, after)
		}
		due <- struct{}{}
	}
	must(t, job.Wait())
	o, last := job.Observe(), job.Plan()
	if o.SourceRows() != int64(reportsPerPlan*len(plans)) || len(o.StreamBytes) != len(last.Streams) || slices.Contains(slices.Collect(maps.Values(o.StreamBytes)), 0) {
		t.Errorf("it read %d rows, and its streams carried %v", o.SourceRows(), o.StreamBytes)
	}
	return slices.Sorted(strings.Lines(stdout.String()))
}

// spelled reads a plan whose chains are each a site, a number of tasks and some operators.
func spelled(t *testing.T, w *workflow.Workflow, text string) *plan.Plan {
	var chains []*plan.Chain
	for spelling := range strings.SplitSeq(text, ", ") {
		words, c := strings.Fields(spelling), &plan.Chain{}
		for _, target := range w.Network.Targets() {
			if target.Site == words[0] {
				c.Target = target
			}
		}
		_, err := fmt.Sscan(words[1], &c.Parallelism)
		must(t, err)
		for _, n := range w.Nodes() {
			if slices.Contains(words[2:], n.Name) {
				c.Operators = append(c.Operators, &plan.Operator{Node: n, Implementation: n.Step.Implementations[0]})
			}
		}
		chains = append(chains, c)
	}
	return plan.New(w, chains, plan.NoRoute)
}
