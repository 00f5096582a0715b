package rewrite

import (
	"github.com/weir/weir/internal/operator/endpoint"
	"github.com/weir/weir/internal/operator/row"
	"github.com/weir/weir/internal/syntax"
	"github.com/weir/weir/internal/workflow"
)

// skipFiles tells a table what its readers want, so that it can leave out the files that have no such row. The filters
// stay, for the files that it does read. It holds back if any reader is no filter, since that one wants every row.
func (p *pass) skipFiles() {
	const rule = "skipFiles"
	readers := p.workflow.Readers()
	p.transform(func(n *workflow.Node, inputs []workflow.Port) *workflow.Node {
		source, ok := n.Spec.(*endpoint.Source)
		if !ok || !source.Skips() || readsAside(readers, n) || !p.ledger.allows(rule, n) {
			return p.on(n, inputs...)
		}
		wanted := &syntax.Expr{Op: syntax.Or, Pos: n.Pos}
		for _, reader := range readers[n.Main()] {
			filter, ok := reader.Spec.(*row.Filter)
			if !ok {
				return n
			}
			wanted.Args = append(wanted.Args, filter.Where)
		}
		narrower := *source
		if narrower.Where = wanted; len(wanted.Args) == 1 {
			narrower.Where = wanted.Args[0]
		}
		p.ledger.note(rule, n)
		p.changes = append(p.changes, Change{rule, n.Name})
		return p.with(n, &narrower)
	})
}
