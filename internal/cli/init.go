package cli

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/prose"
	"github.com/weir/weir/internal/starter"
)

func initCommand(c *console) *cobra.Command {
	return &cobra.Command{
		Use: "init [FOLDER]", Short: "Write a small workflow to start from, with a network and data",
		Example: "  weir init\n  weir init demo",
		RunE: func(_ *cobra.Command, args []string) error {
			folder := filepath.Clean(append(args, ".")[0])
			if err := starter.Write(folder); err != nil {
				return err
			}
			enter := ""
			if folder != "." {
				enter = "  cd " + prose.Printable(shellWord(folder)) + "\n"
			}
			return c.print(fmt.Sprintf(nextSteps, starter.Workflow, starter.Network, starter.Data, enter))
		},
	}
}

const nextSteps = `Wrote %[1]s, %[2]s, %[3]s and, for your editor, schemas/. Try these:

%[4]s  weir run %[1]s
  weir plan %[1]s --html plan.html
  weir sql "SELECT freezer, max(celsius) FROM '%[3]s' GROUP BY freezer"

Then pin the first filter to the centre in %[1]s, or raise the rate, and plan again.
`

// shellWord quotes a path if a shell would take it for anything else.
func shellWord(path string) string {
	if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	if !strings.ContainsAny(path, " \t\n\"'\\$`&|;<>()[]{}*?!#~") {
		return path
	}
	return "'" + strings.ReplaceAll(path, "'", `'\''`) + "'"
}
