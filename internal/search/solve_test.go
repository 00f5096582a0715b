package search_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weir/weir/internal/search"
	"github.com/weir/weir/internal/shared"
)

var seeds = shared.Cases("seeds", 4000, 600, "how many random problems to compare with enumeration")

const tolerance = 1e-6

func solve(t *testing.T, p *search.Problem, c search.Config) search.Result {
	t.Helper()
	result, err := search.Solve(context.Background(), p, c)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// checkPlan checks that a result's plan is feasible and costs what it says.
func checkPlan(t *testing.T, p *search.Problem, r search.Result) {
	t.Helper()
	if r.Status != search.Optimal && r.Status != search.Feasible {
		if r.Options != nil || r.Cost != 0 {
			t.Errorf("%s: %+v has a plan", p.Name, r)
		}
		return
	}
	score, err := p.Score(r.Options)
	if err != nil || len(score.Violations) > 0 || score.Cost != r.Cost {
		t.Errorf("%s: %+v scores %v with violations %v and error %v", p.Name, r, score.Cost, score.Violations, err)
	}
	if r.Bound > r.Cost || r.Status == search.Optimal && r.Bound < r.Cost*(1-tolerance) {
		t.Errorf("%s: the bound does not suit %+v", p.Name, r)
	}
}

// provers are the algorithms that end with a proof, given the time.
var provers = []string{"exact", "exhaustive", "astar"}

// compareWithExhaustive checks every algorithm on a problem, and returns their results by name.
func compareWithExhaustive(t *testing.T, p *search.Problem) map[string]search.Result {
	t.Helper()
	results := map[string]search.Result{}
	for _, algorithm := range search.Algorithms() {
		results[algorithm] = solve(t, p, search.Config{Algorithm: algorithm})
	}
	want := results["exhaustive"]
	for algorithm, got := range results {
		checkPlan(t, p, got)
		wrong := got.Options != nil && (want.Options == nil || got.Cost < want.Cost)
		switch {
		case slices.Contains(provers, algorithm):
			wrong = wrong || got.Status != want.Status || got.Cost-want.Cost > tolerance*got.Cost || got.Bound > want.Cost
		case got.Status == search.Infeasible || got.Status == search.Optimal && got.Cost > 0 || got.Bound > 0:
			t.Fatalf("%s: %s claims a proof or a bound in %+v", p.Name, algorithm, got)
		}
		if wrong {
			t.Fatalf("%s: %s gives %+v, exhaustive %+v", p.Name, algorithm, got, want)
		}
	}
	return results
}

func TestAlgorithmsAgreeWithExhaustive(t *testing.T) {
	t.Parallel()
	seen := map[string]uint64{}
	for seed := range seeds() {
		p := randomProblem(seed, 10, 2000)
		results := compareWithExhaustive(t, p)
		has := features(t, p, results["exhaustive"])
		has["branching"] = results["exact"].Examined > 1
		has["a fall-back"] = results["greedy"].Algorithm != ""
		for algorithm, got := range results {
			has["a plan from "+algorithm] = got.Options != nil && got.Algorithm == ""
		}
		for feature, there := range has {
			if there {
				seen[feature]++
			}
		}
	}
	t.Log(seen)
	least := map[string]uint64{ // percent
		"no plan": 10, "branching": 2, "a fall-back": 5, "a binding limit": 15, "a limit met exactly": 1,
		"a shared stream": 5, "a chain": 15, "a fusion": 5, "a pull": 5, "a form": 1, "a resource": 5, "a shared resource": 10, "a deadline": 5,
	}
	for _, algorithm := range search.Algorithms() {
		least["a plan from "+algorithm] = 30
	}
	for feature, percent := range least {
		if 100*seen[feature] < percent*seeds() {
			t.Errorf("only %d of %d problems have %s", seen[feature], seeds(), feature)
		}
	}
}

func TestAlgorithmsAgreeAtAnyMagnitude(t *testing.T) {
	t.Parallel()
	for seed := range seeds() / 2 {
		p := randomProblem(seed, 9, 500)
		distort(p, seed)
		compareWithExhaustive(t, p)
	}
}

// Problems too large to enumerate are checked against a rearrangement of themselves,
// which sends the search down another course.
func TestOrderOfOptionsAndTargetsDoesNotMatter(t *testing.T) {
	t.Parallel()
	for seed := range seeds() / 40 {
		p := randomProblem(seed, 14, 1e13)
		want := solve(t, p, search.Config{})
		slices.Reverse(p.Options)
		slices.Reverse(p.Targets)
		got := solve(t, p, search.Config{})
		if checkPlan(t, p, got); got.Status != want.Status || math.Abs(got.Cost-want.Cost) > tolerance*got.Cost {
			t.Fatalf("%s: got %+v, then %+v", p.Name, want, got)
		}
	}
}

// packing asks to spread uneven jobs evenly over equal targets. It is full of ties,
// and its bound is weak, so the search runs long enough to start its helper.
func packing(jobs, targets int) *search.Problem {
	p := &search.Problem{Name: "packing", Weights: map[search.Objective]float64{search.Utilization: 1}}
	for t := range targets {
		p.Targets = append(p.Targets, search.Target{Name: fmt.Sprint("target", t), CPU: float64(jobs)})
	}
	for v := range jobs {
		p.Operators = append(p.Operators, search.Operator{Name: operatorName(v)})
		for _, target := range p.Targets {
			cpu := 0.2 + math.Mod(math.Sqrt(float64(v)+0.5), 1)
			p.Options = append(p.Options, search.Option{Covers: []string{operatorName(v)}, Target: target.Name, CPU: cpu})
		}
	}
	return p
}

func TestResultDoesNotDependOnWorkers(t *testing.T) {
	t.Parallel()
	p := packing(11, 3)
	for algorithm, want := range compareWithExhaustive(t, p) {
		for _, workers := range []int{1, 2, 8} {
			expect(t, algorithm, solve(t, p, search.Config{Algorithm: algorithm, Workers: workers}), want)
		}
	}
}

// A countdown is a context that ends once it has been asked often enough.
type countdown struct {
	context.Context
	left atomic.Int64
}

func (c *countdown) Err() error {
	if c.left.Add(-1) < 0 {
		return context.Canceled
	}
	return nil
}

func solveBriefly(t *testing.T, p *search.Problem, algorithm string, checks int64) search.Result {
	t.Helper()
	ctx := &countdown{Context: context.Background()}
	ctx.left.Store(checks)
	result, err := search.Solve(ctx, p, search.Config{Algorithm: algorithm})
	if err != nil {
		t.Fatal(err)
	}
	checkPlan(t, p, result)
	return result
}

func TestCancelledSearchTellsTheTruth(t *testing.T) {
	t.Parallel()
	for seed := range seeds() / 30 {
		p := randomProblem(seed, 10, 2000)
		full := solve(t, p, search.Config{})
		for _, algorithm := range search.Algorithms() {
			for checks := int64(0); checks < 500; checks += 1 + checks/2 {
				got := solveBriefly(t, p, algorithm, checks)
				proven := got.Status == search.Optimal || got.Status == search.Infeasible
				if proven && (got.Status != full.Status || got.Cost > full.Cost*(1+tolerance)) || full.Options != nil && got.Bound > full.Cost {
					t.Fatalf("%s: %s stopped after %d checks gives %+v, but the answer is %+v", p.Name, algorithm, checks, got, full)
				}
			}
		}
	}
}

func TestHopelessSearchStopsWithAPlan(t *testing.T) {
	t.Parallel()
	p := packing(60, 5)
	if got := solveBriefly(t, p, "exact", 8000); got.Status != search.Feasible || got.Bound < 0.9*got.Cost {
		t.Errorf("got %+v", got)
	}
	for _, algorithm := range search.Algorithms() {
		expect(t, algorithm, solveBriefly(t, p, algorithm, 8000).Status, search.Feasible)
		got := solve(t, p, search.Config{Algorithm: algorithm, TimeLimit: time.Nanosecond})
		if checkPlan(t, p, got); got.Status == search.Optimal || got.Status == search.Infeasible {
			t.Errorf("%s proved %+v in no time", algorithm, got)
		}
	}
}

func TestSolveHarbour(t *testing.T) {
	for _, algorithm := range provers {
		p := harbour(t)
		got := solve(t, p, search.Config{Algorithm: algorithm})
		expect(t, algorithm, []any{got.Status, got.Options, got.Cost}, []any{search.Optimal, []int{2, 3, 4}, 143.0})
		p.Limits[search.Latency] = 66
		expect(t, algorithm, solve(t, p, search.Config{Algorithm: algorithm}).Status, search.Infeasible)
	}
}

func TestUnknownAlgorithm(t *testing.T) {
	_, err := search.Solve(context.Background(), harbour(t), search.Config{Algorithm: "magic"})
	fault, _ := errors.AsType[*search.InputError](err)
	expect(t, "error", fault, &search.InputError{Message: `no algorithm "magic"; use one of ` +
		"exact, exhaustive, astar, dp, heuristic, heuristic+, greedy, greedy+, moira"})
}

func TestResultJSON(t *testing.T) {
	for want, result := range map[string]search.Result{
		`{"status":"optimal","options":[0,2],"cost":0,"bound":0,"examined":1}`: {Status: search.Optimal, Options: []int{0, 2}, Examined: 1},
		`{"status":"feasible","options":[1],"cost":2,"bound":0,"examined":3,"algorithm":"dp"}`: {
			Status: search.Feasible, Options: []int{1}, Cost: 2, Examined: 3, Algorithm: "dp",
		},
		`{"status":"unknown","bound":1.5,"examined":7}`:  {Status: search.Unknown, Bound: 1.5, Examined: 7},
		`{"status":"infeasible","bound":0,"examined":0}`: {Status: search.Infeasible},
	} {
		got, err := json.Marshal(result)
		expect(t, "error", err, nil)
		expect(t, "JSON", string(got), want)
	}
}

func BenchmarkSolveTiny(b *testing.B) {
	p := harbour(b)
	for b.Loop() {
		if _, err := search.Solve(context.Background(), p, search.Config{}); err != nil {
			b.Fatal(err)
		}
	}
}
