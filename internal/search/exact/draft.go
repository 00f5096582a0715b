package exact

import "github.com/weir/weir/internal/search/model"

// A draft is a solution of the relaxation. Its options cover each operator once,
// but it may break any row. It never changes once it has been measured.
type draft struct {
	plan       model.Plan
	served     []int32 // by edge: the inlet that the producer serves, or none inside a cover
	mismatches []mismatch

	peaks []float64 // by ceiling: how high it would have to be
}

// A mismatch is an edge whose reader uses one inlet while its producer serves another.
type mismatch struct{ read, served int32 }

func (sp *space) newDraft() *draft {
	n := len(sp.Operators)
	indices := make([]int32, n+len(sp.Edges))
	fill(indices, none)
	return &draft{plan: indices[:n:n], served: indices[n:], peaks: make([]float64, len(sp.ceilings))}
}

// copyExcess evaluates an inlet's copy row.
func (d *draft) copyExcess(inlet int32) float64 {
	for _, m := range d.mismatches {
		if m.read == inlet {
			return 1
		}
		if m.served == inlet {
			return -1
		}
	}
	return 0
}

// A usage holds the excess of each of the formulation's rows, then each operator's
// latency, then each edge's delay, and last the cost without the ceilings.
// A blend's usage is the same blend of its drafts'.
type usage []float64

func (sp *space) newUsage() usage { return make(usage, len(sp.rows)+len(sp.Operators)+len(sp.Edges)+1) }

func (u usage) cost() float64 { return u[len(u)-1] }

func (sp *space) latencyOf(operator int32) int32 { return int32(len(sp.rows)) + operator }

func (sp *space) delayOf(edge int32) int32 { return int32(len(sp.rows)+len(sp.Operators)) + edge }

// A gauge measures drafts just as the forest charges them.
type gauge struct {
	*ledger
	finishMs []float64 // by operator
	pushedBy []int32   // by target: the last producer that pushed to it
	cost     float64
	peaks    []float64 // of the last draft
}

func newGauge(l *ledger) *gauge {
	return &gauge{ledger: l, finishMs: make([]float64, len(l.Operators)), pushedBy: make([]int32, len(l.Targets)), peaks: make([]float64, len(l.ceilings))}
}

// measure fills u and the gauge's peaks.
func (g *gauge) measure(d *draft, u usage) {
	clear(u)
	clear(g.peaks)
	clear(g.finishMs)
	fill(g.pushedBy, none)
	g.cost = 0
	for v, i := range d.plan {
		c := &g.choices[i]
		if int(c.last) == v {
			g.addOption(u, c)
			g.addOutput(d, u, c)
			continue
		}
		for _, edge := range g.Operators[v].Out {
			raise(&g.finishMs[g.Edges[edge].Reader], g.finishMs[v])
		}
	}
	rows := g.rows
	u[len(u)-1] = g.cost
	for r := range g.memoryRows {
		u[r] *= rows[r].factor
		raise(&g.peaks[utilizationCeiling], u[r])
	}
	for r, base := range g.bases[:g.peak] {
		u[r] -= base
	}
}

func (g *gauge) addOption(u usage, c *choice) {
	g.cost += c.cost
	u[c.target] += c.cpu
	u[g.memoryRows+c.target] += c.memory
	u[g.totalRow(model.CPU)] += c.cpu
	u[g.totalRow(model.Memory)] += c.memory
	u[g.totalRow(model.Money)] += c.money
	u[g.totalRow(model.Error)] += c.error
	u[g.latencyOf(c.last)] = c.latency
	g.finishMs[c.last] += c.latency
	raise(&g.peaks[latencyCeiling], g.finishMs[c.last])
	for _, draw := range c.draws {
		u[draw.row] += draw.amount
	}
	for _, l := range c.loads {
		raise(&g.peaks[l.ceiling], l.amount)
		if above := l.amount - g.node.intervals[l.ceiling].low; above > 0 {
			for _, row := range g.slots[l.slot].rows {
				u[row] = above
			}
		}
	}
}

func (g *gauge) addOutput(d *draft, u usage, c *choice) {
	routes, mbPerSec := g.Fabric.From(c.target), g.outlets[c.outlet].mbPerSec
	for _, edge := range g.Operators[c.last].Out {
		r := d.served[edge]
		in := &g.inlets[r]
		u[g.delayOf(edge)] = routes[in.target].DelayMs
		raise(&g.finishMs[g.Edges[edge].Reader], g.finishMs[c.last]+routes[in.target].DelayMs)
		if in.target == c.target {
			continue
		}
		if in.pull || g.isWide(c.last) {
			g.addStream(u, c.target, in.target, mbPerSec*g.portion[r])
		} else if g.pushedBy[in.target] != c.last {
			g.pushedBy[in.target] = c.last
			g.addStream(u, c.target, in.target, mbPerSec)
		}
	}
	for _, target := range g.prepaid[c.last] {
		if target != c.target && routes[target].End != none {
			g.addStream(u, c.target, target, mbPerSec)
		}
	}
}

func (g *gauge) addStream(u usage, from, to int32, mbPerSec float64) {
	route := &g.Fabric.From(from)[to]
	sending, receiving := mbPerSec*g.Targets[from].HandoffCPU, mbPerSec*g.Targets[to].HandoffCPU
	cpu, network, money := sending+receiving, mbPerSec*route.Hops, mbPerSec*route.Money
	u[from] += sending
	u[to] += receiving
	u[g.totalRow(model.CPU)] += cpu
	u[g.totalRow(model.Network)] += network
	u[g.totalRow(model.Money)] += money
	g.Fabric.Carry(u[g.channelRows:], route, mbPerSec)
	g.cost += g.Weights[model.CPU]*cpu + g.Weights[model.Network]*network + g.Weights[model.Money]*money
}
