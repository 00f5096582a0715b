package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/store"
)

func modelForgetCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "forget", Short: "Remove what runs have taught, or calibrations too",
		Example: "  weir model forget\n  weir model forget --all",
	}
	all := cmd.Flags().Bool("all", false, "Remove calibrations too, imported ones included.")
	cmd.RunE = func(*cobra.Command, []string) error {
		return withStore(store.OpenExisting, func(s *store.Store) (err error) {
			var n store.Counts
			switch {
			case s == nil:
			case *all:
				if n.Records, err = s.Forget(store.Filter{}); err == nil {
					n.Machines, err = s.ForgetMachines("")
				}
			default:
				n.Records, err = s.Forget(store.Filter{Origin: store.Learned})
			}
			if err != nil {
				return err
			}
			fmt.Fprintf(c.stderr, "Removed %s.\n", counted(n))
			return nil
		})
	}
	return cmd
}
