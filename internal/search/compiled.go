package search

import (
	"slices"

	"github.com/weir/weir/internal/search/model"
)

// A Compiled problem is checked, indexed and routed, so that many questions can be asked of it
// cheaply. It never changes, and goroutines may share it. Its Problem must not change either.
type Compiled struct {
	problem *Problem
	model   *model.Model
	routes  *Routes
}

// Compile prepares p for searching. An invalid problem is an [*InputError].
func (p *Problem) Compile() (*Compiled, error) {
	m, f := compile(p)
	if f != nil {
		return nil, &InputError{Message: f.message()}
	}
	return p.route(m), nil
}

// route completes p's model with its network.
func (p *Problem) route(m *model.Model) *Compiled {
	routes := p.Routes()
	for i, target := range p.Targets {
		m.Targets[i].Site = routes.index[target.Site]
	}
	m.Fabric = model.NewFabric(routes.graph, m.Targets)
	return &Compiled{problem: p, model: m, routes: routes}
}

// Problem returns what was compiled, with the weights and limits of any [Compiled.WithGoal].
func (c *Compiled) Problem() *Problem { return c.problem }

// WithGoal returns the same problem with other weights and limits.
func (c *Compiled) WithGoal(weights, limits map[Objective]float64) (*Compiled, error) {
	p, m := *c.problem, *c.model
	p.Weights, p.Limits, m.Weights = weights, limits, [model.Objectives]float64{}
	if f := (&compiler{problem: &p, model: &m}).setGoal(); f != nil {
		return nil, &InputError{Message: f.message()}
	}
	return &Compiled{problem: &p, model: &m, routes: c.routes}, nil
}

// Without returns the same problem, in which no plan may use the options that bar is true of.
// Options keep their numbers.
func (c *Compiled) Without(bar func(option int) bool) *Compiled {
	m := *c.model
	if m.Barred = slices.Clone(m.Barred); m.Barred == nil {
		m.Barred = make([]bool, len(m.Options))
	}
	for i, barred := range m.Barred {
		m.Barred[i] = barred || bar(i)
	}
	return &Compiled{problem: c.problem, model: &m, routes: c.routes}
}
