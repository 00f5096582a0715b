package rewrite

import (
	"fmt"
	"slices"

	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/operator/endpoint"
	"github.com/weir/weir/internal/operator/pattern"
	"github.com/weir/weir/internal/operator/pull"
	"github.com/weir/weir/internal/operator/row"
	"github.com/weir/weir/internal/workflow"
)

// filterBeforePattern drops the rows that can be none of a pattern's events, so that other rules can move that
// to the sources. It holds back under strict selection, where such a row ends a partial match.
func filterBeforePattern(p *pass, n *workflow.Node) *workflow.Node {
	spec, ok := n.Spec.(*pattern.Pattern)
	if !ok || spec.Filtered {
		return nil
	}
	relevant := spec.Relevant(inputOf(n))
	if relevant == nil {
		return nil
	}
	filtered := *spec
	filtered.Filtered = true
	return p.with(n, &filtered, p.add(n.Name+".events", n, &row.Filter{Where: relevant}, n.Inputs[0]))
}

func inputOf(n *workflow.Node) operator.Input {
	return operator.Input{Name: n.Inputs[0].Name(), Stream: n.Inputs[0].Stream()}
}

// offerPulls puts an operator that can hold rows back on each branch ahead of one that can ask for them, in place of their
// union, which other readers keep. It only opens a choice, for the search to make. It holds back where no source is at a site, so
// that no link could be spared, and for rows that must stay somewhere, since requests would carry their keys to every site.
func offerPulls(p *pass, n *workflow.Node) *workflow.Node {
	spec, ok := n.Spec.(pull.Spec)
	if !ok {
		return nil
	}
	sites, _ := traceBack(n.Inputs[0].Node)
	afar := len(p.workflow.Network.Sites) > 1 && (p.forks(n.Inputs[0]) || len(sites) == 1 && sites[0] != "")
	if !afar && !spec.Pinned() && !p.ledger.repeats() { // a job that resumes keeps its caches, even on a network of one site
		return nil
	}
	if fenced(n, map[*workflow.Node]bool{}) {
		if each, _ := spec.Split(inputOf(n), sites, false); each != nil && spec.Pinned() {
			p.workflow.Warnings = append(slices.Clip(p.workflow.Warnings), fmt.Sprintf("%q reads rows that have a stay, so they are all pushed, whatever strategy it pins", n.Name))
		}
		return nil
	}
	branches := p.branches(n.Inputs[0])
	sites = make([]string, len(branches))
	for i, branch := range branches {
		if from, _ := traceBack(branch.Node); len(from) == 1 {
			sites[i] = from[0]
		}
	}
	each, centre := spec.Split(inputOf(n), sites, !p.awaitsTime(n.Name))
	if each == nil {
		return nil
	}
	ports := make([]workflow.Port, len(branches))
	for i, branch := range branches {
		name := n.Name + "." + each[i].Kind().Name
		if len(branches) > 1 {
			name = branchName(name, branch)
		}
		ports[i] = p.add(name, n, each[i], branch)
	}
	return p.with(n, centre, ports...)
}

// fenced reports whether n, or anything that it reads, has a stay.
func fenced(n *workflow.Node, seen map[*workflow.Node]bool) bool {
	seen[n] = true
	return n.Pin.Stay != nil || slices.ContainsFunc(n.Inputs, func(in workflow.Port) bool { return !seen[in.Node] && fenced(in.Node, seen) })
}

// awaitsTime reports whether anything downstream of the named operator may hold rows until the watermark passes.
func (p *pass) awaitsTime(name string) bool {
	after := map[string]bool{name: true}
	for _, n := range p.workflow.Nodes() {
		if !slices.ContainsFunc(n.Inputs, func(in workflow.Port) bool { return after[in.Node.Name] }) {
			continue
		}
		switch after[n.Name] = true; n.Spec.(type) {
		case *row.Filter, *row.Map, *row.Union, *row.Unnest, *row.Limit, *endpoint.Sink:
		default:
			return true
		}
	}
	return false
}
