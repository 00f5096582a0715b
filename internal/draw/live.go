package draw

import (
	"encoding/json"
	"time"

	"github.com/weir/weir/internal/plan"
)

// Live is how a deployment fares. It is a stored format.
type Live struct {
	Version int       `json:"version"`
	At      time.Time `json:"at"`
	// Progress is the share of the finite inputs that has been read.
	Progress  float64        `json:"progress"`
	Plan      *PlanDocument  `json:"plan"`
	Report    *RunDocument   `json:"report"`
	Operators []LiveOperator `json:"operators"`
	History   []Moment       `json:"history"`
}

// A LiveOperator has the rates of the last few seconds. Busy, Blocked and Pending are those of its chain, and only its head has them.
type LiveOperator struct {
	Name string `json:"name"`
	// RowsPerSec is nil where the platform cannot count. For a sink it is what comes in.
	RowsPerSec *float64 `json:"rows_per_s,omitempty"`
	Busy       *float64 `json:"busy,omitempty"`
	Blocked    *float64 `json:"blocked,omitempty"`
	Pending    *int64   `json:"pending_rows,omitempty"`
	StateBytes int64    `json:"state_bytes"`
}

// A Moment has what the sources read and were expected to, and the worst of all chains.
type Moment struct {
	At         time.Time `json:"at"`
	RowsPerSec float64   `json:"rows_per_s"`
	Planned    float64   `json:"planned_rows_per_s"`
	Busy       float64   `json:"busy"`
	Blocked    float64   `json:"blocked"`
}

const (
	rateWindow  = 3 * time.Second
	mostMoments = 600
)

// A Monitor turns a deployment's counts into rates. The zero value is ready.
type Monitor struct {
	counts  map[string][]plan.Measured // by operator, oldest first
	history []Moment
	// The history keeps the whole run, by taking ever longer steps.
	step time.Duration
}

// See returns the JSON of a [Live].
func (m *Monitor) See(p *plan.Plan, o plan.Observation, now time.Time) ([]byte, error) {
	live := Live{Version: 1, At: now.UTC(), Progress: o.Progress, Plan: Document(p), Report: runDocument(p, o)}
	moment := Moment{At: live.At, Planned: p.SourceRowsPerSec}
	for _, op := range p.Operators() {
		then, latest := m.span(op.Name, o.Operators[op.Node], now.Add(-o.Elapsed), now)
		l := rates(op.Name, then, latest)
		if len(op.Inputs) == 0 && l.RowsPerSec != nil {
			moment.RowsPerSec += *l.RowsPerSec
		}
		if l.Busy != nil {
			moment.Busy, moment.Blocked = max(moment.Busy, *l.Busy), max(moment.Blocked, *l.Blocked)
		}
		live.Operators = append(live.Operators, l)
	}
	if n := len(m.history); o.Elapsed >= rateWindow/6 && (n == 0 || now.Sub(m.history[n-1].At) >= m.step) {
		m.remember(moment)
	}
	live.History = append([]Moment{}, m.history...)
	return json.Marshal(live)
}

// span returns an operator's latest counts, and those of at least a window before.
func (m *Monitor) span(name string, counted plan.Measured, started, now time.Time) (then, latest plan.Measured) {
	if counted.At.IsZero() {
		counted.At = now
	}
	if m.counts == nil {
		m.counts = map[string][]plan.Measured{}
	}
	all := m.counts[name]
	if all == nil {
		all = []plan.Measured{{At: started}}
	}
	if counted.At.After(all[len(all)-1].At) {
		all = append(all, counted)
	}
	for len(all) > 2 && counted.At.Sub(all[1].At) >= rateWindow {
		all = all[1:]
	}
	m.counts[name] = all
	return all[0], counted
}

func rates(name string, then, now plan.Measured) LiveOperator {
	l, secs := LiveOperator{Name: name, Pending: now.Pending, StateBytes: now.StateBytes}, now.At.Sub(then.At).Seconds()
	if secs <= 0 {
		return l
	}
	rows := func(m plan.Measured) int64 {
		if len(m.RowsOut) == 0 {
			return m.RowsIn
		}
		return m.RowsOut[0]
	}
	if !now.Uncounted {
		l.RowsPerSec = new(max(0, float64(rows(now)-rows(then))/secs))
	}
	if len(now.TaskBusy) == 0 {
		return l
	}
	share := func(d time.Duration) float64 { return max(0, min(1, d.Seconds()/secs)) } // clocks start afresh when the plan changes
	l.Busy, l.Blocked = new(0.0), new(share(now.Blocked-then.Blocked))
	for i, busy := range now.TaskBusy {
		if i < len(then.TaskBusy) {
			busy -= then.TaskBusy[i]
		}
		*l.Busy = max(*l.Busy, share(busy))
	}
	return l
}

func (m *Monitor) remember(moment Moment) {
	if m.history = append(m.history, moment); len(m.history) < mostMoments {
		return
	}
	for i := range mostMoments / 2 {
		a, b := m.history[2*i], m.history[2*i+1]
		m.history[i] = Moment{b.At, (a.RowsPerSec + b.RowsPerSec) / 2, b.Planned, max(a.Busy, b.Busy), max(a.Blocked, b.Blocked)}
	}
	m.history = m.history[:mostMoments/2]
	m.step = moment.At.Sub(m.history[0].At) / (mostMoments / 2)
}
