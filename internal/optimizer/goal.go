package optimizer

import (
	"cmp"
	"maps"
	"slices"

	"github.com/weir/weir/internal/search"
	"github.com/weir/weir/internal/workflow"
)

// unlimited lifts the limit on utilization, which a problem otherwise holds to 1.
const unlimited = 1e9

// shares returns the goal's weights. More throughput is less utilization at the planned rate.
func shares(g *workflow.Goal) objectives {
	w := workflow.Weights{Throughput: 1}
	if g != nil {
		w = g.AsWeights()
	}
	all := objectives{
		search.Latency: w.Latency, search.Utilization: w.Throughput, search.CPU: w.CPU, search.Memory: w.Memory,
		search.Network: w.Network, search.Money: w.Money, search.Error: w.Error,
	}
	maps.DeleteFunc(all, func(_ search.Objective, share float64) bool { return share == 0 })
	return all
}

// limits returns the goal's limits in the problem's units. With no goal, a plan need not keep up: it finishes when it can.
func limits(g *workflow.Goal, sourceRowsPerSec float64) objectives {
	if g == nil {
		return objectives{search.Utilization: unlimited, search.Error: 0}
	}
	l := g.Limits
	all := objectives{search.Utilization: 1, search.Error: l.Error}
	if l.Utilization != nil {
		all[search.Utilization] = *l.Utilization
	}
	if l.Throughput != nil {
		all[search.Utilization] = min(all[search.Utilization], sourceRowsPerSec/float64(*l.Throughput))
	}
	if l.Latency != nil {
		all[search.Latency] = l.Latency.Millis()
	}
	if l.CPU != nil {
		all[search.CPU] = *l.CPU
	}
	if l.Memory != nil {
		all[search.Memory] = float64(*l.Memory) / 1e6
	}
	if l.Network != nil {
		all[search.Network] = float64(*l.Network) / 1e6
	}
	if l.Money != nil {
		all[search.Money] = *l.Money
	}
	return all
}

// findScales gives each weighted objective the least value that it can take within the limits, so
// that a weight says what being some percent off its best is worth. Where that least value is zero, the
// scale is the most that the objective takes when another is at its best.
func (o *optimizer) findScales() objectives {
	least, most := objectives{}, objectives{}
	for _, objective := range slices.Sorted(maps.Keys(o.shares)) {
		if best := o.aside(objectives{objective: 1}, o.space.Problem.Limits, nil); best.found() {
			least[objective] = best.score.Objectives[objective]
			for other, value := range best.score.Objectives {
				most[other] = max(most[other], value)
			}
		}
	}
	scales := objectives{}
	for objective := range o.shares {
		scales[objective] = cmp.Or(least[objective], most[objective], 1)
	}
	return scales
}

// breakTies looks among the plans that are as good as best for one that is lean besides: where
// a free site costs nothing, a plan should not waste it. It never gives up any of the goal for that.
func (o *optimizer) breakTies(best solution) solution {
	p := o.space.Problem
	for _, nudge := range []float64{1e-3, 3e-5} {
		weights := maps.Clone(p.Weights)
		for _, objective := range []search.Objective{search.CPU, search.Latency, search.Network, search.Memory} {
			if value := best.score.Objectives[objective]; value > 0 {
				weights[objective] += nudge * cmp.Or(best.score.Cost, 1) / value
			}
		}
		lean := o.aside(weights, p.Limits, nil)
		if !lean.found() {
			break
		}
		if score, err := p.Score(lean.options); err == nil && score.Cost <= max(best.score.Cost, best.bound*(1+1e-6)) {
			best.options, best.score = lean.options, score
			break
		}
	}
	return best
}
