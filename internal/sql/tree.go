package sql

import (
	"slices"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/expr"
	"github.com/weir/weir/internal/syntax"
)

// ref refers to a field from the given place in the query.
func ref(field string, at diag.Pos) *syntax.Expr {
	e := syntax.Ref(field)
	e.Pos = at
	return e
}

// fieldOf returns the field that a resolved expression is, or "" if it is anything else.
func fieldOf(e *syntax.Expr) string {
	if e.Op != syntax.Column {
		return ""
	}
	return e.Path[0]
}

// named returns an item with the given name, and no alias that it can do without.
func named(e *syntax.Expr, name string) syntax.Item {
	if fieldOf(e) == name {
		return syntax.Item{Expr: e}
	}
	return syntax.Item{Expr: e, Alias: name}
}

func contains(e *syntax.Expr, test func(*syntax.Expr) bool) (found bool) {
	syntax.Walk(e, func(node *syntax.Expr) bool {
		found = found || test(node)
		return !found
	})
	return found
}

func size(e *syntax.Expr) (nodes int) {
	syntax.Walk(e, func(*syntax.Expr) bool {
		nodes++
		return true
	})
	return nodes
}

func isAggregate(e *syntax.Expr) bool {
	return e.Op == syntax.Call && e.Over == nil && expr.IsAggregate(e.Text)
}

func isUnknownCall(e *syntax.Expr) bool {
	return e.Op == syntax.Call && e.Over == nil && !expr.IsFunction(e.Text)
}

func isOver(e *syntax.Expr) bool { return e.Over != nil }

func isColumn(e *syntax.Expr) bool { return e.Op == syntax.Column }

// same reports whether two expressions are written alike, wherever they stand.
func same(a, b *syntax.Expr) bool {
	if a == b || a == nil || b == nil {
		return a == b
	}
	return a.Op == b.Op && a.Text == b.Text && a.Distinct == b.Distinct && slices.Equal(a.Path, b.Path) &&
		slices.EqualFunc(a.Args, b.Args, same) && same(a.Filter, b.Filter) && sameOver(a.Over, b.Over)
}

func sameOver(a, b *syntax.Over) bool {
	if a == nil || b == nil {
		return a == b
	}
	return sameSequence(a, b) && a.Frame.Rows == b.Frame.Rows && same(a.Frame.Preceding, b.Frame.Preceding)
}

// sameSequence reports whether two OVER clauses partition and order rows alike.
func sameSequence(a, b *syntax.Over) bool {
	return slices.EqualFunc(a.Partition, b.Partition, same) && slices.EqualFunc(a.Order, b.Order, func(x, y syntax.Order) bool {
		return x.Descending == y.Descending && x.NullsFirst == y.NullsFirst && same(x.Expr, y.Expr)
	})
}

// within applies with to what is inside e, and not to e itself.
func within(e *syntax.Expr, with func(*syntax.Expr) *syntax.Expr) *syntax.Expr {
	return syntax.Replace(e, func(node *syntax.Expr) *syntax.Expr {
		if node == e {
			return nil
		}
		return with(node)
	})
}
