// Package gp learns a positive cost from examples with a Gaussian process, and
// chooses what to measure next. It models the logarithm of the cost, or of its
// ratio to an analytic estimate, so errors are ratios and no interval reaches zero.
// It performs no I/O, and equal inputs give equal results. Begin with [Fit].
package gp

import (
	"cmp"
	"math"
	"slices"
	"sync"
)

// An Input is one thing that the cost depends on. A categorical value is any code, compared for equality.
type Input struct {
	Name        string
	Categorical bool
}

// Data holds examples, oldest first. Fit keeps no reference to it.
type Data struct {
	Inputs []Input
	X      [][]float64 // for each row, a value for each input
	Y      []float64   // above zero
	// Mean is nil, or a positive analytic estimate for each row. The process then models log(Y/Mean).
	Mean []float64
}

// Hyper fixes the process's hyperparameters.
type Hyper struct {
	// Standard deviations, in log units, of a constant offset, the Matérn 5/2 term and the noise.
	Level, Signal, Noise float64
	// Scales has a length for each input, in the input's own units. Unequal categories are 1/Scale apart.
	Scales []float64
}

// DefaultMostRows is the bound on the training set when a Config gives none.
const DefaultMostRows = 400

// A Config says how to fit. The zero value gives the most accurate model.
type Config struct {
	// MostRows bounds the training set. The rows kept cover the inputs, and later ones are preferred.
	MostRows int
	// Hyper, unless nil, is used as it is: inputs are not warped, every row is
	// believed, and the prior mean of the logarithm is zero.
	Hyper *Hyper
	// Quick makes one short fit, in milliseconds, instead of averaging several long ones.
	Quick bool
}

// A Model is a fitted process. Any goroutine may use it.
type Model struct {
	axes    []axis
	rows    []int
	y       []float64 // of the rows kept: the logarithm of the cost, less that of its offset
	offsets []float64 // of the rows kept: center, plus the logarithm of the mean
	center  float64
	hasMean bool
	caution float64 // multiplies the variance of the process
	members []*posterior
	scratch sync.Pool
}

// A Prediction is a log-normal distribution.
type Prediction struct {
	Median float64
	Spread float64 // the standard deviation of the logarithm of a new observation
	Doubt  float64 // the same without the noise: what more rows could remove
}

// Quantile returns the cost that a share q of new observations stay below, for 0 < q < 1.
func (p Prediction) Quantile(q float64) float64 {
	if p.Spread == 0 {
		return p.Median
	}
	return exp(math.Log(p.Median) - p.Spread*math.Sqrt2*math.Erfcinv(2*q))
}

// exp stays finite and above zero.
func exp(x float64) float64 { return math.Exp(max(-700, min(x, 700))) }

// Fit learns from d. It needs one row with a Mean or a Hyper, and otherwise two.
func Fit(d Data, c Config) (*Model, error) {
	if err := check(d, c); err != nil {
		return nil, err
	}
	m := &Model{rows: keep(d, cmp.Or(c.MostRows, DefaultMostRows)), hasMean: d.Mean != nil, caution: 1}
	x := pick(d.X, m.rows)
	m.y, m.offsets = make([]float64, len(x)), make([]float64, len(x))
	for i, row := range m.rows {
		m.y[i] = math.Log(d.Y[row])
	}
	if !m.hasMean && c.Hyper == nil {
		m.center = slices.Sorted(slices.Values(m.y))[len(x)/2]
	}
	for i, row := range m.rows {
		if m.offsets[i] = m.center; m.hasMean {
			m.offsets[i] = math.Log(d.Mean[row])
		}
		m.y[i] -= m.offsets[i]
	}
	m.scratch.New = func() any {
		return &scratch{make([]place, len(m.axes)), make([]float64, len(m.axes)), make([]float64, len(m.y))}
	}
	var err error
	if c.Hyper != nil {
		err = m.fix(d.Inputs, x, c.Hyper)
	} else {
		err = m.learn(d.Inputs, x, c.Quick)
	}
	if err != nil {
		return nil, err
	}
	return m, nil
}

func pick[T any](all []T, rows []int) []T {
	picked := make([]T, len(rows))
	for i, row := range rows {
		picked[i] = all[row]
	}
	return picked
}

type scratch struct {
	places   []place
	z, cross []float64
}

// Predict gives the cost at x, which has a value for each input. mean is the analytic estimate
// there, or 0 if the data had none. A value that is not finite counts as far from every row.
func (m *Model) Predict(x []float64, mean float64) Prediction {
	s := m.scratch.Get().(*scratch)
	defer m.scratch.Put(s)
	for d := range m.axes {
		s.places[d] = m.axes[d].locate(x[d])
	}
	var all mixture
	for _, p := range m.members {
		mu, variance := p.at(s)
		all.add(mu, m.widen(p, variance), p.noise)
	}
	if m.hasMean && mean > 0 {
		return all.prediction(math.Log(mean))
	}
	return all.prediction(m.center)
}

// widen applies the model's caution. It fades where rows tell little, as the prior's variance there was not bent to suit them.
func (m *Model) widen(p *posterior, variance float64) float64 {
	return max(variance, min(m.caution*variance, (variance+p.variance())/2))
}

// Rows lists the rows of the data that the model learned from, ascending.
func (m *Model) Rows() []int { return slices.Clone(m.rows) }

// LeaveOneOut predicts each of [Model.Rows] from the others. The hyperparameters
// have seen them all, so it flatters a fitted model a little.
func (m *Model) LeaveOneOut() []Prediction {
	out := make([]Prediction, len(m.y))
	for i := range out {
		var all mixture
		for _, p := range m.members {
			all.add(m.y[i]-p.alpha[i]/p.precision[i], m.widen(p, max(0, 1/p.precision[i]-p.rowNoise[i])), p.noise)
		}
		out[i] = all.prediction(m.offsets[i])
	}
	return out
}

// A mixture sums normal distributions into one with their mean and variance.
type mixture struct{ count, mean, squares, variance, noise float64 }

func (x *mixture) add(mean, variance, noise float64) {
	x.count++
	step := mean - x.mean
	x.mean += step / x.count
	x.squares += step * (mean - x.mean)
	x.variance += variance
	x.noise += noise
}

func (x *mixture) prediction(offset float64) Prediction {
	doubt := (x.variance + x.squares) / x.count
	return Prediction{Median: exp(offset + x.mean), Spread: math.Sqrt(doubt + x.noise/x.count), Doubt: math.Sqrt(doubt)}
}
