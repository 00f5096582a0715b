package infore

import (
	"maps"
	"slices"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/network"
	"github.com/weir/weir/internal/workflow"
)

// A vertex is one operator of a workflow.
type vertex struct {
	name, classKey *document.Node // the latter is nil after a mistake
	entry          *document.Node
	enabled        bool
	inputs         []connection

	class *class
	// places are the targets that have an implementation, and that its pins allow.
	places []network.Target
	pin    workflow.Pin
}

type connection struct {
	from *vertex
	pos  diag.Pos
}

// A graph is a workflow's operators.
type graph struct {
	*reader
	named map[string]*vertex
	order []*vertex // those that are enabled, each after its inputs
}

func (r *reader) graph(body *document.Node) *graph {
	g := &graph{reader: r, named: map[string]*vertex{}}
	if get(body, "dictionaryName") != nil && get(body, "operatorConnections") == nil {
		r.errs.Addf(body.Pos, "this is an INFORE dictionary, where a workflow was expected")
		return g
	}
	entries := r.some(body, "operators", "workflow")
	if len(entries) > workflow.MaxOperators {
		r.errs.Addf(entries[workflow.MaxOperators].Pos, "the workflow has more than the limit of %d operators", workflow.MaxOperators)
		return g
	}
	var enabled []*vertex
	for _, entry := range entries {
		if v := g.vertex(entry); v != nil && v.enabled {
			enabled = append(enabled, v)
		}
	}
	if len(enabled) == 0 && len(g.named) > 0 {
		r.errs.Addf(get(body, "operators").Pos, "no operator is enabled, so there is nothing to place")
	}
	r.checkSpelling(body, "operatorConnections", "placementSites", "optimizationParameters")
	for _, entry := range r.objects(body, "operatorConnections") {
		source := r.name(entry, "fromOperator", "the operator that this connection leaves")
		from, to := g.find(source), g.find(r.name(entry, "toOperator", "the operator that this connection reaches"))
		if from != nil && to != nil && from.enabled && to.enabled {
			to.inputs = append(to.inputs, connection{from, source.Pos})
		}
	}
	g.sort(enabled)
	return g
}

func (g *graph) vertex(entry *document.Node) *vertex {
	v := &vertex{
		name:     g.name(entry, "name", "what connections call this operator"),
		classKey: g.name(entry, "classKey", "the operator's entry in the dictionary"),
		entry:    entry, enabled: g.flag(entry, "isEnabled", true),
	}
	if v.name == nil {
		return nil
	}
	if other := g.named[v.name.Text]; other != nil {
		g.errs.Addf(v.name.Pos, "operator %q: the name is already used on line %d", v.name.Text, other.name.Pos.Line)
		return nil
	}
	if inner := get(entry, "innerWorkflows"); v.enabled && inner != nil && len(inner.Items) > 0 {
		g.errs.Addf(inner.Pos, "operator %q holds workflows of its own, which cannot be placed; move their operators up into this one", v.name.Text)
	}
	g.named[v.name.Text] = v
	return v
}

// find returns the operator that name refers to, or nil after a mistake.
func (g *graph) find(name *document.Node) *vertex {
	if name == nil {
		return nil
	}
	v := g.named[name.Text]
	if v == nil {
		g.errs.Addf(name.Pos, "no operator %q%s", name.Text, diag.Suggest(name.Text, slices.Sorted(maps.Keys(g.named))))
	}
	return v
}

// sort puts each vertex after its inputs, and reports the connections that close a cycle.
func (g *graph) sort(vertices []*vertex) {
	done := map[*vertex]bool{} // false while it is on the path
	var path []*vertex
	var visit func(*vertex)
	visit = func(v *vertex) {
		if done[v] {
			return
		}
		done[v], path = false, append(path, v)
		for _, in := range v.inputs {
			if finished, met := done[in.from]; finished || !met {
				visit(in.from)
				continue
			}
			cycle := in.from.name.Text
			for _, step := range slices.Backward(path[slices.Index(path, in.from):]) {
				cycle += " → " + step.name.Text
			}
			g.errs.Addf(in.pos, "this connection makes a cycle: %s; rows must flow one way", cycle)
		}
		done[v], path, g.order = true, path[:len(path)-1], append(g.order, v)
	}
	for _, v := range vertices {
		visit(v)
	}
}
