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
}

// Algorithms lists them all.
var Algorithms = []Algorithm{
	{"exhaustive", enumerate},
	{"astar", withReserve(searchBestFirst)},
	{dp.name, withReserve(dp.search)},
	{heuristic.name, withReserve(heuristic.search)},
	{heuristicPlus.name, withReserve(heuristicPlus.search)},
	{greedy.name, greedy.search},
	{greedyPlus.name, withReserve(greedyPlus.search)},
	{"moira", chain},
}

// Solve searches until the algorithm ends or is stopped. It never fails.
func (a Algorithm) Solve(m *model.Model, control model.Control) (model.Outcome, error) {
	r := &run{Model: m, control: control, evaluator: model.NewEvaluator(m), best: model.Outcome{Cost: math.Inf(1)}}
	if control.Start != nil {
		r.offer(control.Start, "")
	}
	a.search(r)
	// No cost is negative, so even a heuristic has a proof for a plan that is free.
	r.best.Finished = r.best.Finished || r.best.Cost == 0 && !control.Stopped()
	return r.best, nil
}

// A run is one search of one model.
type run struct {
	*model.Model
	control   model.Control
	evaluator *model.Evaluator
	best      model.Outcome
	docks     [][]dock // by last operator, once listDocks has succeeded
}

// offer keeps a copy of a whole plan if it is the best so far, and reports whether it is feasible.
// fallBack is the algorithm that found it, or empty for the one that was asked for.
func (r *run) offer(plan model.Plan, fallBack string) bool {
	cost := r.evaluator.Price(plan)
	if cost < r.best.Cost {
		r.best.Plan, r.best.Cost, r.best.Algorithm = slices.Clone(plan), cost, fallBack
		r.control.Report(r.best)
	}
	return !math.IsInf(cost, 1)
}

// withReserve gives a search that may have no whole plan until its end something to return if it
// is stopped: greedy's plan. A search that ends by itself is judged on its own plan and count.
func withReserve(search func(*run)) func(*run) {
	return func(r *run) {
		if !r.listDocks() {
			return
		}
		reserve := *r
		reserve.control.Report = func(model.Outcome) {}
		greedy.sweep(&reserve, "")
		search(r)
		if !r.best.Finished && r.control.Stopped() {
			r.best.Examined += reserve.best.Examined
			if reserve.best.Plan != nil {
				r.offer(reserve.best.Plan, greedy.name)
			}
		}
	}
}
