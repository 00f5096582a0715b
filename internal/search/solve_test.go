package search_test

import (
	"context"
	"flag"
	"math"
	"testing"

	"github.com/weir/weir/internal/search"
)

var seeds = flag.Uint64("seeds", 4000, "how many random problems to compare with enumeration")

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

func TestExactAgreesWithExhaustive(t *testing.T) {
	t.Parallel()
	statuses, branched := map[search.Status]uint64{}, uint64(0)
	for seed := range *seeds {
		p := randomProblem(seed, 10, 3000)
		want, got := solve(t, p, search.Config{Algorithm: "exhaustive"}), solve(t, p, search.Config{})
		if got.Status != want.Status || math.Abs(got.Cost-want.Cost) > tolerance*got.Cost || got.Bound > want.Cost {
			t.Fatalf("seed %d: exact gives %+v, exhaustive %+v", seed, got, want)
		}
		checkPlan(t, p, got)
		if statuses[got.Status]++; got.Examined > 1 {
			branched++
		}
	}
	t.Logf("%v; %d needed branching", statuses, branched)
	if statuses[search.Optimal] < *seeds/2 || statuses[search.Infeasible] < *seeds/10 || branched < *seeds/20 {
		t.Error("the random problems no longer exercise the search")
	}
}
