package conform

import (
	"context"
	"math"
	"slices"
)

// A move takes a trace's next event, fires a transition, or does both.
type move struct {
	// transition is -1 if none fires.
	transition int32
	event      bool
}

// An ending says how a search ended.
type ending uint8

const (
	stopped    ending = iota // at a limit, or because it never began
	found                    // the best there is
	impossible               // every state was tried
)

// An alignment is a run of the net beside a trace. Its cost counts the events that the run lacks, and the labelled
// transitions that the trace lacks.
type alignment struct {
	ending ending
	moves  []move
	cost   int
	states int
}

// An aligner searches pairs of a marking and a position in a trace, by A*.
//
// Its estimate of the cost to come adds the events whose labels can no longer fire, and the labels that have to
// fire but have no event left. That costs next to nothing, and is enough for most traces. For the others it starts
// again, and also solves the marking equation for each state that it is about to expand.
type aligner struct {
	*space
	trace     []label
	positions [][]int32 // where each label is in the trace
	strict    bool
	nodes     []node
	best      map[uint64]int32 // each state's node
	open      queue

	equation *equation // nil if the net does not suit one
	solving  bool
	solved   float64 // the cost and the equation's bound together, of the node being expanded
}

type node struct {
	marking marking
	at      int32
	cost    int32
	bound   int32 // no alignment through it costs less
	silents int32
	doomed  int32 // events from at on that cannot be matched
	parent  int32
	move    move
	stale   bool // a better node has its state
}

const (
	// keptMarkings is how many an aligner remembers from one trace to the next.
	keptMarkings = 100_000
	// easyStates is how many states it tries for each event before it turns to the equation.
	easyStates = 200
	// cellsPerState is how much of a tableau takes as long to pivot as a state does to visit.
	cellsPerState = 8000
)

func newAligner(m *model) *aligner {
	return &aligner{space: newSpace(m), positions: make([][]int32, len(m.names)), best: map[uint64]int32{}, equation: newEquation(m)}
}

// align finds a cheapest alignment within so many states. If strict, it looks only for one of no cost, and finds
// that with the fewest silent transitions.
func (a *aligner) align(ctx context.Context, trace []label, strict bool, limit int) alignment {
	if a.solving = false; a.equation == nil {
		return a.search(ctx, trace, strict, limit)
	}
	easy := a.search(ctx, trace, strict, min(limit/2, easyStates*(len(trace)+10)))
	if easy.ending != stopped || easy.states >= limit {
		return easy
	}
	a.solving = true
	a.equation.reset()
	hard := a.search(ctx, trace, strict, limit-easy.states)
	hard.states += easy.states
	return hard
}

func (a *aligner) search(ctx context.Context, trace []label, strict bool, limit int) alignment {
	a.begin(trace, strict)
	start, end := a.number(a.initial), a.number(a.final)
	first := node{marking: start, parent: -1}
	for _, l := range trace {
		if !a.outlook(start).possible.has(l) {
			first.doomed++
		}
	}
	a.offer(first)
	cells := 0
	states := func() int { return len(a.nodes)*a.bulk + cells/cellsPerState }
	for turn := 0; len(a.open) > 0; turn++ {
		if states() > limit || turn%256 == 0 && ctx.Err() != nil {
			return alignment{ending: stopped, states: states()}
		}
		i := a.open.pop()
		n := &a.nodes[i]
		if n.stale {
			continue
		} else if n.marking == end && int(n.at) == len(trace) {
			return alignment{found, a.path(i), int(n.cost), states()}
		}
		if a.solving {
			rest, pivots := a.equation.bound(a.unpack(n.marking), func(l label) int { return a.left(l, n.at) })
			cells += (1 + pivots) * len(a.equation.rows) * len(a.equation.reduced)
			a.solved = float64(n.cost) + rest
			if bound := roundUp(a.solved); bound > n.bound {
				if n.bound = bound; !strict && !math.IsInf(rest, 1) {
					a.enqueue(i)
				}
				continue
			}
		}
		a.expand(i)
	}
	return alignment{ending: impossible, states: states()}
}

// left counts a label's events from a position on.
func (a *aligner) left(l label, at int32) int {
	passed, _ := slices.BinarySearch(a.positions[l], at)
	return len(a.positions[l]) - passed
}

func (a *aligner) begin(trace []label, strict bool) {
	if max(len(a.packed), len(a.known)/4)*a.bulk > keptMarkings {
		a.space = newSpace(a.model)
	}
	if len(a.best) > 1<<14 { // to clear a map takes as long as it once was large
		a.best = map[uint64]int32{}
	}
	clear(a.best)
	for _, l := range a.trace {
		a.positions[l] = a.positions[l][:0]
	}
	for i, l := range trace {
		a.positions[l] = append(a.positions[l], int32(i))
	}
	a.trace, a.strict, a.nodes, a.open = trace, strict, a.nodes[:0], a.open[:0]
}

func (a *aligner) expand(i int32) {
	from := a.nodes[i]
	from.parent = i
	possible := a.outlook(from.marking).possible
	q := question{from.marking, finish, 1}
	if a.strict {
		q.loud = 0
	}
	if int(from.at) < len(a.trace) {
		q.goal = a.trace[from.at]
		n := from
		n.at, n.cost, n.move = n.at+1, n.cost+1, move{-1, true}
		if !possible.has(q.goal) {
			n.doomed--
			a.offer(n)
			return
		}
		a.offer(n)
	}
	for _, s := range a.steps(q) {
		n := from
		n.marking, n.move = s.to, move{s.transition, false}
		if a.labels[s.transition] == silent {
			n.silents++
		} else {
			n.cost++
		}
		a.offerAfter(possible, n)
		if a.labels[s.transition] == q.goal {
			n.at, n.cost, n.move.event = n.at+1, from.cost, true
			a.offerAfter(possible, n)
		}
	}
}

// offerAfter offers a node whose move fired a transition, before which these labels were possible.
func (a *aligner) offerAfter(possible set, n node) {
	for l := range possible.except(a.outlook(n.marking).possible) {
		n.doomed += int32(a.left(l, n.at))
	}
	a.offer(n)
}

func (a *aligner) offer(n node) {
	o := a.outlook(n.marking)
	bound := n.cost + n.doomed
	for l := range o.owed.except(nil) {
		if at := a.positions[l]; len(at) == 0 || at[len(at)-1] < n.at {
			bound++
		}
	}
	if n.bound = max(n.bound, bound); a.solving && n.parent >= 0 {
		var next label
		if n.move.event {
			next = a.trace[n.at-1]
		}
		n.bound = max(n.bound, roundUp(a.solved+a.equation.extra(n.move, next)))
	}
	if o.hopeless || a.strict && n.bound > 0 {
		return
	}
	state := uint64(n.marking)<<32 | uint64(n.at)
	if i, seen := a.best[state]; seen {
		old := &a.nodes[i]
		if old.cost < n.cost || old.cost == n.cost && (!a.strict || old.silents <= n.silents) {
			return
		}
		old.stale = true
	}
	a.best[state], a.nodes = int32(len(a.nodes)), append(a.nodes, n)
	a.enqueue(int32(len(a.nodes) - 1))
}

// enqueue puts a node behind those of a lower bound, and those that are further on in the trace.
func (a *aligner) enqueue(i int32) {
	n := &a.nodes[i]
	rank := n.bound
	if a.strict {
		rank = n.silents // this order is fair, so it finds a run even where silent transitions could fire for ever
	}
	a.open.push(entry{uint64(rank)<<32 | uint64(len(a.trace)-int(n.at)), i})
}

func (a *aligner) path(i int32) (moves []move) {
	for ; a.nodes[i].parent >= 0; i = a.nodes[i].parent {
		moves = append(moves, a.nodes[i].move)
	}
	slices.Reverse(moves)
	return moves
}

// A queue is a heap that gives the least rank first, and among equals the least item.
type queue []entry

type entry struct {
	rank uint64
	item int32
}

func (e entry) before(other entry) bool {
	return e.rank < other.rank || e.rank == other.rank && e.item < other.item
}

func (q *queue) push(e entry) {
	h := append(*q, e)
	i := len(h) - 1
	for ; i > 0 && e.before(h[(i-1)/2]); i = (i - 1) / 2 {
		h[i] = h[(i-1)/2]
	}
	h[i], *q = e, h
}

func (q *queue) pop() int32 {
	h := *q
	top, last, i := h[0], h[len(h)-1], 0
	for child := 1; child < len(h)-1; i, child = child, 2*child+1 {
		if h[child+1].before(h[child]) {
			child++
		}
		if !h[child].before(last) {
			break
		}
		h[i] = h[child]
	}
	h[i], *q = last, h[:len(h)-1]
	return top.item
}
