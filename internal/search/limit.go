package search

import (
	"math"
	"slices"

	"github.com/weir/weir/internal/search/model"
)

// A Limit is one of the things that a problem forbids a plan to exceed.
type Limit struct {
	Kind LimitKind `json:"kind"`
	// Name is the objective's, operator's, resource's or target's. The memory of all targets together has
	// none: it limits the most that any target is short of, in MB, to 0.
	Name  string  `json:"name,omitempty"`
	Value float64 `json:"limit"`

	index int // of what Name names
}

// A LimitKind says what a limit applies to.
type LimitKind string

// The kinds of limit.
const (
	OnObjective    LimitKind = "objective"
	OnDeadline     LimitKind = "deadline"
	OnResource     LimitKind = "resource"
	OnTargetMemory LimitKind = "target_memory"
)

// limits lists the problem's limits. Those that are facts come first, and those that are wishes last.
func (c *Compiled) limits() []Limit {
	p, m := c.problem, c.model
	all := []Limit{{Kind: OnTargetMemory}}
	add := func(kind LimitKind, name string, value float64, index int) {
		if value < MaxNumber {
			all = append(all, Limit{kind, name, value, index})
		}
	}
	for r, resource := range m.Resources {
		add(OnResource, p.Resources[r].Name, resource.Capacity, r)
	}
	for _, i := range []int{model.Error, model.Utilization, model.Memory, model.CPU, model.Network, model.Money, model.Latency} {
		add(OnObjective, string(objectives[i]), m.Limits[i], i)
	}
	for v, op := range m.Operators {
		add(OnDeadline, p.Operators[v].Name, op.DeadlineMs, v)
	}
	return all
}

// Lifting returns the same problem without the limits that lift is true of.
func (c *Compiled) Lifting(lift func(Limit) bool) *Compiled {
	return c.within(slices.DeleteFunc(c.limits(), lift))
}

// within returns the same problem with these limits and no others.
func (c *Compiled) within(limits []Limit) *Compiled {
	m := *c.model
	m.Operators, m.Targets, m.Resources = slices.Clone(m.Operators), slices.Clone(m.Targets), slices.Clone(m.Resources)
	for i := range m.Limits {
		m.Limits[i] = math.Inf(1)
	}
	m.Limits[model.Utilization] = MaxNumber
	for v := range m.Operators {
		m.Operators[v].DeadlineMs = math.Inf(1)
	}
	for t := range m.Targets {
		m.Targets[t].MemoryMB = MaxNumber
	}
	for r := range m.Resources {
		m.Resources[r].Capacity = math.Inf(1)
	}
	for _, l := range limits {
		switch l.Kind {
		case OnObjective:
			m.Limits[l.index] = l.Value
		case OnDeadline:
			m.Operators[l.index].DeadlineMs = l.Value
		case OnResource:
			m.Resources[l.index].Capacity = l.Value
		case OnTargetMemory:
			for t := range m.Targets {
				m.Targets[t].MemoryMB = c.model.Targets[t].MemoryMB + l.Value
			}
		}
	}
	return &Compiled{problem: c.problem, model: &m, routes: c.routes}
}

// reading returns what a measured plan takes of a limit.
func (c *Compiled) reading(e *model.Evaluator, l Limit) float64 {
	switch l.Kind {
	case OnObjective:
		return e.Values[l.index]
	case OnDeadline:
		return e.FinishMs[l.index]
	case OnResource:
		return e.Used[l.index]
	}
	t := c.shortest(e)
	return max(0, e.MemoryMB[t]-c.model.Targets[t].MemoryMB)
}

// shortest returns the target that a measured plan leaves shortest of memory.
func (c *Compiled) shortest(e *model.Evaluator) (worst int) {
	for t, target := range c.model.Targets {
		if e.MemoryMB[t]-target.MemoryMB > e.MemoryMB[worst]-c.model.Targets[worst].MemoryMB {
			worst = t
		}
	}
	return worst
}

// keeps reports whether a measured plan keeps a limit.
func (c *Compiled) keeps(e *model.Evaluator, l Limit) bool {
	if l.Kind != OnTargetMemory {
		return c.reading(e, l) <= model.Allowance(l.Value)
	}
	for t, target := range c.model.Targets {
		if e.MemoryMB[t] > model.Allowance(target.MemoryMB+l.Value) {
			return false
		}
	}
	return true
}

// An Excess is a limit that a plan breaks, and what the plan needs instead.
type Excess struct {
	Limit
	Needs float64 `json:"needs"`
}

// Excesses lists the limits that a plan breaks, each target's memory by itself. The options must cover each operator once.
func (c *Compiled) Excesses(options []int) (all []Excess) {
	e := c.measure(options)
	for t, target := range c.model.Targets {
		if e.MemoryMB[t] > model.Allowance(target.MemoryMB) {
			all = append(all, Excess{Limit{OnTargetMemory, c.problem.Targets[t].Name, target.MemoryMB, t}, e.MemoryMB[t]})
		}
	}
	for _, l := range c.limits() {
		if l.Kind != OnTargetMemory && !c.keeps(e, l) {
			all = append(all, Excess{l, c.reading(e, l)})
		}
	}
	return all
}

// resolution is the least relative difference by which one value counts as below another.
const resolution = 2 * model.Tolerance

// admitting returns the limit that admits nothing above most. A limit has a slack of at least a millionth,
// which would swallow the differences between small values, so this one may lie that far below zero.
func admitting(most float64) float64 {
	limit := min(most-model.Tolerance, most/(1+model.Tolerance))
	for step := 1e-16 * max(most, model.Tolerance); model.Allowance(limit) > most; step *= 2 {
		limit = max(limit-step, -model.Tolerance)
	}
	return limit
}
