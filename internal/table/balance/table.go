package balance

import (
	"math"
	"sort"
)

// A vec is a Weight that can be indexed.
type vec [2]float64

const (
	bytes = iota
	load
)

var unlimited = vec{math.Inf(1), math.Inf(1)}

func (v vec) plus(w vec) vec       { return vec{v[0] + w[0], v[1] + w[1]} }
func (v vec) minus(w vec) vec      { return vec{v[0] - w[0], v[1] - w[1]} }
func (v vec) within(most vec) bool { return v[0] <= most[0] && v[1] <= most[1] }
func (v vec) weight() Weight       { return Weight{v[bytes], v[load]} }

func (w Weight) vec() vec { return vec{sane(w.Bytes), sane(w.Load)} }

// or puts fallback's parts in place of zeros.
func (v vec) or(fallback vec) vec {
	for k := range v {
		if v[k] == 0 {
			v[k] = fallback[k]
		}
	}
	return v
}

func sane(x float64) float64 {
	if x > 1e-30 {
		return min(x, 1e30)
	}
	return 0
}

// A holding is some pieces. They are counted, since a draining node must lose even those that weigh nothing.
type holding struct {
	vec
	pieces int
}

func (h holding) with(o holding) holding    { return holding{h.plus(o.vec), h.pieces + o.pieces} }
func (h holding) without(o holding) holding { return holding{h.minus(o.vec), h.pieces - o.pieces} }

// A span is the pieces [from, to), numbered through the whole table.
type span struct{ from, to int }

// A shift is one move: neighbouring pieces go from one node to another, whichever regions they are in.
type shift struct {
	span
	giver, taker int
}

func (m shift) assign(owner []int) {
	for i := m.from; i < m.to; i++ {
		owner[i] = m.taker
	}
}

// A table is a problem as one row of pieces. A region without pieces has one that weighs nothing.
type table struct {
	Problem
	most    []vec // by node; infinite where there is no limit
	first   []int // each region's first piece, and then the number of pieces
	home    []int // each piece's node
	sums    []vec // of the pieces before each
	movable vec   // what the nodes that are up hold together
	takers  []int // the live nodes
}

func newTable(p Problem) *table {
	t := &table{Problem: p}
	if t.Tolerance = sane(p.Tolerance); t.Tolerance == 0 {
		t.Tolerance = defaultTolerance
	}
	for n, node := range p.Nodes {
		t.most = append(t.most, node.Most.vec().or(unlimited))
		if t.live(n) {
			t.takers = append(t.takers, n)
		}
	}
	var total vec
	count := 0
	for _, r := range p.Regions {
		count += max(1, len(r.Pieces))
		for _, w := range r.Pieces {
			total = total.plus(w.vec())
		}
	}
	// Weights are rounded down to a power of two so small that nobody can tell, and so large that all sums
	// are exact. So a node's holding does not depend on the moves that led to it.
	var grain vec
	for k := range grain {
		_, exponent := math.Frexp(total[k])
		grain[k] = math.Ldexp(1, exponent-51)
	}
	t.home, t.sums = make([]int, 0, count), make([]vec, 1, count+1)
	for _, r := range p.Regions {
		t.first = append(t.first, len(t.home))
		pieces := r.Pieces
		if len(pieces) == 0 {
			pieces = []Weight{{}}
		}
		for _, w := range pieces {
			v := w.vec()
			v = vec{math.Floor(v[0]/grain[0]) * grain[0], math.Floor(v[1]/grain[1]) * grain[1]}
			t.sums, t.home = append(t.sums, t.sums[len(t.home)].plus(v)), append(t.home, r.Node)
			if !p.Nodes[r.Node].Down {
				t.movable = t.movable.plus(v)
			}
		}
	}
	t.first = append(t.first, count)
	return t
}

func (t *table) live(n int) bool { return !t.Nodes[n].Draining && !t.Nodes[n].Down }

func (t *table) fits(n int, h holding) bool {
	return h.within(t.most[n]) && (!t.Nodes[n].Draining || h.pieces == 0)
}

func (t *table) piece(i int) vec { return t.sums[i+1].minus(t.sums[i]) }

func (t *table) size(s span, k int) float64 { return t.sums[s.to][k] - t.sums[s.from][k] }

func (t *table) weigh(s span) holding {
	return holding{t.sums[s.to].minus(t.sums[s.from]), s.to - s.from}
}

// reach returns the furthest end of a span that starts with s, lies in it, and is within most.
func (t *table) reach(s span, most vec) int {
	most = most.plus(t.sums[s.from])
	return s.from + sort.Search(s.to-s.from, func(i int) bool { return !t.sums[s.from+i+1].within(most) })
}

func (t *table) regionOf(piece int) int { return sort.SearchInts(t.first, piece+1) - 1 }

// stuck reports whether a piece is on a node that is down.
func (t *table) stuck(piece int) bool { return t.Nodes[t.home[piece]].Down }

func (t *table) holdings(owner []int) []holding {
	held := make([]holding, len(t.Nodes))
	for i, n := range owner {
		held[n] = held[n].with(holding{t.piece(i), 1})
	}
	return held
}

// heaviest returns the piece that can move and has most of a measure, and how much that is.
func (t *table) heaviest(k int) (piece int, size float64) {
	for i := range t.home {
		if x := t.piece(i)[k]; x > size && !t.stuck(i) {
			piece, size = i, x
		}
	}
	return piece, size
}

// limits returns the sum and the largest of the live nodes' limits on a measure.
func (t *table) limits(k int) (together, largest float64) {
	for _, n := range t.takers {
		together, largest = together+t.most[n][k], max(largest, t.most[n][k])
	}
	return together, largest
}

// changes lists, in key order, the moves that take each piece from its home to its owner.
func changes(home, owner []int) []shift {
	var shifts []shift
	for i, n := range owner {
		switch {
		case n == home[i]:
		case i > 0 && owner[i-1] == n && home[i-1] == home[i]:
			shifts[len(shifts)-1].to++
		default:
			shifts = append(shifts, shift{span{i, i + 1}, home[i], n})
		}
	}
	return shifts
}
