package rewrite

import (
	"github.com/weir/weir/internal/expr"
	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/operator/row"
	"github.com/weir/weir/internal/syntax"
	"github.com/weir/weir/internal/workflow"
)

// dropIdleMap removes a map that passes every column on as it is. One that renames or reorders stays.
func dropIdleMap(p *pass, n *workflow.Node) *workflow.Node {
	m, ok := n.Spec.(*row.Map)
	if !ok || !p.free(n) || n.Inputs[0].Output != operator.Main {
		return nil
	}
	in := n.Inputs[0].Stream().Schema
	if !sameSchema(in, n.Main().Stream().Schema) {
		return nil
	}
	for i, item := range m.Select {
		if column, fields, _ := expr.Resolve(item.Expr.Path, in); item.Expr.Op != syntax.Column || column != i || len(fields) > 0 {
			return nil
		}
	}
	return n.Inputs[0].Node
}
