package workflow

import (
	"slices"

	"github.com/weir/weir/internal/operator"
)

// A Fence is the sites that some rows must stay within. Nil is no fence, and an empty one leaves no site.
type Fence []string

// Allows reports whether the rows may be at a site.
func (f Fence) Allows(site string) bool { return f == nil || slices.Contains(f, site) }

// Within returns the sites that both allow.
func (f Fence) Within(other Fence) Fence {
	if f == nil {
		return other
	}
	return slices.DeleteFunc(slices.Clone(f), func(site string) bool { return !other.Allows(site) })
}

// Fences holds the fence round each node's outputs, in each form. Rows keep theirs through every
// operator until an aggregate, or a partial one that keeps no values, has summarised them.
// It learns of a node when first asked about it. Goroutines may share it once it knows them all.
type Fences map[*Node]map[operator.Form]Fence

// NewFences returns those of some nodes.
func NewFences(nodes []*Node) Fences {
	all := Fences{}
	for _, n := range nodes {
		all.After(n, operator.Rows)
	}
	return all
}

// After returns where what n emits in a form may go.
func (all Fences) After(n *Node, form operator.Form) Fence {
	forms, known := all[n]
	if !known {
		implementations := n.Step.Implementations
		if len(implementations) == 0 {
			implementations = make([]operator.Implementation, 1)
		}
		forms = map[operator.Form]Fence{}
		for _, impl := range implementations {
			if forms[impl.Emits] = all.Round(n, impl); n.Step.Summarises || impl.Summarises {
				forms[impl.Emits] = n.Pin.Stay
			}
		}
		all[n] = forms
	}
	return forms[form]
}

// Round returns where an implementation of n may run.
func (all Fences) Round(n *Node, impl operator.Implementation) Fence {
	f := Fence(n.Pin.Stay)
	for _, in := range n.Inputs {
		f = f.Within(all.After(in.Node, impl.Accepts))
	}
	return f
}
