package draw

import (
	"time"

	"github.com/weir/weir/internal/bench"
	"github.com/weir/weir/internal/cost"
	"github.com/weir/weir/internal/hardware"
	"github.com/weir/weir/internal/network"
	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/search"
)

// A comparison is one figure of a run beside its prediction, which lies between low and high nine times out of ten.
type comparison struct {
	Predicted float64 `json:"predicted"`
	Low       float64 `json:"low"`
	High      float64 `json:"high"`
	Measured  float64 `json:"measured"`
}

// totals are those of a whole run. One is nil where the run could not measure it.
type totals struct {
	Throughput *comparison `json:"throughput_rows_per_s,omitempty"`
	CPU        *comparison `json:"cpu_s,omitempty"`
	Latency    *comparison `json:"latency_ms,omitempty"`
	State      *comparison `json:"state_bytes,omitempty"`
}

// share is the part of the input that the plan expected which the run passed on, if that was not the whole.
func share(p *plan.Plan, o plan.Observation) float64 {
	expected := 0.0
	for _, op := range p.Operators() {
		if len(op.Inputs) == 0 {
			expected += op.Estimate.In.Rows
		}
	}
	if (p.Endless() || !o.Whole) && expected > 0 {
		return float64(o.SourceRows()-o.ShedRows()) / expected
	}
	return 1
}

func compare(p *plan.Plan, o plan.Observation) (t totals) {
	add := func(c *comparison, median, spread float64) {
		low, high := cost.Interval(median, spread)
		c.Predicted, c.Low, c.High = c.Predicted+median, c.Low+low, c.High+high
	}
	cpu, state, scale := comparison{Measured: o.CPU.Seconds()}, comparison{Measured: float64(o.StateBytes())}, share(p, o)
	for _, op := range p.Operators() {
		add(&cpu, op.Estimate.BusySecs*scale, op.Estimate.CoresSpread)
		add(&state, op.Estimate.StateBytes, op.Estimate.StateSpread)
	}
	if (state.Predicted > 0 || state.Measured > 0) && !o.Deployed { // Flink does not tell
		t.State = &state
	}
	if len(p.Streams) > 0 || p.Chains[0].Target.Type != network.Embedded || o.Deployed { // no one clock or machine saw what the plan describes
		return t
	}
	if cpu.Measured > 0 {
		t.CPU = &cpu
	}
	if !p.Endless() {
		t.Throughput = &comparison{p.Throughput(), p.Most.Throughput(), p.Least.Throughput(), float64(o.SourceRows()) / o.Elapsed.Seconds()}
	} else if o.Latency > 0 {
		t.Latency = &comparison{p.Objectives[search.Latency], p.Least.Objectives[search.Latency], p.Most.Objectives[search.Latency], 1000 * o.Latency.Seconds()}
	}
	return t
}

// ReportStart is how every [ReportJSON] begins.
const ReportStart = "{\n  \"version\": 1,\n  \"rows\": "

// A RunDocument is the JSON form of a [Report].
type RunDocument struct {
	Version int     `json:"version"`
	Rows    int64   `json:"rows"`
	Shed    int64   `json:"shed_rows,omitempty"`
	Elapsed float64 `json:"elapsed_s"`
	totals
	Operators []measuredJSON `json:"operators"`
	Links     []*crossing    `json:"links,omitempty"`
}

type measuredJSON struct {
	Name          string      `json:"name"`
	PredictedRows float64     `json:"predicted_rows"`
	MeasuredRows  *int64      `json:"measured_rows"`
	ShedRows      int64       `json:"shed_rows,omitempty"`
	PredictedBusy float64     `json:"predicted_busy_s"`
	MeasuredBusy  float64     `json:"measured_busy_s"`
	Origin        cost.Origin `json:"cpu_origin"`
	// Learning is a learner's.
	Learning *operator.Learning `json:"learning,omitempty"`
}

// ReportJSON is [Report] for programs.
func ReportJSON(p *plan.Plan, o plan.Observation) ([]byte, error) { return indented(runDocument(p, o)) }

func runDocument(p *plan.Plan, o plan.Observation) *RunDocument {
	doc := &RunDocument{Version: 1, Links: crossings(p, o), Rows: o.SourceRows(), Shed: o.ShedRows(), Elapsed: o.Elapsed.Seconds(), totals: compare(p, o)}
	scale := share(p, o)
	for _, op := range p.Operators() {
		predicted, measured := rowsOut(op.Operator, o)
		counted := &measured
		if o.Operators[op.Node].Uncounted {
			counted = nil
		}
		doc.Operators = append(doc.Operators, measuredJSON{
			op.Name, predicted * scale, counted, o.Operators[op.Node].Shed, op.Estimate.BusySecs * scale, busy(op.Operator, o), op.Estimate.CostOrigin, o.Operators[op.Node].Learning,
		})
	}
	return doc
}

// rowsOut is, for a sink, the rows in.
func rowsOut(op *plan.Operator, o plan.Observation) (predicted float64, measured int64) {
	if len(op.Estimate.Outputs) == 0 {
		return op.Estimate.In.Rows, o.Operators[op.Node].RowsIn
	}
	return op.Estimate.Outputs[0].Rows, o.Operators[op.Node].RowsOut[0]
}

// busy is an operator's share of the run's processor time, in seconds.
func busy(op *plan.Operator, o plan.Observation) float64 {
	return o.Overhead() * (o.Operators[op.Node].Busy + o.Operators[op.Node].Exchange).Seconds()
}

type machineJSON struct {
	Version  int               `json:"version"`
	Hardware string            `json:"hardware"`
	At       time.Time         `json:"calibrated_at,omitzero"`
	Profile  *hardware.Profile `json:"profile,omitempty"`
	Kinds    []kindJSON        `json:"kinds"`
	Trials   []trialJSON       `json:"trials,omitempty"`
}

type kindJSON struct {
	Kind       string  `json:"kind"`
	Calibrated int     `json:"micro_benchmarks"`
	Learned    int     `json:"runs"`
	Least      float64 `json:"min_s,omitempty"`
	Median     float64 `json:"median_s,omitempty"`
	Most       float64 `json:"max_s,omitempty"`
	Error      float64 `json:"q_error,omitempty"`
}

type trialJSON struct {
	Operator    string  `json:"operator"`
	Entry       string  `json:"entry"`
	Rate        float64 `json:"rows_per_s"`
	Parallelism int     `json:"parallelism"`
	RowBytes    int     `json:"row_bytes"`
	Keys        int     `json:"keys"`
	Source      string  `json:"source"`
	Sink        string  `json:"sink"`
	Watermarked bool    `json:"watermarked"`
	Sustained   float64 `json:"throughput_rows_per_s"`
	Latency     float64 `json:"latency_ms,omitempty"`
	CPU         float64 `json:"cpu_s_per_row"`
	State       float64 `json:"state_bytes"`
	Disturbed   bool    `json:"disturbed"`
}

// MachineJSON is [Machine] for programs, with any micro-benchmarks that have just run.
func MachineJSON(m *cost.Machine, kinds []cost.Summary, results []bench.Result) ([]byte, error) {
	doc := machineJSON{Version: 1, Hardware: m.Name, At: m.At.UTC(), Kinds: []kindJSON{}}
	if !m.At.IsZero() {
		doc.Profile = &m.Profile
	}
	for _, s := range kinds {
		doc.Kinds = append(doc.Kinds, kindJSON{s.Kind, s.Calibrated, s.Learned, s.Least, s.Median, s.Most, s.Error})
	}
	for _, r := range results {
		doc.Trials = append(doc.Trials, trialJSON{
			r.Operator(), r.Entry(), r.RowsPerSec, r.Parallelism, r.RowBytes, r.Keys, r.Source, r.Sink, r.Watermarked,
			r.Sustained, 1000 * r.LatencySecs, r.SecsPerRow, r.StateBytes, r.Disturbed,
		})
	}
	return indented(doc)
}
