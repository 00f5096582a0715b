package cli

import (
	"context"

	"github.com/weir/weir/internal/workflow"
)

// loadWorkflow reads a workflow file.
func loadWorkflow(ctx context.Context, path string, options workflow.Options) (*workflow.Workflow, error) {
	return workflow.Load(ctx, path, options)
}
