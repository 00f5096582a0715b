package cli

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/diag"
)

// checkLogName refuses a name that is not an XES file's, so that a slip costs no file of another kind.
func checkLogName(path string) error {
	if path != "-" && plainEnding(path) != ".xes" {
		return diag.Errorf(diag.Pos{File: path}, "a log is written as XES, so end its name with .xes or .xes.gz, or give - for standard output")
	}
	return nil
}

func processConvertCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "convert LOG XES", Short: "Write a log as XES, with all its attributes",
		Example: `  weir process convert orders.csv orders.xes.gz --case order --activity status
  weir process convert history: -`,
	}
	logs := logFlags(cmd, c)
	logs.how.Whole = true
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := cmp.Or(checkLogName(args[1]), c.spare(args[1], args[0])); err != nil {
			return err
		}
		log, err := logs.load(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		return c.writeLog(cmd.Context(), args[1], log)
	}
	return cmd
}
