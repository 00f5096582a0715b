package quality

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
)

const (
	// fewNumbers is how many distinct numbers may each have a bin. More are cut at their deciles.
	fewNumbers = 32
	deciles    = 10
	// Once labels are too many to count exactly, those rarer than rareShare have one bin together.
	rareShare = 0.005
	// shownLabels is how many a report draws.
	shownLabels = 12
	otherLabels = "(all others)"
)

// points are numbers in rising order, each with how many values it stands for.
type (
	points []point
	point  struct{ x, weight float64 }
)

func (p points) weight() (sum float64) {
	for _, each := range p {
		sum += each.weight
	}
	return sum
}

// quantile returns the least number that at least a share of the weight is not above. There must be some.
func (p points) quantile(q float64) float64 {
	left := q * p.weight() * (1 - 1e-12)
	for _, each := range p {
		if left -= each.weight; left <= 0 {
			return each.x
		}
	}
	return p[len(p)-1].x
}

// A histogram has the shares of one column's values in each of some inputs, over the same bins.
type histogram struct {
	bins   []string
	edges  []float64
	shares [][]float64 // by input and bin
	counts []float64   // of each input's values
	// ordered is set for numbers, whose bins are in order of size. Those of labels are in order of frequency.
	ordered bool
}

func (h *histogram) normalize() {
	for _, shares := range h.shares {
		sum := 0.0
		for _, count := range shares {
			sum += count
		}
		for i := range shares {
			shares[i] /= cmp.Or(sum, 1)
		}
		h.counts = append(h.counts, sum)
	}
}

// binLabels gives each label a bin, commonest first.
func binLabels(columns []*column) (h histogram) {
	counts, all, peak, exact := make([]map[string]int64, len(columns)), make([]int64, len(columns)), map[string]float64{}, true
	for i, c := range columns {
		counts[i], all[i] = c.labels()
		for label, n := range counts[i] {
			peak[label] = max(peak[label], float64(n)/float64(all[i]))
		}
		exact = exact && c.exact != nil
	}
	if !exact {
		maps.DeleteFunc(peak, func(_ string, share float64) bool { return share < rareShare })
	}
	h.bins = slices.SortedFunc(maps.Keys(peak), func(a, b string) int { return cmp.Or(cmp.Compare(peak[b], peak[a]), cmp.Compare(a, b)) })
	others := false
	for i := range columns {
		var shares []float64
		for _, label := range h.bins {
			shares, all[i] = append(shares, float64(counts[i][label])), all[i]-counts[i][label]
		}
		h.shares, others = append(h.shares, append(shares, float64(all[i]))), others || all[i] > 0
	}
	h.bins = append(h.bins, otherLabels)
	if !others {
		h.dropLast()
	}
	h.normalize()
	return h
}

func (h *histogram) dropLast() {
	h.bins = h.bins[:len(h.bins)-1]
	for i := range h.shares {
		h.shares[i] = h.shares[i][:len(h.bins)]
	}
}

// binNumbers cuts where the inputs together, each with the same weight, have their deciles. So an outlier cannot squeeze the
// rest into one bin, as it would with bins of equal width. What is no finite number has a bin of its own.
func binNumbers(columns []*column) (h histogram) {
	var pooled points
	sides, exact := make([]points, len(columns)), true
	for i, c := range columns {
		sides[i], exact = c.points(), exact && c.exact != nil
		weight := sides[i].weight()
		for _, p := range sides[i] {
			pooled = append(pooled, point{p.x, p.weight / weight})
		}
	}
	slices.SortStableFunc(pooled, func(a, b point) int { return cmp.Compare(a.x, b.x) })
	var cuts []float64
	for _, p := range pooled {
		cuts = append(cuts, p.x)
	}
	if cuts = slices.Compact(cuts); len(cuts) <= fewNumbers && exact || len(cuts) == 0 {
		for _, x := range cuts {
			h.bins = append(h.bins, exactly(x))
		}
	} else {
		cuts = decileEdges(pooled)
		h.edges, h.bins = cuts, rangeNames(cuts)
	}
	h.bins, h.ordered = append(h.bins, "(not a finite number)"), true
	others := false
	for i, c := range columns {
		shares := make([]float64, len(h.bins))
		for _, p := range sides[i] {
			bin, _ := slices.BinarySearch(cuts, p.x)
			shares[bin] += p.weight
		}
		shares[len(shares)-1] = float64(c.total(notNumber, words))
		h.shares, others = append(h.shares, shares), others || shares[len(shares)-1] > 0
	}
	if !others {
		h.dropLast()
	}
	h.normalize()
	return h
}

// decileEdges rounds each decile up by under a tenth of the way to its neighbours. That gives it a short name, and keeps
// a frequent value in one bin when one input has rounded it.
func decileEdges(pooled points) (edges []float64) {
	marks := []float64{pooled[0].x}
	for i := 1.0; i <= deciles; i++ {
		marks = append(marks, pooled.quantile(i/deciles))
	}
	for _, x := range marks[1:deciles] {
		gap := math.Inf(1)
		for _, other := range marks {
			if other != x {
				gap = min(gap, math.Abs(other-x))
			}
		}
		edges = append(edges, roundUp(x, gap/10))
	}
	return slices.Compact(edges)
}

// roundUp returns the least multiple of a power of ten that is not below x. The power is the greatest within room.
func roundUp(x, room float64) float64 {
	power := math.Floor(math.Log10(room))
	if !(math.Abs(power) < 300) || math.Abs(x)/math.Pow(10, power) > 1e15 {
		return x
	}
	for steps := int64(math.Floor(x / math.Pow(10, power))); ; steps++ {
		if rounded, _ := strconv.ParseFloat(strconv.FormatInt(steps, 10)+"e"+strconv.Itoa(int(power)), 64); rounded >= x {
			return min(rounded, math.MaxFloat64)
		}
	}
}

func rangeNames(edges []float64) []string {
	names := []string{"≤ " + exactly(edges[0])}
	for i, edge := range edges[1:] {
		names = append(names, "("+exactly(edges[i])+", "+exactly(edge)+"]")
	}
	return append(names, "> "+exactly(edges[len(edges)-1]))
}

// bin makes the histogram of a column in each input. It is of numbers if every input with values has those.
func bin(columns ...*column) histogram {
	for _, c := range columns {
		if f := c.feature(); f.categorical() {
			return binLabels(columns)
		} else if f.Type == Struct {
			return histogram{shares: make([][]float64, len(columns))}
		}
	}
	return binNumbers(columns)
}

// describe returns what a report shows of a column, which each input has.
func describe(h histogram, inputs []*statistics, columns ...*column) Column {
	shown := Column{Name: columns[0].name, Bins: h.bins, Edges: h.edges}
	folded := !h.ordered && len(h.bins) > shownLabels+1
	if folded {
		shown.Bins = append(slices.Clone(h.bins[:shownLabels]), otherLabels)
	}
	for i, c := range columns {
		side := Side{Type: c.own().Type, Present: share(c.present(), inputs[i].Rows), Distinct: c.distinct(), Shares: slices.Clone(h.shares[i])}
		if folded {
			for _, share := range side.Shares[shownLabels+1:] {
				side.Shares[shownLabels] += share
			}
			side.Shares = side.Shares[:shownLabels+1]
		}
		if h.ordered && c.least <= c.greatest {
			side.Range = []float64{c.least, c.points().quantile(0.5), c.greatest}
		}
		shown.Sides = append(shown.Sides, side)
	}
	return shown
}

func share(part, all int64) float64 { return float64(part) / float64(max(all, 1)) }
