package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/draw"
	"github.com/weir/weir/internal/learn"
	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/operator/endpoint"
	"github.com/weir/weir/internal/optimizer"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/prose"
	"github.com/weir/weir/internal/sql"
	"github.com/weir/weir/internal/syntax"
)

// queryFile is what positions in a query call it.
const queryFile = "query"

func sqlCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "sql QUERY", Short: "Run a query over files, tables, topics or standard input",
		Long: "INSERT, UPDATE and DELETE change a table's fresh rows.",
		Example: `  weir sql "DESCRIBE 'ais.csv.gz'"
  weir sql "SELECT mmsi, window_start, count(*) FROM tumble('ais.csv.gz', time, INTERVAL '10' MINUTE) GROUP BY ALL"
  tail -f log.jsonl | weir sql "SELECT * FROM '-' WHERE status >= 500"
  weir sql "SELECT mmsi, count(*) FROM 'kafka://localhost:9092/ais' GROUP BY ALL" --stop latest
  weir sql "$(cat daily.sql)" --output daily.parquet`,
	}
	options := &sql.Options{Streams: c.streams(), Sink: endpoint.Sink{To: document.Location{Text: "-"}}}
	sqlFlags(cmd, options)
	r, withHome := newRunning(cmd, c), homeFlag(cmd, c)
	stats := printFlag(cmd, "stats", "Also print how many files and bytes were read and skipped and, as text, the plan and predicted beside measured.")
	explain := printFlag(cmd, "explain", "Print the plan instead of running it.")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *explain != "" && r.report.path != "" {
			return diag.Errorf(diag.Pos{}, "--explain runs nothing, so there is no --report to save")
		}
		if err := refuseFileName(args[0]); err != nil {
			return err
		}
		err := withHome(func(home *learn.Home) error {
			if syntax.IsChange(args[0]) {
				return r.change(cmd, args[0], options, home)
			}
			return c.runQuery(cmd.Context(), args[0], options, home, func(p *plan.Plan) error {
				switch *explain {
				case "json":
					return c.printJSON(draw.JSON(p))
				case "text":
					return c.print(draw.Text(p, true))
				}
				err := r.run(cmd.Context(), p, home, *stats == "text")
				if err == nil && *stats != "" {
					c.printUsage(p, *stats)
				}
				return err
			})
		})
		return pointAt(c, args[0], err)
	}
	return cmd
}

// shieldComment copies a command line, with a space before a query that begins with a comment, which would pass for a flag.
func shieldComment(args []string) []string {
	shielded := append([]string{}, args...) // given nil, cobra would read the process's own
	for i, arg := range args {
		if rest, dashed := strings.CutPrefix(arg, "--"); dashed && args[0] == "sql" && strings.Contains(rest, "\n") {
			if name, _, _ := strings.Cut(rest, "="); strings.Trim(name, "-") == "" || strings.ContainsFunc(name, unicode.IsSpace) {
				shielded[i] = " " + arg
			}
		}
	}
	return shielded
}

// refuseFileName explains an argument that is no query, but the name of a file.
func refuseFileName(arg string) error {
	if info, err := os.Stat(arg); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	if strings.EqualFold(filepath.Ext(arg), ".sql") {
		return diag.Errorf(diag.Pos{}, `sql takes a query, not a file's name; to run the one in this file, write weir sql "$(cat %s)"`, arg)
	}
	return diag.Errorf(diag.Pos{}, `sql takes a query, not a file's name; to see this file's rows, write weir sql "SELECT * FROM %s"`, syntax.Quote(arg, "'"))
}

func sqlFlags(cmd *cobra.Command, o *sql.Options) {
	keyFlag(cmd, "format", "name", &o.Sink, "format", "The output's format. By default, a table on a terminal, CSV in a pipe, or as the output file's name says.")
	keyFlag(cmd, "output", "file", &o.Sink, "to", "Write to this file, which is replaced only if the query succeeds. With table:NAME or a topic, add the rows to that.")
	formulasFlag(cmd, &o.Sink)
	keyFlag(cmd, "lateness", "duration", &o.Source, "lateness", "Let windows close while reading, and count a row as late when it lags the latest time by more than this.")
	keyFlag(cmd, "late", "file", &o.Source, "late", "Keep late rows in this file.")
	rejectsFlag(cmd, &o.Source)
	readFlags(cmd, &o.Source, "json", "avro")
	apart(cmd, "Flags for topics", func() {
		keyFlag(cmd, "key", "column", &o.Source, "key", "Add a last column of this name, for each Kafka record's key or each MQTT message's topic.")
		keyFlag(cmd, "start", "position", &o.Source, "start", `Where to start in a Kafka topic: earliest, latest, a time, an offset, or partitions and offsets as in "0:15,1:20". By default, earliest.`)
		keyFlag(cmd, "stop", "position", &o.Source, "stop", "With latest, stop at the end that a Kafka topic has when the run begins, which makes the input finite.")
		keyFlag(cmd, "idle", "duration", &o.Source, "idle", "")
		keyFlag(cmd, "registry", "url", &o.Source, "registry", "")
	})
}

// printUsage tells how much of its files a plan has read, as text or json.
func (c *console) printUsage(p *plan.Plan, as string) {
	var usage connector.Usage
	counted := map[connector.Metered]bool{}
	for _, n := range p.Workflow.Nodes() {
		if source, ok := n.Spec.(*endpoint.Source); ok {
			if input, ok := source.Input.Closer.(connector.Metered); ok && !counted[input] {
				counted[input] = true
				usage.Add(input.Usage())
			}
		}
	}
	if as == "json" {
		_ = json.NewEncoder(c.stderr).Encode(usage) // there is nowhere left to complain
	} else if usage.FilesTotal > 0 {
		fmt.Fprint(c.stderr, "\n", draw.Usage(usage))
	}
}

func (c *console) runQuery(ctx context.Context, query string, o *sql.Options, home *learn.Home, use func(*plan.Plan) error) error {
	compiled, err := sql.Compile(ctx, query, diag.Pos{File: queryFile}, *o)
	switch {
	case err != nil:
		return err
	case compiled.Workflow == nil:
		return c.describe(compiled.Describe, o)
	}
	return withPlan(ctx, compiled.Workflow, optimizer.Config{}, home, use)
}

// describe writes a row for each column, as a query's result would be written.
func (c *console) describe(columns batch.Schema, o *sql.Options) error {
	schema := batch.Schema{{Name: "column", Type: batch.String.Type()}, {Name: "type", Type: batch.String.Type()}}
	rows := batch.New(schema.Types())
	for _, c := range columns {
		rows.AppendValues(c.Name, c.Type.String())
	}
	out, err := o.Sink.Create(o.Streams, operator.Stream{Schema: schema})
	if err != nil {
		return err
	}
	return c.fill(out, func(out connector.Sink) error { return out.Write(rows) })
}

// pointAt reports the mistakes in err, each above the place in the query where it is.
func pointAt(c *console, query string, err error) error {
	if !diag.IsBadInput(err) {
		return err
	}
	const margin = 40
	lines := strings.Split(strings.ReplaceAll(query, "\r\n", "\n"), "\n")
	for _, one := range diag.Split(err) {
		complain(c.stderr, one)
		var e *diag.Error
		if !errors.As(one, &e) || e.Pos.File != queryFile || e.Pos.Line < 1 || e.Pos.Line > len(lines) {
			continue
		}
		line := slices.Concat([]rune(strings.ReplaceAll(lines[e.Pos.Line-1], "\t", " ")), []rune{' '})
		column := min(max(e.Pos.Column-1, 0), len(line)-1)
		from, to := max(0, column-margin), min(len(line)-1, column+margin)
		fmt.Fprintf(c.stderr, "  %s\n  %s^\n", prose.Printable(string(line[from:to])), strings.Repeat(" ", column-from))
	}
	return exit(exitBadInput)
}
