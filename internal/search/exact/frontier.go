package exact

import "container/heap"

// A frontier holds the open nodes, and gives out the one of least bound. Once they fill most of its memory,
// it gives out the newest instead, so that the search goes depth first. When that fills the rest, it forgets nodes.
type frontier struct {
	open      openNodes
	overflow  []*node // a stack
	spare     int64   // bytes
	reserve   int64   // the part of its memory that only the overflow may use
	forgotten float64 // the least bound of the nodes that did not fit
}

func newFrontier(bytes int64) frontier {
	return frontier{spare: bytes, reserve: bytes / 4, forgotten: infinity()}
}

func (f *frontier) push(n *node) {
	switch size := n.bytes(); {
	case size > f.spare && len(f.open)+len(f.overflow) > 0:
		lower(&f.forgotten, n.bound)
		return
	case size > f.spare-f.reserve && len(f.open) > 0:
		f.overflow = append(f.overflow, n)
	default:
		heap.Push(&f.open, n)
	}
	f.spare -= n.bytes()
}

func (f *frontier) next() *node {
	switch {
	case len(f.overflow) > 0:
		return f.overflow[len(f.overflow)-1]
	case len(f.open) > 0:
		return f.open[0]
	}
	return nil
}

func (f *frontier) pop() *node {
	n := f.next()
	if f.spare += n.bytes(); len(f.overflow) > 0 {
		return popLast(&f.overflow)
	}
	return heap.Pop(&f.open).(*node)
}

// holdsBelow discards nodes until the next one has a bound below cutoff, and reports whether there is one.
func (f *frontier) holdsBelow(cutoff float64) bool {
	for n := f.next(); n != nil; n = f.next() {
		if n.bound < cutoff {
			return true
		}
		f.pop()
	}
	return false
}

// leastBound includes the forgotten nodes. It is +Inf if there are none of any kind.
func (f *frontier) leastBound() float64 {
	bound := f.forgotten
	if len(f.open) > 0 {
		lower(&bound, f.open[0].bound)
	}
	for _, n := range f.overflow {
		lower(&bound, n.bound)
	}
	return bound
}

func popLast(nodes *[]*node) *node {
	last := len(*nodes) - 1
	n := (*nodes)[last]
	(*nodes)[last], *nodes = nil, (*nodes)[:last]
	return n
}

// openNodes is a heap with the least bound on top, and of equal bounds the deepest.
type openNodes []*node

func (h openNodes) Len() int      { return len(h) }
func (h openNodes) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *openNodes) Push(n any)   { *h = append(*h, n.(*node)) }
func (h *openNodes) Pop() any     { return popLast((*[]*node)(h)) }
func (h openNodes) Less(i, j int) bool {
	return h[i].bound < h[j].bound || h[i].bound == h[j].bound && h[i].depth > h[j].depth
}
