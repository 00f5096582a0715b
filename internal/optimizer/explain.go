package optimizer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weir/weir/internal/network"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/search"
	"github.com/weir/weir/internal/unit"
)

// siteOf returns the site of an option's target.
func siteOf(option *search.Option) string {
	site, _, _ := strings.Cut(option.Target, "/")
	return site
}

// baseline plans the workflow with everything that is free to move at the site with most cores, whatever the limits.
func (o *optimizer) baseline(p *plan.Plan) *plan.Baseline {
	cores := map[string]float64{}
	targets := o.workflow.Network.Targets()
	for _, t := range targets {
		cores[t.Site] += t.Cores
	}
	if len(cores) < 2 {
		return nil
	}
	centre := slices.MaxFunc(targets, func(a, b network.Target) int { return cmp.Compare(cores[a.Site], cores[b.Site]) }).Site
	fixed := map[string]string{}
	for _, op := range p.Operators() {
		if op.Pin.Site != "" || len(op.Inputs) == 0 {
			fixed[op.Name] = op.Chain.Target.Site
		}
	}
	problem := o.space.Problem
	central := o.aside(problem.Weights, objectives{search.Utilization: unlimited, search.Error: problem.Limits[search.Error]}, func(option *search.Option) bool {
		return !slices.ContainsFunc(option.Covers, func(name string) bool { return siteOf(option) != cmp.Or(fixed[name], centre) })
	})
	if central.status != search.Optimal {
		return nil
	}
	b := &plan.Baseline{Site: centre, Outcome: o.outcome(central)}
	for _, objective := range slices.Sorted(maps.Keys(problem.Limits)) {
		if central.score.Objectives[objective] > problem.Limits[objective]*(1+1e-6) {
			b.Breaks = append(b.Breaks, plan.Name(objective))
		}
	}
	return b
}

// explain says why each operator is where it is. For one that is free to move, that
// is the answer to a second search, in which it may not be at that site.
func (o *optimizer) explain(p *plan.Plan, best solution) {
	if len(o.workflow.Network.Sites) < 2 {
		return
	}
	for _, op := range p.Operators() {
		switch {
		case op.Pin.Site != "" && len(op.Inputs) == 0:
			op.Why = "the data is born here"
		case op.Pin.Site != "":
			op.Why = "pinned here"
		case !op.Implementation.Idle:
			op.Why = strings.Join(slices.DeleteFunc([]string{effect(op), o.alternative(op, best)}, func(s string) bool { return s == "" }), "; ")
		}
	}
}

// effect says what an operator does to the volume of its stream, if that is much.
func effect(op plan.Placed) string {
	if len(op.Estimate.Outputs) == 0 || op.Estimate.In.BytesPerSec() == 0 {
		return ""
	}
	switch share := op.Estimate.Outputs[0].BytesPerSec() / op.Estimate.In.BytesPerSec(); {
	case share < 0.9:
		return "cuts the bytes to " + plan.Percent(share)
	case share > 1.5:
		return "multiplies the bytes by " + unit.Number(share)
	}
	return ""
}

func (o *optimizer) alternative(op plan.Placed, best solution) string {
	p, here := o.space.Problem, op.Chain.Target.Site
	other := o.aside(p.Weights, p.Limits, func(option *search.Option) bool {
		return siteOf(option) != here || !slices.Contains(option.Covers, op.Name)
	})
	switch fence := o.space.Fence(op.Node); {
	case other.status == search.Infeasible && len(fence) == 1:
		return "its rows must stay here"
	case other.status == search.Infeasible:
		return "no other site keeps the limits"
	case other.status != search.Optimal:
		return ""
	}
	i := slices.IndexFunc(other.options, func(i int) bool { return slices.Contains(p.Options[i].Covers, op.Name) })
	site := siteOf(&p.Options[other.options[i]])
	switch ratio := other.score.Cost / best.score.Cost; {
	case other.score.Cost <= best.score.Cost*(1+1e-4):
		return site + " would do as well"
	case best.score.Cost == 0:
		return "at " + site + " it would not be free"
	case ratio >= 2:
		return fmt.Sprintf("at %s the plan costs %s× as much", site, unit.Number(ratio))
	default:
		return fmt.Sprintf("at %s the plan costs %s more", site, plan.Percent(ratio-1))
	}
}

// warnings tells of what a user would not expect from the plan.
func (o *optimizer) warnings(p *plan.Plan) (warnings []string) {
	declared := false
	for _, op := range p.Operators() {
		declared = declared || len(op.Inputs) == 0 && op.Estimate.In.Origin == plan.Declared
		if op.Pin.Parallelism > op.Chain.Parallelism {
			warnings = append(warnings, fmt.Sprintf("%q can only run as one task, so its parallelism of %d is ignored", op.Name, op.Pin.Parallelism))
		}
	}
	if declared && p.Objectives[search.Utilization] > 1 {
		warnings = append(warnings, fmt.Sprintf("this plan sustains %s, less than the rate of %s", unit.Rate(p.Throughput()), unit.Rate(p.SourceRowsPerSec)))
	}
	for _, s := range p.Streams {
		fence := o.space.FenceRound(s.From, p.Owners()[s.From.Node].Implementation.Emits)
		for _, hop := range s.Route {
			if fence != nil && !slices.Contains(fence, hop.To) {
				warnings = append(warnings, fmt.Sprintf("the network routes %q through %s, which is outside its stay; nothing processes it there", s.From.Name(), hop.To))
			}
		}
	}
	return warnings
}
