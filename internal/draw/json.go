package draw

import (
	"encoding/json"
	"maps"

	"github.com/weir/weir/internal/cost"
	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/optimizer"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/search"
)

type amounts = map[search.Objective]float64

// A PlanDocument is the JSON form of a plan. Objectives have the placement problem's names and units.
type PlanDocument struct {
	Version    int            `json:"version"`
	Name       string         `json:"name"`
	Status     search.Status  `json:"status"`
	Algorithm  string         `json:"algorithm"`
	Cost       float64        `json:"cost"`
	Bound      float64        `json:"bound"`
	Gap        float64        `json:"gap"`
	Weights    amounts        `json:"weights"`
	Scales     amounts        `json:"scales"`
	Objectives amounts        `json:"objectives"`
	Limits     amounts        `json:"limits"`
	Rate       float64        `json:"rows_per_s"`
	Throughput float64        `json:"throughput_rows_per_s"`
	Percentile float64        `json:"percentile"`
	Intervals  *intervalsJSON `json:"intervals,omitempty"`
	Batch      batchJSON      `json:"batch"`
	Baseline   *baselineJSON  `json:"baseline,omitempty"`
	Targets    []targetJSON   `json:"targets"`
	Operators  []operatorJSON `json:"operators"`
	Streams    []streamJSON   `json:"streams"`
	Rewrites   []string       `json:"rewrites"`
	Warnings   []string       `json:"warnings"`
	Workflows  []memberJSON   `json:"workflows,omitempty"`
	Change     *changeJSON    `json:"change,omitempty"`
	Pareto     *frontJSON     `json:"pareto,omitempty"`
}

// An interval holds a value nine times out of ten.
type interval [2]float64

func around(median, spread float64) interval {
	low, high := cost.Interval(median, spread)
	return interval{low, high}
}

type intervalsJSON struct {
	Objectives map[search.Objective]interval `json:"objectives"`
	Throughput interval                      `json:"throughput_rows_per_s"`
}

type batchJSON struct {
	WaitMs   float64 `json:"wait_ms"`
	Rows     float64 `json:"rows"`
	MostRows int     `json:"max_rows,omitempty"`
}

type memberJSON struct {
	Name       string   `json:"name"`
	Operators  []string `json:"operators"`
	Shared     int      `json:"shared"`
	Objectives amounts  `json:"objectives"`
	Limits     amounts  `json:"limits"`
}

// alternativeJSON has a site, a cost and objectives only if a plan was found.
type alternativeJSON struct {
	Status     search.Status `json:"status"`
	Site       string        `json:"site,omitempty"`
	Cost       *float64      `json:"cost,omitempty"`
	Bound      float64       `json:"bound"`
	Objectives amounts       `json:"objectives,omitempty"`
}

type baselineJSON struct {
	Site       string   `json:"site"`
	Objectives amounts  `json:"objectives"`
	Breaks     []string `json:"breaks"`
}

type targetJSON struct {
	Site     string  `json:"site"`
	Platform string  `json:"platform"`
	Cores    float64 `json:"cores"`
	Price    float64 `json:"price"`
}

type operatorJSON struct {
	Name           string   `json:"name"`
	Type           string   `json:"type"`
	Settings       string   `json:"settings"`
	Inputs         []string `json:"inputs"`
	Site           string   `json:"site"`
	Platform       string   `json:"platform"`
	Implementation string   `json:"implementation,omitempty"`
	// Implementations lists all that it has, if there is a choice. Idle marks one that only passes rows on.
	Implementations []string `json:"implementations,omitempty"`
	Idle            bool     `json:"idle,omitempty"`
	Parallelism     int      `json:"parallelism"`
	Nest            int      `json:"nest"`
	Chain           int      `json:"chain"`
	// Utilization is that of its chain's tasks.
	Utilization   float64     `json:"utilization"`
	RowsInPerSec  float64     `json:"rows_in_per_s"`
	RowsPerSec    float64     `json:"rows_per_s"`
	BytesPerRow   float64     `json:"bytes_per_row"`
	RowsOrigin    cost.Origin `json:"rows_origin,omitempty"`
	CPU           float64     `json:"cpu"`
	CPUOrigin     cost.Origin `json:"cpu_origin"`
	StateBytes    float64     `json:"state_bytes"`
	RowsInterval  interval    `json:"rows_interval"`
	CPUInterval   interval    `json:"cpu_interval"`
	StateInterval interval    `json:"state_interval"`
	Error         float64     `json:"error,omitempty"`
	Bound         string      `json:"error_bound,omitempty"`
	Why           string      `json:"why,omitempty"`
	// Merges marks a learner whose tasks merge their models, and Fusion describes matrix formulas.
	Merges bool             `json:"merges,omitempty"`
	Fusion *operator.Fusion `json:"fusion,omitempty"`

	Alternative *alternativeJSON `json:"alternative,omitempty"`
}

type streamJSON struct {
	From        string   `json:"from"`
	Sender      string   `json:"sender"`
	Receiver    string   `json:"receiver"`
	Route       []string `json:"route"`
	BytesPerSec float64  `json:"bytes_per_s"`
}

// JSON returns the plan for programs.
func JSON(p *plan.Plan) ([]byte, error) { return indented(Document(p)) }

// Document is [JSON] before it is encoded.
func Document(p *plan.Plan) *PlanDocument {
	proof := p.Proof
	doc := &PlanDocument{
		Version: 1, Name: p.Workflow.Name, Status: proof.Status, Algorithm: proof.Algorithm, Cost: proof.Cost, Bound: proof.Bound, Gap: proof.Gap(),
		Weights: proof.Weights, Scales: proof.Scales, Objectives: p.Objectives, Limits: amounts{}, Rate: p.SourceRowsPerSec, Throughput: p.Throughput(),
		Streams: []streamJSON{}, Rewrites: append([]string{}, p.Rewrites...), Warnings: append([]string{}, p.Warnings...),
		Change: describeChange(p.Change), Pareto: describeFront(p.Front),
	}
	doc.Percentile, doc.Batch = p.Workflow.Goal.AtPercentile(), batchJSON{1000 * p.Pace.Wait.Seconds(), p.BatchRows(), p.Pace.MostRows}
	if p.Least.Objectives != nil {
		doc.Intervals = &intervalsJSON{Objectives: map[search.Objective]interval{}, Throughput: interval{p.Most.Throughput(), p.Least.Throughput()}}
		for objective, least := range p.Least.Objectives {
			doc.Intervals.Objectives[objective] = interval{least, p.Most.Objectives[objective]}
		}
	}
	maps.Copy(doc.Limits, proof.Limits)
	for _, t := range p.Workflow.Network.Targets() {
		doc.Targets = append(doc.Targets, targetJSON{t.Site, t.Type, t.Cores, t.Price})
	}
	for _, m := range p.Members {
		doc.Workflows = append(doc.Workflows, memberJSON(m))
	}
	if b := p.Baseline; b != nil {
		doc.Baseline = &baselineJSON{Site: b.Site, Objectives: b.Objectives, Breaks: append([]string{}, b.Breaks...)}
	}
	chains := 0
	for i, nest := range p.Nests {
		for _, c := range nest.Chains {
			for _, op := range c.Operators {
				doc.Operators = append(doc.Operators, describe(op, c, i, chains))
			}
			chains++
		}
	}
	for _, s := range p.Streams {
		route := []string{s.Sender.Site}
		for _, hop := range s.Route {
			route = append(route, hop.To)
		}
		doc.Streams = append(doc.Streams, streamJSON{s.From.Name(), s.Sender.Name(), s.Receiver.Name(), route, s.Flow.BytesPerSec()})
	}
	return doc
}

type noPlanJSON struct {
	Version int           `json:"version"`
	Status  search.Status `json:"status"`
	Reasons []string      `json:"reasons"`
	search.Diagnosis
}

// NoPlanJSON tells programs why a workflow has no plan.
func NoPlanJSON(e *optimizer.Infeasible) ([]byte, error) {
	status := search.Infeasible
	if e.Undecided {
		status = search.Unknown
	}
	return indented(noPlanJSON{1, status, e.Reasons, e.Diagnosis})
}

func indented(doc any) ([]byte, error) {
	text, err := json.MarshalIndent(doc, "", "  ")
	return append(text, '\n'), err
}

func describe(op *plan.Operator, c *plan.Chain, nest, chain int) operatorJSON {
	e := op.Estimate
	o := operatorJSON{
		Name: op.Name, Type: op.Type(), Settings: op.Spec.String(), Inputs: []string{}, Site: c.Target.Site, Platform: c.Target.Type,
		Implementation: op.Implementation.Name, Parallelism: c.Parallelism, Nest: nest, Chain: chain,
		CPU: e.Cores, CPUOrigin: e.CostOrigin, StateBytes: e.StateBytes, Why: op.Why,
		Idle: op.Implementation.Idle, Utilization: c.Utilization, RowsInPerSec: e.In.RowsPerSec, Error: e.Error, Bound: op.Implementation.Bound,
		Merges: op.Implementation.Merges && c.Parallelism > 1, Fusion: op.Implementation.Fusion,
		CPUInterval: around(e.Cores, e.CoresSpread), StateInterval: around(e.StateBytes, e.StateSpread),
	}
	if a := op.Alternative; a != nil {
		if o.Alternative = (&alternativeJSON{Status: a.Status, Bound: a.Bound}); a.Elsewhere != nil {
			o.Alternative.Site, o.Alternative.Cost, o.Alternative.Objectives = a.Site, &a.Cost, a.Objectives
		}
	}
	if all := op.Step.Implementations; len(all) > 1 {
		for _, one := range all {
			o.Implementations = append(o.Implementations, one.Name)
		}
	}
	for _, in := range op.Inputs {
		o.Inputs = append(o.Inputs, in.Name())
	}
	if len(e.Outputs) > 0 {
		o.RowsPerSec, o.BytesPerRow, o.RowsOrigin = e.Outputs[0].RowsPerSec, e.Outputs[0].BytesPerRow, e.Outputs[0].Origin
		o.RowsInterval = around(o.RowsPerSec, e.Outputs[0].Spread)
	}
	return o
}
