package exact

import (
	"math/rand/v2"
	"slices"
)

// neighborhoodPasses is about how many passes the search of one neighborhood may take.
const neighborhoodPasses = 500

// An improver is a large-neighborhood search. It keeps most operators on the incumbent's
// targets, frees a few, and gives what remains to a small tree. Each kind of neighborhood
// grows while its trees finish easily, and shrinks when they do not.
type improver struct {
	*solver
	root   *node // read only: it belongs to the main tree
	random *rand.Rand
	guide  []ingredient // only the drafts' plans may be read
	prices []price      // from the last neighborhood
	quota  int64        // the work granted so far

	sizes   [neighborhoods]float64 // how many operators to free
	tries   int                    // made without an incumbent
	allowed []bool                 // by operator, then target
	freed   []int32
	isFreed []bool
}

// The kinds of neighborhood.
const (
	region       = iota // connected operators, free to go anywhere
	slowestPath         // the operators that set the latency
	fewTargets          // everything on a few targets
	guidedRegion        // a larger region, free to follow the relaxation
	neighborhoods
)

func newImprover(s *solver, root *node) *improver {
	im := &improver{
		solver:  s,
		root:    root,
		random:  rand.New(rand.NewPCG(1, 2)),
		allowed: make([]bool, len(s.Operators)*len(s.Targets)),
		isFreed: make([]bool, len(s.Operators)),
	}
	fill(im.sizes[:], 10)
	return im
}

// run searches neighborhoods for about the given work.
func (im *improver) run(guide []ingredient, work int64) {
	im.guide = guide
	for im.quota += work; im.work < im.quota && !im.cancelled(); {
		clear(im.allowed)
		clear(im.isFreed)
		im.freed = im.freed[:0]
		im.work += int64(len(im.root.arcs) + 4*len(im.root.options) + len(im.allowed))
		if im.best.plan == nil {
			im.seekFirstPlan()
		} else {
			im.improve(im.random.IntN(neighborhoods))
		}
	}
}

// seekFirstPlan searches the targets that some drafts use, and more of them each time.
func (im *improver) seekFirstPlan() {
	im.tries++
	for v := range im.Operators {
		im.free(int32(v))
	}
	im.followGuide(2 + im.random.IntN(4*im.tries))
	for range im.tries / 2 % 4 {
		target := im.random.IntN(len(im.Targets))
		for v := range im.Operators {
			im.targetsOf(int32(v))[target] = true
		}
	}
	im.explore(im.neighborhood(), 6*neighborhoodPasses)
}

func (im *improver) improve(kind int) {
	im.evaluator.Measure(im.best.plan)
	size := min(int(im.sizes[kind]), len(im.Operators))
	switch kind {
	case slowestPath:
		im.freeSlowestPath(size)
	case fewTargets:
		im.freeTargets(size)
	case guidedRegion:
		im.freeRegions(min(3*size, len(im.Operators)))
		im.followGuide(4)
	default:
		im.freeRegions(size)
	}
	for v, option := range im.best.plan {
		targets := im.targetsOf(int32(v))
		if targets[im.choices[option].target] = true; im.isFreed[v] && kind != guidedRegion {
			fill(targets, true)
		}
	}
	switch spent, finished := im.explore(im.neighborhood(), neighborhoodPasses); {
	case !finished:
		im.sizes[kind] = max(3, 0.8*im.sizes[kind])
	case spent < neighborhoodPasses/3:
		im.sizes[kind] = min(float64(len(im.Operators)), 1.08*im.sizes[kind])
	}
}

func (im *improver) targetsOf(v int32) []bool {
	return im.allowed[int(v)*len(im.Targets):][:len(im.Targets)]
}

func (im *improver) free(v int32) {
	if !im.isFreed[v] {
		im.isFreed[v], im.freed = true, append(im.freed, v)
	}
}

func (im *improver) anyOperator() int32 { return im.random.Int32N(int32(len(im.Operators))) }

// freeRegions frees connected operators until count are free, starting anew when it is hemmed in.
func (im *improver) freeRegions(count int) {
	for tries := 0; len(im.freed) < count && tries < 10; tries++ {
		im.free(im.anyOperator())
		im.spread(count)
	}
}

// spread frees neighbors of the free operators.
func (im *improver) spread(count int) {
	for tries := 0; len(im.freed) < count && tries < 20*count; tries++ {
		op := &im.Operators[im.freed[im.random.IntN(len(im.freed))]]
		if i := im.random.IntN(1 + len(op.In) + len(op.Out)); i < len(op.In) {
			im.free(im.Edges[op.In[i]].Producer)
		} else if i -= len(op.In); i < len(op.Out) {
			im.free(im.Edges[op.Out[i]].Reader)
		}
	}
}

// freeSlowestPath frees a stretch of the slowest path and its surroundings. If time does
// not matter, it frees two regions instead, which can then trade places.
func (im *improver) freeSlowestPath(count int) {
	if !im.timed || im.random.IntN(3) == 0 {
		im.freeRegions(count / 2)
		im.freeRegions(count)
		return
	}
	finishMs := im.evaluator.FinishMs
	path := []int32{int32(slices.Index(finishMs, slices.Max(finishMs)))}
	for v := path[0]; len(im.Operators[v].In) > 0; path = append(path, v) {
		here, latest := im.choices[im.best.plan[v]].target, -1.0
		for _, edge := range im.Operators[v].In {
			producer := im.Edges[edge].Producer
			if at := finishMs[producer] + im.Fabric.From(im.choices[im.best.plan[producer]].target)[here].DelayMs; at > latest {
				latest, v = at, producer
			}
		}
	}
	length := min(len(path), 1+2*count/3)
	for _, v := range path[im.random.IntN(len(path)-length+1):][:length] {
		im.free(v)
	}
	im.spread(count)
}

// freeTargets frees the operators on some targets, often beginning with the busiest.
func (im *improver) freeTargets(count int) {
	for tries := 0; len(im.freed) < count && tries < 20; tries++ {
		target := im.choices[im.best.plan[im.anyOperator()]].target
		if tries == 0 && im.random.IntN(2) == 0 {
			target = im.busiestTarget()
		}
		for _, v := range im.random.Perm(len(im.Operators)) {
			if im.choices[im.best.plan[v]].target == target && len(im.freed) < 2*count {
				im.free(int32(v))
			}
		}
	}
}

func (im *improver) busiestTarget() (busiest int32) {
	most := 0.0
	for t, cores := range im.evaluator.CPU {
		if busy := cores / im.Targets[t].CPU; busy > most {
			busiest, most = int32(t), busy
		}
	}
	return busiest
}

// followGuide lets the free operators go where some of the guide's drafts put them.
func (im *improver) followGuide(drafts int) {
	for range min(drafts, 2*len(im.guide)) {
		plan := im.guide[im.random.IntN(len(im.guide))].plan
		for _, v := range im.freed {
			im.targetsOf(v)[im.choices[plan[v]].target] = true
		}
	}
}

// neighborhood returns the part of the root where every operator is on an allowed target.
func (im *improver) neighborhood() *node {
	n := &node{arcs: slices.Clone(im.root.arcs), intervals: slices.Clone(im.root.intervals), prices: im.prices}
	for _, i := range im.root.options {
		c := &im.choices[i]
		if all(im.Covers[c.cover].Operators, func(v int32) bool { return im.targetsOf(v)[c.target] }) {
			n.options = append(n.options, i)
		}
	}
	return n
}

// explore searches a neighborhood for about the given number of passes.
func (im *improver) explore(n *node, passes int64) (spent int64, finished bool) {
	start := im.passes
	finished = true
	if im.tightenRoot(n, 40) {
		im.prices = n.prices
		proceed := func(*node) bool { return im.passes-start < passes }
		t := tree{solver: im.solver, trials: 2, budgetBytes: openBudgetBytes, proceed: proceed}
		finished = t.search(n) >= im.cutoff()
	}
	return im.passes - start, finished
}
