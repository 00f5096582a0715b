package exact

import "slices"

// A node is a part of the search space: the plans that use only its options and
// arcs, and whose peaks lie in its intervals.
type node struct {
	options   []int32    // in the order of their last operators
	arcs      []uint64   // see [wire]; those from an outlet that no option has mean nothing
	intervals []interval // by ceiling
	pushes    []push     // some reader takes each of these; shared with the parent
	bound     float64    // no plan here costs less, unless it cannot beat the incumbent anyway
	depth     int

	// What the last ascent ended with. Children share these slices, so they are
	// replaced and never changed.
	prices []price
	blend  []ingredient // the relaxation's fractional solution, then spare drafts of weight 0
	levels []float64    // by ceiling: its value in that solution
	radius float64      // see [master.radius]; 0 if there is none yet
}

type interval struct{ low, high float64 }

func (i interval) width() float64 { return i.high - i.low }

type price struct {
	row           int32
	value, stride float64
	path          *path // set for a path row, whose number differs from ledger to ledger
}

type ingredient struct {
	*draft
	weight float64
}

// root returns the node of all plans.
func (sp *space) root() *node {
	n := &node{options: slices.Clone(sp.useful), arcs: make([]uint64, sp.arcWords)}
	for _, c := range sp.ceilings {
		span := interval{0, c.limit}
		if c.weight == 0 && c.money == 0 {
			span.low = span.high // it is free, so it may as well be at its highest
		}
		n.intervals = append(n.intervals, span)
	}
	for edge := range sp.wires {
		sp.connect(n, int32(edge))
	}
	return n
}

// child returns a copy of n that can be narrowed.
func (n *node) child() *node {
	c := *n
	c.options, c.arcs, c.intervals = slices.Clone(n.options), slices.Clone(n.arcs), slices.Clone(n.intervals)
	c.depth++
	return &c
}

// bytes estimates the memory that n keeps alive.
func (n *node) bytes() int64 {
	total := 200 + 4*cap(n.options) + 8*len(n.arcs) + 24*len(n.intervals) + 32*len(n.prices)
	for _, part := range n.blend {
		total += 140 + 4*(len(part.plan)+len(part.served)) + 8*(len(part.peaks)+len(part.mismatches))
	}
	return int64(total)
}

// An inletSet is the far ends of the arcs from one outlet along one edge.
type inletSet struct {
	words []uint64
	first int32
}

func (sp *space) arcsFrom(n *node, edge, outlet int32) inletSet {
	w := &sp.wires[edge]
	start := w.offset + (outlet-w.firstOutlet)*w.words
	return inletSet{n.arcs[start : start+w.words], w.firstInlet}
}

func (s inletSet) locate(inlet int32) (word *uint64, bit uint64) {
	i := uint32(inlet - s.first)
	return &s.words[i/64], 1 << (i % 64)
}

func (s inletSet) add(inlet int32) {
	word, bit := s.locate(inlet)
	*word |= bit
}

func (s inletSet) has(inlet int32) bool {
	word, bit := s.locate(inlet)
	return *word&bit != 0
}
