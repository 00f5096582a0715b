package sql

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/operator/endpoint"
	"github.com/weir/weir/internal/shared"
	"github.com/weir/weir/internal/syntax"
	"github.com/weir/weir/internal/unit"
)

var examples = []string{"select", "joins", "windows", "matches", "mistakes"}

// TestExamples compiles each line of input by itself, in testdata/files.
func TestExamples(t *testing.T) {
	t.Setenv("WEIR_HOME", t.TempDir()) // messages list the tables there
	t.Chdir("testdata/files")
	for _, name := range examples {
		datadriven.RunTest(t, filepath.Join("..", name), func(t *testing.T, d *datadriven.TestData) string {
			var out strings.Builder
			for query := range strings.SplitSeq(d.Input, "\n") {
				answer := compile(t, query, optionsOf(t, d.CmdArgs))
				fmt.Fprintf(&out, "%s\n    %s\n", query, strings.ReplaceAll(answer, "\n", "\n    "))
			}
			return out.String()
		})
	}
}

// optionsOf reads stdin=FILE, lateness=DURATION and strings=(COLUMN,…).
func optionsOf(t testing.TB, args []datadriven.CmdArg) Options {
	o := Options{Sink: endpoint.Sink{To: document.Location{Text: "-"}}}
	for _, arg := range args {
		switch arg.Key {
		case "stdin":
			text, err := os.ReadFile(arg.Vals[0])
			if err != nil {
				t.Fatal(err)
			}
			o.Streams.Stdin = strings.NewReader(string(text))
		case "lateness":
			o.Source.Lateness = new(unit.Duration)
			if err := o.Source.Lateness.ParseScalar(arg.Vals[0], diag.Pos{}); err != nil {
				t.Fatal(err)
			}
		case "strings":
			for _, name := range arg.Vals {
				o.Source.Columns = append(o.Source.Columns, document.Entry[endpoint.ColumnType]{Key: name, Value: endpoint.ColumnType{Type: batch.String.Type()}})
			}
		}
	}
	return o
}

// compile returns the workflow without its sink, the described columns, or the mistakes.
func compile(t testing.TB, query string, o Options) string {
	compiled, err := Compile(t.Context(), query, diag.Pos{Line: 1, Column: 1}, o)
	switch {
	case err != nil && !diag.IsBadInput(err):
		t.Fatalf("%s: %v", query, err)
	case err != nil:
		return err.Error()
	case compiled.Workflow == nil:
		return compiled.Describe.String()
	}
	defer compiled.Workflow.Close()
	lines := strings.Split(strings.TrimSpace(compiled.Workflow.String()), "\n")
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return strings.HasPrefix(line, "result = ") }), "\n")
}

func TestRowsAreSetAsideOnce(t *testing.T) {
	t.Chdir("testdata/files")
	o := optionsOf(t, []datadriven.CmdArg{{Key: "lateness", Vals: []string{"1s"}}})
	o.Source.Late.Text, o.Source.Rejects.Text = "late.csv", "rejects.csv"
	got := compile(t, `WITH idle AS (SELECT * FROM 'trades.csv')
		SELECT 1 FROM tumble('ais.csv', time, '1m') JOIN tumble('ais.csv', time, '1m') USING (mmsi, window_start) JOIN 'ships.csv' USING (mmsi)`, o)
	for _, want := range []string{"late_rows = sink(ais.late) late.csv", "all_rejected = union(ais.rejected, ships.rejected)"} {
		if !strings.Contains(got, want+"\n") {
			t.Errorf("no %q in:\n%s", want, got)
		}
	}
}

// chain writes n entries of WITH, in each of which {last} is the one before.
func chain(n int, entry string) string {
	var query strings.Builder
	query.WriteString("WITH t0 AS (SELECT mmsi, time FROM 'ais.csv')")
	for i := range n {
		fmt.Fprintf(&query, ", t%d AS (%s)", i+1, strings.ReplaceAll(entry, "{last}", fmt.Sprint("t", i)))
	}
	return fmt.Sprintf("%s SELECT * FROM t%d ORDER BY time", &query, n)
}

func TestHostileQueriesEnd(t *testing.T) {
	shared.Long(t)
	t.Chdir("testdata/files")
	const tooLarge = "too many columns and expressions"
	long := "mmsi" + strings.Repeat(" + 1", 1500)
	for name, test := range map[string]struct{ query, want string }{
		"each entry is used twice":  {chain(200, "SELECT * FROM {last} UNION ALL SELECT * FROM {last}"), "union200 = union(union199, union199)"},
		"each time is used twice":   {chain(200, "SELECT greatest(time, time) AS time FROM {last}"), "goes by no file's time"},
		"the columns double":        {chain(200, "SELECT *, * FROM {last}"), tooLarge},
		"the operators add up":      {chain(6000, "SELECT * FROM {last} WHERE mmsi > 0"), "limit of 5000 operators"},
		"one name is repeated":      {"SELECT 1" + strings.Repeat(", 1", 200_000), tooLarge},
		"a long output is repeated": {"SELECT " + long + " AS x FROM 'ais.csv' ORDER BY x" + strings.Repeat(", x", 100_000), tooLarge},
		"every name is wrong":       {"SELECT x" + strings.Repeat(", x", 100_000) + " FROM 'ais.csv'", `no column "x"`},
	} {
		t.Run(name, func(t *testing.T) {
			got := compile(t, test.query, optionsOf(t, []datadriven.CmdArg{{Key: "lateness", Vals: []string{"1s"}}}))
			if !strings.Contains(got, test.want) {
				t.Errorf("got %.300s, want %q", got, test.want)
			}
		})
	}
}

// FuzzCompile checks that a query is either compiled or refused in its own terms.
func FuzzCompile(f *testing.F) {
	for _, name := range examples {
		text, err := os.ReadFile(filepath.Join("testdata", name))
		if err != nil {
			f.Fatal(err)
		}
		for _, line := range slices.Compact(slices.Sorted(strings.SplitSeq(string(text), "\n"))) {
			if strings.Contains(line, "SELECT") && line[0] != ' ' {
				f.Add(line, len(line)%2 == 0)
			}
		}
	}
	f.Fuzz(func(t *testing.T, query string, late bool) {
		t.Chdir("testdata/files")
		if statement, err := syntax.ParseStatement(query, diag.Pos{}); err == nil {
			visitFiles(statement.Query, func(name string, _ diag.Pos) {
				if strings.ContainsAny(name, `/\$`) {
					t.Skip("reads outside the test's files")
				}
			})
		}
		args := []datadriven.CmdArg{{Key: "stdin", Vals: []string{"ais.csv"}}}
		if late {
			args = append(args, datadriven.CmdArg{Key: "lateness", Vals: []string{"1s"}})
		}
		got := compile(t, query, optionsOf(t, args))
		for _, leak := range []string{`\x00`, "window: {", "set time:", "with time:", "select: ["} {
			if strings.Contains(got, leak) && !strings.ContainsAny(query, "\x00\\:") {
				t.Errorf("%s\ngives\n%s", query, got)
			}
		}
	})
}
