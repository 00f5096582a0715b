// Package anneal looks for good plans by simulated annealing. It proves nothing.
//
// A run may break any limit, for a fine. Each limit's fine rises while it is broken and falls while it
// is kept, so it hovers near what the limit is worth, and operators outbid one another for cores and
// for time. Utilization and latency are maxima, which no single move can lower, so a run holds them
// to levels as if those were limits. Toward the end the fines only rise, and the plan is
// feasible or nearly so.
package anneal

import (
	"slices"

	"github.com/weir/weir/internal/search/model"
)

// A Menu lists the options that a run may choose from. It never changes, so runs may share it.
type Menu struct {
	*model.Model
	items  []item  // by last operator, then target
	starts []int32 // of each such group, and one more
}

// An item is what a move needs of an option, in one cache line.
type item struct {
	cost, cpu, memory, latency, utilization, mbPerSec float64
	option, cover, target                             int32
	plain                                             bool // it has no error, uses, pulls or forms
}

// NewMenu indexes some of m's options, which must hold a way to cover every operator.
func NewMenu(m *model.Model, options []int32) *Menu {
	menu := &Menu{Model: m, items: make([]item, len(options)), starts: make([]int32, len(m.Operators)*len(m.Targets)+2)}
	group := func(o *model.Option) int { return int(o.Last)*len(m.Targets) + int(o.Target) }
	for _, i := range options {
		menu.starts[group(&m.Options[i])+2]++
	}
	for g := 2; g < len(menu.starts); g++ {
		menu.starts[g] += menu.starts[g-1]
	}
	for _, i := range options {
		next := &menu.starts[group(&m.Options[i])+1]
		menu.items[*next] = menu.newItem(i)
		*next++
	}
	return menu
}

func (m *Menu) newItem(i int32) item {
	o, w := &m.Options[i], &m.Weights
	it := item{
		cost: w[model.CPU]*o.CPU + w[model.Memory]*o.MemoryMB + w[model.Money]*o.Money + w[model.Error]*o.Error,
		cpu:  o.CPU, memory: o.MemoryMB, latency: o.LatencyMs, utilization: o.Utilization, mbPerSec: o.OutputMBPerSec,
		option: i, cover: o.Cover, target: o.Target,
		plain: o.Error == 0 && o.Emits == 0 && len(o.Uses) == 0 &&
			!slices.ContainsFunc(o.Intakes, func(in model.Intake) bool { return in.Pull || in.Form != 0 }),
	}
	for _, use := range o.Uses {
		if r := &m.Resources[use.Resource]; !r.Shared {
			it.cost += use.Amount * m.unitCost(r)
		}
	}
	return it
}

func (m *Menu) unitCost(r *model.Resource) float64 { return r.Weight + m.Weights[model.Money]*r.Money }

// on returns the items that end at an operator and run on a target.
func (m *Menu) on(operator, target int32) []item {
	g := int(operator)*len(m.Targets) + int(target)
	return m.items[m.starts[g]:m.starts[g+1]]
}
