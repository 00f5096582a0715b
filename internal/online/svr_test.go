package online

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weir/weir/internal/shared"
)

func must(t *testing.T, reachedOptimum bool) {
	t.Helper()
	if !reachedOptimum {
		t.Fatal("the machine gave up")
	}
}

// checkOptimal checks the Karush-Kuhn-Tucker conditions from the weights alone, trusting none of the machine's records.
func checkOptimal(t *testing.T, m *svr, y []float64) {
	t.Helper()
	const tolerance = 1e-6
	sum := 0.0
	for i, r := range m.rows {
		sum += r.weight
		short := y[i] - m.at(r.x)
		switch {
		case math.Abs(r.weight) > m.bound+1e-9,
			r.weight > 1e-9 && short < m.tube-tolerance,
			r.weight < -1e-9 && short > -m.tube+tolerance,
			r.weight < m.bound-1e-9 && short > m.tube+tolerance,
			r.weight > -m.bound+1e-9 && short < -m.tube-tolerance:
			t.Fatalf("row %d has the weight %v, and its prediction falls short by %v", i, r.weight, short)
		}
	}
	if math.Abs(sum) > 1e-8 {
		t.Fatalf("the weights sum to %v", sum)
	}
}

func TestLearningAndUnlearningKeepTheOptimum(t *testing.T) {
	shared.Long(t)
	noisy := func(r *rand.Rand, x point) (point, float64) { return x, 1 + x[0]*x[0] + x[1]/4 + 0.05*r.NormFloat64() }
	few := func(r *rand.Rand) float64 { return float64(r.IntN(4))/3 - 0.5 }
	for name, draw := range map[string]func(*rand.Rand) (point, float64){
		"distinct inputs":     func(r *rand.Rand) (point, float64) { return noisy(r, point{r.Float64(), r.Float64(), r.Float64()}) },
		"repeated inputs":     func(r *rand.Rand) (point, float64) { return noisy(r, point{few(r)}) },
		"nearly equal inputs": func(r *rand.Rand) (point, float64) { return noisy(r, point{few(r) + 1e-7*r.Float64()}) },
		"one input":           func(r *rand.Rand) (point, float64) { return noisy(r, point{}) },
		"repeated samples":    func(r *rand.Rand) (point, float64) { x := few(r); return point{x}, x * x },
		"a tube apart":        func(r *rand.Rand) (point, float64) { return point{few(r)}, 2 * vectorTube * float64(r.IntN(3)) },
		"wild targets":        func(r *rand.Rand) (point, float64) { return point{r.Float64()}, math.Exp(2 * r.NormFloat64()) },
	} {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(12) {
				r := rand.New(rand.NewPCG(seed, 0))
				m := &svr{kernel: trendAndBumps, tube: vectorTube, bound: vectorBound}
				batch := *m
				var ys []float64
				unlearnAny := func() {
					i := r.IntN(len(ys))
					must(t, m.remove(i))
					ys = slices.Delete(ys, i, i+1)
					checkOptimal(t, m, ys)
				}
				for range 300 {
					x, y := draw(r)
					must(t, m.add(x, y))
					ys = append(ys, y)
					checkOptimal(t, m, ys)
					if len(ys) > 2+5*int(seed) {
						unlearnAny()
					}
				}
				for _, i := range r.Perm(len(ys)) {
					must(t, batch.add(m.rows[i].x, ys[i]))
				}
				for _, x := range []point{{-0.5}, {0.1, 0.5}, {0.9, 0.2, 0.7}} {
					near(t, "the prediction after unlearning", m.at(x), batch.at(x), 1e-6)
				}
				for len(ys) > 0 {
					unlearnAny()
				}
			}
		})
	}
}
