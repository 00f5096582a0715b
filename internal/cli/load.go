package cli

import (
	"context"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/infore"
	"github.com/weir/weir/internal/workflow"
)

// loadWorkflow reads a workflow file: one of ours or, as its content shows, one of INFORE's.
func loadWorkflow(ctx context.Context, path string, options workflow.Options) (*workflow.Workflow, error) {
	root, err := document.Read(path, diag.Pos{})
	switch {
	case root == nil:
		return nil, err
	case infore.IsWorkflow(root):
		return loadINFORE(root, err, options)
	}
	return workflow.Decode(ctx, root, err, options)
}
