// Package infore reads the documents of the INFORE optimizer as a workflow, and writes a plan
// as that optimizer's placementSites. It touches no file: document.Parse makes each of the
// [Documents] from bytes. Begin with [Load].
package infore

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/workflow"
)

// Documents are one request to the optimizer.
type Documents struct {
	// Workflow may also be a response, whose workflow is then placed afresh.
	Workflow, Dictionary, Network *document.Node
	// Configuration may be nil. What it says comes before the workflow's optimizationParameters.
	Configuration *document.Node
}

// IsWorkflow reports whether root is an INFORE workflow or response, rather than a workflow of ours.
func IsWorkflow(root *document.Node) bool {
	body, _ := unwrap(root)
	if operators := get(body, "operators"); operators != nil && len(operators.Items) > 0 && get(operators.Items[0], "classKey") != nil {
		return true
	}
	return get(body, "operatorConnections") != nil
}

// unwrap returns the workflow within a request or a response, and whether it was a response.
func unwrap(root *document.Node) (body *document.Node, response bool) {
	if inner := get(root, "workflow"); inner != nil && inner.Shape == document.Mapping {
		return inner, get(root, "algorithmUsed") != nil
	}
	return root, false
}

// Load returns the workflow that the documents describe, which is [workflow.Workflow.Priced].
// It reports all the mistakes that it can see.
func Load(d Documents) (*workflow.Workflow, error) {
	if d.Workflow == nil || d.Dictionary == nil || d.Network == nil {
		return nil, diag.Errorf(diag.Pos{}, "INFORE's optimizer takes three documents: a workflow, a dictionary and a network")
	}
	var r reader
	body, response := unwrap(d.Workflow)
	file := filepath.Base(body.Pos.File)
	w := &workflow.Workflow{
		Name:       cmp.Or(r.text(body, "workflowName"), strings.TrimSuffix(file, filepath.Ext(file))),
		Goal:       &workflow.Goal{Minimize: "money"},
		Dictionary: &workflow.Dictionary{Tariffs: map[string]workflow.Tariff{}},
	}
	r.configure(w, d.Configuration, cmp.Or(get(body, "optimizationParameters"), get(d.Workflow, "optimizationParameters")))
	before := r.errs.Len()
	w.Network = r.network(d.Network)
	classes := r.dictionary(d.Dictionary)
	sound := r.errs.Len() == before // else the operators would be blamed for what these two lack
	g := r.graph(body)
	if sound {
		g.classify(classes, w.Network)
		g.warnOfUnknownTargets(classes, w.Network)
	}
	if sound && !response {
		g.pin(body, w.Network)
	}
	if r.errs.Len() == 0 {
		g.build(w)
	}
	if r.errs.Len() > 0 {
		return nil, r.errs.Err()
	}
	w.Warnings = r.warnings
	return w, nil
}
