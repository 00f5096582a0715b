package search_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weir/weir/internal/search"
)

// sprawl returns a problem with 10 to 140 targets and a stream that up to 70 operators read.
// Only some operators have a choice, so that there are about the given number of plans.
func sprawl(seed uint64, plans int) *search.Problem {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 9)), problem: &search.Problem{Name: fmt.Sprint("sprawl ", seed)}, magnitude: 1}
	g.coarse, g.hub, g.pulls, g.fusions = g.chance(0.3), true, g.chance(0.6), g.chance(0.5)
	g.operators, g.places = 3+g.IntN([]int{5, 10, 20, 76}[g.IntN(4)]), 10+g.IntN([]int{10, 70, 131}[g.IntN(3)])
	g.addOperators()
	g.addMesh()
	g.addResources()
	forms := g.chance(0.5)
	for i, v := range g.Perm(g.operators) {
		if i == 0 && g.chance(0.7) { // the hub usually has a choice
			g.addOptions([]int{0}, 3, forms)
			plans /= 4
		}
		count := max(1, min(plans, 2+g.IntN([]int{2, 6, 40}[g.IntN(3)])))
		g.addOptions([]int{v}, count, forms && count > 1)
		if plans /= count; g.fusions && plans > 1 && len(g.fusion(v)) > 1 {
			g.addOptions(g.fusion(v), 1, false)
			plans /= 2
		}
	}
	g.addWeights()
	if g.chance(0.6) {
		g.addLimits()
		g.loosenPinned()
	}
	return g.problem
}

// addMesh adds targets on many connected sites.
func (g *generator) addMesh() {
	p, sites := g.problem, 1+g.IntN(g.places)
	for t := range g.places {
		p.Targets = append(p.Targets, search.Target{
			Name: fmt.Sprint("target", t), Site: fmt.Sprint("site", g.IntN(sites)),
			CPU: 2 + float64(g.operators)*(0.2+g.upTo(0.5)), MemoryMB: 1e12, HandoffMs: g.upTo(4), HandoffCPU: g.upTo(0.04),
		})
	}
	for b := 1; b < sites; b++ {
		for range 1 + g.IntN(2) {
			p.Links = append(p.Links, search.Link{
				A: fmt.Sprint("site", g.IntN(b)), B: fmt.Sprint("site", b),
				LatencyMs: g.upTo(20), BandwidthMBPerSec: float64(g.operators) * (4 + g.upTo(20)), Money: g.upTo(0.1),
			})
		}
	}
}

// addOptions adds options that often share a target. With forms, each can emit sketches or take them from the hub.
func (g *generator) addOptions(cover []int, count int, forms bool) {
	p := g.problem
	for i := range count {
		g.addOption(cover)
		o := &p.Options[len(p.Options)-1]
		if o.Utilization *= 0.9; g.chance(0.5) {
			o.Target = p.Targets[g.IntN(4)*(g.places-1)/3].Name
		}
		if forms && i > 0 && g.chance(0.4) {
			o.Emits = "sketch"
		}
		for _, input := range p.Operators[cover[0]].Inputs {
			if forms && i > 0 && g.chance(0.4) {
				o.Accepts[input] = "sketch"
			}
		}
	}
}

// loosenPinned drops the limits that so many pinned operators would nearly always break.
func (g *generator) loosenPinned() {
	p := g.problem
	for t := range p.Targets {
		p.Targets[t].MemoryMB = max(p.Targets[t].MemoryMB, 20*float64(g.operators)+80)
	}
	for v, op := range p.Operators {
		if op.DeadlineMs != nil {
			p.Operators[v].DeadlineMs = new(*op.DeadlineMs + 100)
		}
	}
	for r, resource := range p.Resources {
		if resource.Capacity != nil {
			p.Resources[r].Capacity = new(*resource.Capacity + 0.8*float64(g.operators))
		}
	}
}

func TestWideStreamsOverManyTargetsAgreeWithExhaustive(t *testing.T) {
	t.Parallel()
	var feasible uint64
	for seed := range seeds() / 10 {
		p := sprawl(seed, 2000)
		want, got := solve(t, p, search.Config{Algorithm: "exhaustive"}), solve(t, p, search.Config{})
		if checkPlan(t, p, got); got.Status != want.Status || got.Cost > want.Cost*(1+tolerance) || got.Bound > want.Cost {
			t.Fatalf("%s: got %+v, want %+v", p.Name, got, want)
		}
		if want.Options != nil {
			feasible++
		}
	}
	if 3*feasible < seeds()/10 {
		t.Errorf("only %d problems have a plan", feasible)
	}
}

// With an operator pinned to each of 130 targets, a shortlist is as vast as the network that it came from.
func TestVastNetworkWithAnOperatorPinnedToEachTarget(t *testing.T) {
	t.Parallel()
	p := crowd(130, 1)
	for _, target := range p.Targets {
		name := "sensor at " + target.Name
		p.Operators = slices.Insert(p.Operators, 0, search.Operator{Name: name})
		p.Operators[len(p.Operators)-2].Inputs = append(p.Operators[len(p.Operators)-2].Inputs, name)
		p.Options = append(p.Options, search.Option{Covers: []string{name}, Target: target.Name, CPU: 0.1, OutputMBPerSec: 0.1})
	}
	want, got := solve(t, p, search.Config{Algorithm: "astar"}), solve(t, p, search.Config{})
	if checkPlan(t, p, got); got.Status != search.Optimal || got.Cost > want.Cost*(1+tolerance) || got.Bound > want.Cost {
		t.Fatalf("got %+v, want %+v", got, want)
	}
}

func TestCancelledSurveyTellsTheTruth(t *testing.T) {
	t.Parallel()
	for seed := range 1 + seeds()/1000 {
		p := crowd(140, seed)
		full := solve(t, p, search.Config{})
		for checks := int64(0); checks < 200; checks += 1 + checks/4 {
			got := solveBriefly(t, p, "exact", checks)
			proven := got.Status == search.Optimal || got.Status == search.Infeasible
			if proven && (got.Status != full.Status || got.Cost > full.Cost*(1+tolerance)) || full.Options != nil && got.Bound > full.Cost {
				t.Fatalf("%s: stopped after %d checks, it gives %+v, but the answer is %+v", p.Name, checks, got, full)
			}
		}
	}
}
