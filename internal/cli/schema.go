package cli

import (
	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/workflow"
)

func schemaCommand(c *console) *cobra.Command {
	return &cobra.Command{
		Use: "schema KIND", Short: "Print the JSON Schema of a kind of file, for editors", ValidArgs: workflow.FileKinds(),
		Example: "  weir schema workflow > workflow.schema.json",
		RunE: func(_ *cobra.Command, args []string) error {
			text, err := workflow.Schema(args[0])
			if err != nil {
				return err
			}
			return c.print(string(text))
		},
	}
}
