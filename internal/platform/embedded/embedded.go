// Package embedded runs a whole plan in this process, on Weir's own engine. It stands
// in for every target that has no endpoint, so any plan can be rehearsed on one machine.
package embedded

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/engine"
	"github.com/weir/weir/internal/hardware"
	"github.com/weir/weir/internal/network"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/platform"
)

// Platform is this process. With no MemoryBytes, state may take a third of the memory
// that the process can have, since growing and sorting it need room besides.
type Platform engine.Config

// Start runs the plan.
func (e Platform) Start(ctx context.Context, p *plan.Plan) (platform.Job, error) {
	var errs diag.List
	for _, nest := range p.Nests {
		if t := nest.Target; t.Endpoint.Text != "" {
			errs.Addf(t.Endpoint.Pos, "Weir can plan for %s but cannot deploy to an endpoint; without one, this process stands in for it", t.Name())
		}
	}
	if errs.Len() > 0 {
		return nil, errs.Err()
	}
	if e.MemoryBytes == 0 {
		e.MemoryBytes = hardware.MemoryBytes() / 3
	}
	job, err := engine.Start(ctx, p, engine.Config(e))
	if err != nil {
		return nil, err
	}
	return job, nil
}

// StandIns says which other engines this process would stand in for, or "" if none.
func StandIns(p *plan.Plan) string {
	var others []string
	for _, nest := range p.Nests {
		if name := nest.Target.Type + " at " + nest.Target.Site; nest.Target.Type != network.Embedded && !slices.Contains(others, name) {
			others = append(others, name)
		}
	}
	if len(others) == 0 {
		return ""
	}
	return fmt.Sprintf("the embedded engine stands in for %s: rows and bytes are real, but times are not that engine's", strings.Join(others, " and "))
}
