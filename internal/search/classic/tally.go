package classic

import (
	"slices"

	"github.com/weir/weir/internal/search/model"
)

// rounding is a relative margin for sums that are taken in another order than the evaluator's.
const rounding = 1e-9

// ceiling returns the value above which the evaluator is sure to find a limit broken.
func ceiling(limit float64) float64 { return model.Allowance(limit) * (1 + rounding) }

// totals are what a partial plan has come to. Adding to the plan never lowers them.
type totals struct {
	values [model.Objectives]float64
	charge float64 // the resources' own weights, times their use
}

// summed returns the part of the cost that adds up: all but utilization and latency.
func (t *totals) summed(weights *[model.Objectives]float64) float64 {
	cost := t.charge
	for i := model.CPU; i < model.Objectives; i++ {
		cost += weights[i] * t.values[i]
	}
	return cost
}

func (t *totals) cost(weights *[model.Objectives]float64) float64 {
	return t.summed(weights) + weights[model.Utilization]*t.values[model.Utilization] + weights[model.Latency]*t.values[model.Latency]
}

func (t *totals) raise(objective int, value float64) {
	if value > t.values[objective] {
		t.values[objective] = value
	}
}

// A tally measures a partial plan as options and streams are added, and can take them back.
// A method that returns false has broken a limit or an edge, and must be undone.
type tally struct {
	totals
	m        *model.Model
	plan     model.Plan // -1 where nothing is placed
	ceilings [model.Objectives]float64

	cpu, memoryMB []float64 // by target
	loadMBPerSec  []float64 // by channel
	used          []float64 // by resource
	finishMs      []float64 // by operator, for those that extend placed
	pushedTo      []int32   // by edge: the target that it opened a shared stream to, or -1

	changes        []change
	placed, pushed []int32 // options and edges
}

type change struct {
	cell *float64
	old  float64
}

// A mark is a state that a tally can return to. The zero mark is the empty plan.
type mark struct {
	totals
	changes, placed, pushed int
}

func newTally(m *model.Model) *tally {
	t := &tally{
		m:            m,
		plan:         slices.Repeat(model.Plan{-1}, len(m.Operators)),
		cpu:          make([]float64, len(m.Targets)),
		memoryMB:     make([]float64, len(m.Targets)),
		loadMBPerSec: make([]float64, 2*len(m.Fabric.Links)),
		used:         make([]float64, len(m.Resources)),
		finishMs:     make([]float64, len(m.Operators)),
		pushedTo:     slices.Repeat([]int32{-1}, len(m.Edges)),
	}
	for i, limit := range m.Limits {
		t.ceilings[i] = ceiling(limit)
	}
	return t
}

func (t *tally) mark() mark { return mark{t.totals, len(t.changes), len(t.placed), len(t.pushed)} }

func (t *tally) undo(to mark) {
	for i := len(t.changes) - 1; i >= to.changes; i-- {
		*t.changes[i].cell = t.changes[i].old
	}
	for _, option := range t.placed[to.placed:] {
		for _, v := range t.m.Covers[t.m.Options[option].Cover].Operators {
			t.plan[v] = -1
		}
	}
	for _, edge := range t.pushed[to.pushed:] {
		t.pushedTo[edge] = -1
	}
	t.totals, t.changes, t.placed, t.pushed = to.totals, t.changes[:to.changes], t.placed[:to.placed], t.pushed[:to.pushed]
}

// add raises a cell until the next undo, and returns its new value.
func (t *tally) add(cell *float64, amount float64) float64 {
	t.changes = append(t.changes, change{cell, *cell})
	*cell += amount
	return *cell
}

func (t *tally) withinLimits() bool {
	for i := range t.values {
		if t.values[i] > t.ceilings[i] {
			return false
		}
	}
	return true
}

func (t *tally) addCPU(target int32, cores float64) {
	t.values[model.CPU] += cores
	t.raise(model.Utilization, t.add(&t.cpu[target], cores)/t.m.Targets[target].CPU)
}

// place adds an option without its streams.
func (t *tally) place(option int32) bool {
	o := &t.m.Options[option]
	t.m.Choose(t.plan, option)
	t.placed = append(t.placed, option)
	t.addCPU(o.Target, o.CPU)
	t.raise(model.Utilization, o.Utilization)
	t.raise(model.Latency, o.LatencyMs)
	t.values[model.Memory] += o.MemoryMB
	t.values[model.Money] += o.Money
	t.values[model.Error] += o.Error
	for _, use := range o.Uses {
		resource, used, more := &t.m.Resources[use.Resource], &t.used[use.Resource], use.Amount
		if resource.Shared {
			more = max(0, more-*used)
		}
		t.values[model.Money] += more * resource.Money
		t.charge += more * resource.Weight
		if t.add(used, more) > ceiling(resource.Capacity) {
			return false
		}
	}
	return t.add(&t.memoryMB[o.Target], o.MemoryMB) <= ceiling(t.m.Targets[o.Target].MemoryMB) && t.withinLimits()
}

// send serves an edge whose producer is placed, for a reader on the given target. It returns the delay.
func (t *tally) send(edge, to int32, intake *model.Intake) (delayMs float64, ok bool) {
	producer := t.m.Edges[edge].Producer
	o := &t.m.Options[t.plan[producer]]
	route := &t.m.Fabric.From(o.Target)[to]
	switch {
	case intake.Form != o.Emits || route.End < 0:
		return 0, false
	case to == o.Target:
		return 0, true
	case !intake.Pull:
		for _, sibling := range t.m.Operators[producer].Out {
			if t.pushedTo[sibling] == to {
				return route.DelayMs, true
			}
		}
		t.pushedTo[edge], t.pushed = to, append(t.pushed, edge)
	}
	mbPerSec := o.OutputMBPerSec * share(t.m, edge, intake)
	t.addCPU(o.Target, mbPerSec*t.m.Targets[o.Target].HandoffCPU)
	t.addCPU(to, mbPerSec*t.m.Targets[to].HandoffCPU)
	t.values[model.Network] += mbPerSec * route.Hops
	t.values[model.Money] += mbPerSec * route.Money
	fabric := t.m.Fabric
	for step := &fabric.Steps[route.End]; step.Previous >= 0; step = &fabric.Steps[step.Previous] {
		t.raise(model.Utilization, t.add(&t.loadMBPerSec[step.Channel], mbPerSec)/fabric.Links[step.Channel/2].BandwidthMBPerSec)
	}
	return route.DelayMs, t.withinLimits()
}

// share returns how much of its producer's output an edge's streams carry.
func share(m *model.Model, edge int32, intake *model.Intake) float64 {
	if intake.Pull {
		return intake.Share * float64(m.Edges[edge].Count)
	}
	return 1
}

// receive is send for a plan that grows from the sources, so that it knows when the data arrives.
func (t *tally) receive(edge, to int32, intake *model.Intake) (arrivalMs float64, ok bool) {
	delayMs, ok := t.send(edge, to, intake)
	arrivalMs = t.finishMs[t.m.Edges[edge].Producer] + delayMs
	t.raise(model.Latency, arrivalMs)
	return arrivalMs, ok && arrivalMs <= ceiling(t.m.Operators[t.m.Edges[edge].Reader].DeadlineMs)
}

// extend adds an option and the streams into it. extend must have placed all that it reads.
func (t *tally) extend(option int32) bool {
	o, startMs := &t.m.Options[option], 0.0
	for i, edge := range t.m.Covers[o.Cover].Inputs {
		arrivalMs, ok := t.receive(edge, o.Target, &o.Intakes[i])
		if !ok {
			return false
		}
		startMs = max(startMs, arrivalMs)
	}
	t.finishMs[o.Last] = startMs + o.LatencyMs
	t.raise(model.Latency, t.finishMs[o.Last])
	return t.place(option) && t.finishMs[o.Last] <= ceiling(t.m.Operators[o.Last].DeadlineMs)
}
