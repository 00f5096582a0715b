package search

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/weir/weir/internal/search/model"
)

// An Alternative is the best plan in which one operator is at another site.
type Alternative struct {
	Operator string `json:"operator"`
	// Status is [Infeasible] if no other site keeps the limits, [Feasible] if a better alternative
	// may exist, and [Unknown] if none was found in the time. No alternative costs less than Bound.
	Status Status  `json:"status"`
	Bound  float64 `json:"bound"`
	// Confined reports that the operator has no option at another site.
	Confined bool `json:"confined,omitempty"`
	*Elsewhere
}

// Elsewhere is an alternative's plan.
type Elsewhere struct {
	Site       string                `json:"site"`
	Cost       float64               `json:"cost"`
	Objectives map[Objective]float64 `json:"objectives"`
	Options    []int                 `json:"options"`
}

// Alternatives finds, for each named operator, the best plan that has it at another site than the given
// plan does. The searches share config's time limit. Each starts from a move of the operator to a
// site nearby, which takes no search, so that there is something to say however short the time.
func (c *Compiled) Alternatives(ctx context.Context, best Result, operators []string, config Config) []Alternative {
	m, plan := c.model, c.owners(best.Options)
	siteOf := func(option int32) int32 { return m.Targets[m.Options[option].Target].Site }
	covering := make([][]int32, len(plan)) // by operator: the options that keep it at its site
	free := make([]bool, len(plan))
	for i := range int32(len(m.Options)) {
		for _, v := range m.Covers[m.Options[i].Cover].Operators {
			if siteOf(i) == siteOf(plan[v]) {
				covering[v] = append(covering[v], i)
			} else if m.Allows(i) {
				free[v] = true
			}
		}
	}
	number := make(map[string]int, len(plan))
	for v, op := range c.problem.Operators {
		number[op.Name] = v
	}
	var open []int
	starts, results := c.nearbyMoves(ctx, plan), make([]Result, len(plan))
	for _, name := range operators {
		v := number[name]
		if starts[v] != nil {
			results[v] = Result{Status: Feasible, Options: starts[v], Cost: c.measure(starts[v]).Cost}
		}
		if free[v] && (starts[v] == nil || results[v].Cost > best.Bound*(1+resolution)) { // else no search could do better
			open = append(open, v)
		}
	}
	if m.IsVast() && len(open) > 0 {
		c.searchNearby(ctx, plan, open, covering, results, config)
	} else {
		c.searchAlternatives(ctx, open, covering, results, config)
	}

	alternatives := make([]Alternative, len(operators))
	for i, name := range operators {
		v := number[name]
		r := results[v]
		if !free[v] {
			r.Status = Infeasible
		}
		alternatives[i] = Alternative{Operator: name, Status: r.Status, Confined: !free[v]}
		if r.Status != Infeasible {
			alternatives[i].Bound = max(r.Bound, best.Bound)
		}
		if r.Options == nil {
			continue
		}
		if r.Cost <= best.Bound*(1+resolution) {
			alternatives[i].Status = Optimal
		}
		site := c.problem.Targets[m.Options[c.owners(r.Options)[v]].Target].Site
		alternatives[i].Elsewhere = &Elsewhere{Site: site, Cost: r.Cost, Objectives: byObjective(c.measure(r.Options).Values), Options: r.Options}
	}
	return alternatives
}

// searchNearby is searchAlternatives for a vast network. It first tries only the targets nearest to the plan's,
// which is quick and proves nothing. A hasty search ends there.
func (c *Compiled) searchNearby(ctx context.Context, plan model.Plan, open []int, barred [][]int32, results []Result, config Config) {
	q, near := newInquiry(ctx, config), c.targetsAround(plan)
	c.Without(func(i int) bool { return !near[c.model.Options[i].Target] }).searchAlternatives(ctx, open, barred, results, config)
	for _, v := range open {
		if results[v].Status, results[v].Bound = Feasible, 0; results[v].Options == nil {
			results[v].Status = Unknown
		}
	}
	if config.TimeLimit = q.share(1); !config.Hasty {
		c.searchAlternatives(ctx, open, barred, results, config)
	}
}

// searchAlternatives runs a search for each open operator, side by side. Each improves on that operator's result.
func (c *Compiled) searchAlternatives(ctx context.Context, open []int, barred [][]int32, results []Result, config Config) {
	workers := max(1, min(len(open), cmp.Or(config.Workers, runtime.GOMAXPROCS(0))))
	config.Algorithm, config.Workers, config.MemoryBytes = "", 1, max(1, cmp.Or(config.MemoryBytes, DefaultMemoryBytes)/int64(workers))
	q := newInquiry(ctx, config)
	var next atomic.Int64
	var running sync.WaitGroup
	for range workers {
		running.Go(func() {
			for i := int(next.Add(1)) - 1; i < len(open); i = int(next.Add(1)) - 1 {
				v, elsewhere := open[i], c
				if !q.over() {
					elsewhere = c.Without(func(int) bool { return false })
					for _, option := range barred[v] {
						elsewhere.model.Barred[option] = true
					}
				}
				rounds := (len(open) - i + workers - 1) / workers
				results[v], _ = q.solve(elsewhere, results[v].Options, q.share(rounds)) // a search that fails leaves the answer unknown
			}
		})
	}
	running.Wait()
	// A plan that was found for one operator often moves others too.
	for _, found := range slices.Clone(results) {
		if found.Options == nil {
			continue
		}
		plan := c.owners(found.Options)
		for _, v := range open {
			r := &results[v]
			if r.Status != Unknown && (r.Status != Feasible || r.Cost <= found.Cost) {
				continue
			}
			if _, stays := slices.BinarySearch(barred[v], plan[v]); !stays {
				r.Status, r.Options, r.Cost = Feasible, found.Options, found.Cost
			}
		}
	}
}
