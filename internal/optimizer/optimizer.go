// Package optimizer turns a workflow into a plan: it rewrites, samples, estimates and
// searches, and then explains what it chose. Begin with [Optimize].
package optimizer

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/weir/weir/internal/estimate"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/rewrite"
	"github.com/weir/weir/internal/sample"
	"github.com/weir/weir/internal/search"
	"github.com/weir/weir/internal/workflow"
)

// DefaultTimeLimit is how long the search may take unless told otherwise.
const DefaultTimeLimit = 6 * time.Second

// Config says how to optimize. The zero value is the default.
type Config struct {
	Algorithm string
	// TimeLimit bounds the main search. The side searches, for scales and explanations, share about as much again.
	TimeLimit time.Duration
	// SaveProblem, if set, is given the placement problem before it is solved.
	SaveProblem func(*search.Problem) error
}

// Optimize returns the best plan for w. If there is none, the error is an [*Infeasible].
func Optimize(ctx context.Context, w *workflow.Workflow, config Config) (*plan.Plan, error) {
	w, changes, err := rewrite.Apply(w)
	if err != nil {
		return nil, err
	}
	statistics, err := sample.Workflow(w)
	if err != nil {
		return nil, err
	}
	w, ordered, err := rewrite.OrderConditions(w, statistics.Passing)
	if err != nil {
		return nil, err
	}
	p, err := Place(ctx, w, statistics, config)
	if err != nil {
		return nil, err
	}
	for _, change := range append(changes, ordered...) {
		p.Rewrites = append(p.Rewrites, change.String())
	}
	return p, nil
}

// Place is Optimize for a workflow that is to run as it stands.
func Place(ctx context.Context, w *workflow.Workflow, statistics sample.Statistics, config Config) (*plan.Plan, error) {
	space, err := estimate.Options(w, statistics)
	if err != nil {
		return nil, &Infeasible{Reasons: []string{err.Error()}}
	}
	config.TimeLimit = cmp.Or(config.TimeLimit, DefaultTimeLimit)
	o := &optimizer{ctx: ctx, workflow: w, space: space, config: config, spare: config.TimeLimit}
	started := time.Now()
	best, err := o.search()
	if err != nil {
		return nil, err
	}
	p := Assemble(w, space, best.options)
	p.Outcome = o.outcome(best)
	p.Proof = plan.Proof{
		Algorithm: cmp.Or(config.Algorithm, search.Algorithms()[0]), Status: best.status, Cost: best.score.Cost, Bound: min(best.bound, best.score.Cost),
		Weights: o.shares, Scales: o.scales, Limits: space.Problem.Limits, Options: len(space.Problem.Options), Took: time.Since(started),
	}
	p.Baseline = o.baseline(p)
	o.explain(p, best)
	p.Warnings = o.warnings(p)
	return p, ctx.Err()
}

// Assemble returns the plan that the given options make, without its outcome or proof.
func Assemble(w *workflow.Workflow, space *estimate.Space, options []int) *plan.Plan {
	place := map[*workflow.Node]int{}
	for i, n := range w.Nodes() {
		place[n] = i
	}
	chains := make([]*plan.Chain, len(options))
	for i, option := range options {
		chains[i] = space.Chain(option)
	}
	slices.SortFunc(chains, func(a, b *plan.Chain) int { return place[a.Head().Node] - place[b.Head().Node] })
	routes := space.Problem.Routes()
	return plan.New(w, chains, func(from, to string) []search.Hop {
		hops, _ := routes.Between(from, to)
		return hops
	})
}

type optimizer struct {
	ctx      context.Context
	workflow *workflow.Workflow
	space    *estimate.Space
	config   Config
	spare    time.Duration // left for side searches

	shares, scales objectives // a weight in the problem is a share over a scale
}

type objectives = map[search.Objective]float64

// A solution is a search's result, with options numbered as in the whole problem.
type solution struct {
	status  search.Status
	options []int
	bound   float64
	score   search.Score // under the problem that was solved
}

func (s solution) found() bool { return s.options != nil }

// solve searches the problem with other weights and limits and, unless keep is nil, only some options.
func (o *optimizer) solve(weights, limits objectives, keep func(*search.Option) bool, config search.Config) (solution, error) {
	p := *o.space.Problem
	p.Weights, p.Limits = weights, limits
	whole, numbers := p, []int(nil)
	if keep != nil {
		p.Options = nil
		covered := map[string]bool{}
		for i := range whole.Options {
			if option := &whole.Options[i]; keep(option) {
				p.Options, numbers = append(p.Options, *option), append(numbers, i)
				for _, name := range option.Covers {
					covered[name] = true
				}
			}
		}
		if len(covered) < len(p.Operators) {
			return solution{status: search.Infeasible}, nil
		}
	}
	result, err := search.Solve(o.ctx, &p, config)
	s := solution{status: result.Status, options: result.Options, bound: result.Bound}
	if err != nil || !s.found() {
		return s, err
	}
	for i := range s.options {
		if keep != nil {
			s.options[i] = numbers[s.options[i]]
		}
	}
	s.score, err = whole.Score(s.options)
	return s, err
}

// aside is solve for a side question, whose answer may be unknown for want of time.
func (o *optimizer) aside(weights, limits objectives, keep func(*search.Option) bool) solution {
	if o.spare <= 0 {
		return solution{status: search.Unknown}
	}
	started := time.Now()
	s, err := o.solve(weights, limits, keep, search.Config{TimeLimit: min(o.spare, o.config.TimeLimit/8)})
	if o.spare -= time.Since(started); err != nil {
		return solution{status: search.Unknown}
	}
	return s
}

// search sets the problem's weights and limits from the goal, and solves it.
func (o *optimizer) search() (solution, error) {
	p := o.space.Problem
	o.shares, p.Limits = shares(o.workflow.Goal), limits(o.workflow.Goal, o.space.SourceRowsPerSec)
	o.scales, p.Weights = o.findScales(), objectives{}
	for objective, share := range o.shares {
		p.Weights[objective] = share / o.scales[objective]
	}
	if o.config.SaveProblem != nil {
		if err := o.config.SaveProblem(p); err != nil {
			return solution{}, err
		}
	}
	best, err := o.solve(p.Weights, p.Limits, nil, search.Config{Algorithm: o.config.Algorithm, TimeLimit: o.config.TimeLimit})
	switch {
	case err != nil:
		return best, fmt.Errorf("search: %w", err)
	case o.ctx.Err() != nil:
		return best, o.ctx.Err()
	case best.status == search.Infeasible:
		return best, o.diagnose()
	case !best.found():
		return best, &Infeasible{Reasons: []string{fmt.Sprintf("none was found in %s, though there may be one; allow more with --time-limit", o.config.TimeLimit)}}
	case best.status == search.Optimal:
		return o.breakTies(best), nil
	}
	return best, nil
}

func (o *optimizer) outcome(s solution) plan.Outcome {
	return plan.Outcome{Objectives: s.score.Objectives, SourceRowsPerSec: o.space.SourceRowsPerSec}
}
