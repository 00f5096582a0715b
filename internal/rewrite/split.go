package rewrite

import (
	"slices"

	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/operator/aggregate"
	"github.com/weir/weir/internal/operator/row"
	"github.com/weir/weir/internal/workflow"
)

// splitAggregate puts a partial aggregate ahead of an aggregate, and one on each input
// of a union before it, which it replaces. It only opens a choice: the search decides
// whether the partials combine rows or let them pass. Sessions and row-count windows
// are not split, since where one ends depends on all of a key's rows.
func splitAggregate(p *pass, n *workflow.Node) *workflow.Node {
	whole, ok := n.Spec.(*aggregate.Aggregate)
	if !ok || !whole.Splittable() {
		return nil
	}
	partial, merge, name := &aggregate.Partial{Of: whole}, *whole, n.Name+".partial"
	merge.Merges = true
	var partials []workflow.Port
	if union, _, ok := soleInput[*row.Union](p, n); ok && p.free(union) && aligned(union) && agreeOnTime(union) {
		partials = p.onEach(name, n, partial, union.Inputs)
	} else {
		partials = []workflow.Port{p.add(name, n, partial, n.Inputs[0])}
	}
	fences := workflow.Fences{}
	for _, port := range partials {
		port.Node.Pin = workflow.Pin{Site: n.Pin.Site, Platform: n.Pin.Platform, Stay: n.Pin.Stay} // a pin holds for both halves
		if n.Pin.Site != "" && !fences.After(port.Node.Inputs[0].Node, operator.Rows).Allows(n.Pin.Site) {
			port.Node.Pin = workflow.Pin{Stay: n.Pin.Stay} // unless the rows may not go there, and only their summary can
		}
	}
	return p.with(n, &merge, partials...)
}

// agreeOnTime reports whether a union's inputs have the same event-time columns, so that their partials have the same panes.
func agreeOnTime(union *workflow.Node) bool {
	times := union.Main().Stream().Times
	return !slices.ContainsFunc(union.Inputs, func(in workflow.Port) bool { return !slices.Equal(in.Stream().Times, times) })
}
