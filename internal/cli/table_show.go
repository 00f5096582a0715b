package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/draw"
	"github.com/weir/weir/internal/table"
)

func tableShowCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{Use: "show [TABLE]", Short: "List the tables, or describe one", Example: "  weir table show\n  weir table show ais --json"}
	asJSON := cmd.Flags().Bool("json", false, "Print it as JSON.")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 1 {
			return onTable(func(ctx context.Context, v *table.View, _ []string) error {
				d, err := v.DescribeTiers(ctx)
				if err != nil {
					return err
				} else if *asJSON {
					return c.printValue(d)
				}
				return c.print(draw.StoredTable(d))
			})(cmd, args)
		}
		catalog, err := table.Home()
		if err != nil {
			return err
		} else if *asJSON {
			return c.printValue(map[string]any{"version": 1, "tables": append([]string{}, catalog.Names()...)})
		} else if catalog.Names() == nil {
			c.tell("there are no tables; weir table create makes one")
		}
		return c.print(strings.Join(append(catalog.Names(), ""), "\n"))
	}
	return cmd
}
