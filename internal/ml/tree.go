package ml

import (
	"math"
	"slices"

	"github.com/weir/weir/internal/matrix"
)

// TreeSettings say when a leaf splits.
type TreeSettings struct {
	// Grace is the rows between a leaf's attempts.
	Grace int
	// Delta is the chance of a wrong choice, and Tie the bound below which either of two features will do.
	Delta, Tie float64
	MostLeaves int
}

// A Tree is Domingos and Hulten's Hoeffding tree. A leaf answers by its commonest class or by naive Bayes,
// whichever has been right more often there. Its Aside is the class's probability.
//
// Its statistics are divided into stripes of features, which [Block.Divide] may update and search side
// by side, as in the vertical Hoeffding tree. The results do not depend on that.
type Tree struct {
	// Nodes has the root first.
	Nodes     []Node `json:"nodes"`
	settings  TreeSettings
	width     int
	gaussians int
	visits    visits
}

// A Node is a branch or a leaf.
type Node struct {
	// A branch sends a row to the node Left if its feature is at most the threshold, and otherwise to the next one.
	Feature   int     `json:"feature,omitempty"`
	Threshold float64 `json:"threshold,omitempty"`
	Left      int     `json:"left,omitempty"`

	// Counts is by class, and includes the share that a leaf has from its parent.
	Counts []float64 `json:"counts,omitempty"`
	// Spreads is by class and then by feature. It is empty for a class that has not come here.
	Spreads [][]Spread `json:"spreads,omitempty"`
	// Waited counts the rows since it last tried to split.
	Waited int `json:"waited,omitempty"`
	// Lead is how many more rows the commonest class has been right for than naive Bayes.
	Lead int `json:"lead,omitempty"`
}

// NewTree returns a tree of one leaf.
func NewTree(width int, settings TreeSettings) *Tree {
	return &Tree{Nodes: make([]Node, 1), settings: settings, width: width}
}

func (t *Tree) leafOf(x []float64) (i int) {
	for n := &t.Nodes[0]; n.Left != 0; n = &t.Nodes[i] {
		if i = n.Left; x[n.Feature] > n.Threshold {
			i++
		}
	}
	return i
}

// stripes is how many parts the features are in, and stripe returns one.
func (t *Tree) stripes() int { return min(16, (t.width+3)/4) }

func (t *Tree) stripe(s int) (from, to int) {
	return s * t.width / t.stripes(), (s + 1) * t.width / t.stripes()
}

// visits describe a run of rows during which the tree keeps its shape.
type visits struct {
	leaves []int
	// starts says where each row's classes begin in counts, which are the leaf's before that row, and in each stripe's votes.
	starts []int
	counts []float64
	votes  [][]float64
}

func (v *visits) reset() {
	v.leaves, v.starts, v.counts = v.leaves[:0], append(v.starts[:0], 0), v.counts[:0]
}

func (v *visits) add(leaf int, counts []float64) {
	v.leaves, v.counts = append(v.leaves, leaf), append(v.counts, counts...)
	v.starts = append(v.starts, len(v.counts))
}

const (
	longestRun = 512
	// unmeasured is the vote of a class that has no spread at a leaf yet. With 0 it would beat every class that has.
	unmeasured = -1e6
)

// Train is as in [Model].
func (t *Tree) Train(b *Block) error {
	for from, v := 0, &t.visits; from < len(b.Y); from += len(v.leaves) {
		v.reset()
		var ripe *Node
		for i := from; i < len(b.Y) && ripe == nil && len(v.leaves) < longestRun; i++ {
			leaf := t.leafOf(b.Row(i))
			n := &t.Nodes[leaf]
			v.add(leaf, n.Counts)
			if t.count(n, int(b.Y[i])); n.Waited >= t.settings.Grace {
				ripe = n
			}
		}
		if t.vote(b, from, v, true); ripe != nil {
			t.trySplit(ripe, b)
		}
	}
	return nil
}

func (t *Tree) count(n *Node, class int) {
	for len(n.Counts) <= class {
		n.Counts, n.Spreads = append(n.Counts, 0), append(n.Spreads, nil)
	}
	if len(n.Spreads[class]) == 0 {
		n.Spreads[class] = make([]Spread, t.width)
		t.gaussians += t.width
	}
	n.Counts[class]++
	n.Waited++
}

// Score is as in [Model].
func (t *Tree) Score(b *Block) {
	for from, v := 0, new(visits); from < len(b.Answer); from += len(v.leaves) {
		v.reset()
		for i := from; i < min(len(b.Answer), from+longestRun); i++ {
			leaf := t.leafOf(b.Row(i))
			v.add(leaf, t.Nodes[leaf].Counts)
		}
		t.vote(b, from, v, false)
	}
}

func (b *Block) divide(parts, effort int, work func(part int)) {
	if b.Divide != nil {
		b.Divide(parts, effort, work)
		return
	}
	for part := range parts {
		work(part)
	}
}

// vote has each stripe weigh the classes for a run of rows, and learn from them if asked, and then answers for them.
func (t *Tree) vote(b *Block, from int, v *visits, learn bool) {
	v.votes = slices.Grow(v.votes[:0], t.stripes())[:t.stripes()]
	b.divide(t.stripes(), (len(v.counts)+8*len(v.leaves))*t.width, func(s int) {
		first, last := t.stripe(s)
		votes := v.votes[s][:0]
		for i, leaf := range v.leaves {
			x, spreads := b.Row(from + i)[first:last], t.Nodes[leaf].Spreads
			for _, ofClass := range spreads[:v.starts[i+1]-v.starts[i]] {
				if len(ofClass) == 0 || ofClass[first].Count < 2 {
					votes = append(votes, unmeasured)
					continue
				}
				vote := 0.0
				for j := range x {
					vote += ofClass[first+j].logDensity(x[j])
				}
				votes = append(votes, vote)
			}
			for j := 0; j < len(x) && learn; j++ {
				spreads[int(b.Y[from+i])][first+j].add(x[j])
			}
		}
		v.votes[s] = votes
	})
	for _, votes := range v.votes[1:] {
		matrix.AddScaled(v.votes[0], 1, votes)
	}
	for i, leaf := range v.leaves {
		n, row := &t.Nodes[leaf], from+i
		counts, votes := v.counts[v.starts[i]:v.starts[i+1]], v.votes[0][v.starts[i]:v.starts[i+1]]
		if b.Answer[row], b.Aside[row] = none, none; len(counts) == 0 {
			continue
		}
		for class, count := range counts {
			votes[class] += math.Log(count)
		}
		commonest, likeliest := greatest(counts), greatest(votes)
		if n.Lead > 0 {
			b.Answer[row], b.Aside[row] = float64(commonest), counts[commonest]/matrix.Sum(counts)
		} else {
			b.Answer[row], b.Aside[row] = float64(likeliest), probability(votes, likeliest)
		}
		if learn && commonest != likeliest && commonest == int(b.Y[row]) {
			n.Lead++
		} else if learn && commonest != likeliest && likeliest == int(b.Y[row]) {
			n.Lead--
		}
	}
}

func greatest(values []float64) int { return max(0, slices.Index(values, slices.Max(values))) }

func probability(logs []float64, of int) float64 {
	sum := 0.0
	for _, x := range logs {
		sum += math.Exp(x - logs[of])
	}
	return 1 / sum
}

// Bytes is as in [Model].
func (t *Tree) Bytes() int { return 200*len(t.Nodes) + 56*t.gaussians }

// Sound is as in [Model]. It also works out what the statistics leave implicit.
func (t *Tree) Sound(classes int) bool {
	t.gaussians = 0
	for i, n := range t.Nodes {
		if n.Left != 0 && (n.Left <= i || n.Left >= len(t.Nodes)-1 || n.Feature < 0 || n.Feature >= t.width) || len(n.Counts) > classes || len(n.Spreads) != len(n.Counts) {
			return false
		}
		for class, spreads := range n.Spreads {
			if t.gaussians += len(spreads); len(spreads) != 0 && len(spreads) != t.width || n.Counts[class] < 0 {
				return false
			}
			for j := range spreads {
				if !spreads[j].sound() {
					return false
				}
				spreads[j].settle()
			}
		}
	}
	return len(t.Nodes) > 0
}
