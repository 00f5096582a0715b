package cli

import (
	"context"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/connector/file"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/operator/endpoint"
	"github.com/weir/weir/internal/process"
	"github.com/weir/weir/internal/process/events"
	"github.com/weir/weir/internal/process/xes"
	"github.com/weir/weir/internal/store"
)

func processCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "process", Short: "Mine the process behind an event log", Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
		Long: "Mine the process behind an event log. A LOG is XES, CSV, JSON Lines or Parquet, plain or compressed; a glob of them;\n\"-\" for standard input; table:NAME; or history: for Weir's own runs.",
		Example: `  weir process discover examples/orders/log.csv
  weir process convert orders.csv orders.xes.gz`,
	}
	cmd.AddCommand(discoverCommand(c), conformanceCommand(c), generateCommand(c), convertCommand(c), nextStepCommand(c))
	return cmd
}

// A logLoader reads event logs as a command's flags say.
type logLoader struct {
	console *console
	source  endpoint.Source
	how     process.Reading
}

// logFlags adds the flags that say how to read a log.
func logFlags(cmd *cobra.Command, c *console) *logLoader {
	l := &logLoader{console: c}
	for _, key := range []string{"case", "activity", "time", "lifecycle"} {
		keyFlag(cmd, key, &l.how, key, "")
	}
	spellingFlags(cmd, &l.source)
	return l
}

// load reads the log that an argument names, and prints its warnings.
func (l *logLoader) load(ctx context.Context, arg string) (log *process.Log, err error) {
	source := l.source
	if err := source.From.ParseScalar(arg, diag.Pos{}); err != nil {
		return nil, diag.Errorf(diag.Pos{}, "%v", err)
	}
	if arg == events.History {
		err = withStore(store.OpenExisting, func(s *store.Store) (err error) {
			log, err = events.ReadHistory(s, l.how)
			return err
		})
	} else {
		log, err = source.ReadLog(ctx, l.console.stdin, l.how)
	}
	if err == nil {
		l.console.warn(log.Warnings...)
	}
	return log, err
}

// writeLog writes XES to a file, compressed if its name says so, or to "-".
func (c *console) writeLog(ctx context.Context, path string, log *process.Log) error {
	return file.WriteRaw(file.Output{Path: path, Stdout: c.stdout}, func(w io.Writer) error { return xes.Write(ctx, w, log) })
}

// plainEnding is a name's extension in lower case, before any of compression.
func plainEnding(path string) string {
	return filepath.Ext(strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(path), ".gz"), ".zst"))
}

func namesModel(path string) bool {
	return plainEnding(path) == ".pnml" || plainEnding(path) == ".ptml"
}

// checkLogName refuses a name that is not an XES file's, so that a slip costs no file of another kind.
func checkLogName(path string) error {
	if path != "-" && plainEnding(path) != ".xes" {
		return diag.Errorf(diag.Pos{File: path}, "a log is written as XES, so end its name with .xes or .xes.gz, or give - for standard output")
	}
	return nil
}

func convertCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "convert LOG XES", Short: "Write a log as XES, with all its attributes", Args: cobra.ExactArgs(2),
		Example: `  weir process convert orders.csv orders.xes.gz --case order --activity status
  weir process convert history: -`,
	}
	logs := logFlags(cmd, c)
	logs.how.Whole = true
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := checkLogName(args[1]); err != nil {
			return err
		} else if file.Reads(args[0], args[1]) {
			return diag.Errorf(diag.Pos{File: args[1]}, "this is the log that is being read, so it will not be replaced; name another file")
		}
		log, err := logs.load(cmd.Context(), args[0])
		if err != nil {
			return err
		}
		return c.writeLog(cmd.Context(), args[1], log)
	}
	return cmd
}
