package cli

import (
	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/draw"
	"github.com/weir/weir/internal/quality/oddity"
)

func qualityLearnCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "learn DATA", Short: "Learn from clean rows how their columns go together",
		Example: `  weir quality learn monday.csv --ignore label --output model.json
  weir quality learn pump.csv --series --output pump.json`,
	}
	open, options, out := dataFlags(cmd, c), oddity.Options{}, &saved{what: "model", start: oddity.FileStart}
	out.flag(cmd, "output", "Save the model in this file, instead of printing it.")
	ignoreFlag(cmd, &options.Ignore)
	keyFlag(cmd, "false-alarms", "number", &options, "false_alarms", "")
	keyFlag(cmd, "seed", "number", &options, "seed", "")
	cmd.Flags().BoolVar(&options.Series, "series", false, "The rows are one source's readings in order of time. Each is then judged with those just before it.")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if out.path == "" && isTerminal(c.stdout) {
			return diag.Errorf(diag.Pos{}, "a model is thousands of numbers; name a file for it, as in --output model.json")
		}
		if err := c.spare(out.path, args[0]); err != nil {
			return err
		}
		return open(cmd.Context(), args[0], func(source connector.Source) error {
			model, err := oddity.Learn(cmd.Context(), source, options)
			if err != nil {
				return err
			}
			text, err := model.Text()
			if err != nil {
				return err
			} else if out.path == "" {
				return c.print(string(text))
			} else if err := out.write(text); err != nil {
				return err
			}
			return c.print(draw.Oddity(model))
		})
	}
	return cmd
}
