// Package conform judges a Petri net and an event log by each other: which cases deviate and how, and the net's
// fitness, precision, generalization and simplicity. Every search has a limit on its states, and no result depends
// on the number of cores. Begin with [Check], or [Rank] to choose among models.
package conform

import (
	"cmp"
	"context"
	"math"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/process"
	"github.com/weir/weir/internal/process/petri"
)

// A Method is a way to compare a case with a net.
type Method string

// The methods.
const (
	// Alignments find the fewest events to drop and add so that a case fits.
	Alignments Method = "alignments"
	// Replay forces a case through the net, and counts the tokens that are missing or remain. It suits any net.
	Replay Method = "replay"
)

// Limits on the states of searches.
const (
	// DefaultStates is for one case, and MaxStates the most that may be asked for.
	DefaultStates = 500_000
	MaxStates     = 50_000_000
	// allCases is the limit for a whole log, in multiples of that for one case.
	allCases = 200
	// waste is how many times the states of a search that stopped count towards it.
	waste = 10
)

// Options may be left zero, for alignments within [DefaultStates].
type Options struct {
	Method Method
	// States is the limit for one case.
	States int
}

// Validate refuses options that [Check] would, before a log is read.
func (o Options) Validate() error {
	if o.Method != "" && o.Method != Alignments && o.Method != Replay {
		return diag.Errorf(diag.Pos{}, "there is no method %q; use %s or %s", o.Method, Alignments, Replay)
	}
	if o.States < 0 || o.States > MaxStates {
		return diag.Errorf(diag.Pos{}, "the limit on states must be from 1 to %d, not %d", MaxStates, o.States)
	}
	return nil
}

// Check compares every case with a net. Cases that pass a limit are reported, and are no error unless all do.
func Check(ctx context.Context, log *process.Log, net *petri.Net, o Options) (*Report, error) {
	if err := o.Validate(); err != nil {
		return nil, err
	}
	return newJudge(log, log.Variants(), net, o).check(ctx)
}

// A judge makes one report.
type judge struct {
	*model
	Options
	log      *process.Log
	variants []process.Variant
	flower   bool
}

func newJudge(log *process.Log, variants []process.Variant, net *petri.Net, o Options) *judge {
	o = Options{cmp.Or(o.Method, Alignments), cmp.Or(o.States, DefaultStates)}
	return &judge{model: newModel(net, log.Activities), Options: o, log: log, variants: variants}
}

func (j *judge) check(ctx context.Context) (*Report, error) {
	r := &Report{Method: j.Method, Cases: len(j.log.Cases), log: j.log}
	if j.Method == Alignments {
		if err := j.alignAll(ctx, r); err != nil {
			return nil, cmp.Or(ctx.Err(), err)
		}
	}
	replays := j.replayAll(ctx)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if j.Method == Replay {
		j.reportReplays(r, replays)
	}
	s := measurePrecision(ctx, j.model, j.variants, j.Method, max(j.States, DefaultStates))
	r.Precision, r.Generalization, r.Simplicity = s.precision(), j.generalization(replays), j.simplicity()
	j.flower = s.open && s.escaping > 0
	j.summarize(r, s.leftOut)
	return r, ctx.Err()
}

func (j *judge) alignAll(ctx context.Context, r *Report) error {
	const advice = "token replay (the method replay) can still score it"
	shortest := newAligner(j.model).align(ctx, nil, false, max(j.States, DefaultStates))
	switch shortest.ending {
	case impossible:
		return diag.Errorf(diag.Pos{}, "no run of the model reaches its final marking, so no case can be aligned; %s", advice)
	case stopped:
		return diag.Errorf(diag.Pos{}, "the search for any run to the model's final marking stopped at the limit of %d states, so no case can be aligned; %s",
			max(j.States, DefaultStates), advice)
	}
	alignments := make([]alignment, len(j.variants))
	within := j.each(ctx, func() func(int, int) (int, bool) {
		a := newAligner(j.model)
		return func(i, limit int) (int, bool) {
			if limit > 0 {
				alignments[i] = a.align(ctx, j.variants[i].Steps, false, limit)
			}
			return alignments[i].states, alignments[i].ending == stopped
		}
	})
	clear(alignments[within:])
	if j.reportAlignments(r, alignments, shortest.cost) == 0 && r.Cases > 0 {
		return diag.Errorf(diag.Pos{}, "every alignment stopped at the limit of %d states for a case or %d in all; raise the limit, or %s",
			j.States, allCases*j.States, advice)
	}
	return nil
}

func (j *judge) replayAll(ctx context.Context) []replay {
	replays := make([]replay, len(j.variants))
	worker := func() func(int, int) (int, bool) {
		p, a := newPlayer(j.model), newAligner(j.model)
		return func(i, limit int) (int, bool) {
			replays[i] = p.replay(ctx, a, j.variants[i].Steps, limit)
			return replays[i].states, replays[i].doubtful
		}
	}
	within, again := j.each(ctx, worker), worker()
	for i := within; i < len(replays); i++ {
		if replays[i].states > 0 {
			again(i, 0)
		}
	}
	return replays
}

// maxWorkers bounds memory, since each may hold a search at its limit.
const maxWorkers = 8

// each has workers do every variant, with a limit of 0 once the states for the whole log are spent. It returns how
// many variants one worker alone would have reached by then. Others may have got further, and the caller discards that.
func (j *judge) each(ctx context.Context, worker func() func(i, limit int) (states int, stopped bool)) (within int) {
	charges, budget := make([]int64, len(j.variants)), allCases*int64(j.States)
	var next, spent atomic.Int64
	var group sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), maxWorkers, len(j.variants)) {
		group.Go(func() {
			for do := worker(); ctx.Err() == nil; {
				limit := j.States
				if spent.Load() >= budget { // read before claiming, so it counts only earlier variants
					limit = 0
				}
				i := int(next.Add(1)) - 1
				if i >= len(j.variants) {
					return
				}
				states, stopped := do(i, limit)
				if charges[i] = int64(states); stopped {
					charges[i] *= waste
				}
				spent.Add(charges[i])
			}
		})
	}
	group.Wait()
	for left := budget; within < len(charges) && left > 0; within++ {
		left -= charges[within]
	}
	return within
}

// generalization is high when replay fires every transition often: 1 less the mean of 1/√firings.
func (j *judge) generalization(replays []replay) float64 {
	firings := make([]int, len(j.Transitions))
	for i, r := range replays {
		for _, m := range r.moves {
			if m.transition >= 0 {
				firings[m.transition] += j.variants[i].Count
			}
		}
	}
	doubt := 0.0
	for _, n := range firings {
		doubt += 1 / math.Sqrt(float64(max(1, n)))
	}
	return 1 - doubt/float64(max(1, len(firings)))
}
