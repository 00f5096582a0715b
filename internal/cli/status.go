package cli

import (
	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/draw"
	"github.com/weir/weir/internal/pilot"
	"github.com/weir/weir/internal/steer"
	"github.com/weir/weir/internal/store"
	"github.com/weir/weir/internal/vitals"
)

// deployments lists those in the user's home, and warns of any that cannot be read.
func (c *console) deployments() (home string, records []pilot.Record, err error) {
	if home, err = store.Home(); err != nil {
		return "", nil, err
	}
	if records, err = pilot.List(home); err != nil {
		c.warn(err.Error())
	}
	return home, records, nil
}

func statusCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "status [DEPLOYMENT|JOB]", Short: "Print how deployments are doing, and what pilots have decided",
		Example: "  weir status\n  weir status zigzag --decisions 100 --json",
	}
	asJSON := cmd.Flags().Bool("json", false, "Print it as JSON, with the evidence for each decision.")
	most := 10
	countFlag(cmd, "decisions", &most, most, 0, 1<<30, "How many of each job's last decisions to print.")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		home, records, err := c.deployments()
		if err != nil {
			return err
		}
		name, missing, deployed := append(args, "")[0], error(nil), len(records) > 0
		if name != "" {
			var one pilot.Record
			if one, missing = pilot.Find(records, name); missing == nil {
				records, name = []pilot.Record{one}, one.Workflow
			} else {
				records = nil
			}
		}
		var names []string
		histories, err := steer.Histories(home, most, func(j store.Job) bool {
			names = append(names, j.Name)
			return name == "" || vitals.IsNamed(j.ID, j.Name, name)
		})
		switch {
		case err != nil:
			c.warn(err.Error() + "; no decisions are shown")
		case missing != nil && histories == nil && (names != nil || !deployed):
			return diag.Errorf(diag.Pos{}, "%v, and no pilot has steered a job %q%s", missing, name, diag.Suggest(name, names))
		}
		if missing != nil && histories == nil {
			return missing
		}
		for i := range records {
			records[i] = pilot.Inspect(cmd.Context(), records[i])
		}
		if *asJSON {
			return c.printJSON(draw.StatusJSON(records, histories))
		}
		return c.print(draw.Status(records, histories, home))
	}
	return cmd
}
