package model

import (
	"iter"
	"math"
)

// A Stream carries an edge's data from one target to another.
type Stream struct {
	Edge, From, To int32
	Pull           bool
	MBPerSec       float64
}

// A Break is an edge that a plan cannot serve.
type Break struct {
	Edge    int32
	NoRoute bool // otherwise its ends disagree on the form
}

// A Violation is a broken limit.
type Violation struct {
	Kind         LimitKind
	Index        int // of the objective, target, operator or resource
	Value, Limit float64
}

// A LimitKind says what a limit applies to.
type LimitKind int

// The kinds of limit.
const (
	ObjectiveLimit LimitKind = iota
	MemoryLimit
	DeadlineLimit
	ResourceLimit
)

// An Evaluator measures plans exactly, without allocating. Its fields describe
// the last plan measured. It belongs to one goroutine.
type Evaluator struct {
	Values  [Objectives]float64
	Cost    float64
	Streams []Stream
	Breaks  []Break // the other fields leave these edges out

	CPU, MemoryMB []float64 // by target
	LoadMBPerSec  []float64 // by channel
	Used          []float64 // by resource
	FinishMs      []float64 // by operator

	model    *Model
	intakes  []*Intake // by edge that leaves a cover
	pushedBy []int32   // by target: the last producer that pushed to it, plus 1
}

// NewEvaluator returns an evaluator for m's plans.
func NewEvaluator(m *Model) *Evaluator {
	return &Evaluator{
		CPU:          make([]float64, len(m.Targets)),
		MemoryMB:     make([]float64, len(m.Targets)),
		LoadMBPerSec: make([]float64, 2*len(m.Fabric.Links)),
		Used:         make([]float64, len(m.Resources)),
		FinishMs:     make([]float64, len(m.Operators)),
		model:        m,
		intakes:      make([]*Intake, len(m.Edges)),
		pushedBy:     make([]int32, len(m.Targets)),
	}
}

// Price measures a plan and returns its cost, or +Inf if it breaks an edge or a limit.
func (e *Evaluator) Price(plan Plan) float64 {
	e.Measure(plan)
	if len(e.Breaks) > 0 {
		return math.Inf(1)
	}
	for range e.Violations() {
		return math.Inf(1)
	}
	return e.Cost
}

// Measure fills the evaluator's fields. The plan's options must partition the operators.
func (e *Evaluator) Measure(plan Plan) {
	e.reset()
	m := e.model
	for v, owner := range plan {
		if option := &m.Options[owner]; int(option.Last) == v {
			e.addOption(option)
		}
	}
	for v, owner := range plan {
		if int(m.Options[owner].Last) == v {
			e.addOutput(plan, int32(v))
		}
		e.finish(plan, v)
	}
	e.total()
}

func (e *Evaluator) reset() {
	e.Values, e.Cost = [Objectives]float64{}, 0
	e.Streams, e.Breaks = e.Streams[:0], e.Breaks[:0]
	clear(e.CPU)
	clear(e.MemoryMB)
	clear(e.LoadMBPerSec)
	clear(e.Used)
	clear(e.pushedBy)
}

func (e *Evaluator) addOption(option *Option) {
	e.CPU[option.Target] += option.CPU
	e.MemoryMB[option.Target] += option.MemoryMB
	e.Values[Money] += option.Money
	e.Values[Error] += option.Error
	raise(&e.Values[Utilization], option.Utilization)
	for _, use := range option.Uses {
		if e.model.Resources[use.Resource].Shared {
			raise(&e.Used[use.Resource], use.Amount)
		} else {
			e.Used[use.Resource] += use.Amount
		}
	}
	for i, edge := range e.model.Covers[option.Cover].Inputs {
		e.intakes[edge] = &option.Intakes[i]
	}
}

// addOutput sends a producer's output to its readers.
func (e *Evaluator) addOutput(plan Plan, producer int32) {
	m := e.model
	option := &m.Options[plan[producer]]
	routes := m.Fabric.From(option.Target)
	for _, edge := range m.Operators[producer].Out {
		intake, to := e.intakes[edge], m.Options[plan[m.Edges[edge].Reader]].Target
		stream := Stream{edge, option.Target, to, intake.Pull, option.OutputMBPerSec * intake.Share}
		switch {
		case intake.Form != option.Emits:
			e.Breaks = append(e.Breaks, Break{Edge: edge})
		case routes[to].End < 0:
			e.Breaks = append(e.Breaks, Break{Edge: edge, NoRoute: true})
		case to == option.Target:
		case intake.Pull:
			for range m.Edges[edge].Count {
				e.addStream(stream, &routes[to])
			}
		case e.pushedBy[to] != producer+1:
			e.pushedBy[to] = producer + 1
			e.addStream(stream, &routes[to])
		}
	}
}

func (e *Evaluator) addStream(stream Stream, route *Route) {
	m := e.model
	e.Streams = append(e.Streams, stream)
	e.CPU[stream.From] += stream.MBPerSec * m.Targets[stream.From].HandoffCPU
	e.CPU[stream.To] += stream.MBPerSec * m.Targets[stream.To].HandoffCPU
	m.Fabric.Carry(e.LoadMBPerSec, route, stream.MBPerSec)
}

// finish times an operator. An option's whole latency falls on its last operator.
func (e *Evaluator) finish(plan Plan, v int) {
	m := e.model
	option, done := &m.Options[plan[v]], 0.0
	for _, edge := range m.Operators[v].In {
		producer := m.Edges[edge].Producer
		if route := &m.Fabric.From(m.Options[plan[producer]].Target)[option.Target]; route.End >= 0 {
			raise(&done, e.FinishMs[producer]+route.DelayMs)
		}
	}
	if int(option.Last) == v {
		done += option.LatencyMs
	}
	e.FinishMs[v] = done
	raise(&e.Values[Latency], done)
}

// total sums what targets, channels and resources hold into objectives and a cost.
func (e *Evaluator) total() {
	m := e.model
	for t, cores := range e.CPU {
		e.Values[CPU] += cores
		e.Values[Memory] += e.MemoryMB[t]
		raise(&e.Values[Utilization], cores/m.Targets[t].CPU)
	}
	for channel, load := range e.LoadMBPerSec {
		if load > 0 {
			link := &m.Fabric.Links[channel/2]
			e.Values[Network] += load
			e.Values[Money] += load * link.Money
			raise(&e.Values[Utilization], load/link.BandwidthMBPerSec)
		}
	}
	for r, amount := range e.Used {
		e.Values[Money] += amount * m.Resources[r].Money
		e.Cost += amount * m.Resources[r].Weight
	}
	for objective, value := range e.Values {
		e.Cost += m.Weights[objective] * value
	}
}

// Violations yields the limits that the last plan measured breaks.
func (e *Evaluator) Violations() iter.Seq[Violation] {
	return func(yield func(Violation) bool) {
		m := e.model
		for i, value := range e.Values {
			if limit := m.Limits[i]; exceeds(value, limit) && !yield(Violation{ObjectiveLimit, i, value, limit}) {
				return
			}
		}
		for i, value := range e.MemoryMB {
			if limit := m.Targets[i].MemoryMB; exceeds(value, limit) && !yield(Violation{MemoryLimit, i, value, limit}) {
				return
			}
		}
		for i, value := range e.FinishMs {
			if limit := m.Operators[i].DeadlineMs; exceeds(value, limit) && !yield(Violation{DeadlineLimit, i, value, limit}) {
				return
			}
		}
		for i, value := range e.Used {
			if limit := m.Resources[i].Capacity; exceeds(value, limit) && !yield(Violation{ResourceLimit, i, value, limit}) {
				return
			}
		}
	}
}

func exceeds(value, limit float64) bool {
	return value > limit && value > Allowance(limit)
}

// raise is max without its care for NaN, which no model holds.
func raise(peak *float64, value float64) {
	if value > *peak {
		*peak = value
	}
}
