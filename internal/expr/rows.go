package expr

import "github.com/weir/weir/internal/batch"

// A sequence holds 0, 1, 2…, which selects every row.
type sequence []int32

// first returns the first n numbers, read-only.
func (s *sequence) first(n int) []int32 {
	if n > len(*s) {
		*s = batch.Sequence(*s, max(n, 2*len(*s)))
	}
	return (*s)[:n]
}

// bit is 1 for true. It compiles to no branch, so that a loop that counts with it
// takes the same time whichever rows pass.
func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

// rowsWhere writes into dst those of rows whose flag is as wanted. Like all that
// narrow a selection, it needs len(dst) >= len(rows), and the two may be the same memory.
func rowsWhere(dst, rows []int32, flags []bool, want bool) []int32 {
	dst, n := dst[:len(rows)], 0
	for _, row := range rows {
		dst[n] = row
		n += bit(flags[row] == want)
	}
	return dst[:n]
}

// withoutNulls narrows rows to where v is not NULL. It may return rows itself.
func withoutNulls(dst, rows []int32, v *batch.Vector) []int32 {
	if len(v.Nulls) == 0 {
		return rows
	}
	return rowsWhere(dst, rows, v.Nulls, false)
}

// A sieve holds the rows that no branch has taken yet.
type sieve struct {
	open  []int32
	taken []bool // by row
}

// start opens the given rows of a batch of n.
func (s *sieve) start(rows []int32, n int) {
	s.open, s.taken = append(s.open[:0], rows...), batch.Resized(s.taken, n)
	clear(s.taken)
}

func (s *sieve) take(rows []int32) {
	setAt(s.taken, rows, true)
	s.open = rowsWhere(s.open, s.open, s.taken, false)
}

func setAll[T any](values []T, value T) {
	if len(values) > 0 {
		values[0] = value
		for done := 1; done < len(values); done *= 2 {
			copy(values[done:], values[:done])
		}
	}
}

func setAt[T any](values []T, rows []int32, value T) {
	for _, row := range rows {
		values[row] = value
	}
}

// setNullExcept makes v NULL at all but the given rows.
func setNullExcept(v *batch.Vector, rows []int32) {
	v.Nulls = batch.Resized(v.Nulls, v.Len())
	setAll(v.Nulls, true)
	setAt(v.Nulls, rows, false)
	for _, f := range v.Fields {
		setNullExcept(f, rows)
	}
}

// copyRows sets row to[i] of dst to row from[i] of src.
func copyRows(dst *batch.Vector, to []int32, src *batch.Vector, from []int32) {
	switch dst.Type.Kind {
	case batch.Null, batch.Bool:
		scatter(dst.Bools, to, src.Bools, from)
	case batch.Int, batch.Time, batch.Date, batch.Interval:
		scatter(dst.Ints, to, src.Ints, from)
	case batch.Float:
		scatter(dst.Floats, to, src.Floats, from)
	case batch.Decimal:
		scatter(dst.Decimals, to, src.Decimals, from)
	case batch.String, batch.Bytes:
		scatter(dst.Strings, to, src.Strings, from)
	case batch.List:
		scatter(dst.Lists, to, src.Lists, from)
	case batch.Struct:
		for i, f := range dst.Fields {
			copyRows(f, to, src.Fields[i], from)
		}
	}
	copyNulls(dst, to, src, from)
}

func copyNulls(dst *batch.Vector, to []int32, src *batch.Vector, from []int32) {
	switch {
	case len(src.Nulls) > 0:
		if len(dst.Nulls) == 0 {
			dst.Nulls = batch.Resized(dst.Nulls, dst.Len())
			clear(dst.Nulls)
		}
		scatter(dst.Nulls, to, src.Nulls, from)
	case len(dst.Nulls) > 0:
		setAt(dst.Nulls, to, false)
	}
}

func scatter[T any](dst []T, to []int32, src []T, from []int32) {
	for i, row := range from {
		dst[to[i]] = src[row]
	}
}
