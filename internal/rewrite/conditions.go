package rewrite

import (
	"cmp"
	"slices"

	"github.com/weir/weir/internal/operator/row"
	"github.com/weir/weir/internal/syntax"
	"github.com/weir/weir/internal/workflow"
)

// OrderConditions sorts each filter's conditions so that cheap ones which drop most rows
// run first. passing gives the share of the filter's input that a condition keeps, or false
// if that is unknown. A condition that can fail stays after all that were written before
// it: in n <> 0 AND total / n > 5, the first guards the second.
//
// The nodes keep their names, and their rows are as before.
func OrderConditions(w *workflow.Workflow, passing func(filter string, condition int) (float64, bool)) (*workflow.Workflow, []Change, error) {
	p := newPass(w)
	p.run(rule{"orderConditions", func(p *pass, n *workflow.Node) *workflow.Node {
		f, ok := n.Spec.(*row.Filter)
		if !ok {
			return nil
		}
		written, rank := syntax.Conjuncts(f.Where), map[*syntax.Expr]float64{}
		for i, c := range written {
			share, known := passing(n.Name, i)
			if !known {
				return nil
			}
			rank[c] = effort(c) / max(1-share, 1e-6) // the work done for each row dropped
		}
		sorted := slices.Clone(written)
		slices.SortStableFunc(sorted, func(a, b *syntax.Expr) int { return cmp.Compare(rank[a], rank[b]) })
		for i, c := range written {
			if canFail(c, n.Inputs[0].Stream().Schema) {
				sorted = moveAfter(sorted, c, written[:i])
			}
		}
		if slices.Equal(sorted, written) {
			return nil
		}
		return p.with(n, &row.Filter{Where: syntax.Conjoin(sorted), Keep: f.Keep}, n.Inputs...)
	}})
	return p.workflow, p.changes, p.err
}

// moveAfter moves c just far enough back to follow all its guards.
func moveAfter(list []*syntax.Expr, c *syntax.Expr, guards []*syntax.Expr) []*syntax.Expr {
	from := slices.Index(list, c)
	to := from
	for _, guard := range guards {
		to = max(to, slices.Index(list, guard))
	}
	return slices.Insert(slices.Delete(list, from, from+1), to, c)
}

// effort weighs an expression in comparisons. It counts rather than times, so that the order is the same on every run.
func effort(e *syntax.Expr) (total float64) {
	syntax.Walk(e, func(node *syntax.Expr) bool {
		switch {
		case node.Op == syntax.Call || node.Op == syntax.Binary && (node.Text == "like" || node.Text == "ilike" || node.Text == "||"):
			total += 10
		case len(node.Args) > 0:
			total++
		}
		return true
	})
	return max(total, 1)
}
