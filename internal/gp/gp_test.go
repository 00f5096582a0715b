package gp

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
)

func load(t *testing.T, name string, into any) {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name)
	if err == nil {
		err = json.Unmarshal(text, into)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func fit(t testing.TB, d Data, c Config) *Model {
	t.Helper()
	m, err := Fit(d, c)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func within(t *testing.T, what string, got, low, high float64) {
	t.Helper()
	if !(got >= low && got <= high) {
		t.Errorf("%s is %v, want %v to %v", what, got, low, high)
	}
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	within(t, what, got, want-tolerance, want+tolerance)
}

func bothEfforts(t *testing.T, test func(t *testing.T, c Config)) {
	for _, quick := range []bool{true, false} {
		t.Run(fmt.Sprint("quick=", quick), func(t *testing.T) { test(t, Config{Quick: quick}) })
	}
}

// cost is a made-up operator's: it rises as the keys outgrow a cache, falls with tasks, and depends on the sink.
func cost(x []float64) float64 {
	return 1e-8 * (1 + 9*x[0]/(x[0]+1e4)) * (0.1 + 1/x[1]) * (1 + x[2]/2)
}

// examples measures cost with 5% of noise. Inputs after the third do nothing.
func examples(seed uint64, rows, inputs int) Data {
	r := rand.New(rand.NewPCG(seed, 0))
	d := Data{Inputs: make([]Input, inputs)}
	copy(d.Inputs, []Input{{Name: "keys"}, {Name: "tasks"}, {Name: "sink", Categorical: true}})
	for range rows {
		x := []float64{math.Round(math.Pow(10, 7*r.Float64())), float64(1 + r.IntN(16)), float64(r.IntN(3))}
		for len(x) < inputs {
			x = append(x, r.NormFloat64())
		}
		d.X, d.Y = append(d.X, x), append(d.Y, cost(x)*math.Exp(0.05*r.NormFloat64()))
	}
	return d
}

// score gives the median q-error on fresh rows, and the share of them within the 90% intervals.
func score(m *Model, fresh Data) (qError, covered float64) {
	var misses []float64
	for i, x := range fresh.X {
		mean := 0.0
		if fresh.Mean != nil {
			mean = fresh.Mean[i]
		}
		p := m.Predict(x, mean)
		misses = append(misses, math.Abs(math.Log(p.Median/fresh.Y[i])))
		if p.Quantile(0.05) <= fresh.Y[i] && fresh.Y[i] <= p.Quantile(0.95) {
			covered++
		}
	}
	slices.Sort(misses)
	return math.Exp(misses[len(misses)/2]), covered / float64(len(misses))
}

func TestAgreesWithScikitLearn(t *testing.T) {
	var want struct {
		X, At             [][]float64
		Y, Median, Spread []float64
	}
	load(t, "sklearn.json", &want)
	d := Data{Inputs: []Input{{}, {}, {Categorical: true}}, X: want.X, Y: want.Y}
	c := Config{Hyper: &Hyper{Level: 0.7, Signal: 1.2, Noise: 0.1, Scales: []float64{4, 600, 2}}}
	m := fit(t, d, c)
	for i, x := range want.At {
		p := m.Predict(x, 0)
		near(t, "the median", p.Median, want.Median[i], 1e-9)
		near(t, "the spread", p.Spread, want.Spread[i], 1e-9)
		near(t, "the noise", p.Spread*p.Spread-p.Doubt*p.Doubt, 0.01, 1e-9)
		near(t, "the 95th percentile", math.Log(p.Quantile(0.95)/p.Median)/p.Spread, 1.6448536, 1e-6)
	}
	rest := fit(t, Data{Inputs: d.Inputs, X: d.X[1:], Y: d.Y[1:]}, c).Predict(d.X[0], 0)
	near(t, "the median left out", m.LeaveOneOut()[0].Median, rest.Median, 1e-9)
	near(t, "the spread left out", m.LeaveOneOut()[0].Spread, rest.Spread, 1e-9)
}

func TestGradientMatchesFiniteDifferences(t *testing.T) {
	d := examples(1, 25, 4)
	m := fit(t, d, Config{})
	p, s := newPrior(m.axes, m.y, false), newSystem(m.axes, locateAll(m.axes, d.X), m.y)
	s.weight[3], s.excess[5] = 2.5, 0.7
	likelihood := func(h []float64) (sum float64) {
		p.apply(s, h)
		if err := s.solve(); err != nil {
			t.Fatal(err)
		}
		for i, y := range s.y {
			sum -= y*s.alpha[i]/2 + math.Log(s.lower[i*len(s.y)+i])
		}
		return sum
	}
	h := slices.Clone(p.mean)
	for i := range h {
		h[i] += math.Sin(float64(i)) / 2
	}
	likelihood(h)
	for i, got := range p.gradient(s) {
		const step = 1e-5
		up, down := slices.Clone(h), slices.Clone(h)
		up[i], down[i] = h[i]+step, h[i]-step
		near(t, fmt.Sprint("slope ", i), got, (likelihood(up)-likelihood(down))/(2*step), 1e-5)
	}
}

func TestLearnsDespiteDisturbedRows(t *testing.T) {
	bothEfforts(t, func(t *testing.T, c Config) {
		for _, factors := range [][]float64{nil, {3, 10, 0.2, 6}} {
			var qError, covered float64
			for seed := range uint64(5) {
				d := examples(seed, 60, 4)
				for i, f := range factors {
					d.Y[i] *= f
				}
				q, share := score(fit(t, d, c), examples(99, 200, 4))
				qError, covered = qError+q/5, covered+share/5
			}
			t.Log(factors, qError, covered)
			within(t, "the q-error", qError, 1, 1.075)
			within(t, "the coverage", covered, 0.85, 0.99)
		}
	})
}

// withMean gives each row an analytic estimate that is off by a factor, and by a little more as keys grow.
func withMean(d Data, factor float64) Data {
	for _, x := range d.X {
		d.Mean = append(d.Mean, cost(x)/factor/math.Pow(x[0]/3000, 0.03))
	}
	return d
}

func TestFewRowsCorrectAnAnalyticMean(t *testing.T) {
	bothEfforts(t, func(t *testing.T, c Config) {
		for rows, most := range map[int]float64{1: 1.3, 3: 1.2, 8: 1.1, 15: 1.08} {
			var qError, covered float64
			for seed := range uint64(8) {
				q, share := score(fit(t, withMean(examples(seed, rows, 3), 1.6), c), withMean(examples(99, 100, 3), 1.6))
				qError, covered = qError+q/8, covered+share/8
			}
			t.Log(rows, qError, covered)
			within(t, fmt.Sprint("the q-error from ", rows), qError, 1, most)
			within(t, fmt.Sprint("the coverage from ", rows), covered, 0.85, 1)
		}
	})
}

func TestRepeatedRunsOfOnePoint(t *testing.T) {
	bothEfforts(t, func(t *testing.T, c Config) {
		for _, test := range []struct {
			ratios    []float64
			low, high float64
		}{
			{[]float64{1}, 0.999, 1.001},
			{[]float64{2}, 1.9, 2},
			{[]float64{4}, 3.3, 4},
			{[]float64{20, 21}, 19, 21},
			{[]float64{1.2, 8}, 1.1, 1.5},
			{[]float64{2, 2.04, 7}, 1.9, 2.15},
			{[]float64{2, 0.3, 2.04, 1.98, 12, 2.01}, 1.9, 2.1},
		} {
			d := Data{Inputs: []Input{{Name: "keys"}}, Y: test.ratios}
			for range test.ratios {
				d.X, d.Mean = append(d.X, []float64{1000}), append(d.Mean, 1)
			}
			m := fit(t, d, c)
			here := m.Predict([]float64{1000}, 1)
			t.Log(test.ratios, here, m.Predict([]float64{1e5}, 1))
			within(t, fmt.Sprint("the median of ", test.ratios), here.Median, test.low, test.high)
			within(t, "the doubt elsewhere", m.Predict([]float64{1e6}, 1).Doubt, max(0.2, here.Doubt), 3)
		}
	})
}

func TestReturnsToTheMeanFarAway(t *testing.T) {
	bothEfforts(t, func(t *testing.T, c Config) {
		m := fit(t, withMean(examples(1, 30, 3), 2), c)
		a, b := m.Predict([]float64{1e200, 1, 0}, 5), m.Predict([]float64{10, 1e200, 1}, 50)
		near(t, "the ratio of two far predictions", b.Median/a.Median, 10, 1e-3)
		within(t, "the level", a.Median/5, 1.6, 2.3)
		within(t, "the spread", a.Spread, 0.15, 1)
	})
}

func TestOddDataGivesSoundPredictions(t *testing.T) {
	const huge, tiny = math.MaxFloat64, math.SmallestNonzeroFloat64
	columns := [][]float64{
		{5, 5, 5, 5}, {0, 0, 0, 0}, {0, 1, 100, 1e4}, {-3, 0, 2, 2}, {-huge, 0, tiny, huge}, {tiny, 1, 2, huge}, {0, tiny, 0, tiny},
		{1, 1 + 1e-15, 1, 1}, {1e300, math.Nextafter(1e300, 0), 1e300, 1e300}, {huge / 2, huge, huge, huge}, {-huge, huge, huge, huge},
	}
	bothEfforts(t, func(t *testing.T, c Config) {
		for _, column := range columns {
			for _, y := range [][]float64{{7, 7, 7, 7}, {1, 2, 3, 4}, {tiny, 1, huge, 1}} {
				for _, mean := range [][]float64{nil, {1, 1, 1, 1}} {
					d := Data{Inputs: []Input{{}}, Y: y, Mean: mean}
					for _, v := range column {
						d.X = append(d.X, []float64{v})
					}
					m := fit(t, d, c)
					all := m.LeaveOneOut()
					for _, v := range append([]float64{0, -1, huge, -huge, math.NaN(), math.Inf(1)}, column...) {
						all = append(all, m.Predict([]float64{v}, 1))
					}
					for _, p := range all {
						if !positive(p.Median) || !positive(p.Spread) || !(p.Doubt <= p.Spread) || !positive(p.Quantile(0.05)) || !positive(p.Quantile(0.95)) {
							t.Fatalf("from %v, %v and %v came %v", column, y, mean, p)
						}
					}
				}
			}
		}
	})
}

func TestDuplicatesWithoutNoise(t *testing.T) {
	d := Data{Inputs: []Input{{}}, X: [][]float64{{1}, {1}}, Y: []float64{2, 8}}
	near(t, "the median", fit(t, d, Config{Hyper: &Hyper{Signal: 1, Scales: []float64{1}}}).Predict([]float64{1}, 0).Median, 4, 1e-3)
}

func TestErrorsNameTheCause(t *testing.T) {
	for want, spoil := range map[string]func(*Data, *Config){
		"too few rows to learn from: found 1": func(d *Data, _ *Config) { d.X, d.Y = d.X[:1], d.Y[:1] },
		"inputs for 5 rows, and costs for 4":  func(d *Data, _ *Config) { d.Y = d.Y[:4] },
		"row 2 has 1 values for 3 inputs":     func(d *Data, _ *Config) { d.X[1] = d.X[1][:1] },
		"row 3: the cost is 0":                func(d *Data, _ *Config) { d.Y[2] = 0 },
		"row 3: the cost is NaN":              func(d *Data, _ *Config) { d.Y[2] = math.NaN() },
		`row 1: input "tasks" is +Inf`:        func(d *Data, _ *Config) { d.X[0][1] = math.Inf(1) },
		"row 1: the mean is 0":                func(d *Data, _ *Config) { d.Mean = make([]float64, 5) },
		"a bound of -1":                       func(_ *Data, c *Config) { c.MostRows = -1 },
		`scale of input "sink" is 0`:          func(_ *Data, c *Config) { c.Hyper = &Hyper{Signal: 1, Scales: []float64{1, 1, 0}} },
		"the kernel is singular":              func(_ *Data, c *Config) { c.Hyper = &Hyper{Scales: []float64{1, 1, 1}} },
	} {
		d, c := examples(1, 5, 3), Config{}
		spoil(&d, &c)
		if _, err := Fit(d, c); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestEqualDataGivesEqualPredictionsOnAnyGoroutine(t *testing.T) {
	d := examples(1, 30, 3)
	a, b := fit(t, d, Config{}), fit(t, d, Config{})
	var group sync.WaitGroup
	for _, x := range d.X {
		group.Go(func() {
			if p, q := a.Predict(x, 0), b.Predict(x, 0); !reflect.DeepEqual(p, q) {
				t.Errorf("got %v, then %v", p, q)
			}
		})
	}
	group.Wait()
}

func BenchmarkModel(b *testing.B) {
	d := examples(1, 100, 10)
	for name, c := range map[string]Config{"quick": {Quick: true}, "full": {}} {
		b.Run("fit/"+name, func(b *testing.B) {
			for b.Loop() {
				fit(b, d, c)
			}
		})
		b.Run("predict/"+name, func(b *testing.B) {
			m := fit(b, d, c)
			for b.Loop() {
				m.Predict(d.X[0], 0)
			}
		})
	}
}
