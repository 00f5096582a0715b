package conform

import (
	"context"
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
// fire but have no event left. No move lowers that by more than it costs, so a state is final once it is expanded.
type aligner struct {
	*space
	trace     []label
	positions [][]int32 // where each label is in the trace
	strict    bool
	nodes     []node
	best      map[uint64]int32 // each state's node
	open      queue
}

type node struct {
	marking marking
	at      int32
	cost    int32
	silents int32
	doomed  int32 // events from at on that cannot be matched
	parent  int32
	move    move
	stale   bool // a better node has its state
}

// keptMarkings is how many an aligner remembers from one trace to the next.
const keptMarkings = 100_000

func newAligner(m *model) *aligner {
	return &aligner{space: newSpace(m), positions: make([][]int32, len(m.names)), best: map[uint64]int32{}}
}

// align finds a cheapest alignment within so many states. If strict, it looks only for one of no cost, and finds
// that with the fewest silent transitions.
func (a *aligner) align(ctx context.Context, trace []label, strict bool, limit int) alignment {
	a.begin(trace, strict)
	start, end := a.number(a.initial), a.number(a.final)
	first := node{marking: start, parent: -1}
	for _, l := range trace {
		if !a.outlook(start).possible.has(l) {
			first.doomed++
		}
	}
	a.offer(first)
	for turn := 0; len(a.open) > 0; turn++ {
		if len(a.nodes)*a.bulk > limit || turn%1024 == 0 && ctx.Err() != nil {
			return alignment{ending: stopped, states: len(a.nodes) * a.bulk}
		}
		i := a.open.pop()
		if n := a.nodes[i]; n.marking == end && int(n.at) == len(trace) {
			return alignment{found, a.path(i), int(n.cost), len(a.nodes) * a.bulk}
		} else if !n.stale {
			a.expand(i)
		}
	}
	return alignment{ending: impossible, states: len(a.nodes) * a.bulk}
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
		passed, _ := slices.BinarySearch(a.positions[l], n.at)
		n.doomed += int32(len(a.positions[l]) - passed)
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
	if o.hopeless || a.strict && bound > 0 {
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
	if a.strict {
		bound = n.silents // this order is fair, so it finds a run even where silent transitions could fire for ever
	}
	a.best[state] = int32(len(a.nodes))
	a.open.push(entry{uint64(bound)<<32 | uint64(len(a.trace)-int(n.at)), int32(len(a.nodes))})
	a.nodes = append(a.nodes, n)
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
