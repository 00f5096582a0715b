// Package exact proves the best placement by Lagrangian branch and bound.
//
// The relaxation hangs each operator under one of its readers, the first, which makes the
// workflow a forest that dynamic programming solves in one pass. Whatever ties the
// forest together is a row with a price: capacities, limits, slow paths, and the
// agreement between a producer and its further readers. The pass gives a lower bound
// for any prices, and a draft: a set of options that may or may not be feasible.
//
// Two rules keep it right. Bounds come only from that pass, so the methods that
// tune prices can be slow but never wrong. Plans count only once
// [model.Evaluator] has priced them. Effort is counted in work, never in time, so
// a search that finishes always takes the same course.
//
// Read in this order: space.go and rows.go (the formulation), node.go, forest.go
// (the pass), solver.go (one node), tree.go, director.go (the whole search), then
// scout.go (good plans) and vast.go (large networks).
package exact

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/weir/weir/internal/search/model"
)

// ErrTooLarge means that the search's tables would not fit in its memory.
var ErrTooLarge = errors.New("the search needs more memory than its limit allows, for so many edges, targets, forms and pulled shares")

// Solve searches until it has a proof or is stopped. The number of workers changes the time it takes, and nothing else.
func Solve(m *model.Model, control model.Control) (model.Outcome, error) {
	// The search reorders edges and targets, so its sums round differently from those of the model as given.
	evaluator, report := model.NewEvaluator(m), control.Report
	var measured model.Plan
	repriced := func(found model.Outcome) model.Outcome {
		if found.Plan == nil {
			return found
		}
		if !slices.Equal(found.Plan, measured) {
			measured = found.Plan
			evaluator.Measure(measured)
		}
		found.Cost = evaluator.Cost
		return found
	}
	control.Report = func(found model.Outcome) { report(repriced(found)) }
	found, err := solve(m, control, cmp.Or(control.MostWork, math.MaxInt64))
	return repriced(found), err
}

// solve is Solve, but it also stops after about the given work.
func solve(m *model.Model, control model.Control, mostWork int64) (model.Outcome, error) {
	if m.Barred != nil {
		switch used := m.TargetsInUse(); {
		case used == 0:
			return model.Outcome{Cost: infinity(), Finished: true}, nil
		case len(m.Targets) >= leastShrunk && 2*used <= len(m.Targets):
			return solvePart(m, control, mostWork)
		}
	}
	sp, err := newSpace(m, control.MemoryBytes/64)
	if err != nil {
		return model.Outcome{}, err
	}
	d, root := newDirector(sp, control, mostWork), sp.root()
	// A shortlist is itself vast if operators are pinned to enough targets, and a survey of it would only list them again.
	if m.IsVast() && mostWork > shortlistWork {
		if found, over := d.survey(root); over {
			return found, nil
		}
	}
	return d.search(root), nil
}
