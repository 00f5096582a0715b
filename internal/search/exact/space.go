package exact

import (
	"math"
	"slices"

	"github.com/weir/weir/internal/search/model"
)

// maxArcWords caps a node's arcs at 128 MiB.
const maxArcWords = 16 << 20

// A space is the problem as the search formulates it. It never changes once built.
//
// An option takes its inputs through inlets and gives its output through an outlet.
// These hold all that the other end of an edge can tell about the option, so edges
// are priced between them, on arcs, rather than between every pair of options.
type space struct {
	*model.Model
	formulation
	choices []choice // by option
	useful  []int32  // the options worth trying, in the order of their last operators
	outlets []outlet // in the order of their operators
	inlets  []inlet  // in the order of their edges
	wires   []wire   // by edge
	// inputDeadlines gives, by cover and input, when the input must arrive for the
	// sake of deadlines inside the cover. It is nil for a cover that has none.
	inputDeadlines [][]float64
	arcWords       int
	worstCost      float64 // above the cost of any plan
}

// A choice is an option with its place in the formulation.
type choice struct {
	target, outlet int32
	cover, last    int32
	cost           float64 // weighted, except for what ceilings pay
	cpu, memory    float64
	money, error   float64 // money includes summed resources
	latency        float64
	inlets         []int32 // for each of the cover's inputs
	draws          []draw
	loads          []load
}

type outlet struct {
	target, form int32
	mbPerSec     float64
}

type inlet struct {
	edge, target, form int32
	pull               bool
	share              float64 // of the output, over all the streams that a pull opens
}

// A wire locates an edge's arcs in [node.arcs]: for each outlet of the producer,
// a run of words with a bit for each inlet of the edge.
type wire struct {
	firstInlet, endInlet int32
	firstOutlet          int32
	offset, words        int32
}

func newSpace(m *model.Model) (*space, error) {
	sp := &space{Model: m, choices: make([]choice, len(m.Options)), wires: make([]wire, len(m.Edges))}
	endingAt := m.EndingAt()
	sp.formulate()
	sp.useful = make([]int32, 0, len(m.Options))
	dominance := newDominance(sp)
	for _, options := range endingAt {
		options = slices.DeleteFunc(options, func(i int32) bool { return !sp.fitsAlone(i) })
		for _, i := range options {
			sp.choices[i] = sp.newChoice(&m.Options[i])
		}
		sp.useful = dominance.appendBest(sp.useful, options)
	}
	sp.addLoads()
	outletCounts := sp.numberOutlets()
	sp.numberInlets()
	sp.findInputDeadlines()
	sp.boundWorstCase()
	return sp, sp.layOutArcs(outletCounts)
}

// fitsAlone reports whether an option meets the limits that no row enforces.
func (sp *space) fitsAlone(i int32) bool {
	option := &sp.Options[i]
	for _, use := range option.Uses {
		if use.Amount > model.Allowance(sp.Resources[use.Resource].Capacity) {
			return false
		}
	}
	return option.Utilization <= model.Allowance(sp.Limits[model.Utilization])
}

func (sp *space) newChoice(o *model.Option) choice {
	c := choice{
		target: o.Target, cover: o.Cover, last: o.Last,
		cpu: o.CPU, memory: o.MemoryMB, money: o.Money, error: o.Error, latency: o.LatencyMs,
	}
	for _, use := range o.Uses {
		if resource := &sp.Resources[use.Resource]; !resource.Shared {
			c.money += use.Amount * resource.Money
			c.cost += use.Amount * resource.Weight
			if row := sp.resourceRows[use.Resource]; row != none {
				c.draws = append(c.draws, draw{row, use.Amount})
			}
		}
	}
	w := &sp.Weights
	c.cost += w[model.CPU]*c.cpu + w[model.Memory]*c.memory + w[model.Money]*c.money + w[model.Error]*c.error
	return c
}

// numberOutlets gives each useful option its outlet, and returns how many each operator has.
func (sp *space) numberOutlets() []int32 {
	counts := make([]int32, len(sp.Operators))
	distinct := newNumbering[outlet](len(sp.Targets))
	for _, i := range sp.useful {
		option := &sp.Options[i]
		if counts[option.Last] == 0 {
			distinct.startGroup()
			for _, edge := range sp.Operators[option.Last].Out {
				sp.wires[edge].firstOutlet = distinct.groupStart
			}
		}
		sp.choices[i].outlet = distinct.number(outlet{option.Target, option.Emits, option.OutputMBPerSec}, option.Target)
		counts[option.Last] = int32(len(distinct.values)) - distinct.groupStart
	}
	sp.outlets = distinct.values
	return counts
}

// numberInlets gives each useful option its inlets.
func (sp *space) numberInlets() {
	type entry struct{ cover, input int32 }
	entries, total := make([][]entry, len(sp.Edges)), 0
	byCover := sp.usefulByCover()
	for c, cover := range sp.Covers {
		total += len(cover.Inputs) * len(byCover[c])
		for input, edge := range cover.Inputs {
			entries[edge] = append(entries[edge], entry{int32(c), int32(input)})
		}
	}
	spare := make([]int32, total)
	for _, i := range sp.useful {
		n := len(sp.Options[i].Intakes)
		sp.choices[i].inlets, spare = spare[:n], spare[n:]
	}
	distinct := newNumbering[inlet](len(sp.Targets))
	for edge := range int32(len(sp.Edges)) {
		distinct.startGroup()
		for _, e := range entries[edge] {
			for _, i := range byCover[e.cover] {
				in := sp.newInlet(edge, sp.Options[i].Target, sp.Options[i].Intakes[e.input])
				sp.choices[i].inlets[e.input] = distinct.number(in, in.target)
			}
		}
		sp.wires[edge].firstInlet, sp.wires[edge].endInlet = distinct.groupStart, int32(len(distinct.values))
	}
	sp.inlets = distinct.values
}

func (sp *space) newInlet(edge, target int32, intake model.Intake) inlet {
	in := inlet{edge: edge, target: target, form: intake.Form, pull: intake.Pull, share: intake.Share}
	if in.pull {
		in.share *= float64(sp.Edges[edge].Count)
	}
	return in
}

func (sp *space) usefulByCover() [][]int32 {
	counts := make([]int, len(sp.Covers))
	for _, i := range sp.useful {
		counts[sp.choices[i].cover]++
	}
	lists, spare := make([][]int32, len(counts)), make([]int32, len(sp.useful))
	for c, n := range counts {
		lists[c], spare = spare[:0:n], spare[n:]
	}
	for _, i := range sp.useful {
		c := sp.choices[i].cover
		lists[c] = append(lists[c], i)
	}
	return lists
}

func (sp *space) layOutArcs(outletCounts []int32) error {
	for e := range sp.wires {
		w := &sp.wires[e]
		w.offset, w.words = int32(sp.arcWords), (w.endInlet-w.firstInlet+63)/64
		if sp.arcWords += int(w.words) * int(outletCounts[sp.Edges[e].Producer]); sp.arcWords > maxArcWords {
			return ErrTooLarge
		}
	}
	return nil
}

func (sp *space) findInputDeadlines() {
	sp.inputDeadlines = make([][]float64, len(sp.Covers))
	for c, cover := range sp.Covers {
		timed := func(v int32) bool { return v != cover.Last && sp.deadlines[v] < unlimited }
		if !slices.ContainsFunc(cover.Operators, timed) {
			continue
		}
		// Operators before the last take no time, so each is due when its readers are.
		due := map[int32]float64{cover.Last: unlimited}
		for _, v := range slices.Backward(slices.Sorted(slices.Values(cover.Operators))[:len(cover.Operators)-1]) {
			due[v] = sp.deadlines[v]
			for _, edge := range sp.Operators[v].Out {
				due[v] = min(due[v], due[sp.Edges[edge].Reader])
			}
		}
		for _, edge := range cover.Inputs {
			sp.inputDeadlines[c] = append(sp.inputDeadlines[c], due[sp.Edges[edge].Reader])
		}
	}
}

// boundWorstCase finds a cost and a latency that no plan reaches. A node whose
// bound passes that cost is infeasible.
func (sp *space) boundWorstCase() {
	delayMs, costPerMB := sp.worstTransfer()
	worst := make([]struct{ cost, latency, mbPerSec float64 }, len(sp.Operators))
	for _, i := range sp.useful {
		c := &sp.choices[i]
		raise(&worst[c.last].cost, c.cost)
		raise(&worst[c.last].latency, c.latency)
		raise(&worst[c.last].mbPerSec, sp.outlets[c.outlet].mbPerSec)
	}
	cost, latency := 0.0, 0.0
	for _, w := range worst {
		cost, latency = cost+w.cost, latency+w.latency+delayMs
	}
	for e, w := range sp.wires {
		share := 0.0
		for _, in := range sp.inlets[w.firstInlet:w.endInlet] {
			raise(&share, in.share)
		}
		cost += share * worst[sp.Edges[e].Producer].mbPerSec * costPerMB
	}
	if c := &sp.ceilings[latencyCeiling]; c.weight > 0 {
		lower(&c.limit, 2*latency)
	}
	for _, c := range sp.ceilings {
		cost += c.weight * c.limit
	}
	if sp.worstCost = 2 * cost; cost == 0 {
		sp.worstCost = 1
	}
}

func (sp *space) worstTransfer() (delayMs, costPerMB float64) {
	w := &sp.Weights
	for from, sender := range sp.Targets {
		for to, route := range sp.Fabric.From(int32(from)) {
			if !math.IsInf(route.DelayMs, 1) {
				handoff := sender.HandoffCPU + sp.Targets[to].HandoffCPU
				raise(&delayMs, route.DelayMs)
				raise(&costPerMB, w[model.CPU]*handoff+w[model.Network]*route.Hops+w[model.Money]*route.Money)
			}
		}
	}
	return delayMs, costPerMB
}
