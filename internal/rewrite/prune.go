package rewrite

import (
	"slices"
	"strings"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/operator/aggregate"
	"github.com/weir/weir/internal/operator/endpoint"
	"github.com/weir/weir/internal/operator/join"
	"github.com/weir/weir/internal/operator/order"
	"github.com/weir/weir/internal/operator/row"
	"github.com/weir/weir/internal/operator/series"
	"github.com/weir/weir/internal/syntax"
	"github.com/weir/weir/internal/workflow"
)

// A need is a set of column names.
type need map[string]bool

func (n need) add(schema batch.Schema, exprs ...*syntax.Expr) need {
	for _, column := range operator.Reads(schema, exprs...) {
		n[schema[column].Name] = true
	}
	return n
}

// of lists the needed columns in the schema's order. It is never nil.
func (n need) of(schema batch.Schema) []string {
	return slices.DeleteFunc(schema.Names(), func(name string) bool { return !n[name] })
}

func needOf(names []string) need {
	n := need{}
	for _, name := range names {
		n[name] = true
	}
	return n
}

// pruneColumns drops each column as early as it can: a source does not decode it, a map
// or an aggregate does not compute it, and it is cut ahead of anything that would hold it
// or send it. A source whose late or rejected rows are read decodes everything, since
// those rows must come out whole.
func (p *pass) pruneColumns() {
	type narrowing struct {
		spec   operator.Spec
		inputs []need
	}
	readers, narrowed, wanted := p.workflow.Readers(), map[*workflow.Node]narrowing{}, map[workflow.Port]need{}
	for _, n := range slices.Backward(p.workflow.Nodes()) {
		if readsAside(readers, n) {
			wanted[n.Main()] = needOf(n.Main().Stream().Schema.Names())
		}
		spec, inputs := narrow(n, wanted[n.Main()])
		narrowed[n] = narrowing{spec, inputs}
		for i, in := range n.Inputs {
			wanted[in] = needOf(append(wanted[in].of(in.Stream().Schema), inputs[i].of(in.Stream().Schema)...))
		}
	}
	p.transform(func(n *workflow.Node, inputs []workflow.Port) *workflow.Node {
		for i, in := range inputs {
			if names := narrowed[n].inputs[i].of(in.Stream().Schema); len(names) < len(in.Stream().Schema) && p.worthTrimming(n) {
				p.ledger.note(trimInputs, n)
				name, site, _ := strings.Cut(in.Name(), "@")
				inputs[i] = p.add(strings.TrimSuffix(name+".trim@"+site, "@"), n, row.Keep(names), in)
			}
		}
		pruned := p.with(n, narrowed[n].spec, inputs...)
		if pruned.Spec.String() != n.Spec.String() {
			p.changes = append(p.changes, Change{"pruneColumns", n.Name})
		}
		return pruned
	})
}

// trimInputs is what a ledger calls putting a map ahead of an operator, to drop columns.
const trimInputs = "trimInputs"

// worthTrimming reports whether columns that n does not need would cost anything on their way in.
func (p *pass) worthTrimming(n *workflow.Node) bool {
	if p.ledger.repeats() {
		return p.ledger.allows(trimInputs, n)
	}
	switch n.Spec.(type) {
	case *row.Map, *row.Filter, *row.Limit, *aggregate.Aggregate:
		a, aggregates := n.Spec.(*aggregate.Aggregate)
		return len(p.workflow.Network.Targets()) > 1 || aggregates && !a.Splittable()
	}
	return true
}

// narrow returns n's spec cut down to yield the wanted columns, and what that needs of each input.
func narrow(n *workflow.Node, wanted need) (operator.Spec, []need) {
	keep := func() []string {
		if out := n.Main().Stream().Schema; len(wanted) < len(out) {
			return wanted.of(out)
		}
		return nil
	}
	if source, ok := n.Spec.(*endpoint.Source); ok {
		narrower := *source
		narrower.Keep = keep()
		return &narrower, nil
	}
	in := n.Inputs[0].Stream().Schema
	passed := needOf(wanted.of(in))
	switch spec := n.Spec.(type) {
	case *row.Filter:
		return &row.Filter{Where: spec.Where, Keep: keep()}, []need{passed.add(in, spec.Where)}
	case *row.Map:
		narrower := &row.Map{Select: wantedItems(spec.Select, wanted, 0)}
		return narrower, []need{need{}.add(in, itemExprs(narrower.Select)...)}
	case *aggregate.Aggregate:
		return narrowAggregate(*spec, in, wanted)
	case *order.Over:
		narrower := &order.Over{By: spec.By, Order: spec.Order, Select: wantedItems(spec.Select, wanted, 1)}
		return narrower, []need{passed.add(in, slices.Concat(spec.By, orderExprs(spec.Order), itemExprs(narrower.Select))...)}
	case *order.TopK:
		return spec, []need{passed.add(in, slices.Concat(spec.By, orderExprs(spec.Order))...)}
	case *order.Sort:
		return spec, []need{passed.add(in, orderExprs(spec.Order)...)}
	case *order.Dedupe:
		return spec, []need{passed.add(in, spec.By...).add(in, spec.Time)}
	case *series.Series:
		return spec, []need{need{}.add(in, spec.Reads()...)}
	case operator.Reader:
		if len(n.Inputs) > 1 {
			break
		}
		stream := n.Inputs[0].Stream()
		for _, time := range stream.Times {
			passed[in[time].Name] = true
		}
		return n.Spec, []need{passed.add(in, spec.Reads()...)}
	case *row.Window:
		return spec, []need{passed.add(in, spec.Time)}
	case *row.Limit:
		return spec, []need{passed}
	case *join.Join:
		return narrowJoin(n, *spec, wanted)
	case *join.AsOf:
		return narrowAsOf(n, *spec, wanted)
	case *row.Union:
		if aligned(n) {
			return spec, slices.Repeat([]need{passed}, len(n.Inputs))
		}
	}
	everything := make([]need, len(n.Inputs))
	for i, in := range n.Inputs {
		everything[i] = needOf(in.Stream().Schema.Names())
	}
	return n.Spec, everything
}

func narrowAggregate(spec aggregate.Aggregate, in batch.Schema, wanted need) (operator.Spec, []need) {
	spec.Select = wantedItems(spec.Select, wanted, max(0, 1-len(spec.By)))
	needed := need{}.add(in, itemExprs(slices.Concat(spec.By, spec.Select))...)
	if spec.Window != nil {
		needed.add(in, spec.Window.Time)
	}
	return &spec, []need{needed}
}

func narrowJoin(n *workflow.Node, spec join.Join, wanted need) (operator.Spec, []need) {
	pair, leftWidth := pairOf(n, &spec)
	used, names := needOf(wanted.of(pair)).add(pair, spec.On), map[string]string{}
	inputs := []need{{}, {}}
	spec.Drop = nil
	for c, column := range pair {
		if !used[column.Name] {
			continue
		}
		if !wanted[column.Name] {
			spec.Drop = append(spec.Drop, column.Name)
		}
		if c < leftWidth {
			inputs[join.Left][column.Name] = true
			continue
		}
		own := n.Inputs[join.Right].Stream().Schema[c-leftWidth].Name
		if inputs[join.Right][own] = true; own != column.Name {
			names[own] = column.Name
		}
	}
	spec.Names = names
	return &spec, inputs
}

// narrowAsOf needs every right column, since each may break a tie.
func narrowAsOf(n *workflow.Node, spec join.AsOf, wanted need) (operator.Spec, []need) {
	pair, leftWidth := pairOf(n, spec.Pairs)
	pairs, left := *spec.Pairs, needOf(wanted.of(pair)).add(pair, spec.Pairs.On)
	pairs.Drop = slices.DeleteFunc(slices.Concat(left.of(pair[:leftWidth]), pair[leftWidth:].Names()), func(name string) bool { return wanted[name] })
	spec.Pairs = &pairs
	return &spec, []need{left, needOf(n.Inputs[join.Right].Stream().Schema.Names())}
}

// wantedItems keeps the wanted items, or the first least if that would be fewer.
func wantedItems(items []syntax.Item, wanted need, least int) []syntax.Item {
	kept := slices.DeleteFunc(slices.Clone(items), func(item syntax.Item) bool { return !wanted[item.Name()] })
	if len(kept) < least {
		return items[:min(least, len(items))]
	}
	return kept
}

func itemExprs(items []syntax.Item) []*syntax.Expr {
	exprs := make([]*syntax.Expr, len(items))
	for i, item := range items {
		exprs[i] = item.Expr
	}
	return exprs
}

func orderExprs(keys []syntax.Order) []*syntax.Expr {
	exprs := make([]*syntax.Expr, len(keys))
	for i, key := range keys {
		exprs[i] = key.Expr
	}
	return exprs
}
