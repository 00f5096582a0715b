package gp

import (
	"slices"
	"testing"
)

func TestBoundKeepsRareOldRowsAndTheLatestRepeats(t *testing.T) {
	for _, rows := range []int{200, 50_000} {
		d := Data{Inputs: []Input{{Name: "keys"}, {Name: "sink", Categorical: true}}, X: [][]float64{{1e9, 0}, {3, 1}}}
		for len(d.X) < rows {
			d.X = append(d.X, []float64{float64(1 + len(d.X)%5), 0})
		}
		d.Y = slices.Repeat([]float64{1}, rows)
		want := []int{0, 1}
		for i := rows - 28; i < rows; i++ {
			want = append(want, i)
		}
		if got := fit(t, d, Config{MostRows: 30, Quick: true}).Rows(); !slices.Equal(got, want) {
			t.Errorf("kept %v, want %v", got, want)
		}
	}
}

func TestBoundCoversASortedGrid(t *testing.T) {
	d := Data{Inputs: make([]Input, 2)}
	for i := range 200 * 200 {
		d.X, d.Y = append(d.X, []float64{float64(i / 200), float64(i % 200)}), append(d.Y, 1)
	}
	cells := map[[2]int]bool{}
	for _, i := range keep(d, 100) {
		cells[[2]int{i / 200 / 40, i % 200 / 40}] = true
	}
	near(t, "the number of cells with a row", float64(len(cells)), 25, 0)
}

func TestBoundFollowsAChange(t *testing.T) {
	d := examples(1, 3000, 3)
	for i := range 1500 {
		d.Y[i] *= 2
	}
	qError, _ := score(fit(t, d, Config{MostRows: 80, Quick: true}), examples(2, 200, 3))
	within(t, "the q-error", qError, 1, 1.07)
}

func TestPoolIsBounded(t *testing.T) {
	d := examples(1, 100_000, 4)
	pool := NewPool(d.Inputs, 50)
	for i, x := range d.X {
		pool.Add(x, d.Y[i])
	}
	short, rows := pool.Data()
	within(t, "the number of rows", float64(len(rows)), 350, 50*(poolFactor+1+4))
	near(t, "the last cost", short.Y[len(rows)-1], d.Y[len(d.Y)-1], 0)
}
