package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/connector/file"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/draw"
	"github.com/weir/weir/internal/quality"
	"github.com/weir/weir/internal/quality/health"
	"github.com/weir/weir/internal/quality/oddity"
)

func qualityLearnCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "learn DATA", Short: "Learn from clean rows how their columns go together", Args: one("one input of clean rows"),
		Example: `  weir quality learn monday.csv --ignore label --output model.json
  weir quality learn pump.csv --series --output pump.json`,
	}
	open, options, out := dataFlags(cmd, c), oddity.Options{}, &saved{what: "model", start: oddity.FileStart}
	out.flag(cmd, "output", "Save the model in this file, instead of printing it.")
	ignoreFlag(cmd, &options.Ignore)
	keyFlag(cmd, "false-alarms", &options, "false_alarms", "")
	keyFlag(cmd, "seed", &options, "seed", "")
	cmd.Flags().BoolVar(&options.Series, "series", false, "The rows are one source's readings in order of time. Each is then judged with those just before it.")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if out.path == "" && isTerminal(c.stdout) {
			return diag.Errorf(diag.Pos{}, "a model is thousands of numbers; name a file for it, as in --output model.json")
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

func qualityScoreCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "score DATA --model FILE", Short: "Find the values that do not fit the rest of their row", Args: one("one input of rows"),
		Example: `  weir quality score tuesday.csv --model model.json
  weir quality score tuesday.csv --model model.json --output scored.csv`,
	}
	path := cmd.Flags().String("model", "", "The `file` that weir quality learn made.")
	d := detectorFlags(cmd, c, "every row, with its score, suspect column and expected value,")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *path == "" {
			return diag.Errorf(diag.Pos{}, "score needs a model, as in --model model.json; weir quality learn makes one")
		}
		model, err := oddity.Load(*path)
		if err != nil {
			return err
		}
		return d.run(cmd.Context(), []string{args[0], *path}, func(name string, source connector.Source) (*quality.Report, error) {
			return d.writing(oddity.ScoredSchema(source.Schema()), source, func(write func(*batch.Batch) error) (*quality.Report, error) {
				return model.Check(cmd.Context(), name, source, write)
			})
		})
	}
	return cmd
}

func qualityHealthCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "health DATA", Short: "Find the sources that are stuck, drifting, noisy or silent", Args: one("one input of readings"),
		Example: `  weir quality health pump.csv
  weir quality health readings.csv --by sensor --output faults.csv`,
	}
	var options health.Options
	cmd.Flags().StringVar(&options.Time, "time", "", "The `column` of times. By default the first, and without one the rows' numbers.")
	cmd.Flags().StringSliceVar(&options.By, "by", nil, "The `columns` that tell sources apart, such as a sensor's id.")
	ignoreFlag(cmd, &options.Ignore)
	keyFlag(cmd, "baseline", &options, "baseline", "")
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

func ignoreFlag(cmd *cobra.Command, names *[]string) {
	cmd.Flags().StringSliceVar(names, "ignore", nil, "The `columns` to leave out, such as a label.")
}

// A detector is a command that makes a report, and may write its findings as rows too.
type detector struct {
	// The report has a console of its own, so that it can leave standard output to the rows.
	rows, report *console
	open         dataOpener
	show         func(*quality.Report) error
	output       string
}

func detectorFlags(cmd *cobra.Command, c *console, rows string) *detector {
	d := &detector{rows: c, report: newConsole(c.stdin, c.stdout, c.stderr), open: dataFlags(cmd, c)}
	d.show = reportFlags(cmd, d.report)
	cmd.Flags().StringVar(&d.output, "output", "", "Also write "+rows+" to this `file`. With -, the report goes to standard error.")
	return d
}

// run checks the first of the inputs, and shows the report.
func (d *detector) run(ctx context.Context, inputs []string, check func(name string, source connector.Source) (*quality.Report, error)) error {
	for _, input := range inputs {
		if d.output == "-" {
			d.report.stdout = d.report.stderr
		} else if d.output != "" && file.Reads(input, d.output) {
			return diag.Errorf(diag.Pos{File: d.output}, "this is an input, so it will not be replaced; name another file")
		}
	}
	var r *quality.Report
	err := d.open(ctx, inputs[0], func(source connector.Source) (err error) {
		r, err = check(inputName(inputs[0]), source)
		return err
	})
	if err != nil {
		return err
	}
	return d.show(r)
}

// writing gives check a way to write rows to the output, or nil if there is none. The file appears only if check succeeds.
func (d *detector) writing(schema batch.Schema, source connector.Source, check func(func(*batch.Batch) error) (*quality.Report, error)) (*quality.Report, error) {
	if d.output == "" {
		return check(nil)
	}
	streams := d.rows.streams()
	sink, err := file.CreateSink(file.Output{Path: d.output, Stdout: streams.Stdout, Terminal: streams.Terminal, Live: source.Endless(), Schema: schema})
	if err != nil {
		return nil, err
	}
	r, err := check(func(b *batch.Batch) error {
		if err := sink.Write(b); err != nil || !source.Endless() {
			return err
		}
		return sink.Flush()
	})
	if err == nil {
		err = sink.Finish()
	}
	if err != nil {
		sink.Abort()
		return nil, err
	}
	d.rows.warn(sink.Warnings()...)
	return r, sink.Commit()
}
