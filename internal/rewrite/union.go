package rewrite

import (
	"slices"
	"strings"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/operator/row"
	"github.com/weir/weir/internal/syntax"
	"github.com/weir/weir/internal/workflow"
)

func sameSchema(a, b batch.Schema) bool { return batch.StructOf(a).Equal(batch.StructOf(b)) }

// aligned reports whether every input of a union has exactly the union's columns.
func aligned(union *workflow.Node) bool {
	schema := union.Main().Stream().Schema
	return !slices.ContainsFunc(union.Inputs, func(in workflow.Port) bool { return !sameSchema(in.Stream().Schema, schema) })
}

// alignUnionInputs spells out, as maps, the reordering and widening that a union does.
// Other rules need that: n / 2 means one thing in a file of integers and another after
// the union has made them floats.
func alignUnionInputs(p *pass, n *workflow.Node) *workflow.Node {
	if _, ok := n.Spec.(*row.Union); !ok || aligned(n) {
		return nil
	}
	schema, inputs := n.Main().Stream().Schema, slices.Clone(n.Inputs)
	for i, in := range inputs {
		own := in.Stream().Schema
		if sameSchema(own, schema) {
			continue
		}
		m := &row.Map{}
		for _, c := range schema {
			from := own[own.Find(c.Name)]
			value := syntax.Ref(from.Name)
			if !from.Type.Equal(c.Type) {
				if c.Type.Kind == batch.Struct || c.Type.Kind == batch.List {
					return nil // the names of its fields may have no spelling in a CAST
				}
				value = &syntax.Expr{Op: syntax.Cast, Pos: n.Pos, Text: c.Type.String(), Args: []*syntax.Expr{value}}
			}
			m.Select = append(m.Select, syntax.Item{Expr: value, Alias: c.Name})
		}
		inputs[i] = p.add(branchName(n.Name+".align", in), n, m, in)
	}
	return p.on(n, inputs...)
}

// flattenUnion makes a union of unions one, so that an aggregate after it can be split over all their inputs.
func flattenUnion(p *pass, n *workflow.Node) *workflow.Node {
	if _, ok := n.Spec.(*row.Union); !ok || !aligned(n) {
		return nil
	}
	var inputs []workflow.Port
	for _, in := range n.Inputs {
		if _, ok := in.Node.Spec.(*row.Union); ok && !p.shared[in.Node] && p.free(in.Node) && aligned(in.Node) {
			inputs = append(inputs, in.Node.Inputs...)
		} else {
			inputs = append(inputs, in)
		}
	}
	if slices.Equal(inputs, n.Inputs) {
		return nil
	}
	return p.on(n, inputs...)
}

// filterBeforeUnion filters each input instead of their union, so that dropped rows need
// not travel to it. It holds back if the union has another reader, which wants those rows.
func filterBeforeUnion(p *pass, n *workflow.Node) *workflow.Node {
	if _, ok := n.Spec.(*row.Filter); !ok {
		return nil
	}
	return p.beforeUnion(n)
}

// mapBeforeUnion does the same for a map, which can then run at either end of each link.
func mapBeforeUnion(p *pass, n *workflow.Node) *workflow.Node {
	if _, ok := n.Spec.(*row.Map); !ok {
		return nil
	}
	return p.beforeUnion(n)
}

func (p *pass) beforeUnion(n *workflow.Node) *workflow.Node {
	union, _, ok := soleInput[*row.Union](p, n)
	if !ok || !p.free(n) || !aligned(union) {
		return nil
	}
	return p.on(union, p.onEach(n.Name, n, n.Spec, union.Inputs)...)
}

// onEach puts a copy of spec on each input.
func (p *pass) onEach(name string, origin *workflow.Node, spec operator.Spec, inputs []workflow.Port) []workflow.Port {
	copies := make([]workflow.Port, len(inputs))
	for i, in := range inputs {
		copies[i] = p.add(branchName(name, in), origin, spec, in)
	}
	return copies
}

// branchName names an operator's copy after the branch that it is on: moving@north after ais@north.
func branchName(name string, in workflow.Port) string {
	name, _, _ = strings.Cut(name, "@")
	return name + "@" + in.Node.Name[strings.LastIndex(in.Node.Name, "@")+1:]
}
