package excerpt

import (
	"math"
	"slices"

	"github.com/weir/weir/internal/search/model"
)

const none = -1

// A Request says what to cut out. No line may rise above its limit, or above its load if that is higher.
// Latency keeps its weight, but utilization is only held to its level.
type Request struct {
	// Free marks the operators to place, which must make up whole covers of the plan.
	Free []bool
	// Choices are the options that they may have, their own among them.
	Choices []int32
	// Relieve is a line that must fall by Relief, if that is not 0.
	Relieve Line
	Relief  float64
}

// An Excerpt is the problem of placing the free operators. Its capacities and limits are what the rest
// leave over. Stubs stand for the fixed operators that feed or read the free ones, and carry the
// time that passes before and after them. Its costs differ from the whole plan's by a constant.
type Excerpt struct {
	*model.Model
	Start   model.Plan // the plan's own choice, or nil if that is ruled out
	sources []int32    // by option: the whole problem's, or none for a stub
}

// Paste returns a copy of the whole plan with one of the excerpt's put in.
func (e Excerpt) Paste(whole *model.Model, plan, part model.Plan) model.Plan {
	plan = slices.Clone(plan)
	for _, i := range part {
		if source := e.sources[i]; source != none {
			whole.Choose(plan, source)
		}
	}
	return plan
}

// A Cutter makes excerpts of the plan on its sheet.
type Cutter struct {
	*Sheet
	Request
	background          [kinds][]float64
	tail, due, released []float64 // by fixed operator; see [Cutter.findTimes]

	sub                                   *model.Model
	options                               []model.Option // the memory of the last excerpt's
	sources, targets                      []int32
	operatorAs, edgeAs, targetAs, coverAs []int32 // the excerpt's numbers, or none
	stepAs, channelAs                     []int32
}

// NewCutter returns a cutter for m's plans.
func NewCutter(m *model.Model) *Cutter {
	n := len(m.Operators)
	return &Cutter{
		Sheet: NewSheet(m), tail: make([]float64, n), due: make([]float64, n), released: make([]float64, n),
		operatorAs: make([]int32, n), edgeAs: make([]int32, len(m.Edges)), targetAs: make([]int32, len(m.Targets)),
		coverAs: make([]int32, len(m.Covers)), stepAs: make([]int32, len(m.Fabric.Steps)), channelAs: make([]int32, 2*len(m.Fabric.Links)),
	}
}

// Cut returns an excerpt, which is valid until the next.
func (c *Cutter) Cut(r Request) Excerpt {
	c.Request, c.sources, c.targets = r, c.sources[:0], c.targets[:0]
	c.sub = &model.Model{Weights: c.Weights, Options: c.options[:0]}
	for _, numbers := range [][]int32{c.operatorAs, c.targetAs, c.coverAs} {
		for i := range numbers {
			numbers[i] = none
		}
	}
	c.findBackground()
	floorMs := c.findTimes()
	for _, add := range []func(int32){c.addFree, c.addReaders} {
		for v, free := range r.Free {
			if free {
				add(int32(v))
			}
		}
	}
	for _, i := range r.Choices {
		if o := &c.Options[i]; o.Utilization <= model.Allowance(c.Limits[Busy][o.Last]) || c.Plan[o.Last] == i && r.Relieve.Kind != Busy {
			c.addOption(i)
		}
	}
	c.addFloors(floorMs)
	c.addCapacities()
	c.options = c.sub.Options
	return Excerpt{c.sub, c.start(), c.sources}
}

func (c *Cutter) start() model.Plan {
	start := slices.Repeat(model.Plan{none}, len(c.sub.Operators))
	for i, source := range c.sources {
		if source == none || c.Plan[c.Options[source].Last] == source {
			c.sub.Choose(start, int32(i))
		}
	}
	if slices.Contains(start, none) {
		return nil
	}
	return start
}

func (c *Cutter) addOperator(deadlineMs float64) int32 {
	c.sub.Operators = append(c.sub.Operators, model.Operator{DeadlineMs: max(0, deadlineMs)})
	return int32(len(c.sub.Operators) - 1)
}

func (c *Cutter) addEdge(edge, producer, reader int32) {
	m := c.sub
	c.edgeAs[edge] = int32(len(m.Edges))
	m.Edges = append(m.Edges, model.Edge{Producer: producer, Reader: reader, Count: c.Edges[edge].Count})
	m.Operators[producer].Out = append(m.Operators[producer].Out, c.edgeAs[edge])
	m.Operators[reader].In = append(m.Operators[reader].In, c.edgeAs[edge])
}

// addFree adds a free operator, after a stub for each fixed input.
func (c *Cutter) addFree(v int32) {
	op := &c.Operators[v]
	for _, edge := range op.In {
		if p := c.Edges[edge].Producer; c.operatorAs[p] == none {
			o := &c.Options[c.Plan[p]]
			c.operatorAs[p] = c.addOperator(math.Inf(1))
			c.addStub(c.operatorAs[p], model.Option{Target: o.Target, Emits: o.Emits, OutputMBPerSec: o.OutputMBPerSec, LatencyMs: min(c.released[p], math.MaxFloat32)})
		}
	}
	c.operatorAs[v] = c.addOperator(c.allowed(Line{Finish, v}))
	for _, edge := range op.In {
		c.addEdge(edge, c.operatorAs[c.Edges[edge].Producer], c.operatorAs[v])
	}
}

// addReaders adds a stub for each fixed reader of a free operator.
func (c *Cutter) addReaders(v int32) {
	for _, edge := range c.Operators[v].Out {
		if reader := c.Edges[edge].Reader; !c.Free[reader] {
			o, latency := &c.Options[c.Plan[reader]], c.tail[reader]
			if o.Last == reader {
				latency += o.LatencyMs
			}
			stub := c.addOperator(c.due[reader] + c.tail[reader])
			c.addEdge(edge, c.operatorAs[v], stub)
			c.addStub(stub, model.Option{Target: o.Target, LatencyMs: latency, Intakes: []model.Intake{c.intake(edge)}})
		}
	}
}

// addFloors adds a stub that holds up latency and the shared resources, as the background does.
func (c *Cutter) addFloors(latencyMs float64) {
	o := model.Option{Target: c.Options[c.Choices[0]].Target, LatencyMs: latencyMs}
	for r, resource := range c.Resources {
		if used := c.background[Resource][r]; resource.Shared && used > 0 {
			o.Uses = append(o.Uses, model.Use{Resource: int32(r), Amount: used})
		}
	}
	c.addStub(c.addOperator(math.Inf(1)), o)
}

// addStub gives an operator of the excerpt its only option, whose target is the whole problem's.
func (c *Cutter) addStub(v int32, o model.Option) {
	m := c.sub
	o.Cover, o.Last, o.Target = int32(len(m.Covers)), v, c.target(o.Target)
	m.Covers = append(m.Covers, model.Cover{Operators: []int32{v}, Last: v, Inputs: m.Operators[v].In})
	m.Options, c.sources = append(m.Options, o), append(c.sources, none)
}

func (c *Cutter) target(t int32) int32 {
	if c.targetAs[t] == none {
		c.targetAs[t], c.targets = int32(len(c.targets)), append(c.targets, t)
	}
	return c.targetAs[t]
}

func (c *Cutter) addOption(i int32) {
	m := c.sub
	m.Options, c.sources = append(m.Options, c.Options[i]), append(c.sources, i)
	o := &m.Options[len(m.Options)-1]
	cover := &c.Covers[o.Cover]
	if c.coverAs[o.Cover] == none {
		c.coverAs[o.Cover] = int32(len(m.Covers))
		m.Covers = append(m.Covers, model.Cover{
			Operators: renumbered(cover.Operators, c.operatorAs), Last: c.operatorAs[o.Last], Inputs: renumbered(cover.Inputs, c.edgeAs),
		})
	}
	for k, edge := range cover.Inputs {
		if p := c.Edges[edge].Producer; !c.Free[p] && !o.Intakes[k].Pull && c.pushesAnyway(p, o.Target) {
			o.Intakes = slices.Clone(o.Intakes)
			o.Intakes[k].Pull, o.Intakes[k].Share = true, 0 // the background has paid for it
		}
	}
	o.Cover, o.Last, o.Target, o.Utilization = c.coverAs[o.Cover], c.operatorAs[o.Last], c.target(o.Target), 0
}

func renumbered(indices, as []int32) []int32 {
	numbers := make([]int32, len(indices))
	for k, i := range indices {
		numbers[k] = as[i]
	}
	return numbers
}

// addCapacities gives the excerpt what the background leaves of everything. Utilization 1 uses all of that.
func (c *Cutter) addCapacities() {
	const least = 1e-30 // these capacities are divided by
	m := c.sub
	m.Weights[model.Utilization], m.Limits[model.Utilization], m.Limits[model.Latency] = 0, 1, math.Inf(1)
	for objective := int32(model.CPU); objective < model.Objectives; objective++ {
		m.Limits[objective] = c.left(Total, objective)
	}
	for _, t := range c.targets {
		target := c.Targets[t]
		target.CPU, target.MemoryMB = max(c.left(Cores, t), 1e-9*target.CPU, least), c.left(Memory, t)
		m.Targets = append(m.Targets, target)
	}
	for r, resource := range c.Resources {
		if !resource.Shared {
			resource.Capacity = c.left(Resource, int32(r))
		}
		m.Resources = append(m.Resources, resource)
	}
	m.Fabric = c.Fabric.Among(c.targets, c.stepAs, c.channelAs, func(channel int32) float64 {
		return max(c.left(Channel, channel), 1e-9*c.Capacity(Line{Channel, channel}), least)
	})
}
