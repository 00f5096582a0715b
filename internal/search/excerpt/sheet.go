// Package excerpt cuts small problems out of large ones. An excerpt asks how best to place a few free
// operators while the rest of a plan stays as it is. It is a model like any other, so any search can solve it.
package excerpt

import (
	"math"

	"github.com/weir/weir/internal/search/model"
)

// A Kind is a kind of quantity that a plan must keep within a limit.
type Kind int

// The kinds, in their order on a [Sheet]. The first three lie under the level of utilization.
const (
	Cores    Kind = iota // by target
	Channel              // its load
	Busy                 // by operator: the utilization of its option
	Memory               // by target
	Total                // by objective; the first two are unused
	Resource             // its use
	Finish               // by operator
	Break                // by edge: 1 if its ends disagree on the form or have no route
	kinds
)

// A Line is one quantity on a [Sheet].
type Line struct {
	Kind  Kind
	Index int32
}

// A Sheet sets what a plan uses beside its limits. It belongs to one goroutine.
type Sheet struct {
	*model.Model
	*model.Evaluator
	Plan          model.Plan
	Loads, Limits [kinds][]float64
}

// NewSheet returns a sheet for m's plans, with m's limits.
func NewSheet(m *model.Model) *Sheet {
	e := model.NewEvaluator(m)
	s := &Sheet{Model: m, Evaluator: e}
	s.Loads = [kinds][]float64{
		Cores: e.CPU, Channel: e.LoadMBPerSec, Busy: make([]float64, len(m.Operators)), Memory: e.MemoryMB,
		Total: e.Values[:], Resource: e.Used, Finish: e.FinishMs, Break: make([]float64, len(m.Edges)),
	}
	for kind, loads := range s.Loads {
		s.Limits[kind] = make([]float64, len(loads))
	}
	for t, target := range m.Targets {
		s.Limits[Memory][t] = target.MemoryMB
	}
	for r, resource := range m.Resources {
		s.Limits[Resource][r] = resource.Capacity
	}
	copy(s.Limits[Total], m.Limits[:])
	s.Limits[Total][model.Utilization], s.Limits[Total][model.Latency] = math.Inf(1), math.Inf(1)
	for v, op := range m.Operators {
		if s.Limits[Finish][v] = op.DeadlineMs; len(op.Out) == 0 {
			s.Limits[Finish][v] = min(op.DeadlineMs, m.Limits[model.Latency])
		}
	}
	s.SetLevel(math.Inf(1))
	return s
}

// SetLevel holds utilization to a level, or to the model's limit if that is lower.
func (s *Sheet) SetLevel(utilization float64) {
	utilization = min(utilization, s.Model.Limits[model.Utilization])
	for kind := Cores; kind <= Busy; kind++ {
		for i := range s.Limits[kind] {
			s.Limits[kind][i] = utilization * s.Capacity(Line{kind, int32(i)})
		}
	}
}

// Capacity returns the load at which a line under the level of utilization is full.
func (s *Sheet) Capacity(l Line) float64 {
	switch l.Kind {
	case Cores:
		return s.Targets[l.Index].CPU
	case Channel:
		return s.Fabric.Links[l.Index/2].BandwidthMBPerSec
	}
	return 1
}

// Enter measures a plan, which may break any limit, and returns its cost as [model.Evaluator.Price] does.
func (s *Sheet) Enter(plan model.Plan) float64 {
	cost := s.Price(plan)
	s.Plan = plan
	for v, i := range plan {
		s.Loads[Busy][v] = s.Options[i].Utilization
	}
	clear(s.Loads[Break])
	for _, b := range s.Breaks {
		s.Loads[Break][b.Edge] = 1
	}
	return cost
}

// Over returns how far a line exceeds its limit, or 0 if it is within the tolerance.
func (s *Sheet) Over(l Line) float64 {
	load, limit := s.Loads[l.Kind][l.Index], s.Limits[l.Kind][l.Index]
	if load <= limit {
		return 0
	}
	if full := s.Capacity(l); load/full <= model.Allowance(limit/full) {
		return 0
	}
	return load - limit
}

// AppendBroken appends the lines that exceed their limits.
func (s *Sheet) AppendBroken(lines []Line) []Line {
	for kind := range kinds {
		for i, load := range s.Loads[kind] {
			if l := (Line{kind, int32(i)}); load > s.Limits[kind][i] && s.Over(l) > 0 {
				lines = append(lines, l)
			}
		}
	}
	return lines
}

// TargetOf returns where the plan runs an operator.
func (s *Sheet) TargetOf(v int32) int32 { return s.Options[s.Plan[v]].Target }

// Stage returns the time in the plan from a producer's finish to its reader's.
func (s *Sheet) Stage(edge int32) (ms float64) {
	e := s.Edges[edge]
	reader := &s.Options[s.Plan[e.Reader]]
	if route := &s.Fabric.From(s.TargetOf(e.Producer))[reader.Target]; route.End >= 0 {
		ms = route.DelayMs
	}
	if reader.Last == e.Reader {
		ms += reader.LatencyMs
	}
	return ms
}
