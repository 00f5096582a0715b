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
	return parentCommand("process", "Mine the process behind an event log", `  weir process discover orders.csv --pnml orders.pnml
  weir process check orders.csv --model orders.pnml`,
		processDiscoverCommand(c), processCheckCommand(c), processGenerateCommand(c), processConvertCommand(c), processPredictCommand(c))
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
	for _, key := range []string{"case", "activity", "time"} {
		keyFlag(cmd, key, "column", &l.how, key, "")
	}
	keyFlag(cmd, "lifecycle", "name", &l.how, "lifecycle", "Which events are steps: all, only those that complete an activity, or all with distinct names such as pay+start. By default, all.")
	readFlags(cmd, &l.source, endpoint.XES)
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
