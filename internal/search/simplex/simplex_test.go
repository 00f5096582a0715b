package simplex_test

import (
	"maps"
	"math"
	"testing"

	"github.com/weir/weir/internal/search/simplex"
)

// Plans cost 1, 5 and 2 and use 10, 2 and 6 of a capacity of 4.
func TestProgramFollowsItsChanges(t *testing.T) {
	var p simplex.Program
	check := func(what string, cost, price, strain float64, values ...float64) {
		t.Helper()
		got := []float64{p.Solve(1e-9), p.Price(1), p.Strain()}
		basic := maps.Collect(p.Basic)
		for column := range values {
			got = append(got, basic[column])
		}
		for i, want := range append([]float64{cost, price, strain}, values...) {
			if math.Abs(got[i]-want) > 1e-6 {
				t.Fatalf("%s: got %v, but number %d should be %v", what, got, i, want)
			}
		}
	}
	for range 2 { // the second time reuses the buffers
		p.Reset(1)
		p.AddColumn(5, []float64{1})
		p.AddRow([]float64{10, 2}, 4)
		p.Confine(1, 0, 0.25)
		check("a cheap fine is paid", 1+6*0.25, 0.25, 6, 1, 0)
		p.Confine(1, 0, 100)
		check("a dear one is avoided", 4, 0.5, 0, 0.25, 0.75)
		p.AddColumn(2, []float64{1, 6})
		check("a better column enters", 3.5, 0.75, 0, 0, 0.5, 0.5)
		p.AddCost(1, -5)
		check("a slack row is free", 0, 0, 0, 0, 1, 0)
	}
}
