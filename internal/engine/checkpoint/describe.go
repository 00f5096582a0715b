package checkpoint

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/operator/row"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/syntax"
	"github.com/weir/weir/internal/workflow"
)

// Describe returns a checkpoint that says what a plan's operators are, in the order of [plan.Plan.Operators], and nothing of their state.
func Describe(p *plan.Plan) *Checkpoint {
	c, placements := &Checkpoint{Exact: p.Workflow.Delivery.Exact(), Rewrites: p.Workflow.Rewrites}, plan.Placements(p.Chains)
	for i, op := range p.Operators() {
		described := &Operator{Placement: placements[i], Idle: placements[i].Idle, Definition: define(op.Node)}
		if len(op.Step.Outputs) > 0 {
			described.Columns = op.Main().Stream().Schema.String()
		}
		c.Operators = append(c.Operators, described)
	}
	return c
}

// define sorts a filter's conditions, whose order depends on the rows that were sampled. Its text is part of the
// format, and so is each spec's String: a later release must spell the same settings alike, and new ones only if they are set.
func define(n *workflow.Node) string {
	var inputs, conditions []string
	for _, in := range n.Inputs {
		inputs = append(inputs, in.Name())
	}
	settings := n.Spec.String()
	if f, ok := n.Spec.(*row.Filter); ok {
		for _, c := range syntax.Conjuncts(f.Where) {
			conditions = append(conditions, "("+c.String()+")")
		}
		slices.Sort(conditions)
		settings = strings.Join(conditions, " AND ") + operator.Keeping(f.Keep)
	}
	return strings.TrimSpace(fmt.Sprintf("%s(%s) %s", n.Type(), strings.Join(inputs, ", "), settings))
}

// Difference names the first way in which a plan's workflow is not that of c. It is empty if there is none.
func (c *Checkpoint) Difference(p *plan.Plan) string {
	now := Describe(p)
	if c.Exact != now.Exact {
		return "its delivery was " + map[bool]string{false: workflow.AtLeastOnce, true: workflow.ExactlyOnce}[c.Exact]
	}
	for _, op := range now.Operators {
		switch was := c.Operator(op.Name); {
		case was == nil:
			return fmt.Sprintf("operator %q is new", op.Name)
		case was.Definition != op.Definition:
			return fmt.Sprintf("operator %q was %s, and is now %s", op.Name, was.Definition, op.Definition)
		case was.Columns != op.Columns:
			return fmt.Sprintf("the columns of operator %q were (%s), and are now (%s), so declare the source's columns as they were", op.Name, was.Columns, op.Columns)
		}
	}
	for _, was := range c.Operators {
		if now.Operator(was.Name) == nil {
			return fmt.Sprintf("operator %q is gone", was.Name)
		}
	}
	return ""
}
