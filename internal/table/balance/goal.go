package balance

import (
	"cmp"
	"math"
	"slices"
)

var defaultSlight = vec{bytes: 1 << 20, load: 10}

// An aim is what one node should hold. share, low and high are of the measure that is evened.
type aim struct {
	share, low, high float64
	stiffness        float64 // the cost of the square of a distance from the share
	most             vec
	leaving          bool
}

// A goal is what all nodes should hold.
type goal struct {
	aims []aim
	by   int // the measure that is evened
	per  vec // one over a live node's mean holding, which makes amounts comparable
}

// fairGoal evens load, or bytes if the table is nearly idle, or nothing if it is small too.
func (t *table) fairGoal() *goal {
	g := &goal{aims: make([]aim, len(t.Nodes)), by: load}
	live := float64(max(1, len(t.takers)))
	for k, total := range t.movable.or(vec{1, 1}) {
		g.per[k] = live / total
	}
	slight := t.Slight.vec().or(defaultSlight)
	if t.movable[load] < slight[load]*live {
		g.by = bytes
	}
	for n, node := range t.Nodes {
		g.aims[n] = aim{high: math.Inf(1), most: unlimited, leaving: node.Draining && !node.Down}
	}
	for i, share := range t.shares(g.by) {
		a := &g.aims[t.takers[i]]
		a.share, a.most = share, t.most[t.takers[i]]
		a.stiffness = g.per[g.by] / max(share, 1e-6/g.per[g.by])
		if t.movable[g.by] >= slight[g.by]*live {
			// The margin lets in a node that is off by exactly the tolerance.
			a.low, a.high = share*(1-t.Tolerance-1e-12), share*(1+t.Tolerance+1e-12)
		}
	}
	return g
}

// shares divides a measure among the live nodes, in proportion to their limits. A node without one counts
// as the largest, and such nodes take what would bring the others too near to theirs.
func (t *table) shares(k int) []float64 {
	var limits, largest, open float64
	for _, n := range t.takers {
		if most := t.most[n][k]; math.IsInf(most, 1) {
			open++
		} else {
			limits, largest = limits+most, max(largest, most)
		}
	}
	use := 0.0
	if limits > 0 {
		if use = t.movable[k] / (limits + open*largest); open > 0 {
			use = min(use, 1/(1+t.Tolerance))
		}
	}
	shares := make([]float64, len(t.takers))
	for i, n := range t.takers {
		if shares[i] = use * t.most[n][k]; math.IsInf(t.most[n][k], 1) {
			shares[i] = (t.movable[k] - use*limits) / open
		}
	}
	return shares
}

func (g *goal) clone() *goal {
	c := *g
	c.aims = slices.Clone(g.aims)
	return &c
}

// limitsOnly returns the goal without its demand for balance.
func (g *goal) limitsOnly() *goal {
	g = g.clone()
	for n := range g.aims {
		g.aims[n].low, g.aims[n].high = 0, math.Inf(1)
	}
	return g
}

// top is the most that a live node may end with.
func (g *goal) top(n int) vec {
	most := g.aims[n].most
	most[g.by] = min(most[g.by], g.aims[n].high)
	return most
}

// outside tells how far a holding is beyond the tolerance.
func (g *goal) outside(n int, h holding) float64 {
	a, x := &g.aims[n], h.vec[g.by]
	return positive(x-a.high) + positive(a.low-x)
}

// positive is max(0, x), without the care for NaN that makes that slow.
func positive(x float64) float64 {
	if x > 0 {
		return x
	}
	return 0
}

// attainable relaxes a goal that plainly cannot be met, so that no moves are spent on chasing it.
func (t *table) attainable(fair *goal, owner []int) *goal {
	g := fair.clone()
	overrun := g.by == load && t.overrun(load)
	t.isolate(g, owner, overrun)
	if overrun {
		// Too much load is better shared than left where it is. Too many bytes are not: a disk would fill.
		for _, n := range t.takers {
			g.aims[n].most[load] = max(g.aims[n].most[load], g.aims[n].high)
		}
	}
	return g
}

// overrun reports whether a measure is too much for the live nodes together, or in one piece for each of them.
func (t *table) overrun(k int) bool {
	together, largest := t.limits(k)
	_, size := t.heaviest(k)
	return t.movable[k] > together || size > largest
}

// isolate gives a node of its own to each piece that is too heavy for any share, and shares out the rest anew.
// The others' tolerance stays as wide as it was, since small differences do not matter beside such a piece.
func (t *table) isolate(g *goal, owner []int, overrun bool) {
	rest := slices.Clone(t.takers)
	slices.SortStableFunc(rest, func(a, b int) int { return cmp.Compare(g.aims[b].share, g.aims[a].share) })
	if len(rest) < 2 {
		return
	}
	var heavy []int
	for i := range owner {
		if t.piece(i)[g.by] > g.aims[rest[0]].high && !t.stuck(i) {
			heavy = append(heavy, i)
		}
	}
	if heavy == nil {
		return
	}
	slices.SortStableFunc(heavy, func(a, b int) int { return cmp.Compare(t.piece(b)[g.by], t.piece(a)[g.by]) })
	heavy = heavy[:min(len(heavy), len(rest)-1)]
	hosts := func(n int) bool { return slices.ContainsFunc(heavy, func(i int) bool { return owner[i] == n }) }
	left, shares, slack := t.movable[g.by], t.movable[g.by], 0.0
	for _, i := range heavy {
		// It stays where it is, unless it is over a limit there, or a node is larger by more than the tolerance.
		suits := func(n int) bool {
			most := g.aims[n].most
			if overrun {
				most[load] = math.Inf(1)
			}
			return t.piece(i).within(most) && g.aims[n].high >= g.aims[rest[0]].share
		}
		at := slices.Index(rest, owner[i])
		if at < 0 || !suits(owner[i]) {
			if at = slices.IndexFunc(rest, func(n int) bool { return suits(n) && !hosts(n) }); at < 0 {
				at = slices.IndexFunc(rest, suits)
			}
		}
		if at < 0 {
			continue
		}
		a, size := &g.aims[rest[at]], t.piece(i)[g.by]
		left, shares, slack = left-size, shares-a.share, slack+size*t.Tolerance
		a.share, a.low, a.high = size, 0, size*(1+t.Tolerance)
		rest = slices.Delete(rest, at, at+1)
	}
	for _, n := range rest {
		a := &g.aims[n]
		part, width := a.share/max(shares, a.share), a.high-a.share
		a.share, a.low, a.high = part*left, part*(left-slack)-width, part*left+width
	}
}
