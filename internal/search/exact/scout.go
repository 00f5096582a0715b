package exact

import (
	"github.com/weir/weir/internal/search/anneal"
	"github.com/weir/weir/internal/search/model"
)

const (
	// moveWork is the work of one move of the annealer.
	moveWork = 1000
	// Each annealing is twice as long as the last, between these limits.
	firstSweeps, mostSweeps = 40, 160
	// annealedTargets is how many of each operator's favorites the annealer is told of.
	annealedTargets = 16
	// lapLength is how many times over a lap frees every operator.
	lapLength = 3
	// graceLaps is how many laps like its last a challenger may need to catch up.
	graceLaps = 3
)

// A briefing is what a scout is told of the search before a turn. It may read the nodes, and not change them.
type briefing struct {
	best  incumbent
	root  *node
	guide *node // the most promising
}

// A scout looks for better plans beside the tree, a turn at a time. It polishes the best plan, or raises a
// challenger: it anneals a draft of the most promising node or else the best plan, repairs what is still
// broken, and polishes the result for as long as it may catch up. After each lap of polishing, it does what seems to pay better.
type scout struct {
	*mender
	space *space
	best  incumbent // of all that it has found or been told of
	quota int64     // the work granted so far

	run       *anneal.Run // while it anneals
	level     float64     // of utilization, to repair down to: annealing may leave a few lines above what it aimed for
	repairing bool
	lapLeft   int     // in operators to free
	lapCost   float64 // the plan's when the lap began
	lapWork   int64   // likewise
	yield     float64 // what polishing the best plan last gained for a unit of work

	challengers int
	losses      int   // of challengers in a row
	raisedAt    int64 // the work when the last challenger was begun
	raiseWork   int64 // what it took, or 0 while it is being raised
}

func newScout(sp *space, seed uint64) *scout {
	return &scout{mender: newMender(sp.Model, seed), space: sp, best: incumbent{cost: infinity()}}
}

// turn works for about the given amount, with a borrowed solver. It ends early with the search's first plan.
func (sc *scout) turn(s *solver, news briefing, work int64) {
	sc.cancelled = s.cancelled
	if news.best.cost < sc.best.cost {
		sc.best, sc.yield = news.best, infinity()
	}
	for sc.quota += work; sc.work < sc.quota && !sc.cancelled() && (news.best.plan != nil || sc.best.plan == nil); {
		switch {
		case sc.run != nil:
			sc.anneal()
		case sc.repairing:
			if sc.repairing = sc.repair(); !sc.repairing && sc.cost < infinity() {
				sc.beginLap()
			}
		case sc.lapLeft > 0:
			sc.lapLeft -= sc.polish(sc.space.timed)
		default:
			sc.decide(s, news)
		}
		sc.keep(incumbent{sc.Plan, sc.cost})
	}
}

func (sc *scout) keep(found incumbent) {
	if found.cost < sc.best.cost {
		sc.best = found
	}
}

// decide follows a lap, or a challenger that could not be repaired.
func (sc *scout) decide(s *solver, news briefing) {
	gain, feasible := sc.lapCost-sc.cost, sc.cost < infinity()
	switch {
	case feasible && sc.cost <= sc.best.cost:
		if sc.yield = gain / float64(sc.work-sc.lapWork); sc.raiseWork == 0 {
			sc.losses, sc.raiseWork = 0, sc.work-sc.raisedAt
		}
	case feasible && sc.cost-graceLaps*gain < sc.best.cost:
		sc.beginLap()
		return
	case sc.raiseWork == 0 && sc.challengers > 0:
		sc.losses, sc.raiseWork = sc.losses+1, sc.work-sc.raisedAt
	}
	// The wider the gap, the more of it a challenger may close.
	gap := sc.best.cost - news.guide.bound
	hope := gap / 2 * min(1, 5*gap/sc.best.cost) / float64((1+sc.losses)*(1+sc.losses))
	if sc.best.plan == nil || sc.challengers == 0 || hope >= sc.yield*float64(sc.raiseWork) {
		sc.raise(s, news)
		return
	}
	if sc.hints.from.depth == 0 && sc.hints.from != news.root {
		sc.consult(s, news.root, news.root)
	}
	sc.take(sc.best.plan)
	sc.beginLap()
}

func (sc *scout) beginLap() {
	sc.lapLeft, sc.lapCost, sc.lapWork = lapLength*len(sc.Operators), sc.cost, sc.work
}

func (sc *scout) consult(s *solver, guide, root *node) {
	s.work = 0
	sc.hints = s.consult(guide, root)
	sc.work += s.work
}

// raise begins a challenger.
func (sc *scout) raise(s *solver, news briefing) {
	sc.raisedAt, sc.raiseWork = sc.work, 0
	sc.consult(s, news.guide, news.root)
	h := anneal.Hints{
		Plan: sc.hints.draft, Cost: news.guide.bound, Utilization: news.guide.levels[utilizationCeiling], LatencyMs: news.guide.levels[latencyCeiling],
		Sweeps: min(firstSweeps<<min(sc.challengers, 16), mostSweeps), Seed: sc.random.Uint64(),
	}
	if h.Heat = 1; sc.best.plan != nil && sc.challengers > 2 && sc.random.IntN(2) == 0 {
		h.Plan, h.Heat = sc.best.plan, 0.3
	}
	if h.Cost == 0 {
		h.Cost = sc.space.cutoffFor(sc.best)
	}
	if sc.best.plan == nil && sc.challengers > 0 {
		// Any plan will do. The fines, which go by this cost, then outweigh the true costs more and more.
		h.Cost, h.Utilization, h.LatencyMs = h.Cost*float64(int(4)<<min(sc.challengers, 6)), infinity(), infinity()
	}
	sc.level = h.Utilization * (1 + 0.04*sc.random.Float64())
	for _, targets := range sc.hints.favorites {
		h.Targets = append(h.Targets, targets[:min(len(targets), annealedTargets)])
	}
	for _, r := range sc.hints.rates {
		h.PerCore, h.PerMB = append(h.PerCore, r.perCore), append(h.PerMB, r.perMB)
	}
	sc.run = sc.space.menu().Start(h)
	sc.challengers++
}

func (sc *scout) anneal() {
	sc.work += moveWork * int64(sc.run.Sweep())
	if sc.keep(incumbent{sc.run.Best, sc.run.Cost}); !sc.run.Done() {
		return
	}
	if sc.take(sc.run.Last()); sc.run.Cost < sc.Cost { // which, unlike sc.cost, ignores the limits
		sc.take(sc.run.Best)
	}
	sc.aim(min(sc.level, sc.Values[model.Utilization]))
	sc.run, sc.repairing = nil, true
}
