package rewrite

import (
	"cmp"
	"fmt"

	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/operator/endpoint"
	"github.com/weir/weir/internal/operator/row"
	"github.com/weir/weir/internal/workflow"
)

// shareEqualSubgraphs computes once what two operators would compute alike, from the same
// inputs. Operators with different pins stay apart. So does a source whose rejected rows are
// read: it sets bad rows aside, and its twin must stop at them. An operator that the dictionary
// knows by name equals only its namesake in another workflow, declared alike.
//
// Workflows that are planned together each keep their own union of equal inputs, and the filters
// and maps that follow it. A union with two readers would hold back all that can move ahead
// of it, and raw rows would cross the network. What moves there is shared the next time.
func (p *pass) shareEqualSubgraphs() {
	readers := p.workflow.Readers()
	first := map[string]*workflow.Node{}
	twins := map[*workflow.Node]*workflow.Node{} // of the nodes that are kept apart
	merging := map[*workflow.Node]bool{}
	p.transform(func(original *workflow.Node, inputs []workflow.Port) *workflow.Node {
		n := p.on(original, inputs...)
		if len(n.Step.Outputs) == 0 || readsAside(readers, original) {
			return n
		}
		switch n.Spec.(type) {
		case *row.Union:
			merging[n] = p.free(n)
		case *row.Filter, *row.Map:
			merging[n] = p.free(n) && merging[inputs[0].Node]
		}
		key := p.computes(n)
		for _, in := range inputs {
			key += fmt.Sprintf(" %p.%d", cmp.Or(twins[in.Node], in.Node), in.Output)
		}
		twin := first[key]
		if twin != nil && merging[n] && twin.Pos.File != n.Pos.File {
			twins[n], key = twin, key+" in "+n.Pos.File
		}
		const rule = "shareEqualSubgraphs"
		switch {
		case first[key] == nil:
			first[key] = n
		case !p.ledger.allows(rule, n):
			return n
		default:
			p.ledger.note(rule, n)
			p.changes = append(p.changes, Change{rule, n.Name})
		}
		return first[key]
	})
}

// computes is equal for nodes that make the same of the same inputs, at the same cost.
func (p *pass) computes(n *workflow.Node) string {
	key := fmt.Sprintf("%s %q %q", n.Type(), n.Spec, n.Pin)
	if source, ok := n.Spec.(*endpoint.Source); ok {
		key += fmt.Sprintf(" %p %v %v", source.Input, float64(source.Rate), source.Shed)
	}
	if filer, ok := n.Spec.(operator.Filer); ok { // two workflows may spell different files alike
		read, written := filer.Files()
		for _, l := range append(read, written) {
			if l.Text != "" {
				key += fmt.Sprintf(" %q", l.Canonical())
			}
		}
	}
	if p.declared(n) {
		key += fmt.Sprintf(" %q %s", n.OwnName(), workflow.Fingerprint(p.workflow.Dictionary.Declared(n)))
	}
	return key
}

// readsAside reports whether anything reads one of n's outputs other than the main one.
func readsAside(readers map[workflow.Port][]*workflow.Node, n *workflow.Node) bool {
	for output := range n.Step.Outputs {
		if output != operator.Main && len(readers[workflow.Port{Node: n, Output: output}]) > 0 {
			return true
		}
	}
	return false
}
