package draw

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/weir/weir/internal/prose"
	"github.com/weir/weir/internal/steer"
	"github.com/weir/weir/internal/tune"
	"github.com/weir/weir/internal/unit"
	"github.com/weir/weir/internal/vitals"
)

// Tuning tells how a job fares and how it should be sized. With priced, it speaks of money too.
func Tuning(r *tune.Report, priced bool) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s on %s, over %s: %s arrive", prose.Printable(r.Name), prose.Printable(r.Engine), unit.Seconds(r.WindowSecs), unit.Rate(r.Rate))
	if r.BacklogSecs >= 1 {
		fmt.Fprintf(&b, ", %s are read, and %s wait (%s)", unit.Rate(r.Read), unit.Plural(int64(r.Pending), "row"), unit.Seconds(r.BacklogSecs))
	}
	b.WriteString(".\n\n")
	var lines [][]string
	for _, v := range r.Vertices {
		lines = append(lines, []string{
			tune.Brief(v.Name), unit.Rate(v.Rate).String(), wholePercent(v.Busy), unless(!(v.Skew >= 1.1), fmt.Sprintf("%.1f×", v.Skew)),
			unless(!(v.Blocked >= 0.01), wholePercent(v.Blocked)), strconv.Itoa(v.Tasks), strconv.Itoa(v.Best), wholePercent(v.BestBusy),
			unless(v.ID != r.Bottleneck, "← bottleneck"),
		})
	}
	b.WriteString(grid([]string{"vertex", ">rows in", ">busy", ">skew", ">held back", ">tasks", ">best", ">busy then", ""}, lines))

	sizing := func(name string, s tune.Sizing) []string {
		return []string{
			name, unit.Number(s.Slots), unless(!priced, unit.Number(s.Money)+"/h"), unless(!s.Sustains.Known(), unit.Rate(s.Sustains).String()),
			wholePercent(vitals.Figure(s.Utilization)), unless(s.Utilization >= 1, unit.Seconds(s.LatencyMs/1000)), strings.Join(s.Breaks, ", "),
		}
	}
	fmt.Fprintf(&b, "\nAt %s", unit.Rate(r.PlannedRate))
	if r.CatchingUp {
		b.WriteString(", which also clears the backlog")
	}
	fmt.Fprintf(&b, ", with no task over %s busy:\n", unit.Percent(r.MostBusy))
	b.WriteString(grid([]string{"", ">slots", ">money", ">sustains", ">busiest", ">latency", "breaks its limit on"}, [][]string{sizing("now", r.Now), sizing("best", r.Best)}))
	b.WriteString("\n" + verdict(r, priced) + "\n")
	for _, note := range r.Notes {
		b.WriteString("- " + prose.Printable(note) + "\n")
	}
	if r.Advice != "" {
		b.WriteString("\n")
	}
	return b.String() + TuningAdvice(r)
}

// TuningAdvice is the part of [Tuning] that says how to reach the best sizing, where that cannot be done in place.
func TuningAdvice(r *tune.Report) string {
	var b strings.Builder
	for line := range strings.Lines(r.Advice) {
		b.WriteString(prose.Printable(strings.TrimSuffix(line, "\n")) + "\n")
	}
	return b.String()
}

func wholePercent(share vitals.Figure) string {
	return unless(!share.Known(), fmt.Sprintf("%.0f%%", 100*share))
}

func verdict(r *tune.Report, priced bool) string {
	saved := r.Now.Slots - r.Best.Slots
	amount := unit.Plural(int64(math.Abs(saved)), "slot")
	if priced {
		amount += fmt.Sprintf(", or %s a month", unit.Number(730*math.Abs(r.Now.Money-r.Best.Money)))
	}
	text := "The best sizing needs the same slots."
	switch {
	case saved > 0:
		text = fmt.Sprintf("The best sizing saves %s (%.0f%%).", amount, 100*saved/r.Now.Slots)
	case saved < 0:
		text = fmt.Sprintf("The best sizing adds %s.", amount)
	case !slices.ContainsFunc(r.Vertices, func(v tune.Vertex) bool { return v.Best != v.Tasks }):
		text = "It has the best sizing already."
	case r.Decision.Cause == steer.Steady:
		text = "The best sizing needs the same slots, so it is not worth a restart."
	}
	if !r.Fits {
		if r.Best.Utilization > 1 {
			text += fmt.Sprintf(" The job would fall behind, doing %s of %s.", unit.Rate(r.Best.Sustains), unit.Rate(r.PlannedRate))
		}
		return "No sizing keeps every limit, so the best is the one that does most. " + text
	} else if !r.Proven {
		text += " The search ended before it had ruled out a better one."
	}
	return text
}

// TuningJSON is [Tuning] for programs.
func TuningJSON(r *tune.Report) ([]byte, error) { return indented(r) }
