package exact

import (
	"slices"

	"github.com/weir/weir/internal/search/model"
)

// maxRivals caps the comparisons for one option, which keeps the test linear.
const maxRivals = 32

// A dominance drops options that another can always replace. It knows which
// quantities matter beyond their cost; ignoring the rest removes most ties.
type dominance struct {
	*space
	utilization, latency, money, error bool
	memory                             []bool    // by target
	rivals                             [][]int32 // by target: the options kept so far
}

func newDominance(sp *space) *dominance {
	limited := func(objective int) bool { return sp.Limits[objective] < infinity() }
	d := &dominance{
		space:       sp,
		utilization: sp.Weights[model.Utilization] > 0,
		latency:     sp.timed,
		money:       limited(model.Money),
		error:       limited(model.Error),
		memory:      make([]bool, len(sp.Targets)),
		rivals:      make([][]int32, len(sp.Targets)),
	}
	mostMB := 0.0
	for i := range sp.Options {
		raise(&mostMB, sp.Options[i].MemoryMB)
	}
	for t, target := range sp.Targets {
		d.memory[t] = limited(model.Memory) || mostMB*float64(len(sp.Operators)) > target.MemoryMB
	}
	return d
}

// appendBest appends those of one operator's options that no other replaces.
// Of equal options it keeps the first.
func (d *dominance) appendBest(best, options []int32) []int32 {
	start := len(best)
	for _, i := range options {
		rivals := &d.rivals[d.choices[i].target]
		if len(*rivals) == maxRivals {
			best, *rivals = append(best, *rivals...), (*rivals)[:0]
		}
		if !slices.ContainsFunc(*rivals, func(rival int32) bool { return d.replaces(rival, i) }) {
			*rivals = append(slices.DeleteFunc(*rivals, func(rival int32) bool { return d.replaces(i, rival) }), i)
		}
	}
	for t, rivals := range d.rivals {
		best, d.rivals[t] = append(best, rivals...), rivals[:0]
	}
	slices.Sort(best[start:])
	return best
}

// replaces reports whether any plan with option j stays feasible, and costs no
// more, with option i instead. Both are on the same target.
func (d *dominance) replaces(i, j int32) bool {
	a, b := &d.choices[i], &d.choices[j]
	if a.cover != b.cover || a.cost > b.cost || a.cpu > b.cpu ||
		d.latency && a.latency > b.latency ||
		d.memory[a.target] && a.memory > b.memory ||
		d.money && a.money > b.money ||
		d.error && a.error > b.error {
		return false
	}
	x, y := &d.Options[i], &d.Options[j]
	return (!d.utilization || x.Utilization <= y.Utilization) &&
		x.Emits == y.Emits && x.OutputMBPerSec <= y.OutputMBPerSec &&
		slices.Equal(x.Intakes, y.Intakes) && usesNoMore(x.Uses, y.Uses)
}

func usesNoMore(a, b []model.Use) bool {
	for _, use := range a {
		for len(b) > 0 && b[0].Resource < use.Resource {
			b = b[1:]
		}
		if len(b) == 0 || b[0].Resource != use.Resource || b[0].Amount < use.Amount {
			return false
		}
	}
	return true
}
