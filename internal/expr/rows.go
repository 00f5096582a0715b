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

// without narrows rows by taking out some of them, which must not share dst's memory.
func without(dst, rows, taken []int32) []int32 {
	dst = dst[:len(rows)]
	i, n := 0, 0
	for next := 0; next < len(taken); i++ {
		row := rows[i]
		match := bit(row == taken[next])
		dst[n] = row
		n += 1 - match
		next += match
	}
	return dst[:n+copy(dst[n:], rows[i:])]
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

// copyRows sets row to[i] of dst, which is not NULL so far, to row from[i] of src.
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
	if len(src.Nulls) > 0 {
		for i, row := range from {
			if src.Nulls[row] {
				dst.SetNull(int(to[i]))
			}
		}
	}
}

func scatter[T any](dst []T, to []int32, src []T, from []int32) {
	for i, row := range from {
		dst[to[i]] = src[row]
	}
}
