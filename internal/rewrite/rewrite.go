// Package rewrite changes a workflow into one that gives the same rows for less: it
// moves filters and projections towards the sources, drops columns that nothing
// reads, shares equal subgraphs, and splits aggregates. Begin with [Apply].
//
// A rewrite never moves or dissolves an operator that the user has pinned, and never
// makes a condition that can fail meet rows that it would not have met.
package rewrite

import (
	"fmt"
	"slices"

	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/workflow"
)

// A rule returns a node that can replace n, or nil. Checkpoints hold its name, and the operators that it made. So a
// released rule may fire in more cases, but one that is to make something else of the same case is a new rule.
type rule struct {
	name  string
	apply func(p *pass, n *workflow.Node) *workflow.Node
}

// pushing runs over and over, since each of these makes room for the others.
var pushing = []rule{
	{"dropIdleMap", dropIdleMap},
	{"flattenUnion", flattenUnion},
	{"alignUnionInputs", alignUnionInputs},
	{"filterBeforePattern", filterBeforePattern},
	{"mergeFilters", mergeFilters},
	{"filterBeforeUnion", filterBeforeUnion},
	{"mapBeforeUnion", mapBeforeUnion},
	{"filterBeforeMap", filterBeforeMap},
	{"filterBeforeGrouping", filterBeforeGrouping},
	{"filterIntoJoin", filterIntoJoin},
	{"filterBeforeJoin", filterBeforeJoin},
	{"rankOnlyTheTop", rankOnlyTheTop},
}

// mostRounds bounds how many operators a filter moves past.
const mostRounds = 100

// A Change is one firing of a rule.
type Change struct{ Rule, Operator string }

func (c Change) String() string { return c.Rule + " on " + c.Operator }

// Apply returns w rewritten, and what was done.
func Apply(w *workflow.Workflow) (*workflow.Workflow, []Change, error) { return Repeat(w, nil) }

// Repeat is [Apply] with no rewrites but the given ones, unless those are nil. A job that resumes thus gets
// the operators that its state belongs to, although Weir has since gained rules, or the network sites.
func Repeat(w *workflow.Workflow, only workflow.Rewrites) (*workflow.Workflow, []Change, error) {
	p := newPass(w)
	p.ledger = newLedger(only)
	p.shareEqualSubgraphs()
	for round, before := 0, -1; round < mostRounds && before < len(p.changes) && len(p.names) < 4*workflow.MaxOperators; round++ {
		before = len(p.changes)
		p.run(pushing...)
	}
	p.run(rule{"alarmBeforeUnion", alarmBeforeUnion})
	p.shareEqualSubgraphs()
	p.skipFiles()
	p.pruneColumns()
	p.run(rule{"dropIdleMap", dropIdleMap})
	p.run(rule{"aggregateInHotTier", aggregateInHotTier})
	if w.Goal.Tolerance().Error > 0 {
		p.run(rule{"offerSketches", offerSketches})
	}
	p.run(rule{"splitAggregate", splitAggregate}, rule{"offerPulls", offerPulls})
	p.alarmAtSource()
	rewritten := *p.workflow
	rewritten.Rewrites = p.ledger.rewrites()
	return &rewritten, p.changes, p.err
}

// A pass holds a workflow as it is being rewritten. Its first error ends all work:
// a rule that builds an invalid node is a bug of ours.
type pass struct {
	workflow *workflow.Workflow
	names    workflow.Names
	changes  []Change
	ledger   ledger
	err      error

	// shared marks the nodes with more than one reader, over all their outputs.
	shared map[*workflow.Node]bool
}

func newPass(w *workflow.Workflow) *pass {
	p := &pass{workflow: w, names: workflow.Names{}, ledger: newLedger(nil)}
	for _, n := range w.Nodes() {
		p.names[n.Name] = true
	}
	return p
}

// transform replaces each node, inputs first, with what change makes of it.
func (p *pass) transform(change func(n *workflow.Node, inputs []workflow.Port) *workflow.Node) {
	if p.err != nil {
		return
	}
	changed, err := p.workflow.Transform(func(n *workflow.Node, inputs []workflow.Port) (*workflow.Node, error) {
		replacement := change(n, inputs)
		return replacement, p.err
	})
	if err != nil {
		p.err = fmt.Errorf("rewriting made an invalid workflow, which is a bug in Weir: %v", err.Error())
		return
	}
	p.workflow = changed
}

// run gives each node to the rules, until one of them fires.
func (p *pass) run(rules ...rule) {
	readers := map[*workflow.Node]int{}
	for port, nodes := range p.workflow.Readers() {
		readers[port.Node] += len(nodes)
	}
	p.shared = map[*workflow.Node]bool{}
	p.transform(func(original *workflow.Node, inputs []workflow.Port) *workflow.Node {
		n := p.on(original, inputs...)
		for i := 0; i < len(rules) && p.err == nil; i++ {
			if !p.ledger.allows(rules[i].name, n) {
				continue
			}
			if replacement := rules[i].apply(p, n); replacement != nil {
				p.ledger.note(rules[i].name, n)
				p.changes, n = append(p.changes, Change{rules[i].name, n.Name}), replacement
				break
			}
		}
		p.shared[n] = p.shared[n] || readers[original] > 1
		return n
	})
}

// check keeps the first error. It returns n, or else the fallback, so that a rule can run to its end.
func (p *pass) check(fallback, n *workflow.Node, err error) *workflow.Node {
	if err == nil {
		return n
	}
	if p.err == nil {
		p.err = err
	}
	return fallback
}

// on returns n reading other inputs.
func (p *pass) on(n *workflow.Node, inputs ...workflow.Port) *workflow.Node {
	moved, err := n.On(inputs)
	return p.check(n, moved, err)
}

// with returns n with another spec and inputs.
func (p *pass) with(n *workflow.Node, spec operator.Spec, inputs ...workflow.Port) *workflow.Node {
	changed, err := n.With(spec, inputs...)
	return p.check(n, changed, err)
}

// add returns the output of a new node, which is free to go anywhere. Errors in it point at origin.
func (p *pass) add(name string, origin *workflow.Node, spec operator.Spec, in workflow.Port) workflow.Port {
	n, err := (&workflow.Node{Name: p.names.Take(name), Pos: origin.Pos}).With(spec, in)
	return p.check(in.Node, n, err).Main()
}

// free reports whether a rule may move or dissolve n.
func (p *pass) free(n *workflow.Node) bool { return n.Pin.Free() && !p.declared(n) }

// declared reports whether the dictionary knows n by name.
func (p *pass) declared(n *workflow.Node) bool {
	return slices.ContainsFunc(p.workflow.Dictionary.Operators, func(t workflow.OperatorType) bool { return t.Name == n.Name })
}

// soleInput returns n's only input and its spec, if that is a T which nothing else reads.
func soleInput[T operator.Spec](p *pass, n *workflow.Node) (*workflow.Node, T, bool) {
	if len(n.Inputs) != 1 || p.shared[n.Inputs[0].Node] {
		var none T
		return nil, none, false
	}
	spec, ok := n.Inputs[0].Node.Spec.(T)
	return n.Inputs[0].Node, spec, ok
}
