package optimizer

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/weir/weir/internal/cost"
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
	if len(cores) < 2 || o.workflow.Priced() {
		return nil
	}
	centre := slices.MaxFunc(targets, func(a, b network.Target) int { return cmp.Compare(cores[a.Site], cores[b.Site]) }).Site
	fixed := map[string]string{}
	for _, op := range p.Operators() {
		if op.Pin.Site != "" || len(op.Inputs) == 0 {
			fixed[op.Name] = op.Chain.Target.Site
		}
	}
	options := o.space.Problem.Options
	central := o.unlimited().Without(func(i int) bool {
		return slices.ContainsFunc(options[i].Covers, func(name string) bool { return siteOf(&options[i]) != cmp.Or(fixed[name], centre) })
	})
	best := o.aside(central, nil)
	if best.Status != search.Optimal {
		return nil
	}
	return &plan.Baseline{Site: centre, Outcome: o.outcome(best.Options), Breaks: o.breaks(best.Options)}
}

// unlimited returns the problem without the goal's limits, other than those on error.
func (o *optimizer) unlimited() *search.Compiled {
	return o.problem.Lifting(func(l search.Limit) bool {
		_, objective := o.limited(l)
		return objective != search.Error && objective != ""
	})
}

// breaks names the limits that a plan does not keep.
func (o *optimizer) breaks(options []int) (names []string) {
	for _, e := range o.problem.Excesses(options) {
		names = append(names, terms{o}.Limit(e.Limit, e.Needs).Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// explain says why each operator is where it is. For one that is free to move, that
// is the answer to a second search, in which it may not be at that site.
func (o *optimizer) explain(p *plan.Plan, best search.Result) {
	if len(o.workflow.Network.Sites) < 2 {
		return
	}
	var free []plan.Placed
	var names []string
	for _, op := range p.Operators() {
		switch {
		case op.Pin.Site != "" && len(op.Inputs) == 0:
			op.Why = "the data is born here"
		case op.Pin.Site != "":
			op.Why = "pinned here"
		case !op.Implementation.Idle:
			free, names = append(free, op), append(names, op.Name)
		}
	}
	config := o.within(max(o.spare, 1))
	config.Hasty = !o.patient
	for i, a := range o.problem.Alternatives(o.ctx, best, names, config) {
		op, why := free[i], plan.Elsewhere(a, best.Cost)
		if a.Status == search.Infeasible && len(o.space.Fence(op.Node)) == 1 {
			why = "its rows must stay here"
		} else if a.Confined && o.config.Pinned != nil {
			why = "the pins leave it no other site"
		}
		op.Alternative, op.Why = &a, strings.TrimPrefix(effect(op)+"; "+why, "; ")
	}
}

// effect says what an operator does to the volume of its stream, if that is much.
func effect(op plan.Placed) string {
	if len(op.Estimate.Outputs) == 0 || op.Estimate.In.BytesPerSec() == 0 {
		return ""
	}
	switch share := op.Estimate.Outputs[0].BytesPerSec() / op.Estimate.In.BytesPerSec(); {
	case share < 0.9:
		return "cuts the bytes to " + unit.Percent(share)
	case share > 1.5:
		return "multiplies the bytes by " + unit.Number(share)
	}
	return ""
}

// warnings tells of what a user would not expect from the plan.
func (o *optimizer) warnings(p *plan.Plan) (warnings []string) {
	declared := false
	for _, op := range p.Operators() {
		declared = declared || len(op.Inputs) == 0 && op.Estimate.In.Origin == cost.Declared
		if op.Pin.Parallelism > op.Chain.Parallelism {
			warnings = append(warnings, fmt.Sprintf("%q can only run as one task, so its parallelism of %d is ignored", op.Name, op.Pin.Parallelism))
		}
	}
	if declared && p.Saturation > 1 {
		warnings = append(warnings, fmt.Sprintf("this plan sustains %s, less than the rate of %s", unit.Rate(p.Throughput()), unit.Rate(p.SourceRowsPerSec)))
	}
	owners := p.Owners()
	for _, s := range p.Streams {
		fence := o.space.FenceRound(s.From, owners[s.From.Node].Implementation.Emits)
		for _, hop := range s.Route {
			if fence != nil && !slices.Contains(fence, hop.To) {
				warnings = append(warnings, fmt.Sprintf("the network routes %q through %s, which is outside its stay; nothing processes it there", s.From.Name(), hop.To))
			}
		}
	}
	return warnings
}
