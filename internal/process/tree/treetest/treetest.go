// Package treetest makes random process trees for tests, and judges sequences by plain definitions that share
// nothing with the miners or with conformance checking.
package treetest

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/weir/weir/internal/process/petri"
	"github.com/weir/weir/internal/process/tree"
)

// Random returns a tree over the first letters, each used once. Unless it is wild, it is one that the inductive miner
// must find again: it is in normal form, has no skips, and no loop's body starts and ends with one activity.
func Random(r *rand.Rand, activities int, wild bool) *tree.Node {
	letters := r.Perm(activities)
	var grow func(letters []int) *tree.Node
	grow = func(letters []int) *tree.Node {
		if len(letters) == 0 {
			return tree.Nothing()
		} else if len(letters) == 1 && (!wild || r.IntN(3) > 0) {
			return tree.Leaf(string(rune('a' + letters[0])))
		}
		if wild {
			at := r.IntN(len(letters) + 1)
			return &tree.Node{Operator: tree.Sequence + tree.Operator(r.IntN(5)), Children: []*tree.Node{grow(letters[:at]), grow(letters[at:])}}
		}
		op, at := tree.Sequence+tree.Operator(r.IntN(4)), 1+r.IntN(len(letters)-1)
		if op != tree.Loop {
			return tree.New(op, grow(letters[:at]), grow(letters[at:]))
		} else if at < 2 {
			return grow(letters)
		}
		return tree.New(op, tree.New(tree.Sequence, grow(letters[:at/2]), grow(letters[at/2:at])), grow(letters[at:]))
	}
	return grow(letters)
}

// Play returns a sequence that the tree accepts.
func Play(r *rand.Rand, n *tree.Node) (trace []string) {
	switch n.Operator {
	case tree.Step:
		return []string{n.Label}
	case tree.Sequence:
		for _, c := range n.Children {
			trace = append(trace, Play(r, c)...)
		}
	case tree.Choice:
		return Play(r, n.Children[r.IntN(len(n.Children))])
	case tree.Loop:
		for trace = Play(r, n.Children[0]); r.IntN(3) == 0; {
			trace = slices.Concat(trace, Play(r, n.Children[1+r.IntN(len(n.Children)-1)]), Play(r, n.Children[0]))
		}
	case tree.Parallel, tree.Any:
		for i, at := range r.Perm(len(n.Children)) {
			if n.Operator == tree.Parallel || i == 0 || r.IntN(2) == 0 {
				trace = interleave(r, trace, Play(r, n.Children[at]))
			}
		}
	}
	return trace
}

func interleave(r *rand.Rand, a, b []string) (both []string) {
	for len(a) > 0 && len(b) > 0 {
		if r.IntN(2) == 0 {
			a, b = b, a
		}
		both, a = append(both, a[0]), a[1:]
	}
	return slices.Concat(both, a, b)
}

// Accepts judges a sequence by the meaning of each operator. No activity may be in the tree twice.
func Accepts(n *tree.Node, trace []string) bool { return verdicts{}.accepts(n, trace) }

type question struct {
	node  *tree.Node
	trace string
}

// verdicts are remembered, since nested loops ask the same again and again.
type verdicts map[question]bool

func (v verdicts) accepts(n *tree.Node, trace []string) bool {
	q := question{n, strings.Join(trace, "\x00")}
	if _, known := v[q]; !known {
		v[q] = v.judge(n, trace)
	}
	return v[q]
}

func (v verdicts) judge(n *tree.Node, trace []string) bool {
	switch n.Operator {
	case tree.Skip:
		return len(trace) == 0
	case tree.Step:
		return len(trace) == 1 && trace[0] == n.Label
	case tree.Choice:
		return slices.ContainsFunc(n.Children, func(c *tree.Node) bool { return v.accepts(c, trace) })
	case tree.Loop:
		return v.acceptsRounds(n, trace)
	}
	var inTurn []string
	ran := 0
	for _, c := range n.Children {
		own := slices.DeleteFunc(slices.Clone(trace), func(label string) bool { return !has(c, label) })
		if inTurn = append(inTurn, own...); v.accepts(c, own) {
			ran++
		} else if n.Operator != tree.Any || len(own) > 0 {
			return false
		}
	}
	return ran > 0 && len(inTurn) == len(trace) && (n.Operator != tree.Sequence || slices.Equal(inTurn, trace))
}

func has(n *tree.Node, label string) bool {
	return n.Label == label || slices.ContainsFunc(n.Children, func(c *tree.Node) bool { return has(c, label) })
}

func (v verdicts) acceptsRounds(n *tree.Node, trace []string) bool {
	halves := [2]*tree.Node{n.Children[0], {Operator: tree.Choice, Children: n.Children[1:]}}
	seen := map[[2]int]bool{}
	var from func(at, half int) bool
	from = func(at, half int) bool {
		if half == 1 && at == len(trace) {
			return true
		} else if seen[[2]int{at, half}] {
			return false
		}
		seen[[2]int{at, half}] = true
		for end := at; end <= len(trace) && (end == at || has(halves[half], trace[end-1])); end++ {
			if v.accepts(halves[half], trace[at:end]) && from(end, 1-half) {
				return true
			}
		}
		return false
	}
	return from(0, 0)
}

// NetAccepts tries every run of a bounded net.
func NetAccepts(n *petri.Net, trace []string) bool {
	seen := map[string]bool{}
	var from func(m petri.Marking, at int) bool
	from = func(m petri.Marking, at int) bool {
		key := fmt.Sprint(at, string(m))
		if seen[key] {
			return false
		}
		seen[key] = true
		for _, t := range n.Transitions {
			if t.Enabled(m) && (t.Silent || at < len(trace) && t.Label == trace[at]) {
				next, done := slices.Clone(m), at
				if t.Fire(next); !t.Silent {
					done++
				}
				if from(next, done) {
					return true
				}
			}
		}
		return at == len(trace) && slices.Equal(m, n.Final)
	}
	return from(n.Initial, 0)
}
