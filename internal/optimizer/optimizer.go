// Package optimizer turns a workflow into a plan: it rewrites, samples, estimates and
// searches, and then explains what it chose. Begin with [Optimize].
package optimizer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/weir/weir/internal/cost"
	"github.com/weir/weir/internal/estimate"
	"github.com/weir/weir/internal/network"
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
	// Algorithm and TimeLimit come before those that the workflow's files ask for.
	Algorithm string
	// TimeLimit bounds the main search. The side searches, for scales and explanations, share about
	// as much again, and so does a Pareto front.
	TimeLimit time.Duration
	// MemoryBytes and Pause are as in [search.Config], and hold for every search.
	MemoryBytes int64
	Pause       *search.Pause
	// Progress, if set, is told of each stage, and of each better plan or bound. The search waits for it to return.
	Progress func(Progress)
	// SaveProblem, if set, is given the placement problem, whether or not it has a plan.
	SaveProblem func(*search.Problem) error

	// PlanOnly plans with the stated capacity of a platform that cannot be asked what is free. Otherwise that is an error.
	PlanOnly bool

	// Knowledge, if set, has calibrations and earlier runs.
	Knowledge *cost.Knowledge
	// Live is as in [estimate.Config].
	Live map[string]estimate.Live
	// KeepSurveyor, if set, is given the means to search again once the plan runs.
	KeepSurveyor func(Surveyor)
	// Resumed, if set, returns the rewrites of a job of the named workflow that the plan is to go on from, or nil. No others are then made.
	Resumed func(workflow string) workflow.Rewrites
	// Allow, if set, says which chains a plan may have.
	Allow func(*plan.Chain) bool
	// Pinned is like Allow, but holds only once the scales are found. The plan's cost can then be set beside that of the free one.
	Pinned func(*plan.Chain) bool

	// Members are those that [workflow.Merge] returned, if the workflow came from there.
	Members []workflow.Member
	// Current is the plan that is running, if any. Each operator that leaves its target adds MovePrice
	// to a plan's cost, in which an objective at its best counts as much as its weight.
	Current   []plan.Placement
	MovePrice float64
	// Inherited, if set, returns the plan of a workflow's deployment that the new plan is to take over. The slots that it holds count as free.
	Inherited func(workflow string) []plan.Placement
	// Pareto asks for the front over ParetoOver or, if that is empty, over the goal's weighted objectives.
	Pareto     bool
	ParetoOver []search.Objective
}

// A Stage is what the optimizer is busy with.
type Stage string

// The stages, in order.
const (
	Scaling    Stage = "finding the scales"
	Searching  Stage = "searching"
	Diagnosing Stage = "finding out why no plan fits"
	Explaining Stage = "trying other sites"
	Surveying  Stage = "listing the Pareto front"
)

// Progress tells how far the optimizer has come.
type Progress struct {
	Stage Stage
	// Best is what the main search has so far. Its cost may lack a constant factor until that has ended.
	Best search.Result
	// Placements spells out Best, if it has a plan. It may be called at any time, from any goroutine.
	Placements func() []plan.Placement
	// Front counts the plans of the Pareto front so far.
	Front int
}

// Optimize returns the best plan for w on what its platforms have free. If there is none, the error is an [*Infeasible].
func Optimize(ctx context.Context, w *workflow.Workflow, config Config) (*plan.Plan, error) {
	var only workflow.Rewrites
	if config.Resumed != nil {
		only = config.Resumed(w.Name)
	}
	prepared, err := prepare(w, only)
	if err != nil {
		return nil, err
	}
	return prepared.Optimize(ctx, config)
}

// A Prepared workflow has been rewritten and sampled, which no weight or pin changes. Goroutines may share it, and copy it to change the weights.
type Prepared struct {
	Workflow   workflow.Workflow
	statistics sample.Statistics
	rewrites   []string
}

// Prepare does all the reading of rows that planning takes.
func Prepare(w *workflow.Workflow) (*Prepared, error) { return prepare(w, nil) }

func prepare(w *workflow.Workflow, only workflow.Rewrites) (*Prepared, error) {
	if w.Priced() {
		return &Prepared{Workflow: *w}, nil
	}
	w, changes, err := rewrite.Repeat(w, only)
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
	p := &Prepared{Workflow: *w, statistics: statistics}
	for _, change := range append(changes, ordered...) {
		p.rewrites = append(p.rewrites, change.String())
	}
	return p, nil
}

// Optimize is the rest of the function of that name.
func (p *Prepared) Optimize(ctx context.Context, config Config) (*plan.Plan, error) {
	now, running := p.Workflow, config.Current
	if running == nil && config.Inherited != nil {
		running = config.Inherited(now.Name)
	}
	free, warnings, err := now.Network.Free(ctx, network.Survey{Lenient: config.PlanOnly, Held: held(running)})
	if err != nil {
		return nil, err
	}
	now.Network, now.Warnings = free.Measured(config.Knowledge.Link), slices.Concat(now.Warnings, warnings)
	best, err := Place(ctx, &now, p.statistics, config)
	if infeasible, ok := errors.AsType[*Infeasible](err); ok {
		infeasible.Reasons = slices.Concat(infeasible.Reasons, warnings)
		if offer := free.Offer(); offer != "" {
			infeasible.Reasons = append(infeasible.Reasons, "free now: "+offer)
		}
	}
	if err != nil {
		return nil, err
	}
	best.Rewrites = p.rewrites
	return best, nil
}

// Place is Optimize for a workflow that is to run as it stands.
func Place(ctx context.Context, w *workflow.Workflow, statistics sample.Statistics, config Config) (*plan.Plan, error) {
	started := config.Pause.Now()
	o, best, err := searchPaces(ctx, w, statistics, config)
	if err != nil {
		return nil, err
	}
	if config.KeepSurveyor != nil {
		config.KeepSurveyor(surveyor(w, statistics, config))
	}
	p := o.planOf(best)
	p.Proof.Took = config.Pause.Now().Sub(started)
	o.report(Progress{Stage: Explaining, Best: best})
	p.Members, p.Change, p.Baseline = o.describeMembers(best.Options), o.describeChange(p), o.baseline(p)
	o.explain(p, best)
	p.Warnings = slices.Concat(w.Warnings, o.notes, o.warnings(p))
	if config.Pareto {
		if p.Front, err = o.front(best); err != nil {
			return nil, err
		}
	}
	return p, ctx.Err()
}

// planOf returns the plan of a search's result, with its outcome and proof.
func (o *optimizer) planOf(r search.Result) *plan.Plan {
	p := assemble(o.workflow, o.space, r.Options, o.problem.Between)
	p.Outcome = o.outcome(r.Options)
	p.Least, p.Most, p.Pace = o.outcomeAt(r.Options, 5), o.outcomeAt(r.Options, 95), o.space.Pace(p.Objectives[search.CPU])
	p.Proof = plan.Proof{
		Algorithm: cmp.Or(r.Algorithm, o.config.Algorithm, search.Algorithms()[0]), Status: r.Status, Cost: r.Cost, Bound: r.Bound,
		Weights: o.shares, Scales: o.scales, Limits: o.problem.Problem().Limits, Options: len(o.space.Problem.Options),
	}
	return p
}

// Assemble returns the plan that the given options make, without its outcome or proof.
func Assemble(w *workflow.Workflow, space *estimate.Space, options []int) *plan.Plan {
	return assemble(w, space, options, space.Problem.Routes().Between)
}

func assemble(w *workflow.Workflow, space *estimate.Space, options []int, between func(from, to string) ([]search.Hop, bool)) *plan.Plan {
	p := plan.New(w, chains(w, space, options), func(from, to string) []search.Hop {
		hops, _ := between(from, to)
		return hops
	})
	p.Subject = space.Subject
	return p
}

// chains returns what the options stand for, each after those that it reads.
func chains(w *workflow.Workflow, space *estimate.Space, options []int) []*plan.Chain {
	place := map[*workflow.Node]int{}
	for i, n := range w.Nodes() {
		place[n] = i
	}
	all := make([]*plan.Chain, len(options))
	for i, option := range options {
		all[i] = space.Chain(option)
	}
	slices.SortFunc(all, func(a, b *plan.Chain) int { return place[a.Head().Node] - place[b.Head().Node] })
	return all
}

type optimizer struct {
	ctx      context.Context
	workflow *workflow.Workflow
	space    *estimate.Space
	config   Config
	wait     time.Duration   // of rows for their batch
	rivals   []time.Duration // other waits, of which one may suit the goal better
	spare    time.Duration   // left for side searches
	patient  bool            // the user allowed extra time, so side searches of a vast network are not hasty

	problem        *search.Compiled // with the limits and, once the scales are found, the weights
	shares, scales objectives       // a weight in the problem is a share over a scale
	members        []member
	running        *running // nil unless a plan is
	known          [][]int  // feasible plans, for searches to start from
	triedAny       bool     // a search for any plan at all has been made
	notes          []string
}

type objectives = map[search.Objective]float64

// compile gives the problem its limits, and prepares it for all the searches.
func (o *optimizer) compile() (err error) {
	p := o.space.Problem
	o.shares, p.Limits = shares(o.workflow.Goal), limits(o.workflow.Goal, o.space.SourceRowsPerSec)
	o.limitMembers()
	if err := o.priceMoves(); err != nil {
		return err
	}
	if o.problem, err = p.Compile(); err != nil {
		return fmt.Errorf("search: %w", err)
	}
	if allow := o.config.Allow; allow != nil {
		o.problem = o.problem.Without(func(option int) bool { return !allow(o.space.Chain(option)) })
	}
	return nil
}

func (o *optimizer) report(p Progress) {
	if o.config.Progress == nil {
		return
	}
	if options := p.Best.Options; options != nil {
		p.Placements = func() []plan.Placement { return plan.Placements(chains(o.workflow, o.space, options)) }
	}
	o.config.Progress(p)
}

// score measures options that a search returned, which therefore make a plan.
func (o *optimizer) score(options []int) search.Score {
	score, _ := o.problem.Score(options)
	return score
}

// front lists the plans that no other beats on all the objectives asked for.
func (o *optimizer) front(best search.Result) (*plan.Front, error) {
	over := o.config.ParetoOver
	if len(over) == 0 {
		over = o.problem.Problem().Weighted()
	}
	config := o.within(o.config.TimeLimit)
	config.Algorithm, config.Start = o.config.Algorithm, best.Options
	found, err := o.problem.Pareto(o.ctx, over, config, func(plans int) { o.report(Progress{Stage: Surveying, Best: best, Front: plans}) })
	if err != nil {
		return nil, fmt.Errorf("search: %w", err)
	}
	front := &plan.Front{Objectives: found.Objectives, Complete: found.Complete}
	for _, point := range found.Points {
		front.Points = append(front.Points, plan.Point{
			Outcome: o.outcome(point.Options), Cost: point.Cost, Proven: point.Proven,
			Placements: plan.Placements(chains(o.workflow, o.space, point.Options)),
		})
	}
	return front, nil
}
