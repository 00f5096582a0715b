package exact

import "math"

// spareDrafts is how many drafts outside the blend a node passes to its children.
const spareDrafts = 10

// master raises the bound by column generation. A linear program finds the best blend
// of the drafts so far, and its prices ask the forest for a better draft. They stay in a
// box around the best prices yet, which spares the wild swings of the plain method.
// It converges exactly, which problems full of ties need, but slows as rows multiply.
type master struct {
	*solver
	program restricted
	// radius is the half-width of the box, as a cost for each of a row's units.
	radius      float64
	costUnit    float64
	centerBound float64 // the best so far
	misses      int     // passes since the center last moved
}

// ascend leaves the best prices in the ledger and a blend in the current node.
// It reports whether the node may still hold a better plan.
func (m *master) ascend(steps int) bool {
	if !m.start() {
		return false
	}
	p := &m.program
	// The program can grow far dearer than the passes, and then a split is the better buy.
	budget := m.work + int64(steps)*(4*m.size+20_000)
	for step := 0; ; step++ {
		promise := p.solve(m.radius)
		if step == steps || m.work > budget || m.cancelled() {
			break
		}
		converged, confined := m.assess(promise)
		if converged {
			break
		}
		if confined {
			m.radius *= 3
		} else if !m.try(promise) {
			return false
		}
	}
	p.restoreCenter()
	m.node.blend, m.node.levels, m.node.radius = p.blend(spareDrafts), m.mixture.levels(), 2*m.radius
	return true
}

func (m *master) start() bool {
	p := &m.program
	p.clear(m.solver)
	var first *draft
	if first, m.costUnit = m.begin(p.nextUsage()); first == nil {
		return false
	}
	m.centerBound, m.misses = m.value, 0
	p.start(first, m.costUnit)
	for _, part := range m.node.blend {
		if m.allows(part.draft) {
			m.gauge.measure(part.draft, p.nextUsage())
			p.addDraft(part.draft)
		}
	}
	if m.radius = m.node.radius; m.radius == 0 {
		m.radius = 0.05 * m.costUnit
	}
	m.radius = max(min(m.radius, 2*(m.cutoff()-m.centerBound)), 1e-5*m.costUnit)
	return true
}

// assess judges the bound that the program promises within the box. The ascent has
// converged if there is little to gain anywhere, and is confined if only the box is to blame.
func (m *master) assess(promise float64) (converged, confined bool) {
	gain, precision := promise-m.centerBound, 2e-7*m.costUnit
	enough := max(precision, 0.05*min(m.cutoff()-m.centerBound, 0.02*m.costUnit))
	if worthwhile := gain >= enough || promise >= m.cutoff(); worthwhile && gain >= precision/20 {
		return false, false
	}
	// Some strain is tolerable if it is slight beside the gap, and beside what there is to branch on.
	strain, tolerable := m.program.lp.Strain(), 0.0
	if gain > precision {
		tolerable = min(0.02, (m.cutoff()-m.centerBound)/m.costUnit, 0.1*m.program.dissent())
	}
	if strain < max(negligible, tolerable) || m.radius > 1e6*m.cutoff() {
		return true, false
	}
	return false, gain < 0.3*enough
}

// try runs a pass at the program's prices, and reports whether the node is still open.
// After a miss it goes only halfway to them, where a gain is likelier.
func (m *master) try(promise float64) bool {
	p := &m.program
	reach := 0.5
	if m.misses == 0 || m.misses%4 == 3 {
		reach = 1
	}
	p.setPrices(reach)
	d := m.probe(p.nextUsage())
	if d == nil {
		return false
	}
	p.retireDrafts(m.radius)
	p.addDraft(d)
	decisive := math.Abs(m.value-m.centerBound) > 0.5*(promise-m.centerBound)
	if m.value > m.centerBound {
		if decisive && p.lp.Strain() > negligible {
			m.radius *= 2
		}
		m.centerBound, m.misses = m.value, 0
		p.recenter()
	} else if m.misses++; decisive && m.misses%4 == 0 {
		m.radius *= 0.6
	}
	return true
}
