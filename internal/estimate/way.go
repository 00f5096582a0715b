package estimate

import (
	"slices"

	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/workflow"
)

// A way is one implementation of a node on one type of platform, with its costs as a single task.
type way struct {
	node *workflow.Node
	impl operator.Implementation

	in         plan.Flow
	secsPerRow float64
	origin     plan.Origin
	stateBytes float64
	latencyMs  float64
	error      float64

	// serialShare is the part of its work that parallel tasks cannot share.
	serialShare float64
	// groupRows is sample.Run.GroupRows.
	groupRows float64
}

// ways lists how n can run on a type of platform: its own implementations, at sampled or
// declared costs, and those that only the dictionary knows.
func (f *flows) ways(n *workflow.Node, platform workflow.PlatformType) (ways []way) {
	declared := slices.DeleteFunc(slices.Clone(f.workflow.Dictionary.Declared(n).Implementations), func(c workflow.Cost) bool {
		return c.Platform != "" && c.Platform != platform.Type
	})
	for i, impl := range n.Step.Implementations {
		w := way{node: n, impl: impl, in: f.into(n, impl.Accepts), secsPerRow: defaultSecsPerRow(n, impl), origin: plan.Default}
		if run := f.run(n, i); run != nil && !impl.Idle {
			if w.stateBytes, w.groupRows = run.StateBytes, run.GroupRows; run.SecsPerRow > 0 {
				w.secsPerRow, w.origin = run.SecsPerRow, plan.Sampled
			}
			if source := f.statistics[n.Name].Source; source != nil {
				w.serialShare = source.SerialShare
			}
		}
		if w.secsPerRow *= platform.Slowdown; platform.Slowdown != 1 {
			w.origin = plan.Default // it was sampled on another engine
		}
		for _, cost := range declared {
			if cost.Name == "" || cost.Name == impl.Name {
				w.declare(cost)
			}
		}
		ways = append(ways, w)
	}
	for _, cost := range declared {
		known := func(impl operator.Implementation) bool { return cost.Name == "" || cost.Name == impl.Name }
		if !slices.ContainsFunc(n.Step.Implementations, known) {
			w := way{node: n, impl: operator.Implementation{Name: cost.Name}, in: f.into(n, operator.Rows)}
			if len(ways) > 0 {
				w.impl.Routes, w.impl.Serial = ways[0].impl.Routes, ways[0].impl.Serial
			}
			w.declare(cost)
			ways = append(ways, w)
		}
	}
	return ways
}

func (w *way) declare(cost workflow.Cost) {
	w.secsPerRow, w.origin, w.latencyMs, w.error = cost.CPU.Seconds(), plan.Declared, cost.Latency.Millis(), cost.Error
	if w.impl.Serial = w.impl.Serial || cost.Serial; cost.Memory != nil {
		w.stateBytes = float64(*cost.Memory)
	}
}

// keyed reports whether any input must reach a particular task.
func (w *way) keyed() bool {
	return slices.ContainsFunc(w.impl.Routes, func(r operator.Route) bool { return len(r.Keys) > 0 || r.Broadcast })
}
