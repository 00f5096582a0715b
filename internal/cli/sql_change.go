package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/learn"
	"github.com/weir/weir/internal/optimizer"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/sql"
)

// change runs an INSERT, an UPDATE or a DELETE, and prints how many rows it has changed.
func (r *running) change(cmd *cobra.Command, text string, o *sql.Options, home *learn.Home) error {
	for _, flag := range []string{"explain", "stats", "report", "output", "format"} {
		if cmd.Flags().Changed(flag) {
			return diag.Errorf(diag.Pos{}, "--%s is for queries; leave it out of a statement that changes a table", flag)
		}
	}
	ctx := cmd.Context()
	change, err := sql.CompileChange(ctx, text, diag.Pos{File: queryFile}, *o)
	if err == nil && change.Workflow != nil {
		err = withPlan(ctx, change.Workflow, optimizer.Config{}, home, func(p *plan.Plan) error { return r.run(ctx, p, home, false) })
	}
	if err != nil {
		return err
	}
	rows, err := change.Apply(ctx)
	if err != nil {
		return err
	}
	return r.print(fmt.Sprintf("%s %d\n", change.Verb, rows))
}
