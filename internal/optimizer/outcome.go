package optimizer

import (
	"github.com/weir/weir/internal/cost"
	"github.com/weir/weir/internal/estimate"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/search"
)

// outcome is a plan's, as the search saw it.
func (o *optimizer) outcome(options []int) plan.Outcome {
	objectives := o.score(options).Objectives
	return o.saturate(plan.Outcome{Objectives: objectives, SourceRowsPerSec: o.space.SourceRowsPerSec, Saturation: objectives[search.Utilization]}, options, o.space.Regime)
}

// outcomeAt is a plan's with every estimate at a percentile.
func (o *optimizer) outcomeAt(options []int, percentile float64) plan.Outcome {
	if o.workflow.Priced() {
		return plan.Outcome{}
	}
	regime := estimate.Regime{Deviations: cost.Deviations(percentile), Saturated: o.space.Regime.Saturated}
	outcome, _ := o.space.Outcome(options, regime) // the options make a plan
	return o.saturate(outcome, options, regime)
}

// saturate works out what limits an outcome's throughput.
func (o *optimizer) saturate(outcome plan.Outcome, options []int, regime estimate.Regime) plan.Outcome {
	if o.workflow.Priced() {
		return outcome
	}
	if full := (estimate.Regime{Deviations: regime.Deviations, Saturated: true}); full != regime {
		restated, _ := o.space.Outcome(options, full)
		outcome.Saturation = restated.Saturation
	}
	if o.workflow.Goal == nil && regime.Saturated {
		outcome.Saturation = max(outcome.Saturation, o.space.Finishing(options, regime))
	}
	return outcome
}
