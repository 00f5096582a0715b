package exact

import (
	"math"

	"github.com/weir/weir/internal/search/excerpt"
	"github.com/weir/weir/internal/search/model"
)

const (
	// excerptPasses is about how many passes the search of one excerpt may take, and excerptSteps its first climb.
	excerptPasses, excerptSteps = 200, 40
	// firstSize is how many operators a neighborhood frees at first.
	firstSize = 30
	// After this many failures in a row to relieve a line, a repair lowers its aim. If it cannot, it soon gives up.
	mostFailures = 5
)

// A mender is a large-neighborhood search. It frees a few operators of a plan, and gives their excerpt
// to a small tree. It can repair a plan, one broken limit at a time, and polish one that is feasible.
type mender struct {
	neighborhood
	cutter    *excerpt.Cutter
	cancelled func() bool
	work      int64

	cost float64 // of the plan on the sheet; +Inf if that is infeasible
	// sizes says how many operators to free. Each kind grows while its trees finish easily, and shrinks when they do not.
	sizes [polishes]float64

	utilization float64 // the level that a repair aims for
	broken      []excerpt.Line
	failures    map[excerpt.Line]int // in a row
}

// The kinds of neighborhood that polish.
const (
	region      = iota // connected operators
	slowestPath        // those that make a sink late, and those in their way
	rivals             // those on one target, and those that would like to be there
	polishes
)

func newMender(m *model.Model, seed uint64) *mender {
	cutter := excerpt.NewCutter(m)
	me := &mender{neighborhood: newNeighborhood(cutter.Sheet, seed), cutter: cutter, cost: infinity(), failures: map[excerpt.Line]int{}}
	fill(me.sizes[:], firstSize)
	return me
}

func (m *mender) take(plan model.Plan) { m.cost = m.Enter(plan) }

// polish searches one neighborhood of a feasible plan, and keeps it feasible. It returns how many operators it freed.
func (m *mender) polish(timed bool) int {
	kind := m.random.IntN(polishes)
	count := min(int(m.sizes[kind]), len(m.Operators))
	switch m.reset(); {
	case kind == slowestPath && timed:
		m.freeStretch(m.lateOperator(), count/2)
		m.spread(0, count*3/4)
		m.evict(count)
	case kind == rivals:
		m.freeRivals(count)
	}
	m.freeRegions(count)
	if m.SetLevel(infinity()); m.Weights[model.Utilization] > 0 {
		m.SetLevel(m.Values[model.Utilization])
	}
	before, cost := m.Plan, m.cost
	plan, passes, finished := m.explore(excerpt.Request{})
	if plan != nil {
		if m.take(plan); m.cost > cost {
			m.take(before) // it used the tolerance of a limit twice over
		}
	}
	switch {
	case !finished:
		m.sizes[kind] = max(3, 0.9*m.sizes[kind])
	case passes < excerptPasses/2:
		m.sizes[kind] = min(float64(len(m.Operators)), 1.04*m.sizes[kind])
	}
	return len(m.freed)
}

// lateOperator returns one of the last to finish.
func (m *mender) lateOperator() int32 {
	end := m.anyOperator()
	for range len(m.Operators) / 2 {
		if v := m.anyOperator(); m.FinishMs[v] > m.FinishMs[end] {
			end = v
		}
	}
	return end
}

// aim begins a repair. If utilization has a weight, that also tries to bring it down to a level.
func (m *mender) aim(utilization float64) {
	clear(m.failures)
	if m.utilization = utilization; m.Weights[model.Utilization] == 0 {
		m.utilization = infinity()
	}
}

// repair relieves one line that is over its limit or level, and lets no other get worse. A level that it
// keeps failing to reach is raised. It reports false once there is nothing to do, or it has given up.
func (m *mender) repair() bool {
	m.SetLevel(m.utilization)
	if m.broken = m.AppendBroken(m.broken[:0]); len(m.broken) == 0 {
		return false
	}
	l := m.worstLine()
	failures := m.failures[l]
	if failures >= mostFailures && m.concede(l) {
		return true
	}
	if failures >= mostFailures+3 {
		return false
	}
	count, relief := min(firstSize+firstSize*failures/3, max(firstSize, len(m.Operators)/3)), m.Over(l)
	if m.reset(); l.Kind == excerpt.Finish {
		relief = m.freeLate(l.Index, relief/float64(int(1)<<min(failures, 5)), count)
		count = len(m.freed) + count/2
		m.spread(0, (len(m.freed)+count)/2)
	} else {
		m.freeUsers(l, count/2)
		relief /= float64(int(1) << min(failures/2, 8))
	}
	if failures > 0 {
		m.spread(0, (len(m.freed)+count)/2)
		m.evict(count)
	}
	m.freeRegions(1)
	plan, _, _ := m.explore(excerpt.Request{Relieve: l, Relief: relief})
	if m.failures[l]++; plan != nil {
		m.take(plan)
		m.failures[l] = max(0, failures-1)
	}
	return true
}

// worstLine returns a broken line, most likely the one furthest over that has not failed often.
// Edges come first, since no excerpt that touches a broken one can leave it so.
func (m *mender) worstLine() excerpt.Line {
	worst, most := m.broken[0], 0.0
	for _, l := range m.broken {
		share := m.Over(l) / m.Loads[l.Kind][l.Index] * (1 + 0.1*m.random.Float64()) / float64(1+m.failures[l]/mostFailures*9)
		if l.Kind == excerpt.Break {
			share *= 100
		}
		if share > most {
			worst, most = l, share
		}
	}
	return worst
}

// concede raises the level of utilization to a line's, and reports whether that helps it.
func (m *mender) concede(l excerpt.Line) bool {
	limit := m.Limits[l.Kind][l.Index]
	if l.Kind <= excerpt.Busy {
		m.utilization = max(m.utilization, m.Loads[l.Kind][l.Index]/m.Capacity(l))
		m.SetLevel(m.utilization)
	}
	return m.Limits[l.Kind][l.Index] > limit
}

// explore searches the neighborhood's excerpt. It returns the plan with a better choice in it, or nil.
func (m *mender) explore(r excerpt.Request) (plan model.Plan, passes int64, finished bool) {
	r.Free, r.Choices = m.isFreed, m.listOptions()
	x := m.cutter.Cut(r)
	m.work += int64(400*len(x.Options) + 400*len(m.Operators))
	sp, err := newSpace(x.Model, 1<<20)
	if err != nil {
		return nil, 0, false
	}
	s, n := newSolver(sp, m.cancelled), sp.root()
	if x.Start != nil {
		s.offer(x.Start)
	}
	before := s.best.cost
	if finished = true; s.tightenRoot(n, excerptSteps) {
		t := tree{solver: s, trials: 1, frontier: newFrontier(math.MaxInt64), elsewhere: infinity(), dives: true}
		s.brancher.histories = newHistories(sp)
		t.proceed = func(*node) bool { // a repair takes the first plan that it finds
			return r.Relief == 0 && s.passes < excerptPasses || s.best.plan == nil && s.passes < 3*excerptPasses
		}
		t.search(n)
		finished = !t.frontier.holdsBelow(s.cutoff())
	}
	if m.work += s.work; s.best.cost < before*(1-model.Tolerance) {
		plan = x.Paste(m.Model, m.Plan, s.best.plan)
	}
	return plan, s.passes, finished
}
