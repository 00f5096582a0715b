package plan

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/network"
	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/operator/aggregate"
	"github.com/weir/weir/internal/operator/endpoint"
	"github.com/weir/weir/internal/operator/pattern"
	"github.com/weir/weir/internal/operator/uncertain"
	"github.com/weir/weir/internal/search"
	"github.com/weir/weir/internal/unit"
	"github.com/weir/weir/internal/workflow"
)

// packVersion is that of the form in which agents get and keep plans. The operators' exported fields are part of it.
const packVersion = 1

// A Packed plan is all that it takes to run one on a single embedded target, as JSON. It holds no secret and no estimate.
type Packed struct {
	Version  int               `json:"version"`
	Workflow string            `json:"workflow"`
	Site     string            `json:"site"`
	Memory   unit.Size         `json:"memory,omitempty"`
	Delivery workflow.Delivery `json:"delivery"`
	Pace     batch.Pace        `json:"pace"`
	Chains   []packedChain     `json:"chains"`
}

type packedChain struct {
	Parallelism int              `json:"parallelism"`
	Operators   []packedOperator `json:"operators"`
}

type packedOperator struct {
	Name           string          `json:"name"`
	Type           string          `json:"type"`
	At             diag.Pos        `json:"at,omitzero"`
	Implementation string          `json:"implementation,omitempty"`
	Inputs         []packedPort    `json:"inputs,omitempty"`
	Settings       json.RawMessage `json:"settings"`
	// Columns are those that a source had when it was planned for.
	Columns batch.Schema `json:"columns,omitempty"`
}

type packedPort struct {
	Operator string `json:"operator"`
	Output   int    `json:"output,omitempty"`
}

// Pack packs a plan whose chains are all on one target.
func Pack(p *Plan) (*Packed, error) {
	target := p.Chains[0].Target
	packed := &Packed{Version: packVersion, Workflow: p.Workflow.Name, Site: target.Site, Memory: target.Memory, Delivery: p.Workflow.Delivery, Pace: p.Pace}
	for _, c := range p.Chains {
		chain := packedChain{Parallelism: c.Parallelism}
		for _, op := range c.Operators {
			settings, err := json.Marshal(op.Spec)
			if mistake, ok := errors.AsType[*diag.Error](err); ok {
				return nil, mistake
			} else if err != nil {
				return nil, err
			}
			one := packedOperator{Name: op.Name, Type: op.Type(), At: op.Pos, Implementation: op.Implementation.Name, Settings: settings}
			for _, in := range op.Inputs {
				one.Inputs = append(one.Inputs, packedPort{in.Node.Name, in.Output})
			}
			if source, ok := op.Spec.(*endpoint.Source); ok && source.Inlet == nil {
				one.Columns = source.Input.Schema
			}
			chain.Operators = append(chain.Operators, one)
		}
		packed.Chains = append(packed.Chains, chain)
	}
	return packed, nil
}

// Later reports whether a later release packed it, so that its other keys may mean anything.
func (packed *Packed) Later() bool { return packed.Version > packVersion }

// Unpack opens the plan's sources on this machine, and binds its operators to them. The caller closes its workflow.
func (packed *Packed) Unpack(ctx context.Context) (*Plan, error) {
	if packed.Version != packVersion {
		return nil, diag.Errorf(diag.Pos{}, "the job has format version %d, and this Weir reads %d; give both machines the same release", packed.Version, packVersion)
	}
	b := workflow.NewBuilder(ctx, packed.Workflow, endpoint.Streams{}, false)
	chains, err := packed.build(b)
	w, err := b.Finish(err)
	if err != nil {
		return nil, err
	}
	w.Delivery = packed.Delivery
	p := New(w, chains, NoRoute)
	p.Pace = packed.Pace
	return p, nil
}

// NoRoute is the route for [New] where links do not matter.
func NoRoute(string, string) []search.Hop { return nil }

func (packed *Packed) build(b *workflow.Builder) (chains []*Chain, err error) {
	target := network.Target{Site: packed.Site, Platform: network.Platform{Type: network.Embedded, Memory: packed.Memory}}
	nodes := map[string]*workflow.Node{}
	for _, c := range packed.Chains {
		chain := &Chain{Target: target, Parallelism: c.Parallelism}
		if len(c.Operators) == 0 || c.Parallelism < 1 || c.Parallelism > batch.KeyGroups {
			return nil, diag.Errorf(diag.Pos{}, "the job has a chain with no operators, or an impossible number of tasks")
		}
		for _, one := range c.Operators {
			op, err := one.build(b, nodes)
			if err != nil {
				return nil, diag.Within(err, one.At, fmt.Sprintf("operator %q: ", one.Name))
			}
			if nodes[one.Name], chain.Operators = op.Node, append(chain.Operators, op); op.Implementation.Serial {
				chain.Parallelism = 1
			}
		}
		chains = append(chains, chain)
	}
	if len(chains) == 0 {
		return nil, diag.Errorf(diag.Pos{}, "the job has no operators")
	}
	return chains, nil
}

// build takes a panic for damage. Binding trusts what decoding a workflow file has checked, such as
// that a key is there, and one bad job among those that an agent keeps must not end the others.
func (one packedOperator) build(b *workflow.Builder, nodes map[string]*workflow.Node) (_ *Operator, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = diag.Errorf(diag.Pos{}, "its settings are damaged (%v); deploy the workflow again", cause)
		}
	}()
	spec, err := one.spec()
	if err != nil {
		return nil, err
	}
	var inputs []workflow.Port
	for _, in := range one.Inputs {
		if n := nodes[in.Operator]; n == nil || in.Output < 0 || in.Output >= len(n.Step.Outputs) {
			return nil, diag.Errorf(diag.Pos{}, "it reads %q, which the job lacks", in.Operator)
		}
		inputs = append(inputs, workflow.Port{Node: nodes[in.Operator], Output: in.Output})
	}
	if len(inputs) < spec.Kind().LeastInputs {
		return nil, diag.Errorf(diag.Pos{}, "it has too few inputs")
	}
	n, err := b.Add(workflow.Node{Name: one.Name, Pos: one.At}, spec, inputs...)
	if err != nil {
		return nil, err
	}
	if source, ok := n.Spec.(*endpoint.Source); ok && one.Columns != nil && !slices.Equal(source.Input.Schema.Names(), one.Columns.Names()) {
		return nil, diag.Errorf(diag.Pos{}, "%s was planned with the columns (%s), and now has (%s)", source.From, one.Columns, source.Input.Schema)
	}
	return Implement(n, one.Implementation)
}

func (one packedOperator) spec() (operator.Spec, error) {
	specs := append(workflow.Catalog(), &aggregate.Partial{}, &pattern.Cache{}, &uncertain.Summary{})
	i := slices.IndexFunc(specs, func(s operator.Spec) bool { return s.Kind().Name == one.Type })
	if i < 0 {
		return nil, diag.Errorf(diag.Pos{}, "this Weir has no operator of the type %q", one.Type)
	}
	settings := json.NewDecoder(bytes.NewReader(one.Settings))
	settings.DisallowUnknownFields() // to pass over a later release's key would change the results
	if err := settings.Decode(specs[i]); err != nil {
		return nil, diag.Errorf(diag.Pos{}, "this Weir cannot read its settings (%v); give both machines the same release", err)
	}
	if sorter, ok := specs[i].(operator.Sorter); ok {
		for _, file := range sorter.Asides() {
			if file != nil {
				*file = document.Location{} // it has its own sink by now
			}
		}
	}
	switch spec := specs[i].(type) {
	case *endpoint.Source:
		if spec.Inlet != nil {
			return spec.Inlet.Source(), nil
		}
		spec.Declare(one.Columns)
	case *endpoint.Sink:
		if spec.Outlet != nil {
			return endpoint.Outlet(*spec.Outlet), nil
		}
	}
	return specs[i], nil
}

// Implement returns the operator that runs n in the named way.
func Implement(n *workflow.Node, implementation string) (*Operator, error) {
	i := slices.IndexFunc(n.Step.Implementations, func(m operator.Implementation) bool { return m.Name == implementation })
	if i < 0 {
		return nil, diag.Errorf(n.Pos, "only the dictionary knows this way to run it, so it can be planned but not run")
	}
	return &Operator{Node: n, Implementation: n.Step.Implementations[i]}, nil
}
