package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/pilot"
	"github.com/weir/weir/internal/platform"
	"github.com/weir/weir/internal/prose"
)

func stopCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "stop [DEPLOYMENT]", Short: "Stop a deployment, and remove its jobs and topics",
		Example: "  weir stop zigzag\n  weir stop zigzag-k3f9qa --forget",
	}
	forget := cmd.Flags().Bool("forget", false, "Also delete its record, its log and what it wrote to standard output.")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		home, records, err := c.deployments()
		if err != nil {
			return err
		}
		record, err := pilot.Find(records, append(args, "")[0])
		if err != nil {
			return err
		}
		if record, err = pilot.Stop(cmd.Context(), home, record.Name, *forget); err != nil && !*forget {
			return errors.Join(err, errors.New("something may be left; try again when it can be reached, or give up on it with --forget"))
		} else if err != nil {
			return err
		}
		if record.State == platform.Failed {
			return c.print(fmt.Sprintf("%s had failed: %s\n", record.Name, prose.Printable(record.Trouble)))
		}
		return c.print(fmt.Sprintf("%s is %s.\n", record.Name, record.State))
	}
	return cmd
}
