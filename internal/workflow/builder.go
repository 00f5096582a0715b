package workflow

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/hardware"
	"github.com/weir/weir/internal/network"
	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/operator/endpoint"
	"github.com/weir/weir/internal/operator/row"
)

// MaxOperators is the most operators that a workflow may have.
const MaxOperators = 5000

// Names hands out names that no other operator has.
type Names map[string]bool

// Take returns name or, if that is taken, name with the first free number after it.
func (taken Names) Take(name string) string {
	free := name
	for n := 2; taken[free]; n++ {
		free = fmt.Sprint(name, n)
	}
	taken[free] = true
	return free
}

// A Builder makes a workflow one operator at a time, inputs first.
type Builder struct {
	ctx      context.Context
	streams  endpoint.Streams
	planOnly bool
	survey   func(context.Context, network.Target, *endpoint.Source, bool) (*endpoint.Input, error)

	workflow *Workflow
	names    Names
	opened   map[string]*endpoint.Input
	sources  []*endpoint.Source
	asides   []aside
}

// An aside is a file that operators send late or rejected rows to.
type aside struct {
	to    document.Location
	ports []Port
}

// NewBuilder starts a workflow for this machine alone, with no goal. With planOnly,
// it accepts sources that are declared but out of reach.
func NewBuilder(ctx context.Context, name string, streams endpoint.Streams, planOnly bool) *Builder {
	w := &Workflow{Name: name, Network: network.Local(hardware.Cores()), Dictionary: &Dictionary{}}
	return &Builder{ctx: ctx, streams: streams, planOnly: planOnly, workflow: w, names: Names{}, opened: map[string]*endpoint.Input{}}
}

// Open sets s.Input. It opens each input once, however many sources read it.
func (b *Builder) Open(s *endpoint.Source) (err error) {
	if s.Input = b.opened[s.Identity()]; s.Input != nil {
		return nil
	}
	if s.Input, err = s.Open(b.ctx, b.streams, b.planOnly); err == nil {
		b.opened[s.Identity()], b.workflow.inputs = s.Input, append(b.workflow.inputs, s.Input)
	}
	return err
}

// openAt is Open, by the agent of the site that the source is pinned to if there is one. A plan may do without the agent.
func (b *Builder) openAt(pin Pin, s *endpoint.Source) (err error) {
	t, has := b.agentFor(pin)
	if !has || s.From.IsStandard() {
		return b.Open(s)
	}
	if s.Input, err = b.survey(b.ctx, t, s, pin.Stay != nil); err == nil {
		s.Input.Site = t.Site
	}
	if absent := errors.Is(err, network.ErrRefused) || errors.Is(err, network.ErrNoAnswer); !absent || !b.planOnly {
		return err
	}
	if b.Open(s) != nil {
		return fmt.Errorf("%w; to plan without it, declare the source's columns and rate, or keep a sample at its path here", err)
	}
	return nil
}

// agentFor returns the agent that opens a source with a pin, if one does.
func (b *Builder) agentFor(pin Pin) (network.Target, bool) {
	for _, t := range b.workflow.Network.Targets() {
		if b.survey != nil && t.Site == pin.Site && t.Type == network.Embedded && t.Endpoint.Text != "" && pin.Allows(t) {
			return t, true
		}
	}
	return network.Target{}, false
}

// Add binds spec to its inputs. The node takes its name (made unique), position and
// pins from like. Beside an error there may be a node that is good for checking later ones.
func (b *Builder) Add(like Node, spec operator.Spec, inputs ...Port) (*Node, error) {
	if len(b.names) >= MaxOperators {
		return nil, diag.Errorf(like.Pos, "the workflow has more than the limit of %d operators", MaxOperators)
	}
	like.Name = b.names.Take(like.Name)
	return b.add(&like, spec, inputs)
}

// add is Add for a name that is reserved already.
func (b *Builder) add(like *Node, spec operator.Spec, inputs []Port) (*Node, error) {
	source, isSource := spec.(*endpoint.Source)
	if isSource && source.Input == nil {
		if err := b.openAt(like.Pin, source); err != nil {
			return nil, err
		}
	}
	if merging, ok := spec.(operator.Merging); ok {
		var err error
		if spec, inputs, err = b.merge(like, merging, inputs); err != nil {
			return nil, diag.Within(err, like.Pos, "")
		}
	}
	described := describe(inputs)
	if compound, ok := spec.(operator.Compound); ok {
		first, rest, err := compound.Expand(described)
		if spec = rest; err == nil && first != nil {
			var lead *Node
			if lead, err = b.Add(Node{Name: like.Name + "." + first.Kind().Name, Pos: like.Pos, Pin: like.Pin}, first, inputs[0]); err == nil {
				inputs = slices.Concat([]Port{lead.Main()}, inputs[1:])
				described[0].Stream = inputs[0].Stream()
			}
		}
		if err != nil {
			return nil, diag.Within(err, like.Pos, "")
		}
	}
	n, err := like.bind(spec, inputs, described)
	switch {
	case n == nil:
	case isSource:
		b.sources = append(b.sources, source)
	case len(n.Step.Outputs) == 0:
		b.workflow.Sinks = append(b.workflow.Sinks, n)
	}
	if n != nil {
		for output := range n.Step.Outputs {
			b.setAside(Port{n, output})
		}
		b.workflow.Warnings = append(b.workflow.Warnings, n.Step.Warnings...)
	}
	return n, diag.Within(err, like.Pos, "")
}

// merge adds the operators that a spec wants ahead of it, and returns what is left of it with its inputs.
func (b *Builder) merge(like *Node, spec operator.Merging, inputs []Port) (operator.Spec, []Port, error) {
	each, rest, err := spec.Merge(describe(inputs))
	if each == nil || err != nil {
		return rest, inputs, err
	}
	ports := make([]Port, len(inputs))
	for i, in := range inputs {
		n, err := b.Add(Node{Name: like.Name + "." + in.Name(), Pos: like.Pos}, each[i], in)
		if err != nil {
			return nil, nil, err
		}
		ports[i] = n.Main()
	}
	all, err := b.union(Node{Name: like.Name + ".inputs", Pos: like.Pos}, ports)
	return rest, []Port{all}, err
}

func (b *Builder) setAside(from Port) {
	to := from.File()
	if to.Text == "" {
		return
	}
	i := slices.IndexFunc(b.asides, func(a aside) bool { return a.to.Reveal() == to.Reveal() })
	if i < 0 {
		i, b.asides = len(b.asides), append(b.asides, aside{to: to})
	}
	b.asides[i].ports = append(b.asides[i].ports, from)
}

// union merges ports, unless there is only one.
func (b *Builder) union(like Node, ports []Port) (Port, error) {
	if len(ports) == 1 {
		return ports[0], nil
	}
	n, err := b.Add(like, &row.Union{}, ports...)
	return Port{Node: n}, err
}

// Finish returns the workflow. If earlier is not nil or the workflow has a fault as
// a whole, it closes the inputs and returns those errors instead.
func (b *Builder) Finish(earlier error) (*Workflow, error) {
	var errs diag.List
	errs.Add(earlier)
	for _, a := range b.asides {
		what := a.ports[0].Node.Step.Outputs[a.ports[0].Output].Name
		if slices.ContainsFunc(b.sources, func(s *endpoint.Source) bool { return s.Reads(a.to) }) {
			errs.Addf(a.to.Pos, "the %s rows would replace %q, which is an input; give them another file", what, a.to)
		}
		all, err := b.union(Node{Name: "all_" + what, Pos: a.to.Pos}, a.ports)
		if !errs.Add(err) {
			_, err = b.Add(Node{Name: what + "_rows", Pos: a.to.Pos}, &endpoint.Sink{To: a.to}, all)
			errs.Add(err)
		}
	}
	if errs.Add(checkEnds(b.workflow.Nodes())); errs.Len() > 0 {
		errs.Add(b.workflow.Close())
		return nil, errs.Err()
	}
	return b.workflow, nil
}

// checkEnds refuses two writers with one destination, a sink over an operator's file, and two sources on standard input.
func checkEnds(nodes []*Node) error {
	var errs diag.List
	writers := map[string]*Node{}
	var reader *Node
	write := func(n *Node, to document.Location) {
		if other := writers[to.Canonical()]; other != nil && other.Type() == "sink" && n.Type() == "sink" {
			errs.Addf(to.Pos, "%q and %q both write to %q; give each its own file, or union their inputs", other.Name, n.Name, to)
		} else if other != nil {
			errs.Addf(to.Pos, "%q and %q both write to %q; give each its own file", other.Name, n.Name, to)
		}
		writers[to.Canonical()] = n
	}
	for _, n := range nodes {
		switch spec := n.Spec.(type) {
		case *endpoint.Sink:
			write(n, spec.To)
		case operator.Filer:
			if _, to := spec.Files(); to.Text != "" {
				write(n, to)
			}
		case *endpoint.Source:
			if !spec.From.IsStandard() {
				continue
			}
			if reader != nil {
				errs.Addf(spec.From.Pos, "%q and %q both read standard input; read it once, and use that source twice", reader.Name, n.Name)
			}
			reader = n
		}
	}
	for _, n := range nodes {
		errs.Add(checkKept(n, writers))
	}
	return errs.Err()
}

// checkKept refuses a sink that would replace a file that an operator reads, such as its schema or its model.
func checkKept(n *Node, writers map[string]*Node) error {
	filer, ok := n.Spec.(operator.Filer)
	if !ok {
		return nil
	}
	read, _ := filer.Files()
	for _, from := range read {
		if writer := writers[from.Canonical()]; from.Text != "" && writer != nil {
			if sink, ok := writer.Spec.(*endpoint.Sink); ok {
				return diag.Errorf(sink.To.Pos, "the rows would replace %q, which %q reads; give them another file", sink.To, n.Name)
			}
		}
	}
	return nil
}
