package exact

import "github.com/weir/weir/internal/search/model"

const (
	// freshWeight is the least weight of the newest draft in the running average.
	freshWeight = 0.07
	// maxBlend is how many of the latest drafts stand in for that average.
	maxBlend = 40
	// fewRows is a size that the master solves sooner than further steps would.
	fewRows = 12
)

// volume raises the bound by the volume algorithm: it steps from the best prices so far
// along the violations of a running average of drafts. A step costs little more than its
// pass, however many rows there are, but the steps never quite converge.
type volume struct {
	*solver
	usage    usage
	moving   []movingRow
	isMoving []bool // by row
	families []family
}

type movingRow struct {
	row, ceiling int32
	center       float64 // its price at the best bound
	gain         float64 // change in price for each unit of excess and of step
	excess       float64
	signed       bool
}

// A family sums over the rows under one ceiling.
type family struct{ amount, weight float64 }

// ascend leaves the best prices in the ledger and a blend in the current node.
// It reports whether the node may still hold a better plan.
func (v *volume) ascend(steps int) bool {
	if v.usage == nil {
		v.usage, v.families = v.newUsage(), make([]family, len(v.ceilings))
	}
	d, costUnit := v.begin(v.usage)
	if d == nil {
		return false
	}
	v.reset()
	blend := append(make([]ingredient, 0, steps+1), ingredient{d, 1})
	v.mixture.add(d, v.usage, 1)
	best, stride, failures := v.value, 0.3, 0
	for step := 0; step < steps && !v.cancelled() && (step <= 10 || len(v.moving) >= fewRows); step++ {
		v.mixture.violations(v.include)
		v.move(stride * min(v.cutoff()-best, 0.1*max(costUnit, best)))
		if d = v.probe(v.usage); d == nil {
			return false
		}
		if v.value > best {
			best, stride, failures = v.value, min(2, 1.25*stride), 0
			for i := range v.moving {
				v.moving[i].center = v.price[v.moving[i].row]
			}
		} else if failures++; failures%4 == 0 {
			stride *= 0.66
		}
		weight := max(freshWeight, 1/float64(step+2))
		v.mixture.fade(1 - weight)
		v.mixture.add(d, v.usage, weight)
		blend = append(blend, ingredient{d, weight})
	}
	for _, r := range v.moving {
		v.set(r.row, r.center)
	}
	v.node.blend, v.node.levels, v.node.radius = latest(blend), v.mixture.levels(), 0.002*costUnit
	return true
}

func (v *volume) reset() {
	for _, r := range v.moving {
		v.isMoving[r.row] = false
	}
	v.moving = v.moving[:0]
	v.mixture.reset()
	for _, row := range v.priced {
		v.include(row, 0)
	}
}

func (v *volume) include(row int32, _ float64) {
	if missing := len(v.price) - len(v.isMoving); missing > 0 {
		v.isMoving = append(v.isMoving, make([]bool, missing)...)
	}
	if !v.isMoving[row] {
		v.isMoving[row] = true
		unit := v.mixture.unit(row)
		v.moving = append(v.moving, movingRow{
			row: row, ceiling: v.ceilingOf(row), signed: v.isCopy(row),
			center: v.price[row], gain: v.pace(row) / (unit * unit),
		})
	}
}

// pace says how fast a row's price moves. A row that sums over many operators is
// violated by a smaller part of its unit than a copy row, yet needs a larger price.
func (v *volume) pace(row int32) float64 {
	flexible := v.node.intervals[utilizationCeiling].width() > 0
	switch {
	case row >= v.pathRows:
		return 20
	case row >= v.copyRows:
		return 1
	case row >= v.peak && v.ceilingOf(row) != utilizationCeiling:
		return 1
	case row >= v.peak:
		return 5
	case row >= v.totalRow(model.Error):
		return 0.1
	case row >= v.totals:
		return 20
	case row >= v.memoryRows || !flexible:
		return 1
	case row >= v.channelRows:
		return 5
	default:
		return 1.5
	}
}

// move sets the ledger's prices a step from the center, sized to raise the bound by about aim.
func (v *volume) move(aim float64) {
	rises := v.mixture.rises
	for i := range v.moving {
		v.moving[i].excess = v.mixture.excessOf(v.moving[i].row)
	}
	v.guessRises()
	norm := 0.0
	for _, r := range v.moving {
		if slope := r.slope(rises); slope > 0 || r.center > 0 || r.signed {
			norm += r.gain * slope * slope
		}
	}
	step := aim / max(norm, 1e-3)
	v.settleRises(step)
	for _, r := range v.moving {
		v.set(r.row, r.center+step*r.gain*r.slope(rises))
	}
	v.work += int64(10 * len(v.moving))
}

func (r *movingRow) slope(rises []float64) float64 {
	if r.ceiling == none {
		return r.excess
	}
	return r.excess - rises[r.ceiling]
}

// guessRises puts each risen ceiling at the mean of its priced rows, to size the step.
func (v *volume) guessRises() {
	clear(v.families)
	for _, r := range v.moving {
		if r.ceiling != none && r.center > 0 {
			v.families[r.ceiling].amount += r.excess
			v.families[r.ceiling].weight++
		}
	}
	for k, f := range v.families {
		if rise := &v.mixture.rises[k]; *rise > 0 && f.weight > 0 {
			*rise = min(f.amount/f.weight, v.node.intervals[k].width())
		}
	}
}

// settleRises lifts each ceiling, within its interval, until the new prices of its rows
// sum to no more than it costs. That sum is convex and piecewise linear in the rise,
// so Newton's method reaches it from below in a few rounds.
func (v *volume) settleRises(step float64) {
	rises := v.mixture.rises
	clear(rises)
	for moved, round := true, 0; moved && round < 30; round++ {
		clear(v.families)
		for _, r := range v.moving {
			if r.ceiling == none {
				continue
			}
			if value := r.center + step*r.gain*r.slope(rises); value > 0 {
				v.families[r.ceiling].amount += value
				v.families[r.ceiling].weight += step * r.gain
			}
		}
		moved = false
		for k, f := range v.families {
			cost := v.ceilings[k].weight + v.ceilings[k].money*v.price[v.totalRow(model.Money)]
			if width := v.node.intervals[k].width(); f.amount > cost*(1+1e-12) && rises[k] < width {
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
