// Package exact proves the best placement by Lagrangian branch and bound.
//
// The relaxation hangs each operator under its first reader, which makes the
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
// (the pass), solver.go (one node), then tree.go.
package exact

import (
	"errors"
	"math"

	"github.com/weir/weir/internal/search/model"
)

// ErrTooLarge means that the search's tables would not fit in reasonable memory.
var ErrTooLarge = errors.New("the options differ in too many outputs, forms and pulled shares")

// Solve searches until it has a proof or ctx is done. It uses a second goroutine
// if workers allows; that changes the time it takes, and nothing else.
func Solve(m *model.Model, control model.Control) (model.Outcome, error) {
	sp, err := newSpace(m)
	if err != nil {
		return model.Outcome{}, err
	}
	s := newSolver(sp, control.Stopped)
	if control.Start != nil {
		s.offer(control.Start)
	}
	root, bound := sp.root(), math.Inf(1)
	if s.tightenRoot(root, rootSteps) {
		helper := newHelper(s, root, control.Workers > 1)
		t := tree{solver: s, trials: strongTrials, budgetBytes: openBudgetBytes, proceed: helper.keepPace}
		bound = t.search(root)
		helper.stop(bound < s.cutoff())
	}
	return model.Outcome{
		Plan:  s.best.plan,
		Cost:  s.best.cost,
		Bound: min(bound, s.cutoff()),
		// Cancelling changes the course, and so perhaps which of two equal plans is found.
		Finished: bound >= s.cutoff() && !s.cancelled(),
		Examined: s.nodes,
	}, nil
}
