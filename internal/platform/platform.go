// Package platform says what the pilot needs from anything that runs plans. Its
// sub-packages implement that, one for each kind of engine.
package platform

import (
	"context"

	"github.com/weir/weir/internal/plan"
)

// A Platform runs plans.
type Platform interface {
	// Start sets a plan running, or fails having started nothing. Ending ctx stops the job cleanly.
	Start(ctx context.Context, p *plan.Plan) (Job, error)
}

// A Job is a running plan. Any goroutine may call its methods.
type Job interface {
	Observe() plan.Observation
	// Wait waits for the end, and returns what made the job fail, if anything.
	Wait() error
}
