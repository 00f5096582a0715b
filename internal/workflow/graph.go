package workflow

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/operator/endpoint"
	"github.com/weir/weir/internal/unit"
)

// Common holds the keys that every operator has.
type Common struct {
	Name  string   `json:"name" doc:"What other operators and plans call it."`
	Type  string   `json:"type" doc:"The type of operator."`
	Input []string `json:"input,omitempty" doc:"The operator or operators that it reads. NAME.OUTPUT picks another output than the main one."`
	Pin
	At document.Where
}

// An entry is one operator of a file, on its way to becoming nodes.
type entry struct {
	Common
	spec   operator.Spec // nil if its type is unknown
	usable bool          // it decoded well enough to bind

	visiting, visited, read bool
	// nodes has one node, or one for each site of a source. It is empty after a mistake.
	nodes   []*Node
	outputs map[int]Port
}

// A graph resolves a file's operators by name, and builds each after its inputs.
type graph struct {
	*Builder
	entries                map[string]*entry
	from                   map[string]string
	adapt                  func(name string, spec operator.Spec)
	sitesKnown, typesKnown bool

	path []*entry // being visited
	errs diag.List
}

func (g *graph) build(operators []*document.Node, at diag.Pos) error {
	if len(operators) > MaxOperators {
		return diag.Errorf(at, "the workflow has more than the limit of %d operators", MaxOperators)
	}
	var all []*entry
	for _, n := range operators {
		all = append(all, g.decode(n))
	}
	g.redirect()
	for _, e := range all {
		g.visit(e)
	}
	if g.errs.Len() > 0 {
		return g.errs.Err()
	}
	for _, e := range all {
		if !e.read && len(e.nodes) > 0 && len(e.nodes[0].Step.Outputs) > 0 {
			g.fail(e, diag.Errorf(e.At.Of("name"), "nothing reads it; add {name: out, type: sink, input: %s, to: \"-\"}, or remove it", e.Name))
		}
		g.fail(e, checkNeeded(e))
	}
	return g.errs.Err()
}

// checkNeeded refuses to let rows vanish by an output that nothing takes.
func checkNeeded(e *entry) error {
	for _, n := range e.nodes {
		for i, output := range n.Step.Outputs {
			if _, read := e.outputs[i]; output.Needed && !read && (Port{n, i}).File().Text == "" {
				return diag.Errorf(e.At.Of("name"), "its %s rows would vanish; name a file for them, as in rejects: bad.csv, or give some operator the input %s", output.Name, Port{n, i}.Name())
			}
		}
	}
	return nil
}

func (g *graph) fail(e *entry, err error) bool {
	prefix := ""
	if e.Name != "" {
		prefix = fmt.Sprintf("operator %q: ", e.Name)
	}
	return g.errs.Add(diag.Within(err, e.At.Pos, prefix))
}

func (g *graph) decode(n *document.Node) *entry {
	e := &entry{outputs: map[int]Port{}}
	specs := g.workflow.Dictionary.specs()
	types, typed := typeNames(specs), n.Get("type")
	var err error
	if typed != nil && slices.Contains(types, typed.Text) {
		e.spec = specs[slices.Index(types, typed.Text)]
		e.usable, err = document.Decode(n, append([]any{&e.Common}, operator.Settings(e.spec)...)...)
	} else {
		_, err = document.Decode(n.Only("name", "type", "input"), &e.Common) // the other keys depend on the type
		blank := typed != nil && typed.Shape == document.Scalar && typed.Text == ""
		if blank || e.Type != "" && !slices.Contains(types, e.Type) && g.typesKnown {
			g.fail(e, diag.Errorf(e.At.Of("type"), "no type %q%s", e.Type, diag.Suggest(e.Type, types)))
		}
	}
	g.fail(e, err)
	g.fail(e, g.checkPin(e))
	if other := g.entries[e.Name]; other != nil {
		g.fail(e, diag.Errorf(e.At.Of("name"), "the name is already used on line %d", other.At.Of("name").Line))
	} else if e.Name != "" {
		g.entries[e.Name], g.names[e.Name] = e, true
	}
	return e
}

func (g *graph) checkPin(e *entry) error {
	var errs diag.List
	if e.Parallelism > batch.KeyGroups {
		errs.Addf(e.At.Of("parallelism"), "parallelism can be at most %d", batch.KeyGroups)
	}
	if !g.sitesKnown {
		return errs.Err()
	}
	net := g.workflow.Network
	source, isSource := e.spec.(*endpoint.Source)
	for i, site := range e.Stay {
		if site != siteMark {
			errs.Add(net.CheckSite(site, e.At.OfItem("stay", i)))
		} else if !isSource || len(source.Sites) == 0 && e.Site == "" {
			errs.Addf(e.At.OfItem("stay", i), "%s is for a source with site or sites; its stay holds downstream too", siteMark)
		}
	}
	if isSource {
		for i, site := range source.Sites {
			errs.Add(net.CheckSite(site, e.At.OfItem("sites", i)))
		}
	}
	if e.Site != "" && errs.Add(net.CheckSite(e.Site, e.At.Of("site"))) {
		return errs.Err()
	}
	var present []string
	for _, t := range net.Targets() {
		if (e.Site == "" || t.Site == e.Site) && !slices.Contains(present, t.Type) {
			present = append(present, t.Type)
		}
	}
	where := "the network"
	if e.Site != "" {
		where = fmt.Sprintf("site %q", e.Site)
	}
	if e.Platform != "" && !slices.Contains(present, e.Platform) {
		errs.Addf(e.At.Of("platform"), "%s has no platform %q%s", where, e.Platform, diag.Suggest(e.Platform, present))
	} else if e.Site != "" && len(present) == 0 {
		errs.Addf(e.At.Of("site"), "%s has no platforms to run on", where)
	}
	return errs.Err()
}

// redirect gives sources the inputs that the caller asked for instead of their own.
func (g *graph) redirect() {
	sources := map[string]*endpoint.Source{}
	for name, e := range g.entries {
		if source, ok := e.spec.(*endpoint.Source); ok {
			sources[name] = source
		}
	}
	for name, from := range g.from {
		source := sources[name]
		if source == nil {
			g.errs.Addf(diag.Pos{}, "there is no source %q to give another input%s", name, diag.Suggest(name, slices.Sorted(maps.Keys(sources))))
			continue
		}
		source.From = document.Location{Text: from}
		if !strings.Contains(from, siteMark) && len(source.Sites) > 1 {
			source.Sites = source.Sites[:1]
		}
	}
}

func (g *graph) visit(e *entry) {
	if e.visited {
		return
	}
	e.visiting, g.path = true, append(g.path, e)
	inputs := make([]Port, len(e.Input))
	for i, name := range e.Input {
		inputs[i] = g.resolve(e, name, e.At.OfItem("input", i))
	}
	e.visiting, e.visited, g.path = false, true, g.path[:len(g.path)-1]
	if e.spec == nil || g.fail(e, checkArity(e)) || slices.Contains(inputs, Port{}) {
		return
	}
	if !e.usable {
		if e.spec.Kind().SameColumns {
			e.nodes = []*Node{{Name: e.Name, Spec: e.spec, Step: operator.NewStep(inputs[0].Stream())}} // enough to check its readers
		}
		return
	}
	if g.adapt != nil {
		g.adapt(e.Name, e.spec)
	}
	if source, ok := e.spec.(*endpoint.Source); ok && (len(source.Sites) > 0 || strings.Contains(source.From.Text, siteMark) || e.Site != "" && slices.Contains(e.Stay, siteMark)) {
		g.addCopies(e, source)
		return
	}
	n, err := g.add(&Node{Name: e.Name, Pos: e.At.Pos, Pin: e.Pin}, e.spec, inputs)
	if g.fail(e, err); n != nil {
		e.nodes = []*Node{n}
	}
}

func checkArity(e *entry) error {
	kind, n := e.spec.Kind(), len(e.Input)
	switch {
	case n >= kind.LeastInputs && n <= kind.MostInputs:
		return nil
	case n == 0:
		return diag.Errorf(e.At.Pos, "key \"input\" is missing: the operator that it reads")
	case kind.MostInputs == 1:
		return diag.Errorf(e.At.Of("input"), "%s takes one input; merge these with a union first", kind.Name)
	}
	return diag.Errorf(e.At.Of("input"), "%s takes %s, not %d", kind.Name, unit.Plural(int64(kind.MostInputs), "input"), n)
}

// siteMark stands for the site's name in the location and the stay of a source that has copies.
const siteMark = "{site}"

func (g *graph) addCopies(e *entry, source *endpoint.Source) {
	sites := source.Sites
	switch {
	case len(sites) > 0 && e.Site != "":
		g.fail(e, diag.Errorf(e.At.Of("site"), "a source has site or sites, not both"))
		return
	case len(sites) == 0 && e.Site == "":
		g.fail(e, diag.Errorf(source.From.Pos, "%s needs sites: to say what it stands for", siteMark))
		return
	case len(sites) > 1 && !strings.Contains(source.From.Text, siteMark) && g.fail(e, g.checkApart(e, source)):
		return
	case len(sites) == 0:
		sites = []string{e.Site}
	}
	for i, site := range sites {
		if slices.Contains(sites[:i], site) {
			g.fail(e, diag.Errorf(e.At.OfItem("sites", i), "site %q is listed twice", site))
			continue
		}
		if g.sitesKnown && g.workflow.Network.CheckSite(site, diag.Pos{}) != nil {
			continue
		}
		like, one := &Node{Name: e.Name, Pos: e.At.Pos, Pin: e.Pin}, *source
		like.Pin.Site, one.From.Text = site, strings.ReplaceAll(source.From.Text, siteMark, site)
		if slices.Contains(e.Stay, siteMark) {
			like.Pin.Stay = slices.DeleteFunc(slices.Clone(e.Stay), func(s string) bool { return s == siteMark || s == site })
			like.Pin.Stay = slices.Insert(like.Pin.Stay, 0, site)
		}
		if g.fail(e, e.At.Permit("from", one.From)) {
			continue
		}
		if len(sites) > 1 {
			like.Name = g.names.Take(e.Name + "@" + site)
		}
		n, err := g.add(like, &one, nil)
		if g.fail(e, err); n != nil {
			e.nodes = append(e.nodes, n)
		}
	}
}

// checkApart refuses copies that have one location and would read the same rows. They do not if
// each is opened by its site's agent, and the location means another thing on each machine.
func (g *graph) checkApart(e *entry, source *endpoint.Source) error {
	const same = "every site would read the same rows; put " + siteMark + " in from"
	if !source.OnItsMachine() {
		return diag.Errorf(source.From.Pos, same)
	}
	for _, site := range source.Sites {
		pin := e.Pin
		pin.Site = site
		if _, has := g.agentFor(pin); !has && g.sitesKnown && g.workflow.Network.CheckSite(site, diag.Pos{}) == nil {
			return diag.Errorf(source.From.Pos, same+", or give each site an agent to read its own, which %q lacks", site)
		}
	}
	return nil
}

// resolve finds and builds the output that reader names. It returns the zero port after a mistake.
func (g *graph) resolve(reader *entry, name string, at diag.Pos) Port {
	e, output := g.entries[name], ""
	if dot := strings.LastIndex(name, "."); e == nil && dot > 0 {
		e, output = g.entries[name[:dot]], name[dot+1:]
	}
	switch {
	case e == nil:
		others := slices.DeleteFunc(slices.Sorted(maps.Keys(g.entries)), func(s string) bool { return s == reader.Name })
		g.fail(reader, diag.Errorf(at, "no operator %q to read%s", name, diag.Suggest(name, others)))
		return Port{}
	case e.visiting:
		cycle := e.Name
		for _, step := range slices.Backward(g.path[slices.Index(g.path, e):]) {
			cycle += " → " + step.Name
		}
		g.fail(reader, diag.Errorf(at, "reading %q makes a cycle: %s; rows must flow one way", name, cycle))
		return Port{}
	}
	e.read = true
	if g.visit(e); len(e.nodes) == 0 {
		return Port{}
	}
	outputs := e.nodes[0].Step.Outputs
	i := slices.IndexFunc(outputs, func(o operator.Output) bool { return o.Name == output })
	if i >= 0 {
		return g.output(e, i)
	}
	known := make([]string, len(outputs))
	for i := range outputs {
		known[i] = strings.TrimSuffix(e.Name+"."+outputs[i].Name, ".")
	}
	g.fail(reader, diag.Errorf(at, "%s %q has no output %q%s", e.Type, e.Name, name, diag.Suggest(name, known)))
	return Port{}
}

// output returns one of an entry's outputs: over several copies, their union.
func (g *graph) output(e *entry, output int) Port {
	if port, ok := e.outputs[output]; ok {
		return port
	}
	ports := make([]Port, len(e.nodes))
	for i, n := range e.nodes {
		ports[i] = Port{n, output}
	}
	name := strings.TrimSuffix(e.Name+"."+e.nodes[0].Step.Outputs[output].Name, ".")
	if len(ports) > 1 && output == operator.Main {
		delete(g.names, name) // the union is what the name was kept for
	}
	port, err := g.union(Node{Name: name, Pos: e.At.Pos}, ports)
	if g.fail(e, err); port.Node == nil {
		port = Port{}
	}
	e.outputs[output] = port
	return port
}
