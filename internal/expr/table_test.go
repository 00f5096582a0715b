package expr

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
)

// edges has the values of each kind that are likeliest to break a function.
var edges = map[batch.Kind][]any{
	batch.Null:     {nil, 1},
	batch.Bool:     {nil, true, false},
	batch.Int:      {nil, 0, -1, 2, 40, int64(math.MinInt64), int64(math.MaxInt64)},
	batch.Float:    {nil, 0.0, -1.5, 1e308, math.NaN(), math.Inf(1)},
	batch.Decimal:  {nil, batch.Int128{}, batch.Int128Of(-15), batch.Int128{Hi: 0x4b3b4ca85a86c47a}},
	batch.String:   {nil, "", "a", "ñ%\\", "\xff"},
	batch.Bytes:    {nil, "", "\xff"},
	batch.Time:     {nil, 0, -1, int64(math.MinInt64), int64(math.MaxInt64)},
	batch.Date:     {nil, 0, -batch.Day, math.MaxInt64 / batch.Day * batch.Day},
	batch.Interval: {nil, 0, -1, batch.Hour, int64(math.MinInt64), int64(math.MaxInt64)},
	batch.List:     {nil, []any{}, []any{nil}},
}

// edgeColumns returns a column for each parameter, with edge values in random combinations.
func edgeColumns(params []batch.Type) ([]*Expr, *batch.Batch) {
	const rows = 300
	random, b := rand.New(rand.NewPCG(1, 2)), &batch.Batch{Rows: rows}
	var args []*Expr
	for i, t := range params {
		values := edges[t.Kind]
		if t.Equal(anything) {
			t = integers.Type
		} else if t.Equal(anyDecimal) {
			t = batch.DecimalOf(i + 1)
		}
		v := batch.NewVector(t)
		for range rows {
			v.AppendValue(values[random.IntN(len(values))])
		}
		args, b.Columns = append(args, column(diag.Pos{}, t, i)), append(b.Columns, v)
	}
	return args, b
}

// TestEveryOverloadBearsEdgeValues checks that none panics, fails without saying that
// it can, or changes its answer when its last argument is a constant.
func TestEveryOverloadBearsEdgeValues(t *testing.T) {
	table.fill.Do(fillTable)
	for _, f := range table.list {
		if f.isAggregate() || f.topic == registeredTopic {
			continue
		}
		for _, o := range f.overloads {
			t.Run(f.names[0]+o.spell(), func(t *testing.T) { checkEdges(t, site{name: f.names[0]}, o.params) })
		}
	}
}

func checkEdges(t *testing.T, at site, params []batch.Type) {
	args, b := edgeColumns(params)
	if at.name == "date_trunc" || at.name == "date_part" {
		args[0] = constant(at.pos, texts.Type, "day")
	}
	if at.name == "date_trunc" && len(args) == 3 { // a zone is a constant
		args[2], params = constant(at.pos, texts.Type, "Asia/Kolkata"), params[:2]
	}
	if at.name == "convert_timezone" {
		args[0], args[1] = constant(at.pos, texts.Type, "America/New_York"), constant(at.pos, texts.Type, "Asia/Kolkata")
	}
	if at.name == "dft" || at.name == "hyperplanes" { // whose error and confidence are constants
		for i := range args[1:] {
			args[1+i] = constant(at.pos, floats.Type, 0.5)
		}
		params = params[:1]
	}
	if at.name == "fourier" { // whose number of waves is one
		args[1], params = constant(at.pos, integers.Type, int64(1)), params[:1]
	}
	e, err := at.apply(args...)
	must(t, err)
	want, _ := checkEval(t, e, b)
	last := len(params) - 1
	for row := 0; row < b.Rows && last >= 0; row++ {
		args[last] = constant(at.pos, args[last].typ, b.Columns[last].Value(row))
		fixed, err := at.apply(args...)
		if err == nil && (fixed.isNull() || !fixed.typ.Equal(e.typ)) {
			continue // with no rescaling to do, or another scale, a decimal overflows at other values
		}
		got := []string{"error"}
		if err == nil {
			got, _ = checkEval(t, fixed, b.Slice(row, row+1))
		}
		if !closeEnough(got[0], want[row]) && want[row] != "NULL" { // a bad constant is refused even beside a NULL
			t.Fatalf("row %d gave %s with the constant %s, and %s with a column", row, got[0], show(args[last].value), want[row])
		}
	}
}

func TestOnlyFittingValuesMayBeReturned(t *testing.T) {
	nested := mustType(t, "struct(days list(date), price decimal(5,2), open boolean)")
	if !isValueOf(nested, []any{[]any{batch.Day, nil}, batch.Int128Of(150), true}) {
		t.Error("a fitting struct was refused")
	}
	for _, value := range []any{[]any{[]any{1}, nil, nil}, []any{nil, 1.5, nil}, []any{nil}, float32(1)} {
		if isValueOf(nested, value) {
			t.Errorf("%v was taken for a %s", value, nested)
		}
	}
}
