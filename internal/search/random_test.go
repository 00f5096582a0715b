package search_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/weir/weir/internal/search"
)

var allObjectives = []search.Objective{
	search.Utilization, search.Latency, search.CPU, search.Memory, search.Network, search.Money, search.Error,
}

// A generator makes a random problem. Each problem has its own mix of features,
// so that none of them always hides behind another.
type generator struct {
	*rand.Rand
	problem *search.Problem

	coarse                         bool    // few distinct numbers, so many ties
	magnitude                      float64 // of work and volume
	hub, forms, pulls, fusions     bool
	optionsEach, operators, places int
}

// randomProblem returns a problem with about the given number of plans.
func randomProblem(seed uint64, maxOperators int, plans float64) *search.Problem {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0)), problem: &search.Problem{Name: fmt.Sprint("seed ", seed)}, magnitude: 1}
	g.coarse, g.hub, g.forms, g.pulls, g.fusions = g.chance(0.4), g.chance(0.25), g.chance(0.3), g.chance(0.4), g.chance(0.7)
	if g.chance(0.2) {
		g.magnitude = 1e-8
	}
	g.operators, g.places = 1+max(g.IntN(maxOperators), g.IntN(maxOperators)), 1+g.IntN(5)
	g.optionsEach = min(12, max(2, int(math.Pow(plans, 1/float64(g.operators)))))
	g.addOperators()
	g.addNetwork()
	g.addResources()
	for v := range g.operators {
		for range g.optionsEach {
			g.addOption([]int{v})
		}
		if cover := g.fusion(v); g.fusions && len(cover) > 1 {
			for range 1 + g.IntN(g.optionsEach) {
				g.addOption(cover)
			}
		}
	}
	options := g.problem.Options
	g.Shuffle(len(options), func(i, j int) { options[i], options[j] = options[j], options[i] })
	g.addWeights()
	g.addLimits()
	return g.problem
}

func (g *generator) chance(p float64) bool { return g.Float64() < p }

func (g *generator) upTo(most float64) float64 {
	if g.coarse {
		return most * float64(g.IntN(3)) / 2
	}
	return most * g.Float64()
}

func operatorName(v int) string { return fmt.Sprint("op", v) }

func (g *generator) addOperators() {
	for v := range g.operators {
		op := search.Operator{Name: operatorName(v)}
		if g.hub && v > 0 && g.chance(0.9) {
			op.Inputs = append(op.Inputs, operatorName(0))
		}
		for range []int{0, 1, 1, 1, 1, 2, 2, 4}[g.IntN(8)] * min(v, 1) {
			op.Inputs = append(op.Inputs, operatorName(max(g.IntN(v), g.IntN(v))))
		}
		g.problem.Operators = append(g.problem.Operators, op)
	}
}

func (g *generator) addNetwork() {
	sites := 1 + g.IntN(4)
	site := func(i int) string { return fmt.Sprint("site", i) }
	for t := range g.places {
		g.problem.Targets = append(g.problem.Targets, search.Target{
			Name: fmt.Sprint("target", t), Site: site(g.IntN(sites)),
			CPU: float64(g.operators) * (0.4 + g.upTo(1)), MemoryMB: 1e12,
			HandoffMs: g.upTo(4), HandoffCPU: g.upTo(0.04),
		})
	}
	link := func(a, b int) {
		g.problem.Links = append(g.problem.Links, search.Link{
			A: site(a), B: site(b), LatencyMs: g.upTo(20), BandwidthMBPerSec: 8 + g.upTo(40), Money: g.upTo(0.1),
		})
	}
	for b := 1; b < sites; b++ {
		if g.chance(0.9) {
			link(g.IntN(b), b)
		}
	}
	for range g.IntN(4) {
		link(g.IntN(sites+1), g.IntN(sites+1)) // the extra site only relays
	}
}

func (g *generator) addResources() {
	for r := range max(0, g.IntN(6)-2) {
		g.problem.Resources = append(g.problem.Resources, search.Resource{
			Name: fmt.Sprint("resource", r), Shared: g.chance(0.6),
			Money: g.upTo(0.5) * g.magnitude, Weight: g.upTo(0.3) * float64(g.IntN(2)),
		})
	}
}

// fusion grows a cover backward from an operator, over inputs that nothing else reads.
func (g *generator) fusion(last int) []int {
	cover := []int{last}
	for v := last - 1; v >= 0; v-- {
		inside, outside := 0, 0
		for reader, op := range g.problem.Operators {
			switch {
			case !slices.Contains(op.Inputs, operatorName(v)):
			case slices.Contains(cover, reader):
				inside++
			default:
				outside++
			}
		}
		if inside > 0 && outside == 0 && g.chance(0.8) {
			cover = slices.Insert(cover, 0, v)
		}
	}
	return cover
}

func (g *generator) addOption(cover []int) {
	p, size := g.problem, float64(len(cover))
	option := search.Option{
		Target: p.Targets[g.IntN(g.places)].Name, Parallelism: 1 + g.IntN(3),
		Utilization: g.upTo(1.05) * g.magnitude, LatencyMs: g.upTo(10 * size),
		CPU: g.upTo(size) * g.magnitude, MemoryMB: g.upTo(100 * size), Money: g.upTo(size) * g.magnitude,
		OutputMBPerSec: g.upTo(10) * g.magnitude,
		Pulls:          map[string]float64{}, Accepts: map[string]string{}, Uses: map[string]float64{},
	}
	if g.chance(0.2) {
		option.Error = g.upTo(0.1)
	}
	sketched := func(name string) bool { return g.forms && name[len(name)-1]%3 == 0 && g.chance(0.4) }
	for _, v := range cover {
		option.Covers = append(option.Covers, operatorName(v))
		for _, input := range p.Operators[v].Inputs {
			if g.pulls && g.chance(0.3) {
				option.Pulls[input] = g.upTo(1)
			}
			if sketched(input) {
				option.Accepts[input] = "sketch"
			}
		}
	}
	if sketched(option.Covers[len(cover)-1]) {
		option.Emits = "sketch"
	}
	for _, resource := range p.Resources {
		if g.chance(0.4) {
			option.Uses[resource.Name] = g.upTo(4)
		}
	}
	p.Options = append(p.Options, option)
}

func (g *generator) addWeights() {
	typical := map[search.Objective]float64{
		search.Utilization: 0.2 * g.magnitude, search.Latency: 10, search.CPU: g.magnitude, search.Memory: 100,
		search.Network: 5 * g.magnitude, search.Money: g.magnitude, search.Error: 0.1,
	}
	g.problem.Weights = map[search.Objective]float64{}
	minor := []float64{0, 1e-3, 1}[g.IntN(3)]
	for _, objective := range allObjectives {
		if g.chance(0.6) {
			g.problem.Weights[objective] = minor * g.upTo(1) / typical[objective]
		}
	}
	if main := allObjectives[g.IntN(len(allObjectives))]; g.chance(0.95) {
		g.problem.Weights[main] = 1 / typical[main]
	}
}

// addLimits sets limits near what some plan uses, so that they bind and sometimes cannot be met.
func (g *generator) addLimits() {
	p := g.problem
	near := func(value float64) float64 { return value * []float64{0.6, 0.8, 0.9, 1, 1, 1.2}[g.IntN(6)] }
	score := g.anyScore()
	p.Limits = map[search.Objective]float64{}
	for _, objective := range allObjectives {
		if value, ok := score.Objectives[objective]; ok && g.chance(0.2) {
			p.Limits[objective] = near(value)
		}
	}
	if g.chance(0.15) {
		p.Limits[search.Utilization] = []float64{1.5, 1e12}[g.IntN(2)]
	}
	for v := range p.Operators {
		if g.chance(0.05) {
			p.Operators[v].DeadlineMs = new(near(10 + 8*float64(v)))
		}
	}
	for t := range p.Targets {
		if g.chance(0.25) {
			p.Targets[t].MemoryMB = near(50 * float64(g.operators) / float64(g.places))
		}
	}
	for r := range p.Resources {
		if g.chance(0.4) {
			p.Resources[r].Capacity = new(near(3))
		}
	}
}

// anyScore scores a random plan of single operators, or returns nothing if it finds no valid one.
func (g *generator) anyScore() search.Score {
	for range 3 {
		plan := make([]int, g.operators)
		for _, i := range g.Perm(len(g.problem.Options)) {
			if covers := g.problem.Options[i].Covers; len(covers) == 1 {
				plan[slices.IndexFunc(g.problem.Operators, func(op search.Operator) bool { return op.Name == covers[0] })] = i
			}
		}
		if score, err := g.problem.Score(plan); err == nil {
			return score
		}
	}
	return search.Score{}
}

// distort scales some of a problem's numbers by up to the whole range that is allowed.
func distort(p *search.Problem, seed uint64) {
	random := rand.New(rand.NewPCG(seed, 1))
	rate, digits := random.Float64()/3, []float64{4, 12, 30, 320}[random.IntN(4)]
	scale := func(least float64, numbers ...*float64) {
		for _, x := range numbers {
			if random.Float64() < rate {
				*x = min(max(*x*math.Pow(10, min(30, digits*(2*random.Float64()-1))), least), search.MaxNumber)
			}
		}
	}
	for i := range p.Options {
		o := &p.Options[i]
		scale(0, &o.Utilization, &o.LatencyMs, &o.CPU, &o.MemoryMB, &o.Money, &o.OutputMBPerSec, &o.Error)
	}
	for i := range p.Targets {
		scale(0, &p.Targets[i].HandoffMs, &p.Targets[i].HandoffCPU)
		scale(1/search.MaxNumber, &p.Targets[i].CPU)
	}
	for i := range p.Links {
		scale(0, &p.Links[i].LatencyMs, &p.Links[i].Money)
		scale(1/search.MaxNumber, &p.Links[i].BandwidthMBPerSec)
	}
	for i := range p.Resources {
		scale(0, &p.Resources[i].Money, &p.Resources[i].Weight)
	}
	for _, objective := range allObjectives {
		weight := p.Weights[objective]
		scale(0, &weight)
		p.Weights[objective] = weight
	}
}
