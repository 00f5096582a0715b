package gp

import (
	"cmp"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
)

// An effort says how much work a fit may take.
type effort struct {
	members  int     // fits to average
	steps    int     // of each fit
	rows     int     // that the hyperparameters are fitted to
	segments int     // of each axis
	caution  float64 // how far the fit is known to understate its doubt
}

func effortFor(rows int, quick bool) effort {
	if quick {
		return effort{members: 1, steps: min(max(1000/rows, 24), 48), rows: 48, segments: 4, caution: 22}
	}
	return effort{members: min(max(800/rows, 4), 8) &^ 1, steps: 48, rows: 150, segments: 8, caution: 7}
}

// fix conditions the process on x with the given hyperparameters.
func (m *Model) fix(inputs []Input, x [][]float64, h *Hyper) error {
	for _, in := range inputs {
		m.axes = append(m.axes, axis{categorical: in.Categorical})
	}
	s := newSystem(m.axes, locateAll(m.axes, x), m.y)
	s.level, s.signal, s.noise = h.Level*h.Level, h.Signal*h.Signal, h.Noise*h.Noise
	for d, in := range inputs {
		if in.Categorical {
			s.apart[d] = max(1/h.Scales[d], 1/far)
		} else {
			s.rulers[d].outside = 1 / h.Scales[d]
		}
	}
	if err := s.solve(); err != nil {
		return err
	}
	m.members = []*posterior{s.posterior(h.Noise * h.Noise)}
	return nil
}

// learn fits the hyperparameters. A few dozen rows leave them in doubt, so it makes several fits, each
// drawn towards its own sample of the prior. Where those disagree, intervals widen.
func (m *Model) learn(inputs []Input, x [][]float64, quick bool) error {
	e := effortFor(len(x), quick)
	for d, in := range inputs {
		m.axes = append(m.axes, newAxis(in, x, d, e.segments, m.hasMean))
	}
	places := locateAll(m.axes, x)
	p := newPrior(m.axes, m.y, m.hasMean)
	// Each input's hyperparameters can be bent to suit the rows, which then seem better explained than new ones will be.
	bent := float64(len(inputs) + 2)
	n := float64(min(len(x), 2*e.rows))
	extra := e.caution * bent / (bent + n)
	if m.hasMean {
		extra *= n / (n + 15) // its prior is firm, and a few rows bend little
	}
	m.caution += extra
	m.members = make([]*posterior, e.members)
	errs := make([]error, e.members)
	var group sync.WaitGroup
	workers := min(runtime.GOMAXPROCS(0), e.members)
	for w := range workers {
		group.Go(func() {
			for i := w; i < e.members; i += workers {
				m.members[i], errs[i] = p.member(i, e, places, m.y)
			}
		})
	}
	group.Wait()
	return cmp.Or(errs...)
}

// member makes one of the fits.
func (p *prior) member(number int, e effort, places [][]place, y []float64) (*posterior, error) {
	anchor := slices.Clone(p.mean)
	if e.members > 1 {
		// Fits come in pairs with opposite draws, so that their average leans no way.
		draws, sign := rand.New(rand.NewPCG(uint64(number/2), 1)), float64(number%2*2-1)
		for i := range anchor {
			anchor[i] += sign * p.sd[i] * draws.NormFloat64() * 0.6
		}
	}
	all := newSystem(p.axes, places, y)
	some := all
	if len(y) > e.rows {
		rows := rand.New(rand.NewPCG(uint64(number), 2)).Perm(len(y))[:e.rows]
		some = newSystem(p.axes, pick(places, rows), pick(y, rows))
	}
	h, err := p.climb(some, anchor, e.steps)
	if err != nil {
		return nil, err
	}
	p.apply(all, h)
	if err := all.solve(); err != nil {
		return nil, err
	}
	for range 3 {
		all.reweigh()
	}
	if err := all.solve(); err != nil {
		return nil, err
	}
	// A normal distribution 1.3 times as wide has the 90% interval of the noise's t, and a fit finds a little less noise than there is.
	const tails = 1.5
	return all.posterior(all.noise * tails * tails), nil
}

// climb seeks the most probable hyperparameters under a prior centred on anchor. It uses Adam, which needs
// no fixed objective, since the rows are weighed anew as it goes.
func (p *prior) climb(s *system, anchor []float64, steps int) ([]float64, error) {
	const keepSlope, keepSquare = 0.7, 0.9
	h := slices.Clone(anchor)
	h[atNoise] = max(h[atNoise], math.Log(0.3)) // explain little at first, and so not the outliers
	slope, square := make([]float64, len(h)), make([]float64, len(h))
	for step := range steps {
		p.apply(s, h)
		if err := s.solve(); err != nil {
			return nil, err
		}
		// Until the kernel has taken shape, a real cliff would pass for a disturbance. Very few rows show no cliff.
		if step >= min(4, len(s.y)/4) {
			s.reweigh()
		}
		t := float64(step + 1)
		rate := 14 / (float64(steps) + 4) * (1 - float64(step)/float64(steps)) * math.Sqrt(1-math.Pow(keepSquare, t)) / (1 - math.Pow(keepSlope, t))
		for i, g := range p.gradient(s) {
			g -= (h[i] - anchor[i]) / (p.sd[i] * p.sd[i])
			slope[i] = keepSlope*slope[i] + (1-keepSlope)*g
			square[i] = keepSquare*square[i] + (1-keepSquare)*g*g
			h[i] += rate * slope[i] / (math.Sqrt(square[i]) + 0.1)
		}
	}
	return h, nil
}
