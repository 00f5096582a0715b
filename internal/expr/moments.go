package expr

import (
	"math"
	"slices"

	"github.com/weir/weir/internal/batch"
)

// Variances keep a running mean and the squared deviations from it (Welford's update,
// and Chan's for merging), since a sum of squares loses the digits that matter when
// values lie far from zero.

// The degrees of freedom that an estimate gives up.
const (
	population = 0
	sample     = 1
)

// statistic is the overload over floats whose state is a count and some more floats.
func statistic(params, stateFloats int, start func() summary) overload {
	return planned(slices.Repeat(takes(floats.Type), params), summaryPlan{
		result: floats.Type, state: append(takes(integers.Type), slices.Repeat(takes(floats.Type), stateFloats)...), start: start,
	})
}

// appendStatistic appends one row of a statistic's state.
func appendStatistic(dst []*batch.Vector, count float64, values ...float64) {
	row := dst[0].Len()
	dst[0].Resize(row + 1)
	dst[0].Ints[row] = int64(count)
	for i, x := range values {
		column := dst[i+1]
		column.Resize(row + 1)
		column.Floats[row] = x
	}
}

type moment struct{ count, mean, squares float64 }

func (m *moment) merge(other moment) {
	if m.count == 0 {
		*m = other
	} else if other.count > 0 {
		gap, share := other.mean-m.mean, other.count/(m.count+other.count)
		*m = moment{m.count + other.count, m.mean + gap*share, m.squares + other.squares + gap*gap*m.count*share}
	}
}

func spreadOf(lost float64, root bool) overload {
	return statistic(1, 2, func() summary { return &spreads{lost: lost, root: root} })
}

type spreads struct {
	cells[moment]
	lost float64
	root bool
}

func (s *spreads) add(args []*batch.Vector, rows, groups []int32) error {
	cells, x, groups := s.of, args[0].Floats, groups[:len(rows)]
	for i, row := range rows {
		m := &cells[groups[i]]
		m.count++
		gap := x[row] - m.mean
		m.mean += gap / m.count
		m.squares += gap * (x[row] - m.mean)
	}
	return nil
}

func (s *spreads) State(groups []int32, dst []*batch.Vector) {
	for _, group := range groups {
		m := s.of[group]
		appendStatistic(dst, m.count, m.mean, m.squares)
	}
}

func (s *spreads) Merge(groups []int32, state []*batch.Vector) error {
	for i, group := range groups {
		s.of[group].merge(moment{float64(state[0].Ints[i]), state[1].Floats[i], state[2].Floats[i]})
	}
	return nil
}

func (s *spreads) Result(groups []int32, dst *batch.Vector) error {
	appendEach(dst, floats, s.of, groups, func(m *moment) (float64, bool) {
		spread := m.squares / (m.count - s.lost)
		if s.root {
			spread = math.Sqrt(spread)
		}
		return spread, m.count > s.lost
	})
	return nil
}

// A comoment has the moments of two variables, and the products of their deviations.
type comoment struct {
	x, y     moment
	products float64
}

func (c *comoment) merge(other comoment) {
	if c.x.count > 0 && other.x.count > 0 {
		c.products += (other.x.mean - c.x.mean) * (other.y.mean - c.y.mean) * c.x.count * other.x.count / (c.x.count + other.x.count)
	}
	c.products += other.products
	c.x.merge(other.x)
	c.y.merge(other.y)
}

func covariance(lost float64) func(*comoment) (float64, bool) {
	return func(c *comoment) (float64, bool) { return c.products / (c.x.count - lost), c.x.count > lost }
}

func correlation(c *comoment) (float64, bool) {
	scale := math.Sqrt(c.x.squares * c.y.squares)
	if scale == 0 || math.IsInf(scale, 0) {
		scale = math.Sqrt(c.x.squares) * math.Sqrt(c.y.squares)
	}
	return max(-1, min(1, c.products/scale)), c.x.squares != 0 && c.y.squares != 0
}

func comomentsOf(finish func(*comoment) (float64, bool)) overload {
	return statistic(2, 5, func() summary { return &comoments{finish: finish} })
}

type comoments struct {
	cells[comoment]
	finish func(*comoment) (float64, bool)
}

func (s *comoments) add(args []*batch.Vector, rows, groups []int32) error {
	cells, xs, ys, groups := s.of, args[0].Floats, args[1].Floats, groups[:len(rows)]
	for i, row := range rows {
		c, x, y := &cells[groups[i]], xs[row], ys[row]
		count, gapX, gapY := c.x.count+1, x-c.x.mean, y-c.y.mean
		meanX, meanY := c.x.mean+gapX/count, c.y.mean+gapY/count
		c.x = moment{count, meanX, c.x.squares + gapX*(x-meanX)}
		c.y = moment{count, meanY, c.y.squares + gapY*(y-meanY)}
		c.products += gapX * (y - meanY)
	}
	return nil
}

func (s *comoments) State(groups []int32, dst []*batch.Vector) {
	for _, group := range groups {
		c := &s.of[group]
		appendStatistic(dst, c.x.count, c.x.mean, c.x.squares, c.y.mean, c.y.squares, c.products)
	}
}

func (s *comoments) Merge(groups []int32, state []*batch.Vector) error {
	for i, group := range groups {
		count := float64(state[0].Ints[i])
		s.of[group].merge(comoment{
			x:        moment{count, state[1].Floats[i], state[2].Floats[i]},
			y:        moment{count, state[3].Floats[i], state[4].Floats[i]},
			products: state[5].Floats[i],
		})
	}
	return nil
}

func (s *comoments) Result(groups []int32, dst *batch.Vector) error {
	appendEach(dst, floats, s.of, groups, s.finish)
	return nil
}

// A resultant is the sum of the unit vectors of some angles.
type resultant struct{ count, sines, cosines float64 }

// roundingNoise is how far rounding may take a mean unit vector's length from 0 or 1.
const roundingNoise = 1e-14

func (r *resultant) meanLength() float64 { return math.Hypot(r.sines, r.cosines) / r.count }

func circularVariance(r *resultant) (float64, bool) {
	spread := 1 - r.meanLength()
	if spread < roundingNoise {
		spread = 0
	}
	return spread, r.count > 0
}

func circularMean(r *resultant) (float64, bool) {
	angle := math.Atan2(r.sines, r.cosines) / radiansPerDegree
	return math.Mod(angle+360, 360), r.count > 0 && !(r.meanLength() < roundingNoise)
}

func directionsOf(finish func(*resultant) (float64, bool)) overload {
	return statistic(1, 2, func() summary { return &directions{finish: finish} })
}

type directions struct {
	cells[resultant]
	finish func(*resultant) (float64, bool)
}

func (s *directions) add(args []*batch.Vector, rows, groups []int32) error {
	cells, x, groups, compass := s.of, args[0].Floats, groups[:len(rows)], theCompass()
	for i, row := range rows {
		r := &cells[groups[i]]
		sin, cos := compass.sincos(x[row])
		*r = resultant{r.count + 1, r.sines + sin, r.cosines + cos}
	}
	return nil
}

func (s *directions) State(groups []int32, dst []*batch.Vector) {
	for _, group := range groups {
		r := s.of[group]
		appendStatistic(dst, r.count, r.sines, r.cosines)
	}
}

func (s *directions) Merge(groups []int32, state []*batch.Vector) error {
	for i, group := range groups {
		r := &s.of[group]
		*r = resultant{r.count + float64(state[0].Ints[i]), r.sines + state[1].Floats[i], r.cosines + state[2].Floats[i]}
	}
	return nil
}

func (s *directions) Result(groups []int32, dst *batch.Vector) error {
	appendEach(dst, floats, s.of, groups, s.finish)
	return nil
}
