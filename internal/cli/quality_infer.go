package cli

import (
	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/quality"
)

func qualityInferCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "infer DATA", Short: "Write a schema that the data keeps: types, presence, domains and ranges",
		Example: `  weir quality infer monday.csv > schema.json
  weir quality infer 'training/*.parquet' --label tips --output schema.json`,
	}
	open := dataFlags(cmd, c)
	labels := cmd.Flags().StringArray("label", nil, "A `column` that serving data lacks. The schema then has the environments TRAINING and SERVING.")
	cmd.Flags().Bool("json", false, "Print the schema as JSON, as it is anyway.")
	output := &saved{what: "schema", start: quality.SchemaStart}
	output.flag(cmd, "output", "Save the schema in this file, instead of printing it.")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := c.spare(output.path, args[0]); err != nil {
			return err
		}
		schema, err := quality.Infer(cmd.Context(), open.input(cmd, args[0]), *labels)
		if err != nil {
			return err
		}
		text, err := schema.JSON()
		if c.warn(schema.Warnings...); err != nil {
			return err
		} else if output.path == "" {
			return c.print(string(text))
		}
		return output.write(text)
	}
	return cmd
}
