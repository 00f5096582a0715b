package classic

import (
	"cmp"
	"container/heap"
	"math"
	"slices"

	"github.com/weir/weir/internal/search/model"
)

const (
	// diveEvery is how many nodes leave the queue for each that is followed down to a whole plan.
	diveEvery = 64
	// nodeBytes is what a node holds, with its part of the queue while that grows.
	nodeBytes = 64
	// optionBytes is about what the docks and the outlook hold for each option.
	optionBytes = 256
)

// A node is a partial plan: its parent's, and one more option. The root has no parent and no option.
type node struct {
	parent       *node
	bound        float64 // no plan that completes it costs less
	option, feed int32   // feed is where its dock's inputs start in [outlook.feeds]
	last         int32   // the option's last operator, which falls as plans grow
}

// compareNodes puts the least bound first, and of equals the one that is nearest to whole.
func compareNodes(a, b *node) int {
	if a.bound != b.bound {
		return cmp.Compare(a.bound, b.bound)
	}
	return int(a.last - b.last)
}

type queue []*node

func (q queue) Len() int           { return len(q) }
func (q queue) Less(i, j int) bool { return compareNodes(q[i], q[j]) < 0 }
func (q queue) Swap(i, j int)      { q[i], q[j] = q[j], q[i] }
func (q *queue) Push(n any)        { *q = append(*q, n.(*node)) }

func (q *queue) Pop() any {
	n := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return n
}

// An opening is an edge whose reader is placed, as its producer will find it.
type opening struct {
	target int32
	intake *model.Intake
	feed   *floor
	restMs float64 // from the arrival to the end of the slowest path
	dueMs  float64 // the latest arrival that keeps the deadlines
}

// A bestFirst search is A*. It places operators from the sinks back, so that
// the latest open operator always ends its option, and has all its readers placed.
type bestFirst struct {
	*run
	*outlook
	tally    *tally
	openings []opening // by edge; stale unless the reader is placed
	open     queue
	room     int64 // for further nodes
}

func searchBestFirst(r *run) {
	if !r.listDocks() {
		return
	}
	o := newOutlook(r)
	if o == nil {
		return
	}
	s := &bestFirst{
		run: r, outlook: o, tally: newTally(r.Model), openings: make([]opening, len(r.Edges)),
		open: queue{{last: int32(len(r.Operators))}},
		room: (r.control.MemoryBytes - optionBytes*int64(len(r.Options))) / nodeBytes,
	}
	reported := 0.0
	for turn := 0; len(s.open) > 0 && s.open[0].bound < s.cutoff(); turn++ {
		n := heap.Pop(&s.open).(*node)
		if s.prove(n.bound); r.best.Bound > reported*1.001 {
			reported = r.best.Bound
			r.control.Report(r.best)
		}
		s.tally.undo(mark{})
		s.restore(n)
		s.explore(n, turn%diveEvery == 1) // the root's turn only sets the first bound
		if r.control.Stopped() {
			return
		}
	}
	s.prove(math.Inf(1))
	r.best.Finished = true
}

// cutoff is the bound from which a node is not worth exploring.
func (s *bestFirst) cutoff() float64 { return s.best.Cost * (1 - model.Tolerance/2) }

// prove notes that no open node has a lower bound than this.
func (s *bestFirst) prove(bound float64) { s.best.Bound = min(bound, s.cutoff()) * (1 - rounding) }

// restore adds a node's options to the empty tally.
func (s *bestFirst) restore(n *node) {
	if n.parent != nil {
		s.restore(n.parent)
		s.apply(n)
	}
}

// explore queues the children of the node that the tally holds. On a dive it goes on into the best
// of them instead. When the queue has no room, it goes into all of them, depth first.
func (s *bestFirst) explore(n *node, dive bool) {
	children, before := s.expand(n), s.tally.mark()
	if int64(len(children)) <= s.room {
		s.room -= int64(len(children))
		entered := 0
		if dive {
			entered = min(1, len(children))
		}
		for _, child := range children[entered:] {
			heap.Push(&s.open, child)
		}
		children = children[:entered]
	}
	for _, child := range children {
		if child.bound >= s.cutoff() || s.control.Stopped() {
			return
		}
		s.apply(child)
		s.explore(child, dive)
		s.tally.undo(before)
	}
}

// expand returns the children of the node that the tally holds, the best first, without those
// that cannot keep the limits or beat the best plan. It offers a node that is a whole plan.
func (s *bestFirst) expand(n *node) []*node {
	t, v := s.tally, n.last-1
	for v >= 0 && t.plan[v] >= 0 {
		v--
	}
	if v < 0 {
		s.offer(t.plan)
		return nil
	}
	var children []*node
	others, before, feed := s.remaining(v), t.mark(), 0
	for _, d := range s.docks[v] {
		ahead, inputs := others, floor{}
		for i := range d.cover.Inputs {
			inputs.add(&s.feeds[v][feed+i])
		}
		ahead.add(&inputs)
		for _, option := range d.options {
			if s.control.Stopped() {
				return nil
			}
			s.best.Examined++
			child := node{parent: n, option: option, feed: int32(feed), last: v}
			if s.apply(&child) {
				if child.bound = max(n.bound, s.estimate(&ahead)); child.bound < s.cutoff() {
					children = append(children, new(child))
				}
			}
			t.undo(before)
		}
		feed += len(d.cover.Inputs)
	}
	slices.SortStableFunc(children, compareNodes)
	return children
}

// remaining returns the floor of the open operators that do not count toward v.
func (s *bestFirst) remaining(v int32) (sum floor) {
	for u := range v {
		out := s.Operators[u].Out
		if len(out) == 0 {
			sum.add(&s.sinks[u])
		} else if edge := out[len(out)-1]; s.tally.plan[u] < 0 && s.tally.plan[s.Edges[edge].Reader] >= 0 {
			sum.add(s.openings[edge].feed)
		}
	}
	return sum
}

// apply adds a node's option and the streams out of it, and reports whether the limits may yet
// be kept. The tally's latency counts the open inputs as arriving when they first could.
func (s *bestFirst) apply(n *node) bool {
	t, o := s.tally, &s.Options[n.option]
	if !t.place(n.option) {
		return false
	}
	restMs, dueMs := 0.0, ceiling(s.Operators[o.Last].DeadlineMs)
	for _, edge := range s.Operators[o.Last].Out {
		reader := &s.openings[edge]
		delayMs, ok := t.send(edge, reader.target, reader.intake)
		if !ok {
			return false
		}
		restMs, dueMs = max(restMs, delayMs+reader.restMs), min(dueMs, reader.dueMs-delayMs)
	}
	restMs, dueMs = restMs+o.LatencyMs, dueMs-o.LatencyMs
	t.raise(model.Latency, restMs)
	for i, edge := range s.Covers[o.Cover].Inputs {
		in := opening{
			target: o.Target, intake: &o.Intakes[i], feed: &s.feeds[o.Last][int(n.feed)+i],
			restMs: restMs, dueMs: min(dueMs, ceiling(s.Operators[s.Edges[edge].Reader].DeadlineMs)),
		}
		if s.openings[edge] = in; in.feed.ms > in.dueMs {
			return false
		}
		t.raise(model.Latency, in.feed.ms+restMs)
	}
	return dueMs >= 0
}

// estimate returns the least cost of the tally's plan once what lies ahead is added, or +Inf if that breaks a limit.
func (s *bestFirst) estimate(ahead *floor) float64 {
	t := s.tally
	t.raise(model.Utilization, s.utilization)
	t.raise(model.Latency, ahead.ms)
	if math.IsInf(t.values[model.Latency], 1) || !t.withinLimits() {
		return math.Inf(1)
	}
	for k := range s.measures {
		if m := &s.measures[k]; m.of(&t.totals)+ahead.sums[k] > m.ceiling {
			return math.Inf(1)
		}
	}
	return t.cost(&s.Weights) + ahead.sums[0]
}
