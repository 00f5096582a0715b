package exact

import "sync/atomic"

// The work of a round grows with the work so far, between these limits.
// Most problems are solved before the first.
const (
	firstRoundWork   = 2_000_000
	longestRoundWork = 20_000_000
)

// idleShare divides the helper's effort once half the search has passed without its help.
const idleShare = 4

// A helper looks for better plans beside the tree. The two work in rounds of set
// effort and exchange plans only between rounds, so the search takes the same course
// whether a round runs on a goroutine of its own or when its result is due.
type helper struct {
	main       *solver
	root       *node
	concurrent bool

	improver *improver
	over     atomic.Bool
	dueAt    int64  // the main solver's work at which the round ends
	helpedAt int64  // the main solver's work when a round last found a better plan
	finish   func() // returns once the round is over; nil before the first
}

func newHelper(main *solver, root *node, concurrent bool) *helper {
	return &helper{main: main, root: root, concurrent: concurrent, dueAt: firstRoundWork, helpedAt: 2 * firstRoundWork}
}

// keepPace starts the next round if it is time, guided by the tree's current node.
// It always lets the tree proceed.
func (h *helper) keepPace(current *node) bool {
	if h.main.work < h.dueAt {
		return true
	}
	if h.improver == nil {
		h.improver = newImprover(newSolver(h.main.space, func() bool { return h.over.Load() || h.main.cancelled() }), h.root)
	} else {
		h.collect()
	}
	work := min(max(h.main.work/4, firstRoundWork), longestRoundWork)
	h.dueAt = h.main.work + work
	if h.main.work > 2*h.helpedAt && h.main.best.plan != nil {
		work /= idleShare
	}
	h.improver.best = h.main.best
	guide := current.blend
	round := func() { h.improver.run(guide, work) }
	if h.finish = round; h.concurrent {
		done := make(chan struct{})
		h.finish = func() { <-done }
		go func() {
			defer close(done)
			round()
		}()
	}
	return true
}

func (h *helper) collect() {
	h.finish()
	if h.improver.best.cost < h.main.best.cost {
		h.main.best, h.helpedAt = h.improver.best, h.main.work
	}
}

// stop ends the current round. Its plan is kept only if the search was cut short,
// since how far it had come depends on timing.
func (h *helper) stop(keep bool) {
	if h.improver == nil {
		return
	}
	if h.over.Store(true); keep {
		h.collect()
	} else {
		h.finish()
	}
}
