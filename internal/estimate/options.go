package estimate

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/cost"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/network"
	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/prose"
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

// Config holds what a workflow does not say. The zero value knows nothing, and lets no row wait.
type Config struct {
	Knowledge *cost.Knowledge
	// Wait is as in [batch.Pace].
	Wait time.Duration
	// Live has, by name, what the operators of a running job are seen to do. It comes before anything declared or sampled.
	Live map[string]Live
}

// Live is what is seen of a running operator. What is zero is not known.
type Live struct {
	// RowsPerSec is the rate to plan a source for.
	RowsPerSec float64
	// Selectivity holds for its main output, under the implementation that is running.
	Implementation string
	Selectivity    float64
	// Corrections has one for each way that it has run, and Untried stands for any other.
	Corrections map[Way]Correction
	Untried     Correction
	// HotShare is the part of its work that falls to one task, however many there are.
	HotShare float64
}

// A Way is a type of platform and an implementation.
type Way struct{ Platform, Implementation string }

// A Correction takes a share off the estimated time for a row, or adds to it. What is added does not shrink with
// larger batches or a faster engine, since it is most often the user's own function or a wait.
type Correction struct{ Spared, ExtraSecs float64 }

// A Space is every way to run a workflow.
type Space struct {
	// Problem has no weights or limits yet. Its options share their lists and maps: copy one before changing it.
	Problem *search.Problem
	// SourceRowsPerSec is the rate planned for, over all sources.
	SourceRowsPerSec float64
	// Regime is how the problem reads the estimates.
	Regime Regime
	// Subject is how the store knows the workflow as a whole.
	Subject string

	config Config
	// stretch is how many times busier whole runs have shown everything to be.
	stretch float64
	flows   *flows
	fences  workflow.Fences
	choices []placed                                   // by option
	routes  func(from, to string) ([]search.Hop, bool) // nil until needed
}

// A choice is a chain of operators on one kind of machine. Wherever such a machine is, the choice takes the same.
type choice struct {
	ways        []*way
	platform    workflow.PlatformType
	machine     *cost.Machine // nil under a tariff
	engine      *cost.Engine  // nil for the embedded one
	cores       float64
	parallelism int
	identity    string
	sites       workflow.Fence // where its pins and its rows allow it
	option      search.Option
}

// A placed choice is one option.
type placed struct {
	*choice
	target *network.Target
	// askingMs is the time that it waits there for answers.
	askingMs float64
}

// at completes the choice's option for its target.
func (c placed) at(target string, o search.Option) search.Option {
	o.Target, o.Money, o.LatencyMs = target, o.Money+o.CPU*c.target.Price, o.LatencyMs+c.askingMs
	return o
}

// A machine is what the choices on a target depend on.
type machine struct {
	platform string
	cores    float64
	gpu      bool
	*cost.Machine
	engine *cost.Engine
}

// Options lists the options of each operator, alone and in every chain that it can be
// part of, on every target, implementation and parallelism that its pins allow.
// It fails with a [Nowhere] if an operator has none.
func Options(w *workflow.Workflow, statistics sample.Statistics, config Config) (*Space, error) {
	if config.Knowledge == nil {
		config.Knowledge = cost.Open(nil)
	}
	nodes, targets := w.Nodes(), w.Network.Targets()
	s := &Space{Problem: emptyProblem(w, nodes), config: config, stretch: 1, fences: workflow.NewFences(nodes)}
	s.flows = newFlows(w, statistics, config, nodes)
	s.Regime = Regime{Deviations: cost.Deviations(w.Goal.AtPercentile()), Saturated: w.Goal.SeeksThroughput() && (w.Goal != nil || !s.flows.endless)}
	if w.Goal == nil && s.Regime.Saturated {
		s.Regime.Hedge = hedge
	}
	for _, n := range nodes {
		s.SourceRowsPerSec += s.flows.read[n].RowsPerSec
	}
	if w.Priced() {
		s.listPriced(nodes, targets)
	} else if err := s.list(nodes, targets); err != nil {
		return nil, err
	}
	runs := map[*workflow.Node]bool{}
	for _, c := range s.choices {
		runs[c.ways[len(c.ways)-1].node] = true
	}
	for _, n := range nodes {
		if !runs[n] {
			return nil, Nowhere{diag.Errorf(n.Pos, "operator %q can run nowhere: %s", n.Name, s.whyNowhere(n))}
		}
	}
	s.Problem.Options = make([]search.Option, len(s.choices))
	var last *network.Target
	var name string
	for i, c := range s.choices {
		if c.target != last {
			last, name = c.target, c.target.Name()
		}
		s.Problem.Options[i] = c.at(name, c.option)
	}
	return s, nil
}

// Nowhere is the error of an operator that has no option.
type Nowhere struct{ error }

// list works out the choices on each kind of machine once, however many targets have one.
func (s *Space) list(nodes []*workflow.Node, targets []network.Target) error {
	if s.Subject = s.flows.whole(); len(targets) == 1 && targets[0].Type == network.Embedded && targets[0].Hardware == "" {
		s.stretch = s.flows.here.Stretch(s.Subject)
	}
	choices := map[machine][]*choice{}
	for i, target := range targets {
		hardware, err := s.config.Knowledge.Machine(target.Hardware)
		if err != nil {
			return diag.Errorf(target.At.Of("hardware"), "%v", err)
		}
		if target.Type == network.Embedded {
			s.Problem.Targets[i].CPU = hardware.Profile.Usable(target.Cores) / s.stretch
		}
		m := machine{target.Type, math.Ceil(target.Cores), target.GPUs > 0, hardware, s.config.Knowledge.Engine(target.Platform)}
		if secs, rowBytes := m.engine.Handoff(); rowBytes > 0 {
			s.Problem.Targets[i].HandoffCPU = secs / rowBytes * megabyte
		}
		if _, known := choices[m]; !known {
			choices[m] = s.choicesOn(m, nodes)
		}
		for _, c := range choices[m] {
			if c.sites.Allows(target.Site) && !s.needlessRelay(c, target) {
				s.choices = append(s.choices, placed{c, &targets[i], s.askingMs(c, &targets[i])})
			}
		}
	}
	return nil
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
	empty := choice{platform: s.flows.workflow.Dictionary.Platform(m.platform), machine: m.Machine, engine: m.engine, cores: m.cores}
	for _, n := range nodes {
		l.ways[n] = slices.DeleteFunc(s.flows.ways(n, empty.platform), func(w way) bool { return w.needsGPU && !m.gpu })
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
		target := search.Target{Name: t.Name(), Site: t.Site, CPU: t.Cores, MemoryMB: ample, HandoffMs: platform.Handoff.Millis() + commitMs(w)/2}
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
		c.sites = c.sites.Within(workflow.Fence{n.Pin.Site})
	}
	for i := range l.ways[n] {
		w, longer := &l.ways[n][i], c
		if len(c.ways) > 0 && w.impl.Emits != c.ways[0].impl.Accepts {
			continue
		}
		longer.ways, longer.sites = append([]*way{w}, c.ways...), c.sites.Within(l.fences.Round(n, w.impl))
		if w.impl.Site != "" {
			longer.sites = longer.sites.Within(workflow.Fence{w.impl.Site})
		}
		for _, longer.parallelism = range longer.parallelisms() {
			longer.identify()
			longer.option = l.option(&longer, l.Regime)
			l.found = append(l.found, new(longer))
			if longer.option.Utilization < 1e-3 && !l.flows.workflow.Goal.SeeksThroughput() && l.config.Live == nil {
				break // more tasks would be no quicker, and would cost more; but a running job may have them
			}
		}
		chains := c.platform.Chains == "any" || c.platform.Chains == "unkeyed" && w.impl.Routes == nil
		if chains && !w.impl.Converses() && len(longer.ways) < longestChain && len(n.Inputs) == 1 && n.Inputs[0].Output == operator.Main && l.readers[n.Inputs[0].Node] == 1 {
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
		if w.mostTasks > 0 {
			most, want = min(most, w.mostTasks), min(want, w.mostTasks)
		}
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
	if len(s.Problem.Targets) == 0 {
		return "the network has no platform to offer"
	}
	var reasons []string
	if pin := n.Pin; pin.Site != "" && !workflow.Fence(pin.Stay).Allows(pin.Site) {
		return fmt.Sprintf("it is at %s, and its stay has only %s", pin.Site, prose.And(pin.Stay))
	} else if !pin.Free() {
		reasons = append(reasons, "it is pinned "+pin.String())
	}
	switch f := s.Fence(n); {
	case f != nil && len(f) == 0:
		reasons = append(reasons, "the rows that reach it must stay within sites that have none in common")
	case f != nil && !slices.Equal(f, n.Pin.Stay):
		reasons = append(reasons, "the rows that reach it must stay within "+strings.Join(f, ", "))
	}
	if s.lacksGPU(n) {
		reasons = append(reasons, "it needs a GPU, but no platform open to it has one free; give a platform gpus, or the operator an implementation without gpu")
	} else if lacks := s.lacking(n); lacks != nil {
		reasons = append(reasons, lacks...)
	} else if len(n.Step.Implementations) == 0 || len(reasons) == 0 {
		reasons = append(reasons, "no platform open to it has an implementation")
	}
	return strings.Join(reasons, ", and ")
}

// Fence returns the only sites that n may run at, or nil if stay does not bind it.
func (s *Space) Fence(n *workflow.Node) workflow.Fence {
	var impl operator.Implementation
	if all := n.Step.Implementations; len(all) > 0 {
		impl = all[len(all)-1]
	}
	return s.fences.Round(n, impl)
}

// FenceRound returns the only sites that may process a stream in the given form, or nil for any.
func (s *Space) FenceRound(port workflow.Port, form operator.Form) []string {
	return s.fences.After(port.Node, form)
}
