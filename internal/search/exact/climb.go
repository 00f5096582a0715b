package exact

import (
	"math"

	"github.com/weir/weir/internal/search/model"
)

const (
	// momentum is the weight of the newest draft in a row's trend, attention in its spread, and freshness at least in the blend.
	momentum, attention, freshness = 0.3, 0.15, 0.07
	// A stride grows or shrinks by up to eagerness in a step, as a logarithm, and always shrinks by fatigue.
	eagerness, fatigue = 0.4, 0.004
	// firstStride is, for a copy row, a share of a typical operator's cost. Other rows start at ten times that.
	firstStride = 0.1
	// leastStride is the least share of its first stride that a row inherits, or that a new path takes from the others.
	leastStride = 0.03
	// maxBlend is how many of the latest drafts stand in for their running average.
	maxBlend = 40
	// fewRows is a size that the master solves sooner than further steps would.
	fewRows = 12
)

// A climb raises the bound by subgradient steps with momentum. Each row has a stride of its own, which
// grows while the row keeps erring the same way and shrinks when it swings. So rows of very different
// scales all converge, and after a split only those that it upset move far. A step costs little
// more than its pass, however many rows there are, but the steps never quite converge.
type climb struct {
	*solver
	usage    usage
	moving   []movingRow
	isMoving []bool // by row
	families []family

	// The copy rows of an edge share a stride, and a new path takes the others' mean.
	edgeStrides []float64
	agreements  []family // by edge
	pathStride  float64
	copyExcess  []float64 // by inlet; 0 between steps
	costUnit    float64
}

type movingRow struct {
	row, ceiling  int32
	signed, fresh bool
	unit          float64
	best          float64 // its price at the best bound
	stride        float64 // a cost
	trend         float64 // the running mean of its excess
	spread        float64 // the running mean of its slope's square, in units
	gain          float64 // change in price for each unit of slope, in this step
}

// A family sums over some rows.
type family struct{ amount, weight float64 }

// ascend leaves the best prices in the current node, with a blend. It reports whether the node may still hold a better plan.
func (c *climb) ascend(steps int) bool {
	if c.usage == nil {
		c.usage, c.families = c.newUsage(), make([]family, len(c.ceilings))
		c.edgeStrides, c.agreements, c.copyExcess = make([]float64, len(c.Edges)), make([]family, len(c.Edges)), make([]float64, len(c.inlets))
	}
	var d *draft
	if d, c.costUnit = c.begin(c.usage); d == nil {
		return false
	}
	c.reset()
	blend := append(make([]ingredient, 0, steps+1), ingredient{d, 1})
	c.mixture.add(d, c.usage, 1)
	best := c.value
	for step := 0; step < steps && !c.cancelled() && (step <= 10 || len(c.moving) >= fewRows); step++ {
		c.mixture.violations(c.include)
		c.learn(d)
		c.move()
		if d = c.probe(c.usage); d == nil {
			return false
		}
		if c.value > best {
			best = c.value
			for i := range c.moving {
				c.moving[i].best = c.price[c.moving[i].row]
			}
		}
		weight := max(freshness, 1/float64(step+2))
		c.mixture.fade(1 - weight)
		c.mixture.add(d, c.usage, weight)
		blend = append(blend, ingredient{d, weight})
	}
	for _, r := range c.moving {
		c.set(r.row, r.best)
		if c.strides[r.row] = r.stride; r.signed {
			c.strides[r.row] = c.edgeStrides[c.edgeOf(r.row)]
		}
	}
	c.node.blend, c.node.levels, c.node.radius = latest(blend), c.mixture.levels(), 0.002*c.costUnit
	return true
}

func (c *climb) edgeOf(copyRow int32) int32 { return c.inlets[copyRow-c.copyRows].edge }

func (c *climb) baseStride() float64 { return firstStride * c.costUnit / float64(len(c.Operators)) }

// reset takes up the node's priced rows, with the strides that they last had.
func (c *climb) reset() {
	for _, r := range c.moving {
		c.isMoving[r.row] = false
	}
	c.moving, c.pathStride = c.moving[:0], 10*c.baseStride()
	c.mixture.reset()
	fill(c.edgeStrides, c.baseStride())
	for _, row := range c.priced {
		c.include(row, 0)
		switch r, stride := &c.moving[len(c.moving)-1], c.strides[row]; {
		case stride == 0:
		case r.signed:
			c.edgeStrides[c.edgeOf(row)] = max(stride, leastStride*c.baseStride())
		default:
			r.stride = max(stride, leastStride*r.stride)
		}
	}
}

func (c *climb) include(row int32, _ float64) {
	if missing := len(c.price) - len(c.isMoving); missing > 0 {
		c.isMoving = append(c.isMoving, make([]bool, missing)...)
	}
	if c.isMoving[row] {
		return
	}
	r := movingRow{
		row: row, ceiling: c.ceilingOf(row), signed: c.isCopy(row), fresh: true,
		unit: c.mixture.unit(row), best: c.price[row], stride: 10 * c.baseStride(),
	}
	if row >= c.pathRows {
		r.stride = c.pathStride
	}
	c.isMoving[row], c.moving = true, append(c.moving, r)
}

// learn updates each row's trend, stride and gain from the latest draft, which has been measured.
func (c *climb) learn(d *draft) {
	for _, m := range d.mismatches {
		c.copyExcess[m.read], c.copyExcess[m.served] = 1, -1
	}
	clear(c.agreements)
	var paths family
	for i := range c.moving {
		r := &c.moving[i]
		if !r.signed {
			if c.learnRow(r); r.row >= c.pathRows && c.price[r.row] > 0 {
				paths = family{paths.amount + math.Log(r.stride), paths.weight + 1}
			}
			continue
		}
		excess, agreement := c.copyExcess[r.row-c.copyRows], &c.agreements[c.edgeOf(r.row)]
		*agreement = family{agreement.amount + excess*r.trend, agreement.weight + r.trend*r.trend}
		r.trend += momentum * (excess - r.trend)
	}
	if paths.weight > 0 {
		c.pathStride = max(math.Exp(paths.amount/paths.weight), leastStride*10*c.baseStride())
	}
	for edge, a := range c.agreements {
		if a.weight > 1e-3 {
			c.edgeStrides[edge] = c.adapt(c.edgeStrides[edge], a.amount/math.Sqrt(2*a.weight))
		}
	}
	for _, m := range d.mismatches {
		c.copyExcess[m.read], c.copyExcess[m.served] = 0, 0
	}
}

func (c *climb) learnRow(r *movingRow) {
	excess, rise := c.excess(r.row, c.usage), 0.0
	if r.ceiling != none {
		rise = c.mixture.rises[r.ceiling]
	} else if r.row == c.totalRow(model.Money) {
		excess += c.mixture.rent()
	}
	slope := (excess - rise) / r.unit
	if r.fresh {
		r.fresh, r.trend, r.spread = false, excess, slope*slope
	} else if r.spread += attention * (slope*slope - r.spread); c.price[r.row] > 0 {
		r.stride = c.adapt(r.stride, slope*(r.trend-rise)/r.unit/(r.spread+1e-12))
	}
	r.trend += momentum * (excess - r.trend)
	r.gain = r.stride / (r.unit * r.unit * (math.Sqrt(r.spread) + 0.01))
}

// adapt returns a stride's next value, given how well the latest draft agrees with the trend, from about -1 to 1.
func (c *climb) adapt(stride, agreement float64) float64 {
	x := (eagerness*max(-1, min(agreement, 1)) - fatigue) / 2
	return min(stride*(1+x)/(1-x), 0.3*c.costUnit)
}

// move steps the ledger's prices along the trends.
func (c *climb) move() {
	c.settleRises()
	for i := range c.moving {
		r := &c.moving[i]
		if r.signed {
			r.gain = c.edgeStrides[c.edgeOf(r.row)]
		}
		c.set(r.row, c.next(r))
	}
	c.work += int64(40 * len(c.moving))
}

func (c *climb) next(r *movingRow) float64 {
	if r.ceiling == none {
		return c.price[r.row] + r.gain*r.trend
	}
	return c.price[r.row] + r.gain*(r.trend-c.mixture.rises[r.ceiling])
}

// settleRises lifts each ceiling, within its interval, until the new prices of its rows
// sum to no more than it costs. That sum is convex and piecewise linear in the rise,
// so Newton's method reaches it from below in a few rounds.
func (c *climb) settleRises() {
	rises := c.mixture.rises
	clear(rises)
	for moved, round := true, 0; moved && round < 30; round++ {
		clear(c.families)
		for i := range c.moving {
			if r := &c.moving[i]; r.ceiling != none {
				if value := c.next(r); value > 0 {
					c.families[r.ceiling].amount += value
					c.families[r.ceiling].weight += r.gain
				}
			}
		}
		moved = false
		for k, f := range c.families {
			cost := c.ceilings[k].weight + c.ceilings[k].money*c.price[c.totalRow(model.Money)]
			if width := c.node.intervals[k].width(); f.amount > cost*(1+1e-12) && rises[k] < width {
				rises[k], moved = min(width, rises[k]+(f.amount-cost)/f.weight), true
			}
		}
	}
}

// latest turns the weights with which drafts joined the average into their weights in it,
// and keeps the last maxBlend.
func latest(joined []ingredient) []ingredient {
	blend := append([]ingredient(nil), joined[max(0, len(joined)-maxBlend):]...)
	remaining := 1.0
	for i := len(blend) - 1; i >= 0; i-- {
		blend[i].weight *= remaining
		remaining -= blend[i].weight
	}
	for i := range blend {
		blend[i].weight /= 1 - remaining
	}
	return blend
}
