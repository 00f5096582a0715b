package cli

import (
	"errors"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/draw"
	"github.com/weir/weir/internal/quality"
	"github.com/weir/weir/internal/store"
)

func qualityReportsCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "reports [REPORT]", Short: "List the reports that the store has kept, or show one again",
		Example: `  weir quality reports
  weir quality reports 12 --html report.html`,
	}
	show := showFlags(cmd, c)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return withStore(store.OpenExisting, func(s *store.Store) error {
			if len(args) == 0 {
				return listReports(cmd, c, s)
			}
			id, _ := strconv.ParseInt(args[0], 10, 64) // what is no number is no report's
			r, err := quality.Recall(s, id)
			if errors.Is(err, store.ErrMissing) {
				return diag.Errorf(diag.Pos{}, "the store has no report %q; weir quality reports lists those that it has", args[0])
			} else if err != nil {
				return err
			}
			return show(r)
		})
	}
	return cmd
}

func listReports(cmd *cobra.Command, c *console, s *store.Store) error {
	if cmd.Flags().Changed("html") {
		return diag.Errorf(diag.Pos{}, "--html saves one report; give its number")
	}
	all, err := quality.Kept(s, -1)
	if err != nil {
		return err
	} else if asJSON, _ := cmd.Flags().GetBool("json"); !asJSON {
		return c.print(draw.QualityReports(all))
	}
	return c.printJSON(draw.QualityReportsJSON(all))
}
