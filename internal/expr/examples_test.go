package expr

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/syntax"
)

// TestExamples runs testdata. An "input" is a schema and rows, with | between cells.
// Each line of an "eval" is computed for every row, and each of an "aggregate" for
// every value of the first column.
func TestExamples(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		var in input
		if strings.Contains(path, "Fuzz") { // the fuzzer's inputs
			return
		}
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			if d.Cmd == "input" {
				in = readInput(t, d.Input)
				return ""
			}
			show := map[string]func(*testing.T, input, string) string{"eval": showEval, "aggregate": showAggregate}[d.Cmd]
			var out strings.Builder
			for text := range strings.SplitSeq(d.Input, "\n") {
				fmt.Fprintf(&out, "%s\n    %s\n", text, strings.ReplaceAll(show(t, in, text), "\n", "\n    "))
			}
			return out.String()
		})
	})
}

func showEval(t *testing.T, in input, text string) string {
	e, err := Bind(parse(t, text), in.schema)
	if err != nil {
		return showMistake(t, err)
	}
	cells, err := checkEval(t, e, in.rows)
	heading := e.Type().String()
	if _, ok := e.Constant(); ok {
		return heading + " constant: " + cells[0]
	}
	if e.CanFail() {
		heading += ", may fail"
	}
	if err != nil {
		return heading + ": " + strings.Join(cells, " | ") + "\n" + showMistake(t, err)
	}
	return heading + ": " + strings.Join(cells, " | ")
}

func showAggregate(t *testing.T, in input, text string) string {
	a, err := BindAggregate(parse(t, text), in.schema)
	if err != nil {
		return showMistake(t, err)
	}
	index := batch.NewIndex(in.schema.Types()[:1])
	groups := index.Add(nil, in.rows.Pick([]int{0}))
	cells, err := aggregateWhole(a, in.rows, groups, index.Len())
	if err != nil {
		return showMistake(t, err)
	}
	return a.Type().String() + ": " + strings.Join(cells, " | ")
}

func showMistake(t *testing.T, err error) string {
	if !diag.IsBadInput(err) {
		t.Errorf("%v is not a diag error", err)
	}
	return "error " + strings.ReplaceAll(err.Error(), "\n", "\nerror ")
}

// A tester is what *testing.T, *testing.B and *rapid.T have in common.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
}

type input struct {
	schema batch.Schema
	rows   *batch.Batch
}

func parse(t tester, text string) *syntax.Expr {
	t.Helper()
	e, err := syntax.ParseExpr(text, diag.Pos{Line: 1, Column: 1})
	if err != nil {
		t.Fatalf("parse %s: %v", text, err)
	}
	return e
}

func mustBind(t tester, text string, s batch.Schema) *Expr {
	t.Helper()
	e, err := Bind(parse(t, text), s)
	if err != nil {
		t.Fatalf("bind %s: %v", text, err)
	}
	return e
}

func mustBindAggregate(t tester, text string, s batch.Schema) *Aggregate {
	t.Helper()
	a, err := BindAggregate(parse(t, text), s)
	if err != nil {
		t.Fatalf("bind %s: %v", text, err)
	}
	return a
}

func mustType(t tester, text string) batch.Type {
	t.Helper()
	typ, err := batch.ParseType(text)
	if err != nil {
		t.Fatalf("%v", err)
	}
	return typ
}

func readInput(t tester, text string) input {
	lines := strings.Split(text, "\n")
	schema := mustType(t, "struct("+lines[0]+")").Fields
	rows := batch.New(schema.Types())
	for _, line := range lines[1:] {
		var values []any
		for i, cell := range strings.Split(line, "|") {
			values = append(values, readCell(t, schema[i].Type, cell))
		}
		rows.AppendValues(values...)
	}
	return input{schema, rows}
}

// readCell reads NULL, a value's text, or the parts of a list or struct in brackets with ; between them.
func readCell(t tester, typ batch.Type, cell string) any {
	if cell = strings.TrimSpace(cell); cell == "NULL" {
		return nil
	}
	if typ.Kind == batch.List || typ.Kind == batch.Struct {
		parts := []any{}
		for i, part := range strings.FieldsFunc(cell[1:len(cell)-1], func(r rune) bool { return r == ';' }) {
			if typ.Kind == batch.List {
				parts = append(parts, readCell(t, *typ.Elem, part))
			} else {
				parts = append(parts, readCell(t, typ.Fields[i].Type, part))
			}
		}
		return parts
	}
	e, err := Convert(constant(diag.Pos{}, texts.Type, strings.Trim(cell, "'")), typ)
	if err != nil {
		t.Fatalf("%v", err)
	}
	value, _ := e.Constant()
	return value
}

// show spells v's values, with floats cut to the digits on which machines agree.
func show(v *batch.Vector) []string {
	cells := make([]string, v.Len())
	for i := range cells {
		switch {
		case v.IsNull(i):
			cells[i] = "NULL"
		case v.Type.Kind == batch.String:
			cells[i] = "'" + v.Strings[i] + "'"
		case v.Type.Kind == batch.Float:
			cells[i] = strconv.FormatFloat(v.Floats[i]+0, 'g', 12, 64)
		default:
			cells[i] = string(v.AppendText(nil, i))
		}
	}
	return cells
}

// checkEval computes e a row at a time, and returns each row's value and the first error.
// It checks that the whole batch gives the same, with garbage under its NULLs.
func checkEval(t tester, e *Expr, b *batch.Batch) (cells []string, first error) {
	t.Helper()
	evaluator := e.NewEvaluator()
	var sound []int32
	var want []string
	for row := range b.Rows {
		v, err := evaluator.Eval(b.Slice(row, row+1))
		if first = cmp.Or(first, err); err != nil {
			cells = append(cells, "error")
			continue
		}
		cells, sound, want = append(cells, show(v)...), append(sound, int32(row)), append(want, show(v)...)
	}
	if _, err := evaluator.Eval(withGarbage(b)); (err != nil) != (first != nil) || err != nil && !e.CanFail() {
		t.Fatalf("the batch gave error %v and its rows %v, with CanFail %v", err, first, e.CanFail())
	}
	rest := batch.New(b.Types())
	checkBatch(t, e, evaluator, rest, nil)
	rest.AppendRows(b, sound)
	checkBatch(t, e, evaluator, withGarbage(rest), want)
	return cells, first
}

func checkBatch(t tester, e *Expr, evaluator *Evaluator, b *batch.Batch, want []string) {
	t.Helper()
	v, err := evaluator.Eval(b)
	if err != nil || !v.Type.Equal(e.Type()) || !slices.Equal(show(v), want) || len(v.Nulls) > 0 && len(v.Nulls) != b.Rows {
		t.Fatalf("the batch gave %+v, %v, and its rows %v", v, err, want)
	}
	if e.Type().Kind != batch.Bool {
		return
	}
	wantRows := slices.DeleteFunc(batch.Sequence(nil, b.Rows), func(row int32) bool { return want[row] != "true" })
	if rows, err := evaluator.Select(nil, b); err != nil || !slices.Equal(rows, wantRows) {
		t.Fatalf("Select gave %v, %v for %v", rows, err, want)
	}
}

// withGarbage returns a copy of b where every column has Nulls, and the values under
// them would overflow, divide by zero or fail to parse.
func withGarbage(b *batch.Batch) *batch.Batch {
	b = b.Clone()
	for _, v := range b.Columns {
		if len(v.Nulls) == 0 {
			v.Nulls = make([]bool, b.Rows)
		}
		spoil(v.Bools, v.Nulls, true, false)
		spoil(v.Ints, v.Nulls, math.MinInt64, 0, math.MaxInt64)
		spoil(v.Floats, v.Nulls, math.NaN(), 0, math.Inf(-1))
		spoil(v.Decimals, v.Nulls, batch.Int128{Hi: math.MinInt64}, batch.Int128{})
		spoil(v.Strings, v.Nulls, "(\xff\\")
	}
	return b
}

func spoil[T any](values []T, nulls []bool, garbage ...T) {
	for i := range values {
		if nulls[i] {
			values[i] = garbage[i%len(garbage)]
		}
	}
}

func aggregateWhole(a *Aggregate, b *batch.Batch, groups []int32, n int) ([]string, error) {
	acc := a.New()
	acc.Grow(n)
	if err := acc.Load(withGarbage(b)); err != nil {
		return nil, err
	}
	if err := acc.Add(nil, groups); err != nil {
		return nil, err
	}
	result := batch.NewVector(a.Type())
	err := acc.Result(batch.Sequence(nil, n), result)
	return show(result), err
}
