package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/prose"
	"github.com/weir/weir/internal/table"
	"github.com/weir/weir/internal/unit"
)

func tableIndexCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "index TABLE [INDEX...]", Short: "Add skipping indexes, and bring all of a table's up to date",
		Example: `  weir table index ais "bloom(mmsi)" "box(lat, lon)"
  weir table index ais --drop "bloom(mmsi)"`,
	}
	drop := cmd.Flags().StringArray("drop", nil, "Remove this `index`.")
	cmd.RunE = onTable(func(ctx context.Context, v *table.View, add []string) error {
		if err := v.Redefine(ctx, func(d *table.Definition) error { return d.ChangeIndexes(v.Schema, add, *drop) }); err != nil {
			return err
		}
		return c.reindex(ctx, v)
	})
	return cmd
}

func (c *console) reindex(ctx context.Context, v *table.View) error {
	files, err := v.Reindex(ctx)
	if err == nil {
		fmt.Fprintf(c.stderr, "Indexed %s of %d, by %s.\n", unit.Plural(int64(files), "file"), len(v.Files), prose.Printable(cmp.Or(strings.Join(v.Indexes, ", "), "nothing")))
	}
	return err
}
