package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/table"
	"github.com/weir/weir/internal/unit"
)

func tableVacuumCommand(c *console) *cobra.Command {
	return &cobra.Command{
		Use: "vacuum TABLE", Short: "Delete the files that have been unused for the table's retention time", Example: "  weir table vacuum ais",
		RunE: onTable(func(ctx context.Context, v *table.View, _ []string) error {
			files, bytes, err := v.Vacuum(ctx, time.Now())
			if err == nil {
				fmt.Fprintf(c.stderr, "Deleted %s, of %s. Unused files are kept for %s.\n", unit.Plural(int64(files), "file"), unit.Size(bytes), unit.Duration(v.Snapshot.Retention()))
			}
			return err
		}),
	}
}
