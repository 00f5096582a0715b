package cli

import (
	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/diag"
)

func tableDropCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{Use: "drop TABLE", Short: "Forget a table", Example: "  weir table drop ais --delete-rows"}
	rows := cmd.Flags().Bool("delete-rows", false, "Agree to delete the rows that are in Weir's own folder. Those at another place always stay.")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		t, err := openTable(args[0])
		switch {
		case err != nil:
			return err
		case t.OwnsFiles() && !*rows:
			return diag.Errorf(diag.Pos{}, "the rows of table %q are in Weir's own folder, and would go with it; add --delete-rows to delete them", t.Name)
		case t.Tier != nil && t.Tier.Hot == "" && !*rows:
			return diag.Errorf(diag.Pos{}, "the hot rows of table %q are in Weir's own folder, and would go with it; add --delete-rows to delete them", t.Name)
		case t.Tier != nil && t.Tier.Hot != "" && !t.OwnsFiles():
			c.tell("its files stay at " + t.Where() + ", and its hot rows at " + t.WhereHot())
		case !t.OwnsFiles():
			c.tell("its files stay at " + t.Where())
		}
		left, err := t.DropTiers(cmd.Context())
		if left != nil {
			c.warn("its hot rows could not be deleted: " + left.Error())
		}
		return err
	}
	return cmd
}
