package exact

import (
	"math"
	"slices"
	"sync"

	"github.com/weir/weir/internal/search/anneal"
	"github.com/weir/weir/internal/search/minplus"
	"github.com/weir/weir/internal/search/model"
)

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
	bands   []band   // likewise
	wires   []wire   // by edge

	firstOutlet []int32   // by operator, and one more
	shares      []float64 // by inlet
	// strains has each route's delay, and as its cost the utilization that one MB/s puts on its narrowest link.
	strains               minplus.Table
	routeEnds             [][lanes]int32 // for each of those tiles: [model.Route.End], or any step if there is no route
	mostStrain, mostShare float64
	// inputDeadlines gives, by cover and input, when the input must arrive for the
	// sake of deadlines inside the cover. It is nil for a cover that has none.
	inputDeadlines [][]float64
	arcWords       int
	menu           func() *anneal.Menu // built when it is first needed
	worstCost      float64             // above the cost of any plan
}

// A choice is an option with its place in the formulation.
type choice struct {
	target, outlet int32
	cover, last    int32
	cost           float64 // weighted, except for what ceilings pay
	cpu, memory    float64
	money, error   float64 // money includes summed resources
	latency        float64
	special        bool    // see [space.markSpecial]
	inlets         []int32 // for each of the cover's inputs
	draws          []draw
	loads          []load
}

// newSpace formulates m. It fails if the arcs of one node would take more than mostWords.
func newSpace(m *model.Model, mostWords int64) (*space, error) {
	m = hang(m)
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
	sp.numberOutlets()
	if !sp.numberInlets(min(mostWords, math.MaxInt32)) {
		return nil, ErrTooLarge
	}
	sp.markSpecial()
	sp.tabulateRoutes()
	sp.findInputDeadlines()
	sp.boundWorstCase()
	sp.menu = sync.OnceValue(func() *anneal.Menu { return anneal.NewMenu(m, sp.useful) })
	return sp, nil
}

// noInlet stands in for an input that an option lacks. It costs nothing.
func (sp *space) noInlet() int32 { return int32(len(sp.inlets)) }

// markSpecial finds the choices that a [term] cannot describe alone.
func (sp *space) markSpecial() {
	moneyPriced, errorPriced := sp.Limits[model.Money] < infinity(), sp.Limits[model.Error] < infinity()
	for _, i := range sp.useful {
		c := &sp.choices[i]
		c.special = len(c.inlets) > len(term{}.inlets) || len(c.draws) > 0 || moneyPriced && c.money > 0 || errorPriced && c.error > 0 ||
			len(c.loads) > 0 && c.loads[len(c.loads)-1].ceiling != utilizationCeiling
	}
}

// fitsAlone reports whether an option meets the limits with no other beside it.
func (sp *space) fitsAlone(i int32) bool {
	option := &sp.Options[i]
	for _, use := range option.Uses {
		if use.Amount > model.Allowance(sp.Resources[use.Resource].Capacity) {
			return false
		}
	}
	target, busiest := &sp.Targets[option.Target], model.Allowance(sp.Limits[model.Utilization])
	return option.Utilization <= busiest && option.CPU/target.CPU <= busiest &&
		option.MemoryMB <= model.Allowance(target.MemoryMB) && option.Error <= model.Allowance(sp.Limits[model.Error])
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
		raise(&sp.mostShare, share)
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
