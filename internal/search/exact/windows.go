package exact

import "slices"

// windows finds when data can pass each outlet and inlet, at the earliest and at the
// latest, and drops the options and arcs that no such time suits. With no limit on time,
// it still drops those that have lost every way in or out.
type windows struct {
	*scope
	outletEarliest, outletLatest []float64
	inletEarliest, inletLatest   []float64
}

func newWindows(s *scope) *windows {
	return &windows{
		scope:          s,
		outletEarliest: make([]float64, len(s.outlets)),
		outletLatest:   make([]float64, len(s.outlets)),
		inletEarliest:  make([]float64, len(s.inlets)),
		inletLatest:    make([]float64, len(s.inlets)),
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
	fill(w.inletLatest, -infinity())
	kept := len(n.options)
	for v := len(w.Operators) - 1; v >= 0; v-- {
		for _, o := range w.outletsAt[v] {
			w.outletLatest[o] = min(span.high, w.deadlines[v])
			for _, edge := range w.Operators[v].Out {
				lower(&w.outletLatest[o], w.latestDeparture(edge, o))
			}
		}
		for _, i := range slices.Backward(w.optionsAt[v]) {
			if w.keepOption(&w.choices[i]) {
				kept--
				n.options[kept] = i
			}
		}
	}
	n.options = n.options[kept:]
	return true
}

// forward sets the earliest times of an operator's outlets and of its readers' inlets.
func (w *windows) forward(v int) {
	for _, o := range w.outletsAt[v] {
		w.outletEarliest[o] = infinity()
	}
	soonest := infinity()
	for _, i := range w.optionsAt[v] {
		c, start := &w.choices[i], 0.0
		for _, r := range c.inlets {
			raise(&start, w.inletEarliest[r])
		}
		lower(&w.outletEarliest[c.outlet], start+c.latency)
		lower(&soonest, start+c.latency)
	}
	if len(w.Operators[v].Out) == 0 {
		raise(&w.node.intervals[latencyCeiling].low, soonest)
	}
	for _, edge := range w.Operators[v].Out {
		for _, o := range w.outletsAt[v] {
			w.send(edge, o)
		}
	}
}

// send carries an outlet's earliest time along its arcs, and drops those that overload a link alone.
func (w *windows) send(edge, o int32) {
	out, arcs, busiest := &w.outlets[o], w.arcs(edge, o), w.node.intervals[utilizationCeiling].high
	routes, ready, inlets, earliest := w.Fabric.From(out.target), w.outletEarliest[o], w.inlets, w.inletEarliest
	for r := range arcs.all() {
		in := &inlets[r]
		if route := &routes[in.target]; out.mbPerSec*in.share > busiest*route.BandwidthMBPerSec {
			arcs.remove(r)
		} else {
			lower(&earliest[r], ready+route.DelayMs)
		}
	}
}

// latestDeparture drops an outlet's arcs that arrive too late, and returns how late it may send.
func (w *windows) latestDeparture(edge, o int32) float64 {
	arcs, routes, latest := w.arcs(edge, o), w.Fabric.From(w.outlets[o].target), -infinity()
	ready, inlets, due := w.outletEarliest[o], w.inlets, w.inletLatest
	for r := range arcs.all() {
		if departure := due[r] - routes[inlets[r].target].DelayMs; departure >= ready {
			raise(&latest, departure)
		} else {
			arcs.remove(r)
		}
	}
	return latest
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
		raise(&w.inletLatest[r], due(input))
	}
	return true
}
