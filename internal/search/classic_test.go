package search_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/weir/weir/internal/search"
)

// example starts a problem that minimizes money. Operators are written "join<left,right", and links
// "a-b:7" with their latency. A stream costs 1 for each link. Each site has a target of its own name.
func example(operators, links string) *search.Problem {
	p := &search.Problem{Weights: map[search.Objective]float64{search.Money: 1}, Limits: map[search.Objective]float64{}}
	for word := range strings.FieldsSeq(operators) {
		names := strings.FieldsFunc(word, func(r rune) bool { return r == '<' || r == ',' })
		p.Operators = append(p.Operators, search.Operator{Name: names[0], Inputs: names[1:]})
	}
	for word := range strings.FieldsSeq(links) {
		link := search.Link{BandwidthMBPerSec: 100, Money: 1}
		if _, err := fmt.Sscan(strings.NewReplacer("-", " ", ":", " ").Replace(word), &link.A, &link.B, &link.LatencyMs); err != nil {
			panic(err)
		}
		p.Links = append(p.Links, link)
		for _, site := range []string{link.A, link.B} {
			if !slices.ContainsFunc(p.Targets, func(t search.Target) bool { return t.Name == site }) {
				p.Targets = append(p.Targets, search.Target{Name: site, Site: site, CPU: 100, MemoryMB: 100})
			}
		}
	}
	return p
}

// offer adds an option that emits 1 MB/s, and returns it until the next is added.
func offer(p *search.Problem, covers, target string, money float64) *search.Option {
	p.Options = append(p.Options, search.Option{Covers: strings.Fields(covers), Target: target, Parallelism: 1, Money: money, OutputMBPerSec: 1})
	return &p.Options[len(p.Options)-1]
}

// expectCosts checks what algorithms find: a cost, a cost "by" a fall-back, or a status with no plan.
// A key may name several algorithms.
func expectCosts(t *testing.T, p *search.Problem, wants map[string]string) {
	t.Helper()
	for names, want := range wants {
		for algorithm := range strings.FieldsSeq(names) {
			result := solve(t, p, search.Config{Algorithm: algorithm})
			checkPlan(t, p, result)
			got := fmt.Sprint(result.Cost)
			if result.Options == nil {
				got = string(result.Status)
			} else if result.Algorithm != "" {
				got += " by " + result.Algorithm
			}
			expect(t, algorithm, got, want)
		}
	}
}

// The example of the paper's figure 21. The inputs are 14 ms apart, so the heuristics try s7 between
// them, then s5 behind it, but not s1, which is 15 ms from s9.
func TestHeuristicsStayInTheVicinityOfTheInputs(t *testing.T) {
	p := example("left right join<left,right", "s4-s7:7 s7-s9:7 s7-s5:5 s4-s1:1")
	offer(p, "left", "s4", 0)
	offer(p, "right", "s9", 0)
	offer(p, "join", "s4", 50)
	offer(p, "join", "s9", 50)
	offer(p, "join", "s5", 20)
	offer(p, "join", "s1", 10)
	expectCosts(t, p, map[string]string{"heuristic heuristic+ greedy greedy+": "52", "dp astar": "14"})
	offer(p, "join", "s7", 30) // the search spreads only from where something fits
	expectCosts(t, p, map[string]string{"heuristic heuristic+ greedy greedy+": "24", "dp astar": "14"})

	p.Options = slices.Delete(p.Options, 6, 7)
	p.Targets = slices.DeleteFunc(p.Targets, func(t search.Target) bool { return t.Name == "s7" }) // or through a mere relay
	expectCosts(t, p, map[string]string{"heuristic heuristic+ greedy greedy+": "24"})
}

func TestHeuristicsReachAnOperatorThatIsPinnedFarAway(t *testing.T) {
	p := example("read write<read", "a-b:1 b-c:1")
	offer(p, "read", "a", 1)
	offer(p, "write", "c", 1)
	expectCosts(t, p, map[string]string{"heuristic heuristic+ greedy greedy+ moira": "4"})
}

func TestOnlyThePlusVariantsTryMoreParallelism(t *testing.T) {
	p := example("work", "a-b:1")
	offer(p, "work", "a", 1).Utilization = 1.5 // one task cannot keep up, so the default is two
	offer(p, "work", "a", 5).Parallelism = 2
	offer(p, "work", "a", 3).Parallelism = 4
	expectCosts(t, p, map[string]string{"heuristic greedy": "5", "heuristic+ greedy+ dp": "3"})
}

// Reading is cheaper at a, but the stream to b then costs more than that saves.
func TestGreedyVariantsForgetTheDearerSite(t *testing.T) {
	p := example("read write<read", "a-b:1")
	offer(p, "read", "a", 1)
	offer(p, "read", "b", 1.5)
	offer(p, "write", "b", 0)
	expectCosts(t, p, map[string]string{"greedy greedy+ moira": "2", "heuristic heuristic+ dp": "1.5"})
}

// Each case has a cheap start that leads nowhere, and a way out that one more algorithm overlooks.
func TestFallBack(t *testing.T) {
	start := func() *search.Problem {
		p := example("read work<read write<work", "a-b:10")
		p.Limits[search.Latency] = 15
		return p
	}
	t.Run("a dearer but faster option", func(t *testing.T) {
		p := start()
		offer(p, "read", "a", 1).LatencyMs = 10
		offer(p, "read", "a", 2)
		offer(p, "work write", "b", 0)
		expectCosts(t, p, map[string]string{"greedy": "3 by greedy+", "greedy+ heuristic heuristic+ dp": "3", "moira": "unknown"})
	})
	for parallelism, wants := range map[int]map[string]string{
		1: {"greedy greedy+": "2 by heuristic", "heuristic heuristic+ dp": "2"},
		2: {"greedy greedy+ heuristic": "2 by heuristic+", "heuristic+ dp": "2"},
	} {
		t.Run(fmt.Sprint("a dearer site at parallelism ", parallelism), func(t *testing.T) {
			p := start()
			offer(p, "read", "a", 1)
			offer(p, "read", "b", 1).LatencyMs = 10
			offer(p, "read", "b", 2).Parallelism = parallelism
			offer(p, "work write", "b", 0).LatencyMs = 10
			expectCosts(t, p, wants)
		})
	}
	t.Run("a site outside the vicinity", func(t *testing.T) {
		p := start()
		offer(p, "read", "a", 1)
		offer(p, "work", "a", 1).LatencyMs = 10
		offer(p, "work", "b", 1)
		offer(p, "write", "b", 1)
		expectCosts(t, p, map[string]string{"greedy greedy+ heuristic heuristic+": "4 by dp", "dp": "4"})
		p.Limits[search.Latency] = 9
		expectCosts(t, p, map[string]string{"greedy greedy+ heuristic heuristic+ dp moira": "unknown", "astar": "infeasible"})
	})
}

// A front does not see memory at a target, so dp drops the small reader that the optimum needs.
func TestDPIsNotExact(t *testing.T) {
	p := example("read write<read", "a-b:1")
	offer(p, "read", "a", 1).MemoryMB = 90
	offer(p, "read", "a", 2).MemoryMB = 10
	offer(p, "write", "a", 1).MemoryMB = 90
	expectCosts(t, p, map[string]string{"dp": "unknown", "astar": "3"})
	offer(p, "write", "b", 5)
	expectCosts(t, p, map[string]string{"dp": "7", "astar": "3"})
	expect(t, "status", solve(t, p, search.Config{Algorithm: "dp"}).Status, search.Feasible)
}

func TestDPFindsTheOptimumWhenNothingIsShared(t *testing.T) {
	t.Parallel()
	compared := uint64(0)
	for seed := range seeds() {
		p := randomProblem(seed, 6, 300)
		if hasSharedOperator(p) {
			continue
		}
		limits := p.Limits
		p = unlimited(p)
		for objective, limit := range limits {
			if objective != search.Utilization {
				p.Limits[objective] = limit
			}
		}
		p.Weights[search.Utilization] = 0
		for i := range p.Resources {
			p.Resources[i].Shared = false
		}
		want, got := solve(t, p, search.Config{Algorithm: "exhaustive"}), solve(t, p, search.Config{Algorithm: "dp"})
		if compared++; (got.Options == nil) != (want.Options == nil) || math.Abs(got.Cost-want.Cost) > tolerance*want.Cost {
			t.Fatalf("%s: dp gives %+v, exhaustive %+v", p.Name, got, want)
		}
	}
	if compared < seeds()/10 {
		t.Errorf("only %d problems were forests", compared)
	}
}

func hasSharedOperator(p *search.Problem) bool {
	reader := map[string]string{}
	for _, op := range p.Operators {
		for _, input := range op.Inputs {
			if other := reader[input]; other != "" && other != op.Name {
				return true
			}
			reader[input] = op.Name
		}
	}
	return false
}

// Each reader would have the source beside it, but it can run in only one place, and is paid for once.
func TestReadersThatDisagreeGetOneProducer(t *testing.T) {
	p := example("read left<read right<read", "a-b:1")
	offer(p, "read", "a", 10)
	offer(p, "read", "b", 10)
	offer(p, "left", "a", 1)
	offer(p, "right", "b", 1)
	expectCosts(t, p, map[string]string{"dp heuristic heuristic+ greedy greedy+ moira astar": "13"})
}

// Forty parts, each with two sites and two forms, have too many combinations to try.
func TestWideMergeAgreesOnAForm(t *testing.T) {
	var parts []string
	accepts := map[string]string{}
	for i := range 40 {
		parts, accepts[operatorName(i)] = append(parts, operatorName(i)), "sketch"
	}
	p := example(strings.Join(parts, " ")+" merge<"+strings.Join(parts, ","), "a-b:1")
	for _, part := range parts {
		offer(p, part, "a", 1)
		offer(p, part, "b", 1)
		offer(p, part, "a", 2).Emits = "sketch"
		offer(p, part, "b", 2).Emits = "sketch"
	}
	offer(p, "merge", "a", 100)
	offer(p, "merge", "a", 1).Accepts = accepts
	expectCosts(t, p, map[string]string{"astar dp heuristic heuristic+ greedy greedy+": "81", "moira": "140"})
}

func TestMoiraChainsAsFarAsTheLimitsAllow(t *testing.T) {
	p := example("read work<read write<work", "a-b:1")
	for _, name := range []string{"read", "work", "write"} {
		offer(p, name, "a", 1)
	}
	offer(p, "read work", "a", 10).Utilization = 0.5
	offer(p, "read work write", "a", 20).Utilization = 0.9
	expectCosts(t, p, map[string]string{"moira": "20", "greedy": "3"})

	p.Limits[search.Utilization] = 0.8 // the whole chain would cause back-pressure
	expectCosts(t, p, map[string]string{"moira": "11"})

	offer(p, "read work write", "a", 30).Parallelism = 2 // unless it has more tasks
	expectCosts(t, p, map[string]string{"moira": "30"})
}

func TestMoiraLeavesAnOperatorForItsFusion(t *testing.T) {
	p := example("left right join<left,right", "a-b:1")
	offer(p, "right", "a", 1)
	offer(p, "left join", "a", 2)
	expectCosts(t, p, map[string]string{"moira": "3"})
}

// On a line with summed costs the estimate is exact, so A* goes straight to the best plan.
func TestAStarExaminesFewPlans(t *testing.T) {
	p := example("op0 op1<op0 op2<op1 op3<op2 op4<op3 op5<op4 op6<op5 op7<op6", "a-b:1 b-c:1")
	for v := range 8 {
		for i, target := range p.Targets {
			offer(p, operatorName(v), target.Name, float64(1+(v/2+i)%3*2))
		}
	}
	results := compareWithExhaustive(t, p)
	expect(t, "plans", []int64{results["exhaustive"].Examined, results["astar"].Examined}, []int64{6561, 8 * 3})
}

func TestLittleMemory(t *testing.T) {
	t.Parallel()
	for seed := range seeds() / 10 {
		p := randomProblem(seed, 10, 2000)
		want := solve(t, p, search.Config{Algorithm: "exhaustive"})
		for _, bytes := range []int64{1, 256*int64(len(p.Options)) + 1000} {
			got := solve(t, p, search.Config{Algorithm: "astar", MemoryBytes: bytes})
			if checkPlan(t, p, got); got.Status != want.Status || math.Abs(got.Cost-want.Cost) > tolerance*want.Cost {
				t.Fatalf("%s: astar gives %+v in %d bytes, exhaustive %+v", p.Name, got, bytes, want)
			}
		}
	}
	// dp cannot go depth first, so it gives up as if it had been stopped.
	got := solve(t, packing(8, 3), search.Config{Algorithm: "dp", MemoryBytes: 1})
	expect(t, "dp", []any{got.Status, got.Algorithm}, []any{search.Feasible, "moira"})
}

func TestBarredOptionsAreNeverChosen(t *testing.T) {
	t.Parallel()
	for seed := range seeds() / 20 {
		p := randomProblem(seed, 8, 2000)
		barred := func(option int) bool { return option%4 == 0 }
		whole, err := p.Compile()
		expect(t, "error", err, nil)
		for _, algorithm := range search.Algorithms() {
			got, err := whole.Without(barred).Solve(t.Context(), search.Config{Algorithm: algorithm})
			if checkPlan(t, p, got); err != nil || slices.ContainsFunc(got.Options, barred) {
				t.Fatalf("%s: %s gives %+v and error %v", p.Name, algorithm, got, err)
			}
		}
	}
}
