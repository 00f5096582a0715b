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
	atSharp
	atInputs
)

// The hyperparameters of one input, from its start in the vector.
const (
	atLength   = iota // of the whole axis, in length scales
	atAlone           // the standard deviation of its own term
	atSegments        // how much each segment is stretched
)

// A prior is a normal distribution for each hyperparameter.
type prior struct {
	axes     []axis
	starts   []int // of each input's hyperparameters
	additive bool  // each input has a term of its own
	mean, sd []float64
}

// newPrior expects of a ratio to an analytic mean that it stays near one and changes slowly, whatever a few rows say.
// Of a bare cost it expects the variation that y shows.
func newPrior(axes []axis, y []float64, hasMean, additive bool) *prior {
	p := &prior{axes: axes, additive: additive}
	add := func(median, sd float64) { p.mean, p.sd = append(p.mean, math.Log(median)), append(p.sd, sd) }
	n := float64(len(y))
	size := math.Sqrt((floats.Dot(y, y) + 1) / n)
	if hasMean {
		add(0.5, 0.4)
		add(0.3, 0.5)
		add(0.06, 0.6)
	} else {
		add(2*size, 0.1)
		add(size*0.7, 0.7)
		add(0.03, 0.8)
	}
	add(2, 0.7)
	for _, a := range axes {
		p.starts = append(p.starts, len(p.mean))
		add(1/math.Sqrt(float64(len(axes))), 1.2)
		add(size*0.15, 1)
		for range a.shares {
			add(1, 0.6)
		}
	}
	return p
}

// apply gives s the hyperparameters h.
func (p *prior) apply(s *system, h []float64) {
	s.level, s.signal, s.noise, s.sharp = math.Exp(2*h[atLevel]), math.Exp(2*h[atSignal]), math.Exp(2*h[atNoise]), math.Exp(h[atSharp])
	s.alone = s.alone[:0]
	for d, a := range p.axes {
		own, r := h[p.starts[d]:], &s.rulers[d]
		if p.additive {
			s.alone = append(s.alone, math.Exp(2*own[atAlone]))
		}
		if a.categorical {
			s.apart[d] = math.Exp(own[atLength])
			continue
		}
		tilt := 0.0
		for k, share := range a.shares {
			tilt = p.tilt(tilt, own[atSegments+k])
			r.lengths[k] = share * math.Exp(own[atLength]+tilt)
			r.starts[k+1] = r.starts[k] + r.lengths[k]
		}
		// An input that does not matter where it was seen may matter elsewhere.
		r.outside = max(r.starts[len(a.shares)], 0.5)
	}
}

const memory = 0.6

// tilt is the logarithm of a segment's stretch. Neighbours stretch alike.
func (*prior) tilt(before, own float64) float64 { return memory*before + own }

// gradient gives the slope of the log marginal likelihood of a solved system in each hyperparameter.
func (p *prior) gradient(s *system) []float64 {
	n, inputs := len(s.y), len(p.axes)
	g := make([]float64, len(p.mean))
	// The slopes in each coordinate of each row, and in what each input has of its own.
	byZ, byApart, byAlone := make([]float64, n*inputs), make([]float64, inputs), make([]float64, inputs)
	var level, signal, sharp, diagonal float64
	pair := 0
	for i, a := range s.z {
		byA := byZ[i*inputs:][:inputs]
		for j, b := range s.z[:i] {
			w := s.alpha[i]*s.alpha[j] - s.inverse[i*n+j] // the slope in this pair's covariance
			level += w
			signal += w * s.matern[pair]
			shared, byB := 2*w*s.slope[pair], byZ[j*inputs:][:inputs]
			pair++
			for d, apart := range s.apart {
				distance, slope := gap(a[d], b[d], apart), shared
				if p.additive {
					shape := 1 / (1 + s.sharp*distance*distance)
					own := -w * s.alone[d] * s.sharp * shape * shape
					byAlone[d] += w * shape
					sharp += own * distance * distance
					slope += 2 * own
				}
				if slope *= distance; apart != 0 {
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
	g[atLevel], g[atSignal], g[atSharp] = 2*s.level*(level+diagonal), 2*(signal+s.signal*diagonal), sharp
	for d, a := range p.axes {
		own := g[p.starts[d]:]
		if own[atLength] = byApart[d]; p.additive {
			own[atAlone] = 2 * s.alone[d] * (byAlone[d] + diagonal)
		}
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
			later = p.tilt(later, segments[k])
			segments[k] = later
		}
	}
	return g
}
