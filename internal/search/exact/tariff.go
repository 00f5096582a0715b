package exact

import (
	"math"

	"github.com/weir/weir/internal/search/model"
)

// A tariff turns the rows' prices into what each option and each arc costs.
type tariff struct {
	*ledger
	// constant is the part of the bound that no choice affects.
	constant float64
	// magnitude sums the terms that cancel in the bound, which tells its rounding error.
	magnitude float64
	// ceilingCosts is, by ceiling, the cost of a unit less what the rows under it pay.
	ceilingCosts []float64

	perCore, perMB     []float64 // by target, on top of the weights
	perMoney, perError float64
	perLoad            []float64 // by slot
	perMs              usage     // only its latencies and delays are used
	transfers          []transfer
	stepCosts          []float64 // by step of the fabric
	handoffCosts       []float64 // by target
}

// A transfer describes a stream from one target to another.
type transfer struct {
	costPerMB float64
	delayMs   float64
}

func newTariff(l *ledger) *tariff {
	t := &tariff{
		ledger:       l,
		ceilingCosts: make([]float64, len(l.ceilings)),
		perCore:      make([]float64, len(l.Targets)),
		perMB:        make([]float64, len(l.Targets)),
		perLoad:      make([]float64, len(l.slots)),
		perMs:        l.newUsage(),
		transfers:    make([]transfer, len(l.Fabric.Routes)),
		stepCosts:    make([]float64, len(l.Fabric.Steps)),
		handoffCosts: make([]float64, len(l.Targets)),
	}
	for i, route := range l.Fabric.Routes {
		t.transfers[i].delayMs = route.DelayMs
	}
	return t
}

func (t *tariff) transfersFrom(target int32) []transfer {
	n := len(t.Targets)
	return t.transfers[int(target)*n:][:n]
}

// update brings the tariff in line with the ledger.
func (t *tariff) update() {
	t.perMoney, t.perError = t.price[t.totalRow(model.Money)], t.price[t.totalRow(model.Error)]
	for target := range int32(len(t.Targets)) {
		t.perCore[target] = t.price[t.totalRow(model.CPU)] + t.price[target]*t.rows[target].factor
		t.perMB[target] = t.price[t.totalRow(model.Memory)] + t.price[t.memoryRows+target]
	}
	t.constant, t.magnitude = 0, 0
	for k, c := range t.ceilings {
		t.ceilingCosts[k] = c.weight + t.perMoney*c.money
		t.constant += c.weight * t.node.intervals[k].low
	}
	clear(t.perLoad)
	clear(t.perMs[len(t.rows):])
	for _, row := range t.priced {
		if value := t.price[row]; value != 0 {
			t.charge(row, value)
		}
	}
	// A ceiling whose rows pay more than it costs goes to the top of its interval.
	for k, cost := range t.ceilingCosts {
		if cost < 0 {
			t.constant += cost * t.node.intervals[k].width()
			t.magnitude -= cost * t.node.intervals[k].width()
		}
	}
	t.updateTransfers()
}

func (t *tariff) charge(row int32, value float64) {
	if t.isCopy(row) {
		t.magnitude += math.Abs(value)
		return
	}
	credit := value * t.base(row)
	t.constant, t.magnitude = t.constant-credit, t.magnitude+math.Abs(credit)
	if k := t.ceilingOf(row); k != none {
		t.ceilingCosts[k] -= value
	}
	if row >= t.pathRows {
		for _, step := range t.paths[row-t.pathRows].steps {
			t.perMs[step] += value
		}
		return
	}
	for _, slot := range t.rows[row].slots {
		t.perLoad[slot] += value
	}
}

func (t *tariff) updateTransfers() {
	perHop := t.Weights[model.Network] + t.price[t.totalRow(model.Network)]
	perMoney := t.Weights[model.Money] + t.perMoney
	for i, step := range t.Fabric.Steps {
		if step.Previous != none {
			row := t.channelRows + step.Channel
			toll := perMoney*t.Fabric.Links[step.Channel/2].Money + t.price[row]*t.rows[row].factor
			t.stepCosts[i] = t.stepCosts[step.Previous] + perHop + toll
		}
	}
	for i := range t.Targets {
		t.handoffCosts[i] = t.Targets[i].HandoffCPU * (t.Weights[model.CPU] + t.perCore[i])
	}
	for from, sending := range t.handoffCosts {
		transfers, routes := t.transfersFrom(int32(from)), t.Fabric.From(int32(from))
		for to, receiving := range t.handoffCosts {
			if end := routes[to].End; end != none {
				transfers[to].costPerMB = sending + receiving + t.stepCosts[end]
			}
		}
		transfers[from].costPerMB = 0
	}
}

// extras returns what an option pays for its draws and loads.
func (t *tariff) extras(c *choice) (cost float64) {
	for _, d := range c.draws {
		cost += t.price[d.row] * d.amount
	}
	for _, l := range c.loads {
		if above := l.amount - t.node.intervals[l.ceiling].low; above > 0 {
			cost += t.perLoad[l.slot] * above
		}
	}
	return cost
}
