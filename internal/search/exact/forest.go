package exact

import "github.com/weir/weir/internal/search/minplus"

// roundingError is the most that rounding may add to a bound, relative to its terms.
const roundingError = 1e-13

// A forest solves the relaxation. Each operator hangs under its first reader, so
// an option's subtree holds its inputs on first edges, and theirs in turn. A further
// reader picks its inlet freely and pays that inlet's copy price. The producer picks,
// just as freely, which inlet to serve, and is paid its price.
type forest struct {
	*fanout

	// The least cost of a subtree, and how it is reached.
	termCost, outletCost, inletCost []float64
	inletOrigin                     []minplus.Origin // by inlet on a first edge
	sinkOutlet                      []int32          // by operator that nothing reads

	// value is a lower bound on the node's plans, as of the last pass.
	value float64

	outletRest, inletRest []float64 // see [forest.eliminate]
	spared                []uint64
	read                  []int32 // by edge, while tracing: the reader's inlet
	traced                [1]minplus.Sender
}

func newForest(t *tariff) *forest {
	return &forest{
		fanout:      newFanout(t),
		outletCost:  make([]float64, len(t.outlets)),
		inletCost:   make([]float64, len(t.inlets)+1),
		inletOrigin: make([]minplus.Origin, len(t.inlets)),
		sinkOutlet:  make([]int32, len(t.Operators)),
		outletRest:  make([]float64, len(t.outlets)),
		inletRest:   make([]float64, len(t.inlets)),
		read:        make([]int32, len(t.Edges)),
	}
}

// solve returns the bound at the ledger's prices, or +Inf if the node has no draft.
func (f *forest) solve() float64 {
	f.update()
	if len(f.termCost) < len(f.terms) {
		f.termCost = make([]float64, len(f.terms))
	}
	total := 0.0
	for v := range f.Operators {
		f.chooseOptions(v)
		if len(f.Operators[v].Out) == 0 {
			total += f.chooseSinkOutlet(v)
		} else {
			f.send(v)
		}
	}
	if f.value = total; total < infinity() {
		f.value += f.constant - roundingError*(f.magnitude+total)
	}
	return f.value
}

// chooseOptions finds the cost of the best option for each of an operator's outlets.
func (f *forest) chooseOptions(v int) {
	outletCost, inletCost, rates, perLoad := f.outletCost, f.inletCost, f.rates, f.perLoad
	for i := range f.sendersAt[v] {
		outletCost[f.firstOutlet[v]+f.sendersAt[v][i].Index] = infinity()
	}
	start, perMs := int(f.starts[v]), f.perMs[f.latencyOf(int32(v))]
	terms := f.terms[start:f.starts[v+1]]
	costs := f.termCost[start:][:len(terms)]
	for i := range terms {
		t := &terms[i]
		rate := &rates[t.target]
		cost := (t.cost + rate.perCore*t.cpu) + (rate.perMB*t.memory + perMs*t.latency) +
			(perLoad[t.slot]*t.above + (inletCost[t.inlets[0]] + inletCost[t.inlets[1]]))
		if t.special {
			cost += f.special(&f.choices[f.node.options[start+i]])
		}
		costs[i], outletCost[t.outlet] = cost, min(cost, outletCost[t.outlet])
	}
}

// special returns what an option pays besides its term.
func (f *forest) special(c *choice) float64 {
	cost := f.extras(c)
	for _, r := range c.inlets[min(2, len(c.inlets)):] {
		cost += f.inletCost[r]
	}
	return cost
}

func (f *forest) chooseSinkOutlet(v int) float64 {
	least := infinity()
	for _, sender := range f.sendersAt[v] {
		if o := f.firstOutlet[v] + sender.Index; f.outletCost[o] < least {
			least, f.sinkOutlet[v] = f.outletCost[o], o
		}
	}
	return least
}

// send finds the best outlet for each inlet of an operator's first reader, whose subtree also pays to serve the others.
func (f *forest) send(v int) {
	f.focus(v, f.sendersAt[v])
	first := &f.wires[f.edges[0]]
	fill(f.inletCost[first.firstInlet:first.endInlet], infinity())
	for _, edge := range f.edges[1:] {
		w := &f.wires[edge]
		for r, price := range f.price[f.copyRows+w.firstInlet : f.copyRows+w.endInlet] {
			f.inletCost[int(w.firstInlet)+r], f.beyond[int(w.firstInlet)+r] = price, -price
		}
	}
	spread := func(first int32) { f.sweep.Spread(f.inletCost[first:], f.inletOrigin[first:]) }
	switch further := f.everyone() &^ firstReader; {
	case len(f.edges) == 1:
		f.setBases(v, nil)
		f.alone(f.edges[0], spread)
	case f.isWide(int32(v)):
		f.setBases(v, f.separately(v, 1))
		f.alone(f.edges[0], spread)
	default:
		f.divide(further)
		for riding := readerSet(0); riding <= further; riding += 2 {
			f.setBases(v, f.row(f.partition, further^riding))
			f.together(riding|firstReader, spread)
		}
	}
}

// setBases gives each sender the cost of its subtree, and of the readers that are served otherwise, if any.
func (f *forest) setBases(v int, others []float64) {
	costs := f.outletCost[f.firstOutlet[v]:]
	for i := range f.senders {
		f.senders[i].Base = costs[f.senders[i].Index]
	}
	for i, cost := range others {
		f.senders[i].Base += cost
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
		if len(f.Operators[v].Out) > 0 {
			o = f.traceOutput(d, v)
		}
		at := f.firstTerm[o]
		for f.termCost[at] != f.outletCost[o] {
			at = f.nextTerm[at]
		}
		option := f.node.options[at]
		c := &f.choices[option]
		for _, u := range f.Covers[c.cover].Operators {
			d.plan[u] = option
		}
		for input, edge := range f.Covers[c.cover].Inputs {
			f.read[edge] = c.inlets[input]
		}
	}
	return d
}

// traceOutput records the inlets that a producer serves, and returns its outlet.
func (f *forest) traceOutput(d *draft, v int) int32 {
	edges := f.Operators[v].Out
	r := f.read[edges[0]]
	o := f.firstOutlet[v] + f.inletOrigin[r].Index
	if d.served[edges[0]] = r; len(edges) == 1 {
		return o
	}
	f.traced[0] = minplus.Sender{Volume: f.outlets[o].mbPerSec, Origin: f.inletOrigin[r]}
	if f.focus(v, f.traced[:]); !f.isWide(int32(v)) {
		f.serve(r, d.served)
	}
	for _, edge := range edges[1:] {
		if d.served[edge] == none {
			d.served[edge] = f.bestInlet(func(run func(int32)) { f.alone(edge, run) })
		}
		if f.read[edge] != d.served[edge] {
			d.mismatches = append(d.mismatches, mismatch{f.read[edge], d.served[edge]})
		}
	}
	return o
}
