package search_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weir/weir/internal/search"
	"github.com/weir/weir/internal/search/anneal"
	"github.com/weir/weir/internal/search/excerpt"
	"github.com/weir/weir/internal/search/model"
)

func modelOf(t *testing.T, p *search.Problem) *model.Model {
	t.Helper()
	c, err := p.Compile()
	if err != nil {
		t.Fatal(err)
	}
	return c.Model()
}

// anyPlan covers the operators at random, whatever the limits. It returns nil at a dead end.
func anyPlan(m *model.Model, random *rand.Rand) model.Plan {
	plan := slices.Repeat(model.Plan{-1}, len(m.Operators))
	for v, options := range slices.Backward(m.EndingAt()) {
		if plan[v] >= 0 {
			continue
		}
		if len(options) == 0 {
			return nil
		}
		m.Choose(plan, options[random.IntN(len(options))])
	}
	return plan
}

// An excerpt may rule out a feasible plan, since it splits slack, but must allow no other and price each as the whole does.
func TestExcerptAgreesWithTheWhole(t *testing.T) {
	t.Parallel()
	compared := 0
	for seed := range seeds() {
		p, random := randomProblem(seed, 10, 1e6), rand.New(rand.NewPCG(seed, 5))
		delete(p.Weights, search.Utilization) // an excerpt only holds it to a level
		m := modelOf(t, p)
		cutter, whole := excerpt.NewCutter(m), model.NewEvaluator(m)
		plan := anyPlan(m, random)
		for tries := 0; tries < 30 && (plan == nil || math.IsInf(cutter.Enter(plan), 1)); tries++ {
			plan = anyPlan(m, random)
		}
		if plan == nil || math.IsInf(cutter.Enter(plan), 1) {
			continue
		}
		r := excerpt.Request{Free: make([]bool, len(plan))}
		for range 1 + random.IntN(4) {
			for _, v := range m.Covers[m.Options[plan[random.IntN(len(plan))]].Cover].Operators {
				r.Free[v] = true
			}
		}
		for i, o := range m.Options {
			if !slices.ContainsFunc(m.Covers[o.Cover].Operators, func(v int32) bool { return !r.Free[v] }) {
				r.Choices = append(r.Choices, int32(i))
			}
		}
		x := cutter.Cut(r)
		part := model.NewEvaluator(x.Model)
		offset := whole.Price(plan) - part.Price(x.Start)
		if math.IsInf(offset, 0) {
			t.Fatalf("%s: the excerpt rules out the plan that it came from", p.Name)
		}
		for range 10 {
			choice := anyPlan(x.Model, random)
			if choice == nil || math.IsInf(part.Price(choice), 1) {
				continue
			}
			compared++
			// Where a fixed operator stands between free ones, the excerpt assumes it later than it need be.
			got, want := part.Cost+offset, whole.Price(x.Paste(m, plan, choice))
			if math.IsInf(want, 1) || m.Weights[model.Latency] == 0 && math.Abs(got-want) > 1e-9*(1+want) {
				t.Fatalf("%s: the excerpt prices a plan at %v, and the whole at %v", p.Name, got, want)
			}
		}
	}
	if compared < int(seeds()) {
		t.Errorf("only %d plans were compared", compared)
	}
}

func TestAnnealingFindsPlansFromAnyStart(t *testing.T) {
	t.Parallel()
	feasible, found, optimal := 0, 0, 0
	for seed := range max(seeds()/10, 400) { // fewer would not tell a rate
		p := randomProblem(seed, 10, 2000)
		best, m := solve(t, p, search.Config{}), modelOf(t, p)
		start := anyPlan(m, rand.New(rand.NewPCG(seed, 6)))
		if start == nil || best.Options == nil {
			continue
		}
		run := anneal.NewMenu(m, slices.Concat(m.EndingAt()...)).Start(anneal.Hints{
			Plan: start, Targets: make([][]int32, len(start)), Cost: best.Cost + 1e-9, Heat: 1, Sweeps: 100, Seed: seed,
		})
		for !run.Done() {
			run.Sweep()
		}
		if feasible++; run.Best == nil {
			continue
		}
		if found++; run.Cost != model.NewEvaluator(m).Price(run.Best) || run.Cost < best.Bound {
			t.Fatalf("%s: annealing claims %v, and the optimum is %v", p.Name, run.Cost, best.Cost)
		}
		if run.Cost <= best.Cost*(1+tolerance) {
			optimal++
		}
	}
	if 3*found < 2*feasible || 3*optimal < feasible {
		t.Errorf("of %d problems, it found plans for %d and the best for %d", feasible, found, optimal)
	}
}

// A search of a vast network takes another course, through a shortlist and smaller models.
func TestVastNetworksAgreeWithExhaustive(t *testing.T) {
	t.Parallel()
	for seed := range seeds() / 10 {
		p, random := randomProblem(seed, 8, 300), rand.New(rand.NewPCG(seed, 7))
		targets := len(p.Targets)
		for i := range 130 {
			target := p.Targets[random.IntN(targets)]
			target.Name = fmt.Sprint("spare", i)
			p.Targets = append(p.Targets, target)
		}
		for i := range p.Options {
			if random.IntN(2) == 0 {
				p.Options[i].Target = p.Targets[random.IntN(len(p.Targets))].Name
			}
		}
		want, got := solve(t, p, search.Config{Algorithm: "exhaustive"}), solve(t, p, search.Config{})
		if checkPlan(t, p, got); got.Status != want.Status || got.Cost > want.Cost*(1+tolerance) || got.Bound > want.Cost {
			t.Fatalf("%s: got %+v, want %+v", p.Name, got, want)
		}
		hasty := solve(t, p, search.Config{Hasty: true})
		if checkPlan(t, p, hasty); (hasty.Options == nil) != (want.Options == nil) || hasty.Bound > want.Cost {
			t.Fatalf("%s: a hasty search gives %+v, and the answer is %+v", p.Name, hasty, want)
		}
	}
}

// crowd is a pipeline with a shared stream, on a ring of many sites that all could run it.
func crowd(sites int, seed uint64) *search.Problem {
	random := rand.New(rand.NewPCG(seed, 8))
	p := &search.Problem{Name: fmt.Sprint("crowd", seed), Weights: map[search.Objective]float64{search.Money: 1, search.Latency: 0.2 * random.Float64()}}
	for s := range sites {
		site := fmt.Sprint("site", s)
		p.Targets = append(p.Targets, search.Target{Name: site, Site: site, CPU: 1.5, HandoffMs: 1})
		p.Links = append(p.Links, search.Link{A: site, B: fmt.Sprint("site", (s+1)%sites), LatencyMs: random.Float64(), BandwidthMBPerSec: 10, Money: 0.1 * random.Float64()})
	}
	for v, inputs := range [][]string{nil, {"op0"}, {"op0", "op1"}, {"op1", "op2"}} {
		p.Operators = append(p.Operators, search.Operator{Name: operatorName(v), Inputs: inputs})
		output, home := random.Float64(), random.IntN(sites)
		for s, target := range p.Targets {
			if v == 1 || v == 2 || s == home {
				p.Options = append(p.Options, search.Option{Covers: []string{operatorName(v)}, Target: target.Name, CPU: 1, Money: random.Float64(), OutputMBPerSec: output})
			}
		}
	}
	return p
}

func TestVastNetworkWithOptionsEverywhere(t *testing.T) {
	t.Parallel()
	for seed := range 1 + seeds()/400 {
		p := crowd(140, seed)
		want, got := solve(t, p, search.Config{Algorithm: "exhaustive"}), solve(t, p, search.Config{})
		if checkPlan(t, p, got); got.Status != want.Status || got.Cost > want.Cost*(1+tolerance) || got.Bound > want.Cost {
			t.Fatalf("%s: got %+v, want %+v", p.Name, got, want)
		}
	}
}
