package cli

import (
	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/connector/file"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/operator/endpoint"
	"github.com/weir/weir/internal/predict"
)

func modelPredictCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "predict ROWS --train FILE --target COLUMN", Short: "Learn a column from examples, and predict it with a 90% interval",
		Long: "With --columns zone=string, a column's numbers are categories.",
		Example: `  weir model predict --train measured.csv --target latency untried.csv
  weir sql "SELECT tasks, keys, latency FROM 'runs.parquet'" | weir model predict --train - --target latency untried.csv`,
	}
	train := file.Input{Stdin: c.stdin}
	cmd.Flags().StringVar(&train.Path, "train", "", "The `file` of examples, oldest first. Every column but the target is an input.")
	target := cmd.Flags().String("target", "", "The `column` to predict. Its values must be above zero.")
	var spelled endpoint.Source
	readFlags(cmd, &spelled)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case train.Path == "" || *target == "":
			return diag.Errorf(diag.Pos{}, "predict needs examples and a column to learn, as in --train measured.csv --target latency")
		case train.Path == "-" && args[0] == "-":
			return diag.Errorf(diag.Pos{}, "standard input cannot hold both the examples and the rows to predict for; put one of them in a file")
		}
		train.Options, train.Columns = spelled.ReadOptions, endpoint.SchemaOf(spelled.Columns)
		model, err := predict.Learn(cmd.Context(), train, *target, c.warn)
		if err != nil {
			return err
		}
		return c.writeRows(c.output("-", predict.Schema()), func(out connector.Sink) error {
			return model.Predict(cmd.Context(), file.Input{Path: args[0], Stdin: c.stdin, Options: train.Options}, out)
		})
	}
	return cmd
}
