package expr

import (
	"strings"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/syntax"
)

// Resolve finds the column that a dotted name starts with. A column's own name may
// hold dots, so the longest start that names one wins. The rest are fields of a struct.
func Resolve(path []string, s batch.Schema) (column int, fields []string, ok bool) {
	for n := len(path); n > 0; n-- {
		if column = s.Find(strings.Join(path[:n], ".")); column >= 0 {
			return column, path[n:], true
		}
	}
	return -1, nil, false
}

// reference binds the name of a column, and of any fields within it.
func reference(name *syntax.Expr, s batch.Schema) (e *Expr, err error) {
	index, fields, ok := Resolve(name.Path, s)
	if !ok {
		return nil, unknownColumn(name, s)
	}
	e = column(name.Pos, s[index].Type, index)
	for _, f := range fields {
		if e, err = field(name.Pos, e, f); err != nil {
			return nil, err
		}
	}
	return e, nil
}

func unknownColumn(e *syntax.Expr, s batch.Schema) error {
	name := strings.Join(e.Path, ".")
	if _, near := diag.Closest(name, s.Names()); !near {
		if _, near = diag.Closest(e.Path[0], s.Names()); near {
			name = e.Path[0]
		}
	}
	return diag.Errorf(e.Pos, "no column %q%s", name, diag.Suggest(name, s.Names()))
}

// field binds the named field of a struct.
func field(pos diag.Pos, of *Expr, name string) (*Expr, error) {
	if of.typ.Kind != batch.Struct {
		return nil, diag.Errorf(pos, "no field %q: only a struct has fields, and this is %s", name, of.typ)
	}
	fields := of.typ.Fields
	index := fields.Find(name)
	if index < 0 {
		return nil, diag.Errorf(pos, "no field %q%s", name, diag.Suggest(name, fields.Names()))
	}
	return site{pos, name}.call(fields[index].Type, cannotFail, func(out *batch.Vector, args []*batch.Vector, rows []int32) error {
		copyRows(out, rows, args[0].Fields[index], rows)
		return nil
	}, of), nil
}

// element binds list[position], which counts from 1 and is NULL past either end.
func element(pos diag.Pos, list, position *Expr) (*Expr, error) {
	if list.typ.Kind != batch.List {
		return nil, diag.Errorf(pos, "only a list has elements, and this is %s", list.typ)
	}
	if _, ok := coercionCost(position, integers.Type); !ok {
		return nil, diag.Errorf(position.pos, "a position in a list must be an integer, not %s", position.typ)
	}
	position, err := coerce(position, integers.Type)
	if err != nil {
		return nil, err
	}
	return site{pos, "element"}.call(*list.typ.Elem, cannotFail, pickElements, list, position), nil
}

func pickElements(out *batch.Vector, args []*batch.Vector, rows []int32) error {
	for i, row := range rows {
		if at := args[1].Ints[row]; at < 1 || at > int64(args[0].ListLen(int(row))) {
			out.SetNull(int(row))
		} else {
			copyRows(out, rows[i:i+1], args[0].Lists[row], []int32{int32(at - 1)})
		}
	}
	return nil
}

func countElements(list *batch.Vector) int64 {
	if list == nil {
		return 0
	}
	return int64(list.Len())
}
