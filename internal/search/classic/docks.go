package classic

import (
	"cmp"
	"slices"

	"github.com/weir/weir/internal/search/model"
)

// A dock is the options that look alike to their inputs: they run one cover on one target, and
// take each input in the same way. What is worked out about the inputs holds for all of them.
type dock struct {
	cover   *model.Cover
	target  int32
	intakes []model.Intake
	options []int32 // by rising parallelism
}

// listDocks fills r.docks, sorted by cover and then target, and reports whether it had the time.
// It leaves out options that no feasible plan has: those that break a limit on their own, and
// those that emit a form which one of their readers never accepts.
func (r *run) listDocks() bool {
	if r.docks != nil {
		return true
	}
	t, endingAt := newTally(r.Model), r.EndingAt()
	docks := make([][]dock, len(r.Operators))
	accepted := make([][]int32, len(r.Edges)) // forms
	for v := len(docks) - 1; v >= 0; v-- {
		options := slices.DeleteFunc(endingAt[v], func(option int32) bool {
			fits := t.place(option)
			t.undo(mark{})
			return !fits || slices.ContainsFunc(r.Operators[v].Out, func(edge int32) bool {
				return !slices.Contains(accepted[edge], r.Options[option].Emits)
			})
		})
		if r.control.Stopped() {
			return false
		}
		docks[v] = r.group(options)
		for _, d := range docks[v] {
			for i, edge := range d.cover.Inputs {
				if form := d.intakes[i].Form; !slices.Contains(accepted[edge], form) {
					accepted[edge] = append(accepted[edge], form)
				}
			}
		}
	}
	r.docks = docks
	return true
}

// group sorts options, and cuts them into docks.
func (r *run) group(options []int32) []dock {
	slices.SortFunc(options, func(i, j int32) int {
		a, b := &r.Options[i], &r.Options[j]
		return cmp.Or(compareDocks(a, b), cmp.Compare(a.Parallelism, b.Parallelism), cmp.Compare(i, j))
	})
	var docks []dock
	for len(options) > 0 {
		first, n := &r.Options[options[0]], 1
		for n < len(options) && compareDocks(first, &r.Options[options[n]]) == 0 {
			n++
		}
		docks, options = append(docks, dock{&r.Covers[first.Cover], first.Target, first.Intakes, options[:n]}), options[n:]
	}
	return docks
}

func compareDocks(a, b *model.Option) int {
	if order := cmp.Or(a.Cover-b.Cover, a.Target-b.Target); order != 0 {
		return int(order)
	}
	return slices.CompareFunc(a.Intakes, b.Intakes, func(a, b model.Intake) int {
		switch {
		case a.Pull == b.Pull:
			return cmp.Or(cmp.Compare(a.Form, b.Form), cmp.Compare(a.Share, b.Share))
		case a.Pull:
			return 1
		}
		return -1
	})
}

// byCover cuts one operator's docks into those of each cover.
func byCover(docks []dock) [][]dock {
	var groups [][]dock
	for len(docks) > 0 {
		n := 1
		for n < len(docks) && docks[n].cover == docks[0].cover {
			n++
		}
		groups, docks = append(groups, docks[:n]), docks[n:]
	}
	return groups
}
