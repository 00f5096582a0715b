// Package load turns what a user names into one workflow: files in either notation with [Workflows], and rows for a table with [Table].
package load

import (
	"context"
	"maps"
	"slices"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/infore"
	"github.com/weir/weir/internal/operator/endpoint"
	"github.com/weir/weir/internal/workflow"
)

// Workflows reads workflow files and, if there are several, merges them. It reports the mistakes in all.
func Workflows(ctx context.Context, paths []string, options workflow.Options) (*workflow.Workflow, []workflow.Member, error) {
	if len(paths) == 1 {
		w, err := one(ctx, paths[0], options)
		return w, nil, err
	}
	var errs diag.List
	var all []*workflow.Workflow
	for i, from := range dealInputs(paths, options.From) {
		options.From = from
		w, err := one(ctx, paths[i], options)
		if errs.Add(err) {
			continue
		}
		if all = append(all, w); slices.ContainsFunc(w.Nodes(), readsStandardInput) {
			options.Streams.Stdin = takenInput(paths[i])
		}
	}
	if errs.Len() == 0 {
		whole, members, err := workflow.Merge(all, workflow.MergeOptions{OneGoal: options.Goal != "", PlanOnly: options.PlanOnly})
		if !errs.Add(err) {
			return whole, members, nil
		}
	}
	for _, w := range all {
		errs.Add(w.Close())
	}
	return nil, nil, errs.Err()
}

// dealInputs gives each workflow the --from of the operators that it has. The first also gets those that none has, and reports them.
func dealInputs(paths []string, from map[string]string) []map[string]string {
	dealt, unclaimed := make([]map[string]string, len(paths)), maps.Clone(from)
	for i, path := range paths {
		if dealt[i] = map[string]string{}; len(from) == 0 {
			continue
		}
		root, _ := document.Read(path, diag.Pos{}) // loading it will tell what is wrong
		if operators := root.Get("operators"); operators != nil {
			for _, op := range operators.Items {
				if name := op.Get("name"); name != nil && from[name.Text] != "" {
					dealt[i][name.Text] = from[name.Text]
					delete(unclaimed, name.Text)
				}
			}
		}
	}
	maps.Copy(dealt[0], unclaimed)
	return dealt
}

func readsStandardInput(n *workflow.Node) bool {
	source, ok := n.Spec.(*endpoint.Source)
	return ok && source.From.IsStandard()
}

// takenInput stands for standard input once the workflow at this path has begun to read it.
type takenInput string

func (path takenInput) Read([]byte) (int, error) {
	return 0, diag.Errorf(diag.Pos{}, "%s reads standard input already, and only one workflow can; save the rows in a file that both read", string(path))
}

// one reads a workflow file: one of ours or, as its content shows, one of INFORE's.
func one(ctx context.Context, path string, options workflow.Options) (*workflow.Workflow, error) {
	root, err := document.Read(path, diag.Pos{})
	switch {
	case root == nil:
		return nil, err
	case infore.IsWorkflow(root):
		return readINFORE(root, err, options)
	}
	return workflow.Decode(ctx, root, err, options)
}
