package estimate

import (
	"math"
	"slices"
	"strings"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/network"
	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/sample"
	"github.com/weir/weir/internal/search"
	"github.com/weir/weir/internal/workflow"
)

const (
	// longestChain bounds the operators in one option.
	longestChain = 8
	megabyte     = 1e6
	// ample stands for the memory of a platform that states none, in MB.
	ample = 1e12
)

// A Space is every way to run a workflow.
type Space struct {
	// Problem has no weights or limits yet. Its options share their lists and maps: copy one before changing it.
	Problem *search.Problem
	// SourceRowsPerSec is the rate planned for, over all sources.
	SourceRowsPerSec float64

	flows   *flows
	fences  fences
	choices []placed // by option
}

// A choice is a chain of operators on one kind of machine. Wherever such a machine is, the choice takes the same.
type choice struct {
	ways        []*way
	platform    workflow.PlatformType
	cores       float64
	parallelism int
	sites       fence // where its pins and its rows allow it
	option      search.Option
}

// A placed choice is one option.
type placed struct {
	*choice
	target *network.Target
}

// A machine is what the choices on a target depend on.
type machine struct {
	platform string
	cores    float64
}

// Options lists the options of each operator, alone and in every chain that it can be
// part of, on every target, implementation and parallelism that its pins allow.
// It fails if an operator has none.
func Options(w *workflow.Workflow, statistics sample.Statistics) (*Space, error) {
	nodes, targets := w.Nodes(), w.Network.Targets()
	s := &Space{Problem: emptyProblem(w, nodes), flows: newFlows(w, statistics, nodes), fences: newFences(nodes)}
	for _, n := range nodes {
		s.SourceRowsPerSec += s.flows.read[n].RowsPerSec
	}
	if w.Priced() {
		s.listPriced(nodes, targets)
	} else {
		s.list(nodes, targets)
	}
	runs := map[*workflow.Node]bool{}
	for _, c := range s.choices {
		runs[c.ways[len(c.ways)-1].node] = true
	}
	for _, n := range nodes {
		if !runs[n] {
			return nil, diag.Errorf(n.Pos, "operator %q can run nowhere: %s", n.Name, s.whyNowhere(n))
		}
	}
	s.Problem.Options = make([]search.Option, len(s.choices))
	var last *network.Target
	var name string
	for i, c := range s.choices {
		if c.target != last {
			last, name = c.target, c.target.Name()
		}
		o := &s.Problem.Options[i]
		*o = c.option
		o.Target, o.Money = name, o.Money+o.CPU*c.target.Price
	}
	return s, nil
}

// list works out the choices on each kind of machine once, however many targets have one.
func (s *Space) list(nodes []*workflow.Node, targets []network.Target) {
	choices := map[machine][]*choice{}
	for i, target := range targets {
		m := machine{target.Type, math.Ceil(target.Cores)}
		if _, known := choices[m]; !known {
			choices[m] = s.choicesOn(m, nodes)
		}
		for _, c := range choices[m] {
			if c.sites.allows(target.Site) {
				s.choices = append(s.choices, placed{c, &targets[i]})
			}
		}
	}
}

// A lister gathers the choices on one machine.
type lister struct {
	*Space
	ways    map[*workflow.Node][]way
	readers map[*workflow.Node]int
	found   []*choice
}

func (s *Space) choicesOn(m machine, nodes []*workflow.Node) []*choice {
	l := lister{Space: s, ways: map[*workflow.Node][]way{}, readers: map[*workflow.Node]int{}}
	empty := choice{platform: s.flows.workflow.Dictionary.Platform(m.platform), cores: m.cores}
	for _, n := range nodes {
		l.ways[n] = s.flows.ways(n, empty.platform)
		for _, in := range n.Inputs {
			l.readers[in.Node]++
		}
	}
	for _, n := range nodes {
		l.extend(empty, n)
	}
	return l.found
}

func emptyProblem(w *workflow.Workflow, nodes []*workflow.Node) *search.Problem {
	p := &search.Problem{Version: 1, Name: w.Name}
	for _, n := range nodes {
		op := search.Operator{Name: n.Name, Inputs: []string{}}
		for _, in := range n.Inputs {
			op.Inputs = append(op.Inputs, in.Node.Name)
		}
		p.Operators = append(p.Operators, op)
	}
	for _, t := range w.Network.Targets() {
		platform := w.Dictionary.Platform(t.Type)
		target := search.Target{Name: t.Name(), Site: t.Site, CPU: t.Cores, MemoryMB: ample, HandoffMs: platform.Handoff.Millis()}
		if target.HandoffCPU = handoffCoresPerMB * platform.Slowdown; t.Memory > 0 {
			target.MemoryMB = float64(t.Memory) / megabyte
		}
		p.Targets = append(p.Targets, target)
	}
	for _, l := range w.Network.Links {
		const gigabytesAnHour = 3600 * megabyte / 1e9 // at one MB a second
		p.Links = append(p.Links, search.Link{
			A: l.Between[0], B: l.Between[1], LatencyMs: l.Latency.Millis(),
			BandwidthMBPerSec: float64(l.Bandwidth) / megabyte, Money: l.Price * gigabytesAnHour,
		})
	}
	return p
}

// extend puts n in front of the chain c in every way that fits, adds each as choices,
// and goes on to n's input if nothing else reads that.
func (l *lister) extend(c choice, n *workflow.Node) {
	if n.Pin.Platform != "" && n.Pin.Platform != c.platform.Type {
		return
	}
	if n.Pin.Site != "" {
		c.sites = c.sites.within(fence{n.Pin.Site})
	}
	for i := range l.ways[n] {
		w, longer := &l.ways[n][i], c
		if len(c.ways) > 0 && w.impl.Emits != c.ways[0].impl.Accepts {
			continue
		}
		longer.ways, longer.sites = append([]*way{w}, c.ways...), c.sites.within(l.fences.round(n, w.impl))
		for _, longer.parallelism = range longer.parallelisms() {
			longer.option = l.option(&longer)
			l.found = append(l.found, new(longer))
			if longer.option.Utilization < 1e-3 && !l.flows.workflow.Goal.SeeksThroughput() {
				break // more tasks would be no quicker, and would cost more
			}
		}
		chains := c.platform.Chains == "any" || c.platform.Chains == "unkeyed" && !w.keyed()
		if chains && len(longer.ways) < longestChain && len(n.Inputs) == 1 && n.Inputs[0].Output == operator.Main && l.readers[n.Inputs[0].Node] == 1 {
			l.extend(longer, n.Inputs[0].Node)
		}
	}
}

// parallelisms lists the task counts worth trying, rising: the pinned one, or powers of two up to the target's cores.
func (c *choice) parallelisms() []int {
	most, pinned := batch.KeyGroups, 0
	for i, w := range c.ways {
		if w.impl.Serial || i > 0 && w.keyed() { // only a single task has every key without an exchange
			most = 1
		}
		want := w.node.Pin.Parallelism
		if w.impl.Serial {
			want = min(want, 1)
		}
		if want > 0 && pinned > 0 && want != pinned {
			return nil
		}
		pinned = max(pinned, want)
	}
	if pinned > most {
		return nil
	} else if pinned > 0 {
		return []int{pinned}
	}
	most = min(most, int(min(c.cores, batch.KeyGroups)))
	var counts []int
	for p := 1; p < most; p *= 2 {
		counts = append(counts, p)
	}
	return append(counts, most)
}

func (s *Space) whyNowhere(n *workflow.Node) string {
	var reasons []string
	if !n.Pin.Free() {
		reasons = append(reasons, "it is pinned "+n.Pin.String())
	}
	switch f := s.Fence(n); {
	case f != nil && len(f) == 0:
		reasons = append(reasons, "the rows that reach it must stay within sites that have none in common")
	case f != nil && !slices.Equal(f, n.Pin.Stay):
		reasons = append(reasons, "the rows that reach it must stay within "+strings.Join(f, ", "))
	}
	if len(n.Step.Implementations) == 0 || len(reasons) == 0 {
		reasons = append(reasons, "no platform open to it has an implementation")
	}
	return strings.Join(reasons, ", and ")
}

// Fence returns the only sites that n may run at, or nil if stay does not bind it.
func (s *Space) Fence(n *workflow.Node) []string {
	var impl operator.Implementation
	if all := n.Step.Implementations; len(all) > 0 {
		impl = all[len(all)-1]
	}
	return s.fences.round(n, impl)
}

// FenceRound returns the only sites that may process a stream in the given form, or nil for any.
func (s *Space) FenceRound(port workflow.Port, form operator.Form) []string {
	return s.fences[formed{port, form}]
}

// Chain returns what an option stands for.
func (s *Space) Chain(option int) *plan.Chain {
	c := s.choices[option]
	chain := &plan.Chain{Target: *c.target, Parallelism: c.parallelism, Utilization: s.Problem.Options[option].Utilization}
	for i, w := range c.ways {
		chain.Operators = append(chain.Operators, &plan.Operator{Node: w.node, Implementation: w.impl, Estimate: s.estimate(c.choice, i)})
	}
	return chain
}
