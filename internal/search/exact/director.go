package exact

import (
	"math"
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
	// work sums that of the jobs given, as expected, and scouted is the scouts' part.
	work, scouted int64
	mostWork      int64
	helpedAt      int64 // the work when a scout last found a better plan
	plungeWork    int64 // a running mean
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
	}
	d.over.Store(true)
	d.crew.dismiss()
	found := d.outcome()
	// Stopping changes the course, and so perhaps which of two equal plans is found.
	found.Finished = found.Bound >= d.cutoff() && !d.control.Stopped()
	return found
}

// report passes on what is news.
func (d *director) report(now model.Outcome) {
	if raise(&now.Bound, min(d.reported.Bound, now.Cost)); now.Cost < d.reported.Cost || now.Bound > d.reported.Bound {
		d.reported = now
		d.control.Report(now)
	}
}

func (d *director) promising(n *node) bool { return n.bound < d.cutoff() }

// deal gives out jobs until enough are under way. More are allowed as the search goes on: they
// keep more cores busy, but each knows less of what the others have found.
func (d *director) deal() {
	window := 1
	if d.work > soloWork {
		window = min(2+int(d.jobs/jobsToWiden), mostPending)
	}
	for len(d.crew.pending) < window && d.work < d.mostWork && !d.control.Stopped() {
		open := d.frontier.holdsBelow(d.cutoff())
		if len(d.away) > 0 && d.sendScout(window, open) {
			continue
		}
		if !open {
			return
		}
		d.sendDown(d.frontier.pop())
	}
}

func (d *director) jobWork() int64 { return min(max(d.work/16, leastJobWork), mostJobWork) }

// sendDown gives out an open node.
func (d *director) sendDown(n *node) {
	t := tree{trials: strongTrials, frontier: newFrontier(math.MaxInt64), elsewhere: d.bound()}
	best, known, quota, steps := d.best, slices.Clone(d.histories), d.jobWork(), d.stepsLeft
	d.jobs++
	t.dives = best.plan == nil || d.jobs%8 == 1 && d.work < 100*mostJobWork // later on, plans come from the scouts
	var lessons []lesson
	var nodes, work int64
	d.away = append(d.away, n)
	d.crew.give(&job{
		run: func(s *solver) {
			t.solver, s.best, s.nodes, s.work, s.brancher.histories, s.brancher.lessons = s, best, 0, 0, known, nil
			if steps > 0 {
				steps = t.climbRoot(n, steps, quota)
			} else {
				t.proceed = func(*node) bool { return s.work < quota || t.dives && s.work < 4*quota }
				t.search(n)
			}
			best, nodes, work, lessons = s.best, s.nodes, s.work, s.brancher.lessons
		},
		finish: func() {
			d.away, d.nodes, d.work = d.away[1:], d.nodes+nodes, d.work+work
			d.plungeWork += (work - d.plungeWork) / min(d.jobs, 4)
			d.consider(best)
			for _, l := range lessons {
				d.histories.learn(l)
			}
			for _, n := range t.frontier.open {
				if d.promising(n) {
					d.frontier.push(n)
				}
				if n.depth == 0 && n.blend != nil {
					d.root = n
				}
			}
			if d.stepsLeft > 0 {
				d.stepsLeft = steps
			}
		},
	})
}

// sendScout gives a scout a turn, and reports whether it did. Scouts get half of the work while they
// are of use, and much less once half of the search has passed without their help. They also fill in
// when there is no open node to give out.
func (d *director) sendScout(window int, open bool) bool {
	share := 0.5
	if d.best.plan != nil && d.work > 2*d.helpedAt {
		share = 0.12
	}
	if d.root == nil || d.work < scoutWork || open && float64(d.scouted) > share*float64(d.work) {
		return false
	}
	if len(d.idleScouts) == 0 {
		if len(d.scouts) > window/8 {
			return false
		}
		d.scouts = append(d.scouts, newScout(d.space, uint64(len(d.scouts))))
		d.idleScouts = append(d.idleScouts, d.scouts[len(d.scouts)-1])
	}
	sc, quota := d.idleScouts[0], max(d.jobWork(), d.plungeWork)
	news := briefing{best: d.best, root: d.root, guide: d.guide()}
	d.idleScouts, d.work, d.scouted = d.idleScouts[1:], d.work+quota, d.scouted+quota
	d.crew.give(&job{
		run: func(s *solver) { sc.turn(s, news, quota) },
		finish: func() {
			if d.idleScouts = append(d.idleScouts, sc); sc.best.cost < d.best.cost {
				d.helpedAt = d.work
			}
			d.consider(sc.best)
		},
	})
	return true
}

// guide returns the node of least bound that has prices.
func (d *director) guide() *node {
	guide := d.root
	for _, n := range append(slices.Clip(d.away), d.frontier.open[:min(1, len(d.frontier.open))]...) {
		if n.blend != nil && (guide == d.root || n.bound < guide.bound) {
			guide = n
		}
	}
	return guide
}

func (d *director) consider(found incumbent) {
	if found.cost < d.best.cost {
		d.best = found
	}
}
