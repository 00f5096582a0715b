package optimizer

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/search"
	"github.com/weir/weir/internal/unit"
)

// Infeasible is the error of a workflow that has no plan.
type Infeasible struct{ Reasons []string }

func (e *Infeasible) Error() string { return "no plan fits: " + strings.Join(e.Reasons, "; ") }

// diagnose finds out what rules every plan out.
func (o *optimizer) diagnose() error {
	given, none := o.space.Problem.Limits, objectives{search.Utilization: unlimited}
	if o.aside(objectives{search.Memory: 1}, none, nil).status == search.Infeasible {
		return &Infeasible{Reasons: []string{o.diagnoseNetwork(none)}}
	}
	var reasons, involved []string
	for _, objective := range slices.Sorted(maps.Keys(given)) {
		best := o.aside(objectives{objective: 1}, none, nil)
		if best.status == search.Optimal && best.score.Objectives[objective] > given[objective] {
			reasons = append(reasons, o.outOfReach(objective, best))
			continue
		}
		others := maps.Clone(given)
		if delete(others, objective); objective == search.Utilization {
			others[objective] = unlimited
		}
		if best = o.aside(objectives{objective: 1}, others, nil); best.status == search.Optimal {
			involved = append(involved, fmt.Sprintf("%s would have to be %s", plan.Name(objective), plan.Value(objective, best.score.Objectives[objective])))
		}
	}
	switch {
	case len(reasons) > 0:
	case len(involved) > 0:
		reasons = []string{"the limits cannot be met together; to keep the others, " + strings.Join(involved, ", or ")}
	default:
		reasons = []string{"the limits cannot be met together; loosen some"}
	}
	return &Infeasible{Reasons: reasons}
}

func (o *optimizer) outOfReach(objective search.Objective, best solution) string {
	least, limit := best.score.Objectives[objective], o.space.Problem.Limits[objective]
	if objective != search.Utilization {
		return fmt.Sprintf("%s cannot go below %s, and the limit is %s", plan.Name(objective), plan.Value(objective, least), plan.Value(objective, limit))
	}
	return fmt.Sprintf("at %s, utilization cannot go below %s, and the limit is %s; the most that any plan sustains is %s",
		unit.Rate(o.space.SourceRowsPerSec), plan.Value(objective, least), plan.Value(objective, limit), unit.Rate(o.outcome(best).Throughput()))
}

// diagnoseNetwork explains a problem that has no plan even without its limits.
func (o *optimizer) diagnoseNetwork(none objectives) string {
	p := o.space.Problem
	stated := p.Targets
	p.Targets = slices.Clone(stated)
	defer func() { p.Targets = stated }()
	for i := range p.Targets {
		p.Targets[i].MemoryMB = unlimited * 1000
	}
	if roomy := o.aside(objectives{search.Memory: 1}, none, nil); roomy.found() {
		largest := slices.MaxFunc(roomy.options, func(a, b int) int { return int(p.Options[a].MemoryMB - p.Options[b].MemoryMB) })
		return fmt.Sprintf("the platforms have too little memory: the leanest plan needs %s, of which %s is for %s",
			plan.Value(search.Memory, roomy.score.Objectives[search.Memory]), plan.Value(search.Memory, p.Options[largest].MemoryMB), strings.Join(p.Options[largest].Covers, " → "))
	}
	routes, nodes := p.Routes(), o.workflow.Nodes()
	for _, a := range nodes {
		for _, b := range nodes {
			if a.Pin.Site != "" && b.Pin.Site != "" {
				if _, linked := routes.Between(a.Pin.Site, b.Pin.Site); !linked {
					return fmt.Sprintf("no links lead from %s, where %q is, to %s, where %q is", a.Pin.Site, a.Name, b.Pin.Site, b.Name)
				}
			}
		}
	}
	return "the pins and stay leave rows no way from the sources to the sinks"
}
