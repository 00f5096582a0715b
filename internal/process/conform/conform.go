// Package conform judges a Petri net and an event log by each other: which cases deviate and how, and the net's
// fitness, precision, generalization and simplicity. Every search has a limit on its states, and no result depends
// on the number of cores. Begin with [Check], or [Rank] to choose among models.
package conform

import (
	"cmp"
	"context"
	"math"
	"slices"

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

// The limit on the states that are searched for one case is DefaultStates, and may be raised to MaxStates.
const (
	DefaultStates = 500_000
	MaxStates     = 20_000_000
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
	} else if len(log.Cases) == 0 {
		return nil, diag.Errorf(diag.Pos{}, "the log has no cases, so there is nothing to check")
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
	// imprecise counts the cases that precision leaves out in part.
	imprecise int
}

func newJudge(log *process.Log, variants []process.Variant, net *petri.Net, o Options) *judge {
	o = Options{cmp.Or(o.Method, Alignments), cmp.Or(o.States, DefaultStates)}
	return &judge{model: newModel(net, log.Activities), Options: o, log: log, variants: variants}
}

func (j *judge) check(ctx context.Context) (*Report, error) {
	r := &Report{Version: 1, Method: j.Method, Cases: len(j.log.Cases), log: j.log}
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
	shortest := newAligner(j.model).align(ctx, nil, false, j.States)
	switch shortest.ending {
	case impossible:
		return diag.Errorf(diag.Pos{}, "no run of the model reaches its final marking, so no case can be aligned; %s", advice)
	case stopped:
		return diag.Errorf(diag.Pos{}, "the search for any run to the model's final marking stopped at the limit of %d states, so no case can be aligned; %s",
			j.States, advice)
	}
	traces := make([][]label, len(j.variants))
	for i, v := range j.variants {
		traces[i] = v.Steps
	}
	if j.reportAlignments(r, j.alignEach(ctx, traces, false, j.States), shortest.cost) == 0 {
		return diag.Errorf(diag.Pos{}, "every alignment stopped at %s; raise the limit, or score the model by token replay (the method replay)", j.limits())
	}
	return nil
}

// replayAll passes over events whose activity the net lacks. The shortest silent paths may be the wrong ones, so
// before it calls a trace unfit, it searches for a run that fits.
func (j *judge) replayAll(ctx context.Context) []replay {
	p, replays := newPlayer(j.model), make([]replay, len(j.variants))
	var unfit []int
	var traces [][]label
	for i, v := range j.variants {
		if replays[i] = p.replay(ctx, v.Steps); replays[i].Missing+replays[i].Remaining > 0 {
			unfit = append(unfit, i)
			traces = append(traces, slices.DeleteFunc(slices.Clone(v.Steps), func(l label) bool { return j.bearers[l] == nil }))
		}
	}
	limit := j.States
	if j.Method == Alignments { // only generalization waits for these, and barely feels a rare case
		limit /= firstRound
	}
	for n, run := range j.alignEach(ctx, traces, true, limit) {
		i := unfit[n]
		if run.ending == found {
			replays[i] = p.follow(j.variants[i].Steps, run.moves)
		}
		replays[i].doubtful = run.ending == stopped
	}
	return replays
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
