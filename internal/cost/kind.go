package cost

import (
	"cmp"
	"math"
	"slices"

	"github.com/weir/weir/internal/gp"
	"github.com/weir/weir/internal/store"
)

const (
	// These are the spreads of a price that no measurement of its kind has corrected.
	defaultSpread  = 0.9
	analyticSpread = 0.7
	sampledSpread  = 0.35
	// noveltySpread is for how a user's operator differs from all that were measured.
	noveltySpread = 0.15

	// A kind learns from its newest micro-benchmarks and runs. Fewer than leastExamples say more of themselves than of their kind.
	mostCalibrated = 96
	mostLearned    = 64
	leastExamples  = 3
)

// A kind is the model of all operators of one type and implementation.
type kind struct {
	machine             *Machine
	calibrated, learned []Example
	// models has those that were asked for. One is nil if too little is known.
	models map[regime]*gp.Model
}

// A regime is work that one model can cover. What waking costs says nothing of what rows do.
type regime struct{ sampled, paced bool }

// alike reports whether two batch sizes are near enough for the cost of one to tell that of the other.
func alike(a, b Work) bool {
	return (a.BatchRows > 0) == (b.BatchRows > 0) && math.Abs(logBatch(a)-logBatch(b)) < math.Log(16)
}

func (m *Machine) kind(name string) *kind {
	if m.kinds[name] == nil {
		read := func(origin Origin, newest int) []Example {
			all := m.knowledge.examples(store.Filter{Machine: m.Name, Kind: name, Origin: string(origin), Newest: newest})
			return slices.DeleteFunc(all, func(e Example) bool { return e.Secs == 0 })
		}
		m.kinds[name] = &kind{machine: m, calibrated: read(Calibrated, mostCalibrated), learned: typical(read(Learned, mostLearned)), models: map[regime]*gp.Model{}}
	}
	return m.kinds[name]
}

// typical keeps the median run of each operator, so that a workflow which runs every hour does not drown out the rest.
func typical(examples []Example) (kept []Example) {
	type key struct {
		lineage string
		tasks   float64
		paced   bool
	}
	groups := map[key][]Example{}
	var order []key
	for _, e := range examples {
		k := key{e.Lineage, e.Tasks, e.BatchRows > 0}
		if groups[k] = append(groups[k], e); len(groups[k]) == 1 {
			order = append(order, k)
		}
	}
	for _, k := range order {
		slices.SortFunc(groups[k], func(a, b Example) int { return cmp.Compare(a.Secs, b.Secs) })
		kept = append(kept, groups[k][(len(groups[k])-1)/2])
	}
	return kept
}

func (k *kind) price(w Work) Price {
	sampled := w.SampledSecs > 0
	price := Price{Secs: scaled(k.machine.Profile, w), Spread: defaultSpread, Origin: Default}
	switch {
	case sampled:
		price.Spread, price.Origin = sampledSpread, Sampled
	case !k.machine.At.IsZero():
		price.Spread, price.Origin = analyticSpread, Calibrated
	}
	model := k.model(regime{sampled, w.BatchRows > 0})
	if model == nil || len(k.calibrated) == 0 && !slices.ContainsFunc(k.learned, func(e Example) bool { return alike(e.Work, w) }) {
		return price
	}
	predicted := model.Predict(k.inputs(w), price.Secs)
	if price.Secs, price.Spread = predicted.Median, math.Hypot(predicted.Spread, noveltySpread); !sampled {
		price.Spread = math.Hypot(price.Spread, sampledSpread) // nothing tells how dear its expressions are
	}
	if price.Origin = Calibrated; len(k.calibrated) == 0 {
		price.Origin = Learned
	}
	return price
}

func (k *kind) model(r regime) *gp.Model {
	if _, tried := k.models[r]; !tried {
		k.models[r] = nil
		if data := k.data(r); len(data.Y) >= leastExamples {
			k.models[r], _ = gp.Fit(data, gp.Config{Quick: true}) // without a model, the analytic one stands
		}
	}
	return k.models[r]
}

func (k *kind) data(r regime) (data gp.Data) {
	for _, e := range slices.Concat(k.calibrated, k.learned) {
		if !r.sampled {
			e.SampledSecs = 0
		}
		if r != (regime{e.SampledSecs > 0, e.BatchRows > 0}) {
			continue
		}
		data.X, data.Y, data.Mean = append(data.X, k.inputs(e.Work)), append(data.Y, e.Secs), append(data.Mean, scaled(k.machine.Profile, e.Work))
	}
	for _, name := range []string{"tasks", "batch", "row size", "selectivity", "state", "new state", "surprise"} {
		data.Inputs = append(data.Inputs, gp.Input{Name: name})
	}
	return data
}

// inputs are logarithms, each with a floor below which differences do not matter.
func (k *kind) inputs(w Work) []float64 {
	return []float64{
		math.Log(w.Tasks), logBatch(w), math.Log(w.RowBytes + 8), math.Log(w.Selectivity + 0.02),
		logState(w), math.Log(w.StateBytes/max(w.Rows, 1) + 1), math.Log(surprise(k.machine.Profile, w)),
	}
}

func logState(w Work) float64 { return math.Log(w.StateBytes + 256e3) }

func logBatch(w Work) float64 {
	const neverWaits = 20_000
	if w.BatchRows == 0 {
		return math.Log(neverWaits)
	}
	return math.Log(w.BatchRows)
}
