package operator

import (
	"fmt"
	"slices"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/expr"
	"github.com/weir/weir/internal/syntax"
)

// Calls gathers the aggregate or analytic calls in a select list. The operator computes
// each call once, as a hidden column, and then the expressions round them.
type Calls struct {
	List []*syntax.Expr
}

// Lift records call, unless an equal one is there, and returns a reference to its hidden column.
func (c *Calls) Lift(call *syntax.Expr) *syntax.Expr {
	text := call.String()
	i := slices.IndexFunc(c.List, func(e *syntax.Expr) bool { return e.String() == text })
	if i < 0 {
		i, c.List = len(c.List), append(c.List, call)
	}
	ref := syntax.Ref(c.name(i))
	ref.Pos = call.Pos
	return ref
}

func (c *Calls) name(i int) string { return fmt.Sprintf("%s #%d", c.List[i], i+1) }

// Bind finishes a select list whose items' calls lift has taken out. It binds each call with
// typeOf, and the items to the base columns followed by the hidden ones, which it returns as
// computed. The results are the base columns and then the items, and out is their schema.
func (c *Calls) Bind(
	items []syntax.Item, base batch.Schema, errs *diag.List,
	lift func(*syntax.Expr) *syntax.Expr, typeOf func(call *syntax.Expr) (batch.Type, error),
) (results []*expr.Expr, computed, out batch.Schema) {
	lifted := make([]syntax.Item, len(items))
	for i, item := range items {
		lifted[i] = syntax.Item{Expr: syntax.Replace(item.Expr, lift), Alias: item.Name()}
	}
	computed, out = slices.Clip(base), base
	for i, call := range c.List {
		t, err := typeOf(call)
		errs.Add(err)
		computed = append(computed, batch.Column{Name: c.name(i), Type: t})
	}
	results = Columns(computed, Span(0, len(base))...)
	for _, item := range lifted {
		var result *expr.Expr
		result, out = BindItem(item, computed, out, errs)
		results = append(results, result)
	}
	return results, computed, out
}
