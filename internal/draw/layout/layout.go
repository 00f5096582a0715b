// Package layout places a directed graph in layers, by Sugiyama's method. The graph may have cycles. Flow runs
// along Y, so a caller who wants it from left to right swaps the axes. Begin with [Place].
package layout

import (
	"cmp"
	"math"
	"slices"
)

// A Point is a position, or a width and a height.
type Point struct{ X, Y float64 }

// A Node is a box, or the circle within it.
type Node struct {
	Size  Point
	Round bool
	// Centre is set by [Place].
	Centre Point
}

// An Edge joins two nodes, by their positions, or a node to itself.
type Edge struct {
	From, To int
	// Weight is 1 or more. Heavy edges are kept short, straight and with the flow.
	Weight float64
	// Label is the room that its text needs, if it has any.
	Label Point
	// Curve and LabelCentre are set by [Place]. Curve is a start, and then three points for each cubic Bézier piece.
	Curve       []Point
	LabelCentre Point
}

const (
	nodeGap, lineGap = 22.0, 12.0
	// loopReach is how far a node's edge to itself stands out.
	loopReach = 24.0
)

// A slot is a node's place in a layer, or where an edge passes through one.
type slot struct {
	node *Node // nil for an edge's
	// left and right are the room that it needs on each side of x.
	x, left, right, height float64
	layer, order           int
	up, down               []*link
}

// A link is the part of an edge between two layers.
type link struct {
	top, bottom *slot
	weight      float64
	// from and to are where it meets them.
	from, to Point
}

type drawing struct {
	layers        [][]*slot
	tops, bottoms []float64 // of the layers
}

// Place positions the nodes and edges, beginning with the first node, and returns the size of it all.
func Place(nodes []Node, edges []Edge) Point {
	g := newRanking(len(nodes), edges)
	var d drawing
	slots := make([]*slot, len(nodes))
	for _, n := range g.visited {
		slots[n] = d.add(g.ranks[n], nodes[n].Size)
		slots[n].node = &nodes[n]
	}
	chains := make([][]*link, len(edges))
	for _, i := range g.walked {
		if e := edges[i]; e.From == e.To {
			slots[e.From].right = nodes[e.From].Size.X/2 + loopReach + e.Label.X
		} else {
			chains[i] = d.chain(slots[g.arcs[i].top], slots[g.arcs[i].bottom], e)
		}
	}
	d.order()
	size := Point{d.spread(), d.stack()}
	d.attach()
	for i := range edges {
		if e := &edges[i]; e.From == e.To {
			loop(e, &nodes[e.From])
		} else if d.route(e, chains[i]); g.arcs[i].top != e.From {
			slices.Reverse(e.Curve)
		}
	}
	return size
}

func (d *drawing) add(layer int, size Point) *slot {
	for len(d.layers) <= layer {
		d.layers = append(d.layers, nil)
	}
	s := &slot{left: size.X / 2, right: size.X / 2, height: size.Y, layer: layer, order: len(d.layers[layer])}
	d.layers[layer] = append(d.layers[layer], s)
	return s
}

// labelled returns which of an edge's links ends at its label. That is an odd layer, where there are no nodes.
func labelled(links int) int { return (links - 1) / 2 &^ 1 }

func (d *drawing) chain(top, bottom *slot, e Edge) []*link {
	links := make([]*link, bottom.layer-top.layer)
	for i := range links {
		next := bottom
		if i < len(links)-1 {
			if next = d.add(top.layer+1, Point{}); i == labelled(len(links)) {
				next.right, next.height = e.Label.X, e.Label.Y
			}
		}
		links[i] = &link{top: top, bottom: next, weight: e.Weight}
		top.down, next.up, top = append(top.down, links[i]), append(next.up, links[i]), next
	}
	return links
}

// stack gives each layer its height, with more room after it where edges have far to go sideways.
func (d *drawing) stack() (height float64) {
	for _, layer := range d.layers {
		tallest, gap := 0.0, 0.0
		for _, s := range layer {
			tallest = max(tallest, s.height)
			for _, l := range s.down {
				gap = max(gap, min(26+math.Abs(l.bottom.x-s.x)/6, 110))
			}
		}
		d.tops, d.bottoms = append(d.tops, height), append(d.bottoms, height+tallest)
		for _, s := range layer {
			if s.node != nil {
				s.node.Centre = Point{s.x, height + tallest/2}
			}
		}
		height += tallest + gap
	}
	return height
}

// attach spreads the links of each side of a node along it, in the order of their other ends.
func (d *drawing) attach() {
	for i, layer := range d.layers {
		for _, s := range layer {
			slices.SortStableFunc(s.up, func(a, b *link) int { return cmp.Compare(a.top.x, b.top.x) })
			slices.SortStableFunc(s.down, func(a, b *link) int { return cmp.Compare(a.bottom.x, b.bottom.x) })
			middle := (d.tops[i] + d.bottoms[i]) / 2
			for j, l := range s.up {
				across, out := s.port(j, len(s.up))
				l.to = Point{s.x + across, middle - out}
			}
			for j, l := range s.down {
				across, out := s.port(j, len(s.down))
				l.from = Point{s.x + across, middle + out}
			}
		}
	}
}

// port returns where one of so many links meets the slot's outline, from its centre.
func (s *slot) port(i, of int) (across, out float64) {
	if s.node == nil {
		return 0, 0
	}
	size := s.node.Size
	if across = (float64(i) - float64(of-1)/2) * min(14, 0.9*size.X/float64(of)); s.node.Round {
		return across, math.Sqrt(size.X*size.X/4 - across*across)
	}
	return across, size.Y / 2
}

// route runs straight through layers and bends only between them, so it crosses no node.
func (d *drawing) route(e *Edge, links []*link) {
	e.Curve = []Point{links[0].from}
	straight := func(to Point) {
		if from := e.Curve[len(e.Curve)-1]; to.Y > from.Y {
			e.Curve = append(e.Curve, Point{from.X, (2*from.Y + to.Y) / 3}, Point{to.X, (from.Y + 2*to.Y) / 3}, to)
		}
	}
	for i, l := range links {
		top, bottom := d.bottoms[l.top.layer], d.tops[l.bottom.layer]
		if l.top.node != nil { // room for an arrowhead
			top += 7
		}
		if l.bottom.node != nil {
			bottom -= 7
		}
		straight(Point{l.from.X, top})
		e.Curve = append(e.Curve, Point{l.from.X, (top + bottom) / 2}, Point{l.to.X, (top + bottom) / 2}, Point{l.to.X, bottom})
		if i == labelled(len(links)) {
			e.LabelCentre = Point{l.to.X + e.Label.X/2, l.to.Y}
		}
	}
	straight(links[len(links)-1].to)
}

func loop(e *Edge, n *Node) {
	x, y, spread := n.Centre.X+n.Size.X/2, n.Centre.Y, n.Size.Y/5
	e.Curve = []Point{{x, y - spread}, {x + loopReach*4/3, y - 2*spread}, {x + loopReach*4/3, y + 2*spread}, {x, y + spread}}
	e.LabelCentre = Point{x + loopReach + e.Label.X/2, y}
}
