package state

import (
	"cmp"
	"encoding/binary"
	"math"
	"slices"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/expr"
	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/syntax"
)

// An Ordering is a list of sort keys, bound to a schema. Its methods take the keys' values, one column each.
type Ordering struct {
	Keys       []*expr.Expr
	directions []syntax.Order
}

// BindOrdering binds sort keys.
func BindOrdering(order []syntax.Order, schema batch.Schema) (Ordering, error) {
	keys := make([]*syntax.Expr, len(order))
	for i, o := range order {
		keys[i] = o.Expr
	}
	bound, err := operator.BindAll(keys, schema)
	return Ordering{Keys: bound, directions: order}, err
}

// Ascending orders by one column, or not at all if column is negative.
func Ascending(schema batch.Schema, column int) Ordering {
	if column < 0 {
		return Ordering{}
	}
	return Ordering{Keys: operator.Columns(schema, column), directions: make([]syntax.Order, 1)}
}

// Descends reports whether the first key falls.
func (o Ordering) Descends() bool { return o.directions[0].Descending }

// LeadingTime returns the event-time column that the ordering starts with, rising, or -1.
// Rows in such an order can leave as the watermark passes them.
func (o Ordering) LeadingTime(in operator.Stream) int {
	if len(o.Keys) > 0 && !o.Descends() {
		if column, ok := in.TimeOf(o.Keys[0]); ok {
			return column
		}
	}
	return -1
}

// Compare orders row i of a against row j of b.
func (o Ordering) Compare(a *batch.Batch, i int32, b *batch.Batch, j int32) int {
	for k, direction := range o.directions {
		x, y := a.Columns[k], b.Columns[k]
		c := batch.Compare(x, int(i), y, int(j))
		if c == 0 {
			continue
		}
		reverse := direction.Descending
		if x.IsNull(int(i)) || y.IsNull(int(j)) {
			reverse = direction.NullsFirst
		}
		if reverse {
			return -c
		}
		return c
	}
	return 0
}

// Sort puts rows in order. Ties go to the lower row number.
func (o Ordering) Sort(rows []int32, keys *batch.Batch) {
	compare := func(i, j int32) int { return cmp.Or(o.Compare(keys, i, keys, j), cmp.Compare(i, j)) }
	if len(o.Keys) == 0 || len(rows) < 16 {
		slices.SortFunc(rows, compare)
		return
	}
	if slices.IsSortedFunc(rows, compare) {
		return
	}
	// Most comparisons are settled by a prefix of the first key, held beside the row.
	type entry struct {
		prefix uint64
		row    int32
	}
	entries := make([]entry, len(rows))
	for i, row := range rows {
		entries[i] = entry{prefix(keys.Columns[0], int(row), o.directions[0]), row}
	}
	slices.SortFunc(entries, func(a, b entry) int {
		if a.prefix != b.prefix {
			return cmp.Compare(a.prefix, b.prefix)
		}
		return compare(a.row, b.row)
	})
	for i, e := range entries {
		rows[i] = e.row
	}
}

// prefix maps a value to a number such that a value that sorts earlier never has a greater one.
func prefix(v *batch.Vector, row int, direction syntax.Order) (p uint64) {
	const sign = 1 << 63
	switch {
	case v.IsNull(row) && direction.NullsFirst:
		return 0
	case v.IsNull(row):
		return math.MaxUint64
	case len(v.Ints) > 0:
		p = uint64(v.Ints[row]) ^ sign
	case len(v.Strings) > 0:
		var head [8]byte
		copy(head[:], v.Strings[row])
		p = binary.BigEndian.Uint64(head[:])
	case len(v.Floats) > 0 && math.IsNaN(v.Floats[row]):
		p = math.MaxUint64
	case len(v.Floats) > 0 && v.Floats[row] < 0:
		p = ^math.Float64bits(v.Floats[row])
	case len(v.Floats) > 0:
		p = math.Float64bits(v.Floats[row]) | sign
	}
	if direction.Descending {
		return ^p
	}
	return p
}
