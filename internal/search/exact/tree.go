package exact

import "container/heap"

const (
	// strongTrials is how many splits of a node are tried before one is kept.
	strongTrials = 3
	// openBudgetBytes is the memory for open nodes, beyond which the search goes depth first.
	openBudgetBytes = 256 << 20
)

// A tree searches below a node. It takes the open node of least bound, and plunges
// from it for as long as the better side stays competitive, since plans lie deep.
type tree struct {
	*solver
	trials      int
	budgetBytes int
	// proceed is called before each node is split, and ends the search by returning false.
	proceed func(*node) bool

	open      openNodes
	openBytes int
	overflow  []*node // a stack of the nodes that came when open was full; it is emptied first
}

// search returns the least bound of the nodes left open, or +Inf if it closed them all.
// The root must have been tightened, and is not changed.
func (t *tree) search(root *node) float64 {
	t.push(root)
	for plunges := 0; len(t.open)+len(t.overflow) > 0; plunges++ {
		if !t.plunge(t.pop(), plunges%8 == 0) {
			break
		}
	}
	bound := t.open.leastBound()
	for _, n := range t.overflow {
		lower(&bound, n.bound)
	}
	return bound
}

// plunge follows the better side from n, to the bottom if asked. It reports whether to go on.
func (t *tree) plunge(n *node, toBottom bool) bool {
	for n != nil && n.bound < t.cutoff() {
		if t.cancelled() || !t.proceed(n) {
			t.push(n)
			return false
		}
		sides := t.brancher.branch(n, t.trials)
		better, worse := sides[0], sides[1]
		if better == nil || worse != nil && worse.bound < better.bound {
			better, worse = worse, better
		}
		if worse != nil {
			t.push(worse)
		}
		if n = better; n != nil && !toBottom && !t.competitive(n) {
			t.push(n)
			break
		}
	}
	return true
}

func (t *tree) competitive(n *node) bool {
	least := t.open.leastBound()
	return n.bound <= least || n.bound-least <= 0.25*min(t.cutoff()-least, 0.1*n.bound)
}

func (t *tree) push(n *node) {
	if t.openBytes >= t.budgetBytes {
		t.overflow = append(t.overflow, n)
		return
	}
	t.openBytes += n.bytes()
	heap.Push(&t.open, n)
}

func (t *tree) pop() *node {
	if len(t.overflow) > 0 {
		return popLast(&t.overflow)
	}
	n := heap.Pop(&t.open).(*node)
	t.openBytes -= n.bytes()
	return n
}

func popLast(nodes *[]*node) *node {
	last := len(*nodes) - 1
	n := (*nodes)[last]
	(*nodes)[last], *nodes = nil, (*nodes)[:last]
	return n
}

// openNodes is a heap with the least bound on top, and of equal bounds the deepest.
type openNodes []*node

func (h openNodes) leastBound() float64 {
	if len(h) == 0 {
		return infinity()
	}
	return h[0].bound
}

func (h openNodes) Len() int      { return len(h) }
func (h openNodes) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *openNodes) Push(n any)   { *h = append(*h, n.(*node)) }
func (h *openNodes) Pop() any     { return popLast((*[]*node)(h)) }

func (h openNodes) Less(i, j int) bool {
	return h[i].bound < h[j].bound || h[i].bound == h[j].bound && h[i].depth > h[j].depth
}
