package exact

import "slices"

// eliminate narrows the node to what can cost less than cutoff. It follows a pass, and
// runs the same recurrences from the sinks back. An outlet's or inlet's rest is the least
// cost of everything outside its subtree, so the two together bound any plan that uses it.
// The scope is stale afterwards.
func (f *forest) eliminate(cutoff float64) {
	fill(f.inletRest, infinity())
	n := f.node
	kept := len(n.options)
	for v := len(f.Operators) - 1; v >= 0; v-- {
		for _, o := range f.outletsAt[v] {
			switch out := f.Operators[v].Out; len(out) {
			case 0:
				f.outletRest[o] = f.value - f.outletCost[f.sinkOutlet[v]]
			case 1:
				f.outletRest[o] = f.eliminateArcsToOne(o, out[0], cutoff)
			default:
				f.outletRest[o] = f.eliminateArcsToMany(o, out, cutoff)
			}
		}
		for _, i := range slices.Backward(f.optionsAt[v]) {
			if f.keepOption(i, cutoff) {
				kept--
				n.options[kept] = i
			}
		}
	}
	n.options = n.options[kept:]
	f.narrowIntervals(cutoff)
}

// eliminateArcsToOne drops an outlet's hopeless arcs, and returns its rest.
func (f *forest) eliminateArcsToOne(o, edge int32, cutoff float64) float64 {
	out, arcs, least := &f.outlets[o], f.arcs(edge, o), infinity()
	transfers, perMs := f.transfersFrom(out.target), f.perMs[f.delayOf(edge)]
	for r := range arcs.all() {
		in := &f.inlets[r]
		way := transfers[in.target]
		if rest := out.mbPerSec*in.share*way.costPerMB + perMs*way.delayMs + f.inletRest[r]; f.outletCost[o]+rest < cutoff {
			lower(&least, rest)
		} else {
			arcs.remove(r)
		}
	}
	return least
}

// eliminateArcsToMany does the same for several edges. An arc to a further reader must
// be affordable twice over: for the producer to serve, and for the reader to use.
func (f *forest) eliminateArcsToMany(o int32, edges []int32, cutoff float64) float64 {
	for r := range f.arcs(edges[0], o).all() {
		f.fanout.beyond[r] = f.inletRest[r]
	}
	f.fanout.load(o, edges)
	dearest := -infinity()
	for reader, edge := range edges {
		arcs, least := f.arcs(edge, o), infinity()
		for r := range arcs.all() {
			rest := f.fanout.arcCost(r) + f.fanout.beyond[r] + f.fanout.others(r, reader)
			if f.outletCost[o]+rest < cutoff && f.inletCost[r]+f.inletRest[r] < cutoff {
				lower(&least, rest)
			} else {
				arcs.remove(r)
			}
		}
		raise(&dearest, least)
	}
	return dearest
}

// keepOption reports whether an option is affordable, and if so passes its rest to its inlets.
func (f *forest) keepOption(i int32, cutoff float64) bool {
	c := &f.choices[i]
	through := f.optionCost[i] + f.outletRest[c.outlet]
	// The pass leaves a costly ceiling at its lowest, but this option would lift it.
	lifted := through
	for _, l := range c.loads {
		if above, cost := l.amount-f.node.intervals[l.ceiling].low, f.ceilingCosts[l.ceiling]; above > 0 && cost > 0 {
			lifted += above * cost
		}
	}
	if lifted >= cutoff {
		return false
	}
	for _, r := range c.inlets {
		lower(&f.inletRest[r], through-f.inletCost[r])
	}
	return true
}

// narrowIntervals keeps each ceiling within reach of the end that the pass prefers.
func (f *forest) narrowIntervals(cutoff float64) {
	slack := cutoff - f.value
	for k, cost := range f.ceilingCosts {
		if span := &f.node.intervals[k]; cost > 0 {
			lower(&span.high, span.low+slack/cost)
		} else if cost < 0 {
			raise(&span.low, span.high+slack/cost)
		}
	}
}
