package draw

import (
	"fmt"

	"github.com/weir/weir/internal/quality/oddity"
	"github.com/weir/weir/internal/unit"
)

// Oddity says what a model has learned, and what it leaves out.
func Oddity(m *oddity.Model) string {
	var rows [][]string
	for j, c := range m.Columns {
		as := "numbers"
		if len(c.Categories) > 0 {
			as = fmt.Sprintf("categories, %d of them common", len(c.Categories))
		} else if m.Series != nil && m.Series.Wanders[j] {
			as = "numbers whose level wanders"
		}
		rows = append(rows, []string{c.Name, as})
	}
	for _, c := range m.Skipped {
		rows = append(rows, []string{c.Name, "left out: " + c.Reason})
	}
	return fmt.Sprintf("Learned from %s rows. A row is odd above %.1f, which %s held-out rows set for %.3g%% false alarms.\n\n%s",
		unit.Count(m.Rows), m.Limit(), unit.Count(int64(m.HeldOut)), 100*m.FalseAlarms, grid([]string{"Column", "Learned as"}, rows))
}
