package classic

import (
	"slices"

	"github.com/weir/weir/internal/search/model"
)

// An enumeration scores every plan. It prunes nothing and uses neither tally nor docks,
// so that it can be the reference for the algorithms that do.
type enumeration struct {
	*run
	endingAt [][]int32
	plan     model.Plan // -1 where nothing is chosen yet
}

func enumerate(r *run) {
	e := enumeration{r, r.EndingAt(), slices.Repeat(model.Plan{-1}, len(r.Operators))}
	if e.coverUpTo(len(r.Operators) - 1) {
		r.best.Finished, r.best.Bound = true, r.best.Cost
	}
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
		e.offer(e.plan)
		return true
	}
	for _, option := range e.endingAt[v] {
		e.Choose(e.plan, option)
		if e.control.Stopped() || !e.coverUpTo(v-1) {
			return false
		}
		for _, u := range e.Covers[e.Options[option].Cover].Operators {
			e.plan[u] = -1
		}
	}
	return true
}
