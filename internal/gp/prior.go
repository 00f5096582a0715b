package gp

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Hyperparameters are logarithms, held in one vector. These come first, and then each input's.
const (
	atLevel = iota
	atSignal
	atNoise
	atInputs
)

// The hyperparameters of one input, from its start in the vector.
const (
	atLength   = iota // of the whole axis, in length scales
	atSegments        // how much each segment is stretched
)

// A prior is a normal distribution for each hyperparameter.
type prior struct {
	axes     []axis
	starts   []int // of each input's hyperparameters
	mean, sd []float64
}

// newPrior expects of a ratio to an analytic mean that it stays near one and changes slowly, whatever a few rows say.
// Of a bare cost it expects the variation that y shows.
func newPrior(axes []axis, y []float64, hasMean bool) *prior {
	p := &prior{axes: axes}
	add := func(median, sd float64) { p.mean, p.sd = append(p.mean, math.Log(median)), append(p.sd, sd) }
	n := float64(len(y))
	size := math.Sqrt((floats.Dot(y, y) + 1) / n)
	if hasMean {
		add(0.5, 0.4)
		add(0.35, 0.6)
		add(0.06, 0.6)
	} else {
		add(2*size, 0.1)
		add(size*1, 0.7)
		add(0.03, 0.8)
	}
	for _, a := range axes {
		p.starts = append(p.starts, len(p.mean))
		add(1/math.Sqrt(float64(len(axes))), 1.2)
		for range a.shares {
			add(1, 0.9)
		}
	}
	return p
}

// apply gives s the hyperparameters h.
func (p *prior) apply(s *system, h []float64) {
	s.level, s.signal, s.noise = math.Exp(2*h[atLevel]), math.Exp(2*h[atSignal]), math.Exp(2*h[atNoise])
	for d, a := range p.axes {
		own, r := h[p.starts[d]:], &s.rulers[d]
		if a.categorical {
			s.apart[d] = math.Exp(own[atLength])
			continue
		}
		tilt := 0.0
		for k, share := range a.shares {
			tilt = carry(tilt, own[atSegments+k])
			r.lengths[k] = share * math.Exp(own[atLength]+tilt)
			r.starts[k+1] = r.starts[k] + r.lengths[k]
		}
		// An input that does not matter where it was seen may matter elsewhere.
		r.outside = max(r.starts[len(a.shares)], 0.5)
	}
}

// memory is how much of one segment's stretch carries over to the next.
const memory = 0.6

// carry gives the logarithm of a segment's stretch, so that neighbours stretch alike.
func carry(before, own float64) float64 { return memory*before + own }

// gradient gives the slope of the log marginal likelihood of a solved system in each hyperparameter.
func (p *prior) gradient(s *system) []float64 {
	n, inputs := len(s.y), len(p.axes)
	g := make([]float64, len(p.mean))
	// The slopes in each coordinate of each row, and in the logarithm of each distance between categories.
	byZ, byApart := make([]float64, n*inputs), make([]float64, inputs)
	var level, signal, diagonal float64
	pair := 0
	for i, a := range s.z {
		byA := byZ[i*inputs:][:inputs]
		for j, b := range s.z[:i] {
			w := s.alpha[i]*s.alpha[j] - s.inverse[i*n+j] // the slope in this pair's covariance
			level += w
			signal += w * s.value[pair]
			shared, byB := 2*w*s.slope[pair], byZ[j*inputs:][:inputs]
			pair++
			for d, apart := range s.apart {
				distance := gap(a[d], b[d], apart)
				if slope := shared * distance; apart != 0 {
					byApart[d] += slope * distance
				} else {
					byA[d] += slope
					byB[d] -= slope
				}
			}
		}
		w := (s.alpha[i]*s.alpha[i] - s.inverse[i*n+i]) / 2
		diagonal += w
		g[atNoise] += 2 * w * s.noise * s.weight[i]
	}
	g[atLevel], g[atSignal] = 2*s.level*(level+diagonal), 2*(signal+s.signal*diagonal)
	for d, a := range p.axes {
		own := g[p.starts[d]:]
		own[atLength] = byApart[d]
		segments := own[atSegments:][:len(a.shares)]
		for i := range n {
			at, slope := s.places[i][d], byZ[i*inputs+d]
			floats.AddConst(slope, segments[:at.segment])
			if at.segment < len(segments) {
				segments[at.segment] += slope * at.within
			}
		}
		later := 0.0
		for k := range slices.Backward(segments) {
			segments[k] *= s.rulers[d].lengths[k]
			own[atLength] += segments[k]
			later = carry(later, segments[k])
			segments[k] = later
		}
	}
	return g
}
