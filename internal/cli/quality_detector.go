package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/quality"
)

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
	formulasFlag(cmd, &c.writing)
	return d
}

// run checks the first of the inputs, and shows the report.
func (d *detector) run(ctx context.Context, inputs []string, check func(name string, source connector.Source) (*quality.Report, error)) error {
	if err := d.rows.spare(d.output, inputs...); err != nil {
		return err
	}
	d.report.stdout = d.rows.beside(d.output).stdout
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
func (d *detector) writing(schema batch.Schema, source connector.Source, check func(func(*batch.Batch) error) (*quality.Report, error)) (r *quality.Report, err error) {
	if d.output == "" {
		return check(nil)
	}
	out := d.rows.output(d.output, schema)
	out.Live = source.Endless()
	err = d.rows.writeRows(out, func(sink connector.Sink) (err error) {
		r, err = check(func(b *batch.Batch) error {
			if err := sink.Write(b); err != nil || !out.Live {
				return err
			}
			return sink.Flush()
		})
		return err
	})
	return r, err
}
