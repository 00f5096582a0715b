package expr

import (
	"cmp"
	"slices"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
)

// A relation is the set of orders for which a comparison is true.
type relation uint8

const (
	less relation = 1 << iota
	equal
	greater
	anyOrder = less | equal | greater
)

var relations = map[string]relation{
	"<": less, "<=": less | equal, "=": equal, "<>": less | greater, ">=": greater | equal, ">": greater,
}

// mirrored is the relation with its sides swapped.
func (r relation) mirrored() relation { return r&equal | r&less<<2 | r&greater>>2 }

// admits is 1 if r holds for the outcome of a three-way comparison, and otherwise 0.
func (r relation) admits(order int) int { return int(r>>(order+1)) & 1 }

// withoutGreater returns r, or else its opposite and a flip of 1, so that loops need
// only test <, <= and =. That also makes NaN greater than every number.
func (r relation) withoutGreater() (_ relation, flip int) {
	if r&greater != 0 {
		return anyOrder &^ r, 1
	}
	return r, 0
}

// A matcher narrows rows to those where a test of args holds, whether NULL or not.
type matcher func(dst, rows []int32, args []*batch.Vector) []int32

func compare(pos diag.Pos, holds relation, left, right *Expr) (*Expr, error) {
	args, err := unify("cannot compare", []*Expr{left, right})
	if err != nil {
		return nil, err
	}
	if args[0].value != nil {
		return comparison(pos, holds.mirrored(), args[1], args[0]), nil
	}
	return comparison(pos, holds, args[0], args[1]), nil
}

// comparison compares two sides of one type. It is fastest with any constant on the right.
func comparison(pos diag.Pos, holds relation, left, right *Expr) *Expr {
	if left.isNull() || right.isNull() {
		return constant(pos, booleans.Type, nil)
	}
	args := []*Expr{left}
	match := constantMatcher(holds, right)
	if match == nil {
		args, match = append(args, right), pairMatcher(holds, left.typ)
	}
	e := test(pos, func() matcher { return match }, args...)
	e.opposite = func() *Expr { return comparison(pos, anyOrder&^holds, left, right) }
	return e
}

// constantMatcher returns the matcher that compares one argument with limit, or nil
// unless that is a constant of a type with loops of its own.
func constantMatcher(holds relation, limit *Expr) matcher {
	switch value, _ := limit.Constant(); x := value.(type) {
	case int64:
		return matchingConstant(integers, holds, x)
	case string:
		return matchingConstant(texts, holds, x)
	case float64:
		if !isNaN(x) {
			return matchingConstant(floats, holds, x)
		}
	}
	return nil
}

// pairMatcher returns the matcher that compares two arguments of type t.
func pairMatcher(holds relation, t batch.Type) matcher {
	switch t.Kind {
	case batch.Int, batch.Time, batch.Date, batch.Interval:
		return matchingColumns(integers, holds)
	case batch.Float:
		return matchingColumns(floats, holds)
	case batch.String, batch.Bytes:
		return matchingColumns(texts, holds)
	case batch.Decimal:
		return holds.matchDecimals
	}
	return holds.matchAny
}

func matchingConstant[T cmp.Ordered](s storage[T], holds relation, limit T) matcher {
	return func(dst, rows []int32, args []*batch.Vector) []int32 {
		return matchConstant(dst, rows, s.of(args[0]), holds, limit)
	}
}

func matchingColumns[T cmp.Ordered](s storage[T], holds relation) matcher {
	return func(dst, rows []int32, args []*batch.Vector) []int32 {
		return matchColumns(dst, rows, s.of(args[0]), holds, s.of(args[1]))
	}
}

func isNaN[T cmp.Ordered](x T) bool { return x != x }

func matchConstant[T cmp.Ordered](dst, rows []int32, x []T, holds relation, limit T) []int32 {
	dst, n := dst[:len(rows)], 0
	switch holds, flip := holds.withoutGreater(); holds {
	case less:
		for _, row := range rows {
			dst[n] = row
			n += bit(x[row] < limit) ^ flip
		}
	case less | equal:
		for _, row := range rows {
			dst[n] = row
			n += bit(x[row] <= limit) ^ flip
		}
	default:
		for _, row := range rows {
			dst[n] = row
			n += bit(x[row] == limit) ^ flip
		}
	}
	return dst[:n]
}

func matchColumns[T cmp.Ordered](dst, rows []int32, x []T, holds relation, y []T) []int32 {
	dst, n := dst[:len(rows)], 0
	holds, flip := holds.withoutGreater()
	if holds == equal {
		for _, row := range rows {
			a, b := x[row], y[row]
			dst[n] = row
			n += (bit(a == b) | bit(isNaN(a))&bit(isNaN(b))) ^ flip
		}
		return dst[:n]
	}
	if holds == less { // x < y is NOT y <= x
		x, y, flip = y, x, flip^1
	}
	for _, row := range rows {
		a, b := x[row], y[row]
		dst[n] = row
		n += (bit(a <= b) | bit(isNaN(b))) ^ flip
	}
	return dst[:n]
}

func (r relation) matchDecimals(dst, rows []int32, args []*batch.Vector) []int32 {
	dst, n := dst[:len(rows)], 0
	x, y := args[0].Decimals, args[1].Decimals
	for _, row := range rows {
		dst[n] = row
		n += r.admits(bit(decimalLess(y[row], x[row])) - bit(decimalLess(x[row], y[row])))
	}
	return dst[:n]
}

// matchAny compares values of any type, with NULL equal to NULL.
func (r relation) matchAny(dst, rows []int32, args []*batch.Vector) []int32 {
	dst, n := dst[:len(rows)], 0
	for _, row := range rows {
		dst[n] = row
		n += r.admits(batch.Compare(args[0], int(row), args[1], int(row)))
	}
	return dst[:n]
}

// test binds a matcher to its arguments. The result is NULL wherever one of them is.
func test(pos diag.Pos, newMatcher func() matcher, args ...*Expr) *Expr {
	return (&Expr{typ: booleans.Type, pos: pos, start: func() node {
		return &testNode{args: newOperands(args), match: newMatcher(), out: batch.NewVector(booleans.Type)}
	}}).over(args...)
}

// testWithNulls is test for a matcher that looks at NULLs itself. The result is never NULL.
func testWithNulls(pos diag.Pos, match matcher, args ...*Expr) *Expr {
	return (&Expr{typ: booleans.Type, pos: pos, start: func() node {
		return &testNode{args: newOperands(args), match: match, out: batch.NewVector(booleans.Type), takesNulls: true}
	}}).over(args...)
}

// A testNode is a condition that goes straight to a selection.
type testNode struct {
	args       operands
	match      matcher
	takesNulls bool
	passed     []int32
	out        *batch.Vector
}

func (t *testNode) pick(dst, rows []int32, b *batch.Batch) ([]int32, error) {
	if err := t.args.load(b, rows); err != nil {
		return nil, err
	}
	rows = t.match(dst, rows, t.args.values)
	if !t.takesNulls {
		for _, v := range t.args.values {
			rows = withoutNulls(dst, rows, v)
		}
	}
	return rows, nil
}

func (t *testNode) eval(b *batch.Batch, rows []int32) (*batch.Vector, error) {
	if err := t.args.load(b, rows); err != nil {
		return nil, err
	}
	if t.takesNulls {
		t.out.Reset(b.Rows)
	} else {
		rows = t.args.prepare(t.out, b.Rows, rows)
	}
	t.passed = t.match(batch.Resized(t.passed, len(rows)), rows, t.args.values)
	clear(t.out.Bools)
	setAt(t.out.Bools, t.passed, true)
	return t.out, nil
}

// nullTest binds IS NULL, or IS NOT NULL if wanted is false.
func nullTest(pos diag.Pos, arg *Expr, wanted bool) *Expr {
	e := testWithNulls(pos, func(dst, rows []int32, args []*batch.Vector) []int32 {
		switch nulls := args[0].Nulls; {
		case len(nulls) > 0:
			return rowsWhere(dst, rows, nulls, wanted)
		case wanted:
			return dst[:0]
		}
		return append(dst[:0], rows...)
	}, arg)
	e.opposite = func() *Expr { return nullTest(pos, arg, !wanted) }
	return e
}

func distinctFrom(pos diag.Pos, args []*Expr) (*Expr, error) {
	args, err := unify("cannot compare", args)
	if err != nil {
		return nil, err
	}
	return testWithNulls(pos, (less | greater).matchAny, args...), nil
}

// fewestIndexed is the shortest list of constants that is faster to hash than to compare in turn.
const fewestIndexed = 3

// among binds args[0] IN (args[1:]), as an OR of equalities with one lookup for the constants.
func among(pos diag.Pos, args []*Expr) (*Expr, error) {
	args, err := unify("cannot compare", args)
	if err != nil {
		return nil, err
	}
	subject, known := args[0], batch.NewVector(args[0].typ)
	var parts []*Expr
	for _, item := range args[1:] {
		if len(args) > fewestIndexed && item.value != nil && !item.isNull() {
			known.Append(item.value)
		} else {
			parts = append(parts, comparison(pos, equal, subject, item))
		}
	}
	if known.Len() > 0 {
		parts = slices.Insert(parts, 0, test(pos, func() matcher { return matchKnown(known) }, subject))
	}
	return connect(pos, true, parts), nil
}

func matchKnown(known *batch.Vector) matcher {
	index := batch.NewIndex([]batch.Type{known.Type})
	ids := index.Add(nil, &batch.Batch{Rows: known.Len(), Columns: []*batch.Vector{known}})
	keys := batch.New([]batch.Type{known.Type})
	return func(dst, rows []int32, args []*batch.Vector) []int32 {
		keys.Reset()
		keys.Rows = len(rows)
		keys.Columns[0].AppendRows(args[0], rows)
		ids = index.Find(ids, keys)
		dst, n := dst[:len(rows)], 0
		for i, row := range rows {
			dst[n] = row
			n += bit(ids[i] >= 0)
		}
		return dst[:n]
	}
}
