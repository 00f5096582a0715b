package layout

import (
	"cmp"
	"math"
	"slices"
)

// An arc is an edge, turned if need be so that there are no cycles.
type arc struct{ top, bottom int }

// A ranking gives each node its layer.
type ranking struct {
	edges []Edge
	arcs  []arc
	// touching has each node's edges that have an arc so far.
	touching [][]int
	// visited and walked are the nodes and edges in the order of a depth-first walk, which keeps branches together.
	visited, walked []int
	ranks           []int
}

func newRanking(nodes int, edges []Edge) *ranking {
	g := &ranking{edges: edges, arcs: make([]arc, len(edges)), touching: make([][]int, nodes), ranks: make([]int, nodes)}
	g.walk()
	for _, i := range g.byClaim() {
		if e := edges[i]; e.From != e.To {
			if g.arcs[i] = (arc{e.From, e.To}); g.leads(e.To, e.From, -1) || e.To == 0 {
				g.arcs[i] = arc{e.To, e.From}
			}
			g.touching[e.From], g.touching[e.To] = append(g.touching[e.From], i), append(g.touching[e.To], i)
		}
	}
	for _, n := range slices.Backward(g.visited) {
		g.turnBack(n)
	}
	g.rank()
	if slices.ContainsFunc(edges, func(e Edge) bool { return e.Label != Point{} }) {
		for n := range g.ranks {
			g.ranks[n] *= 2
		}
	}
	return g
}

func (g *ranking) walk() {
	out, seen := make([][]int, len(g.ranks)), make([]bool, len(g.ranks))
	for i, e := range g.edges {
		out[e.From] = append(out[e.From], i)
	}
	var visit func(n int)
	visit = func(n int) {
		if !seen[n] {
			seen[n], g.visited = true, append(g.visited, n)
			for _, i := range out[n] {
				g.walked = append(g.walked, i)
				visit(g.edges[i].To)
			}
		}
	}
	for n := range out {
		visit(n)
	}
}

// byClaim sorts the edges by their claim to run with the flow. First come those of a tree from the first node, grown
// by the heaviest edge, or breadth first. Of the others, one that leads to near the root is likeliest to close a loop.
func (g *ranking) byClaim() (claims []int) {
	depth := make([]int, len(g.ranks)) // from 1, once in the tree
	rest := slices.Clone(g.walked)
	for root := range depth {
		for depth[root] = max(depth[root], 1); ; {
			best, at := Edge{}, -1
			for j, i := range rest {
				if e := g.edges[i]; depth[e.From] > 0 && depth[e.To] == 0 && cmp.Or(cmp.Compare(e.Weight, best.Weight), depth[best.From]-depth[e.From]) > 0 {
					best, at = e, j
				}
			}
			if at < 0 {
				break
			}
			depth[best.To], claims = depth[best.From]+1, append(claims, rest[at])
			rest = slices.Delete(rest, at, at+1)
		}
	}
	slices.SortStableFunc(rest, func(a, b int) int {
		return cmp.Or(cmp.Compare(g.edges[b].Weight, g.edges[a].Weight), depth[g.edges[b].To]-depth[g.edges[a].To])
	})
	return append(claims, rest...)
}

// leads reports whether arcs lead from one node to another, without one of them.
func (g *ranking) leads(from, to, without int) bool {
	seen := make([]bool, len(g.ranks))
	for pending := []int{from}; len(pending) > 0 && !seen[to]; pending = pending[1:] {
		for _, i := range g.touching[pending[0]] {
			if a := g.arcs[i]; i != without && a.top == pending[0] && !seen[a.bottom] {
				seen[a.bottom], pending = true, append(pending, a.bottom)
			}
		}
	}
	return seen[to]
}

// turnBack sets a node that only leads back beside the loop that it closes, rather than after its end.
func (g *ranking) turnBack(n int) {
	var in []int
	for _, i := range g.touching[n] {
		if g.edges[i].To == n {
			in = append(in, i)
		} else if g.arcs[i].top == n {
			return
		}
	}
	if len(in) == len(g.touching[n]) {
		return
	}
	for _, i := range in {
		if from := g.edges[i].From; g.arcs[i].top == from && from != 0 && !g.leads(from, n, i) {
			g.arcs[i] = arc{n, from}
		}
	}
}

// rank puts each node as early as it can be, and then moves each to where its edges are shortest.
func (g *ranking) rank() {
	var sorted []int
	done := make([]bool, len(g.ranks))
	var place func(n int)
	place = func(n int) {
		if done[n] {
			return
		}
		for _, i := range g.touching[n] {
			if above := g.arcs[i].top; above != n {
				place(above)
				g.ranks[n] = max(g.ranks[n], g.ranks[above]+1)
			}
		}
		done[n], sorted = true, append(sorted, n)
	}
	for n := range g.ranks {
		place(n)
	}
	for range 8 {
		for _, n := range slices.Backward(sorted) {
			g.settle(n)
		}
	}
}

func (g *ranking) settle(n int) {
	first, last, pull := 0, math.MaxInt, 0.0
	for _, i := range g.touching[n] {
		if a := g.arcs[i]; a.top == n {
			last, pull = min(last, g.ranks[a.bottom]-1), pull+g.edges[i].Weight
		} else {
			first, pull = max(first, g.ranks[a.top]+1), pull-g.edges[i].Weight
		}
	}
	switch {
	case last == math.MaxInt || pull < 0:
		g.ranks[n] = first
	case pull > 0:
		g.ranks[n] = last
	default:
		g.ranks[n] = (first + last) / 2
	}
}
