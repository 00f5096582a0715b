package draw

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/weir/weir/internal/prose"
	"github.com/weir/weir/internal/steer"
	"github.com/weir/weir/internal/unit"
)

// Decision is one line for a pilot's decision.
func Decision(d steer.Decision) string {
	return fmt.Sprintf("%s  %-6s  %s\n", d.At.UTC().Format(time.RFC3339), d.Action, prose.Printable(d.Reason))
}

// DecisionJSON is [Decision] for programs, and one line too.
func DecisionJSON(d steer.Decision) ([]byte, error) {
	text, err := json.Marshal(d)
	return append(text, '\n'), err
}

func history(h steer.History) string {
	state := "has no pilot now"
	if h.Steered {
		state = "has a pilot"
	}
	var lines [][]string
	for _, d := range h.Decisions {
		var e steer.Evidence
		_ = json.Unmarshal(d.Evidence, &e) // what a newer Weir has added or changed is left out
		lasted := unless(d.Count == 1, fmt.Sprintf("%s in %s", unit.Plural(int64(d.Count), "time"), unit.Seconds(d.Last.Sub(d.First).Seconds())))
		lines = append(lines, []string{
			d.First.Format(time.RFC3339), d.Action, lasted, unless(e.Slots == 0, unit.Rate(e.Rate).String()),
			unless(e.BacklogSecs < 1, unit.Seconds(e.BacklogSecs)), unless(e.Slots == 0, unit.Number(e.Slots)), d.Reason,
		})
	}
	title := fmt.Sprintf("%s (%s) %s.", prose.Printable(h.Name), prose.Printable(strings.TrimSuffix(h.Engine+", "+h.ID, ", ")), state)
	return title + "\n\n" + grid([]string{"when", "action", "held", ">rate", ">backlog", ">slots", "why"}, lines)
}
