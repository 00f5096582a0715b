// Package sample runs a workflow's real operators over the first rows of each source,
// and says what that suggests about the whole input. Begin with [Workflow].
package sample

import (
	"slices"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/cost"
	"github.com/weir/weir/internal/expr"
	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/operator/endpoint"
	"github.com/weir/weir/internal/operator/row"
	"github.com/weir/weir/internal/syntax"
	"github.com/weir/weir/internal/workflow"
)

const (
	// Rows is about how many rows of each source are sampled.
	Rows = 16384
	// mostRows bounds the sample of a workflow that needs to see a span of time.
	mostRows = 1 << 21
	// HorizonSecs is how much of an endless input the statistics describe.
	HorizonSecs = 3600
	// leastTimed is the fewest rows whose processing time says anything.
	leastTimed = 2000
)

// Statistics hold what is known of each operator, by name. One that is absent could not be sampled.
type Statistics map[string]*Operator

// An Operator holds one node's statistics.
type Operator struct {
	// Runs has an entry for each implementation, which is nil if that could not be sampled.
	Runs []*Run
	// Source is set for a source.
	Source *Source
	// Passing is, for a filter, the share of its input that each condition keeps alone.
	Passing []float64
	// SinkErrors has, by an implementation's own error, how far off the sinks' rows were with it. It is nil if its results reach them unchanged.
	SinkErrors map[float64]float64
}

// A Run describes one implementation over the whole input.
type Run struct {
	// Selectivity is the rows out for each row in, by output. A source's input is all that it reads.
	Selectivity []float64
	// BytesPerRow is a row's size on a link, by output, or 0 if none came out.
	BytesPerRow []float64
	// SecsPerRow is the processor time for each row in, or 0 if too few were timed.
	SecsPerRow float64
	// Timed is the load that it was timed under, which is the sample's and not the whole input's.
	Timed cost.Load
	// StateBytes is the most that it will hold.
	StateBytes float64
	// Exact reports that the sample was the whole input.
	Exact bool
	// The spreads are the standard deviations of the logarithms of the main selectivity and of the state.
	RowsSpread, StateSpread float64
	// GroupRows is, for an operator that groups, how many input rows lie between a group's opening and its end.
	GroupRows float64
	// Requests is, for an implementation that answers them, how many come for each row in. RequestBytes is the size of one.
	Requests, RequestBytes float64
}

// A Source describes a source's input.
type Source struct {
	// Rows counts the input or, if it is endless, HorizonSecs of it. It is 0 if unknown.
	Rows float64
	// RowsPerSec comes from the rows' own times. It is 0 if they do not tell.
	RowsPerSec float64
	// SerialShare is the part of the reading that parallel tasks cannot share.
	SerialShare float64
}

// Passing is what rewrite.OrderConditions asks.
func (s Statistics) Passing(filter string, condition int) (float64, bool) {
	if op := s[filter]; op != nil && condition < len(op.Passing) {
		return op.Passing[condition], true
	}
	return 0, false
}

// A stream is the sample of one output, in one form.
type stream struct {
	batches []*batch.Batch
	rows    float64
	// total is how many rows the whole input would yield here.
	total float64
	// secs is the event time that the sample covers, and lagSecs how far the watermark trails it. Zero is unknown.
	secs, lagSecs float64
	// asides are the samples of its operator's other outputs.
	asides []*stream
}

// share is the part of the whole that the sample is.
func (s *stream) share() float64 {
	if s.total == 0 {
		return 1
	}
	return min(1, s.rows/s.total)
}

type formed struct {
	port workflow.Port
	form operator.Form
}

type sampler struct {
	statistics Statistics
	streams    map[formed]*stream
	// Each source's sample has at least rows, and covers secs if it can.
	rows int
	secs float64
}

// Workflow samples w. It fails only if a source cannot be read: an operator that
// fails on the sample goes without statistics, and the run will report why.
func Workflow(w *workflow.Workflow) (Statistics, error) {
	s := sampler{statistics: Statistics{}, streams: map[formed]*stream{}, rows: Rows}
	feeding := feeders(w)
	if len(feeding) > 0 {
		s.rows = comparedRows
	}
	for _, n := range w.Nodes() {
		if g := n.Step.Growth; g.Whole {
			s.secs = max(s.secs, float64(2*g.Span-g.Lead)/float64(batch.Second))
		}
	}
	for _, n := range w.Nodes() {
		if spec, ok := n.Spec.(*endpoint.Source); ok {
			if err := s.source(n, spec); err != nil {
				return nil, err
			}
			continue
		}
		op := &Operator{Runs: make([]*Run, len(n.Step.Implementations))}
		for i, impl := range n.Step.Implementations {
			if !impl.Converses() {
				op.Runs[i] = s.implementation(n, impl)
			}
		}
		if slices.ContainsFunc(n.Step.Implementations, func(m operator.Implementation) bool { return m.Rounds > 0 }) {
			s.converse(n, op)
		}
		if f, ok := n.Spec.(*row.Filter); ok && op.Runs[0] != nil {
			op.Passing = passing(syntax.Conjuncts(f.Where), n.Inputs[0].Stream().Schema, s.streams[formed{port: n.Inputs[0]}])
		}
		s.statistics[n.Name] = op
	}
	for _, n := range feeding {
		s.statistics[n.Name].SinkErrors = s.sinkErrors(w, n)
	}
	return s.statistics, nil
}

func (s *sampler) implementation(n *workflow.Node, impl operator.Implementation) *Run {
	inputs := make([]*stream, len(n.Inputs))
	for i, in := range n.Inputs {
		inputs[i] = s.streams[formed{in, impl.Accepts}]
	}
	if sink, ok := n.Spec.(*endpoint.Sink); ok && inputs[0] != nil && inputs[0].rows >= leastTimed {
		impl.New = func() operator.Operator { return sink.Rehearse(n.Inputs[0].Stream()) }
	}
	if impl.New == nil || slices.Contains(inputs, nil) {
		return nil
	}
	measure := extrapolate
	if n.Step.Growth.Squared {
		measure = square
	}
	run, out := measure(n, impl, inputs)
	if key := (formed{n.Main(), impl.Emits}); s.streams[key] == nil {
		if s.streams[key] = out; out != nil {
			for i, aside := range out.asides {
				s.streams[formed{port: workflow.Port{Node: n, Output: 1 + i}}] = aside
			}
		}
	}
	return run
}

// passing measures each condition alone. Out of its guards' shelter a condition may fail; it then counts as keeping all.
func passing(conditions []*syntax.Expr, schema batch.Schema, in *stream) []float64 {
	if len(conditions) < 2 || in.rows == 0 {
		return nil
	}
	shares := make([]float64, len(conditions))
	var rows []int32
	for i, c := range conditions {
		bound, err := expr.BindCondition(c, schema)
		if err != nil {
			return nil
		}
		evaluator := bound.NewEvaluator()
		for _, b := range in.batches {
			if rows, err = evaluator.Select(rows, b); err != nil {
				shares[i] = 1
				break
			}
			shares[i] += float64(len(rows)) / in.rows
		}
	}
	return shares
}

func countRows(batches []*batch.Batch) (rows float64) {
	for _, b := range batches {
		rows += float64(b.Rows)
	}
	return rows
}

// bytesPerRow measures the wire size of the first rows.
func bytesPerRow(batches []*batch.Batch) float64 {
	if len(batches) == 0 {
		return 0
	}
	first := batch.New(batches[0].Types())
	for i := 0; i < len(batches) && first.Rows < batch.Size; i++ {
		first.Append(batches[i])
	}
	return float64(len(first.AppendWire(nil))) / float64(first.Rows)
}
