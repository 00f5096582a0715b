package classic

import (
	"cmp"
	"math"
	"slices"
)

// chain is Moira's pass. From the sources on, it gives each operator that is still open the
// longest chain that keeps every limit so far, and never reconsiders it.
func chain(r *run) {
	if !r.listDocks() {
		return
	}
	covering := make([][][]dock, len(r.Operators)) // by operator, then cover
	for _, docks := range r.docks {
		for _, group := range byCover(docks) {
			for _, v := range group[0].cover.Operators {
				covering[v] = append(covering[v], group)
			}
		}
	}
	t := newTally(r.Model)
	for v, groups := range covering {
		if t.plan[v] >= 0 {
			continue
		}
		// An operator that nothing fits stays open, since a fusion may yet take it in.
		if option := r.longestChain(t, groups); option >= 0 {
			t.extend(option)
		}
		if r.control.Stopped() {
			return
		}
	}
	if !slices.Contains(t.plan, -1) {
		r.offer(t.plan)
	}
}

// longestChain returns the option that covers most, and of those the cheapest, or -1 if none fits.
func (r *run) longestChain(t *tally, groups [][]dock) int32 {
	slices.SortStableFunc(groups, func(a, b []dock) int { return cmp.Compare(len(b[0].cover.Operators), len(a[0].cover.Operators)) })
	best, least, length, before := int32(-1), math.Inf(1), 0, t.mark()
	for _, docks := range groups {
		cover := docks[0].cover
		if len(cover.Operators) < length {
			break
		}
		if slices.ContainsFunc(cover.Operators, func(v int32) bool { return t.plan[v] >= 0 }) ||
			slices.ContainsFunc(cover.Inputs, func(edge int32) bool { return t.plan[r.Edges[edge].Producer] < 0 }) {
			continue
		}
		for _, d := range docks {
			for _, option := range d.options {
				if r.control.Stopped() {
					return -1
				}
				r.best.Examined++
				if t.extend(option) && t.cost(&r.Weights) < least {
					best, least, length = option, t.cost(&r.Weights), len(cover.Operators)
				}
				t.undo(before)
			}
		}
	}
	return best
}
