package workflow

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/network"
	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/operator/endpoint"
	"github.com/weir/weir/internal/topology"
)

// File is what a workflow file holds.
type File struct {
	document.Versioned
	Name       string                         `json:"name,omitempty" doc:"What plans call the workflow. By default, the file's name."`
	Network    document.Part[network.Network] `json:"network,omitempty" doc:"The sites and links: a network file, GraphML, or a CSV of round-trip times. Without them, this machine is the only site."`
	Goal       document.Part[Goal]            `json:"goal,omitempty" doc:"What matters. Without it, the plan finishes soonest on what there is."`
	Dictionary document.Part[Dictionary]      `json:"dictionary,omitempty" doc:"More types of operator and platform, and declared costs."`
	Delivery
	Operators []*document.Node `json:"operators" doc:"What to compute, in any order."`
	At        document.Where
}

// Options change how a workflow file is read.
type Options struct {
	// Network, Goal and Dictionary name files that replace the workflow's own.
	Network, Goal, Dictionary string
	// From gives sources, by name, something else to read. Its paths start from the working directory.
	From    map[string]string
	Streams endpoint.Streams
	// PlanOnly accepts sources that are declared but out of reach.
	PlanOnly bool
	// Survey, if set, opens each source that is pinned to a site with an agent. With private, its rows must stay there.
	Survey func(ctx context.Context, agent network.Target, source *endpoint.Source, private bool) (*endpoint.Input, error)
	// Adapt, if set, may change each operator's settings before they are bound.
	Adapt func(name string, spec operator.Spec)
}

// Load reads a workflow file and the files that it names, opens its sources, and
// checks everything. It reports all the mistakes that it can see.
func Load(ctx context.Context, path string, options Options) (*Workflow, error) {
	root, err := document.Read(path, diag.Pos{})
	if root == nil {
		return nil, err
	}
	return Decode(ctx, root, err, options)
}

// LoadNetwork reads a network file by itself.
func LoadNetwork(ctx context.Context, path string) (*network.Network, error) {
	root, err := document.Read(path, diag.Pos{})
	if err != nil {
		return nil, err
	}
	return DecodeNetwork(ctx, root)
}

// DecodeDictionary checks a dictionary by itself.
func DecodeDictionary(root *document.Node) (*Dictionary, error) {
	d := new(Dictionary)
	if _, err := document.Decode(root, d); err != nil {
		return nil, err
	}
	return d, d.check()
}

// DecodeNetwork is LoadNetwork for a file that has been parsed.
func DecodeNetwork(ctx context.Context, root *document.Node) (*network.Network, error) {
	n := new(network.Network)
	_, err := document.Decode(root, n)
	if err == nil {
		_, err = topology.Complete(ctx, n)
	}
	if err != nil {
		return nil, err
	}
	known := new(Dictionary).platformTypes()
	for _, t := range n.Targets() { // a workflow's dictionary may define them
		known = append(known, t.Type)
	}
	return n, n.Check(known)
}

// Parse is Load for the text of a file that would be at path.
func Parse(ctx context.Context, path string, text []byte, options Options) (*Workflow, error) {
	root, err := document.Parse(path, text)
	if root == nil {
		return nil, err
	}
	return Decode(ctx, root, err, options)
}

// Decode is Load for a file that has been parsed. It reports earlier, the parser's mistakes, among its own.
func Decode(ctx context.Context, root *document.Node, earlier error, options Options) (*Workflow, error) {
	var errs diag.List
	errs.Add(earlier)
	for key, path := range map[string]string{"network": options.Network, "goal": options.Goal, "dictionary": options.Dictionary} {
		if path != "" {
			root.Set(key, &document.Node{Shape: document.Scalar, Text: path})
		}
	}
	if named := root.Get("network"); named != nil && named.Shape == document.Scalar && topology.Recognises(named.Text) {
		whole := &document.Node{Shape: document.Mapping, Pos: named.Pos}
		whole.Set("from", named)
		root.Set("network", whole)
	}
	var file File
	_, err := document.Decode(root, &file)
	errs.Add(err)
	if n := file.Network.Value; n != nil {
		usable, err := topology.Complete(ctx, n)
		if errs.Add(err); !usable {
			file.Network.Value = nil
		}
	}

	base := filepath.Base(root.Pos.File)
	b := NewBuilder(ctx, cmp.Or(file.Name, strings.TrimSuffix(base, filepath.Ext(base))), options.Streams, options.PlanOnly)
	w := b.workflow
	b.survey = options.Survey
	w.Network, w.Goal, w.Dictionary = cmp.Or(file.Network.Value, w.Network), file.Goal.Value, cmp.Or(file.Dictionary.Value, w.Dictionary)
	w.Delivery, w.Outline = file.Delivery, OutlineOf(root)
	errs.Add(w.Dictionary.check())
	errs.Add(w.Network.Check(w.Dictionary.platformTypes()))
	if w.Goal != nil {
		errs.Add(w.Goal.Check())
	}
	g := graph{
		Builder: b, entries: map[string]*entry{}, from: options.From, adapt: options.Adapt,
		// Where a file that is named could not be read, what it would have defined goes unchecked.
		sitesKnown: !file.At.Has("network") || !w.Network.Implicit && len(w.Network.Sites) > 0,
		typesKnown: !file.At.Has("dictionary") || file.Dictionary.Value != nil,
	}
	errs.Add(g.build(file.Operators, file.At.Of("operators")))
	errs.Add(w.Delivery.check(b.sources))
	return b.Finish(errs.Err())
}
