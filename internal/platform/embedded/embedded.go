// Package embedded runs plans, and parts of them, in this process, on Weir's own engine. It stands
// in for every target that has no endpoint, so any plan can be rehearsed on one machine.
package embedded

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/weir/weir/internal/engine"
	"github.com/weir/weir/internal/hardware"
	"github.com/weir/weir/internal/network"
	"github.com/weir/weir/internal/operator/endpoint"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/platform"
	"github.com/weir/weir/internal/prose"
)

// Platform is this process. With no MemoryBytes, state may take a third of the memory
// that the process can have, since growing and sorting it need room besides.
type Platform engine.Config

// StateBytes is the most that operators may hold.
func (e Platform) StateBytes() int64 { return cmp.Or(e.MemoryBytes, hardware.MemoryBytes()/3) }

// Start runs the plan. If the platform is Changeable, the job is a [platform.Changer].
func (e Platform) Start(ctx context.Context, p *plan.Plan) (platform.Job, error) {
	job, err := e.start(ctx, p)
	if err != nil {
		return nil, err
	}
	if e.Changeable {
		return changer{job}, nil
	}
	return job, nil
}

func (e Platform) start(ctx context.Context, p *plan.Plan) (*engine.Job, error) {
	e.MemoryBytes = e.StateBytes()
	return engine.Start(ctx, p, engine.Config(e))
}

// StandIns says which other engines this process would stand in for, or "" if none.
func StandIns(p *plan.Plan) string {
	var others []string
	for _, nest := range p.Nests {
		if name := nest.Target.Type + " at " + nest.Target.Site; nest.Target.Type != network.Embedded && nest.Target.Endpoint.Text == "" && !slices.Contains(others, name) {
			others = append(others, name)
		}
	}
	if len(others) == 0 {
		return ""
	}
	return fmt.Sprintf("the embedded engine stands in for %s: rows and bytes are real, but times are not that engine's", prose.And(others))
}

// Withheld warns of each file here that an endless run will show nothing in for as long as it lasts.
func (e Platform) Withheld(p *plan.Plan) (warnings []string) {
	for _, op := range p.Operators() {
		sink, ok := op.Spec.(*endpoint.Sink)
		if ok && e.Checkpoints == "" && op.Chain.Target.Endpoint.Text == "" && sink.Withheld(op.Node.Inputs[0].Stream()) {
			warnings = append(warnings, fmt.Sprintf("%s exists, and is replaced only when this endless run stops; to see rows as they come, name a new file", sink.To))
		}
	}
	return warnings
}
