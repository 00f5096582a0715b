package rewrite

import (
	"slices"

	"github.com/weir/weir/internal/workflow"
)

// A ledger notes which rule is applied to which operator, and may hold a pass to what an earlier one noted.
type ledger struct {
	made map[Change]bool
	only map[Change]bool // nil allows all
}

func newLedger(only workflow.Rewrites) ledger {
	l := ledger{made: map[Change]bool{}}
	if only != nil {
		l.only = map[Change]bool{}
	}
	for rule, names := range only {
		for _, name := range names {
			l.only[Change{rule, name}] = true
		}
	}
	return l
}

func (l ledger) repeats() bool { return l.only != nil }

func (l ledger) allows(rule string, n *workflow.Node) bool {
	return !l.repeats() || l.only[Change{rule, n.Name}]
}

func (l ledger) note(rule string, n *workflow.Node) { l.made[Change{rule, n.Name}] = true }

func (l ledger) rewrites() workflow.Rewrites {
	all := workflow.Rewrites{}
	for c := range l.made {
		all[c.Rule] = append(all[c.Rule], c.Operator)
	}
	for _, names := range all {
		slices.Sort(names)
	}
	return all
}
