package search

import (
	"fmt"
	"slices"

	"github.com/weir/weir/internal/search/model"
)

// A Score is what a plan consumes.
type Score struct {
	Objectives map[Objective]float64 // all of them, weighted or not
	Cost       float64
	Streams    []Stream    // in the order of their producers
	Violations []Violation // empty if the plan is feasible
}

// A Stream is an operator's output on its way to another target.
type Stream struct {
	Producer string
	Reader   string // set only for a pull; a push serves every reader at To
	From, To string // targets
	MBPerSec float64
	Route    []Hop // empty within a site
}

// A Violation is a broken limit.
type Violation struct {
	// What is an objective, a resource, "memory_mb on TARGET" or "latency_ms at OPERATOR".
	What         string
	Value, Limit float64
}

// Score measures the plan made of the given indices into p.Options. It fails if
// they do not cover each operator once, disagree on a form or need a route that
// does not exist. A broken limit is no error: see [Score.Violations].
func (p *Problem) Score(options []int) (Score, error) {
	c, err := p.Compile()
	if err != nil {
		return Score{}, err
	}
	return c.Score(options)
}

// Score is [Problem.Score]. It measures barred options like any other.
func (c *Compiled) Score(options []int) (Score, error) {
	p, m := c.problem, c.model
	plan, err := p.plan(m, options)
	if err != nil {
		return Score{}, err
	}
	e := model.NewEvaluator(m)
	e.Measure(plan)
	if len(e.Breaks) > 0 {
		return Score{}, p.describeBreak(m, plan, e.Breaks[0])
	}
	score := Score{Objectives: map[Objective]float64{}, Cost: e.Cost, Streams: c.describeStreams(e.Streams)}
	for i, value := range e.Values {
		score.Objectives[objectives[i]] = value
	}
	for v := range e.Violations() {
		score.Violations = append(score.Violations, Violation{p.limitName(v), v.Value, v.Limit})
	}
	return score, nil
}

// plan checks that the options partition the operators.
func (p *Problem) plan(m *model.Model, options []int) (model.Plan, error) {
	plan := slices.Repeat(model.Plan{-1}, len(m.Operators))
	for _, i := range options {
		if i < 0 || i >= len(m.Options) {
			return nil, fmt.Errorf("no option %d: the problem has %d", i, len(m.Options))
		}
		for _, v := range m.Covers[m.Options[i].Cover].Operators {
			if plan[v] >= 0 {
				return nil, fmt.Errorf("operator %q is covered twice, by options %d and %d", p.Operators[v].Name, plan[v], i)
			}
			plan[v] = int32(i)
		}
	}
	if v := slices.Index(plan, -1); v >= 0 {
		return nil, fmt.Errorf("operator %q is not covered", p.Operators[v].Name)
	}
	return plan, nil
}

func (p *Problem) describeBreak(m *model.Model, plan model.Plan, b model.Break) error {
	edge := m.Edges[b.Edge]
	producer, reader := p.Operators[edge.Producer].Name, p.Operators[edge.Reader].Name
	if b.NoRoute {
		from, to := p.Options[plan[edge.Producer]].Target, p.Options[plan[edge.Reader]].Target
		return fmt.Errorf("no route from %q to %q, where %q reads %q", from, to, reader, producer)
	}
	return fmt.Errorf("operator %q does not accept the form that %q emits", reader, producer)
}

func (c *Compiled) describeStreams(streams []model.Stream) []Stream {
	var described []Stream
	p, m, routes := c.problem, c.model, c.routes
	for _, s := range streams {
		edge := m.Edges[s.Edge]
		stream := Stream{
			Producer: p.Operators[edge.Producer].Name,
			From:     p.Targets[s.From].Name,
			To:       p.Targets[s.To].Name,
			MBPerSec: s.MBPerSec,
			Route:    routes.hops(m.Fabric.Steps, m.Fabric.From(s.From)[s.To].End),
		}
		if s.Pull {
			stream.Reader = p.Operators[edge.Reader].Name
		}
		described = append(described, stream)
	}
	return described
}

func (p *Problem) limitName(v model.Violation) string {
	switch v.Kind {
	case model.MemoryLimit:
		return fmt.Sprintf("%s on %s", Memory, p.Targets[v.Index].Name)
	case model.DeadlineLimit:
		return fmt.Sprintf("%s at %s", Latency, p.Operators[v.Index].Name)
	case model.ResourceLimit:
		return p.Resources[v.Index].Name
	default:
		return string(objectives[v.Index])
	}
}
