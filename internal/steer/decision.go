package steer

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/weir/weir/internal/online"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/vitals"
)

// A Decision is what a pilot made of one reading.
type Decision struct {
	At     time.Time `json:"at"`
	Action Action    `json:"action"`
	Cause  Cause     `json:"cause"`
	// Reason is for people.
	Reason   string   `json:"reason"`
	Evidence Evidence `json:"evidence"`

	change *change
}

// An Action is what a decision does.
type Action string

// The actions.
const (
	Hold   Action = "hold"
	Change Action = "change"
	Keep   Action = "keep" // a change has proved good
	Undo   Action = "undo"
	Shed   Action = "shed"
)

// A Cause is the kind of a decision's reason.
type Cause string

// The causes.
const (
	Measuring   Cause = "measuring"
	Unseen      Cause = "unseen" // metrics are missing, stale or partial
	Steady      Cause = "steady"
	Pinned      Cause = "pinned" // steady, but for a move that cannot be made
	NotWorth    Cause = "not-worth-it"
	Draining    Cause = "draining"
	Behind      Cause = "behind"
	Limit       Cause = "limit"
	Forecast    Cause = "forecast"
	Gain        Cause = "gain"
	Stuck       Cause = "stuck" // no plan would help
	Unsafe      Cause = "unsafe"
	Refused     Cause = "refused"
	Yielded     Cause = "yielded"     // someone else changes the job
	Rebalancing Cause = "rebalancing" // the storage that it uses is being rearranged
	Changing    Cause = "changing"
	Verified    Cause = "verified"
	Failed      Cause = "failed"
	Worse       Cause = "worse"
	Ended       Cause = "ended"
)

// Evidence is what a decision rests on. Rates are rows a second, over all sources.
type Evidence struct {
	// Rate is what arrives, Read what the job takes in, and Capacity what it could.
	Rate     float64 `json:"rows_per_s,omitempty"`
	Read     float64 `json:"read_rows_per_s,omitempty"`
	Capacity float64 `json:"throughput_rows_per_s,omitempty"`
	// Peak is the highest rate that is expected within the horizon.
	Peak        float64 `json:"peak_rows_per_s,omitempty"`
	Pending     float64 `json:"pending_rows,omitempty"`
	BacklogSecs float64 `json:"backlog_s,omitempty"`
	Slots       float64 `json:"slots,omitempty"`
	// Shed is the share of rows to drop.
	Shed     float64        `json:"shed,omitempty"`
	Vertices []VertexRecord `json:"vertices,omitempty"`
	// Restraints are as in [Restrained].
	Restraints []string `json:"restraints,omitempty"`
	// Weighed is the change that was made or, failing that, came nearest.
	Weighed *Weighing `json:"weighed,omitempty"`
}

// A VertexRecord is how one vertex fared.
type VertexRecord struct {
	Name  string  `json:"name"`
	Tasks int     `json:"parallelism"`
	Rate  float64 `json:"rows_in_per_s"`
	// Busy is that of its busiest task.
	Busy       vitals.Figure      `json:"busy"`
	SecsPerRow float64            `json:"s_per_row"`
	Learner    online.Description `json:"model,omitzero"`
}

// A Weighing holds a change's gain against its cost. Both are in slot-seconds.
type Weighing struct {
	From     []plan.Placement `json:"from"`
	To       []plan.Placement `json:"to"`
	Slots    float64          `json:"slots"`
	Capacity float64          `json:"throughput_rows_per_s"`

	Gain        float64 `json:"gain_slot_s"`
	Cost        float64 `json:"cost_slot_s"`
	HorizonSecs float64 `json:"horizon_s"`
	// What the cost is made from, besides the backlog.
	DowntimeSecs float64 `json:"downtime_s"`
	StateBytes   int64   `json:"state_bytes"`
}

func hold(cause Cause, format string, args ...any) Decision {
	return Decision{Action: Hold, Cause: cause, Reason: fmt.Sprintf(format, args...)}
}

// witness adds what was last measured.
func (p *Pilot) witness(e *Evidence) {
	d := &p.demand
	e.Rate, e.Read, e.Pending, e.BacklogSecs, e.Slots = d.rate, d.read, d.pending, d.backlogSecs(), p.job.Slots(p.running)
	e.Vertices = make([]VertexRecord, len(d.window.Vertices))
	for i, r := range d.window.Vertices {
		v := &p.model.Snapshot.Vertices[i]
		stage := p.model.Stage(v.ID)
		e.Vertices[i] = VertexRecord{v.Name, v.Parallelism, r.RowsIn, r.Busiest(), stage.SecsPerRow(), stage.Learner()}
	}
}

// Differences tells in words how one plan becomes another.
func Differences(from, to []plan.Placement) string {
	var all []string
	for _, b := range to {
		i := slices.IndexFunc(from, func(a plan.Placement) bool { return a.Name == b.Name })
		if i < 0 {
			continue
		}
		var parts []string
		a := from[i]
		if a.Target() != b.Target() {
			parts = append(parts, "to "+b.Target())
		}
		if a.Parallelism != b.Parallelism {
			parts = append(parts, fmt.Sprintf("%d → %d", a.Parallelism, b.Parallelism))
		}
		if a.Implementation != b.Implementation {
			parts = append(parts, "as "+b.Implementation)
		}
		if was, is := chainHead(from, a), chainHead(to, b); was != is && is == b.Name {
			parts = append(parts, "unchained")
		} else if was == a.Name && is != was {
			parts = append(parts, fmt.Sprintf("chained to %q", is))
		}
		if parts != nil {
			all = append(all, fmt.Sprintf("%q %s", b.Name, strings.Join(parts, " ")))
		}
	}
	return strings.Join(all, ", ")
}

func chainHead(all []plan.Placement, of plan.Placement) string {
	return all[slices.IndexFunc(all, func(p plan.Placement) bool { return p.Chain == of.Chain })].Name
}

// same reports whether two plans run alike, however their chains are numbered.
func same(a, b []plan.Placement) bool {
	if len(a) != len(b) {
		return false
	}
	for i, x := range a {
		if b[i].Name != x.Name {
			if i = slices.IndexFunc(b, func(y plan.Placement) bool { return y.Name == x.Name }); i < 0 {
				return false
			}
		}
		y := b[i]
		if x.Parallelism != y.Parallelism || x.Site != y.Site || x.Platform != y.Platform || x.Implementation != y.Implementation || chainHead(a, x) != chainHead(b, y) {
			return false
		}
	}
	return true
}
