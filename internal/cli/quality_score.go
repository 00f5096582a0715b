package cli

import (
	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/quality"
	"github.com/weir/weir/internal/quality/oddity"
)

func qualityScoreCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "score DATA --model FILE", Short: "Find the values that do not fit the rest of their row",
		Example: `  weir quality score tuesday.csv --model model.json
  weir quality score tuesday.csv --model model.json --output scored.csv`,
	}
	path := cmd.Flags().String("model", "", "The `file` that weir quality learn made.")
	d := detectorFlags(cmd, c, "every row, with its score, suspect column and expected value,")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *path == "" {
			return diag.Errorf(diag.Pos{}, "score needs a model, as in --model model.json; weir quality learn makes one")
		}
		model, err := oddity.Load(*path)
		if err != nil {
			return err
		}
		return d.run(cmd.Context(), []string{args[0], *path}, func(name string, source connector.Source) (*quality.Report, error) {
			return d.writing(oddity.ScoredSchema(source.Schema()), source, func(write func(*batch.Batch) error) (*quality.Report, error) {
				return model.Check(cmd.Context(), name, source, write)
			})
		})
	}
	return cmd
}
