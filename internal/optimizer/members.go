package optimizer

import (
	"maps"
	"slices"

	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/search"
	"github.com/weir/weir/internal/workflow"
)

// A member is one of several workflows that are planned together.
type member struct {
	workflow.Member
	operators  []string
	shared     int
	rowsPerSec float64    // over its sources
	limits     objectives // on latency, memory and error
}

// resource names the resource that counts a member's memory or error.
func (m *member) resource(objective search.Objective) string {
	return plan.Name(objective) + " of " + m.Name
}

// ownGoals reports whether the limits come from the members' goals rather than from one for the whole.
func (o *optimizer) ownGoals() bool {
	return slices.ContainsFunc(o.config.Members, func(m workflow.Member) bool { return m.Goal != nil })
}

// limitMembers holds each member to its own limits: latency by deadlines on its sinks, and memory
// and error by resources. An operator that is shared counts in full for each member that needs it.
func (o *optimizer) limitMembers() {
	if len(o.config.Members) == 0 {
		return
	}
	p, serving := o.space.Problem, o.findMembers()
	if !o.ownGoals() {
		return
	}
	delete(p.Limits, search.Error)
	for i := range o.members {
		m := &o.members[i]
		own := limits(m.Goal, m.rowsPerSec)
		p.Limits[search.Utilization] = min(p.Limits[search.Utilization], own[search.Utilization])
		for _, objective := range []search.Objective{search.Latency, search.Memory, search.Error} {
			limit, stated := own[objective]
			if !stated {
				continue
			}
			if m.limits[objective] = limit; objective != search.Latency {
				p.Resources = append(p.Resources, search.Resource{Name: m.resource(objective), Capacity: &limit})
				continue
			}
			for v := range p.Operators {
				if slices.Contains(m.Sinks, p.Operators[v].Name) {
					p.Operators[v].DeadlineMs = &limit
				}
			}
		}
	}
	for i := range p.Options {
		option := &p.Options[i]
		for _, j := range serving[option.Covers[0]] { // the operators of a chain serve the same members
			m := &o.members[j]
			if _, limited := m.limits[search.Memory]; limited {
				use(option, m.resource(search.Memory), option.MemoryMB)
			}
			if option.Error > 0 {
				use(option, m.resource(search.Error), option.Error)
			}
		}
	}
}

// use has an option draw on a resource. Options may share their maps, so it takes one of its own.
func use(option *search.Option, resource string, amount float64) {
	uses := map[string]float64{resource: amount}
	maps.Copy(uses, option.Uses)
	option.Uses = uses
}

// findMembers sets o.members, and returns the members that each operator serves.
func (o *optimizer) findMembers() map[string][]int {
	for _, m := range o.config.Members {
		o.members = append(o.members, member{Member: m, limits: objectives{}})
	}
	byNode, serving, sources := o.workflow.Serving(o.config.Members), map[string][]int{}, map[string]bool{}
	for _, n := range o.workflow.Nodes() {
		serving[n.Name], sources[n.Name] = byNode[n], len(n.Inputs) == 0
		for _, i := range byNode[n] {
			m := &o.members[i]
			if m.operators = append(m.operators, n.Name); len(byNode[n]) > 1 {
				m.shared++
			}
		}
	}
	for i, option := range o.space.Problem.Options {
		if name := option.Covers[0]; sources[name] {
			sources[name] = false
			for _, j := range serving[name] {
				o.members[j].rowsPerSec += o.space.Chain(i).Head().Estimate.In.RowsPerSec
			}
		}
	}
	return serving
}

// limited returns the objective that a limit of the problem stands for, and the member whose own limit it is, if any.
// The objective is empty for a limit that no goal states.
func (o *optimizer) limited(l search.Limit) (*member, search.Objective) {
	if l.Kind == search.OnObjective {
		return nil, search.Objective(l.Name)
	}
	for i := range o.members {
		m := &o.members[i]
		if l.Kind == search.OnDeadline && slices.Contains(m.Sinks, l.Name) {
			return m, search.Latency
		}
		for _, objective := range []search.Objective{search.Memory, search.Error} {
			if l.Kind == search.OnResource && l.Name == m.resource(objective) {
				return m, objective
			}
		}
	}
	return nil, ""
}

// describeMembers tells how each member fares in a plan.
func (o *optimizer) describeMembers(options []int) (all []plan.Member) {
	if len(o.members) == 0 {
		return nil
	}
	finishMs := o.problem.FinishMs(options)
	for _, m := range o.members {
		values := objectives{search.Latency: 0, search.Memory: 0, search.Error: 0}
		for _, sink := range m.Sinks {
			values[search.Latency] = max(values[search.Latency], finishMs[sink])
		}
		for _, i := range options {
			if option := &o.space.Problem.Options[i]; slices.Contains(m.operators, option.Covers[0]) {
				values[search.Memory], values[search.Error] = values[search.Memory]+option.MemoryMB, values[search.Error]+option.Error
			}
		}
		all = append(all, plan.Member{Name: m.Name, Operators: m.operators, Shared: m.shared, Objectives: values, Limits: m.limits})
	}
	return all
}
