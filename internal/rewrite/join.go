package rewrite

import (
	"slices"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/operator/join"
	"github.com/weir/weir/internal/syntax"
	"github.com/weir/weir/internal/workflow"
)

func pairOf(n *workflow.Node, j *join.Join) (pair batch.Schema, leftWidth int) {
	left := n.Inputs[join.Left].Stream().Schema
	return j.Pair(left, n.Inputs[join.Right].Stream().Schema), len(left)
}

// filterIntoJoin makes a filter after an inner join a part of its condition, where an
// equality becomes a key and a comparison of times a band. After a left join that would
// turn dropped rows into unmatched ones, so only conditions on the left row move, to the left input.
func filterIntoJoin(p *pass, n *workflow.Node) *workflow.Node {
	before, j, ok := soleInput[*join.Join](p, n)
	if !ok {
		return nil
	}
	pair, leftWidth := pairOf(before, j)
	out := before.Main().Stream().Schema
	var moved, kept []*syntax.Expr
	for _, c := range p.movableFilter(n) {
		onPair, _ := substitute(c, out, func(column int) *syntax.Expr { return syntax.Ref(out[column].Name) })
		side, oneSided := join.SideOf(onPair, pair, leftWidth)
		switch safe := !canFail(c, out); {
		case j.KeepsUnmatched() && safe && oneSided && side == join.Left,
			!j.KeepsUnmatched() && (safe || len(kept) == 0 && matchesBy(onPair, pair, leftWidth)):
			moved = append(moved, onPair)
		default:
			kept = append(kept, c)
		}
	}
	if len(moved) == 0 {
		return nil
	}
	changed, inputs := *j, slices.Clone(before.Inputs)
	if j.KeepsUnmatched() {
		inputs[join.Left] = p.add(n.Name+".early", n, filterOf(moved), inputs[join.Left])
	} else {
		changed.On = syntax.Conjoin(slices.Concat(slices.DeleteFunc(syntax.Conjuncts(j.On), isTrue), moved))
	}
	return p.finishFilter(n, kept, before, p.with(before, &changed, inputs...))
}

func isTrue(e *syntax.Expr) bool { return e.Op == syntax.Bool && e.Text == "true" }

// matchesBy reports whether c compares the two rows using only + and -. Such a condition is what
// makes a join affordable, and can fail only by overflow, so it moves though it can fail.
func matchesBy(c *syntax.Expr, pair batch.Schema, leftWidth int) bool {
	_, oneSided := join.SideOf(c, pair, leftWidth)
	plain := c.Op == syntax.Binary && !oneSided
	syntax.Walk(c, func(e *syntax.Expr) bool {
		sum := e.Op == syntax.Binary && (e.Text == "+" || e.Text == "-") || e.Op == syntax.Call && e.Text == "abs"
		plain = plain && (e == c || sum || len(e.Args) == 0)
		return plain
	})
	return plain
}

// finishFilter puts what is left of filter n after joined, which replaces old. It gives
// up if the join now has other event times, on which later operators may rely.
func (p *pass) finishFilter(n *workflow.Node, kept []*syntax.Expr, old, joined *workflow.Node) *workflow.Node {
	times := joined.Main().Stream().Times
	for _, time := range old.Main().Stream().Times {
		if !slices.Contains(times, time) {
			return nil
		}
	}
	if len(kept) == 0 {
		return joined
	}
	return p.with(n, filterOf(kept), joined.Main())
}

// filterBeforeJoin moves the parts of a join's condition that read one row to that row's input.
// A left join keeps those on its left row: a row that fails them must still come out, unmatched.
func filterBeforeJoin(p *pass, n *workflow.Node) *workflow.Node {
	j, ok := n.Spec.(*join.Join)
	if !ok {
		return nil
	}
	pair, leftWidth := pairOf(n, j)
	if !separable(syntax.Conjuncts(j.On), pair) {
		return nil
	}
	columns := slices.Concat(n.Inputs[join.Left].Stream().Schema, n.Inputs[join.Right].Stream().Schema)
	var moved [2][]*syntax.Expr
	var kept []*syntax.Expr
	for _, c := range syntax.Conjuncts(j.On) {
		side, oneSided := join.SideOf(c, pair, leftWidth)
		if !oneSided || canFail(c, pair) || j.KeepsUnmatched() && side == join.Left {
			kept = append(kept, c)
			continue
		}
		earlier, _ := substitute(c, pair, func(column int) *syntax.Expr { return syntax.Ref(columns[column].Name) })
		moved[side] = append(moved[side], earlier)
	}
	if len(moved[join.Left])+len(moved[join.Right]) == 0 {
		return nil
	}
	changed, inputs := *j, slices.Clone(n.Inputs)
	changed.On = syntax.Conjoin(kept)
	for side, suffix := range []string{".left", ".right"} {
		if len(moved[side]) > 0 {
			inputs[side] = p.add(n.Name+suffix, n, filterOf(moved[side]), inputs[side])
		}
	}
	return p.with(n, &changed, inputs...)
}
