// Package classic holds the published algorithms that the default search is compared with:
// those of the INFORE optimizer, and Moira's chaining. docs/algorithms.md says where each
// departs from its paper.
//
// A partial plan is measured by a tally, which only steers and prunes. A whole plan counts
// once [model.Evaluator] has priced it. Each algorithm runs on one goroutine.
//
// Read in this order: tally.go and docks.go (what they share), then astar.go, sweep.go or moira.go.
package classic

import (
	"math"
	"slices"

	"github.com/weir/weir/internal/search/model"
)

// An Algorithm is one way to search.
type Algorithm struct {
	Name   string
	search func(*run)
	// reserves are quick, and run first, so that a search which has no whole
	// plan until its end has something to return if it is stopped.
	reserves []Algorithm
}

var (
	moira = Algorithm{Name: "moira", search: chain}
	quick = []Algorithm{moira, {Name: greedy.name, search: func(r *run) { greedy.sweep(r) }}}
)

// Algorithms lists them all.
var Algorithms = []Algorithm{
	{"exhaustive", enumerate, nil},
	{"astar", searchBestFirst, quick},
	{dp.name, dp.search, quick},
	{heuristic.name, heuristic.search, quick},
	{heuristicPlus.name, heuristicPlus.search, quick},
	{greedy.name, greedy.search, []Algorithm{moira}},
	{greedyPlus.name, greedyPlus.search, quick},
	moira,
}

// Solve searches until the algorithm ends or is stopped. It never fails.
func (a Algorithm) Solve(m *model.Model, control model.Control) (model.Outcome, error) {
	r := &run{Model: m, control: control, evaluator: model.NewEvaluator(m), best: model.Outcome{Cost: math.Inf(1)}}
	if control.Start != nil {
		r.offer(control.Start)
	}
	reserve := *r
	reserve.control.Report = func(model.Outcome) {}
	for _, other := range a.reserves {
		reserve.fallBack = other.Name
		other.search(&reserve)
	}
	r.docks = reserve.docks
	a.search(r)
	switch {
	case r.best.Finished:
	case r.outOfMemory || control.Stopped(): // a search that ends by itself is judged on its own plan and count
		r.best.Examined += reserve.best.Examined
		if r.fallBack = reserve.best.Algorithm; reserve.best.Plan != nil {
			r.offer(reserve.best.Plan)
		}
	case r.best.Cost == 0: // no cost is negative, so even a heuristic has this proof
		r.best.Finished = true
	}
	return r.best, nil
}

// A run is one search of one model.
type run struct {
	*model.Model
	control     model.Control
	evaluator   *model.Evaluator
	best        model.Outcome
	fallBack    string   // the algorithm at work, unless it is the one that was asked for
	outOfMemory bool     // a sweep gave up
	docks       [][]dock // by last operator, once listDocks has succeeded
}

// offer keeps a copy of a whole plan if it is the best so far, and reports whether it is feasible.
func (r *run) offer(plan model.Plan) bool {
	cost := r.evaluator.Price(plan)
	if cost < r.best.Cost {
		r.best.Plan, r.best.Cost, r.best.Algorithm = slices.Clone(plan), cost, r.fallBack
		r.control.Report(r.best)
	}
	return !math.IsInf(cost, 1)
}
