package steer

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/weir/weir/internal/forecast"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/prose"
	"github.com/weir/weir/internal/unit"
)

const (
	// catchUp is the time in which a backlog should be gone, in limits on backlog.
	catchUp = 5
	// climbWindows is how far ahead a rising load is sized for.
	climbWindows = 5
	// nerve is the part of the spare backlog that may be used before growing.
	nerve = 0.8
)

// leastHelp is the gain in capacity that makes a change worth while when no plan is enough.
const leastHelp = 1.1

// thinkWindows is the longest that a thought stands.
const thinkWindows = 8

// A thought is the last look over the horizon, which stands until something moves.
type thought struct {
	at            time.Time
	rate          float64
	ladder        *ladder
	backlog, calm bool
	decision      Decision
}

// A pressure is a reason why the running plan cannot stay.
type pressure struct {
	cause Cause
	why   string
}

// steer decides, when there is a whole window to go by and no change in hand.
func (p *Pilot) steer(ctx context.Context, now time.Time) Decision {
	running, err := p.climb(ctx)
	if err != nil {
		return hold(Stuck, "%v", err)
	}
	urge, d := p.pressure(ctx, now, running), &p.demand
	if d.sudden && (urge == nil || urge.cause != Behind || d.pending < p.spareSecs()*d.now()) {
		if urge == nil && d.now() < running.room && p.last.Action == Hold && slices.Contains([]Cause{Steady, Pinned, NotWorth}, p.last.Cause) {
			return p.last // it is no news
		}
		return hold(Measuring, "the load has jumped to %s, and the next reading will tell how far", unit.Rate(d.now()))
	}
	t := &p.thought
	if urge != nil || t.ladder != p.ladder || t.backlog != p.backlogged() || now.Sub(t.at) >= p.windows(thinkWindows) || t.calm != p.calm() ||
		math.Abs(d.now()-t.rate) > d.band/2*t.rate && now.Sub(t.at) >= p.config.Window/2 {
		p.sizeUp(ctx, now.Sub(t.at))
		*t = thought{now, d.now(), p.ladder, p.backlogged(), p.calm(), p.think(ctx, now, running, urge)}
		if p.ladder.err != nil {
			t.decision = hold(Stuck, "%v", p.ladder.err)
		}
	}
	decision := t.decision
	if decision.change != nil {
		if obstacle, blocked := p.obstacle(now); blocked {
			obstacle.Reason += "; otherwise: " + decision.Reason
			obstacle.Evidence, decision = decision.Evidence, obstacle
		}
	}
	if decision.Action == Hold {
		decision = p.relieve(decision, running, urge != nil)
	}
	if job, ok := p.job.(Restrained); ok && job.Restraints() != nil {
		decision.Evidence.Restraints = job.Restraints()
		if decision.Action == Hold && decision.Cause == Steady {
			decision.Cause = Pinned
		}
		if decision.Cause == Pinned || decision.Cause == Stuck {
			decision.Reason += "; a better plan is ruled out: " + strings.Join(job.Restraints(), "; ")
		}
	}
	decision.Evidence.Capacity = min(running.capacity, boundless)
	return decision
}

// sizeUp follows the slots that the job needs, over about a day.
func (p *Pilot) sizeUp(ctx context.Context, elapsed time.Duration) {
	best, _ := p.ladder.best(ctx, p.ladder.step(p.demand.smooth))
	if best != nil {
		p.neededSlots = best.slots
	}
	if best != nil && p.UsualSlots == 0 {
		p.UsualSlots = best.slots
	} else if best != nil {
		p.UsualSlots += (best.slots - p.UsualSlots) * min(elapsed, p.windows(thinkWindows)).Hours() / 24
	}
}

// backlogged reports whether so much waits that the job must not shrink.
func (p *Pilot) backlogged() bool {
	return p.demand.backlogSecs() > min(p.config.Goal.BacklogSecs(), p.config.Window.Seconds())/4 || p.demand.hidden()
}

// spareSecs is the backlog that can build up before a change would take it past the limit.
func (p *Pilot) spareSecs() float64 {
	return nerve * max(0, p.config.Goal.BacklogSecs()-p.downtimeSecs())
}

func (p *Pilot) catchUpSecs() float64 { return catchUp * p.config.Goal.BacklogSecs() }

// need is the capacity that meets the demand for the next few windows, and clears in time what is pending and what a change would add.
func (p *Pilot) need(rate float64) float64 {
	if p.demand.hidden() {
		return 2 * rate
	}
	rate += p.demand.climb(p.config.Window) * p.windows(climbWindows).Seconds()
	return rate + (p.demand.pending+rate*p.downtimeSecs())/p.catchUpSecs()
}

// pressure returns nil if the running plan may stay.
func (p *Pilot) pressure(ctx context.Context, now time.Time, running *offer) *pressure {
	d, limit := &p.demand, p.config.Goal.BacklogSecs()
	rate, backlog := d.now(), d.backlogSecs()
	capacity := running.capacity
	if backlog > limit && d.busiest >= full && p.readings.age() >= p.windows(3) {
		capacity = min(capacity, (capacity+d.read)/2)
	}
	behind := func(format string, args ...any) *pressure {
		return &pressure{Behind, fmt.Sprintf("%s arrive and it can do %s, ", unit.Rate(rate), unit.Rate(capacity)) + fmt.Sprintf(format, args...)}
	}
	switch least, _ := d.extremes(); {
	case d.hidden():
		// A job is full while it catches up after a restart, which says nothing of the demand.
		if p.Probed || now.Sub(p.Changed) > p.windows(3)+seconds(10*p.downtimeSecs()) {
			return &pressure{Behind, fmt.Sprintf("it is full at %s, and its sources do not tell how much waits", unit.Rate(d.read))}
		}
	case rate > capacity && backlog+(1-capacity/rate)*p.config.Window.Seconds()/2 > p.spareSecs():
		return behind("so its backlog of %s grows", unit.Seconds(backlog))
	case backlog > limit && d.pending*(1-limit/backlog) > (capacity-rate)*p.catchUpSecs():
		return behind("too little to drain its backlog of %s in time", unit.Seconds(backlog))
	case running.room < running.capacity && (d.smooth > leastHelp*running.room || least > running.room && p.readings.age() >= p.windows(3)) || running.room == 0:
		if v := p.ladder.judge(ctx, running, p.ladder.step(rate)); v != nil && len(v.Breaks) > 0 {
			return p.breach(rate, v.Breaks)
		}
	}
	return nil
}

func (p *Pilot) breach(rate float64, limits []string) *pressure {
	return &pressure{Limit, fmt.Sprintf("at %s it breaks its limit on %s", unit.Rate(rate), prose.And(p.named(limits)))}
}

// named returns the names that the user knows these limits by.
func (p *Pilot) named(limits []string) []string {
	limits = slices.Clone(limits)
	if i := slices.Index(limits, "money"); i >= 0 && p.config.MoneyIsSlots {
		limits[i] = "slots"
	}
	return limits
}

// think looks over the horizon for the plan to run now.
func (p *Pilot) think(ctx context.Context, now time.Time, running *offer, urge *pressure) Decision {
	rate := p.demand.now()
	f := p.forecaster.Ahead(now, rate, int(p.config.Horizon/forecast.Step))
	_, recent := p.demand.extremes()
	need := p.need(rate)
	plans := p.ladder.offersFor(ctx, f, max(need*p.ladder.most, rate, recent))
	plans = append(slices.DeleteFunc(plans, func(o *offer) bool { return o == running }), running)
	loss, choice := p.losses(ctx, f, plans), -1
	for i, o := range plans[:len(plans)-1] {
		shrinks := o.capacity < running.capacity || o.slots < running.slots
		if o.room < rate || o.capacity < need || p.banned(now, o) || urge == nil && shrinks && (p.backlogged() || o.room < recent || !p.calm()) {
			continue
		}
		if choice < 0 || loss[i] < loss[choice] {
			choice = i
		}
	}
	enough := choice >= 0
	if !enough && urge != nil {
		for i, o := range plans[:len(plans)-1] {
			helps := o.capacity > leastHelp*running.capacity || o.room > leastHelp*running.room
			if helps && !p.banned(now, o) && (choice < 0 || o.capacity > plans[choice].capacity) {
				choice = i
			}
		}
	}
	var d Decision
	if choice < 0 {
		d = p.stay(running, urge)
	} else {
		to := p.unshrunk(ctx, plans[choice])
		d = p.propose(running, to, urge, p.weigh(to, loss[len(loss)-1]-loss[choice], float64(len(f.Likeliest))*forecast.Step.Seconds()))
		if !enough {
			d.Reason += ", which is the most to be had: " + p.whyStuck()
		}
	}
	d.Evidence.Peak = slices.Max(f.Likeliest)
	return d
}

// calm reports whether the load has been watched for long enough to shrink by.
func (p *Pilot) calm() bool {
	return p.demand.at.Sub(p.demand.recent[0].at) >= p.windows(calmWindows-1)
}

// unshrunk leaves every vertex the tasks that it has while there is a backlog, if the limits allow.
func (p *Pilot) unshrunk(ctx context.Context, o *offer) *offer {
	if !p.backlogged() {
		return o
	}
	raised := slices.Clone(o.placements)
	for i, to := range raised {
		if j := slices.IndexFunc(p.running, func(from plan.Placement) bool { return from.Name == to.Name && from.Target() == to.Target() }); j >= 0 {
			raised[i].Parallelism = max(to.Parallelism, p.running[j].Parallelism)
		}
	}
	if other := p.ladder.offer(ctx, raised, o.home); other != nil && other.room >= o.room/p.ladder.grain && other.room > 0 && !same(raised, p.running) {
		return other
	}
	return o
}

func (p *Pilot) weigh(to *offer, gain, horizonSecs float64) *Weighing {
	return &Weighing{
		From: p.running, To: to.placements, Slots: to.slots, Capacity: to.capacity,
		Gain: gain, Cost: p.changeCost(), HorizonSecs: horizonSecs, DowntimeSecs: p.downtimeSecs(), StateBytes: p.model.Snapshot.Checkpoint.Bytes,
	}
}

// propose makes the change that was weighed, if it must be made or pays.
func (p *Pilot) propose(running, to *offer, urge *pressure, w *Weighing) Decision {
	steps := Differences(w.From, w.To)
	balance := fmt.Sprintf("%s slot-hours over %s, and costs %s", unit.Number(max(0, w.Gain)/3600), unit.Seconds(w.HorizonSecs), unit.Number(w.Cost/3600))
	d := Decision{Action: Change}
	switch rate := p.demand.now(); {
	case urge != nil:
		d.Cause, d.Reason = urge.cause, urge.why+": "+steps
	case w.Gain <= w.Cost/2, w.Gain <= w.Cost && p.backlogged():
		d = p.stay(running, nil)
	case w.Gain <= w.Cost:
		d = hold(NotWorth, "%s would gain %s", steps, balance)
	case to.room > running.room && rate > running.room:
		d.Cause, d.Reason = Behind, fmt.Sprintf("%s arrive and it has room for %s: %s", unit.Rate(rate), unit.Rate(running.room), steps)
	case to.room > running.room && to.slots > running.slots:
		d.Cause, d.Reason = Forecast, fmt.Sprintf("the load may soon pass the %s that it has room for: %s", unit.Rate(running.room), steps)
	default:
		d.Cause, d.Reason = Gain, fmt.Sprintf("%s gains %s", steps, balance)
	}
	if d.Evidence.Weighed = w; d.Action == Change {
		d.change = &change{
			From: w.From, To: w.To, Probe: p.demand.hidden(), DowntimeSecs: w.DowntimeSecs,
			Read: p.demand.read, Rate: p.demand.now(), Kept: running.room >= p.demand.now(),
		}
	}
	return d
}

// stay explains why nothing is to change.
func (p *Pilot) stay(running *offer, urge *pressure) Decision {
	d := &p.demand
	switch backlog := unit.Seconds(d.backlogSecs()); {
	case urge != nil:
		return hold(Stuck, "%s, but %s", urge.why, p.whyStuck())
	case d.hidden():
		return hold(Draining, "it is full, and may be catching up after its restart")
	case d.backlogSecs() > p.config.Goal.BacklogSecs()/2 && d.rate > (1+jump)*d.read && d.rate < running.capacity && d.busiest < full:
		return hold(Stuck, "its backlog of %s grows, although no vertex that reports its busy time is full", backlog)
	case p.backlogged() && running.capacity > d.smooth:
		return hold(Draining, "its backlog of %s should be gone in %s", backlog, unit.Seconds(d.pending/(running.capacity-d.smooth)))
	case p.backlogged():
		return hold(Draining, "its backlog of %s is within the limit, and the load may fall back", backlog)
	case running.room >= boundless/2 || d.smooth == 0:
		return hold(Steady, "it has next to no work")
	}
	return hold(Steady, "%s arrive, and it has room for %s", unit.Rate(d.smooth), unit.Rate(running.room))
}

// whyStuck says what keeps the bottleneck from growing.
func (p *Pilot) whyStuck() string {
	v, _ := p.model.Bottleneck(max(p.demand.now(), leastRate))
	if v == nil {
		return "no plan keeps the limits"
	}
	if why := p.model.Stage(v.ID).CeilingAt(v.Parallelism); why != "" {
		return fmt.Sprintf("more tasks cannot help %q: %s", v.Name, why)
	} else if len(p.Bans) > 0 {
		return "a larger plan has lately failed"
	}
	return fmt.Sprintf("%q can grow no further within the free slots and the limits", v.Name)
}
