package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/workflow"
)

func schemaCommand(c *console) *cobra.Command {
	kinds := workflow.FileKinds()
	return &cobra.Command{
		Use: "schema " + strings.Join(kinds, "|"), Short: "Print the JSON Schema of a kind of file", Args: one("a kind of file"), ValidArgs: kinds,
		Example: "  weir schema workflow > workflow.schema.json",
		RunE: func(_ *cobra.Command, args []string) error {
			if !slices.Contains(kinds, args[0]) {
				return diag.Errorf(diag.Pos{}, "no kind of file %q%s", args[0], diag.Suggest(args[0], kinds))
			}
			text, err := workflow.Schema(args[0])
			if err != nil {
				return err
			}
			return c.print(string(text))
		},
	}
}
