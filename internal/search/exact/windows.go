package exact

import (
	"slices"

	"github.com/weir/weir/internal/search/minplus"
)

// windows finds when data can pass each outlet and inlet, at the earliest and at the
// latest, and drops the options and arcs that no such time suits. With no limit on time,
// it still drops those that have lost every way in or out.
type windows struct {
	*scope
	outletEarliest, outletLatest []float64
	inletEarliest                []float64
	inletLead                    []float64 // the latest time, negated so that less is better
	origins                      []minplus.Origin
}

func newWindows(s *scope) *windows {
	return &windows{
		scope:          s,
		outletEarliest: make([]float64, len(s.outlets)),
		outletLatest:   make([]float64, len(s.outlets)),
		inletEarliest:  make([]float64, len(s.inlets)),
		inletLead:      make([]float64, len(s.inlets)),
		origins:        make([]minplus.Origin, len(s.zeros)),
	}
}

// narrow reports whether n may still hold a plan.
func (w *windows) narrow(n *node) bool {
	w.arrange(n)
	fill(w.inletEarliest, infinity())
	for v := range w.Operators {
		w.forward(v)
	}
	span := n.intervals[latencyCeiling]
	if span.low > span.high {
		return false
	}
	fill(w.inletLead, infinity())
	kept := len(n.options)
	for v := len(w.Operators) - 1; v >= 0; v-- {
		w.backward(v, min(span.high, w.deadlines[v]))
		for _, i := range slices.Backward(w.optionsAt(v)) {
			if w.keepOption(&w.choices[i]) {
				kept--
				n.options[kept] = i
			}
		}
	}
	n.options = n.options[kept:]
	return true
}

// eachBand aims the sweep at each of an edge's bands in turn, and calls run with its inlets.
func (w *windows) eachBand(edge int32, run func(first, end int32)) {
	for b := w.wires[edge].firstBand; b < w.wires[edge].endBand; b++ {
		run(w.aim(w.strains, w.shares, edge, b, span{w.bands[b].firstBlock, w.bands[b].endBlock}))
	}
}

// forward sets the earliest times of an operator's outlets and of its readers' inlets.
// It leaves the senders ready for [windows.backward]: with those times, and no volume.
func (w *windows) forward(v int) {
	senders, earliest := w.sendersAt[v], w.outletEarliest[w.firstOutlet[v]:w.firstOutlet[v+1]]
	fill(earliest, infinity())
	for _, i := range w.optionsAt(v) {
		c, start := &w.choices[i], 0.0
		for _, r := range c.inlets {
			start = max(start, w.inletEarliest[r])
		}
		w.outletEarliest[c.outlet] = min(w.outletEarliest[c.outlet], start+c.latency)
	}
	w.sweep.Senders = senders
	w.dropOverloads(v)
	soonest := infinity()
	for i := range senders {
		senders[i].Base, senders[i].Volume = earliest[senders[i].Index], 0
		lower(&soonest, senders[i].Base)
	}
	if len(w.Operators[v].Out) == 0 {
		raise(&w.node.intervals[latencyCeiling].low, soonest)
	}
	w.sweep.PerDelay = 1
	for _, edge := range w.Operators[v].Out {
		w.eachBand(edge, func(first, _ int32) { w.sweep.Spread(w.inletEarliest[first:], w.origins) })
	}
}

// dropOverloads drops an operator's arcs that overload a link alone.
func (w *windows) dropOverloads(v int) {
	busiest, volume := w.node.intervals[utilizationCeiling].high*(1+1e-12), 0.0
	for _, sender := range w.sendersAt[v] {
		raise(&volume, sender.Volume)
	}
	w.sweep.PerDelay = 0
	for _, edge := range w.Operators[v].Out {
		if volume*w.mostShare*w.mostStrain > busiest {
			w.eachBand(edge, func(_, _ int32) { w.sweep.Gather(busiest) })
		}
	}
}

// backward drops an operator's arcs that arrive too late, and sets how late each outlet may send.
func (w *windows) backward(v int, deadline float64) {
	senders, latest := w.sendersAt[v], w.outletLatest[w.firstOutlet[v]:w.firstOutlet[v+1]]
	fill(latest, deadline)
	w.sweep.Senders, w.sweep.PerDelay = senders, 1
	for _, edge := range w.Operators[v].Out {
		for i := range senders {
			senders[i].Least = infinity()
		}
		w.eachBand(edge, func(first, end int32) {
			w.sweep.Beyond = w.inletLead[first:end]
			w.sweep.Gather(0)
		})
		for _, sender := range senders {
			lower(&latest[sender.Index], -sender.Least)
		}
	}
}

// keepOption reports whether an option can be on time, and if so sets its inlets' latest times.
func (w *windows) keepOption(c *choice) bool {
	start, deadlines := w.outletLatest[c.outlet]-c.latency, w.inputDeadlines[c.cover]
	due := func(input int) float64 {
		if deadlines != nil && deadlines[input] < start {
			return deadlines[input]
		}
		return start
	}
	if start < 0 {
		return false
	}
	for input, r := range c.inlets {
		if w.inletEarliest[r] > due(input) {
			return false
		}
	}
	for input, r := range c.inlets {
		w.inletLead[r] = min(w.inletLead[r], -due(input))
	}
	return true
}
