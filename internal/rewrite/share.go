package rewrite

import (
	"fmt"

	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/operator/endpoint"
	"github.com/weir/weir/internal/workflow"
)

// shareEqualSubgraphs computes once what two operators would compute alike, from the same
// inputs. Operators with different pins stay apart. So does a source whose rejected rows are
// read: it sets bad rows aside, and its twin must stop at them.
func (p *pass) shareEqualSubgraphs() {
	readers := p.workflow.Readers()
	first := map[string]*workflow.Node{}
	p.transform(func(original *workflow.Node, inputs []workflow.Port) *workflow.Node {
		n := p.on(original, inputs...)
		if len(n.Step.Outputs) == 0 || p.declared(n) || readsAside(readers, original) {
			return n
		}
		key := fmt.Sprintf("%s %q %q", n.Type(), n.Spec, n.Pin)
		if source, ok := n.Spec.(*endpoint.Source); ok {
			key += fmt.Sprintf(" %p %v", source.Input, float64(source.Rate))
		}
		for _, in := range inputs {
			key += fmt.Sprintf(" %p.%d", in.Node, in.Output)
		}
		if first[key] == nil {
			first[key] = n
		} else {
			p.changes = append(p.changes, Change{"shareEqualSubgraphs", n.Name})
		}
		return first[key]
	})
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
