package exact

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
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
	sp, err := newSpace(m, 1<<24)
	if err != nil {
		t.Fatal(err)
	}
	s, root := newSolver(sp, unhurried.Stopped), sp.root()
	if !s.tightenRoot(root, 200) {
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

func TestFrontierGoesDepthFirstAndThenForgets(t *testing.T) {
	size := (&node{}).bytes()
	f := newFrontier(8 * size)
	for _, bound := range []float64{5, 3, 4, 9, 8, 7, 12, 11, 2} {
		f.push(&node{bound: bound})
	}
	var order []float64
	for f.holdsBelow(9) {
		order = append(order, f.pop().bound)
	}
	if want := []float64{3, 4, 5, 7, 8}; !slices.Equal(order, want) || f.leastBound() != 2 || f.spare != 8*size {
		t.Errorf("got %v and the bound %v, want %v and 2", order, f.leastBound(), want)
	}
}

func TestLittleMemoryCostsTheProofButNotTheTruth(t *testing.T) {
	m := pipeline(16, 4)
	want, statuses := optimum(t, m), map[bool]int{}
	for bytes := int64(1 << 12); bytes < 1<<22; bytes *= 2 {
		sp, _ := newSpace(m, 1<<24)
		control := unhurried
		control.MemoryBytes = bytes
		found := newDirector(sp, control, math.MaxInt64).search(sp.root())
		if statuses[found.Finished]++; found.Bound > want || found.Finished && found.Cost > want*(1+model.Tolerance) {
			t.Errorf("in %d bytes got %+v, but the optimum is %v", bytes, found, want)
		}
	}
	if len(statuses) < 2 {
		t.Errorf("the limits were all too tight or too loose: %v", statuses)
	}
}

func TestScoutFindsAGoodPlanFromNone(t *testing.T) {
	m := pipeline(16, 4)
	want := optimum(t, m)
	s, root := start(t, m)
	sc := newScout(s.space, 0)
	for range 10 {
		sc.turn(s, briefing{best: sc.best, root: root, guide: root}, mostJobWork)
	}
	if sc.best.cost > 1.01*want || sc.best.cost != model.NewEvaluator(m).Price(sc.best.plan) {
		t.Errorf("got %+v, want near %v", sc.best, want)
	}
}

func TestRepairSpreadsAnOverloadedTarget(t *testing.T) {
	m := pipeline(16, 4)
	s, root := start(t, m)
	me := newMender(s.Model, 0)
	me.cancelled, me.hints = unhurried.Stopped, s.consult(root, root)
	crowded := make(model.Plan, len(m.Operators))
	for v := range crowded {
		crowded[v] = int32(4 * v) // on the first target
	}
	if me.take(crowded); me.cost < infinity() {
		t.Fatal("one target holds them all")
	}
	me.aim(0.7)
	for repairing := true; repairing; {
		repairing = me.repair()
	}
	if me.cost == infinity() || me.Values[model.Utilization] > 0.7001 {
		t.Errorf("got the cost %v at utilization %v", me.cost, me.Values[model.Utilization])
	}
}

func TestCrewKeepsTheOrderAndUsesEveryWorker(t *testing.T) {
	const workers = 6
	c := crew{hire: func() *solver { return &solver{} }, workers: workers}
	var together sync.WaitGroup
	var finished []int
	together.Add(workers)
	for i := range workers {
		// No job can end until all have begun.
		c.give(&job{run: func(*solver) { together.Done(); together.Wait() }, finish: func() { finished = append(finished, i) }})
	}
	for len(c.pending) > 0 {
		c.collect()
	}
	if c.dismiss(); !slices.Equal(finished, []int{0, 1, 2, 3, 4, 5}) {
		t.Errorf("got %v", finished)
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
