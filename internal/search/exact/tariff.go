package exact

import (
	"math"
	"slices"

	"github.com/weir/weir/internal/search/minplus"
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

	rates              []rate // by target
	perMoney, perError float64
	perLoad            []float64     // by slot, and one more that stays 0
	perMs              usage         // only its latencies and delays are used
	transfers          minplus.Table // the cost of one MB/s between two targets

	tolls, handoffCosts []float64 // for one MB/s, by channel and by target; transfers was made from these
	stepCosts           []float64 // by step of the fabric
}

// A rate is what a target charges on top of the weights.
type rate struct{ perCore, perMB float64 }

func newTariff(l *ledger) *tariff {
	t := &tariff{
		ledger:       l,
		ceilingCosts: make([]float64, len(l.ceilings)),
		rates:        make([]rate, len(l.Targets)),
		perLoad:      make([]float64, len(l.slots)+1),
		perMs:        l.newUsage(),
		transfers:    minplus.Table{Tiles: slices.Clone(l.strains.Tiles), Targets: len(l.Targets)},
		tolls:        make([]float64, 2*len(l.Fabric.Links)),
		handoffCosts: make([]float64, len(l.zeros)),
		stepCosts:    make([]float64, len(l.Fabric.Steps)),
	}
	t.handoffCosts[0] = math.NaN() // so that the first update sees a change
	return t
}

// update brings the tariff in line with the ledger.
func (t *tariff) update() {
	t.perMoney, t.perError = t.price[t.totalRow(model.Money)], t.price[t.totalRow(model.Error)]
	for target := range int32(len(t.Targets)) {
		t.rates[target].perCore = t.price[t.totalRow(model.CPU)] + t.price[target]*t.rows[target].factor
		t.rates[target].perMB = t.price[t.totalRow(model.Memory)] + t.price[t.memoryRows+target]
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
	perMoney, changed := t.Weights[model.Money]+t.perMoney, false
	for channel, old := range t.tolls {
		row := int(t.channelRows) + channel
		t.tolls[channel] = perHop + perMoney*t.Fabric.Links[channel/2].Money + t.price[row]*t.rows[row].factor
		changed = changed || t.tolls[channel] != old
	}
	if stepCosts := t.stepCosts; changed {
		for i := range t.Fabric.Steps {
			if step := &t.Fabric.Steps[i]; step.Previous != none {
				stepCosts[i] = stepCosts[step.Previous] + t.tolls[step.Channel]
			}
		}
	}
	for i, rate := range t.rates {
		cost := t.Targets[i].HandoffCPU * (t.Weights[model.CPU] + rate.perCore)
		changed, t.handoffCosts[i] = changed || cost != t.handoffCosts[i], cost
	}
	if changed {
		t.tabulateTransfers()
	}
}

func (t *tariff) tabulateTransfers() {
	n, stepCosts := len(t.Targets), t.stepCosts
	for block := range minplus.Blocks(n) {
		receiving, tiles, ends := (*[lanes]float64)(t.handoffCosts[block*lanes:]), t.transfers.Tiles[block*n:], t.routeEnds[block*n:]
		for from, sending := range t.handoffCosts[:n] {
			costs := &tiles[from].Cost
			for lane, end := range &ends[from] {
				costs[lane] = sending + receiving[lane] + stepCosts[end]
			}
		}
	}
	for target := range int32(n) {
		tile, lane := t.transfers.At(target, target)
		tile.Cost[lane] = 0
	}
}

// extras returns what a special option pays for its money, error, draws and loads.
func (t *tariff) extras(c *choice) float64 {
	cost := t.perMoney*c.money + t.perError*c.error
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
