package search

import (
	"math"
	"slices"

	"github.com/weir/weir/internal/search/model"
)

// An enumeration scores every plan. It prunes nothing, so that it can be the
// reference for the algorithms that do.
type enumeration struct {
	model     *model.Model
	control   model.Control
	evaluator *model.Evaluator
	endingAt  [][]int32
	plan      model.Plan // -1 where nothing is chosen yet
	best      model.Outcome
}

func solveExhaustively(m *model.Model, control model.Control) (model.Outcome, error) {
	e := enumeration{
		model:     m,
		control:   control,
		evaluator: model.NewEvaluator(m),
		endingAt:  m.EndingAt(),
		plan:      slices.Repeat(model.Plan{-1}, len(m.Operators)),
		best:      model.Outcome{Cost: math.Inf(1)},
	}
	if e.best.Finished = e.coverUpTo(len(m.Operators) - 1); e.best.Finished {
		e.best.Bound = e.best.Cost
	}
	return e.best, nil
}

// coverUpTo tries every way to cover what is open among operators 0 to v, and
// reports whether it had the time. The latest open operator must end its option,
// since everything that reads it is covered already.
func (e *enumeration) coverUpTo(v int) bool {
	for v >= 0 && e.plan[v] >= 0 {
		v--
	}
	if v < 0 {
		e.best.Examined++
		if cost := e.evaluator.Price(e.plan); cost < e.best.Cost {
			e.best.Plan, e.best.Cost = slices.Clone(e.plan), cost
			e.control.Report(e.best)
		}
		return true
	}
	for _, option := range e.endingAt[v] {
		e.model.Choose(e.plan, option)
		if e.control.Stopped() || !e.coverUpTo(v-1) {
			return false
		}
		for _, u := range e.model.Covers[e.model.Options[option].Cover].Operators {
			e.plan[u] = -1
		}
	}
	return true
}
