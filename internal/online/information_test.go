package online

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weir/weir/internal/shared"
)

func TestMetricsThatMatterAreChosen(t *testing.T) {
	shared.Long(t)
	// The rate follows the parallelism loosely and the slots exactly. The last two metrics are independent.
	metrics := []string{"parallelism", "rate", "slots", "width", "cached"}
	for _, c := range []struct {
		name  string
		truth func(x []float64) float64
		want  []string
	}{
		{"nothing", func([]float64) float64 { return 1 }, metrics[:1]},
		{"a line in the first", func(x []float64) float64 { return contended(x[0]) }, metrics[:1]},
		{"a curve in the first", func(x []float64) float64 { return dipping(x[0]) }, metrics[:1]},
		{"the rate itself", func(x []float64) float64 { return 0.2 + x[1]/1e4 }, metrics[:2]},
		{"another", func(x []float64) float64 { return contended(x[0]) * (1 + x[3]) }, []string{"parallelism", "width"}},
		{"a valley", func(x []float64) float64 { return 1 + 4*(x[3]-0.5)*(x[3]-0.5) }, []string{"parallelism", "width"}},
		{"two others", func(x []float64) float64 { return 2 + x[3] - x[4] }, []string{"parallelism", "width", "cached"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			right := 0
			for seed := range uint64(40) {
				random := rand.New(rand.NewPCG(seed, 3))
				r := NewRelation(metrics, 64)
				for i := range 80 {
					p := []float64{2, 8, 24, 4, 16, 12}[i/4%6]
					x := []float64{p, 1000 * p * (0.5 + 0.5*random.Float64()), 2 * p, random.Float64(), float64(random.IntN(2))}
					r.Add(Sample{x, c.truth(x) * (1 + 0.05*random.NormFloat64())})
					if d := r.Describe(); d.Samples < leastToChoose && len(d.Metrics) != 1 {
						t.Fatalf("chose too early: %+v", d)
					}
				}
				if slices.Equal(r.Describe().Metrics, c.want) {
					right++
				}
			}
			if right < 36 {
				t.Errorf("chose %v %d times of 40", c.want, right)
			}
		})
	}
}

func TestASecondMetricImprovesPredictions(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 4))
	r := NewRelation(jobMetrics, 64)
	truth := func(p, rate float64) float64 { return contended(p) + rate/1e4 }
	for i := range 64 {
		p := float64(4 + i/16*4)
		rate := 1000 * p * (0.3 + 0.7*random.Float64())
		r.Add(Sample{[]float64{p, rate}, truth(p, rate) * (1 + 0.05*random.NormFloat64())})
	}
	near(t, "more tasks at a low rate", predict(t, r, 32, 4000)/truth(32, 4000), 1, 0.1)
	near(t, "few tasks at a high rate", predict(t, r, 4, 2e4)/truth(4, 2e4), 1, 0.1)
}
