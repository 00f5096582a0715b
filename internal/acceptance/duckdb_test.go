package acceptance

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"github.com/weir/weir/internal/shared"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// An answer is the result of a query. Its cells are as in Weir's JSON Lines, with numbers as json.Number.
type answer struct {
	Columns []string
	Rows    [][]any
	Error   string
}

// packageDir is where the tests start, before any of them changes directory.
var packageDir, _ = os.Getwd()

// duckdb runs the statements in order in one DuckDB process, and returns an answer for each.
func duckdb(t *testing.T, statements ...string) (answers []answer) {
	t.Helper()
	input, err := json.Marshal(statements)
	if err != nil {
		t.Fatal(err)
	}
	var stderr strings.Builder
	command := exec.CommandContext(t.Context(), shared.Python(t), filepath.Join(packageDir, "testdata", "duck.py"))
	command.Stdin, command.Stderr = bytes.NewReader(input), &stderr
	output, err := command.Output()
	if err != nil {
		t.Fatalf("DuckDB: %v\n%s", err, &stderr)
	}
	decoder := json.NewDecoder(bytes.NewReader(output))
	decoder.UseNumber()
	if err := decoder.Decode(&answers); err != nil {
		t.Fatal(err)
	}
	for i, a := range answers {
		if a.Error != "" {
			t.Errorf("DuckDB: %s\nin: %s", a.Error, statements[i])
		}
	}
	if t.Failed() {
		t.FailNow()
	}
	return answers
}

// quoted writes text as a SQL string.
func quoted(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// readJSONL reads Weir's output, keeping the order of its columns.
func readJSONL(t *testing.T, text string) (a answer) {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	next := func() json.Token {
		token, err := decoder.Token()
		if err != nil {
			t.Fatalf("row %d of the output: %v", len(a.Rows)+1, err)
		}
		return token
	}
	for decoder.More() {
		var row []any
		for next(); decoder.More(); {
			if name := next(); len(a.Rows) == 0 {
				a.Columns = append(a.Columns, name.(string))
			}
			row = append(row, next())
		}
		next()
		a.Rows = append(a.Rows, row)
	}
	return a
}

// checkAnswer fails the test unless Weir's answer has the columns and rows of DuckDB's, and their order if that is asked for.
func checkAnswer(t *testing.T, got, want answer, ordered bool) {
	t.Helper()
	if len(got.Rows) > 0 && !slices.Equal(got.Columns, want.Columns) {
		t.Fatalf("Weir has the columns %q, and DuckDB %q", got.Columns, want.Columns)
	}
	compareRows := func(a, b []any) int { return slices.CompareFunc(a, b, compareCells) }
	if !ordered {
		got.Rows, want.Rows = slices.SortedFunc(slices.Values(got.Rows), compareRows), slices.SortedFunc(slices.Values(want.Rows), compareRows)
	}
	if len(got.Rows) != len(want.Rows) {
		t.Errorf("Weir has %d rows, and DuckDB %d", len(got.Rows), len(want.Rows))
	}
	for i := range min(len(got.Rows), len(want.Rows)) {
		if compareRows(got.Rows[i], want.Rows[i]) != 0 {
			t.Fatalf("row %d differs\ncolumns %v\nWeir    %v\nDuckDB  %v", i+1, want.Columns, got.Rows[i], want.Rows[i])
		}
	}
}

// compareCells orders values, and tells NULL from every string.
func compareCells(a, b any) int {
	switch x := a.(type) {
	case json.Number:
		if y, ok := b.(json.Number); ok {
			return compareNumbers(x, y)
		}
	case string:
		if y, ok := b.(string); ok {
			return strings.Compare(x, y)
		}
	}
	return strings.Compare(fmt.Sprintf("%T %[1]v", a), fmt.Sprintf("%T %[1]v", b))
}

// compareNumbers compares integers exactly, and floats to a relative tolerance. That means
// nothing where large terms cancel to about zero, so there is a far smaller absolute one too.
func compareNumbers(a, b json.Number) int {
	const relative, absolute = 1e-9, 1e-13
	if !strings.ContainsAny(string(a+b), ".eE") {
		x, _ := a.Int64()
		y, _ := b.Int64()
		return cmp.Compare(x, y)
	}
	x, _ := a.Float64()
	y, _ := b.Float64()
	if math.Abs(x-y) <= max(absolute, relative*max(math.Abs(x), math.Abs(y))) {
		return 0
	}
	return cmp.Compare(x, y)
}
