package layout_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/weir/weir/internal/draw/layout"
)

// within reports whether a point is in a box that has grown by a margin.
func within(p, centre, size layout.Point, margin float64) bool {
	return math.Abs(p.X-centre.X) < size.X/2+margin && math.Abs(p.Y-centre.Y) < size.Y/2+margin
}

func TestNothingOverlaps(t *testing.T) {
	for seed := range uint64(150) {
		r := rand.New(rand.NewPCG(seed, 0))
		nodes, edges := make([]layout.Node, 1+r.IntN(12)), make([]layout.Edge, r.IntN(20))
		for i := range nodes {
			nodes[i].Size = layout.Point{X: 10 + 100*r.Float64(), Y: 30 + 40*r.Float64()}
		}
		for i := range edges {
			if edges[i] = (layout.Edge{From: r.IntN(len(nodes)), To: r.IntN(len(nodes)), Weight: float64(1 + r.IntN(3))}); seed%2 == 0 {
				edges[i].Label = layout.Point{X: 30, Y: 20}
			}
		}
		size := layout.Place(nodes, edges)
		for i, n := range nodes {
			if !within(n.Centre, layout.Point{X: size.X / 2, Y: size.Y / 2}, layout.Point{X: size.X - n.Size.X, Y: size.Y - n.Size.Y}, 0.01) {
				t.Fatalf("seed %d: %v is outside %v", seed, n, size)
			}
			for _, other := range nodes[:i] {
				if within(other.Centre, n.Centre, layout.Point{X: n.Size.X + other.Size.X, Y: n.Size.Y + other.Size.Y}, 10) {
					t.Fatalf("seed %d: %v and %v overlap", seed, n, other)
				}
			}
			for _, e := range edges {
				if within(e.Curve[0], n.Centre, n.Size, 0.01) != (e.From == i) || within(e.Curve[len(e.Curve)-1], n.Centre, n.Size, 0.01) != (e.To == i) {
					t.Fatalf("seed %d: %v does not join its nodes", seed, e)
				}
				for j := 1; j < len(e.Curve); j++ {
					if a, b := e.Curve[j-1], e.Curve[j]; within(layout.Point{X: (a.X + b.X) / 2, Y: (a.Y + b.Y) / 2}, n.Centre, n.Size, -0.01) {
						t.Fatalf("seed %d: %v crosses %v", seed, e, n)
					}
				}
				if e.Label.X > 0 && within(e.LabelCentre, n.Centre, n.Size, 9) {
					t.Fatalf("seed %d: the label of %v is on %v", seed, e, n)
				}
			}
		}
	}
}

func TestAWayBackStandsBesideItsLoop(t *testing.T) {
	nodes := make([]layout.Node, 6)
	var edges []layout.Edge
	for _, ends := range [][2]int{{0, 1}, {1, 2}, {2, 3}, {3, 4}, {4, 1}, {3, 5}} {
		edges = append(edges, layout.Edge{From: ends[0], To: ends[1], Weight: 1})
	}
	layout.Place(nodes, edges)
	if y := func(n int) float64 { return nodes[n].Centre.Y }; !(y(0) < y(1) && y(1) < y(2) && y(2) == y(4) && y(4) < y(3) && y(3) < y(5)) {
		t.Error(nodes)
	}
}
