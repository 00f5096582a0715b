package rewrite

import (
	"strconv"

	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/operator/order"
	"github.com/weir/weir/internal/syntax"
	"github.com/weir/weir/internal/workflow"
)

// rankOnlyTheTop puts a top-k ahead of a row_number() that a filter cuts at k, so that
// only k rows of each partition are ever held. It holds back when the same operator
// computes anything else, such as a partition's sum, which needs every row; and when the
// order is by event time, where rows already leave as they come.
func rankOnlyTheTop(p *pass, n *workflow.Node) *workflow.Node {
	before, over, ok := soleInput[*order.Over](p, n)
	if !ok || len(over.Select) != 1 || len(over.Order) == 0 {
		return nil
	}
	call, in := over.Select[0].Expr, before.Inputs[0]
	if _, done := in.Node.Spec.(*order.TopK); done || call.Op != syntax.Call || call.Text != "row_number" {
		return nil
	}
	schema := before.Main().Stream().Schema
	for _, c := range p.movableFilter(n) {
		k, ok := upperBound(c)
		if !ok || operator.Reads(schema, c)[0] != len(schema)-1 {
			continue
		}
		top, err := (&workflow.Node{Name: before.Name + ".top", Pos: before.Pos, Pin: before.Pin}).With(&order.TopK{K: k, By: over.By, Order: over.Order}, in)
		if err != nil || len(top.Main().Stream().Times) < len(before.Main().Stream().Times) {
			return nil
		}
		top.Name = p.names.Take(top.Name)
		return p.on(n, p.on(before, top.Main()).Main())
	}
	return nil
}

// upperBound reads column <= k, column < k+1 or column = k.
func upperBound(c *syntax.Expr) (k int, ok bool) {
	if c.Op != syntax.Binary || c.Args[0].Op != syntax.Column || c.Args[1].Op != syntax.Number {
		return 0, false
	}
	k, err := strconv.Atoi(c.Args[1].Text)
	if c.Text == "<" {
		k--
	}
	return k, err == nil && k > 0 && (c.Text == "<" || c.Text == "<=" || c.Text == "=")
}
