package classic

import (
	"math"
	"slices"

	"github.com/weir/weir/internal/search/model"
)

// A measure is a weighted sum that A* keeps a floor under: the summed cost, or an objective with a limit.
type measure struct {
	weights [model.Objectives]float64
	charged float64 // 1 if the resources' own weights count, else 0
	ceiling float64
}

func (m *measure) of(t *totals) float64 {
	counted := totals{t.values, t.charge * m.charged}
	return counted.summed(&m.weights)
}

// A floor is the least that an operator and all that it reads can come to. Each number is
// minimized by itself, so no one plan need reach them all.
type floor struct {
	sums [1 + model.Objectives - model.CPU]float64 // by measure
	ms   float64
}

func (f *floor) lower(to *floor, measures int) {
	for k := range measures {
		if to.sums[k] < f.sums[k] {
			f.sums[k] = to.sums[k]
		}
	}
	if to.ms < f.ms {
		f.ms = to.ms
	}
}

// add puts another floor beside f: sums add up, and the slower of the two sets the time.
func (f *floor) add(other *floor) {
	for k := range f.sums {
		f.sums[k] += other.sums[k]
	}
	f.ms = max(f.ms, other.ms)
}

func unreachable() floor {
	f := floor{ms: math.Inf(1)}
	for k := range f.sums {
		f.sums[k] = math.Inf(1)
	}
	return f
}

// An outlook holds A*'s estimates of what is not placed yet. It ignores how options compete for
// capacity. So that nothing counts twice, an operator's sums, and its one stream, count only toward
// its last reader; its time counts toward all. That leaves a forest, which one pass solves.
type outlook struct {
	measures    []measure // the cost first
	feeds       [][]floor // by operator, then dock and input in turn: that input, brought to the dock
	sinks       []floor   // by operator, for those that nothing reads
	utilization float64   // that no plan stays below
}

// newOutlook returns nil if the search is stopped first.
func newOutlook(r *run) *outlook {
	o := &outlook{
		measures: []measure{{weights: r.Weights, charged: 1, ceiling: math.Inf(1)}},
		feeds:    make([][]floor, len(r.Operators)),
		sinks:    make([]floor, len(r.Operators)),
	}
	for i := model.CPU; i < model.Objectives; i++ {
		if !math.IsInf(r.Limits[i], 1) {
			limited := measure{ceiling: ceiling(r.Limits[i])}
			limited.weights[i] = 1
			o.measures = append(o.measures, limited)
		}
	}
	exits := make([][]exit, len(r.Operators))
	for v, docks := range r.docks {
		for _, d := range docks {
			var inputs floor
			for i := range d.cover.Inputs {
				if r.control.Stopped() {
					return nil
				}
				feed := o.bring(r.Model, exits, &d, i)
				inputs.add(&feed)
				o.feeds[v] = append(o.feeds[v], feed)
			}
			exits[v] = o.addExits(r.Model, exits[v], &d, &inputs)
		}
		o.sinks[v] = unreachable()
		for i := range exits[v] {
			o.sinks[v].lower(&exits[v][i].floor, len(o.sinks[v].sums))
		}
	}
	o.utilization = leastUtilization(r)
	return o
}

// An exit is the floor of an operator's options that look alike to its readers.
type exit struct {
	floor
	target, form int32
	mbPerSec     float64
}

// addExits adds a dock's options, on top of the floor of its inputs, to its operator's exits.
func (o *outlook) addExits(m *model.Model, exits []exit, d *dock, inputs *floor) []exit {
	for _, index := range d.options {
		option := &m.Options[index]
		own := totals{values: [model.Objectives]float64{
			model.CPU: option.CPU, model.Memory: option.MemoryMB, model.Money: option.Money, model.Error: option.Error,
		}}
		for _, use := range option.Uses {
			if resource := &m.Resources[use.Resource]; !resource.Shared {
				own.values[model.Money] += use.Amount * resource.Money
				own.charge += use.Amount * resource.Weight
			}
		}
		e := exit{o.raised(inputs, &own, option.LatencyMs), d.target, option.Emits, option.OutputMBPerSec}
		if n := len(exits) - 1; n >= 0 && exits[n].target == e.target && exits[n].form == e.form && exits[n].mbPerSec == e.mbPerSec {
			exits[n].lower(&e.floor, len(o.measures))
		} else {
			exits = append(exits, e)
		}
	}
	return exits
}

// raised returns a floor with more spent, and later.
func (o *outlook) raised(f *floor, spent *totals, ms float64) floor {
	sum := *f
	for k := range o.measures {
		sum.sums[k] += o.measures[k].of(spent)
	}
	sum.ms += ms
	return sum
}

// bring returns the floor of a dock's i-th input on its arrival.
func (o *outlook) bring(m *model.Model, exits [][]exit, d *dock, i int) floor {
	edge, intake, least := d.cover.Inputs[i], &d.intakes[i], unreachable()
	producer := m.Edges[edge].Producer
	for j := range exits[producer] {
		e := &exits[producer][j]
		route := &m.Fabric.From(e.target)[d.target]
		if e.form != intake.Form || route.End < 0 {
			continue
		}
		var stream totals
		if e.target != d.target {
			mbPerSec := e.mbPerSec * share(m, edge, intake)
			stream.values[model.CPU] = mbPerSec * (m.Targets[e.target].HandoffCPU + m.Targets[d.target].HandoffCPU)
			stream.values[model.Network], stream.values[model.Money] = mbPerSec*route.Hops, mbPerSec*route.Money
		}
		arrived := o.raised(&e.floor, &stream, route.DelayMs)
		least.lower(&arrived, len(o.measures))
	}
	if out := m.Operators[producer].Out; edge != out[len(out)-1] {
		return floor{ms: least.ms}
	}
	return least
}

// leastUtilization is that of the operator whose least busy option is the busiest.
func leastUtilization(r *run) float64 {
	least := slices.Repeat([]float64{math.Inf(1)}, len(r.Operators))
	for _, docks := range r.docks {
		for _, d := range docks {
			for _, index := range d.options {
				option := &r.Options[index]
				for _, v := range d.cover.Operators {
					least[v] = min(least[v], max(option.Utilization, option.CPU/r.Targets[d.target].CPU))
				}
			}
		}
	}
	return slices.Max(least)
}
