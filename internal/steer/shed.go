package steer

import (
	"fmt"
	"math"

	"github.com/weir/weir/internal/unit"
)

// relieve turns a hold into shedding where the job allows it and nothing else will keep it within its limit,
// and sheds less as soon as it can.
func (p *Pilot) relieve(held Decision, running *offer, pressed bool) Decision {
	shedder, ok := p.job.(Shedder)
	d, limit := &p.demand, p.config.Goal.BacklogSecs()
	if !ok || !d.tells || p.shed == 0 && (!pressed || d.backlogSecs() < limit/2) {
		return held
	}
	capacity := running.capacity
	if _, busiest := p.model.Bottleneck(d.now()); busiest > 0 {
		capacity = min(capacity, d.now()/busiest)
	}
	// The backlog is aimed at a quarter of the limit, so that it is the last row's wait and not the loss that takes up jitter.
	excess := d.pending - d.now()*limit/4
	share := min(max(1-capacity/max(d.now()+excess/limit, leastRate), 0), shedder.MostShed())
	if d.now() < capacity && d.backlogSecs() < limit/2 {
		share = 0
	}
	if math.Abs(share-p.shed) < 0.05 && (share > 0 || p.shed == 0) {
		if held.Evidence.Shed = p.shed; p.shed > 0 {
			held.Cause, held.Reason = Behind, "it goes on dropping "+unit.Percent(p.shed)+" of the rows"
		}
		return held
	}
	decision := Decision{Action: Shed, Cause: Behind, Evidence: held.Evidence}
	decision.Reason = fmt.Sprintf("%s arrive and it can do %s, so %s of the rows are dropped", unit.Rate(d.now()), unit.Rate(capacity), unit.Percent(share))
	if decision.Evidence.Shed = share; share == 0 {
		decision.Cause, decision.Reason = Steady, "it keeps up again, so no more rows are dropped"
	}
	return decision
}
