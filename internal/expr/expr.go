// Package expr gives SQL expressions their types and evaluates them a batch at a
// time, with PostgreSQL's rules for NULLs and operators. Begin with [Bind] for a
// value in each row, and [BindAggregate] for a value in each group.
//
// Every operator, function and aggregate is an entry in one table: see [function].
package expr

import (
	"cmp"
	"slices"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
)

// An Expr is an expression whose names and types are settled. It is immutable, so
// goroutines may share it, each with an [Evaluator] of its own.
type Expr struct {
	typ   batch.Type
	pos   diag.Pos
	start func() node // makes the buffers for one evaluator
	size  int         // how many nodes start makes

	canFail   bool
	failure   error // what any row raises, as a constant inside fails
	readsRows bool

	column   int           // one more than the input column that this is, or 0
	value    *batch.Vector // a constant's one value
	untyped  bool          // a string literal, which may still be read as another type
	opposite func() *Expr  // a faster NOT of this, if there is one
}

// Type is the type of e's values.
func (e *Expr) Type() batch.Type { return e.typ }

// CanFail reports whether some row could raise an error. Such a condition may rely
// on those before it, so it must not move ahead of them.
func (e *Expr) CanFail() bool { return e.canFail }

// Column reports whether e is exactly one input column, and which.
func (e *Expr) Column() (int, bool) { return e.column - 1, e.column > 0 }

// Constant returns e's value, in the form of [batch.Vector.Value], if every row has the same.
func (e *Expr) Constant() (any, bool) {
	if e.value == nil {
		return nil, false
	}
	return e.value.Value(0), true
}

func (e *Expr) isNull() bool { return e.value != nil && e.value.IsNull(0) }

// constantOf returns the value of a constant that is stored as a T and is not NULL.
func constantOf[T any](e *Expr) (T, bool) {
	value, _ := e.Constant()
	x, ok := value.(T)
	return x, ok
}

func constant(pos diag.Pos, t batch.Type, value any) *Expr {
	v := batch.NewVector(t)
	v.AppendValue(value)
	return &Expr{typ: t, pos: pos, size: 1, value: v, start: func() node {
		return &constantNode{value: v, out: batch.NewVector(t)}
	}}
}

func column(pos diag.Pos, t batch.Type, index int) *Expr {
	return &Expr{typ: t, pos: pos, size: 1, readsRows: true, column: index + 1, start: func() node {
		return columnNode(index)
	}}
}

// over completes e as an expression over args, all of which every row reaches.
func (e *Expr) over(args ...*Expr) *Expr { return e.overBranches(args, nil) }

// overBranches completes e as an expression over arguments that every row reaches
// and branches that only some do. It folds e to a constant if it reads no column.
// A constant that fails stays unfolded, since it may lie in a branch never taken.
func (e *Expr) overBranches(args, branches []*Expr) *Expr {
	e.size = 1
	for _, arg := range slices.Concat(args, branches) {
		e.size += arg.size
		e.canFail = e.canFail || arg.canFail
		e.readsRows = e.readsRows || arg.readsRows
	}
	for _, arg := range args {
		e.failure = cmp.Or(e.failure, arg.failure)
	}
	if e.readsRows || e.failure != nil {
		return e
	}
	v, err := e.start().eval(&batch.Batch{Rows: 1}, []int32{0})
	if err != nil {
		e.failure = err
		return e
	}
	return constant(e.pos, e.typ, v.Value(0))
}
