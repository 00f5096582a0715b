package gp

import (
	"math"
	"slices"
)

// far is a distance, in length scales, at which rows tell nothing about each other.
const far = 1e9

// An axis lays one input out on a line. It is cut into segments at some of the values seen,
// and a fit stretches each segment by itself. So a cost may change quickly over one
// part of an input's range, and level off over another.
type axis struct {
	categorical bool
	// knee is zero on a linear axis. Any other is logarithmic in the values well above knee.
	knee   float64
	knots  []float64 // ascending, after bend; none on an axis that is used as it is
	shares []float64 // each segment's length before it is stretched
	span   float64   // the distance after bend that counts as the whole axis
}

// A place is where a value lies on an axis.
type place struct {
	segment int
	within  float64 // from 0 to 1
	beyond  float64 // how far outside the knots, in spans; or the value, if there are no knots
}

// newAxis lays out input d of x. With few rows, their range says little about how fast a cost
// changes, so wide makes the axis span at least a factor of several.
func newAxis(in Input, x [][]float64, d, segments int, wide bool) axis {
	a := axis{categorical: in.Categorical}
	if a.categorical {
		return a
	}
	values := distinct(x, d)
	if bent := (axis{knee: kneeOf(values)}); len(values) == 1 || wide && values[0] > 0 || bent.unevenness(values) <= a.unevenness(values)+0.1 {
		a = bent
	}
	for i, v := range values {
		values[i] = a.bend(v)
	}
	values = slices.Compact(values)
	last := len(values) - 1
	if a.span = values[last] - values[0]; last == 0 || wide && a.knee > 0 {
		a.span = max(a.span, 2)
	}
	segments = min(segments, last)
	a.knots = append(a.knots, values[0])
	for k, before := 1, 0; k <= segments; k++ {
		at := k * last / segments
		a.knots = append(a.knots, values[at])
		byValue, byRank := (values[at]-values[before])/a.span, float64(at-before)/float64(last)*(values[last]-values[0])/a.span
		a.shares = append(a.shares, byValue+0.15*(byRank-byValue))
		before = at
	}
	return a
}

// distinct lists the values of input d, ascending.
func distinct(x [][]float64, d int) []float64 {
	values := make([]float64, len(x))
	for i := range x {
		values[i] = x[i][d]
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// kneeOf puts the knee far below positive values, and otherwise at the least of them in size, which gives zero a place.
func kneeOf(values []float64) float64 {
	if values[0] > 0 {
		return max(values[0]/1e4, math.SmallestNonzeroFloat64)
	}
	knee := 0.0
	for _, v := range values {
		if v = math.Abs(v); v > 0 && (knee == 0 || v < knee) {
			knee = v
		}
	}
	if knee == 0 {
		return 1
	}
	return knee
}

func (a *axis) bend(v float64) float64 {
	if a.knee == 0 {
		return v / 2 // so that no difference overflows
	}
	return math.Copysign(math.Log(math.Abs(v)+a.knee)-math.Log(a.knee), v)
}

// unevenness is the most that bent values stray from equal steps, as a share of their range.
func (a *axis) unevenness(values []float64) (most float64) {
	last := len(values) - 1
	low, high := a.bend(values[0]), a.bend(values[last])
	for i, v := range values {
		most = max(most, math.Abs((a.bend(v)-low)/(high-low)-float64(i)/float64(last)))
	}
	return most
}

func (a *axis) locate(v float64) place {
	switch {
	case a.knots == nil:
		return place{beyond: v}
	case !finite(v):
		return place{beyond: far}
	}
	v = a.bend(v)
	last := len(a.knots) - 1
	switch {
	case v <= a.knots[0]:
		return place{beyond: max(-far, (v-a.knots[0])/a.span)}
	case v >= a.knots[last]:
		return place{segment: last, beyond: min(far, (v-a.knots[last])/a.span)}
	}
	k := 0
	for v >= a.knots[k+1] {
		k++
	}
	return place{segment: k, within: (v - a.knots[k]) / (a.knots[k+1] - a.knots[k])}
}

func locateAll(axes []axis, x [][]float64) [][]place {
	places := make([][]place, len(x))
	for i := range x {
		places[i] = make([]place, len(axes))
		for d := range axes {
			places[i][d] = axes[d].locate(x[i][d])
		}
	}
	return places
}

// A ruler is an axis after stretching. It measures in length scales.
type ruler struct {
	starts, lengths []float64 // of each segment, and of an empty one after the last
	outside         float64   // the length of a span beyond the knots
}

func (r *ruler) measure(p place) float64 {
	return r.starts[p.segment] + p.within*r.lengths[p.segment] + p.beyond*r.outside
}
