package oddity

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/weir/weir/internal/matrix"
)

const (
	units    = 64
	stepRows = 32
	// A round is the steps between two looks at the held-out rows, and patience the rounds that may bring no gain.
	leastRoundSteps, mostRoundSteps = 10, 200
	mostRounds, patience            = 60, 8
	// mostWork bounds the weights that training visits, row by row, and so its time.
	mostWork = 1.5e9
	rate     = 0.01
	decay    = 0.01
)

// A trainer fits a network by Adam with weight decay. Its result is a running average of the weights, which is steadier than they are.
type trainer struct {
	*pass
	random                      *rand.Rand
	gradient, first, second     []float64
	average                     []float64
	toActive, toSums, shownPart []float64
	steps                       int
}

func newTrainer(s *shape, seed uint64) *trainer {
	zeros := func() []float64 { return make([]float64, s.size) }
	t := &trainer{
		pass: newPass(s, zeros()), random: rand.New(rand.NewPCG(seed, 2)), gradient: zeros(), first: zeros(), second: zeros(), average: zeros(),
		toActive: make([]float64, s.units), toSums: make([]float64, s.units), shownPart: make([]float64, len(s.columns)),
	}
	for j := range s.columns { // the heads start at zero, and so at ignoring the other columns
		for i := s.in[j]; i < s.out[j]; i++ {
			t.weights[i] = t.random.NormFloat64() * 0.5 / math.Sqrt(float64(len(s.columns)))
		}
	}
	return t
}

// learn adds the gradient of a row's loss.
func (t *trainer) learn(row []float64) {
	t.show(row)
	clear(t.toSums)
	for j, x := range row {
		if math.IsNaN(x) {
			continue
		}
		outputs := t.predict(j, x)
		t.loss(j, x, outputs)
		clear(t.toActive)
		for k, slope := range outputs {
			at := t.out[j] + k*(t.units+1)
			matrix.AddScaled(t.toActive, slope, t.weights[at:])
			matrix.AddScaled(t.gradient[at:at+t.units], slope, t.active)
			t.gradient[at+t.units] += slope
		}
		for i, a := range t.active {
			on := float64((math.Float64bits(a) + 1<<63 - 1) >> 63) // 1 above zero, without a branch that cannot be predicted
			t.toActive[i] *= on
			t.toSums[i] += t.toActive[i]
		}
		t.credit(j, x, -1, t.toActive) // its own vector had no part in this prediction
	}
	matrix.AddScaled(t.gradient[:t.units], 1, t.toSums)
	for j, x := range row {
		if !math.IsNaN(x) {
			t.credit(j, x, 1, t.toSums)
		}
	}
}

// credit is the reverse of [shape.add].
func (t *trainer) credit(j int, x, times float64, slopes []float64) {
	c, vectors := &t.columns[j], t.gradient[t.in[j]:]
	if !c.numeric() {
		matrix.AddScaled(vectors[int(x)*t.units:][:t.units], times, slopes)
		return
	}
	presence, slope, by := vectors[:len(slopes)], vectors[t.units:][:len(slopes)], times*min(max(x, c.Low), c.High)
	for i, g := range slopes {
		presence[i] += times * g
		slope[i] += by * g
	}
}

// step learns from a few rows. Some lose a value first, so that the network can do without any one column.
func (t *trainer) step(rows [][]float64) {
	for range stepRows {
		copy(t.shownPart, rows[t.random.IntN(len(rows))])
		if hidden := t.random.IntN(4 * len(t.columns)); hidden < len(t.columns) {
			t.shownPart[hidden] = math.NaN()
		}
		t.learn(t.shownPart)
	}
	t.steps++
	n := float64(t.steps)
	slowed := rate / math.Sqrt(1+n/300)
	size, share := slowed*math.Sqrt(1-math.Pow(0.99, n))/(1-math.Pow(0.9, n)), max(8/(n+7), 0.005)
	for i, g := range t.gradient {
		t.first[i] += 0.1 * (g - t.first[i] + 1e-30) // the small terms keep an idle weight's moments from becoming denormal, and slow
		t.second[i] += 0.01 * (g*g - t.second[i] + 1e-30)
		t.weights[i] -= size*t.first[i]/(math.Sqrt(t.second[i])+1e-6) + slowed*decay*t.weights[i]
		t.average[i] += share * (t.weights[i] - t.average[i])
	}
	clear(t.gradient)
}

// train takes so many steps, and returns the network.
func (t *trainer) train(ctx context.Context, rows [][]float64, steps int) ([]float64, error) {
	for range steps {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		t.step(rows)
	}
	return t.average, nil
}

// trainUntilBest stops once the loss on other rows no longer falls. It returns the best network, and the steps that led to it.
func (t *trainer) trainUntilBest(ctx context.Context, rows, others [][]float64) (best []float64, steps int, err error) {
	roundSteps := min(max(len(rows)/stepRows, leastRoundSteps), mostRoundSteps, max(mostWork/(mostRounds*stepRows)/t.size, leastRoundSteps))
	judge, least, stride := newPass(t.shape, t.average), math.Inf(1), 1+len(others)/1024
	for t.steps < mostRounds*roundSteps && t.steps < steps+patience*roundSteps {
		if _, err := t.train(ctx, rows, roundSteps); err != nil {
			return nil, 0, err
		}
		loss := 0.0
		for i := 0; i < len(others); i += stride {
			loss += judge.rowLoss(others[i])
		}
		if loss < least {
			best, steps, least = slices.Clone(t.average), t.steps, loss
		}
	}
	return best, steps, nil
}
