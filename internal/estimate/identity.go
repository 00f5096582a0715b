package estimate

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/operator/endpoint"
	"github.com/weir/weir/internal/workflow"
)

// An identity is how the store knows an operator again, in this workflow or another. It owes nothing
// to names or places, and gives away nothing of the settings.
type identity struct{ subject, lineage string }

// digest hashes the parts as %q prints them, which stores rely on. It spells that out, since every chain has one.
func digest(parts ...string) string {
	text := append(make([]byte, 0, 512), '[')
	for i, part := range parts {
		if i > 0 {
			text = append(text, ' ')
		}
		if strings.ContainsFunc(part, func(c rune) bool { return c < ' ' || c > '~' || c == '"' || c == '\\' }) {
			text = strconv.AppendQuote(text, part)
		} else {
			text = append(append(append(text, '"'), part...), '"')
		}
	}
	sum := sha256.Sum256(append(text, ']'))
	return hex.EncodeToString(sum[:8])
}

// identify takes the nodes inputs first.
func identify(nodes []*workflow.Node) map[*workflow.Node]identity {
	all := make(map[*workflow.Node]identity, len(nodes))
	for _, n := range nodes {
		own, upstream := []string{n.Type(), n.Spec.String()}, []string{}
		switch spec := n.Spec.(type) {
		case *endpoint.Source: // tomorrow's file costs what today's does
			own = []string{kindOf(n, operator.Implementation{}), spec.Input.Schema.String(), n.Main().Stream().Schema.String()}
			if upstream = append(upstream, spec.String()); spec.Input.Site != "" && hasNamesake(spec, nodes) {
				upstream = append(upstream, spec.Input.Site)
			}
		case *endpoint.Sink:
			own = []string{kindOf(n, operator.Implementation{})}
		}
		for _, in := range n.Inputs {
			own, upstream = append(own, in.Stream().Schema.String()), append(upstream, all[in.Node].lineage, fmt.Sprint(in.Output))
		}
		subject := digest(own...)
		all[n] = identity{subject, digest(append(upstream, subject)...)}
	}
	return all
}

// hasNamesake reports whether another site has a source that is written alike, and so reads other rows.
func hasNamesake(source *endpoint.Source, nodes []*workflow.Node) bool {
	return slices.ContainsFunc(nodes, func(n *workflow.Node) bool {
		other, ok := n.Spec.(*endpoint.Source)
		return ok && other.Input.Site != source.Input.Site && other.From.Text == source.From.Text
	})
}

// whole identifies the workflow by what its sinks get.
func (f *flows) whole() string {
	var lineages []string
	for _, sink := range f.workflow.Sinks {
		lineages = append(lineages, f.identities[sink].lineage)
	}
	slices.Sort(lineages)
	return digest(lineages...)
}

// kindOf names the model that prices an implementation.
func kindOf(n *workflow.Node, impl operator.Implementation) string {
	variant := impl.Name
	if strings.HasSuffix(variant, "%") { // a sketch costs about the same at any error
		variant = variant[:max(0, strings.LastIndex(variant, "-"))] + "-sketch"
	}
	switch spec := n.Spec.(type) {
	case *endpoint.Source:
		if variant = "csv"; spec.Input.Rows != nil {
			variant = spec.Input.Rows.Format()
		}
	case *endpoint.Sink:
		variant = spec.Encoding()
	}
	if impl.Converses() { // whatever the steps
		variant = "pull"
	}
	family := n.Type()
	if n.Step.Growth.Paired {
		family = "lookup" // a join with no window probes one table, and expires nothing
	}
	return strings.TrimSuffix(family+"/"+variant, "/")
}
