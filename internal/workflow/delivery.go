package workflow

import (
	"cmp"
	"time"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/operator/endpoint"
	"github.com/weir/weir/internal/unit"
)

// The guarantees, for a run that recovers from a failure.
const (
	AtLeastOnce = "at-least-once"
	ExactlyOnce = "exactly-once"
)

// Delivery says what a failure may do to the results.
type Delivery struct {
	Guarantee  string        `json:"delivery,omitempty" enum:"at-least-once,exactly-once" doc:"Whether a row may count twice after a failure, which is the default. With exactly-once, output waits for the next checkpoint."`
	Checkpoint unit.Duration `json:"checkpoint_interval,omitempty" min:"10ms" doc:"How often a job saves its state, where it does. By default every 10s, and every second with exactly-once."`
}

// Exact reports whether no row may count twice.
func (d Delivery) Exact() bool { return d.Guarantee == ExactlyOnce }

// Interval is the time between checkpoints.
func (d Delivery) Interval() time.Duration {
	if d.Exact() {
		return cmp.Or(time.Duration(d.Checkpoint), time.Second)
	}
	return cmp.Or(time.Duration(d.Checkpoint), 10*time.Second)
}

// check refuses a promise that a source cannot keep.
func (d Delivery) check(sources []*endpoint.Source) error {
	var errs diag.List
	for _, s := range sources {
		if d.Exact() && s.Fleeting() {
			errs.Addf(s.From.Pos, "MQTT may give a message again after a failure, so delivery cannot be exactly-once; leave that out, and drop repeats with a dedupe")
		}
		if d.Exact() && s.Shed > 0 {
			errs.Addf(cmp.Or(s.At.Of("shed"), s.From.Pos), "shed lets rows be dropped, so delivery cannot be exactly-once; leave one of the two out")
		}
	}
	return errs.Err()
}

// stricter returns the delivery that keeps both promises.
func (d Delivery) stricter(other Delivery) Delivery {
	if other.Exact() {
		d.Guarantee = ExactlyOnce
	}
	d.Checkpoint = min(cmp.Or(d.Checkpoint, other.Checkpoint), cmp.Or(other.Checkpoint, d.Checkpoint))
	return d
}
