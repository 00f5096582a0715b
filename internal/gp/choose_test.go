package gp

import (
	"fmt"
	"math"
	"slices"
	"testing"
)

// The reference is scipy.stats.qmc.Sobol(21, scramble=False), times 4096.
func TestSobolAgreesWithSciPy(t *testing.T) {
	var points map[uint32][sobolDimensions]uint32
	load(t, "sobol.json", &points)
	for index, point := range points {
		for d, want := range point {
			if got := sobol(index, d); got != want<<20 {
				t.Errorf("point %d has %#x in dimension %d, want %#x", index, got, d, want<<20)
			}
		}
	}
}

func square(side int) (points [][]float64) {
	for i := range side * side {
		points = append(points, []float64{math.Pow(2, float64(i/side)), float64(i % side)})
	}
	return points
}

func TestEveryCandidateIsPickedOnce(t *testing.T) {
	for _, sobol := range []bool{false, true} {
		c, candidates := Chooser{Sobol: sobol, Seed: 3}, square(8)
		var tried []int
		for range candidates {
			tried = append(tried, c.Next(nil, candidates, nil, nil, tried))
		}
		if sorted := slices.Compact(slices.Sorted(slices.Values(tried))); len(sorted) != 64 || sorted[0] != 0 || c.Next(nil, candidates, nil, nil, tried) != -1 {
			t.Errorf("picked %v", tried)
		}
		rows, columns := map[int]bool{}, map[int]bool{}
		for _, i := range tried[:8] {
			rows[i/8], columns[i%8] = true, true
		}
		if sobol && len(rows)+len(columns) != 16 {
			t.Errorf("a Sobol start of %v misses a value", tried[:8])
		}
	}
}

func TestAcquisitionsFindTheBest(t *testing.T) {
	candidates := square(20)
	for _, a := range []Acquisition{ExpectedImprovement, ProbabilityOfImprovement, ConfidenceBound} {
		for _, sign := range []float64{1, -1} {
			c, d := Chooser{Acquisition: a, Sobol: true, Start: 5, Maximize: sign < 0}, Data{Inputs: make([]Input, 2)}
			var m *Model
			var tried []int
			least := math.Inf(1)
			for len(tried) < 20 {
				i := c.Next(m, candidates, nil, nil, tried)
				bowl := 1 + math.Pow(float64(i/20-13)/6, 2) + math.Pow(float64(i%20-4)/6, 2)
				tried, d.X, d.Y, least = append(tried, i), append(d.X, candidates[i]), append(d.Y, math.Pow(bowl, sign)), min(least, bowl)
				m, _ = Fit(d, Config{Quick: true})
			}
			within(t, fmt.Sprint("the best by ", a, " with sign ", sign), least, 1, 1.06)
		}
	}
}

func TestMeansAndCostsSwayTheChoice(t *testing.T) {
	candidates := [][]float64{{0}, {1}, {2}}
	d := Data{Inputs: []Input{{}}, X: candidates[:1], Y: []float64{1}, Mean: []float64{1}}
	m := fit(t, d, Config{Hyper: &Hyper{Signal: 1, Noise: 0.1, Scales: []float64{2}}})
	for _, a := range Acquisitions()[:4] {
		c := Chooser{Acquisition: a}
		near(t, string(a), float64(c.Next(m, candidates, []float64{1, 1, 1}, nil, []int{0})), 2, 0)
		near(t, string(a)+" with costs", float64(c.Next(m, candidates, []float64{1, 1, 1}, []float64{1, 1, 9}, []int{0})), 1, 0)
		if a != Uncertainty {
			near(t, string(a)+" with means", float64(c.Next(m, candidates, []float64{1, 0.1, 1}, nil, []int{0})), 1, 0)
		}
	}
}
