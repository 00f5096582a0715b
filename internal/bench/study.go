package bench

import (
	"math"
	"slices"
	"time"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/gp"
	"github.com/weir/weir/internal/unit"
)

// A Grid lists the values to try of each thing that trials vary. An empty list leaves the choice to Weir.
type Grid struct {
	// Rates are rows each second, and 0 is as fast as they are taken.
	Rates                       []float64
	Parallelism, RowBytes, Keys []int
	Sources, Sinks              []string
}

func or[T any](given []T, otherwise ...T) []T {
	if len(given) > 0 {
		return given
	}
	return otherwise
}

// check refuses a grid with more trials than could be listed, or with one that would fill the disk.
func (g Grid) check() error {
	const mostTrials, mostInputBytes = 2000, 2e9
	count := 1
	for _, n := range []int{len(g.Rates), len(g.Parallelism), len(g.RowBytes), len(g.Keys), len(g.Sources), len(g.Sinks)} {
		count *= max(n, 1)
	}
	if count > mostTrials {
		return diag.Errorf(diag.Pos{}, "those values make %s combinations, and the limit is %s", unit.Count(int64(count)), unit.Count(mostTrials))
	}
	if keys, bytes := slices.Max(or(g.Keys, manyKeys)), slices.Max(or(g.RowBytes, wide)); 2*float64(keys)*float64(bytes) > mostInputBytes {
		return diag.Errorf(diag.Pos{}, "two rows of %d bytes for each of %s keys are more than the limit of %s; ask for fewer keys or smaller rows",
			bytes, unit.Count(int64(keys)), unit.Size(mostInputBytes))
	}
	return nil
}

const someKeys, manyKeys, narrow, wide = 4096, 200_000, 40, 160

// trials lists every combination. Where the choice is Weir's, it leaves out those that take long and tell little.
func (g Grid) trials(s *Subject, cores int) (all []Trial) {
	all = []Trial{{subject: s}}
	keys := []int{256, someKeys, 32768, manyKeys}
	if s.sources != nil || s.sinks != nil {
		keys = []int{someKeys}
	}
	all = cross(all, s.forms, func(t *Trial, f form) bool { t.form = f; return true })
	all = cross(all, or(g.Keys, keys...), func(t *Trial, keys int) bool { t.Keys = keys; return true })
	all = cross(all, or(g.RowBytes, narrow, wide), func(t *Trial, bytes int) bool {
		t.RowBytes = bytes
		return g.RowBytes != nil || bytes == narrow || t.Keys < 100_000
	})
	all = cross(all, or(g.Parallelism, slices.Compact([]int{1, (cores + 1) / 2, cores})...), func(t *Trial, tasks int) bool { t.Parallelism = tasks; return true })
	all = cross(all, or(g.Rates, 0, 2000, 100_000), func(t *Trial, rate float64) bool {
		t.RowsPerSec = rate
		return g.Rates != nil || rate == 0 || (t.Keys == someKeys || g.Keys != nil) && (t.Parallelism == 1 || g.Parallelism != nil)
	})
	all = cross(all, or(g.Sources, or(s.sources, Sources[:2]...)...), func(t *Trial, source string) bool {
		t.Source = source
		return g.Sources != nil || s.sources != nil || source == Sources[0] || t.Keys == someKeys && t.RowBytes == narrow && s.sinks == nil
	})
	all = cross(all, or(g.Sinks, or(s.sinks, Sinks[0])...), func(t *Trial, sink string) bool { t.Sink = sink; return true })
	return cross(all, []bool{false, true}, func(t *Trial, watermarked bool) bool {
		t.Watermarked = watermarked
		return !watermarked || t.RowsPerSec == 0 && t.form.windowed()
	})
}

// cross makes of each trial one for each value that set accepts.
func cross[T any](trials []Trial, values []T, set func(*Trial, T) bool) (all []Trial) {
	for _, t := range trials {
		for _, value := range values {
			if set(&t, value) {
				all = append(all, t)
			}
		}
	}
	return all
}

// A study is the trials of one subject, and a model of its throughput by which to choose the next.
type study struct {
	trials []Trial
	points [][]float64
	// costs is about how long each takes, against the others.
	costs []float64
	tried []int
	data  gp.Data
	spent time.Duration
	// slowest is the least throughput so far.
	slowest float64
	// refusal is why the first trial that could not run did not.
	refusal error
}

func newStudy(s *Subject, trials []Trial) *study {
	const flatOut = 3e6
	st := &study{trials: trials}
	st.data.Inputs = []gp.Input{
		{Name: "rate"}, {Name: "parallelism"}, {Name: "row size"}, {Name: "keys"},
		{Name: "form", Categorical: true}, {Name: "source", Categorical: true}, {Name: "sink", Categorical: true}, {Name: "watermark", Categorical: true},
	}
	for _, t := range trials {
		rate, cost := t.RowsPerSec, 3.0
		if rate == 0 {
			rate, cost = flatOut, 1+float64(t.Keys)/200_000
		}
		st.costs, st.points = append(st.costs, cost), append(st.points, []float64{
			math.Log(rate), float64(t.Parallelism), math.Log(float64(t.RowBytes)), math.Log(float64(t.Keys)), float64(slices.Index(s.forms, t.form)),
			float64(slices.Index(Sources, t.Source)), float64(slices.Index(Sinks, t.Sink)), float64(slices.Index([]bool{false, true}, t.Watermarked)),
		})
	}
	return st
}

func (st *study) open() bool { return len(st.tried) < len(st.trials) }

// next picks a trial that has not been tried.
func (st *study) next(chooser gp.Chooser) int {
	var model *gp.Model
	if len(st.data.Y) >= chooser.Start {
		model, _ = gp.Fit(st.data, gp.Config{Quick: true}) // without a model, the start goes on
	}
	i := chooser.Next(model, st.points, nil, st.costs, st.tried)
	st.tried, st.trials[i].expected = append(st.tried, i), st.slowest
	if model != nil {
		st.trials[i].expected = model.Predict(st.points[i], 0).Median
	}
	return i
}

func (st *study) add(trial int, r Result) {
	st.data.X, st.data.Y = append(st.data.X, st.points[trial]), append(st.data.Y, r.Sustained)
	st.slowest = slices.Min(st.data.Y)
}
