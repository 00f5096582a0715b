package search_test

import (
	"slices"
	"testing"

	"github.com/weir/weir/internal/search"
)

// features says what a problem's best plan makes use of, so that
// a test can tell whether the random problems still exercise everything.
func features(t *testing.T, p *search.Problem, best search.Result) map[string]bool {
	t.Helper()
	has := map[string]bool{}
	if best.Options == nil {
		has["no plan"] = true
		return has
	}
	note := func(feature string, there bool) { has[feature] = has[feature] || there }
	owners := map[string]*search.Option{}
	for _, i := range best.Options {
		option := &p.Options[i]
		for _, name := range option.Covers {
			owners[name] = option
		}
		note("a chain", len(option.Covers) > 1)
		note("a form", option.Emits != "" && slices.ContainsFunc(p.Operators, func(op search.Operator) bool {
			return slices.Contains(op.Inputs, option.Covers[len(option.Covers)-1])
		}))
		for _, r := range p.Resources {
			note("a resource", option.Uses[r.Name] > 0 && !r.Shared)
			note("a shared resource", option.Uses[r.Name] > 0 && r.Shared)
		}
	}
	pushed := map[[2]string]bool{}
	for _, op := range p.Operators {
		reader, inputs := owners[op.Name], slices.Compact(slices.Sorted(slices.Values(op.Inputs)))
		note("a deadline", op.DeadlineMs != nil)
		for _, input := range inputs {
			note("a fusion", owners[input] == reader && len(inputs) > 1)
			if _, pulled := reader.Pulls[input]; owners[input].Target != reader.Target {
				stream := [2]string{input, reader.Target}
				note("a pull", pulled)
				note("a shared stream", !pulled && pushed[stream])
				pushed[stream] = pushed[stream] || !pulled
			}
		}
	}
	for objective, value := range score(t, p, best.Options...).Objectives {
		note("a limit met exactly", value > 0 && value == p.Limits[objective])
	}
	note("a binding limit", solve(t, unlimited(p), search.Config{Algorithm: "astar"}).Cost < best.Cost*(1-tolerance))
	return has
}

// unlimited returns a copy of a problem in which no limit, capacity or deadline can bind.
func unlimited(p *search.Problem) *search.Problem {
	free := *p
	free.Limits = map[search.Objective]float64{search.Utilization: search.MaxNumber}
	free.Operators, free.Targets, free.Resources = slices.Clone(p.Operators), slices.Clone(p.Targets), slices.Clone(p.Resources)
	for i := range free.Operators {
		free.Operators[i].DeadlineMs = nil
	}
	for i := range free.Targets {
		free.Targets[i].MemoryMB = search.MaxNumber
	}
	for i := range free.Resources {
		free.Resources[i].Capacity = nil
	}
	return &free
}
