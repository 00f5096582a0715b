package draw

import (
	"fmt"

	"github.com/weir/weir/internal/process/next"
)

// ForecastJSON is a forecast in full precision.
func ForecastJSON(f *next.Forecast) ([]byte, error) { return indented(f) }

// Forecast lists what may come next in each case.
func Forecast(f *next.Forecast) string {
	var rows [][]string
	for _, p := range f.Predictions {
		for _, c := range p.Next {
			rows = append(rows, []string{p.Case, NextStep(c), fmt.Sprintf("%.1f%%", 100*c.Probability)})
			p.Case = ""
		}
	}
	return grid([]string{"case", "next", ">probability"}, rows)
}

// NextStep names an activity, or the end of a case.
func NextStep(c next.Chance) string {
	if c.End {
		return "(end)"
	}
	return c.Activity
}
