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
	// The rate is reached after the steps of warming, so that a few rows are not overshot at once.
	rate, warming = 0.01, 200
	// Weights decay faster in a short series. It says little of how levels go together, and what is left of the
	// random start would then decide what the network predicts once they have moved.
	leastDecay, seriesDecayRows = 0.01, 400
)

// A trainer fits a network by Adam with weight decay. Its result is a running average of the weights, which is steadier than they are.
type trainer struct {
	*pass
	random                      *rand.Rand
	gradient, first, second     []float64
	average                     []float64
	toActive, toSums, shownPart []float64
	steps                       int
	// rows are what it learns from, in pieces of so many consecutive ones. order has the pieces that this pass over them has yet to take.
	rows  [][]float64
	piece int
	order []int
}

func newTrainer(s *shape, rows [][]float64, piece int, seed uint64) *trainer {
	zeros := func() []float64 { return make([]float64, s.size) }
	t := &trainer{
		pass: newPass(s, zeros()), rows: rows, piece: piece, random: rand.New(rand.NewPCG(seed, 2)), gradient: zeros(), first: zeros(), second: zeros(), average: zeros(),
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
			if t.gradient[at+t.units] += slope; k == 1 && t.offsets != nil && t.columns[j].numeric() {
				break // in a series, a column's deviation is the same in every row
			}
			matrix.AddScaled(t.toActive, slope, t.weights[at:])
			matrix.AddScaled(t.gradient[at:at+t.units], slope, t.active)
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
func (t *trainer) step() {
	for range stepRows / t.piece {
		if len(t.order) == 0 {
			t.order = t.random.Perm(len(t.rows) / t.piece)
		}
		for _, row := range t.take(t.rows[t.order[0]*t.piece:][:t.piece]) {
			copy(t.shownPart, row)
			if hidden := t.random.IntN(4 * len(t.columns)); hidden < len(t.columns) {
				t.shownPart[hidden] = math.NaN()
			}
			t.learn(t.shownPart)
		}
		t.order = t.order[1:]
	}
	t.steps++
	n := float64(t.steps)
	slowed := rate * min(n/warming, 1) / math.Sqrt(1+n/300)
	size, share := slowed*math.Sqrt(1-math.Pow(0.99, n))/(1-math.Pow(0.9, n)), max(8/(n+7), 0.005)
	decay := leastDecay
	if t.piece > 1 {
		decay = max(decay, seriesDecayRows/float64(len(t.rows)))
	}
	for i, g := range t.gradient {
		t.first[i] += 0.1 * (g - t.first[i] + 1e-30) // the small terms keep an idle weight's moments from becoming denormal, and slow
		t.second[i] += 0.01 * (g*g - t.second[i] + 1e-30)
		t.weights[i] -= size*t.first[i]/(math.Sqrt(t.second[i])+1e-6) + slowed*decay*t.weights[i]
		t.average[i] += share * (t.weights[i] - t.average[i])
	}
	clear(t.gradient)
}

// train takes so many steps.
func (t *trainer) train(ctx context.Context, steps int) error {
	for range steps {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		t.step()
	}
	return nil
}

// A fold is some rows, and a network that learns from all the others.
type fold struct {
	heldOut [][]float64
	trainer *trainer
	best    []float64
}

// loss is that of the held-out rows, or of an even share of them.
func (f *fold) loss() (sum float64) {
	judge := newPass(f.trainer.shape, f.trainer.average)
	for i, piece := 0, f.trainer.piece; i+piece <= len(f.heldOut); i += piece * (1 + len(f.heldOut)/1024) {
		for _, row := range judge.take(f.heldOut[i : i+piece]) {
			sum += judge.rowLoss(row)
		}
	}
	return sum
}

// trainFolds trains the folds in step until their loss no longer falls. It returns the steps that led to their best networks.
func trainFolds(ctx context.Context, folds []*fold) (steps int, _ error) {
	first, least := folds[0].trainer, math.Inf(1)
	affordable := mostWork / (mostRounds * stepRows) / first.size / len(folds)
	roundSteps := max(min(len(first.rows)/stepRows, mostRoundSteps, affordable), leastRoundSteps)
	for first.steps < mostRounds*roundSteps && first.steps < steps+patience*roundSteps {
		loss := 0.0
		for _, f := range folds {
			if err := f.trainer.train(ctx, roundSteps); err != nil {
				return 0, err
			}
			loss += f.loss()
		}
		if loss < least {
			steps, least = first.steps, loss
			for _, f := range folds {
				f.best = slices.Clone(f.trainer.average)
			}
		}
	}
	return steps, nil
}
