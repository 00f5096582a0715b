package exact

import (
	"errors"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/weir/weir/internal/search/model"
)

// pipeline returns a chain of operators that is cheapest on one target but too big for it.
func pipeline(operators, optionsEach int) *model.Model {
	random := rand.New(rand.NewPCG(3, 4))
	m := &model.Model{Operators: make([]model.Operator, operators)}
	fill(m.Limits[:], infinity())
	m.Limits[model.Utilization], m.Weights[model.Utilization], m.Weights[model.CPU] = 1, 10, 1
	for range 4 {
		m.Targets = append(m.Targets, model.Target{CPU: float64(operators) / 3, HandoffCPU: 0.05})
	}
	m.Fabric = model.NewFabric(model.NewGraph(1, nil), m.Targets)
	for v := range int32(operators) {
		m.Operators[v].DeadlineMs = infinity()
		if v > 0 {
			m.Edges = append(m.Edges, model.Edge{Producer: v - 1, Reader: v, Count: 1})
			m.Operators[v-1].Out, m.Operators[v].In = []int32{v - 1}, []int32{v - 1}
		}
		m.Covers = append(m.Covers, model.Cover{Operators: []int32{v}, Last: v, Inputs: m.Operators[v].In})
		for i := range optionsEach {
			intakes := []model.Intake{{Pull: true, Share: random.Float64()}}[:len(m.Operators[v].In)]
			m.Options = append(m.Options, model.Option{
				Cover: v, Last: v, Target: int32(i % 4), Intakes: intakes,
				CPU: 0.5 + random.Float64()/2, OutputMBPerSec: random.Float64(),
			})
		}
	}
	return m
}

var unhurried = model.Control{Stopped: func() bool { return false }, Report: func(model.Outcome) {}, Workers: 1, MemoryBytes: 1 << 30}

// start returns a solver and the tightened root of a model that needs branching.
func start(t *testing.T, m *model.Model) (*solver, *node) {
	t.Helper()
	sp, err := newSpace(m)
	if err != nil {
		t.Fatal(err)
	}
	s, root := newSolver(sp, unhurried.Stopped), sp.root()
	if !s.tightenRoot(root, rootSteps) {
		t.Fatal("the root was enough")
	}
	return s, root
}

func optimum(t *testing.T, m *model.Model) float64 {
	t.Helper()
	found, err := Solve(m, unhurried)
	if err != nil || !found.Finished || found.Plan == nil {
		t.Fatalf("got %+v, %v", found, err)
	}
	return found.Cost
}

func TestTreeWithoutMemoryGoesDepthFirst(t *testing.T) {
	m := pipeline(16, 4)
	want := optimum(t, m)
	s, root := start(t, m)
	search := tree{solver: s, trials: strongTrials}
	deepest := 0
	search.proceed = func(n *node) bool {
		if deepest = max(deepest, n.depth); len(search.open) > 0 || len(search.overflow) > n.depth {
			t.Fatalf("%d nodes are open at depth %d", len(search.open)+len(search.overflow), n.depth)
		}
		return true
	}
	if bound := search.search(root); bound < s.cutoff() || math.Abs(s.best.cost-want) > model.Tolerance*want || deepest < 3 {
		t.Errorf("got cost %v and bound %v at depth %d, want %v", s.best.cost, bound, deepest, want)
	}
}

func TestImproverFindsAGoodPlanFromNone(t *testing.T) {
	m := pipeline(16, 4)
	want := optimum(t, m)
	s, root := start(t, m)
	im := newImprover(newSolver(s.space, unhurried.Stopped), root)
	im.run(root.blend, longestRoundWork)
	if im.best.cost > 1.01*want || im.best.cost != model.NewEvaluator(m).Price(im.best.plan) {
		t.Errorf("got %+v, want near %v", im.best, want)
	}
}

func TestTooManyArcsAreRefused(t *testing.T) {
	m := pipeline(2, 40_000)
	for i := range m.Options {
		m.Options[i].CPU = 1 - m.Options[i].OutputMBPerSec // so that none replaces another
	}
	if _, err := Solve(m, unhurried); !errors.Is(err, ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}
