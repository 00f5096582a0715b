package draw

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/weir/weir/internal/cost"
	"github.com/weir/weir/internal/infore"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/prose"
	"github.com/weir/weir/internal/search"
	"github.com/weir/weir/internal/unit"
)

// Text tells which operator goes where and why, and what that costs. It ends with the
// Pareto front if there is one, or else, with detail, with the rewrites and what each operator then does.
func Text(p *plan.Plan, detail bool) string {
	sections := []string{heading(p)}
	if offer := p.Workflow.Network.Offer(); offer != "" {
		sections[0] += "Free now: " + prose.Printable(offer) + ".\n"
	}
	if measures := p.Workflow.Network.Measures(); measures != "" {
		sections[0] += "As measured: " + prose.Printable(measures) + ".\n"
	}
	if d := p.Workflow.Delivery; d.Exact() {
		sections[0] += fmt.Sprintf("Delivery is exactly-once, with a commit every %s.\n", unit.Duration(d.Interval()))
	}
	switch {
	case p.Workflow.Priced():
		sections, detail = append(sections, grid(infore.Bill(p))), false
	case len(p.Streams) > 0:
		sections = append(sections, placement(p), streams(p), outcome(p))
	default:
		sections = append(sections, placement(p), outcome(p))
	}
	if text := approximations(p) + learners(p, detail); text != "" {
		sections = append(sections, text)
	}
	if len(p.Members) > 0 {
		sections = append(sections, members(p))
	}
	if p.Change != nil {
		sections = append(sections, change(p))
	}
	if p.Front != nil {
		sections = append(sections, planFront(p))
	} else if detail {
		sections = append(sections, definitions(p))
	}
	return strings.Join(sections, "\n")
}

// approximations states what each sketch in the plan keeps to.
func approximations(p *plan.Plan) (text string) {
	for _, op := range p.Operators() {
		if way := op.Implementation; way.Error > 0 {
			text += fmt.Sprintf("%s is approximate: %s.", prose.Printable(op.Name), prose.Printable(way.Bound))
			text += unless(op.Estimate.Error <= way.Error, " On the sample, that put the results off by "+unit.Percent(op.Estimate.Error)+".") + "\n"
		}
	}
	return text
}

func heading(p *plan.Plan) string {
	proof, verdict := p.Proof, "Proven best"
	if proof.Status != search.Optimal {
		verdict = nearness(proof.Gap())
	}
	if proof.Status != search.Optimal && proof.Bound == 0 && proof.Cost > 0 {
		verdict = "Not proven best, and with no bound,"
	}
	by := unless(proof.Algorithm == "" || proof.Algorithm == search.Algorithms()[0], " by "+proof.Algorithm)
	return fmt.Sprintf("Plan for %s: %s.\n%s under these estimates, from %s, in %s%s.\n",
		prose.Printable(p.Workflow.Name), goal(p), verdict, unit.Plural(int64(proof.Options), "option"), unit.Seconds(proof.Took.Seconds()), by)
}

// nearness puts a gap into words. A gap is a share of the plan's own cost, so a wide one would sound narrower than it is.
func nearness(gap float64) string {
	if gap < 0.1 || gap >= 1 {
		return fmt.Sprintf("Within %s of the best", unit.Percent(gap))
	}
	return fmt.Sprintf("At most %s times as dear as the best", unit.Number(1/(1-gap)))
}

func goal(p *plan.Plan) string {
	if p.Workflow.Priced() {
		return "least cost, in the dictionary's units"
	}
	if p.Workflow.Goal == nil && !p.Endless() {
		return "finish soonest"
	}
	var terms, limits []string
	for _, o := range slices.Sorted(maps.Keys(p.Proof.Weights)) {
		terms = append(terms, fmt.Sprintf("%s × %s / %s", unit.Number(p.Proof.Weights[o]), plan.Name(o), plan.Value(o, p.Proof.Scales[o])))
	}
	text := "least " + strings.Join(terms, " + ")
	for o := range p.Proof.Weights {
		if len(terms) == 1 && o == search.Utilization {
			text = "most throughput"
		} else if len(terms) == 1 {
			text = "least " + plan.Name(o)
		}
	}
	for _, o := range slices.Sorted(maps.Keys(p.Proof.Limits)) {
		if limit := p.Proof.Limits[o]; !(o == search.Error && limit == 0 || o == search.Utilization && limit >= 1) {
			limits = append(limits, plan.Name(o)+" ≤ "+plan.Value(o, limit))
		}
	}
	if text += " at " + rows(p.SourceRowsPerSec); len(limits) > 0 {
		text += ", with " + prose.And(limits)
	}
	if percentile := p.Workflow.Goal.AtPercentile(); percentile > 50 {
		text += fmt.Sprintf(", taking every estimate at percentile %g", percentile)
	}
	return text
}

func rows(perSec float64) string { return unit.Number(perSec) + " rows/s" }

// shown lists a chain's operators, without those that do nothing. One alone is a relay, and stays.
func shown(c *plan.Chain) []*plan.Operator {
	busy := slices.DeleteFunc(slices.Clone(c.Operators), func(op *plan.Operator) bool { return op.Implementation.Idle })
	if len(busy) == 0 {
		return c.Operators[:1]
	}
	return busy
}

// kind names an operator's type and, where there is a choice, its implementation.
func kind(op *plan.Operator) string {
	switch name := op.Implementation.Name; {
	case op.Implementation.Idle:
		return "relay"
	case name == "":
		return op.Type()
	default:
		return op.Type() + " (" + name + ")"
	}
}

func placement(p *plan.Plan) string {
	var lines [][]string
	paced := p.Workflow.Goal != nil || p.Endless() // otherwise the rate is of no account
	for _, nest := range p.Nests {
		where := nest.Target.Name()
		for _, c := range nest.Chains {
			tasks, link := fmt.Sprint(c.Parallelism), ""
			for _, op := range shown(c) {
				flow := op.Estimate.In
				if len(op.Estimate.Outputs) > 0 {
					flow = op.Estimate.Outputs[0]
				}
				out := unit.Count(int64(flow.Rows + 0.5))
				if paced {
					out = unit.Rate(flow.RowsPerSec).String()
				}
				out += margin(flow.Spread)
				lines = append(lines, []string{where, link + op.Name, kind(op), tasks, out, cpu(op, paced), origins(op), op.Why})
				where, tasks, link = "", "", "└ "
			}
		}
	}
	return grid([]string{"where", "operator", "type", ">tasks", ">rows out", ">cpu", "rows, cpu from", "why"}, lines)
}

// cpu is the cores that an operator takes or, for a run to the end of its input, the time.
func cpu(op *plan.Operator, paced bool) string {
	e := op.Estimate
	if e.Cores == 0 {
		return ""
	} else if paced {
		return unit.Number(e.Cores) + margin(e.CoresSpread)
	}
	return unit.Seconds(e.BusySecs) + margin(e.CoresSpread)
}

// margin spells a 90% interval: as a share while it is narrow, and then as the factor that it reaches to either way.
func margin(spread float64) string {
	switch _, factor := cost.Interval(1, spread); {
	case factor < 1.005:
		return ""
	case factor < 1.5:
		return fmt.Sprintf(" ±%.0f%%", 100*(factor-1))
	default:
		return fmt.Sprintf(" ×÷%.1f", factor)
	}
}

// origins tells where the estimates of an operator's rows and processor time came from.
func origins(op *plan.Operator) string {
	if len(op.Estimate.Outputs) == 0 || op.Estimate.Outputs[0].Origin == op.Estimate.CostOrigin {
		return string(op.Estimate.CostOrigin)
	}
	return string(op.Estimate.Outputs[0].Origin) + ", " + string(op.Estimate.CostOrigin)
}

// streamName names a stream after the last operator that did anything to it.
func streamName(p *plan.Plan, s *plan.Stream) string {
	if producer := p.Owners()[s.From.Node]; producer.Implementation.Idle {
		return shown(producer.Chain)[len(shown(producer.Chain))-1].Name
	}
	return s.From.Name()
}

func path(s *plan.Stream) string {
	if len(s.Route) == 0 {
		return s.Sender.Name() + " → " + s.Receiver.Name()
	}
	sites := []string{s.Sender.Site}
	for _, hop := range s.Route {
		sites = append(sites, hop.To)
	}
	return strings.Join(sites, " → ")
}

func streams(p *plan.Plan) string {
	var lines [][]string
	for _, s := range p.Streams {
		lines = append(lines, []string{streamName(p, s), path(s), unit.Bandwidth(s.Flow.BytesPerSec()).String()})
	}
	return grid([]string{"stream", "route", ">load"}, lines)
}

func outcome(p *plan.Plan) string {
	if p.Workflow.Goal == nil && !p.Endless() && p.Baseline == nil {
		count := 0.0
		for _, op := range p.Operators() {
			if len(op.Inputs) == 0 {
				count += op.Estimate.In.Rows
			}
		}
		takes := func(o plan.Outcome) string { return unit.Seconds(count / cmp.Or(o.Throughput(), math.Inf(1))) }
		return fmt.Sprintf("It should take about %s (90%%: %s to %s) and %s.\n", takes(p.Outcome), takes(p.Least), takes(p.Most), plan.Value(search.Memory, p.Objectives[search.Memory]))
	}
	header := []string{"objective", ">this plan", ">", ">saved", ">90% interval of this plan"}
	var other *plan.Outcome
	note := ""
	if c := p.Change; c != nil && c.Staying != nil {
		header[2], other = ">staying", &c.Staying.Outcome
	} else if b := p.Baseline; b != nil {
		if header[2], other = ">everything at "+b.Site, &b.Outcome; len(b.Breaks) > 0 {
			note = prose.Printable(fmt.Sprintf("  Sending everything to %s would break the limit on %s.", b.Site, prose.And(b.Breaks))) + "\n"
		}
	}
	var lines [][]string
	for _, o := range []search.Objective{search.Money, search.Network, search.Latency, search.CPU, search.Memory, search.Error} {
		line, theirs := []string{plan.Name(o), plan.Value(o, p.Objectives[o]), "", "", span(plan.Value(o, p.Least.Objectives[o]), plan.Value(o, p.Most.Objectives[o]))}, 0.0
		if other != nil {
			theirs = other.Objectives[o]
			line[2], line[3] = plan.Value(o, theirs), saving(p.Objectives[o], theirs)
		}
		if p.Objectives[o] > 0 || theirs > 0 {
			lines = append(lines, line)
		}
	}
	most := []string{"throughput", rows(p.Throughput()), "", "", span(unit.Number(p.Most.Throughput()), unit.Number(p.Least.Throughput()))}
	if other != nil {
		most[2] = rows(other.Throughput())
	}
	return grid(header, append(lines, most)) + note + batches(p)
}

func span(low, high string) string { return unless(low == high, low+" to "+high) }

// batches tells how sources batch their rows, where that bears on the goal.
func batches(p *plan.Plan) string {
	if !p.Workflow.Goal.MindsLatency() {
		return ""
	}
	text := "  A live source sends its rows on as they come"
	if wait := p.Pace.Wait; wait > 0 {
		text = fmt.Sprintf("  A live source gathers rows for up to %s, about %s to a batch", unit.Duration(wait), unit.Number(p.BatchRows()))
	}
	if p.Pace.MostRows > 0 {
		text += ", and at most " + unit.Count(int64(p.Pace.MostRows)) + " at a time"
	}
	return text + ".\n"
}

func saving(ours, theirs float64) string {
	if theirs == 0 {
		return ""
	}
	return fmt.Sprintf("%.1f%%", 100*(1-ours/theirs))
}

// members tells how each of several workflows fares.
func members(p *plan.Plan) string {
	var lines [][]string
	for _, m := range p.Members {
		line := []string{m.Name, fmt.Sprint(len(m.Operators)), fmt.Sprint(m.Shared)}
		for _, o := range []search.Objective{search.Latency, search.Memory, search.Error} {
			cell := ""
			if limit := m.Limits[o]; limit > 0 {
				cell = plan.Value(o, m.Objectives[o]) + " ≤ " + plan.Value(o, limit)
			} else if m.Objectives[o] > 0 {
				cell = plan.Value(o, m.Objectives[o])
			}
			line = append(line, cell)
		}
		lines = append(lines, line)
	}
	return grid([]string{"workflow", ">operators", ">shared", ">latency", ">memory", ">error"}, lines)
}

func definitions(p *plan.Plan) string {
	var out strings.Builder
	if len(p.Rewrites) > 0 {
		out.WriteString("Rewrites:\n")
		for _, rewrite := range p.Rewrites {
			out.WriteString("  " + prose.Printable(rewrite) + "\n")
		}
		out.WriteString("\n")
	}
	out.WriteString("Operators:\n")
	for line := range strings.Lines(p.Workflow.String()) {
		out.WriteString("  " + prose.Printable(strings.TrimSuffix(line, "\n")) + "\n")
	}
	return out.String()
}
