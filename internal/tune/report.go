package tune

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weir/weir/internal/optimizer"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/prose"
	"github.com/weir/weir/internal/search"
	"github.com/weir/weir/internal/steer"
	"github.com/weir/weir/internal/unit"
	"github.com/weir/weir/internal/vitals"
)

// A Report says how a job fares, and how it should be sized. Rates are rows a second over all sources.
type Report struct {
	Version int    `json:"version"`
	ID      string `json:"id"`
	Name    string `json:"name"`
	Engine  string `json:"engine"`

	WindowSecs float64 `json:"window_s"`
	// Rate arrives, Read is taken in, and PlannedRate is what Best is for.
	Rate        float64 `json:"rows_per_s"`
	Read        float64 `json:"read_rows_per_s"`
	PlannedRate float64 `json:"planned_rows_per_s"`
	CatchingUp  bool    `json:"catching_up"`
	Pending     float64 `json:"pending_rows"`
	BacklogSecs float64 `json:"backlog_s"`

	// Bottleneck is the id of the vertex that fills first, if any has work.
	Bottleneck string   `json:"bottleneck,omitempty"`
	Vertices   []Vertex `json:"vertices"`
	Now        Sizing   `json:"now"`
	Best       Sizing   `json:"best"`
	// Fits reports that Best keeps every limit, and Proven that no sizing is better.
	Fits   bool `json:"fits"`
	Proven bool `json:"proven"`
	// MostBusy is the goal's limit on utilization.
	MostBusy float64 `json:"max_utilization"`

	Notes    []string       `json:"notes"`
	Decision steer.Decision `json:"decision"`
	// Advice says how to reach Best, where that cannot be done in place.
	Advice string `json:"advice,omitempty"`
	// Applied is what came of applying the decision.
	Applied []steer.Decision `json:"applied,omitempty"`
}

// A Sizing is a parallelism for every vertex, at the planned rate.
type Sizing struct {
	Slots float64 `json:"slots"`
	Money float64 `json:"money"`
	// Sustains is the rate at which its busiest task would be full. It is unknown for a job with no work.
	Sustains    vitals.Figure `json:"throughput_rows_per_s"`
	Utilization float64       `json:"utilization"`
	LatencyMs   float64       `json:"latency_ms"`
	Breaks      []string      `json:"breaks"`
}

// A Vertex is how one fares.
type Vertex struct {
	ID    string  `json:"id"`
	Name  string  `json:"name"`
	Tasks int     `json:"parallelism"`
	Rate  float64 `json:"rows_in_per_s"`
	// Busy is that of its busiest task, and Skew that over the mean. Blocked is the mean share of back-pressure.
	Busy    vitals.Figure `json:"busy"`
	Skew    vitals.Figure `json:"skew"`
	Blocked vitals.Figure `json:"blocked"`
	// Best is its parallelism, and BestBusy its busiest task's utilization then.
	Best     int           `json:"best_parallelism"`
	BestBusy vitals.Figure `json:"best_busy"`
	// Inputs has the ids of the vertices that it reads, and Operators the names of those in its chain.
	Inputs    []string `json:"inputs"`
	Operators []string `json:"operators"`
}

// Report spells an assessment out.
func (j *Job) Report(a *steer.Assessment) *Report {
	s, e, best := a.Model.Snapshot, a.Decision.Evidence, j.Parallelism(a.Best)
	r := &Report{
		Version: 1, ID: s.ID, Name: s.Name, Engine: s.Engine, WindowSecs: a.Window.Secs,
		Rate: e.Rate, Read: e.Read, PlannedRate: a.Rate, CatchingUp: a.CatchingUp, Pending: e.Pending, BacklogSecs: e.BacklogSecs,
		Now: j.sizing(a, a.Running, a.AsItIs), Best: j.sizing(a, a.Best, a.AtBest),
		Fits: a.Fits, Proven: a.Proof.Status == search.Optimal, MostBusy: j.config.Goal.MostUtilization(), Notes: []string{}, Decision: a.Decision,
	}
	for i, v := range s.Vertices {
		rates, unknown := a.Window.Vertices[i], vitals.Unknown()
		row := Vertex{v.ID, v.Name, v.Parallelism, rates.RowsIn, rates.Busiest(), unknown, mean(rates.Blocked), best[v.ID], unknown, []string{}, append([]string{}, v.Operators...)}
		for _, in := range v.Inputs {
			row.Inputs = append(row.Inputs, in.From)
		}
		if row.Busy.Known() {
			row.BestBusy = vitals.Figure(a.Model.Stage(v.ID).Utilization(row.Best, a.Rate))
		}
		if row.Busy > 0.02 && v.Parallelism > 1 {
			row.Skew = row.Busy / mean(rates.Busy)
		}
		row.Blocked = min(row.Blocked, 1) // Flink books a wait when it ends, so a window may get some of the last one's
		r.Vertices = append(r.Vertices, row)
	}
	if a.Model.Arriving() == 0 && e.Pending == 0 {
		r.PlannedRate = 0 // the search needs some rate, and was given next to none
	}
	bottleneck, _ := a.Model.Bottleneck(a.Rate)
	if bottleneck != nil {
		r.Bottleneck = bottleneck.ID
	}
	j.annotate(r, a, bottleneck)
	return r
}

func mean(all []float64) vitals.Figure {
	total := 0.0
	for _, x := range all {
		total += x
	}
	return vitals.Figure(total / float64(len(all)))
}

// sizing leaves out the doubt that the search counts in.
func (j *Job) sizing(a *steer.Assessment, placements []plan.Placement, v optimizer.Verdict) Sizing {
	s := Sizing{Slots: j.Slots(placements), LatencyMs: v.Objectives[search.Latency], Breaks: append([]string{}, v.Breaks...)}
	for id, tasks := range j.Parallelism(placements) {
		s.Utilization = max(s.Utilization, a.Model.Stage(id).Utilization(tasks, a.Rate))
	}
	s.Money, s.Sustains = s.Slots*j.config.Price, vitals.Figure(a.Rate/s.Utilization)
	return s
}

const (
	// longChain is the number of operators from which a chain hides where its time goes.
	longChain = 3
	// leastHot is the share of a task's time from which a hot key is worth a note. Tasks that are all but idle differ by chance.
	leastHot = 0.1
)

// annotate adds what the figures do not say.
func (j *Job) annotate(r *Report, a *steer.Assessment, bottleneck *vitals.Vertex) {
	note := func(format string, args ...any) { r.Notes = append(r.Notes, fmt.Sprintf(format, args...)) }
	if a.Hidden {
		note("It is full, and its sources do not tell how much waits, so the true rate may be higher. Give that with --rate.")
	}
	if r.PlannedRate == 0 {
		note("No rows arrived while it was measured, so this sizing says nothing of what it needs under load.")
	}
	var untried []string
	for i, row := range r.Vertices {
		stage, name := a.Model.Stage(row.ID), Brief(row.Name)
		switch parts := stage.Parts(); {
		case stage.Fixed() != "":
			note("%q stays as it is: %s.%s", name, stage.Fixed(), spare(r, a.Model, i))
		case stage.Hot > 0 && row.Tasks > 1 && stage.Utilization(row.Tasks, a.Rate)*stage.Hot/stage.Share(row.Tasks) >= leastHot:
			note("%q is skewed: one task has %s of its work. Any number of tasks could do at most %s times as much as these; a finer key would lift that.",
				name, unit.Percent(stage.Share(row.Tasks)), unit.Number(stage.Share(row.Tasks)/stage.Hot))
		case stage.Hot > 0: // too little to tell of, and not the fault of its parts
		case parts > 0 && stage.Share(row.Tasks)*float64(row.Tasks) > 1.2 && len(a.Model.Snapshot.Vertices[i].Inputs) == 0:
			note("%q shares %s unevenly among %d tasks.", name, unit.Plural(int64(parts), "partition"), row.Tasks)
		case parts > 0 && stage.Share(row.Tasks)*float64(row.Tasks) > 1.2:
			note("%q shares %s unevenly among %d tasks.", name, unit.Plural(int64(parts), "key group"), row.Tasks)
		}
		if stage.FetchSecs > 0 {
			note("%q lags although it reports little work, so it is sized by the rate that it reads.", name)
		}
		if row.Best > 1 && stage.Fixed() == "" && stage.Doubt(row.Best-1) > 1 && stage.Utilization(row.Best-1, a.Rate) <= r.MostBusy {
			untried = append(untried, fmt.Sprintf("%q", name))
		}
	}
	if untried != nil {
		note("Light load overstates what a task can do, so %s may shrink further once measured at this size.", prose.And(untried))
	}
	if bottleneck != nil && len(bottleneck.Operators) >= longChain && r.Now.Utilization >= 0.5 {
		note("The bottleneck is a chain of %d operators, which share one thread and one parallelism: %s. startNewChain() before the dearest, or pipeline.operator-chaining.enabled: false for one run, shows which it is and lets it be sized alone.",
			len(bottleneck.Operators), strings.Join(briefs(bottleneck.Operators), ", "))
	}
	if quota := j.Quota(a.Model.Snapshot); !r.Fits {
		worst := slices.MaxFunc(r.Vertices, func(a, b Vertex) int { return int(1e6 * (a.BestBusy.Or(0) - b.BestBusy.Or(0))) })
		if why := a.Model.Stage(worst.ID).CeilingAt(worst.Best); why != "" && worst.BestBusy.Or(0) > r.MostBusy {
			note("More tasks cannot help %q: %s.", Brief(worst.Name), why)
		} else if j.config.Slots == 0 && r.Best.Slots >= 0.8*quota {
			note("The cluster has %s for it. If it can grow, say how far with --slots.", unit.Plural(int64(quota), "slot"))
		}
	}
}

// spare tells if a vertex that cannot be sized holds slots which the others have no use for.
func spare(r *Report, m *steer.Model, fixed int) string {
	vertices, needed := m.Snapshot.Vertices, 0
	for i, v := range vertices {
		if v.SlotGroup == vertices[fixed].SlotGroup && m.Stage(v.ID).Fixed() == "" {
			needed = max(needed, r.Vertices[i].Best)
		}
	}
	if tasks := r.Vertices[fixed].Tasks; needed > 0 && needed < tasks && !vertices[fixed].Finished {
		return fmt.Sprintf(" It holds %d slots, and the vertices that can be sized need %d, so try it with fewer tasks.", tasks, needed)
	}
	return ""
}

func briefs(names []string) (all []string) {
	for _, name := range names {
		all = append(all, Brief(name))
	}
	return all
}
