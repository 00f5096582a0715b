// Package syntax reads and writes SQL text. It knows nothing of columns or types:
// a tree from here names them, and later stages look them up. Begin with
// [ParseExpr] and [ParseStatement].
package syntax

import (
	"slices"

	"github.com/weir/weir/internal/diag"
)

// An Op says what kind of node an [Expr] is, and so which of its fields matter.
type Op uint8

// The parser reduces the rest of SQL to these: NOT IN is Not over In, BETWEEN is
// two comparisons, CASE x WHEN compares x each time, and TIMESTAMP '…' is a Cast.
const (
	Column   Op = iota // Path: a name, with any qualifier before it and struct fields after it
	Star               // Path: the qualifier of t.*, if any. Also the argument of count(*)
	Null               //
	Bool               // Text: "true" or "false"
	Number             // Text: as written, such as "12", "-2.50" or "1e6"
	String             // Text: the value, without quotes
	Interval           // Text: amounts and units, such as "10 minute" or "1 day 2 hours"
	Cast               // Args[0] to the type spelled in Text
	Call               // Text: the function, in lower case. Args, Distinct, Filter, Over
	Binary             // Text: + - * / % ^ || = <> < <= > >= like ilike, or "is distinct from". Two Args
	Negate             // one Arg
	Not                // one Arg
	And                // two or more Args
	Or                 // two or more Args
	IsNull             // one Arg
	In                 // Args[0] is among the other Args
	Case               // Args: condition, result, condition, result… and last the ELSE, always present
	Field              // the field Text of the struct Args[0]
	Element            // Args[0][Args[1]], counting from 1
)

// An Expr is an expression. It is immutable once built, so trees share branches.
type Expr struct {
	Op       Op
	Pos      diag.Pos
	Text     string
	Path     []string
	Args     []*Expr
	Distinct bool
	Filter   *Expr
	Over     *Over
}

// Over is the window of an analytic call.
type Over struct {
	Partition []*Expr
	Order     []Order
	Frame     Frame
}

// A Frame says how far back from the current row an analytic aggregate reaches.
// The zero value is SQL's default: from the partition's start to the row's last peer.
type Frame struct {
	Rows      bool  // ROWS rather than RANGE
	Preceding *Expr // nil for UNBOUNDED PRECEDING
}

// An Order is one sort key. The parser settles NullsFirst, which by default equals Descending.
type Order struct {
	Expr                   *Expr
	Descending, NullsFirst bool
}

// An Item is one entry of a select list. Alias is empty where none was written.
type Item struct {
	Expr  *Expr
	Alias string
}

// Name is the name of the item's column: its alias, else the name of the column,
// field or function that it ends in, else its own text.
func (it Item) Name() string {
	e := it.Expr
	for e.Op == Cast && e.Args[0].Op != String {
		e = e.Args[0]
	}
	switch {
	case it.Alias != "":
		return it.Alias
	case e.Op == Column:
		return e.Path[len(e.Path)-1]
	case e.Op == Call || e.Op == Field:
		return e.Text
	}
	return it.Expr.String()
}

// Ref returns a reference to the column with exactly this name.
func Ref(name string) *Expr { return &Expr{Op: Column, Path: []string{name}} }

// Walk calls visit on e and, while visit returns true, on what is inside it.
func Walk(e *Expr, visit func(*Expr) bool) {
	Replace(e, func(node *Expr) *Expr {
		if visit(node) {
			return nil
		}
		return node
	})
}

// Replace returns e with nodes replaced from the top down. Where with returns nil
// the node stays, and Replace looks inside it.
func Replace(e *Expr, with func(*Expr) *Expr) *Expr {
	if e == nil {
		return nil
	}
	if replaced := with(e); replaced != nil {
		return replaced
	}
	if len(e.Args) == 0 && e.Filter == nil && e.Over == nil {
		return e
	}
	c := *e
	c.Args, c.Filter = replaceAll(e.Args, with), Replace(e.Filter, with)
	if e.Over != nil {
		over := *e.Over
		over.Partition, over.Order = replaceAll(over.Partition, with), slices.Clone(over.Order)
		for i := range over.Order {
			over.Order[i].Expr = Replace(over.Order[i].Expr, with)
		}
		c.Over = &over
	}
	return &c
}

func replaceAll(list []*Expr, with func(*Expr) *Expr) []*Expr {
	list = slices.Clone(list)
	for i, e := range list {
		list[i] = Replace(e, with)
	}
	return list
}

// Conjuncts lists the conditions that e joins with AND. A nil e has none.
func Conjuncts(e *Expr) []*Expr {
	if e == nil {
		return nil
	}
	if e.Op != And {
		return []*Expr{e}
	}
	var all []*Expr
	for _, arg := range e.Args {
		all = append(all, Conjuncts(arg)...)
	}
	return all
}

// Conjoin joins conditions with AND. It returns nil for none.
func Conjoin(conditions []*Expr) *Expr {
	switch len(conditions) {
	case 0:
		return nil
	case 1:
		return conditions[0]
	}
	return &Expr{Op: And, Pos: conditions[0].Pos, Args: conditions}
}
