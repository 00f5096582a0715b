package oddity

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat"

	"github.com/weir/weir/internal/matrix"
)

// A Column says how one column's values become the network's. A number is scaled, a category
// is its position in Categories or else one more than the last, and a NULL is NaN.
type Column struct {
	Name string `json:"name"`
	// Categories are the common values, most frequent first. A column of numbers has none.
	Categories []string `json:"categories,omitempty"`
	Centre     float64  `json:"centre,omitempty"`
	Scale      float64  `json:"scale,omitempty"`
	// Low and High bound the scaled numbers that were learned from. The network sees none beyond them.
	Low  float64 `json:"low,omitempty"`
	High float64 `json:"high,omitempty"`
	// Spread divides the column's surprises, so that clean rows alarm about as often in each column.
	Spread float64 `json:"spread"`
}

func (c *Column) numeric() bool { return len(c.Categories) == 0 }

func (c *Column) sound() bool {
	return positive(c.Spread) && len(c.Categories) <= mostCategories &&
		(!c.numeric() || positive(c.Scale) && matrix.Usable(c.Centre) && -farthest <= c.Low && c.Low <= c.High && c.High <= farthest)
}

const (
	// Scaling is about linear within knee deviations and logarithmic beyond, so that long tails do not drown the rest.
	knee     = 3
	farthest = 100
)

func (c *Column) scale(x float64) float64 {
	return min(max(knee*math.Asinh((x-c.Centre)/c.Scale/knee), -farthest), farthest)
}

func (c *Column) unscale(z float64) float64 {
	return c.Centre + c.Scale*knee*math.Sinh(min(max(z, -farthest), farthest)/knee)
}

// round keeps four digits of a number's distance from the centre, or of the scale if that is more.
// So many digits of the number itself would tell nothing of a timestamp or a latitude.
func (c *Column) round(x float64) float64 {
	digits := 3 + math.Floor(math.Log10(math.Abs(x))) - math.Floor(math.Log10(max(math.Abs(x-c.Centre), c.Scale)))
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'e', int(min(max(digits, 0), 16)), 64), 64) // what was just formatted parses
	return rounded
}

// positions maps each category to its code.
func (c *Column) positions() map[string]float64 {
	positions := make(map[string]float64, len(c.Categories))
	for i, category := range c.Categories {
		positions[category] = float64(i)
	}
	return positions
}

// Why a column is left out.
const (
	isEmpty    = "it has almost no values"
	isConstant = "it never changes"
	isCounter  = "it rises with every row, like an id"
	isDiverse  = "it has too many different values"
)

const leastValues = 10

// describeNumbers returns the column for a sample of numbers, or why there is none.
func describeNumbers(name string, sample []float64) (_ Column, reason string) {
	values := slices.DeleteFunc(slices.Clone(sample), func(x float64) bool { return !matrix.Usable(x) })
	if len(values) < leastValues {
		return Column{}, isEmpty
	}
	slices.Sort(values)
	c := Column{Name: name, Centre: quantile(values, 0.5), Scale: (quantile(values, 0.95) - quantile(values, 0.05)) / 3.29, Spread: 1}
	low, high := values[0], values[len(values)-1]
	if c.Scale == 0 {
		c.Scale = stat.StdDev(values, nil)
	}
	if low == high || !positive(c.Scale) {
		return Column{}, isConstant
	}
	c.Low, c.High = c.scale(low), c.scale(high)
	return c, ""
}

// describeCategories is [describeNumbers] for the counts of a sample's texts. The total includes texts that were too long to count.
func describeCategories(name string, counts map[string]int, total int) (_ Column, reason string) {
	common := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	common = slices.DeleteFunc(common[:min(len(common), mostCategories)], func(text string) bool { return counts[text] < 3 })
	covered := 0
	for _, text := range common {
		covered += counts[text]
	}
	switch {
	case total < leastValues:
		return Column{}, isEmpty
	case 2*covered < total:
		return Column{}, isDiverse
	case counts[common[0]] == total:
		return Column{}, isConstant
	}
	return Column{Name: name, Categories: common, Spread: 1}, ""
}

func quantile(sorted []float64, share float64) float64 {
	return stat.Quantile(share, stat.Empirical, sorted, nil)
}
