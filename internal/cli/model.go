package cli

import (
	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/store"
	"github.com/weir/weir/internal/unit"
)

func modelCommand(c *console) *cobra.Command {
	return parentCommand("model", "See, share and try the cost models", "  weir model show\n  weir model export costs.jsonl",
		modelShowCommand(c), modelPredictCommand(c), modelExportCommand(c), modelImportCommand(c), modelForgetCommand(c))
}

func counted(n store.Counts) string {
	return unit.Plural(int64(n.Records), "measurement") + " and " + unit.Plural(int64(n.Machines), "hardware profile")
}
