package cli

import (
	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/version"
)

func versionCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{Use: "version", Short: "Print Weir's version", Example: "  weir version\n  weir version --json"}
	asJSON := cmd.Flags().Bool("json", false, "Print it as JSON.")
	cmd.RunE = func(*cobra.Command, []string) error {
		if !*asJSON {
			return c.print(version.Current().String() + "\n")
		}
		return c.printValue(struct {
			Version int `json:"version"`
			version.Build
		}{1, version.Current()})
	}
	return cmd
}

func versionFlag(root *cobra.Command, c *console) {
	asked, otherwise := root.Flags().Bool("version", false, "Print Weir's version."), root.RunE
	root.RunE = func(cmd *cobra.Command, args []string) error {
		if *asked {
			return c.print(version.Current().String() + "\n")
		}
		return otherwise(cmd, args)
	}
}
