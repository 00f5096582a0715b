package optimizer

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/weir/weir/internal/cost"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/prose"
	"github.com/weir/weir/internal/search"
	"github.com/weir/weir/internal/workflow"
)

// Infeasible is the error of a workflow that has no plan.
type Infeasible struct {
	Reasons []string
	// Diagnosis is what the reasons put into words, in the placement problem's terms.
	Diagnosis search.Diagnosis
	// Undecided reports that there may be a plan, though none was found in the time.
	Undecided bool
}

func (e *Infeasible) Error() string { return errors.Join(e.Unwrap()...).Error() }

// Unwrap returns an error for each reason.
func (e *Infeasible) Unwrap() []error {
	errs := []error{errors.New("no plan fits: " + e.Reasons[0])}
	for _, reason := range e.Reasons[1:] {
		errs = append(errs, errors.New(reason))
	}
	return errs
}

// diagnose finds out what rules every plan out. Without an answer the user has nothing, so a short time limit does not cut it short.
func (o *optimizer) diagnose() *Infeasible {
	o.report(Progress{Stage: Diagnosing})
	d := o.problem.Diagnose(o.ctx, o.within(max(o.config.TimeLimit, DefaultTimeLimit/3)))
	reasons := plan.Explain(d, terms{o})
	rests := func(on func(plan.Estimate) bool) bool {
		return len(d.Remedies) > 0 && slices.ContainsFunc(d.Remedies[0].Options, func(i int) bool {
			return slices.ContainsFunc(o.space.Chain(i).Operators, func(op *plan.Operator) bool { return on(op.Estimate) })
		})
	}
	if rests(func(e plan.Estimate) bool { return e.Work.SampledSecs > 0 && e.CostOrigin != cost.Declared }) {
		reasons[len(reasons)-1] += "; leave some room, since sampled costs vary from run to run"
	}
	if rests(func(e plan.Estimate) bool { return e.CostOrigin == cost.Learned }) {
		reasons = append(reasons, "some costs are from earlier runs; if those were not typical, use --no-store or weir model forget")
	}
	return &Infeasible{Reasons: reasons, Diagnosis: d}
}

// terms are those of goals and networks. Each value is spelled so that it can be pasted into one.
type terms struct{ *optimizer }

// A pace is one goal's limits on utilization and throughput, with the rate of the sources that it is about.
type pace struct {
	whose      string // empty for the whole
	limits     workflow.Limits
	rowsPerSec float64
}

func (t terms) paces() (all []pace) {
	if !t.ownGoals() && t.workflow.Goal != nil {
		return []pace{{"", t.workflow.Goal.Limits, t.space.SourceRowsPerSec}}
	}
	for _, m := range t.members {
		if m.Goal != nil {
			all = append(all, pace{m.Name, m.Goal.Limits, m.rowsPerSec})
		}
	}
	return all
}

func suffix(preposition, whose string) string {
	if whose == "" {
		return ""
	}
	return " " + preposition + " " + whose
}

func (t terms) Limit(l search.Limit, least float64) plan.Described {
	m, objective := t.limited(l)
	switch {
	case l.Kind == search.OnTargetMemory:
		return plan.Described{Name: "memory on " + l.Name}
	case objective == "":
		return plan.ProblemTerms{}.Limit(l, least)
	case objective == search.Utilization:
		for _, p := range t.paces() {
			if floor := p.limits.Throughput; floor != nil && p.rowsPerSec/float64(*floor) <= l.Value {
				return plan.Described{Name: "throughput" + suffix("of", p.whose), Limit: plan.Stated(float64(*floor)) + "/s", Nearest: rate(p.rowsPerSec / least), Floor: true}
			}
		}
	}
	d := plan.Described{Name: plan.Name(objective), Limit: spell(objective, l.Value, plan.Stated), Nearest: spell(objective, least, up)}
	if m != nil {
		d.Name += suffix("of", m.Name)
	}
	return d
}

func (t terms) Settings(raise []search.Excess) (settings []string) {
	for _, e := range raise {
		m, objective := t.limited(e.Limit)
		for _, other := range raise { // a workflow has one latency, however many sinks
			if n, same := t.limited(other.Limit); m != nil && n == m && same == objective {
				e.Needs = max(e.Needs, other.Needs)
			}
		}
		setting := plan.Name(objective) + ": " + spell(objective, e.Needs, up)
		switch {
		case e.Kind == search.OnTargetMemory:
			setting = "memory: " + spell(search.Memory, e.Needs, up) + " on " + e.Name
		case objective == "":
			setting = plan.ProblemTerms{}.Settings([]search.Excess{e})[0]
		case objective == search.Utilization:
			setting = prose.And(t.slower(e))
		case m != nil:
			setting += suffix("in", m.Name)
		case t.ownGoals():
			setting += " as the sum of the workflows' limits"
		}
		if !slices.Contains(settings, setting) {
			settings = append(settings, setting)
		}
	}
	return settings
}

// slower spells what admits a higher utilization. No goal admits one above 1.
func (t terms) slower(e search.Excess) (settings []string) {
	if e.Needs > 1+1e-7 {
		return []string{fmt.Sprintf("sources that yield about %s in all, rather than %s/s",
			rate(t.space.SourceRowsPerSec*e.Value/e.Needs), plan.Rounded(t.space.SourceRowsPerSec, math.Round))}
	}
	for _, p := range t.paces() {
		if most := p.limits.Utilization; most != nil && *most < e.Needs {
			settings = append(settings, "utilization: "+up(e.Needs)+suffix("in", p.whose))
		}
		if floor := p.limits.Throughput; floor != nil && p.rowsPerSec/float64(*floor) < e.Needs {
			settings = append(settings, "throughput: "+rate(p.rowsPerSec/e.Needs)+suffix("in", p.whose))
		}
	}
	return settings
}

func up(x float64) string { return plan.Rounded(x, math.Ceil) }

func rate(rowsPerSec float64) string { return plan.Rounded(rowsPerSec, math.Floor) + "/s" }

// spell writes an amount of an objective as a goal would.
func spell(objective search.Objective, x float64, number func(float64) string) string {
	var units []string // each a thousand times the one before, and the second is the problem's
	switch objective {
	case search.Latency:
		units = []string{"us", "ms", "s"}
	case search.Memory:
		units = []string{"kB", "MB", "GB"}
	case search.Network:
		units = []string{"kB/s", "MB/s", "GB/s"}
	default:
		return number(x)
	}
	switch {
	case x >= 1000:
		return number(x/1000) + " " + units[2]
	case x < 1 && x > 0:
		return number(x*1000) + " " + units[0]
	}
	return number(x) + " " + units[1]
}
