package classic

import (
	"math"
	"slices"

	"github.com/weir/weir/internal/search/model"
)

// A piece is a plan for some operators and all that they read: two smaller pieces, either of
// which may be nil, and then an option unless that is -1. Pieces share their parts.
type piece struct {
	first, second *piece
	option        int32
}

// load adds a piece to the tally. Two pieces may disagree about an operator that both read from.
// It then stays as the earlier one placed it, and the rest of the later one is measured on top.
func (t *tally) load(p *piece) bool {
	if p == nil || p.option >= 0 && t.plan[t.m.Options[p.option].Last] >= 0 {
		return true
	}
	return t.load(p.first) && t.load(p.second) && (p.option < 0 || t.extend(p.option))
}

// A point is where a piece lies on the axes, and less is better on each. The first
// axes are the objectives, and are 0 for those that the goal does not need apart.
type point [model.Objectives + 2]float64

const (
	summedAxis = model.Objectives + iota // the cost of all that adds up
	outputAxis                           // MB/s, which the readers will pay for
)

func (p *point) noWorseThan(q *point) bool {
	for i := len(p) - 1; i >= 0; i-- {
		if p[i] > q[i] {
			return false
		}
	}
	return true
}

// axes says which objectives have an axis of their own. One that adds up and has no
// limit needs none: only its part in the summed cost can matter to the whole plan.
func axes(m *model.Model) (apart [model.Objectives]bool) {
	for i, limit := range m.Limits {
		apart[i] = !math.IsInf(limit, 1)
	}
	apart[model.Latency] = apart[model.Latency] || m.Weights[model.Latency] > 0 ||
		slices.ContainsFunc(m.Operators, func(op model.Operator) bool { return !math.IsInf(op.DeadlineMs, 1) })
	return apart
}

// A front is a set of pieces of which none is as good as another on every axis.
type front []candidate

type candidate struct {
	point
	*piece
}

// add puts a piece on the front unless one there is no worse, and drops those that it beats.
// It returns how much the front grew.
func (f *front) add(at *point, p piece) int {
	old := *f
	for i := range old {
		if old[i].noWorseThan(at) {
			if i > 0 { // what beats one piece tends to beat the next
				old[i], old[i/2] = old[i/2], old[i]
			}
			return 0
		}
	}
	*f = append(slices.DeleteFunc(old, func(c candidate) bool { return at.noWorseThan(&c.point) }), candidate{*at, new(p)})
	return len(*f) - len(old)
}

func (f front) pieces() []*piece {
	pieces := make([]*piece, len(f))
	for i := range f {
		pieces[i] = f[i].piece
	}
	return pieces
}
