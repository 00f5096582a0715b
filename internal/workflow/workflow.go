// Package workflow is the logical graph: what to compute, typed and checked, with the
// network and the goal to compute it under. It says nothing of where or how.
// Begin with [Load] for files, and [Builder] for other ways to write one.
package workflow

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/network"
	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/process/events"
)

// A Workflow is an acyclic graph of operators, known by its sinks.
type Workflow struct {
	Name       string
	Sinks      []*Node
	Network    *network.Network
	Goal       *Goal // nil to finish soonest
	Dictionary *Dictionary
	Delivery   Delivery
	// Algorithm and TimeLimit are the search that the workflow's files ask for, if any. What its caller asks for comes first.
	Algorithm string
	TimeLimit time.Duration
	// Warnings tell of what the files say and the plan will not heed.
	Warnings []string
	// Outline is the workflow as its file has it, whatever is rewritten. A query has none.
	Outline events.Outline
	// Rewrites are those that made it of what was written. It is nil before any were tried.
	Rewrites Rewrites

	inputs []io.Closer
}

// Rewrites has, for each rule, the names of the operators that it was applied to.
type Rewrites map[string][]string

// Close releases the sources' inputs, which rewritten copies of the workflow share.
func (w *Workflow) Close() error {
	var errs []error
	for _, input := range w.inputs {
		errs = append(errs, input.Close())
	}
	return errors.Join(errs...)
}

// A Node is one operator. It is immutable: a rewrite makes new nodes.
type Node struct {
	Name   string
	Pos    diag.Pos
	Pin    Pin
	Spec   operator.Spec
	Inputs []Port
	Step   *operator.Step
}

// A Pin takes choices about an operator away from the optimizer.
type Pin struct {
	Site        string   `json:"site,omitempty" doc:"The site to run at."`
	Platform    string   `json:"platform,omitempty" doc:"The type of platform to run on."`
	Parallelism int      `json:"parallelism,omitempty" min:"1" doc:"The number of parallel tasks."`
	Stay        []string `json:"stay,omitempty" doc:"The only sites that may process this operator's rows, here and downstream, until an aggregate has summarised them. On a source, {site} stands for each copy's own."`
}

// Free reports whether nothing is pinned.
func (p Pin) Free() bool { return p.String() == "" }

// Allows reports whether the site and the platform that are pinned, if any, are the target's.
func (p Pin) Allows(t network.Target) bool {
	return (p.Site == "" || p.Site == t.Site) && (p.Platform == "" || p.Platform == t.Type)
}

func (p Pin) String() string {
	var parts []string
	if p.Site != "" {
		parts = append(parts, "at "+p.Site)
	}
	if p.Platform != "" {
		parts = append(parts, "on "+p.Platform)
	}
	if p.Parallelism > 0 {
		parts = append(parts, fmt.Sprint("×", p.Parallelism))
	}
	if p.Stay != nil {
		parts = append(parts, "within "+strings.Join(p.Stay, ", "))
	}
	return strings.Join(parts, " ")
}

// A Port is one output of a node.
type Port struct {
	Node   *Node
	Output int
}

// Main returns the node's main output.
func (n *Node) Main() Port { return Port{Node: n} }

// Type returns the name of the node's type of operator.
func (n *Node) Type() string { return n.Spec.Kind().Name }

// Stream describes the port's rows.
func (p Port) Stream() operator.Stream { return p.Node.Step.Outputs[p.Output].Stream }

// Name is what a workflow file calls the port: "ais" or "ais.late".
func (p Port) Name() string {
	if p.Output == operator.Main {
		return p.Node.Name
	}
	return p.Node.Name + "." + p.Node.Step.Outputs[p.Output].Name
}

// File is where a key of the operator's own sends the port's rows. It has no text if none does.
func (p Port) File() document.Location {
	if sorter, ok := p.Node.Spec.(operator.Sorter); ok {
		if files := sorter.Asides(); p.Output < len(files) && files[p.Output] != nil {
			return *files[p.Output]
		}
	}
	return document.Location{}
}

// With returns a node of the same name, place and pins, with another spec and inputs.
func (n *Node) With(spec operator.Spec, inputs ...Port) (*Node, error) {
	return n.bind(spec, inputs, describe(inputs))
}

func describe(inputs []Port) []operator.Input {
	described := make([]operator.Input, len(inputs))
	for i, in := range inputs {
		described[i] = operator.Input{Name: in.Name(), Stream: in.Stream()}
	}
	return described
}

// bind may return a node beside an error: see [operator.Spec].
func (n *Node) bind(spec operator.Spec, inputs []Port, described []operator.Input) (*Node, error) {
	step, err := spec.Bind(described)
	if step == nil {
		return nil, err
	}
	if step.Spec != nil {
		spec = step.Spec
	}
	return &Node{Name: n.Name, Pos: n.Pos, Pin: n.Pin, Spec: spec, Inputs: inputs, Step: step}, err
}

// Nodes lists the nodes, each after its inputs.
func (w *Workflow) Nodes() (nodes []*Node) {
	seen := map[*Node]bool{}
	var visit func(*Node)
	visit = func(n *Node) {
		if !seen[n] {
			seen[n] = true
			for _, in := range n.Inputs {
				visit(in.Node)
			}
			nodes = append(nodes, n)
		}
	}
	for _, sink := range w.Sinks {
		visit(sink)
	}
	return nodes
}

// Readers lists the nodes that read each port, once for each input that does.
func (w *Workflow) Readers() map[Port][]*Node {
	readers := map[Port][]*Node{}
	for _, n := range w.Nodes() {
		for _, in := range n.Inputs {
			readers[in] = append(readers[in], n)
		}
	}
	return readers
}

// Transform returns a copy of w in which change has replaced each node, inputs first.
// It gives change the original node and the replacements of its inputs.
func (w *Workflow) Transform(change func(n *Node, inputs []Port) (*Node, error)) (*Workflow, error) {
	replaced := map[*Node]*Node{}
	for _, n := range w.Nodes() {
		inputs := slices.Clone(n.Inputs)
		for i := range inputs {
			inputs[i].Node = replaced[inputs[i].Node]
		}
		var err error
		if replaced[n], err = change(n, inputs); err != nil {
			return nil, fmt.Errorf("operator %q: %w", n.Name, err)
		}
	}
	changed := *w
	changed.Sinks = nil
	for _, sink := range w.Sinks {
		changed.Sinks = append(changed.Sinks, replaced[sink])
	}
	return &changed, nil
}

// On returns n reading the given inputs: n itself if they are its own.
func (n *Node) On(inputs []Port) (*Node, error) {
	if slices.Equal(inputs, n.Inputs) {
		return n, nil
	}
	return n.With(n.Spec, inputs...)
}

// String lists the operators, one on each line.
func (w *Workflow) String() string {
	var out strings.Builder
	for _, n := range w.Nodes() {
		names := make([]string, len(n.Inputs))
		for i, in := range n.Inputs {
			names[i] = in.Name()
		}
		line := fmt.Sprintf("%s = %s(%s) %s", n.Name, n.Type(), strings.Join(names, ", "), n.Spec)
		out.WriteString(strings.TrimSpace(strings.TrimSpace(line)+" "+n.Pin.String()) + "\n")
	}
	return out.String()
}
