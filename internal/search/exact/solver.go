package exact

import (
	"slices"

	"github.com/weir/weir/internal/search/model"
)

const (
	// optimalityGap is how much a plan must save for the search to look for it.
	optimalityGap = 0.9 * model.Tolerance
	// The most passes for one ascent.
	climbSteps  = 24
	masterSteps = 30
	// manyPrices is where the master's dense algebra starts to cost more than it saves.
	manyPrices = 55
	// maxRounds caps how often one node alternates between pricing and narrowing.
	maxRounds = 6
)

// An incumbent is the best plan so far. The plan is replaced, never changed.
type incumbent struct {
	plan model.Plan
	cost float64
}

// A solver bounds and narrows one node at a time. It belongs to one goroutine.
// Its state is in layers, each embedding the one that it is derived from:
// [space], [scope], [ledger], [tariff], [forest].
type solver struct {
	*forest
	cancelled func() bool
	evaluator *model.Evaluator
	gauge     *gauge
	mixture   *mixture
	windows   *windows
	needs     *needs
	climb     climb
	master    master
	brancher  brancher

	best          incumbent
	nodes, passes int64
	work          int64 // a deterministic stand-in for time; a unit is a few nanoseconds
}

func newSolver(sp *space, cancelled func() bool) *solver {
	scope := newScope(sp)
	ledger := newLedger(scope)
	s := &solver{
		forest:    newForest(newTariff(ledger)),
		cancelled: cancelled,
		evaluator: model.NewEvaluator(sp.Model),
		gauge:     newGauge(ledger),
		mixture:   newMixture(ledger),
		windows:   newWindows(scope),
		needs:     newNeeds(sp),
		best:      incumbent{cost: infinity()},
	}
	s.climb.solver, s.master.solver, s.brancher.solver = s, s, s
	return s
}

// cutoff is the bound from which a node is of no interest.
func (s *solver) cutoff() float64 { return s.cutoffFor(s.best) }

func (sp *space) cutoffFor(best incumbent) float64 {
	return min(sp.worstCost, best.cost*(1-optimalityGap))
}

// solverBytes estimates the memory of one solver, with the nodes that it works on.
func (sp *space) solverBytes() int64 {
	return int64(110*len(sp.choices)+150*len(sp.inlets)+100*len(sp.outlets)+24*len(sp.Fabric.Routes)+80*sp.arcWords) + 1<<20
}

// offer makes a plan the incumbent if it is feasible and better.
func (s *solver) offer(plan model.Plan) {
	if cost := s.evaluator.Price(plan); cost < s.best.cost {
		s.best = incumbent{slices.Clone(plan), cost}
	}
}

// tightenRoot is [solver.tighten] for a node without good prices to start from.
// A climb, of up to the given steps, finds their rough size far sooner than the master.
func (s *solver) tightenRoot(n *node, steps int) bool {
	s.nodes++
	if !s.propagate(n) || !s.climb.ascend(min(steps, 10+len(n.options)/20)) {
		return false
	}
	return s.cancelled() || s.narrow() && s.refine(n)
}

// tighten raises n's bound and narrows it. It reports whether n may still hold a
// better plan; if so, and unless the search is cancelled, n has a blend to branch on.
func (s *solver) tighten(n *node) bool {
	if s.cancelled() {
		return true
	}
	s.nodes++
	return s.refine(n)
}

// refine alternates between pricing and narrowing, until the blend survives the narrowing.
func (s *solver) refine(n *node) bool {
	if !s.propagate(n) {
		return false
	}
	for range maxRounds {
		before := len(n.options)
		if !s.ascend() {
			return false
		}
		if s.cancelled() {
			break
		}
		if !s.narrow() || !s.propagate(n) {
			return false
		}
		if halved := n.depth == 0 && 2*len(n.options) <= before; !halved && s.lostWeight() < 0.1 {
			break
		}
	}
	return true
}

func (s *solver) ascend() bool {
	if len(s.node.prices) >= manyPrices {
		return s.climb.ascend(climbSteps)
	}
	return s.master.ascend(masterSteps)
}

// lostWeight returns how much of the blend the current node no longer allows.
func (s *solver) lostWeight() (lost float64) {
	for _, part := range s.node.blend {
		if part.weight > 0 && !s.allows(part.draft) {
			lost += part.weight
		}
	}
	return lost
}

// propagate narrows n by reasoning that needs no prices, and makes it the current node.
// It reports whether n may still hold a better plan.
func (s *solver) propagate(n *node) bool {
	for k, c := range s.ceilings {
		if c.weight > 0 {
			lower(&n.intervals[k].high, s.cutoff()/c.weight)
		}
	}
	for range maxRounds {
		before := len(n.options)
		s.work += int64(10*before + 20*s.arcWords + 100*len(s.Operators))
		if !s.needs.narrow(n) || !s.windows.narrow(n) {
			return false
		}
		if 20*(before-len(n.options)) <= before || s.cancelled() {
			break
		}
	}
	s.enter(n)
	return true
}

// narrow saves the ledger's prices in the current node, and drops what they rule out.
func (s *solver) narrow() bool {
	s.node.prices = s.snapshot()
	if !s.bound() {
		return false
	}
	s.work += s.size
	s.eliminate(s.cutoff())
	return true
}

// bound runs a pass, and reports whether the current node may still hold a better plan.
func (s *solver) bound() bool {
	s.work += s.size
	s.passes++
	raise(&s.node.bound, s.solve())
	return s.node.bound < s.cutoff()
}

// probe runs a pass and measures its draft into u. It returns nil if the node is closed.
func (s *solver) probe(u usage) *draft {
	if !s.bound() {
		return nil
	}
	d := s.trace()
	s.gauge.measure(d, u)
	copy(d.peaks, s.gauge.peaks)
	if s.estimate(d, u) < s.best.cost {
		s.offer(d.plan)
	}
	if s.node.bound >= s.cutoff() {
		return nil
	}
	return d
}

// estimate returns what a measured draft would cost if it had no mismatches.
func (s *solver) estimate(d *draft, u usage) float64 {
	cost := u.cost()
	for k, c := range s.ceilings {
		cost += c.weight * d.peaks[k]
	}
	return cost
}

// begin starts an ascent from the current node's prices. It returns the first draft,
// or nil if the node is closed, and a typical cost by which to scale steps and tolerances.
func (s *solver) begin(u usage) (first *draft, costUnit float64) {
	s.adopt()
	if first = s.probe(u); first == nil {
		return nil, 0
	}
	s.mixture.calibrate(first)
	costUnit = max(s.node.bound, 0.5*s.estimate(first, u))
	if costUnit == 0 || costUnit > s.cutoff() {
		costUnit = s.cutoff()
	}
	return first, costUnit
}
