package search_test

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weir/weir/internal/search"
)

var seeds = flag.Uint64("seeds", defaultSeeds(), "how many random problems to compare with enumeration")

func defaultSeeds() uint64 {
	if raceDetector {
		return 600
	}
	return 4000
}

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

func compareWithExhaustive(t *testing.T, p *search.Problem) search.Result {
	t.Helper()
	want, got := solve(t, p, search.Config{Algorithm: "exhaustive"}), solve(t, p, search.Config{})
	if got.Status != want.Status || math.Abs(got.Cost-want.Cost) > tolerance*got.Cost || got.Bound > want.Cost {
		t.Fatalf("%s: exact gives %+v, exhaustive %+v", p.Name, got, want)
	}
	checkPlan(t, p, got)
	return got
}

func TestExactAgreesWithExhaustive(t *testing.T) {
	t.Parallel()
	statuses, branched := map[search.Status]uint64{}, uint64(0)
	for seed := range *seeds {
		got := compareWithExhaustive(t, randomProblem(seed, 10, 2000))
		if statuses[got.Status]++; got.Examined > 1 {
			branched++
		}
	}
	t.Logf("%v; %d needed branching", statuses, branched)
	if statuses[search.Optimal] < *seeds/2 || statuses[search.Infeasible] < *seeds/10 || branched < *seeds/20 {
		t.Error("the random problems no longer exercise the search")
	}
}

func TestExactAgreesAtAnyMagnitude(t *testing.T) {
	t.Parallel()
	for seed := range *seeds / 2 {
		p := randomProblem(seed, 9, 500)
		distort(p, seed)
		compareWithExhaustive(t, p)
	}
}

// Problems too large to enumerate are checked against a rearrangement of themselves,
// which sends the search down another course.
func TestOrderOfOptionsAndTargetsDoesNotMatter(t *testing.T) {
	t.Parallel()
	for seed := range *seeds / 40 {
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
	want := compareWithExhaustive(t, p)
	for _, workers := range []int{1, 2, 8} {
		expect(t, "result", solve(t, p, search.Config{Workers: workers}), want)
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
	for seed := range *seeds / 30 {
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
	expect(t, "status", solveBriefly(t, p, "exhaustive", 8000).Status, search.Feasible)
	for _, algorithm := range search.Algorithms() {
		got := solve(t, p, search.Config{Algorithm: algorithm, TimeLimit: time.Nanosecond})
		if checkPlan(t, p, got); got.Status == search.Optimal || got.Status == search.Infeasible {
			t.Errorf("%s proved %+v in no time", algorithm, got)
		}
	}
}

func TestSolveHarbour(t *testing.T) {
	for _, algorithm := range search.Algorithms() {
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
	expect(t, "error", fault, &search.InputError{Message: `no algorithm "magic"; use one of exact, exhaustive`})
}

func TestResultJSON(t *testing.T) {
	for want, result := range map[string]search.Result{
		`{"status":"optimal","options":[0,2],"cost":0,"bound":0,"examined":1}`: {Status: search.Optimal, Options: []int{0, 2}, Examined: 1},
		`{"status":"unknown","bound":1.5,"examined":7}`:                        {Status: search.Unknown, Bound: 1.5, Examined: 7},
		`{"status":"infeasible","bound":0,"examined":0}`:                       {Status: search.Infeasible},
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
