package workflow

import (
	"github.com/weir/weir/internal/network"
	"github.com/weir/weir/internal/operator"
)

// A Tariff states outright what an operator costs, in a unit of its author's choosing.
// It stands in place of every estimate, so such an operator takes no cores, memory or bandwidth.
type Tariff interface {
	// RowsPerSec is the input rate that the costs hold for, or 0 if none was given.
	RowsPerSec() float64
	// Offer says how the operator runs on a target and what that costs, if it can run there.
	Offer(on network.Target) (how operator.Implementation, cost float64, ok bool)
	// Crossing is the price of one input that is made on a target and read on this one, if it can get there.
	Crossing(from, to network.Target) (cost float64, ok bool)
}

// Priced reports whether the operators are known only by their tariffs. Such a workflow
// has no rows or columns to rewrite, sample or run, and its cost is in the tariffs' unit.
func (w *Workflow) Priced() bool { return w.Dictionary != nil && w.Dictionary.Tariffs != nil }
