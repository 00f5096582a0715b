package gp

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/weir/weir/internal/synopsis"
)

// An Acquisition says what makes a measurement worth taking. Each works on the logarithm of the cost.
type Acquisition string

// The acquisition functions.
const (
	ExpectedImprovement      Acquisition = "ei"
	ProbabilityOfImprovement Acquisition = "pi"
	ConfidenceBound          Acquisition = "bound"
	Uncertainty              Acquisition = "uncertainty"
	Random                   Acquisition = "random"
)

// Acquisitions lists the acquisition functions.
func Acquisitions() []Acquisition {
	return []Acquisition{ExpectedImprovement, ProbabilityOfImprovement, ConfidenceBound, Uncertainty, Random}
}

// gain is the worth of measuring a point whose median beats the best so far by lead. It is below zero only for a bound.
func (a Acquisition) gain(lead, doubt float64) float64 {
	const margin, deviations = 0.01, 2 // an improvement is at least 1%
	doubt = max(doubt, 1e-9)
	z := (lead - margin) / doubt
	chance := math.Erfc(-z/math.Sqrt2) / 2
	switch a {
	case ExpectedImprovement:
		return doubt * max(0, z*chance+math.Exp(-z*z/2)/math.Sqrt(2*math.Pi))
	case ProbabilityOfImprovement:
		return chance
	case ConfidenceBound:
		return lead + deviations*doubt
	}
	return doubt
}

// A Chooser picks what to measure next. It keeps no state: equal arguments give equal picks.
type Chooser struct {
	Acquisition Acquisition // by default, Uncertainty
	Sobol       bool        // start from a Sobol sequence, not at random
	Start       int         // how many picks are made before the model is asked
	Maximize    bool        // more is better
	Seed        uint64
}

// Next returns the index of a candidate that is not among tried, or -1 if none is left. m may be nil.
// means is nil, or each candidate's analytic estimate. costs is nil, or the seconds that
// each takes to measure, which divide its gain. Starting and random picks ignore costs.
func (c *Chooser) Next(m *Model, candidates [][]float64, means, costs []float64, tried []int) int {
	taken := make([]bool, len(candidates))
	for _, i := range tried {
		taken[i] = true
	}
	var open []int
	for i := range candidates {
		if !taken[i] {
			open = append(open, i)
		}
	}
	starting := len(tried) < c.Start || m == nil
	switch {
	case len(open) == 0:
		return -1
	case starting && c.Sobol:
		return nearest(candidates, open, c.sobolPoint(len(tried), len(candidates[0])))
	case starting || c.Acquisition == Random:
		return open[rand.New(rand.NewPCG(synopsis.Mix(c.Seed), synopsis.Mix(uint64(len(tried))))).IntN(len(open))]
	}
	return c.mostGain(m, candidates, means, costs, open)
}

func (c *Chooser) mostGain(m *Model, candidates [][]float64, means, costs []float64, open []int) int {
	sign := -1.0
	if c.Maximize {
		sign = 1
	}
	// The best so far is judged by the model, so that a lucky or disturbed measurement does not set it.
	best := math.Inf(-1)
	for i, y := range m.y {
		for _, p := range m.members {
			y -= p.rowNoise[i] * p.alpha[i] / float64(len(m.members))
		}
		best = max(best, sign*(y+m.offsets[i]))
	}
	choice, most := open[0], math.Inf(-1)
	for _, i := range open {
		mean, seconds := 0.0, 1.0
		if means != nil {
			mean = means[i]
		}
		if costs != nil {
			seconds = max(costs[i], 1e-9)
		}
		p := m.Predict(candidates[i], mean)
		gain := c.Acquisition.gain(sign*math.Log(p.Median)-best, p.Doubt)
		if gain < 0 {
			seconds = 1 / seconds // a dearer loss is worse, too
		}
		if gain/seconds > most {
			choice, most = i, gain/seconds
		}
	}
	return choice
}

// sobolPoint shifts the digits of the sequence by the seed, which keeps it as even as it was.
func (c *Chooser) sobolPoint(index, dimensions int) []float64 {
	point := make([]float64, dimensions)
	for d := range point {
		shift := synopsis.Mix(synopsis.Mix(c.Seed) + uint64(d))
		if d < sobolDimensions {
			point[d] = float64(sobol(uint32(index), d)^uint32(shift)) / (1 << 32)
		} else {
			point[d] = float64(uint32(synopsis.Mix(shift+uint64(index)))) / (1 << 32)
		}
	}
	return point
}

// nearest finds the open candidate closest to a point of the unit cube, where each value of an input has an equal stretch.
func nearest(candidates [][]float64, open []int, point []float64) int {
	distances := make([]float64, len(open))
	for d, target := range point {
		values := distinct(candidates, d)
		for at, i := range open {
			rank, _ := slices.BinarySearch(values, candidates[i][d])
			g := (float64(rank)+0.5)/float64(len(values)) - target
			distances[at] += g * g
		}
	}
	return open[slices.Index(distances, slices.Min(distances))]
}
