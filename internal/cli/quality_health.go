package cli

import (
	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/quality"
	"github.com/weir/weir/internal/quality/health"
)

func qualityHealthCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "health DATA", Short: "Find the sources that are stuck, drifting, noisy or silent",
		Example: `  weir quality health pump.csv
  weir quality health readings.csv --by sensor --output faults.csv`,
	}
	var options health.Options
	cmd.Flags().StringVar(&options.Time, "time", "", "The `column` of times. By default the first, and without one the rows' numbers.")
	cmd.Flags().StringSliceVar(&options.By, "by", nil, "The `columns` that tell sources apart, such as a sensor's id.")
	ignoreFlag(cmd, &options.Ignore)
	keyFlag(cmd, "baseline", "number", &options, "baseline", "")
	d := detectorFlags(cmd, c, "a row for each fault")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return d.run(cmd.Context(), args, func(name string, source connector.Source) (*quality.Report, error) {
			monitor, err := health.Watch(source.Schema(), options)
			if err != nil {
				return nil, err
			}
			return d.writing(monitor.FaultSchema(), source, func(write func(*batch.Batch) error) (*quality.Report, error) {
				return monitor.Check(cmd.Context(), name, source, write, c.warn)
			})
		})
	}
	return cmd
}
