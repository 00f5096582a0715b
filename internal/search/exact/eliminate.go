package exact

import (
	"math/bits"
	"slices"
)

// eliminate narrows the node to what can cost no more than cutoff. It follows a pass, and
// runs the same recurrences from the sinks back. An outlet's or inlet's rest is the least
// cost of everything outside its subtree, so the two together bound any plan that uses it.
// The scope is stale afterwards, and termCost holds that bound for each option that is left.
func (f *forest) eliminate(cutoff float64) {
	fill(f.inletRest, infinity())
	n := f.node
	kept := len(n.options)
	for v := len(f.Operators) - 1; v >= 0; v-- {
		f.eliminateArcs(v, cutoff)
		for at := f.starts[v+1] - 1; at >= f.starts[v]; at-- {
			if through := f.keepOption(at, cutoff); through < cutoff {
				kept--
				n.options[kept], f.termCost[kept] = n.options[at], through
			}
		}
	}
	copy(f.termCost, f.termCost[kept:len(n.options)])
	n.options = n.options[kept:]
	f.narrowIntervals(cutoff)
}

// eliminateArcs drops the hopeless arcs from an operator, and sets its outlets' rests.
func (f *forest) eliminateArcs(v int, cutoff float64) {
	f.focus(v, f.sendersAt[v])
	rests := f.outletRest[f.firstOutlet[v]:]
	if len(f.edges) == 0 {
		for _, sender := range f.senders {
			rests[sender.Index] = f.value - f.outletCost[f.sinkOutlet[v]]
		}
		return
	}
	first := &f.wires[f.edges[0]]
	copy(f.beyond[first.firstInlet:first.endInlet], f.inletRest[first.firstInlet:])
	defer clear(f.beyond[first.firstInlet:first.endInlet])
	// An arc to a further reader must be affordable twice over: for the producer to serve, and for the reader to use.
	for _, edge := range f.edges[1:] {
		for r := f.wires[edge].firstInlet; r < f.wires[edge].endInlet; r++ {
			if f.inletRest[r] == infinity() {
				f.beyond[r] = infinity()
			}
		}
	}
	var costs []float64
	switch {
	case len(f.edges) == 1:
		f.setBases(v, nil)
		f.prune(f.edges[0], cutoff)
	case f.isWide(int32(v)):
		costs = f.pruneSeparately(v, cutoff)
	default:
		costs = f.pruneGroups(v, cutoff)
	}
	for i, sender := range f.senders {
		if rests[sender.Index] = sender.Least; costs != nil {
			rests[sender.Index] = costs[i]
		}
	}
}

// prune drops an edge's arcs that cost too much with the senders' bases, on streams of their own.
func (f *forest) prune(edge int32, cutoff float64) {
	for i := range f.senders {
		f.senders[i].Least = infinity()
	}
	f.alone(edge, func(int32) { f.sweep.Gather(cutoff) })
}

func (f *forest) pruneSeparately(v int, cutoff float64) []float64 {
	total := f.separately(v, 0)
	for reader, edge := range f.edges {
		f.setBases(v, total)
		for i, own := range f.row(f.group, readerSet(reader)) {
			f.senders[i].Base -= own // not a number if the sender cannot serve this reader, which drops its arcs
		}
		f.prune(edge, cutoff)
	}
	return total
}

// pruneGroups keeps an arc if its reader can afford it in some group.
func (f *forest) pruneGroups(v int, cutoff float64) []float64 {
	all := f.everyone()
	f.divide(all)
	if len(f.spared) < f.arcWords {
		f.spared = make([]uint64, f.arcWords)
	}
	for set := readerSet(3); set <= all; set++ {
		if set&(set-1) != 0 {
			f.setBases(v, f.row(f.partition, all^set))
			f.together(set, func(first int32) {
				f.sweep.Gather(cutoff)
				f.spare(set, first)
			})
		}
	}
	for reader, edge := range f.edges {
		f.setBases(v, f.row(f.partition, all^1<<reader))
		f.prune(edge, cutoff)
		arcs, spared := f.node.arcs[f.wires[edge].offset:f.wires[edge].end], f.spared[f.wires[edge].offset:]
		for i := range arcs {
			arcs[i], spared[i] = arcs[i]|spared[i], 0
		}
	}
	return f.row(f.partition, all)
}

// spare notes that a group can afford the sweep's arcs, which begin at its lowest reader's given inlet.
func (f *forest) spare(set readerSet, first int32) {
	lowest := &f.wires[f.edges[bits.TrailingZeros(set)]]
	bands := f.bands[lowest.firstBand:lowest.endBand]
	form := bands[slices.IndexFunc(bands, func(b band) bool { return first < b.inletOn(lanes*b.endBlock) })].form
	words, from := f.sweep.RowWords, f.sweep.First*lanes
	to := from + len(f.sweep.Beyond)
	for ; set != 0; set &= set - 1 {
		edge := f.edges[bits.TrailingZeros(set)]
		spared, stride := f.spared[f.wordOf(edge, &f.bands[f.pushBand(edge, form)]):], int(f.wires[edge].words)
		for k := from / 64; k < words; k++ {
			swept := ^uint64(0) << max(0, from-64*k) &^ (^uint64(0) << (to - 64*k))
			for _, sender := range f.senders {
				spared[int(sender.Index)*stride+k] |= f.common[int(sender.Index)*words+k] & swept
			}
		}
	}
}

// keepOption bounds the plans that use a term's option. If that is below cutoff, it passes the option's rest to its inlets.
func (f *forest) keepOption(at int32, cutoff float64) (lifted float64) {
	through := f.termCost[at] + f.outletRest[f.terms[at].outlet]
	if !(through < cutoff) {
		return infinity()
	}
	// The pass leaves a costly ceiling at its lowest, but this option would lift it.
	c := &f.choices[f.node.options[at]]
	lifted = through
	for _, l := range c.loads {
		if above, cost := l.amount-f.node.intervals[l.ceiling].low, f.ceilingCosts[l.ceiling]; above > 0 && cost > 0 {
			lifted += above * cost
		}
	}
	if lifted < cutoff {
		for _, r := range c.inlets {
			f.inletRest[r] = min(f.inletRest[r], through-f.inletCost[r])
		}
	}
	return lifted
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
