package rewrite

import (
	"slices"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/expr"
	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/operator/aggregate"
	"github.com/weir/weir/internal/operator/order"
	"github.com/weir/weir/internal/operator/row"
	"github.com/weir/weir/internal/syntax"
	"github.com/weir/weir/internal/workflow"
)

// movableFilter returns the conditions of n, if it is a filter that may move.
func (p *pass) movableFilter(n *workflow.Node) []*syntax.Expr {
	f, ok := n.Spec.(*row.Filter)
	if !ok || !p.free(n) {
		return nil
	}
	conditions := syntax.Conjuncts(f.Where)
	if !separable(conditions, n.Main().Stream().Schema) {
		return nil
	}
	return conditions
}

// separable reports whether each condition is valid alone. In n > 9 AND 1 / 0 > 2, the second is valid only behind its guard.
func separable(conditions []*syntax.Expr, schema batch.Schema) bool {
	return !slices.ContainsFunc(conditions, func(c *syntax.Expr) bool {
		_, err := expr.Bind(c, schema)
		return err != nil
	})
}

func filterOf(conditions []*syntax.Expr) *row.Filter {
	return &row.Filter{Where: syntax.Conjoin(conditions)}
}

// mergeFilters joins two filters in a row, so that their conditions can be moved and
// ordered one by one. AND runs left to right, so the first still guards the second.
func mergeFilters(p *pass, n *workflow.Node) *workflow.Node {
	second := p.movableFilter(n)
	before, _, ok := soleInput[*row.Filter](p, n)
	if !ok || second == nil || p.movableFilter(before) == nil {
		return nil
	}
	return p.with(before, filterOf(append(p.movableFilter(before), second...)), before.Inputs...)
}

// filterBeforeMap moves conditions ahead of a map that merely passes on what they read.
// A condition on a computed column, such as kmh > 5, stays: it would compute that twice.
func filterBeforeMap(p *pass, n *workflow.Node) *workflow.Node {
	before, m, ok := soleInput[*row.Map](p, n)
	if !ok {
		return nil
	}
	return p.filterBefore(n, before, func(column int) *syntax.Expr { return ifColumn(m.Select[column].Expr) })
}

// filterBeforeGrouping moves a condition on keys ahead of an operator that treats each key
// apart. It drops whole groups, so the others keep every row. A condition such as
// avg_speed > 20 has to stay, and so does any on sog after top-k by ship: it would let slower rows in.
// Sorting and labelling with windows treat every row apart, so any input column counts as a key.
func filterBeforeGrouping(p *pass, n *workflow.Node) *workflow.Node {
	before, spec, ok := soleInput[operator.Spec](p, n)
	if !ok || len(before.Inputs) != 1 {
		return nil
	}
	in, out := before.Inputs[0].Stream().Schema, before.Main().Stream().Schema
	var keys []*syntax.Expr
	switch spec := spec.(type) {
	case *aggregate.Aggregate:
		if len(spec.By) == 0 {
			return nil // it yields a row even for no input
		}
		return p.filterBefore(n, before, func(column int) *syntax.Expr {
			if column >= len(spec.By) || !tellsEqualsAlike(out[column].Type) {
				return nil
			}
			return ifColumn(spec.By[column].Expr)
		})
	case *order.TopK:
		keys = spec.By
	case *order.Dedupe:
		keys = spec.By
	case *order.Over:
		keys = spec.By
	case *order.Sort, *row.Window:
		return p.filterBefore(n, before, func(column int) *syntax.Expr {
			if column >= len(in) {
				return nil
			}
			return syntax.Ref(in[column].Name)
		})
	default:
		return nil
	}
	return p.filterBefore(n, before, func(column int) *syntax.Expr {
		isKey := func(key *syntax.Expr) bool {
			c, fields, ok := expr.Resolve(key.Path, in)
			return key.Op == syntax.Column && ok && c == column && len(fields) == 0
		}
		if !slices.ContainsFunc(keys, isKey) || !tellsEqualsAlike(in[column].Type) {
			return nil
		}
		return syntax.Ref(in[column].Name)
	})
}

// tellsEqualsAlike reports whether no condition can tell two equal values apart, as text tells -0.0 from 0.0.
func tellsEqualsAlike(t batch.Type) bool {
	return t.Kind != batch.Float && t.Kind != batch.List && t.Kind != batch.Struct
}

func ifColumn(e *syntax.Expr) *syntax.Expr {
	if e.Op == syntax.Column {
		return e
	}
	return nil
}

// filterBefore moves those of filter n's conditions that it can ahead of the operator before it.
// origin gives an output column in terms of that operator's input, or nil if a condition on it must stay.
func (p *pass) filterBefore(n, before *workflow.Node, origin func(column int) *syntax.Expr) *workflow.Node {
	schema := before.Main().Stream().Schema
	var moved, kept []*syntax.Expr
	for _, c := range p.movableFilter(n) {
		if earlier, ok := substitute(c, schema, origin); ok && (len(kept) == 0 || !canFail(c, schema)) {
			moved = append(moved, earlier)
		} else {
			kept = append(kept, c)
		}
	}
	if len(moved) == 0 {
		return nil
	}
	if len(kept) == 0 {
		return p.on(before, p.with(n, filterOf(moved), before.Inputs[0]).Main())
	}
	early := p.add(n.Name+".early", n, filterOf(moved), before.Inputs[0])
	return p.with(n, filterOf(kept), p.on(before, early).Main())
}

// substitute replaces each column in e by its origin, which is itself a column. It fails if one has none.
func substitute(e *syntax.Expr, schema batch.Schema, origin func(column int) *syntax.Expr) (_ *syntax.Expr, ok bool) {
	ok = true
	replaced := syntax.Replace(e, func(node *syntax.Expr) *syntax.Expr {
		if node.Op != syntax.Column {
			return nil
		}
		column, fields, _ := expr.Resolve(node.Path, schema)
		from := origin(column)
		if from == nil {
			ok = false
			return node
		}
		value := &syntax.Expr{Op: syntax.Column, Pos: node.Pos, Path: from.Path}
		for _, field := range fields {
			value = &syntax.Expr{Op: syntax.Field, Pos: node.Pos, Text: field, Args: []*syntax.Expr{value}}
		}
		return value
	})
	return replaced, ok
}

func canFail(e *syntax.Expr, schema batch.Schema) bool {
	bound, err := expr.Bind(e, schema)
	return err != nil || bound.CanFail()
}
