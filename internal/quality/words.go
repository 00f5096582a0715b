package quality

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/weir/weir/internal/format/cell"
	"github.com/weir/weir/internal/unit"
)

// Numeral writes a number with up to six digits, or all those before its point.
func Numeral(x float64) string {
	if x == math.Trunc(x) || math.Abs(x) >= 1e5 {
		return exactly(math.Round(x))
	}
	return strconv.FormatFloat(x, 'g', 6, 64)
}

// exactly writes all of a number, with no exponent unless it is huge or tiny.
func exactly(x float64) string {
	if size := math.Abs(x); x == 0 {
		return "0"
	} else if size < 1e-6 || size >= 1e21 {
		return strconv.FormatFloat(x, 'g', -1, 64)
	}
	return strconv.FormatFloat(x, 'f', -1, 64)
}

// Percent writes a share, and rounds none to all or nothing.
func Percent(share float64) string {
	switch {
	case share > 0 && share < 0.001:
		return "<0.1%"
	case share < 1 && share > 0.999:
		return ">99.9%"
	}
	return strings.Replace(fmt.Sprintf("%.1f%%", 100*share), ".0%", "%", 1)
}

func quoted(text string) string { return cell.Quote([]byte(text)) }

// sentence counts a tally's values among all, says what they are, and gives the first.
func (t *tally) sentence(all int64, noun, what string) string {
	verb, example := "are", "the first is "
	if t.count == 1 {
		verb, example = "is", "it is "
	}
	return fmt.Sprintf("%s of %s %s %s; %s%s, at %s.", unit.Count(t.count), unit.Plural(all, noun), verb, what, example, quoted(t.text), t.where)
}

// brokenRows describes those that could not be cut into values, or is empty.
func (s *statistics) brokenRows() string {
	if s.unreadable.count == 0 {
		return ""
	}
	return fmt.Sprintf("%s could not be read, starting at %s: %s.", unit.Plural(s.unreadable.count, "row"), s.unreadable.where, s.unreadable.text)
}
