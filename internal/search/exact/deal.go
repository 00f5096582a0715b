package exact

import (
	"math"
	"slices"
)

// deal gives out jobs until enough are under way. More are allowed as the search goes on: they
// keep more cores busy, but each knows less of what the others have found.
func (d *director) deal() {
	window := 1
	if d.work > soloWork {
		window = min(2+int(d.jobs/jobsToWiden), mostPending)
	}
	for len(d.crew.pending) < window && d.work < d.mostWork && !d.control.Stopped() {
		open := d.frontier.holdsBelow(d.cutoff())
		if (open || len(d.away) > 0) && window > 1 && d.sendScout(window, open) {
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
	t.dives = best.plan == nil || d.jobs%8 == 1 && (d.work < 100*mostJobWork || best.cost > 1.015*t.elsewhere)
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
// are of use, and much less once half of the search has passed without their help. They get most of it
// when the tree has stalled, and fill in when there is no open node to give out.
func (d *director) sendScout(window int, open bool) bool {
	share, most := 0.5, 1+window/8
	if d.stalled {
		share, most = 0.85, window
	} else if d.best.plan != nil && d.work > 2*d.helpedAt {
		share = 0.12
	}
	if d.root == nil || d.work < scoutWork || open && float64(d.scouted) > share*float64(d.work) {
		return false
	}
	if len(d.idleScouts) == 0 {
		if len(d.scouts) >= most {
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
