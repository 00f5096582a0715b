package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/process/petri"
	"github.com/weir/weir/internal/process/play"
)

func processGenerateCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "generate MODEL", Short: "Make up a log by running a model at random",
		Example: `  weir process generate orders.pnml --output orders.xes.gz --cases 5000 --noise 0.1
  weir process generate orders.pnml --seed 7 | weir process discover -`,
	}
	var options play.Options
	output := cmd.Flags().String("output", "", "Write the log to this `file`, instead of printing it. Its name tells the format: XES, CSV, JSON Lines or Parquet.")
	for _, key := range []string{"cases", "noise", "seed"} {
		keyFlag(cmd, key, "number", &options, key, "")
	}
	formulasFlag(cmd, &c.writing)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		out := c.output(cmp.Or(*output, "-"), nil)
		if err := c.spare(out.Path, args[0]); err != nil {
			return err
		} else if namesModel(out.Path) {
			return diag.Errorf(diag.Pos{File: out.Path}, "this names a model, and the output is a log; end its name with .xes or .csv")
		}
		net, err := petri.Load(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		log, err := play.Log(cmd.Context(), net, options)
		if err != nil {
			return err
		}
		if c.warn(log.Warnings...); plainEnding(out.Path) == ".xes" {
			return c.writeLog(cmd.Context(), out.Path, log)
		}
		warnings, err := play.WriteRows(cmd.Context(), log, out)
		c.warn(warnings...)
		return err
	}
	return cmd
}
