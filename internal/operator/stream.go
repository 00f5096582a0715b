package operator

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/expr"
	"github.com/weir/weir/internal/syntax"
)

// A Stream describes the rows that pass from one operator to the next.
type Stream struct {
	Schema batch.Schema
	// Times are the event-time columns: those that the watermark bounds. They are never
	// NULL, and in every row each is at most the next. Windows use the first by default.
	Times []int
	// Watermarked reports that the watermark rises as rows come. Otherwise it waits for the end.
	Watermarked bool
	// Endless reports that the stream may never end.
	Endless bool
	// Urgent reports that its rows are alarms, which are delivered ahead of those of other streams.
	Urgent bool `json:",omitempty"`
}

// TimeOf returns the event-time column that e is, if it is one.
func (s Stream) TimeOf(e *expr.Expr) (column int, ok bool) {
	column, ok = e.Column()
	return column, ok && slices.Contains(s.Times, column)
}

// Layout describes the stream as [Rows].
func (s Stream) Layout() Layout {
	if len(s.Times) == 0 {
		return Layout{Types: s.Schema.Types(), Time: -1}
	}
	return Layout{Types: s.Schema.Types(), Time: s.Times[0], Span: 1}
}

// HeldBy describes s after an operator has held rows back until the watermark passed
// the given column. Earlier event-time columns are no longer bounded; with a column
// that is not one of them, none is.
func (s Stream) HeldBy(column int) Stream {
	if i := slices.Index(s.Times, column); i >= 0 {
		s.Times = s.Times[i:]
	} else {
		s.Times, s.Watermarked = nil, false
	}
	return s
}

// Keep describes s with only the named columns, or all if names is nil, and returns their positions.
func (s Stream) Keep(names []string) (Stream, []int) {
	columns := slices.DeleteFunc(Span(0, len(s.Schema)), func(c int) bool { return names != nil && !slices.Contains(names, s.Schema[c].Name) })
	return s.Pick(columns), columns
}

// Pick describes s with only the columns at the given positions.
func (s Stream) Pick(columns []int) Stream {
	times := s.Times
	s.Schema, s.Times = s.Schema.Pick(columns), nil
	for _, time := range times {
		if i := slices.Index(columns, time); i >= 0 {
			s.Times = append(s.Times, i)
		}
	}
	return s
}

// Keeping prints the argument of [Stream.Keep], with a space before it.
func Keeping(names []string) string {
	if names == nil {
		return ""
	}
	return " → (" + strings.Join(names, ", ") + ")"
}

// BindTime finds the time column that named refers to or, if that is nil, the stream's event time.
func (s Stream) BindTime(named *syntax.Expr, at diag.Pos) (column int, err error) {
	if named == nil {
		if len(s.Times) == 0 {
			return 0, diag.Errorf(at, "the input has no event time; set time: on its source, and keep that column in every select on the way here")
		}
		return s.Times[0], nil
	}
	e, err := expr.Bind(named, s.Schema)
	if err != nil {
		return 0, err
	}
	column, plain := e.Column()
	switch {
	case !plain:
		return 0, diag.Errorf(named.Pos, "%s is not a column; compute it in an earlier step and give it a name", named)
	case !e.Type().Temporal():
		return 0, NotATime(named, e.Type())
	case s.Endless && !slices.Contains(s.Times, column):
		return 0, diag.Errorf(named.Pos, "%s is not the event time of this endless stream, so nothing tells when it has passed; make it the source's time", named)
	}
	return column, nil
}

// NotATime explains that e, of type t, cannot serve as a time.
func NotATime(e *syntax.Expr, t batch.Type) error {
	hint := fmt.Sprintf("CAST(%s AS timestamp)", e)
	if t.Numeric() {
		hint = fmt.Sprintf("to_timestamp(%s) for seconds or epoch_ms(%s) for milliseconds", e, e)
	}
	return diag.Errorf(e.Pos, "%s is %s, not a time; convert it with %s", e, t, hint)
}

// NeverEnds refuses to wait for the end of an endless stream.
func NeverEnds(at diag.Pos, fix string) error {
	return diag.Errorf(at, "the input is endless, so this result would never be complete; %s", fix)
}

// BindAll binds each expression.
func BindAll(list []*syntax.Expr, schema batch.Schema) ([]*expr.Expr, error) {
	var errs diag.List
	bound := make([]*expr.Expr, len(list))
	for i, e := range list {
		var err error
		bound[i], err = expr.Bind(e, schema)
		errs.Add(err)
	}
	return bound, errs.Err()
}

// BindAs binds an expression as a float, which any number may be, or as a list of them.
func BindAs(e *syntax.Expr, schema batch.Schema, t batch.Type) (*expr.Expr, error) {
	bound, err := expr.Bind(e, schema)
	if err != nil {
		return nil, err
	} else if common, ok := expr.CommonType(bound.Type(), t); !ok || !common.Equal(t) {
		return nil, diag.Errorf(e.Pos, "%s is %s, where it takes %s", e, bound.Type(), t)
	}
	return expr.Convert(bound, t)
}

// BindItem binds an item to in, and returns it and out with the item's column added. After a
// mistake, which goes into errs, the column is a NULL under the name that was probably meant.
func BindItem(item syntax.Item, in, out batch.Schema, errs *diag.List) (*expr.Expr, batch.Schema) {
	e, err := expr.Bind(item.Expr, in)
	if errs.Add(err) {
		if meant, ok := diag.Closest(item.Name(), in.Names()); ok && item.Alias == "" && item.Expr.Op == syntax.Column {
			item.Alias = meant
		}
		e, _ = expr.Bind(&syntax.Expr{Op: syntax.Null}, nil)
	}
	if out.Index(item.Name()) >= 0 && err == nil {
		errs.Addf(item.Expr.Pos, "there is already a column %q; name this one with AS", item.Name())
	}
	return e, append(slices.Clip(out), batch.Column{Name: out.Unused(item.Name()), Type: e.Type()})
}

// Columns returns expressions that stand for the columns at the given positions.
func Columns(schema batch.Schema, columns ...int) []*expr.Expr {
	bound := make([]*expr.Expr, len(columns))
	for i, c := range columns {
		e, err := expr.Bind(syntax.Ref(schema[c].Name), schema)
		if err != nil {
			panic("operator: a schema does not know its own column: " + err.Error())
		}
		bound[i] = e
	}
	return bound
}

// Reads lists the positions of the columns that the expressions name, ascending.
func Reads(schema batch.Schema, exprs ...*syntax.Expr) (columns []int) {
	for _, e := range exprs {
		syntax.Walk(e, func(node *syntax.Expr) bool {
			if node.Op == syntax.Column {
				if column, _, ok := expr.Resolve(node.Path, schema); ok {
					columns = append(columns, column)
				}
			}
			return true
		})
	}
	slices.Sort(columns)
	return slices.Compact(columns)
}

// Span returns the positions from, from+1, … to-1.
func Span(from, to int) []int {
	positions := make([]int, to-from)
	for i := range positions {
		positions[i] = from + i
	}
	return positions
}

// Types lists the expressions' types.
func Types(exprs []*expr.Expr) []batch.Type {
	types := make([]batch.Type, len(exprs))
	for i, e := range exprs {
		types[i] = e.Type()
	}
	return types
}

// List prints values with commas between them.
func List[T fmt.Stringer](values []T) string {
	parts := make([]string, len(values))
	for i, v := range values {
		parts[i] = v.String()
	}
	return strings.Join(parts, ", ")
}

// Clause prints a keyword and a list, with a space before them, or nothing for an empty list.
func Clause[T fmt.Stringer](keyword string, values []T) string {
	if len(values) == 0 {
		return ""
	}
	return " " + keyword + " " + List(values)
}

// AppendShown spells out one row of some values for people, as in: rpm = 61, mode = "sea".
func AppendShown(text []byte, labels []string, values []*batch.Vector, row int) []byte {
	for i, v := range values {
		if i > 0 {
			text = append(text, ", "...)
		}
		switch text = append(append(text, labels[i]...), " = "...); {
		case v.IsNull(row):
			text = append(text, "NULL"...)
		case v.Type.Kind == batch.String:
			text = v.AppendJSON(text, row)
		default:
			text = v.AppendText(text, row)
		}
	}
	return text
}
