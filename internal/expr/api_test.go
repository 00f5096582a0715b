package expr

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/weir/weir/internal/batch"
)

func TestColumnAndConstant(t *testing.T) {
	s := readInput(t, "a integer, b float").schema
	for text, want := range map[string]int{"b": 1, "CAST(a AS bigint)": 0, "a::float": -1, "a + 0": -1} {
		if got, ok := mustBind(t, text, s).Column(); got != want || ok != (want >= 0) {
			t.Errorf("%s is column %d, %v; want %d", text, got, ok, want)
		}
	}
	for text, want := range map[string]any{"INTERVAL '2' SECOND * 3": 6 * batch.Second, "upper('a')": "A", "a + NULL": nil} {
		if got, ok := mustBind(t, text, s).Constant(); got != want || !ok {
			t.Errorf("%s is the constant %v, %v; want %v", text, got, ok, want)
		}
	}
}

func TestBindCondition(t *testing.T) {
	in := readInput(t, "a integer\n1")
	_, err := BindCondition(parse(t, "a + 1"), in.schema)
	wantError(t, err, "1:3: a condition must be boolean, but a + 1 is integer; compare it with something")
	null, err := BindCondition(parse(t, "NULL"), in.schema)
	must(t, err)
	if rows, err := null.NewEvaluator().Select(nil, in.rows); len(rows) != 0 || err != nil {
		t.Errorf("NULL selects %v, %v", rows, err)
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || err.Error() != want {
		t.Errorf("got error %v\nwant %s", err, want)
	}
}

func TestCommonType(t *testing.T) {
	for _, c := range [][3]string{
		{"integer", "decimal(9,2)", "decimal(38,2)"},
		{"decimal(9,2)", "float", "float"},
		{"date", "time", "time"},
		{"list(integer)", "list(float)", "list(float)"},
		{"struct(a integer, b date)", "struct(a float, b date)", "struct(a float, b date)"},
		{"struct(a integer)", "struct(b integer)", ""},
		{"string", "integer", ""},
	} {
		if got, ok := CommonType(mustType(t, c[0]), mustType(t, c[1])); ok != (c[2] != "") || ok && got.String() != c[2] {
			t.Errorf("%s and %s meet in %v, %v; want %q", c[0], c[1], got, ok, c[2])
		}
	}
}

func TestResolveTakesTheLongestName(t *testing.T) {
	s := readInput(t, "a struct(b integer), a.b struct(c integer)").schema
	if column, fields, ok := Resolve([]string{"A", "b", "c"}, s); !ok || column != 1 || !slices.Equal(fields, []string{"c"}) {
		t.Errorf("A.b.c is column %d and fields %v, %v", column, fields, ok)
	}
	if _, _, ok := Resolve([]string{"b"}, s); ok {
		t.Error("b is not a column")
	}
}

func TestProjectionNeedsNoColumns(t *testing.T) {
	constants := NewProjection([]*Expr{mustBind(t, "'x'", nil), mustBind(t, "NULL::integer", nil)})
	for _, rows := range []int{3, 0, 5000, 2} {
		out, err := constants.Eval(&batch.Batch{Rows: rows})
		must(t, err)
		if !slices.Equal(show(out.Columns[0]), slices.Repeat([]string{"'x'"}, rows)) ||
			!slices.Equal(show(out.Columns[1]), slices.Repeat([]string{"NULL"}, rows)) {
			t.Errorf("%d rows gave %v and %v", rows, show(out.Columns[0]), show(out.Columns[1]))
		}
		if out, err = NewProjection(nil).Eval(out); err != nil || out.Rows != rows || len(out.Columns) != 0 {
			t.Errorf("an empty projection of %d rows gave %+v, %v", rows, out, err)
		}
	}
}

func TestGoroutinesShareAnExpression(t *testing.T) {
	in := randomShips(t)
	e := mustBind(t, "CASE WHEN mmsi IN (1, 2, 3) OR name ILIKE '%7' THEN upper(name) ELSE to_char(time, 'SS') || greatest(sog, cog) END", in.schema)
	want, err := e.NewEvaluator().Eval(in.rows)
	must(t, err)
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			if got, err := e.NewEvaluator().Eval(in.rows); err != nil || !slices.Equal(got.Strings, want.Strings) {
				t.Errorf("another evaluator differs, with error %v", err)
			}
		})
	}
	group.Wait()
}

func TestAnExpressionThatDoublesAtEachLevelIsRefused(t *testing.T) {
	text := strings.Repeat("nullif(", 60) + "a" + strings.Repeat(", 1)", 60)
	_, err := Bind(parse(t, text), readInput(t, "a integer").schema)
	wantError(t, err, "1:330: the expression has more than 20000 parts; compute it in steps")
}

func TestConstantsCannotFillMemory(t *testing.T) {
	text := strings.Repeat("length(repeat(repeat('x', 4000), 4000)) + ", 1000) + "0"
	_, err := Bind(parse(t, text), nil)
	wantError(t, err, "1:176: the expression's constant strings take more than 64 MiB; make them shorter")
}

var registerHalf = sync.OnceValue(func() error {
	return Register("Half", takes(floats.Type), floats.Type, func(args []any) (any, error) {
		switch x := args[0].(float64); {
		case x < 0:
			return nil, errors.New("too small")
		case x == 0:
			return "nothing", nil
		case x == 1:
			return nil, nil
		default:
			return x / 2, nil
		}
	})
})

func TestRegister(t *testing.T) {
	must(t, registerHalf())
	for _, c := range [][3]string{
		{"5\nNULL\n1", "half(n)", "float, may fail: 2.5 | NULL | NULL"},
		{"-1", "half(n)", "float, may fail: error\nerror 1:1: cannot compute half(-1.0): too small"},
		{"-1", "n > 0 AND half(n) > 0", "boolean, may fail: false"},
		{"0", "half(0)", "error 1:1: cannot compute half(0.0): it returned the string nothing, which is no float"},
		{"0", "halff(n)", `error 1:1: no function "halff"; did you mean "half"?`},
	} {
		if got := showEval(t, readInput(t, "n integer\n"+c[0]), c[1]); got != c[2] {
			t.Errorf("%s gave %s\nwant %s", c[1], got, c[2])
		}
	}
	nothing := func([]any) (any, error) { return nil, nil }
	wantError(t, Register("sum", nil, floats.Type, nothing), `register function "sum": the name is taken`)
	wantError(t, Register("a b", nil, floats.Type, nothing), `register function "a b": a name is letters, digits and underscores, and starts with no digit`)
}

func TestStateIsCompact(t *testing.T) {
	s := readInput(t, "i integer, f float, s string").schema
	for text, want := range map[string]string{
		"count(*)":          "[integer] false",
		"sum(i)":            "[decimal(38,0)] false",
		"avg(f)":            "[float integer] false",
		"max(DISTINCT s)":   "[string] false",
		"stddev(f)":         "[integer float float] false",
		"count(DISTINCT s)": "[list(string)] true",
		"median(i)":         "[list(float)] true",
	} {
		a := mustBindAggregate(t, text, s)
		if got := fmt.Sprint(a.StateTypes(), a.KeepsValues()); got != want {
			t.Errorf("%s has state %s; want %s", text, got, want)
		}
	}
}

func TestBytesFollowTheValuesKept(t *testing.T) {
	in := randomShips(t)
	for text, least := range map[string]int64{"sum(sog)": 16, "max(name)": 40, "median(sog)": 8 * batch.Size, "count(DISTINCT name)": 30_000} {
		acc := mustBindAggregate(t, text, in.schema).New()
		acc.Grow(1)
		must(t, acc.Load(in.rows))
		must(t, acc.Add(nil, make([]int32, in.rows.Rows)))
		full := acc.Bytes()
		if acc.Reset(); full < least || full > 3*least || acc.Bytes() > full/2 {
			t.Errorf("%s takes %d bytes, and %d once reset; want about %d, and far fewer", text, full, acc.Bytes(), least)
		}
	}
}
