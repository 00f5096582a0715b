package steer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/weir/weir/internal/retry"
	"github.com/weir/weir/internal/vitals"
)

// A Clock waits until the next reading is due, and returns the time. It fails only if ctx ends.
type Clock func(ctx context.Context) (time.Time, error)

// Every returns the real clock. Its first reading is due at once.
func Every(interval time.Duration) Clock {
	var last time.Time
	return func(ctx context.Context) (time.Time, error) {
		if err := retry.Sleep(ctx, time.Until(last.Add(interval))); err != nil {
			return time.Time{}, err
		}
		last = time.Now()
		return last, nil
	}
}

// Watch steps until ctx or the job ends. tell gets each decision but the holds that repeat
// the last one's cause, and each fault of the journal that is new.
func (p *Pilot) Watch(ctx context.Context, clock Clock, tell func(Decision, error)) error {
	err := p.repeat(ctx, clock, p.Step, tell, func() bool { return true })
	if p.config.Journal != nil && !p.last.At.IsZero() {
		last := hold(Ended, "its pilot has stopped")
		if last.At = p.last.At; errors.Is(err, vitals.ErrEnded) {
			last.Reason = err.Error()
		}
		_ = p.config.Journal.Record(last, new(p.Memory())) // only the last few windows' learning is at stake
	}
	return err
}

// Finish sees the change in hand through, if there is one. It gives up when it has long been unable to see or to act.
func (p *Pilot) Finish(ctx context.Context, clock Clock, tell func(Decision, error)) error {
	var moved time.Time
	err := p.repeat(ctx, clock, p.Follow, tell, func() bool {
		if moved.IsZero() || p.last.Action != Hold || p.last.Cause == Changing {
			moved = p.last.At
		}
		return p.Busy() && p.last.At.Sub(moved) <= leastPatience+p.windows(trialWindows)
	})
	if err == nil && p.Busy() {
		return fmt.Errorf("the change is not verified: %s; the job's next pilot will take it up", p.last.Reason)
	}
	return err
}

func (p *Pilot) repeat(ctx context.Context, clock Clock, step func(context.Context, time.Time) (Decision, error), tell func(Decision, error), more func() bool) error {
	var told Decision
	for faulty := false; more(); {
		now, err := clock(ctx)
		if err != nil {
			return err
		}
		d, err := step(ctx, now)
		if errors.Is(err, vitals.ErrEnded) || ctx.Err() != nil {
			return cmp.Or(ctx.Err(), err)
		}
		if d.Action != Hold || told.Action != Hold || d.Cause != told.Cause || err != nil && !faulty {
			tell(d, err)
		}
		told, faulty = d, err != nil
	}
	return nil
}
