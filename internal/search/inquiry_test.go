package search_test

import (
	"context"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weir/weir/internal/search"
)

// A scored plan is one of all that a problem has, whatever its limits.
type scored struct {
	options []int
	search.Score
}

func (s scored) feasible() bool { return len(s.Violations) == 0 }

func compiled(t *testing.T, p *search.Problem) *search.Compiled {
	t.Helper()
	c, err := p.Compile()
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// everyPlan enumerates the sets of options that cover each operator once, with no help from the search.
func everyPlan(c *search.Compiled) (all []scored) {
	p, covered := c.Problem(), map[string]bool{}
	var extend func(options []int)
	extend = func(options []int) {
		v := slices.IndexFunc(p.Operators, func(op search.Operator) bool { return !covered[op.Name] })
		if v < 0 {
			if score, err := c.Score(options); err == nil {
				all = append(all, scored{slices.Clone(options), score})
			}
			return
		}
		for i, o := range p.Options {
			if slices.Contains(o.Covers, p.Operators[v].Name) && !slices.ContainsFunc(o.Covers, func(name string) bool { return covered[name] }) {
				for _, name := range o.Covers {
					covered[name] = true
				}
				extend(append(options, i))
				for _, name := range o.Covers {
					covered[name] = false
				}
			}
		}
	}
	extend(nil)
	return all
}

func about(a, b float64) bool { return math.Abs(a-b) <= 1e-5*max(a, b) }

func TestParetoAgreesWithEnumeration(t *testing.T) {
	points, unsupported := 0, 0
	for seed := range uint64(400) {
		c := compiled(t, randomProblem(seed, 5, 200))
		random := rand.New(rand.NewPCG(seed, 2))
		var over []search.Objective
		for _, i := range random.Perm(len(allObjectives))[:1+random.IntN(4)] {
			over = append(over, allObjectives[i])
		}
		front, err := c.Pareto(t.Context(), over, search.Config{}, nil)
		if err != nil || !front.Complete {
			t.Fatalf("seed %d: got %+v, %v", seed, front, err)
		}
		// matches reports whether a is nowhere worse than b by more than the slack.
		matches := func(a, b map[search.Objective]float64, slack float64) bool {
			return !slices.ContainsFunc(over, func(o search.Objective) bool { return a[o] > b[o]*(1+slack) })
		}
		plans := slices.DeleteFunc(everyPlan(c), func(s scored) bool { return !s.feasible() })
		for _, plan := range plans {
			if !slices.ContainsFunc(front.Points, func(p search.Point) bool { return matches(p.Objectives, plan.Objectives, 1e-5) }) {
				t.Fatalf("seed %d over %v: nothing on the front matches %v", seed, over, plan.Objectives)
			}
		}
		for i, p := range front.Points {
			if score, err := c.Score(p.Options); err != nil || len(score.Violations) > 0 || !maps.Equal(score.Objectives, p.Objectives) {
				t.Fatalf("seed %d: %+v scores %+v, %v", seed, p, score, err)
			}
			if slices.ContainsFunc(plans, func(s scored) bool {
				return matches(s.Objectives, p.Objectives, 0) && !matches(p.Objectives, s.Objectives, 1e-5)
			}) {
				t.Fatalf("seed %d over %v: a plan beats %v", seed, over, p.Objectives)
			}
			if slices.ContainsFunc(front.Points[:i], func(q search.Point) bool { return matches(q.Objectives, p.Objectives, 1e-6) }) {
				t.Fatalf("seed %d over %v: %v is listed twice", seed, over, p.Objectives)
			}
			if len(over) == 2 && i > 0 && i+1 < len(front.Points) {
				x, y, a, b := over[0], over[1], front.Points[i-1].Objectives, front.Points[i+1].Objectives
				if p.Objectives[y] > a[y]+(b[y]-a[y])*(p.Objectives[x]-a[x])/(b[x]-a[x]) {
					unsupported++
				}
			}
		}
		points += len(front.Points)
	}
	if points < 500 || unsupported < 10 {
		t.Errorf("only %d points, of which no weighting finds %d: the problems test too little", points, unsupported)
	}
}

// ladder has one operator, whose options trade money for latency. All their money lies within a limit's slack.
func ladder(rungs int) *search.Problem {
	p := &search.Problem{Operators: []search.Operator{{Name: "a"}}, Targets: []search.Target{{Name: "t", CPU: 1}}}
	for i := range rungs {
		p.Options = append(p.Options, search.Option{Covers: []string{"a"}, Target: "t", Money: 0.005 + float64(i)*2e-8, LatencyMs: float64(rungs*rungs - i*i)})
	}
	return p
}

func TestParetoTellsTinyValuesApart(t *testing.T) {
	front, err := compiled(t, ladder(30)).Pareto(t.Context(), []search.Objective{search.Money, search.Latency}, search.Config{}, nil)
	if err != nil || !front.Complete || len(front.Points) != 30 {
		t.Errorf("got %d plans, complete %v, %v; want all 30", len(front.Points), front.Complete, err)
	}
}

func TestAnUnfinishedFrontSaysSo(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	front, err := compiled(t, ladder(30)).Pareto(ctx, []search.Objective{search.Money, search.Latency}, search.Config{}, func(plans int) {
		if plans == 5 {
			stop()
		}
	})
	if err != nil || front.Complete || len(front.Points) != 5 || front.Points[0].Options[0] != 0 || front.Points[4].Options[0] != 29 {
		t.Errorf("got %+v, %v; want five plans with both ends, and no claim to be complete", front, err)
	}
}

func siteIn(p *search.Problem, options []int, operator string) string {
	i := slices.IndexFunc(options, func(i int) bool { return slices.Contains(p.Options[i].Covers, operator) })
	return p.Targets[slices.IndexFunc(p.Targets, func(t search.Target) bool { return t.Name == p.Options[options[i]].Target })].Site
}

func TestAlternativesAgreeWithEnumeration(t *testing.T) {
	exist, hurried := 0, 0
	for seed := range uint64(300) {
		p := randomProblem(seed, 5, 200)
		c, best := compiled(t, p), solve(t, p, search.Config{})
		if best.Options == nil {
			continue
		}
		var names []string
		for _, op := range p.Operators {
			names = append(names, op.Name)
		}
		plans := everyPlan(c)
		full, brief := c.Alternatives(t.Context(), best, names, search.Config{}), c.Alternatives(t.Context(), best, names, search.Config{TimeLimit: -1})
		for i, name := range names {
			least, home := math.Inf(1), siteIn(p, best.Options, name)
			for _, plan := range plans {
				if plan.feasible() && siteIn(p, plan.options, name) != home {
					least = min(least, plan.Cost)
				}
			}
			for _, a := range []search.Alternative{full[i], brief[i]} {
				if a.Status == search.Infeasible && !math.IsInf(least, 1) || a.Bound > least*(1+1e-9) || a.Status == search.Optimal && !about(a.Cost, least) {
					t.Fatalf("seed %d: got %+v, but the best alternative costs %v", seed, a, least)
				}
				if a.Elsewhere == nil {
					continue
				}
				if score, err := c.Score(a.Options); err != nil || len(score.Violations) > 0 || score.Cost != a.Cost || a.Site == home || a.Site != siteIn(p, a.Options, name) {
					t.Fatalf("seed %d: %+v scores %+v, %v", seed, a.Elsewhere, score, err)
				}
			}
			if status := full[i].Status; status != search.Optimal && status != search.Infeasible {
				t.Fatalf("seed %d: %s is %s with no time limit", seed, name, status)
			}
			if full[i].Elsewhere != nil {
				exist++
			}
			if brief[i].Elsewhere != nil {
				hurried++
			}
		}
	}
	if exist < 100 || hurried < exist/2 {
		t.Errorf("of %d alternatives, %d were found with no time", exist, hurried)
	}
}

// breaks returns what a plan takes of a limit that it breaks, or 0.
func (s scored) breaks(p *search.Problem, l search.Limit) (value float64) {
	for _, v := range s.Violations {
		switch {
		case l.Kind == search.OnTargetMemory && slices.ContainsFunc(p.Targets, func(t search.Target) bool { return v.What == "memory_mb on "+t.Name }):
			value = max(value, v.Value-v.Limit)
		case l.Kind == search.OnDeadline && v.What == "latency_ms at "+l.Name, l.Kind != search.OnDeadline && v.What == l.Name:
			value = v.Value
		}
	}
	return value
}

// raised returns the problem with a remedy's limits.
func raised(p search.Problem, remedy search.Remedy) *search.Problem {
	p.Limits, p.Operators, p.Targets, p.Resources = maps.Clone(p.Limits), slices.Clone(p.Operators), slices.Clone(p.Targets), slices.Clone(p.Resources)
	for _, e := range remedy.Raise {
		switch e.Kind {
		case search.OnObjective:
			p.Limits[search.Objective(e.Name)] = e.Needs
		case search.OnDeadline:
			p.Operators[slices.IndexFunc(p.Operators, func(op search.Operator) bool { return op.Name == e.Name })].DeadlineMs = &e.Needs
		case search.OnResource:
			p.Resources[slices.IndexFunc(p.Resources, func(r search.Resource) bool { return r.Name == e.Name })].Capacity = &e.Needs
		case search.OnTargetMemory:
			p.Targets[slices.IndexFunc(p.Targets, func(t search.Target) bool { return t.Name == e.Name })].MemoryMB = e.Needs
		}
	}
	return &p
}

func TestDiagnosisAgreesWithEnumeration(t *testing.T) {
	seen := map[string]int{}
	for seed := range uint64(1200) {
		p := randomProblem(seed, 5, 100)
		if solve(t, p, search.Config{}).Status != search.Infeasible {
			continue
		}
		c := compiled(t, p)
		plans, d := everyPlan(c), c.Diagnose(t.Context(), search.Config{})
		if (d.DeadEnd != nil) != (len(plans) == 0) || d.DeadEnd == nil && (len(d.Conflicts) == 0 || len(d.Remedies) == 0) {
			t.Fatalf("seed %d: got %+v for a problem with %d plans", seed, d, len(plans))
		}
		if d.DeadEnd != nil {
			seen[string(d.DeadEnd.Kind)]++
		}
		for _, conflict := range d.Conflicts {
			seen[fmt.Sprint(min(len(conflict.Limits), 2), " limits")]++
			for _, reach := range conflict.Limits {
				seen[string(reach.Kind)]++
				least := math.Inf(1) // 0 if a plan keeps them all, and infinite if the others conflict without this one
				for _, plan := range plans {
					if !slices.ContainsFunc(conflict.Limits, func(r search.Reach) bool { return r.Limit != reach.Limit && plan.breaks(p, r.Limit) > 0 }) {
						least = min(least, plan.breaks(p, reach.Limit))
					}
				}
				if !conflict.Minimal || !reach.Proven || math.IsInf(least, 1) || !about(*reach.Least, least) {
					t.Fatalf("seed %d: got %+v in %+v, but the least is %v", seed, reach, conflict, least)
				}
			}
		}
		for _, remedy := range d.Remedies {
			if score, err := raised(*p, remedy).Score(remedy.Options); err != nil || len(score.Violations) > 0 {
				t.Fatalf("seed %d: %+v does not work: %+v, %v", seed, remedy, score.Violations, err)
			}
			if e := remedy.Raise[0]; len(d.Conflicts) == 1 && e.Kind != search.OnTargetMemory && slices.ContainsFunc(plans, func(s scored) bool {
				return len(s.Violations) == 1 && s.breaks(p, e.Limit) > 0 && s.breaks(p, e.Limit) < e.Needs*(1-1e-5)
			}) {
				t.Fatalf("seed %d: a nearer value than %+v works", seed, e)
			}
		}
	}
	for _, kind := range []string{"no_route", "no_form", "1 limits", "2 limits", "objective", "deadline", "resource", "target_memory"} {
		if seen[kind] == 0 {
			t.Errorf("no problem had %s: %v", kind, seen)
		}
	}
}
