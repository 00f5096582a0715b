package ml

import (
	"math"
	"slices"

	"github.com/weir/weir/internal/matrix"
)

// Birch is the tree of clustering features of Zhang, Ramakrishnan and Livny. A row joins the cluster that the tree leads
// to if that then stays within a radius, and otherwise begins one. Its answer is the nearest cluster, and its Aside the distance.
type Birch struct {
	Root []*Summary `json:"root"`
	// Radius grows whenever there are too many clusters.
	Radius float64 `json:"radius"`
	// Named counts the clusters that there have been.
	Named                  int `json:"named"`
	width, branching, most int
	clusters               []*Summary
}

// A Summary describes the rows of a cluster, or of all those below it.
type Summary struct {
	Size    float64    `json:"size"`
	Center  []float64  `json:"center"`
	Squares float64    `json:"squares"` // of the rows' distances from the center
	Cluster int        `json:"cluster,omitempty"`
	Below   []*Summary `json:"below,omitempty"`
}

// NewBirch returns an empty tree, which will hold at most so many clusters.
func NewBirch(width int, radius float64, branching, most int) *Birch {
	return &Birch{Radius: radius, width: width, branching: branching, most: most}
}

// joined returns what Squares would be with other's rows too.
func (s *Summary) joined(other *Summary) float64 {
	return s.Squares + other.Squares + distance(s.Center, other.Center, math.Inf(1))*s.Size*other.Size/(s.Size+other.Size)
}

func (s *Summary) join(other *Summary) {
	s.Squares, s.Size = s.joined(other), s.Size+other.Size
	for j, x := range other.Center {
		s.Center[j] += (x - s.Center[j]) * other.Size / s.Size
	}
}

func closest(among []*Summary, x []float64) (nearest int, least float64) {
	least = math.Inf(1)
	for i, s := range among {
		if d := distance(s.Center, x, least); d < least {
			nearest, least = i, d
		}
	}
	return nearest, least
}

// insert puts some rows below a node's entries. It returns the entries, and the cluster that has the rows.
func (t *Birch) insert(node []*Summary, rows *Summary) ([]*Summary, *Summary) {
	if len(node) > 0 {
		i, _ := closest(node, rows.Center)
		if s := node[i]; s.Below != nil {
			var home *Summary
			if s.Below, home = t.insert(s.Below, rows); len(s.Below) > t.branching {
				halves := t.split(s.Below)
				node[i] = halves[0]
				return append(node, halves[1]), home
			}
			s.join(rows)
			return node, home
		} else if s.joined(rows) <= t.Radius*t.Radius*(s.Size+rows.Size) {
			s.join(rows)
			return node, s
		}
	}
	t.clusters = append(t.clusters, &Summary{Size: rows.Size, Center: slices.Clone(rows.Center), Squares: rows.Squares, Cluster: rows.Cluster})
	return append(node, t.clusters[len(t.clusters)-1]), t.clusters[len(t.clusters)-1]
}

// split divides entries between the two that are furthest apart.
func (t *Birch) split(node []*Summary) []*Summary {
	seeds, furthest := node[:2], 0.0
	for i, a := range node {
		for _, b := range node[i+1:] {
			if d := distance(a.Center, b.Center, math.Inf(1)); d > furthest {
				seeds, furthest = []*Summary{a, b}, d
			}
		}
	}
	halves := []*Summary{{Center: make([]float64, t.width)}, {Center: make([]float64, t.width)}}
	for _, s := range node {
		side, _ := closest(seeds, s.Center)
		if s == seeds[1] {
			side = 1
		}
		halves[side].join(s)
		halves[side].Below = append(halves[side].Below, s)
	}
	return halves
}

func (t *Birch) add(rows *Summary) (home *Summary) {
	if t.Root, home = t.insert(t.Root, rows); len(t.Root) > t.branching {
		t.Root = t.split(t.Root)
	}
	return home
}

// shrink makes the tree again from its clusters, with a wider radius, until there is room. Where two join, the older keeps its number.
func (t *Birch) shrink() {
	for len(t.clusters) > t.most*3/4+1 || len(t.clusters) > t.most {
		old := t.clusters
		t.Root, t.clusters, t.Radius = nil, nil, t.Radius*1.25
		for _, s := range old {
			t.add(s)
		}
	}
}

func (t *Birch) answer(b *Block, i int) {
	if b.Answer[i], b.Aside[i] = none, none; len(t.clusters) > 0 {
		nearest, least := closest(t.clusters, b.Row(i))
		b.Answer[i], b.Aside[i] = float64(t.clusters[nearest].Cluster), math.Sqrt(least)
	}
}

// Train is as in [Model]. A row that begins a cluster is answered with that, and with its distance from the others.
func (t *Birch) Train(b *Block) error {
	for i := range b.Answer {
		if t.answer(b, i); t.add(&Summary{Size: 1, Center: b.Row(i), Cluster: t.Named}).Cluster == t.Named {
			b.Answer[i] = float64(t.Named)
			t.Named++
		}
		if len(t.clusters) > t.most {
			t.shrink()
		}
	}
	return nil
}

// Score is as in [Model].
func (t *Birch) Score(b *Block) {
	for i := range b.Answer {
		t.answer(b, i)
	}
}

// Bytes is as in [Model].
func (t *Birch) Bytes() int { return len(t.clusters) * (112 + 9*t.width) }

// Sound is as in [Model]. It also lists the clusters.
func (t *Birch) Sound(int) bool {
	t.clusters = nil
	var unsound func(*Summary) bool
	unsound = func(s *Summary) bool {
		if s == nil || len(s.Center) != t.width || !matrix.Usable(s.Center...) || s.Size < 1 || s.Size > mostRows || s.Squares > mostSquares || s.Cluster < 0 || s.Cluster >= t.Named {
			return true
		} else if len(s.Below) == 0 {
			s.Below, t.clusters = nil, append(t.clusters, s)
		}
		return slices.ContainsFunc(s.Below, unsound)
	}
	if slices.ContainsFunc(t.Root, unsound) {
		return false
	}
	slices.SortFunc(t.clusters, func(a, b *Summary) int { return a.Cluster - b.Cluster })
	return t.Radius > 0
}
