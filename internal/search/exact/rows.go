package exact

import (
	"slices"

	"github.com/weir/weir/internal/search/model"
)

// A formulation lists the constraints that the relaxation prices and does not enforce.
type formulation struct {
	// ceilings are utilization, latency, then each shared resource that costs something.
	ceilings []ceiling
	// rows are, in order: each target's cores, each channel, each target's memory, each
	// summed objective, each summed resource with a capacity, and the peak rows. A peak
	// row holds one operator's option under one ceiling. See [ledger] for further rows.
	rows                                  []row
	channelRows, memoryRows, totals, peak int32 // where those kinds begin
	slots                                 []slot
	slotsOf                               [][]int32 // by cover

	resourceRows, resourceCeilings []int32   // by resource, or none
	deadlines                      []float64 // by operator
	timed                          bool      // latency has a weight, a limit or a deadline
}

// A ceiling is a variable that stands for a maximum: the plan pays for the ceiling,
// and rows keep it above each term. A node confines it to an interval.
type ceiling struct {
	weight float64 // cost for each unit
	money  float64 // for each unit, toward the limit on money
	limit  float64
}

const (
	utilizationCeiling = iota
	latencyCeiling
	sharedCeilings
)

// A row holds a sum, times its factor, under a ceiling or else under a limit.
type row struct {
	ceiling int32 // or none
	factor  float64
	limit   float64
	slots   []int32 // for a peak row: those of the covers that hold its operator
}

// A slot joins a cover to a ceiling that some of its options load.
type slot struct {
	ceiling int32
	rows    []int32 // the peak row of each of the cover's operators
}

// A draw is an option's part in a summed resource's row.
type draw struct {
	row    int32
	amount float64
}

// A load is how high an option needs a ceiling to be.
type load struct {
	ceiling, slot int32
	amount        float64
}

func (f *formulation) totalRow(objective int) int32 { return f.totals + int32(objective-model.CPU) }

func (f *formulation) networkLimit() float64 { return f.rows[f.totalRow(model.Network)].limit }

// formulate sets out the ceilings and all rows but the peak rows.
func (sp *space) formulate() {
	sp.ceilings = []ceiling{
		{weight: sp.Weights[model.Utilization], limit: relaxed(sp.Limits[model.Utilization])},
		{weight: sp.Weights[model.Latency], limit: relaxed(sp.Limits[model.Latency])},
	}
	sp.timed = sp.Weights[model.Latency] > 0 || sp.Limits[model.Latency] < infinity()
	sp.deadlines = make([]float64, len(sp.Operators))
	for v, op := range sp.Operators {
		sp.deadlines[v] = relaxed(op.DeadlineMs)
		sp.timed = sp.timed || op.DeadlineMs < infinity()
	}

	sp.rows = make([]row, 0, 2*len(sp.Targets)+2*len(sp.Fabric.Links)+model.Objectives+len(sp.Operators))
	for _, target := range sp.Targets {
		sp.rows = append(sp.rows, row{ceiling: utilizationCeiling, factor: 1 / target.CPU})
	}
	sp.channelRows = int32(len(sp.rows))
	for _, link := range sp.Fabric.Links {
		r := row{ceiling: utilizationCeiling, factor: 1 / link.BandwidthMBPerSec}
		sp.rows = append(sp.rows, r, r)
	}
	sp.memoryRows = int32(len(sp.rows))
	for _, target := range sp.Targets {
		sp.addLimit(target.MemoryMB)
	}
	sp.totals = int32(len(sp.rows))
	for _, limit := range sp.Limits[model.CPU:] {
		sp.addLimit(limit)
	}
	for _, resource := range sp.Resources {
		sp.addResource(resource)
	}
	sp.peak = int32(len(sp.rows))
}

func (sp *space) addLimit(limit float64) int32 {
	sp.rows = append(sp.rows, row{ceiling: none, factor: 1, limit: relaxed(limit)})
	return int32(len(sp.rows) - 1)
}

// addResource gives a summed resource a row if it can run out, and a shared one a
// ceiling if its use has a consequence. [space.fitsAlone] guards a shared one's capacity.
func (sp *space) addResource(r model.Resource) {
	c := ceiling{weight: r.Weight + sp.Weights[model.Money]*r.Money}
	if sp.Limits[model.Money] < infinity() {
		c.money = r.Money
	}
	rowIndex, ceilingIndex := int32(none), int32(none)
	switch {
	case !r.Shared && r.Capacity < infinity():
		rowIndex = sp.addLimit(r.Capacity)
	case r.Shared && c.weight+c.money > 0:
		ceilingIndex, sp.ceilings = int32(len(sp.ceilings)), append(sp.ceilings, c)
	}
	sp.resourceRows = append(sp.resourceRows, rowIndex)
	sp.resourceCeilings = append(sp.resourceCeilings, ceilingIndex)
}

// addLoads gives each useful option its loads, and adds the slots and peak rows that they need.
func (sp *space) addLoads() {
	sp.slotsOf = make([][]int32, len(sp.Covers))
	peakRows := make([][]int32, len(sp.Operators))
	var loads []load
	for _, i := range sp.useful {
		option := &sp.Options[i]
		if loads = loads[len(loads):]; cap(loads) <= len(option.Uses) {
			loads = make([]load, 0, 1+len(option.Uses)+min(len(sp.useful), 256))
		}
		if sp.Weights[model.Utilization] > 0 {
			loads = append(loads, load{utilizationCeiling, sp.slot(option.Cover, utilizationCeiling, peakRows), option.Utilization})
		}
		for _, use := range option.Uses {
			if k := sp.resourceCeilings[use.Resource]; k != none {
				loads = append(loads, load{k, sp.slot(option.Cover, k, peakRows), use.Amount})
				raise(&sp.ceilings[k].limit, use.Amount)
			}
		}
		sp.choices[i].loads = loads
	}
}

// slot finds or adds a slot. peakRows lists each operator's peak rows so far.
func (sp *space) slot(cover, ceiling int32, peakRows [][]int32) int32 {
	for _, s := range sp.slotsOf[cover] {
		if sp.slots[s].ceiling == ceiling {
			return s
		}
	}
	index, added := int32(len(sp.slots)), slot{ceiling: ceiling}
	for _, v := range sp.Covers[cover].Operators {
		i := slices.IndexFunc(peakRows[v], func(r int32) bool { return sp.rows[r].ceiling == ceiling })
		if i < 0 {
			i, peakRows[v] = len(peakRows[v]), append(peakRows[v], int32(len(sp.rows)))
			sp.rows = append(sp.rows, row{ceiling: ceiling, factor: 1})
		}
		r := peakRows[v][i]
		added.rows, sp.rows[r].slots = append(added.rows, r), append(sp.rows[r].slots, index)
	}
	sp.slots, sp.slotsOf[cover] = append(sp.slots, added), append(sp.slotsOf[cover], index)
	return index
}
