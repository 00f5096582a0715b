package steer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/weir/weir/internal/optimizer"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/unit"
	"github.com/weir/weir/internal/vitals"
)

var errIdle = errors.New("no rows arrived while it was measured, so what a row costs is unknown; measure it while it has some")

// An Assessment holds the running plan against the best one, at one steady rate.
type Assessment struct {
	Model  *Model
	Window vitals.Interval
	// Rate is the one planned for, and Hidden reports that the job is full and does not tell how much more would come.
	Rate   float64
	Hidden bool
	// CatchingUp reports that Rate was raised to clear a backlog.
	CatchingUp bool

	Running, Best  []plan.Placement
	AsItIs, AtBest optimizer.Verdict
	Proof          plan.Proof
	// Fits reports that Best keeps every limit. Otherwise it is the plan with the most throughput.
	Fits bool
	// Decision is what [Pilot.Apply] would do.
	Decision Decision
}

// Window is the time over which it measures.
func (p *Pilot) Window() time.Duration { return p.config.Window }

// Rate is what arrives at the job, once [Pilot.See] has returned nil.
func (p *Pilot) Rate() float64 { return p.demand.rate }

// Assess plans for a rate that lasts the whole horizon or, if that is 0, for the present one. It changes nothing.
// [Pilot.See] must have just returned nil.
func (p *Pilot) Assess(ctx context.Context, rate float64) (*Assessment, error) {
	if rate > 0 && p.model.Arriving() == 0 {
		return nil, fmt.Errorf("it cannot be sized for %s: %w", unit.Rate(rate), errIdle)
	}
	d, now := &p.demand, p.model.Snapshot.At
	a := &Assessment{Model: p.model, Window: d.window, Rate: rate, Hidden: d.hidden(), Running: p.running}
	running, err := p.climb(ctx)
	if err != nil {
		return nil, err
	}
	l := p.ladder
	if rate == 0 {
		if a.Rate = max(d.rate, leastRate); p.backlogged() {
			need := p.need(a.Rate) * l.most
			a.Rate, a.CatchingUp = max(a.Rate, need), need > a.Rate && !a.Hidden
		}
	}
	// One rung stands at just that rate.
	step := l.step(a.Rate)
	survey, err := p.job.Survey(ctx, p.model, a.Rate)
	if err != nil {
		return nil, err
	}
	l = &ladder{job: l.job, model: l.model, grain: l.grain, most: l.most, frugal: l.frugal, bests: map[int]*offer{}, rungs: map[int]*rung{step: {rate: a.Rate, survey: survey}}}
	p.ladder = l
	defer func() { p.ladder = nil }()
	best, fits := l.best(ctx, step)
	if running = l.offer(ctx, running.placements, step); running == nil || best == nil {
		return nil, errNoOption
	}
	if a.AsItIs = *l.judge(ctx, running, step); !fits && best.capacity < leastHelp*running.capacity && running.room > 0 {
		best = running
	}
	if best = p.unshrunk(ctx, best); l.judge(ctx, best, step) == nil {
		return nil, errNoOption
	}
	a.Best, a.Fits, a.AtBest, a.Proof = best.placements, fits, *l.judge(ctx, best, step), survey.Plan(best.placements).Proof
	if p.UsualSlots == 0 {
		p.UsualSlots = best.slots
	}

	var urge *pressure
	if len(a.AsItIs.Breaks) > 0 {
		urge = p.breach(a.Rate, a.AsItIs.Breaks)
	}
	a.AsItIs.Breaks, a.AtBest.Breaks = p.named(a.AsItIs.Breaks), p.named(a.AtBest.Breaks)
	if horizon := p.config.Horizon.Seconds(); best == running || urge == nil && p.backlogged() && best.capacity <= running.capacity {
		a.Decision = p.stay(running, urge)
	} else {
		a.Decision = p.propose(running, best, urge, p.weigh(best, l.waste(ctx, running, best, step)*horizon, horizon))
	}
	if obstacle, blocked := p.obstacle(now); blocked && a.Decision.change != nil {
		obstacle.Evidence, a.Decision = a.Decision.Evidence, obstacle
	}
	a.Decision.At, a.Decision.Evidence.Capacity = now, running.capacity
	p.witness(&a.Decision.Evidence)
	return a, l.err
}

// Apply records an assessment's decision, carries it out, and sees it through. It returns the decisions that it told of.
func (p *Pilot) Apply(ctx context.Context, a *Assessment, clock Clock, tell func(Decision, error)) (all []Decision, err error) {
	keep := func(d Decision, fault error) {
		all = append(all, d)
		tell(d, fault)
	}
	d, err := p.conclude(ctx, a.Decision.At, a.Decision)
	if err != nil {
		return nil, err
	}
	keep(d, nil)
	err = p.Finish(ctx, clock, keep)
	return all, err
}

// Thwarted reports whether decisions tell of a change that was wanted, and was not made or did not last.
func Thwarted(all []Decision) bool {
	return slices.ContainsFunc(all, func(d Decision) bool {
		return slices.Contains([]Cause{Unsafe, Refused, Yielded, Failed, Worse}, d.Cause)
	})
}
