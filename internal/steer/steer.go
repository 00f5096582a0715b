// Package steer keeps a running job at its goal. It learns the job's costs and load from its vitals, asks the optimizer
// for the best plan at each rate, and changes plan when that gains more than it costs. It knows nothing of engines,
// and takes the time from its caller. Begin with [New].
package steer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/weir/weir/internal/forecast"
	"github.com/weir/weir/internal/optimizer"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/vitals"
	"github.com/weir/weir/internal/workflow"
)

// A Job is what a pilot steers. One goroutine calls it.
type Job interface {
	// Vitals fails with [vitals.ErrEnded] once there is nothing left to steer.
	Vitals(ctx context.Context) (*vitals.Snapshot, error)
	// Placements returns the plan that runs in a snapshot, and the one that was last asked for.
	Placements(s *vitals.Snapshot) (running, wanted []plan.Placement)
	// Slots is the size of a plan: the cores or slots that its tasks hold.
	Slots(placements []plan.Placement) float64
	// Survey searches with the model's costs, for a rate over all sources.
	Survey(ctx context.Context, m *Model, rate float64) (*optimizer.Survey, error)
	// Change asks for a plan, and may return before it runs. It may be repeated.
	Change(ctx context.Context, to []plan.Placement) error
}

// A Shedder is a job that may drop rows.
type Shedder interface {
	// MostShed is the largest share of its rows that it may drop.
	MostShed() float64
	Shed(ctx context.Context, share float64) error
}

// A Hastener is a job whose engine may put a change off until its next checkpoint.
type Hastener interface {
	// Hasten asks for one. If none comes, the change waits for the job's own.
	Hasten(ctx context.Context)
}

// A Restrained job rules some plans out.
type Restrained interface {
	// Restraints says why it could not take the plan that would otherwise be best.
	Restraints() []string
}

// A Dependent job reads or writes storage that others rearrange.
type Dependent interface {
	// Upheaval tells of a rearrangement that is under way, or has been since the last call. It is empty if there was none.
	Upheaval(ctx context.Context) (string, error)
}

// The defaults.
const (
	DefaultInterval = 15 * time.Second
	DefaultWindow   = time.Minute
	DefaultHorizon  = forecast.Leads * forecast.Step
)

// Config says how to steer.
type Config struct {
	Goal *workflow.Goal
	// Window is the time over which rates are measured. Every delay of the pilot is some number of windows.
	Window time.Duration
	// Horizon is the longest time over which a change must pay for itself.
	Horizon time.Duration
	// Stateless lets a job that has no recent checkpoint be changed.
	Stateless bool
	// Grain is the ratio between the rates that are searched for, by default 1.04.
	Grain float64
	// Frugal says that a plan costs just its slots, and that no limit but that on utilization depends on the rate. It saves searches.
	Frugal bool
	// MoneyIsSlots says that the plans' limit on money only stands for one on slots, and is to be called that.
	MoneyIsSlots bool
	// Journal, if set, keeps what the pilot decides and learns. No change is made that it cannot keep.
	Journal Journal
}

// A Pilot steers one job. One goroutine calls it.
type Pilot struct {
	job    Job
	config Config

	readings   readings
	model      *Model
	forecaster *forecast.Forecaster
	ladder     *ladder
	state
	// resumed reports that the change in hand is an earlier pilot's.
	resumed bool

	// running and wanted are the plans in the latest snapshot.
	running, wanted []plan.Placement
	// doubtful was asked for with an error, and may yet come about.
	doubtful    []plan.Placement
	demand      demand
	neededSlots float64
	shed        float64
	thought     thought
	last        Decision
	saved       time.Time
}

// New returns a pilot that goes on from what its journal remembers.
func New(job Job, config Config) (*Pilot, error) {
	config.Window, config.Horizon = cmp.Or(config.Window, DefaultWindow), cmp.Or(config.Horizon, DefaultHorizon)
	config.Grain = cmp.Or(config.Grain, 1.04)
	var m Memory
	if config.Journal != nil {
		var err error
		if m, err = config.Journal.Recall(); err != nil {
			return nil, err
		}
	}
	return &Pilot{
		job: job, config: config, readings: readings{window: config.Window},
		model: newModel(m.Stages), forecaster: forecast.New(m.Load), state: m.state, resumed: m.Change != nil,
	}, nil
}

// Step reads the job's vitals, and acts or holds. Its error is [vitals.ErrEnded], ctx's, or that of the journal.
// After the journal's, the pilot may go on.
func (p *Pilot) Step(ctx context.Context, now time.Time) (Decision, error) {
	return p.step(ctx, now, p.steer)
}

// Follow is [Pilot.Step] that only sees the change in hand through, and begins no other.
func (p *Pilot) Follow(ctx context.Context, now time.Time) (Decision, error) {
	return p.step(ctx, now, func(context.Context, time.Time) Decision { return hold(Steady, "no change is in hand") })
}

// Busy reports whether a change has been asked for, and has not yet proved good or been undone.
func (p *Pilot) Busy() bool { return p.Change != nil }

func (p *Pilot) step(ctx context.Context, now time.Time, steer func(context.Context, time.Time) Decision) (Decision, error) {
	s, err := p.job.Vitals(ctx)
	if errors.Is(err, vitals.ErrEnded) || ctx.Err() != nil {
		return Decision{}, cmp.Or(ctx.Err(), err)
	} else if err != nil {
		return p.conclude(ctx, now, hold(Unseen, "the job cannot be read: %v", err))
	}
	if d, holds := p.sitOut(ctx, now); holds {
		return p.conclude(ctx, now, d)
	}
	blind := p.See(s)
	d, decided := p.follow(ctx, now, s, blind)
	switch {
	case decided:
	case errors.Is(blind, errNothingNew) && p.last.Action == Hold:
		d = p.last
	case errors.Is(blind, errNothingNew) || errors.Is(blind, errMeasuring):
		d = hold(Measuring, "%v", errMeasuring)
	case blind != nil:
		d = hold(Unseen, "%v", blind)
	default:
		d = steer(ctx, now)
	}
	if blind == nil {
		p.witness(&d.Evidence)
	}
	return p.conclude(ctx, now, d)
}

// sitOut holds if the snapshot that was just taken may show an upheaval, and then no window reaches back to it.
// A change in hand is judged afterwards.
func (p *Pilot) sitOut(ctx context.Context, now time.Time) (_ Decision, holds bool) {
	job, ok := p.job.(Dependent)
	if !ok {
		return Decision{}, false
	}
	what, err := job.Upheaval(ctx)
	if what == "" && err == nil {
		return Decision{}, false
	}
	if p.readings.kept = nil; p.Change != nil {
		p.Change.waited = now
	}
	if err != nil {
		return hold(Unseen, "it is not known whether its storage is being rearranged: %v", err), true
	}
	return hold(Rebalancing, "%s", what), true
}

// See takes a snapshot in, and learns from it. Its error says why there is not yet enough to decide by.
func (p *Pilot) See(s *vitals.Snapshot) error {
	if s.Trouble == "" {
		p.notice(s)
	}
	if err := p.readings.add(s); err != nil {
		return err
	}
	window, err := p.readings.over(p.config.Window)
	if err != nil {
		return err
	}
	if lesson, ok := p.readings.unlearned(); ok {
		p.model.learn(s, lesson)
	}
	p.model.Snapshot = s
	p.measure(s, window)
	return nil
}

// conclude records a decision, and then carries it out.
func (p *Pilot) conclude(ctx context.Context, now time.Time, d Decision) (Decision, error) {
	d.At = now.UTC()
	before := p.state
	if d.change != nil {
		p.Change = new(*d.change)
		p.Change.At = now // it may have been thought of long before it could be made
	}
	if err := p.record(d); err != nil && (d.change != nil || d.Action == Shed) {
		p.state, p.last = before, hold(Refused, "no change is made that cannot be recorded")
		p.last.At = now
		return p.last, err
	} else if err != nil {
		return d, err
	}
	var err error
	if d.change != nil {
		p.thought = thought{}
		err = p.job.Change(ctx, d.change.To)
	} else if d.Action == Shed {
		if err = p.job.(Shedder).Shed(ctx, d.Evidence.Shed); err == nil {
			p.shed = d.Evidence.Shed
		}
	}
	if err == nil || ctx.Err() != nil {
		return d, ctx.Err()
	}
	failed := p.failed(now, d, before.Change, err)
	return failed, p.record(failed)
}

// record saves what has been learned too, whenever it acts and otherwise now and then.
func (p *Pilot) record(d Decision) error {
	p.last = d
	p.last.change = nil
	if p.config.Journal == nil {
		return nil
	}
	var m *Memory
	if d.Action != Hold || d.Cause == Failed || d.Cause == Yielded || d.At.Sub(p.saved) >= 10*p.config.Window {
		m, p.saved = new(p.Memory()), d.At
	}
	if err := p.config.Journal.Record(d, m); err != nil {
		return fmt.Errorf("record the decision: %w", err)
	}
	return nil
}

func (p *Pilot) windows(n int) time.Duration { return time.Duration(n) * p.config.Window }
