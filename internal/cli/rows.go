package cli

import (
	"io/fs"
	"os"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/connector/file"
	"github.com/weir/weir/internal/diag"
)

// output describes a file of rows, or with "-" standard output.
func (c *console) output(path string, schema batch.Schema) file.Output {
	streams := c.streams()
	return file.Output{Path: path, Stdout: streams.Stdout, Terminal: streams.Terminal, Options: c.writing, Schema: schema}
}

// formulasFlag is for any command that may write text as CSV. The target has the key formulas.
func formulasFlag(cmd *cobra.Command, target any) {
	keyFlag(cmd, "formulas", "name", target, "formulas", "Whether CSV text that a spreadsheet would run as a formula gets an apostrophe before it. By default it does, except in a topic.")
}

// writeRows has write fill an output. A file appears only if that succeeds.
func (c *console) writeRows(out file.Output, write func(connector.Sink) error) error {
	sink, err := file.CreateSink(out)
	if err != nil {
		return err
	}
	return c.fill(sink, write)
}

func (c *console) fill(sink connector.Sink, write func(connector.Sink) error) error {
	err := write(sink)
	if err == nil {
		err = sink.Finish()
	}
	if err != nil {
		sink.Abort()
		return err
	}
	c.warn(sink.Warnings()...)
	return sink.Commit()
}

// beside returns the console for a report whose rows go to output. If they take standard output, the report goes to standard error.
func (c *console) beside(output string) *console {
	if output == "-" {
		return newConsole(c.stdin, c.stderr, c.stderr)
	}
	return c
}

// spare refuses an output that would replace one of the inputs, under any name, or the file behind standard input.
func (c *console) spare(output string, inputs ...string) error {
	for _, input := range inputs {
		if output != "-" && (file.Reads(input, output) || input == "-" && c.stdinIs(output)) {
			return diag.Errorf(diag.Pos{File: output}, "this is an input, so it will not be replaced; name another file")
		}
	}
	return nil
}

func (c *console) stdinIs(path string) bool {
	f, ok := c.stdin.(interface{ Stat() (fs.FileInfo, error) })
	if !ok {
		return false
	}
	in, err := f.Stat()
	out, missing := os.Stat(path)
	return err == nil && missing == nil && in.Mode().IsRegular() && os.SameFile(in, out)
}
