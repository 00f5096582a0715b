package cli

import (
	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/quality"
)

func qualityCheckCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "check DATA --schema FILE", Short: "Find where data departs from a schema",
		Long: "It exits with 3 if it finds an error.",
		Example: `  weir quality check tuesday.csv --schema schema.json
  weir quality check requests.jsonl --schema schema.json --environment SERVING --json`,
	}
	open, present := dataFlags(cmd, c), reportFlags(cmd, c)
	path := cmd.Flags().String("schema", "", "The schema's `file`, as weir quality infer or TensorFlow Data Validation writes it.")
	environment := cmd.Flags().String("environment", "", "The `name` of the schema's environment that the data is in, such as SERVING. By default every column is expected.")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *path == "" {
			return diag.Errorf(diag.Pos{}, "check needs a schema, as in --schema schema.json; weir quality infer writes one")
		}
		schema, err := quality.ReadSchema(*path, diag.Pos{})
		if err != nil {
			return err
		}
		r, err := quality.Check(cmd.Context(), open.input(cmd, args[0]), schema, *environment)
		if err != nil {
			return err
		}
		return present(r)
	}
	return cmd
}
