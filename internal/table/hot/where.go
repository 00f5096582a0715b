package hot

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/expr"
	"github.com/weir/weir/internal/syntax"
)

const (
	frozen = "move > 0"
	// longestFilter keeps a condition within SQLite's limits on depth and parameters.
	longestFilter = 4000
)

// A Filter is a condition in the database's SQL. The zero value passes every row.
type Filter struct {
	// Loose reports that it passes some rows that the condition it was made from does not.
	Loose bool
	text  string
	args  []any
}

// Frozen passes the rows of the move that is under way.
func Frozen() Filter { return Filter{text: frozen} }

// Without returns f less the rows of a move.
func (f Filter) Without(move int64) Filter {
	return join(" AND ", []Filter{f, {text: fmt.Sprint("move <> ", move)}})
}

func (f Filter) clause() string {
	if f.text == "" {
		return ""
	}
	return " WHERE " + f.text
}

func join(with string, parts []Filter) (all Filter) {
	var texts []string
	for _, part := range parts {
		if all.Loose = all.Loose || part.Loose; part.text != "" {
			texts, all.args = append(texts, part.text), append(all.args, part.args...)
		}
	}
	if all.text = strings.Join(texts, with); len(texts) > 1 {
		all.text = "(" + all.text + ")"
	}
	return all
}

// Filter returns as much of a condition, which may be nil, as means exactly the same to the database:
// a column against constants of its own type, and AND, OR and NOT of those.
func (tx *Tx) Filter(where *syntax.Expr) Filter {
	var parts []Filter
	length := 0
	for _, condition := range syntax.Conjuncts(where) {
		part := tx.db.translate(condition)
		if length += len(part.text) + len(" AND "); length > longestFilter {
			length, part = length-len(part.text), Filter{Loose: true}
		}
		parts = append(parts, part)
	}
	return join(" AND ", parts)
}

func (db *DB) translate(e *syntax.Expr) Filter {
	switch e.Op {
	case syntax.And, syntax.Or:
		parts := make([]Filter, len(e.Args))
		for i, arg := range e.Args {
			parts[i] = db.translate(arg)
		}
		if e.Op == syntax.And {
			return join(" AND ", parts)
		} else if !slices.ContainsFunc(parts, func(f Filter) bool { return f.text == "" }) {
			return join(" OR ", parts)
		}
	case syntax.Not:
		if inner := db.translate(e.Args[0]); !inner.Loose {
			return Filter{text: "(NOT " + inner.text + ")", args: inner.args}
		}
	case syntax.IsNull:
		if c, is := db.column(e.Args[0]); is {
			return Filter{text: "(" + name(c) + " IS NULL)"}
		}
	case syntax.Column:
		if c, is := db.column(e); is && db.Columns[c].Type.Kind == batch.Bool {
			return Filter{text: "(" + name(c) + " = 1)"}
		}
	case syntax.In:
		if c, values := db.against(e.Args); values != nil {
			return Filter{text: "(" + c + " IN (?" + strings.Repeat(",?", len(values)-1) + "))", args: values}
		}
	case syntax.Binary:
		if !slices.Contains([]string{"=", "<>", "<", "<=", ">", ">="}, e.Text) {
			break
		} else if c, values := db.against(e.Args); values != nil {
			return Filter{text: "(" + c + " " + e.Text + " ?)", args: values}
		} else if c, values := db.against([]*syntax.Expr{e.Args[1], e.Args[0]}); values != nil {
			return Filter{text: "(? " + e.Text + " " + c + ")", args: values}
		}
	}
	return Filter{Loose: true}
}

func (db *DB) column(e *syntax.Expr) (int, bool) {
	bound, err := expr.Bind(e, db.Columns)
	if err != nil {
		return 0, false
	}
	return bound.Column()
}

// against returns the column that comes first and the constants after it, as Weir would compare them. There are none unless that is in the column's own type.
func (db *DB) against(operands []*syntax.Expr) (column string, values []any) {
	bound := make([]*expr.Expr, len(operands))
	var err error
	for i := 0; i < len(bound) && err == nil; i++ {
		bound[i], err = expr.Bind(operands[i], db.Columns)
	}
	if err == nil {
		bound, err = expr.Unify(bound)
	}
	if err != nil {
		return "", nil
	}
	c, is := bound[0].Column()
	if !is || !ordered(bound[0].Type()) || !bound[0].Type().Equal(db.Columns[c].Type) {
		return "", nil
	}
	constants := batch.NewVector(bound[0].Type())
	for i, e := range bound[1:] {
		value, is := e.Constant()
		if !is || e.CanFail() {
			return "", nil
		}
		constants.AppendValue(value)
		values = append(values, db.encode(constants, i))
	}
	return name(c), values
}
