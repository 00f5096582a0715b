package sql

import (
	"slices"

	"github.com/weir/weir/internal/expr"
	"github.com/weir/weir/internal/operator/order"
	"github.com/weir/weir/internal/syntax"
)

// analyse computes the OVER calls, with one operator for each partition and order, and puts their fields in their place.
func (c *compiler) analyse(s *selection) {
	calls := s.find(isOver)
	if len(calls) == 0 || !c.spend(s.Pos, stepsPerLookup*len(calls)*(len(calls)+len(s.rows.schema()))) {
		return
	}
	var computed []output
	taken := namesOf(s.rows.schema().Names()...)
	for _, first := range calls {
		if fieldAmong(computed, first) != "" {
			continue
		}
		spec := &order.Over{By: first.Over.Partition, Order: first.Over.Order}
		for _, call := range calls {
			if sameSequence(call.Over, first.Over) && fieldAmong(computed, call) == "" {
				field := c.fieldFor(call, s, taken)
				spec.Select, computed = append(spec.Select, named(frameOnly(call), field)), append(computed, output{field, call})
			}
		}
		c.claimOrder(s.rows, spec.Order)
		s.rows.port = c.addWaiting("over", first.Pos, spec, c.refuseOver(first, spec), s.rows)
	}
	s.rewrite(func(e *syntax.Expr) *syntax.Expr {
		if !isOver(e) {
			return nil
		}
		return c.reference(s.rows, fieldAmong(computed, e), e.Pos)
	})
}

// frameOnly returns a call without the partition and order, which its operator holds.
func frameOnly(call *syntax.Expr) *syntax.Expr {
	bare := *call
	bare.Over = &syntax.Over{Frame: call.Over.Frame}
	if call.Over.Frame == (syntax.Frame{}) && (order.IsAnalytic(call.Text) || expr.IsAggregate(call.Text)) {
		bare.Over = nil
	}
	return &bare
}

func (c *compiler) refuseOver(call *syntax.Expr, spec *order.Over) func() {
	const partition = "read FROM {window} and add window_start to PARTITION BY"
	if slices.ContainsFunc(spec.Select, func(item syntax.Item) bool { return item.Expr.Text == "lead" }) {
		return c.refusal(call.Pos, "lead", "use lag, or "+partition)
	}
	return c.refusal(call.Pos, "this OVER", "give it ORDER BY {time}, or "+partition)
}
