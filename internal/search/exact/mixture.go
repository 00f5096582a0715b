package exact

import (
	"math"

	"github.com/weir/weir/internal/search/model"
)

// negligible is a violation, in a row's unit, that is not worth a price.
const negligible = 1e-7

// A mixture is a weighted average of drafts, with a value for each ceiling. The
// ascents steer prices by the rows that it violates.
type mixture struct {
	*ledger
	usage usage
	rises []float64 // by ceiling: how far it stands above its interval's low end
	// units gives a typical size for each ceiling. Rows are divided by their units, so
	// that the ascents behave alike whatever the magnitude of the problem's numbers.
	units []float64

	imbalance  []float64 // by inlet: the excess of its copy row
	mismatched []int32   // includes every inlet whose imbalance is not 0
	isListed   []bool

	finishMs    []float64 // by operator
	slowestEdge []int32   // by operator: the input that arrives last, or none
	steps       []int32
}

func newMixture(l *ledger) *mixture {
	return &mixture{
		ledger:      l,
		usage:       l.newUsage(),
		rises:       make([]float64, len(l.ceilings)),
		units:       make([]float64, len(l.ceilings)),
		imbalance:   make([]float64, len(l.inlets)),
		isListed:    make([]bool, len(l.inlets)),
		finishMs:    make([]float64, len(l.Operators)),
		slowestEdge: make([]int32, len(l.Operators)),
	}
}

// calibrate takes the ceilings' units from a measured draft.
func (m *mixture) calibrate(d *draft) {
	for k, span := range m.node.intervals {
		switch {
		case d.peaks[k] > 0 || span.low > 0:
			m.units[k] = max(span.low, min(d.peaks[k], span.high))
		default:
			m.units[k] = span.high
		}
		if m.units[k] == 0 {
			m.units[k] = 1
		}
	}
}

func (m *mixture) unit(row int32) float64 {
	switch k := m.ceilingOf(row); {
	case k != none:
		return m.units[k]
	case row < m.copyRows:
		return m.rows[row].limit
	case row < m.pathRows:
		return 1
	default:
		return m.base(row)
	}
}

func (m *mixture) reset() {
	clear(m.usage)
	clear(m.rises)
	for _, r := range m.mismatched {
		m.imbalance[r], m.isListed[r] = 0, false
	}
	m.mismatched = m.mismatched[:0]
}

// fade multiplies the weight of every draft so far.
func (m *mixture) fade(factor float64) {
	for i := range m.usage {
		m.usage[i] *= factor
	}
	for _, r := range m.mismatched {
		m.imbalance[r] *= factor
	}
}

func (m *mixture) add(d *draft, u usage, weight float64) {
	sum := m.usage[:len(u)]
	for i, x := range u {
		sum[i] += weight * x
	}
	for _, pair := range d.mismatches {
		m.unbalance(pair.read, weight)
		m.unbalance(pair.served, -weight)
	}
}

func (m *mixture) unbalance(inlet int32, weight float64) {
	m.imbalance[inlet] += weight
	if !m.isListed[inlet] {
		m.isListed[inlet], m.mismatched = true, append(m.mismatched, inlet)
	}
}

// excessOf evaluates a row, before the rise of the ceiling that it lies under.
func (m *mixture) excessOf(row int32) float64 {
	if m.isCopy(row) {
		return m.imbalance[row-m.copyRows]
	}
	excess := m.excess(row, m.usage)
	if row == m.totalRow(model.Money) {
		excess += m.rent()
	}
	return excess
}

// rent returns the money that the ceilings' rises cost.
func (m *mixture) rent() (money float64) {
	for k, c := range m.ceilings {
		money += c.money * m.rises[k]
	}
	return money
}

// violations visits the rows that the mixture breaks, and says by how many units.
// Of the paths, it considers only the slowest to each sink and to each deadline.
func (m *mixture) violations(visit func(row int32, amount float64)) {
	money := m.totalRow(model.Money)
	for r, excess := range m.usage[:len(m.rows)] {
		if row := int32(r); excess > 0 || row == money {
			m.check(row, m.excessOf(row), visit)
		}
	}
	for _, r := range m.mismatched {
		if amount := math.Abs(m.imbalance[r]); amount > negligible {
			visit(m.copyRows+r, amount)
		}
	}
	if m.timed {
		m.slowPaths(visit)
	}
}

func (m *mixture) check(row int32, excess float64, visit func(int32, float64)) {
	if k := m.ceilingOf(row); k != none {
		excess -= m.rises[k]
	}
	if amount := excess / m.unit(row); amount > negligible {
		visit(row, amount)
	}
}

func (m *mixture) slowPaths(visit func(int32, float64)) {
	level := m.node.intervals[latencyCeiling].low + m.rises[latencyCeiling]
	for v := range int32(len(m.Operators)) {
		op := &m.Operators[v]
		arrival, slowest := 0.0, int32(none)
		for _, edge := range op.In {
			if at := m.finishMs[m.Edges[edge].Producer] + m.usage[m.delayOf(edge)]; at >= arrival {
				arrival, slowest = at, edge
			}
		}
		m.finishMs[v], m.slowestEdge[v] = arrival+m.usage[m.latencyOf(v)], slowest
		if len(op.Out) == 0 && m.finishMs[v] > level {
			m.checkPathTo(v, unlimited, visit)
		}
		if m.finishMs[v] > m.deadlines[v] {
			m.checkPathTo(v, m.deadlines[v], visit)
		}
	}
}

func (m *mixture) checkPathTo(v int32, deadline float64, visit func(int32, float64)) {
	m.steps = append(m.steps[:0], m.latencyOf(v))
	for edge := m.slowestEdge[v]; edge != none; edge = m.slowestEdge[m.Edges[edge].Producer] {
		m.steps = append(m.steps, m.delayOf(edge), m.latencyOf(m.Edges[edge].Producer))
	}
	row := m.pathRow(m.steps, deadline)
	m.check(row, m.finishMs[v]-m.base(row), visit)
}

// levels returns each ceiling's value.
func (m *mixture) levels() []float64 {
	levels := make([]float64, len(m.rises))
	for k, rise := range m.rises {
		levels[k] = m.node.intervals[k].low + rise
	}
	return levels
}
