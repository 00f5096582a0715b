package draw

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/weir/weir/internal/bench"
	"github.com/weir/weir/internal/optimizer"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/unit"
)

// Progress is one line on how far a run has come.
func Progress(o plan.Observation) string {
	read := o.SourceRows()
	line := fmt.Sprintf("%s, %s, %s", unit.Plural(read, "row"), unit.Rate(float64(read)/o.Elapsed.Seconds()), unit.Seconds(o.Elapsed.Seconds()))
	if o.Progress > 0 {
		line = bar(o.Progress) + "  " + line
	}
	return line + dropped(o)
}

// Searching is one line on how far a search has come.
func Searching(p optimizer.Progress, elapsed time.Duration) string {
	line := string(p.Stage)
	switch {
	case p.Stage == optimizer.Surveying:
		line += ": " + unit.Plural(int64(p.Front), "plan") + " so far"
	case p.Stage == optimizer.Searching && p.Best.Options != nil:
		line += ": a plan within " + unit.Percent(p.Best.Gap()) + " of the best"
	}
	return fmt.Sprintf("%s, %.1f s", line, elapsed.Seconds())
}

// Calibrating is one line on how far a calibration has come.
func Calibrating(p bench.Progress) string {
	return fmt.Sprintf("%s  %s, measuring %s", bar(p.Elapsed.Seconds()/p.Budget.Seconds()), unit.Plural(int64(p.Trials), "micro-benchmark"), cmp.Or(p.Subject, "the hardware"))
}

func bar(share float64) string {
	const width = 20
	done := int(min(share, 1) * width)
	return fmt.Sprintf("%s%s %3.0f%%", strings.Repeat("█", done), strings.Repeat("░", width-done), 100*min(share, 1))
}
