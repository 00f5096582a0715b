package cli

import (
	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/quality"
)

func qualityDriftCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "drift EARLIER LATER", Short: "Compare each column's distribution in two inputs",
		Long: "It exits with 3 if one has moved too far.",
		Example: `  weir quality drift monday.csv tuesday.csv --html drift.html
  weir quality drift training.csv serving.csv --schema schema.json --environment SERVING --skew`,
	}
	open, present, how := dataFlags(cmd, c), reportFlags(cmd, c), quality.Comparing{}
	path := cmd.Flags().String("schema", "", "A schema's `file`, for its types, comparators and environments.")
	keyFlag(cmd, "environment", "name", &how, "environment", "")
	keyFlag(cmd, "l-infinity", "number", &how, "l_infinity", "")
	keyFlag(cmd, "jensen-shannon", "number", &how, "jensen_shannon", "The greatest Jensen-Shannon divergence that passes, where the schema has no comparator. By default 0.05, or more for few rows.")
	cmd.Flags().BoolVar(&how.Skew, "skew", false, "Compare serving data with training data: use the schema's skewComparators instead of its driftComparators.")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if args[0] == "-" && args[1] == "-" {
			return diag.Errorf(diag.Pos{}, "standard input cannot hold both inputs; put one of them in a file")
		}
		var schema *quality.Schema
		if *path != "" {
			if schema, err = quality.ReadSchema(*path, diag.Pos{}); err != nil {
				return err
			}
		}
		r, err := quality.Drift(cmd.Context(), open.input(cmd, args[0]), open.input(cmd, args[1]), schema, how)
		if err != nil {
			return err
		}
		return present(r)
	}
	return cmd
}
