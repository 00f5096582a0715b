package draw

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/platform"
	"github.com/weir/weir/internal/search"
	"github.com/weir/weir/internal/unit"
	"github.com/weir/weir/internal/workflow"
)

// Report sets what a run measured beside what its plan predicted.
func Report(p *plan.Plan, o plan.Observation) string {
	scale := share(p, o)
	sections := []string{
		fmt.Sprintf("%s %s in %s%s.\n", verb(o.Ending), unit.Plural(o.SourceRows(), "row"), unit.Seconds(o.Elapsed.Seconds()), dropped(o)),
		operatorReport(p, o, scale) + addedSteps(p),
	}
	if links := linkReport(p, o); links != "" {
		sections = append(sections, links)
	}
	if whole := totalsReport(compare(p, o)); whole != "" {
		sections = append(sections, whole)
	}
	if text := learning(p, o); text != "" {
		sections = append(sections, text)
	}
	return strings.Join(sections, "\n")
}

func verb(e plan.Ending) string {
	if e == plan.Complete {
		return "Read"
	}
	return "Stopped after"
}

// dropped ends a line on the rows that were read. It is empty if none was shed.
func dropped(o plan.Observation) string {
	if o.ShedRows() == 0 {
		return ""
	}
	return ", " + unit.Count(o.ShedRows()) + " of them dropped"
}

func operatorReport(p *plan.Plan, o plan.Observation, scale float64) string {
	var lines [][]string
	for _, nest := range p.Nests {
		for _, c := range nest.Chains {
			for _, op := range shown(c) {
				m, bytes := o.Operators[op.Node], ""
				predicted, measured := rowsOut(op, o)
				if len(m.RowsOut) > 0 && platform.Of(c.Target.Type).Dialect == nil || m.BytesOut > 0 {
					bytes = unit.Size(m.BytesOut).String()
				}
				counted, missed := unit.Count(measured), off(predicted*scale, float64(measured))
				if m.Uncounted {
					counted, missed = "", ""
				}
				lines = append(lines, []string{
					op.Name, unit.Count(int64(predicted*scale + 0.5)), counted, missed,
					unit.Seconds(op.Estimate.BusySecs * scale), unit.Seconds(busy(op, o)), bytes, size(float64(m.PeakStateBytes)),
				})
			}
		}
	}
	return grid([]string{"operator", ">predicted rows", ">measured rows", ">off by", ">predicted busy", ">measured busy", ">bytes out", ">peak state"}, lines)
}

// addedSteps says which of the user's operators each NAME.STEP among those shown belongs to.
func addedSteps(p *plan.Plan) string {
	own := map[string]bool{}
	for _, op := range p.Operators() {
		name, _, _ := strings.Cut(op.Name, "@")
		own[name] = true
	}
	var notes []string
	for _, c := range p.Chains {
		for _, op := range shown(c) {
			step, _, _ := strings.Cut(op.Name, "@")
			owner, _, added := strings.Cut(step, ".")
			if note := fmt.Sprintf("  %q is a step that Weir added for %q.\n", step, owner); added && own[owner] && !slices.Contains(notes, note) {
				notes = append(notes, note)
			}
		}
	}
	return unless(notes == nil, "\n"+strings.Join(notes, ""))
}

func totalsReport(t totals) string {
	var lines [][]string
	add := func(name string, c *comparison, spell func(float64) string) {
		if c != nil {
			lines = append(lines, []string{name, spell(c.Predicted), spell(c.Low) + " to " + spell(c.High), spell(c.Measured), off(c.Predicted, c.Measured)})
		}
	}
	add("throughput", t.Throughput, rows)
	add("cpu", t.CPU, unit.Seconds)
	add("latency", t.Latency, func(ms float64) string { return unit.Seconds(ms / 1000) })
	add("state", t.State, func(bytes float64) string { return unit.Size(bytes).String() })
	if lines == nil {
		return ""
	}
	return grid([]string{"in all", ">predicted", ">90% interval", ">measured", ">off by"}, lines)
}

// A crossing is the bytes that went over one link, one way.
type crossing struct {
	From      string  `json:"from"`
	To        string  `json:"to"`
	Predicted float64 `json:"predicted_bytes"`
	Measured  int64   `json:"measured_bytes"`
}

func crossings(p *plan.Plan, o plan.Observation) (all []*crossing) {
	byHop, scale := map[search.Hop]*crossing{}, share(p, o)
	for _, s := range p.Streams {
		for _, hop := range s.Route {
			if byHop[hop] == nil {
				byHop[hop] = &crossing{From: hop.From, To: hop.To}
				all = append(all, byHop[hop])
			}
			byHop[hop].Predicted += s.Flow.Rows * s.Flow.BytesPerRow * scale
			byHop[hop].Measured += o.StreamBytes[s]
		}
	}
	return all
}

func linkReport(p *plan.Plan, o plan.Observation) string {
	var lines [][]string
	for _, c := range crossings(p, o) {
		lines = append(lines, []string{c.From + " → " + c.To, unit.Size(c.Predicted).String(), unit.Size(c.Measured).String(), off(c.Predicted, float64(c.Measured))})
	}
	if lines == nil {
		return ""
	}
	return grid([]string{"link", ">predicted bytes", ">measured bytes", ">off by"}, lines)
}

// off tells how far a prediction was from the measurement.
func off(predicted, measured float64) string {
	switch {
	case measured == 0 && predicted >= 0.5:
		return "all"
	case measured == 0 || predicted < measured*1.005 && predicted > measured*0.995:
		return "0%"
	}
	return fmt.Sprintf("%+.0f%%", 100*(predicted/measured-1))
}

// SetAside tells of the rows that were late, rejected, repaired or dropped, and where they went, and of those that learners could not use.
func SetAside(p *plan.Plan, o plan.Observation) (notes []string) {
	readers := p.Workflow.Readers()
	for _, op := range p.Operators() {
		notes = append(notes, unlearned(op.Name, o.Operators[op.Node].Learning)...)
		if _, sorts := op.Spec.(operator.Sorter); !sorts {
			continue
		}
		for output, n := range o.Operators[op.Node].RowsOut {
			if output == operator.Main || n == 0 {
				continue
			}
			port, what := workflow.Port{Node: op.Node, Output: output}, op.Step.Outputs[output].Name
			note := fmt.Sprintf("%s in %q", unit.Plural(n, what+" row"), op.Name)
			switch {
			case port.File().Text != "":
				note += ", kept in " + port.File().String()
			case len(readers[port]) > 0:
				note += fmt.Sprintf(", sent to %q", readers[port][0].Name)
			case what == "late":
				note += ", left out; allow more lateness, or keep them in a file (late: on the source, or --late)"
			}
			notes = append(notes, note)
		}
		if n := o.Operators[op.Node].Shed; n > 0 {
			notes = append(notes, fmt.Sprintf("%s in %q, dropped to keep up, as its key shed allows", unit.Plural(n, "row"), op.Name))
		}
	}
	return notes
}
