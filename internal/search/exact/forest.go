package exact

// roundingError is the most that rounding may add to a bound, relative to its terms.
const roundingError = 1e-13

// A forest solves the relaxation. Each operator hangs under its first reader, so
// an option's subtree holds its inputs on first edges, and theirs in turn. A further
// reader picks its inlet freely and pays that inlet's copy price. The producer picks,
// just as freely, which inlet to serve, and is paid its price.
type forest struct {
	*tariff
	fanout *fanout

	// The least cost of a subtree, and how it is reached.
	optionCost, outletCost, inletCost []float64
	outletOption                      []int32 // by outlet
	inletOutlet                       []int32 // by inlet on a first edge
	sinkOutlet                        []int32 // by operator that nothing reads
	// value is a lower bound on the node's plans, as of the last pass.
	value float64

	outletRest, inletRest []float64 // see [forest.eliminate]
	read                  []int32   // by edge, while tracing: the reader's inlet
}

func newForest(t *tariff) *forest {
	return &forest{
		tariff:       t,
		fanout:       newFanout(t),
		optionCost:   make([]float64, len(t.choices)),
		outletCost:   make([]float64, len(t.outlets)),
		inletCost:    make([]float64, len(t.inlets)),
		outletOption: make([]int32, len(t.outlets)),
		inletOutlet:  make([]int32, len(t.inlets)),
		sinkOutlet:   make([]int32, len(t.Operators)),
		outletRest:   make([]float64, len(t.outlets)),
		inletRest:    make([]float64, len(t.inlets)),
		read:         make([]int32, len(t.Edges)),
	}
}

// solve returns the bound at the ledger's prices, or +Inf if the node has no draft.
func (f *forest) solve() float64 {
	f.update()
	for _, r := range f.liveInlets {
		f.inletCost[r] = infinity()
	}
	total := 0.0
	for v := range f.Operators {
		f.chooseOptions(v)
		switch out := f.Operators[v].Out; len(out) {
		case 0:
			total += f.chooseSinkOutlet(v)
		case 1:
			f.sendToOne(v, out[0])
		default:
			f.sendToMany(v, out)
		}
	}
	if f.value = total; total < infinity() {
		f.value += f.constant - roundingError*(f.magnitude+total)
	}
	return f.value
}

// chooseOptions finds the best option for each of an operator's outlets.
func (f *forest) chooseOptions(v int) {
	outletCost, inletCost := f.outletCost, f.inletCost
	for _, o := range f.outletsAt[v] {
		outletCost[o] = infinity()
	}
	t := f.tariff
	choices, perMs := t.choices, t.perMs[t.latencyOf(int32(v))]
	for _, i := range f.optionsAt[v] {
		c := &choices[i]
		cost := c.cost + t.perCore[c.target]*c.cpu + t.perMB[c.target]*c.memory +
			t.perMoney*c.money + t.perError*c.error + perMs*c.latency
		for _, r := range c.inlets {
			cost += inletCost[r]
		}
		if len(c.draws)+len(c.loads) > 0 {
			cost += t.extras(c)
		}
		if f.optionCost[i] = cost; cost < outletCost[c.outlet] {
			outletCost[c.outlet], f.outletOption[c.outlet] = cost, i
		}
	}
}

func (f *forest) chooseSinkOutlet(v int) float64 {
	least := infinity()
	for _, o := range f.outletsAt[v] {
		if f.outletCost[o] < least {
			least, f.sinkOutlet[v] = f.outletCost[o], o
		}
	}
	return least
}

// sendToOne finds the best outlet for each inlet of an operator's only reader.
func (f *forest) sendToOne(v int, edge int32) {
	inlets, inletCost, perMs := f.inlets, f.inletCost, f.perMs[f.delayOf(edge)]
	for _, o := range f.outletsAt[v] {
		below, mbPerSec, transfers := f.outletCost[o], f.outlets[o].mbPerSec, f.transfersFrom(f.outlets[o].target)
		for r := range f.arcs(edge, o).all() {
			in := &inlets[r]
			way := transfers[in.target]
			if cost := below + mbPerSec*in.share*way.costPerMB + perMs*way.delayMs; cost < inletCost[r] {
				inletCost[r], f.inletOutlet[r] = cost, o
			}
		}
	}
}

// sendToMany does the same for a first reader, whose subtree also pays to serve the others.
func (f *forest) sendToMany(v int, edges []int32) {
	first, further := edges[0], edges[1:]
	for _, edge := range further {
		for r := f.wires[edge].firstInlet; r < f.wires[edge].endInlet; r++ {
			f.inletCost[r] = f.price[f.copyRows+r]
			f.fanout.beyond[r] = -f.inletCost[r]
		}
	}
	for _, o := range f.outletsAt[v] {
		f.fanout.load(o, further)
		for r := range f.arcs(first, o).all() {
			if cost := f.outletCost[o] + f.fanout.arcCost(r) + f.fanout.others(r, none); cost < f.inletCost[r] {
				f.inletCost[r], f.inletOutlet[r] = cost, o
			}
		}
	}
}

// trace returns the draft of the last pass, whose value must be finite.
func (f *forest) trace() *draft {
	d := f.newDraft()
	for v := len(f.Operators) - 1; v >= 0; v-- {
		if d.plan[v] != none {
			continue
		}
		o := f.sinkOutlet[v]
		if out := f.Operators[v].Out; len(out) > 0 {
			o = f.traceOutput(d, out)
		}
		f.Choose(d.plan, f.outletOption[o])
		for _, r := range f.choices[f.outletOption[o]].inlets {
			f.read[f.inlets[r].edge] = r
		}
	}
	return d
}

// traceOutput records the inlets that a producer serves, and returns its outlet.
func (f *forest) traceOutput(d *draft, edges []int32) int32 {
	r := f.read[edges[0]]
	o := f.inletOutlet[r]
	if d.served[edges[0]] = r; len(edges) == 1 {
		return o
	}
	f.fanout.load(o, edges[1:])
	f.fanout.trace(r, d.served)
	for _, edge := range edges[1:] {
		if f.read[edge] != d.served[edge] {
			d.mismatches = append(d.mismatches, mismatch{f.read[edge], d.served[edge]})
		}
	}
	return o
}
