package exact

import (
	"slices"
	"sync/atomic"

	"github.com/weir/weir/internal/search/model"
)

const (
	// soloWork is how long the search runs as one job at a time, and scoutWork how long it runs without scouts.
	soloWork, scoutWork = 400_000, 1_000_000
	// The work of a job grows with the work so far, between these limits.
	leastJobWork, mostJobWork = 500_000, 4_000_000
	// One more job may be under way for each jobsToWiden that have been given.
	jobsToWiden = 32
	// stallWork is how long the tree has before it may count as stalled.
	stallWork = 2_000_000_000
	// rootSteps is the most passes for the root's first climb.
	rootSteps = 400
)

// A director runs the whole search. It keeps the open nodes and the best plan, and deals out
// jobs: plunges into the tree, which raise the bound, and turns of the scouts, which look for plans.
type director struct {
	*space
	control model.Control
	crew    crew
	over    atomic.Bool

	best      incumbent
	frontier  frontier
	away      []*node // the nodes that jobs have taken
	histories histories
	reported  model.Outcome

	root        *node // as tight as it is yet, once it has prices
	stepsLeft   int   // of the root's first climb
	scouts      []*scout
	idleScouts  []*scout
	nodes, jobs int64
	// work sums that of the jobs, of which scouted is the scouts' part. The search stops at mostWork.
	work, scouted, mostWork int64
	helpedAt                int64 // the work when a scout last found a better plan
	plungeWork              int64 // a running mean
	// stock is the bound when the work was stockAt. See [director.takeStock].
	stock   float64
	stockAt int64
	stalled bool
}

func newDirector(sp *space, control model.Control, mostWork int64) *director {
	d := &director{space: sp, control: control, histories: newHistories(sp), reported: model.Outcome{Cost: infinity()}, helpedAt: 6 * scoutWork}
	d.mostWork, d.stepsLeft = mostWork, min(rootSteps, 10+len(sp.useful)/20)
	d.frontier = newFrontier(control.MemoryBytes / 3)
	d.crew.hire = func() *solver { return newSolver(sp, func() bool { return d.over.Load() || control.Stopped() }) }
	d.crew.own, d.crew.workers = d.crew.hire(), int(max(1, min(int64(control.Workers), control.MemoryBytes/3/sp.solverBytes())))
	if control.Start != nil {
		d.crew.own.offer(control.Start)
	}
	d.best = d.crew.own.best
	return d
}

func (d *director) cutoff() float64 { return d.cutoffFor(d.best) }

// bound returns a cost that no plan can beat.
func (d *director) bound() float64 {
	bound := min(d.frontier.leastBound(), d.cutoff())
	for _, n := range d.away {
		lower(&bound, n.bound)
	}
	return bound
}

func (d *director) outcome() model.Outcome {
	return model.Outcome{Plan: d.best.plan, Cost: d.best.cost, Bound: d.bound(), Examined: d.nodes}
}

// search returns once every node is closed, or the search is stopped.
func (d *director) search(root *node) model.Outcome {
	d.frontier.push(root)
	for d.deal(); slices.ContainsFunc(d.away, d.promising) || d.frontier.holdsBelow(d.cutoff()); d.deal() {
		if len(d.crew.pending) == 0 {
			break
		}
		d.crew.collect()
		d.report(d.outcome())
		d.takeStock()
	}
	d.over.Store(true)
	d.crew.dismiss()
	found := d.outcome()
	// Stopping changes the course, and so perhaps which of two equal plans is found.
	found.Finished = found.Bound >= d.cutoff() && !d.control.Stopped()
	return found
}

// takeStock notes, each time that the work has grown by half, whether the tree has closed too little of the gap to ever close it.
func (d *director) takeStock() {
	if 2*d.work < 3*d.stockAt || d.stepsLeft > 0 {
		return
	}
	now := d.outcome()
	d.stalled = d.work > stallWork && now.Plan != nil && 30*(now.Bound-d.stock) < now.Cost-now.Bound
	d.stock, d.stockAt = now.Bound, d.work
}

// report passes on what is news.
func (d *director) report(now model.Outcome) {
	if raise(&now.Bound, min(d.reported.Bound, now.Cost)); now.Cost < d.reported.Cost || now.Bound > d.reported.Bound {
		d.reported = now
		d.control.Report(now)
	}
}

func (d *director) promising(n *node) bool { return n.bound < d.cutoff() }

func (d *director) consider(found incumbent) {
	if found.cost < d.best.cost {
		d.best = found
	}
}
