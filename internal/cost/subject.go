package cost

import (
	"math"
	"slices"

	"github.com/weir/weir/internal/gp"
	"github.com/weir/weir/internal/hardware"
	"github.com/weir/weir/internal/store"
)

const (
	// recentRuns is how many runs of one operator, in one chain, count. So a real change takes over within a few.
	recentRuns = 7
	// mostDrift is how far an estimate may have moved since a run, for that run still to be of the same data.
	mostDrift = 4
	// A whole that differs more from its parts met something that will not come again.
	leastStretch, mostStretch = 0.5, 3
)

// A subject is the runs of one operator.
type subject struct {
	examples []Example
	models   map[Work]*gp.Model // by kind and batch size
	codes    map[string]float64 // of lineages and chains
}

func (m *Machine) subject(id string) *subject {
	if m.subjects[id] == nil {
		if m.subjects[id] = (&subject{models: map[Work]*gp.Model{}, codes: map[string]float64{}}); id != "" {
			m.subjects[id].examples = m.knowledge.examples(store.Filter{Machine: m.Name, Subject: id})
		}
	}
	return m.subjects[id]
}

// price trusts most the runs of the same chain in the same sub-workflow, then those of the
// sub-workflow in other chains, and least those of the same operator on other rows.
func (s *subject) price(p hardware.Profile, w Work) (Price, bool) {
	key := Work{Kind: w.Kind, BatchRows: w.BatchRows}
	if _, tried := s.models[key]; !tried {
		s.models[key] = s.fit(p, key)
	}
	if s.models[key] == nil {
		return Price{}, false
	}
	predicted := s.models[key].Predict(s.inputs(w), Analytic(p, w))
	return Price{Secs: predicted.Median, Spread: predicted.Spread, Origin: Learned}, true
}

func (s *subject) inputs(w Work) []float64 {
	return []float64{s.code(w.Lineage), s.code(w.Chain), math.Log(w.Tasks), logBatch(w), logState(w)}
}

func (s *subject) code(name string) float64 {
	if _, known := s.codes[name]; !known {
		s.codes[name] = float64(len(s.codes))
	}
	return s.codes[name]
}

// fit has too few runs to find hyperparameters from, so it states them.
func (s *subject) fit(p hardware.Profile, like Work) *gp.Model {
	data := gp.Data{Inputs: []gp.Input{{Name: "lineage", Categorical: true}, {Name: "chain", Categorical: true}, {Name: "tasks"}, {Name: "batch"}, {Name: "state"}}}
	for _, e := range steady(p, slices.DeleteFunc(slices.Clone(s.examples), func(e Example) bool { return e.Kind != like.Kind || e.Secs == 0 || !alike(e.Work, like) })) {
		data.X, data.Y, data.Mean = append(data.X, s.inputs(e.Work)), append(data.Y, e.Secs), append(data.Mean, Analytic(p, e.Work))
	}
	if len(data.Y) == 0 {
		return nil
	}
	model, _ := gp.Fit(data, gp.Config{Hyper: &gp.Hyper{Level: 3, Signal: 0.3, Noise: 0.09, Scales: []float64{0.7, 8, 4, 3, 4}}}) // without a model, the kind's stands
	return model
}

// steady keeps the recent runs of each chain, without those that took far longer than their fellows. A
// disturbance that went unnoticed can only slow a run, so of two that disagree the quicker is believed.
func steady(p hardware.Profile, examples []Example) (kept []Example) {
	const outlier = 1.6
	groups := map[[2]string][]float64{}
	for _, e := range slices.Backward(examples) {
		if key := [2]string{e.Lineage, e.Chain}; len(groups[key]) < recentRuns {
			groups[key], kept = append(groups[key], e.Secs/Analytic(p, e.Work)), append(kept, e)
		}
	}
	return slices.DeleteFunc(kept, func(e Example) bool {
		return e.Secs/Analytic(p, e.Work) > outlier*lowerMedian(groups[[2]string{e.Lineage, e.Chain}])
	})
}

func lowerMedian(values []float64) float64 {
	return slices.Sorted(slices.Values(values))[(len(values)-1)/2]
}

// A Memory is a figure that a run measured.
type Memory struct {
	Value float64
	// Copies is as in [Example]. Drift is how far the expected figure has moved since, as a logarithm.
	Copies, Drift float64
}

// Recall returns a figure as the last run of a sub-workflow measured it, in a form. It moves with the figure
// that is expected now, as when the input has grown. There is none if there was no such run, or it was of other data.
func (m *Machine) Recall(w Work, form string, figure func(Yield) float64, expected float64) (Memory, bool) {
	for _, e := range slices.Backward(m.subject(w.Subject).examples) {
		measured, then := figure(e.Measured), figure(e.Expected)
		switch {
		case e.Lineage != w.Lineage || e.Form != form || measured == Unknown:
		case expected == then:
			return Memory{Value: measured, Copies: max(e.Copies, 1)}, true
		case expected < then*mostDrift && then < expected*mostDrift:
			return Memory{measured * expected / then, max(e.Copies, 1), math.Abs(math.Log(expected / then))}, true
		}
	}
	return Memory{}, false
}

// Stretch returns how many times longer a whole workflow runs than its operators' times explain, or 1 if it never ran.
func (m *Machine) Stretch(subject string) float64 {
	var recent []float64
	for _, e := range slices.Backward(m.subject(subject).examples) {
		if e.Stretch > 0 && len(recent) < recentRuns {
			recent = append(recent, e.Stretch)
		}
	}
	if recent == nil {
		return 1
	}
	return min(max(lowerMedian(recent), leastStretch), mostStretch)
}
