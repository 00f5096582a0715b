package search

import (
	"slices"

	"github.com/weir/weir/internal/search/model"
)

// A Cause is the part of a plan that takes most of a limit. One of its first four fields is set, or Operators with their Target.
type Cause struct {
	Link      []string `json:"link,omitempty"`    // its two sites
	Handoff   []string `json:"handoff,omitempty"` // the sending and the receiving target
	Resource  string   `json:"resource,omitempty"`
	Target    string   `json:"target,omitempty"` // alone: its cores
	Operators []string `json:"operators,omitempty"`
	// Amount is how much it takes, in the limit's unit.
	Amount float64 `json:"amount"`
}

// blame replaces the cause with one that takes more.
func (cause *Cause) blame(other Cause) {
	if other.Amount > cause.Amount {
		*cause = other
	}
}

func (c *Compiled) optionCause(i int, amount float64) Cause {
	o := &c.problem.Options[i]
	return Cause{Operators: o.Covers, Target: o.Target, Amount: amount}
}

func (c *Compiled) linkCause(i int, amount float64) Cause {
	link := &c.problem.Links[i]
	return Cause{Link: []string{link.A, link.B}, Amount: amount}
}

// cause finds what takes most of a limit in a plan, or nil if nothing takes any.
func (c *Compiled) cause(w *witness, l Limit) *Cause {
	var cause Cause
	switch {
	case l.Kind == OnDeadline:
		c.blamePath(&cause, w, l.index)
	case l.Kind == OnObjective && l.index == model.Latency:
		c.blamePath(&cause, w, slices.Index(w.FinishMs, w.Values[model.Latency]))
	default:
		for _, i := range w.options {
			cause.blame(c.optionCause(i, c.optionTakes(w, &c.model.Options[i], l)))
		}
		if l.Kind == OnObjective {
			c.blameFabric(&cause, w, l.index)
		}
	}
	if cause.Amount == 0 {
		return nil
	}
	return &cause
}

// optionTakes returns what one option of a plan takes of a limit.
func (c *Compiled) optionTakes(w *witness, o *model.Option, l Limit) float64 {
	switch l.Kind {
	case OnObjective:
		return [model.Objectives]float64{
			model.Utilization: o.Utilization, model.CPU: o.CPU, model.Memory: o.MemoryMB, model.Money: o.Money, model.Error: o.Error,
		}[l.index]
	case OnResource:
		if i := slices.IndexFunc(o.Uses, func(use model.Use) bool { return int(use.Resource) == l.index }); i >= 0 {
			return o.Uses[i].Amount
		}
	case OnTargetMemory:
		if int(o.Target) == c.shortest(w.Evaluator) {
			return o.MemoryMB
		}
	}
	return 0
}

// blameFabric considers what links, targets and resources add to an objective.
func (c *Compiled) blameFabric(cause *Cause, w *witness, objective int) {
	p := c.problem
	for channel, load := range w.LoadMBPerSec {
		link := &p.Links[channel/2]
		takes := [model.Objectives]float64{model.Utilization: load / link.BandwidthMBPerSec, model.Network: load, model.Money: load * link.Money}
		cause.blame(c.linkCause(channel/2, takes[objective]))
	}
	switch objective {
	case model.Utilization:
		for t, cores := range w.CPU {
			cause.blame(Cause{Target: p.Targets[t].Name, Amount: cores / p.Targets[t].CPU})
		}
	case model.Money:
		for r, used := range w.Used {
			cause.blame(Cause{Resource: p.Resources[r].Name, Amount: used * p.Resources[r].Money})
		}
	}
}

// blamePath considers each step of the slowest path to operator v.
func (c *Compiled) blamePath(cause *Cause, w *witness, v int) {
	p, m, plan := c.problem, c.model, c.owners(w.options)
	for v >= 0 {
		option := &m.Options[plan[v]]
		if int(option.Last) == v {
			cause.blame(c.optionCause(int(plan[v]), option.LatencyMs))
		}
		slowest, arrival := -1, -1.0
		for _, edge := range m.Operators[v].In {
			u := m.Edges[edge].Producer
			if at := w.FinishMs[u] + m.Fabric.From(m.Options[plan[u]].Target)[option.Target].DelayMs; at > arrival {
				slowest, arrival = int(u), at
			}
		}
		if v = slowest; v < 0 || m.Options[plan[v]].Target == option.Target {
			continue
		}
		sender := m.Options[plan[v]].Target
		for _, hop := range c.routes.hops(m.Fabric.Steps, m.Fabric.From(sender)[option.Target].End) {
			cause.blame(c.linkCause(hop.Link, p.Links[hop.Link].LatencyMs))
		}
		from, to := &p.Targets[sender], &p.Targets[option.Target]
		cause.blame(Cause{Handoff: []string{from.Name, to.Name}, Amount: from.HandoffMs + to.HandoffMs})
	}
}
