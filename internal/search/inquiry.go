package search

import (
	"context"
	"slices"
	"time"

	"github.com/weir/weir/internal/search/model"
)

// An inquiry is many searches that share one time limit.
type inquiry struct {
	ctx      context.Context
	config   Config
	deadline time.Time
}

func newInquiry(ctx context.Context, config Config) inquiry {
	config.Progress = nil // the costs of different searches do not compare
	return inquiry{ctx: ctx, config: config, deadline: config.Pause.Now().Add(config.TimeLimit)}
}

// share returns one of n equal parts of the time that is left, as a [Config.TimeLimit].
func (q inquiry) share(n int) time.Duration {
	if q.config.TimeLimit == 0 {
		return 0
	}
	return max(1, q.deadline.Sub(q.config.Pause.Now())/time.Duration(n))
}

func (q inquiry) over() bool {
	return q.ctx.Err() != nil || q.config.TimeLimit != 0 && !q.config.Pause.Now().Before(q.deadline)
}

// solve runs one of the searches. It returns start, which must be feasible or nil, unless it finds a better plan.
func (q inquiry) solve(c *Compiled, start []int, limit time.Duration) (Result, error) {
	r := Result{Status: Unknown}
	if !q.over() {
		config := q.config
		config.Start, config.TimeLimit = start, limit
		var err error
		if r, err = c.Solve(q.ctx, config); err != nil {
			return Result{Status: Unknown}, err
		}
	}
	if start != nil && r.Status != Optimal {
		if cost := c.measure(start).Cost; r.Options == nil || cost < r.Cost {
			r.Status, r.Options, r.Cost, r.Bound = Feasible, start, cost, min(r.Bound, cost)
		}
	}
	return r, nil
}

// Gap is the most by which the best plan can be cheaper than this one, as a share of its cost.
func (r Result) Gap() float64 {
	if r.Cost == 0 {
		return 0
	}
	return 1 - r.Bound/r.Cost
}

// owners returns the plan that the options make. They must cover each operator once.
func (c *Compiled) owners(options []int) model.Plan {
	plan := make(model.Plan, len(c.model.Operators))
	for _, i := range options {
		c.model.Choose(plan, int32(i))
	}
	return plan
}

// measure evaluates the plan that the options make.
func (c *Compiled) measure(options []int) *model.Evaluator {
	e := model.NewEvaluator(c.model)
	e.Measure(c.owners(options))
	return e
}

func byObjective(values [model.Objectives]float64) map[Objective]float64 {
	named := make(map[Objective]float64, len(values))
	for i, value := range values {
		named[objectives[i]] = value
	}
	return named
}

// Objectives lists every objective.
func Objectives() []Objective { return slices.Clone(objectives[:]) }

// Between is [Routes.Between] on the routing that was compiled.
func (c *Compiled) Between(fromSite, toSite string) ([]Hop, bool) {
	return c.routes.Between(fromSite, toSite)
}

// FinishMs tells when each operator of a plan finishes. The options must cover each operator once.
func (c *Compiled) FinishMs(options []int) map[string]float64 {
	finishMs := map[string]float64{}
	for v, ms := range c.measure(options).FinishMs {
		finishMs[c.problem.Operators[v].Name] = ms
	}
	return finishMs
}

// Weighing returns the same problem with these weights and no others: resources lose theirs.
func (c *Compiled) Weighing(weights map[Objective]float64) *Compiled {
	p, m := *c.problem, *c.model
	p.Weights, m.Resources = weights, slices.Clone(m.Resources)
	for i, objective := range objectives {
		m.Weights[i] = min(weights[objective], MaxNumber)
	}
	for r := range m.Resources {
		m.Resources[r].Weight = 0
	}
	return &Compiled{problem: &p, model: &m, routes: c.routes}
}

// Weighted lists the objectives that have a weight, in the order of [Objectives].
func (p *Problem) Weighted() []Objective {
	return slices.DeleteFunc(Objectives(), func(objective Objective) bool { return p.Weights[objective] == 0 })
}
