package online

import (
	"math"
	"slices"
	"testing"

	"github.com/weir/weir/internal/shared"
)

var tour = []float64{2, 8, 24, 4, 16, 12, 2, 24, 8, 16, 4, 12}

func TestAccuracy(t *testing.T) {
	shared.Long(t)
	for _, c := range []struct {
		name          string
		truth         func(float64) float64
		times         int
		seen          []float64
		at            float64
		median, worst float64 // bounds on the error; worst is the 95th percentile
	}{
		// Noise hides a slope between near points, so it is not followed, whether it is real or not.
		{"two near points", contended, 1, []float64{8, 9}, 32, 0.4, 0.45},
		{"two near points, flat", flat, 1, []float64{8, 9}, 32, 0.04, 0.09},
		{"two small points, flat", flat, 1, []float64{2, 3}, 16, 0.04, 0.09},
		{"two far points", contended, 1, []float64{2, 16}, 48, 0.11, 0.3},
		{"three points", contended, 1, []float64{2, 6, 12}, 32, 0.12, 0.42},
		{"two stays", contended, 10, []float64{4, 8}, 32, 0.09, 0.22},
		{"a long stay", contended, 6, []float64{2, 8, 8, 8, 8, 8, 8, 8, 8, 8}, 32, 0.05, 0.12},
		{"scaling down", contended, 10, []float64{48, 32, 40}, 4, 0.09, 0.21},
		{"line", contended, 5, tour, 64, 0.025, 0.07},
		{"flat", flat, 5, tour, 64, 0.015, 0.07},
		{"curve, within", curved, 5, tour, 10, 0.02, 0.05},
		{"curve, beyond", curved, 5, tour, 32, 0.17, 0.22},
		{"dip, within", dipping, 5, tour, 6, 0.025, 0.05},
		{"dip, beyond", dipping, 5, tour, 48, 0.24, 0.32},
	} {
		t.Run(c.name, func(t *testing.T) {
			var misses []float64
			for seed := range uint64(100) {
				r := learned(jobMetrics, 64, visit(seed, c.truth, c.times, c.seen...))
				misses = append(misses, math.Abs(predict(t, r, c.at, 850*c.at)/c.truth(c.at)-1))
			}
			slices.Sort(misses)
			t.Logf("median %.3f, 95th percentile %.3f", misses[49], misses[94])
			near(t, "the median error", misses[49], 0, c.median)
			near(t, "the 95th percentile of the error", misses[94], 0, c.worst)
		})
	}
}

// The contest is mostly decided among the samples, so a kernel may win it where the truth is a line.
// At 64 tasks, a kernel that levelled off at the 24 seen would be 42% short.
func TestEitherKernelFollowsALineFarOut(t *testing.T) {
	var worst [learners]float64
	for seed := range uint64(40) {
		r := learned(jobMetrics, 64, visit(seed, contended, 5, tour...))
		if r.vectors.machine == nil || r.process.model == nil {
			t.Fatalf("with seed %d, a kernel has no fit", seed)
		}
		for l := range learners {
			worst[l] = max(worst[l], math.Abs(r.guess(l, []float64{64, 5e4})/contended(64)-1))
		}
	}
	near(t, "the worst error of the support vectors", worst[byVectors], 0, 0.15)
	near(t, "the worst error of the process", worst[byProcess], 0, 0.15)
}

// One window replaces the samples, and a second lets the errors made meanwhile fade from the contest.
func TestAChangeOfCostIsFollowed(t *testing.T) {
	for _, truth := range []func(float64) float64{flat, contended, dipping} {
		doubled := func(p float64) float64 { return 2 * truth(p) }
		r := learned(jobMetrics, 60, append(visit(1, truth, 5, tour...), visit(2, doubled, 12, tour...)...))
		for _, p := range []float64{2, 12, 24} {
			near(t, "the ratio to the new cost", predict(t, r, p, 850*p)/doubled(p), 1, 0.08)
		}
	}
}
