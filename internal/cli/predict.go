package cli

import (
	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/connector/file"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/predict"
)

func predictCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "predict --train CSV --target COLUMN CSV", Short: "Learn a column from examples, and predict it with a 90% interval",
		Args: one("one file of rows to predict for"),
		Example: `  weir model predict --train measured.csv --target latency untried.csv
  weir sql "SELECT tasks, keys, latency FROM 'runs.parquet'" | weir model predict --train - --target latency untried.csv`,
	}
	train := file.Input{Stdin: c.stdin}
	cmd.Flags().StringVar(&train.Path, "train", "", "The `file` of examples, oldest first. Every column but the target is an input.")
	target := cmd.Flags().String("target", "", "The `column` to predict. Its values must be above zero.")
	for _, key := range []string{"delimiter", "decimal", "dates", "encoding", "header"} {
		keyFlag(cmd, key, &train.Options, key, "")
	}
	pairsFlag(cmd, "columns", "Declare a column's type. With zone=string, its numbers are categories.", func(name, spelling string) error {
		t, err := batch.ParseType(spelling)
		train.Columns = append(train.Columns, batch.Column{Name: name, Type: t})
		return err
	})
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		switch {
		case train.Path == "" || *target == "":
			return diag.Errorf(diag.Pos{}, "predict needs examples and a column to learn, as in --train measured.csv --target latency")
		case train.Path == "-" && args[0] == "-":
			return diag.Errorf(diag.Pos{}, "standard input cannot hold both the examples and the rows to predict for; put one of them in a file")
		}
		model, err := predict.Learn(cmd.Context(), train, *target, c.warn)
		if err != nil {
			return err
		}
		streams := c.streams()
		out, err := file.CreateSink(file.Output{Path: "-", Stdout: streams.Stdout, Terminal: streams.Terminal, Schema: predict.Schema()})
		if err != nil {
			return err
		}
		if err = model.Predict(cmd.Context(), file.Input{Path: args[0], Stdin: c.stdin, Options: train.Options}, out); err == nil {
			err = out.Finish()
		}
		if err != nil {
			out.Abort()
			return err
		}
		return out.Commit()
	}
	return cmd
}
