// Package tree has process trees: models made of nested blocks, which can always run to their end.
package tree

import (
	"slices"
	"strconv"
	"strings"
)

// An Operator says how a node runs its children.
type Operator uint8

const (
	// Skip is a leaf that does nothing.
	Skip Operator = iota
	// Step is a leaf that does one activity.
	Step
	// Sequence runs each child in turn.
	Sequence
	// Choice runs one child.
	Choice
	// Parallel runs all its children, interleaved in any way.
	Parallel
	// Loop runs its first child, and then any number of times one of the others and the first again.
	Loop
	// Any runs one or more of its children, in parallel.
	Any
)

func (o Operator) String() string {
	return [...]string{"skip", "step", "sequence", "choice", "parallel", "loop", "any"}[o]
}

// A Node does not change once it has been made.
type Node struct {
	Operator Operator
	// Label is the activity of a Step.
	Label    string
	Children []*Node
}

// Leaf returns a Step.
func Leaf(label string) *Node { return &Node{Operator: Step, Label: label} }

// Nothing returns a Skip.
func Nothing() *Node { return &Node{} }

// New returns a node that accepts what the operator over these children accepts, in a normal form: blocks that
// add nothing are left out, and children whose order does not matter are sorted. A Loop needs two children or more.
func New(op Operator, children ...*Node) *Node {
	if op == Loop {
		return loop(children[0], New(Choice, children[1:]...))
	}
	var flat []*Node
	for _, c := range children {
		if c.Operator == op {
			flat = append(flat, c.Children...)
		} else if c.Operator != Skip || op == Choice || op == Any {
			flat = append(flat, c)
		}
	}
	if op == Choice {
		flat = withoutNeedlessSkips(flat)
	}
	if op != Sequence {
		slices.SortStableFunc(flat, func(a, b *Node) int { return strings.Compare(a.least(), b.least()) })
	}
	switch len(flat) {
	case 0:
		return Nothing()
	case 1:
		return flat[0]
	}
	return &Node{Operator: op, Children: flat}
}

func loop(body, redo *Node) *Node {
	if body.Operator == Loop { // a (b a)* (c a (b a)*)* is a ((b|c) a)*
		body, redo = body.Children[0], New(Choice, append([]*Node{redo}, body.Children[1:]...)...)
	}
	if body.Operator == Skip && redo.Operator == Skip {
		return body
	}
	return &Node{Operator: Loop, Children: []*Node{body, redo}}
}

// withoutNeedlessSkips leaves a choice at most one skip, and none if another branch can do nothing. A branch
// "once or more" can be made to: it becomes "any number of times".
func withoutNeedlessSkips(branches []*Node) []*Node {
	all := len(branches)
	branches = slices.DeleteFunc(branches, func(n *Node) bool { return n.Operator == Skip })
	if len(branches) == all || slices.ContainsFunc(branches, (*Node).optional) {
		return branches
	}
	for i, n := range branches {
		if n.Operator == Loop && len(n.Children) == 2 && n.Children[1].Operator == Skip {
			branches[i] = loop(Nothing(), n.Children[0])
			return branches
		}
	}
	return append(branches, Nothing())
}

// optional reports whether the node can end without an activity.
func (n *Node) optional() bool {
	switch n.Operator {
	case Step:
		return false
	case Loop:
		return n.Children[0].optional()
	case Choice, Any:
		return slices.ContainsFunc(n.Children, (*Node).optional)
	}
	return !slices.ContainsFunc(n.Children, func(c *Node) bool { return !c.optional() })
}

// least returns the first of the node's activities in alphabetical order, or "" if it has none.
func (n *Node) least() string {
	label := n.Label
	for _, c := range n.Children {
		if other := c.least(); label == "" || other != "" && other < label {
			label = other
		}
	}
	return label
}

// String gives the tree on one line, as in sequence("a", choice(skip, "b")).
func (n *Node) String() string {
	var b strings.Builder
	n.write(&b)
	return b.String()
}

func (n *Node) write(b *strings.Builder) {
	if n.Operator == Step {
		b.WriteString(strconv.Quote(n.Label))
		return
	}
	b.WriteString(n.Operator.String())
	before := "("
	for _, c := range n.Children {
		b.WriteString(before)
		c.write(b)
		before = ", "
	}
	if len(n.Children) > 0 {
		b.WriteString(")")
	}
}
