package estimate

import (
	"slices"

	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/workflow"
)

// A fence is the sites that some rows must stay within. Nil is no fence, and an empty one leaves no site.
type fence []string

func (f fence) allows(site string) bool { return f == nil || slices.Contains(f, site) }

func (f fence) within(other fence) fence {
	if f == nil {
		return other
	}
	return slices.DeleteFunc(slices.Clone(f), func(site string) bool { return !other.allows(site) })
}

// fences holds the fence round each stream. Rows keep theirs through every operator
// until an aggregate, or a partial one that keeps no values, has summarised them.
type fences map[formed]fence

func newFences(nodes []*workflow.Node) fences {
	all := fences{}
	for _, n := range nodes {
		implementations := n.Step.Implementations
		if len(implementations) == 0 {
			implementations = make([]operator.Implementation, 1)
		}
		for _, impl := range implementations {
			out := all.round(n, impl)
			if n.Step.Summarises || impl.Summarises {
				out = n.Pin.Stay
			}
			for output := range n.Step.Outputs {
				all[formed{workflow.Port{Node: n, Output: output}, impl.Emits}] = out
			}
		}
	}
	return all
}

// round returns where an implementation of n may run.
func (all fences) round(n *workflow.Node, impl operator.Implementation) fence {
	f := fence(n.Pin.Stay)
	for _, in := range n.Inputs {
		f = f.within(all[formed{in, impl.Accepts}])
	}
	return f
}
