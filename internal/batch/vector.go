package batch

import (
	"slices"
	"strings"
)

// A Vector is one column's values. Only the slice for its type's kind is in use,
// and what that holds under a NULL is unspecified.
//
// Strings and lists are immutable, so copies of a vector share them. A string may
// point into a large block that it keeps alive: see [Vector.Detach].
type Vector struct {
	Type     Type
	Nulls    []bool    // empty when no value is NULL, else one for each row
	Bools    []bool    // Bool, Null
	Ints     []int64   // Int, Time, Date, Interval
	Floats   []float64 // Float
	Decimals []Int128  // Decimal, times ten to the scale
	Strings  []string  // String, Bytes
	Lists    []*Vector // List; nil is an empty list
	Fields   []*Vector // Struct
}

// NewVector returns an empty vector.
func NewVector(t Type) *Vector {
	v := &Vector{Type: t}
	for _, f := range t.Fields {
		v.Fields = append(v.Fields, NewVector(f.Type))
	}
	return v
}

// Len counts the values.
func (v *Vector) Len() int {
	if v.Type.Kind == Struct {
		return v.Fields[0].Len()
	}
	return len(v.Bools) + len(v.Ints) + len(v.Floats) + len(v.Decimals) + len(v.Strings) + len(v.Lists)
}

// IsNull reports whether row i is NULL.
func (v *Vector) IsNull(i int) bool { return len(v.Nulls) > 0 && v.Nulls[i] }

// SetNull makes row i NULL. A struct's fields become NULL with it.
func (v *Vector) SetNull(i int) {
	v.padNulls(v.Len())
	v.Nulls[i] = true
	for _, f := range v.Fields {
		f.SetNull(i)
	}
}

// padNulls extends Nulls to n rows, none of the new ones NULL.
func (v *Vector) padNulls(n int) {
	if old := len(v.Nulls); old < n {
		v.Nulls = Resized(v.Nulls, n)
		clear(v.Nulls[old:])
	}
}

// Resized returns s with length n, keeping its contents. New elements are unspecified.
func Resized[T any](s []T, n int) []T {
	if n <= cap(s) {
		return s[:n]
	}
	return slices.Grow(s, n-len(s))[:n]
}

// Reset makes v hold n unspecified values, none NULL, for the caller to fill.
func (v *Vector) Reset(n int) {
	v.Nulls = v.Nulls[:0]
	for _, f := range v.Fields {
		f.Reset(0)
	}
	v.Resize(n)
}

// Resize cuts v to n rows, or extends it with unspecified values that are not NULL.
func (v *Vector) Resize(n int) {
	switch v.Type.Kind {
	case Null, Bool:
		v.Bools = Resized(v.Bools, n)
	case Int, Time, Date, Interval:
		v.Ints = Resized(v.Ints, n)
	case Float:
		v.Floats = Resized(v.Floats, n)
	case Decimal:
		v.Decimals = Resized(v.Decimals, n)
	case String, Bytes:
		v.Strings = Resized(v.Strings, n)
	case List:
		v.Lists = Resized(v.Lists, n)
	case Struct:
		for _, f := range v.Fields {
			f.Resize(n)
		}
	}
	if len(v.Nulls) > 0 {
		v.padNulls(n)
		v.Nulls = v.Nulls[:n]
	}
}

// AppendNulls appends n NULLs.
func (v *Vector) AppendNulls(n int) {
	old := v.Len()
	v.Resize(old + n)
	for i := old; i < old+n; i++ {
		v.SetNull(i)
	}
}

// Append appends all of src, which has v's type.
func (v *Vector) Append(src *Vector) {
	if len(src.Nulls) > 0 {
		v.padNulls(v.Len())
		v.Nulls = append(v.Nulls, src.Nulls...)
	} else if len(v.Nulls) > 0 {
		v.padNulls(v.Len() + src.Len())
	}
	v.Bools = append(v.Bools, src.Bools...)
	v.Ints = append(v.Ints, src.Ints...)
	v.Floats = append(v.Floats, src.Floats...)
	v.Decimals = append(v.Decimals, src.Decimals...)
	v.Strings = append(v.Strings, src.Strings...)
	v.Lists = append(v.Lists, src.Lists...)
	for i, f := range v.Fields {
		f.Append(src.Fields[i])
	}
}

// AppendRows appends the given rows of src, which has v's type and is not v.
func (v *Vector) AppendRows(src *Vector, rows []int32) {
	if len(src.Nulls) > 0 {
		v.padNulls(v.Len())
		v.Nulls = gather(v.Nulls, src.Nulls, rows)
	} else if len(v.Nulls) > 0 {
		v.padNulls(v.Len() + len(rows))
	}
	switch v.Type.Kind {
	case Null, Bool:
		v.Bools = gather(v.Bools, src.Bools, rows)
	case Int, Time, Date, Interval:
		v.Ints = gather(v.Ints, src.Ints, rows)
	case Float:
		v.Floats = gather(v.Floats, src.Floats, rows)
	case Decimal:
		v.Decimals = gather(v.Decimals, src.Decimals, rows)
	case String, Bytes:
		v.Strings = gather(v.Strings, src.Strings, rows)
	case List:
		v.Lists = gather(v.Lists, src.Lists, rows)
	case Struct:
		for i, f := range v.Fields {
			f.AppendRows(src.Fields[i], rows)
		}
	}
}

func gather[T any](dst, src []T, rows []int32) []T {
	old := len(dst)
	dst = Resized(dst, old+len(rows))
	out := dst[old:][:len(rows)]
	for i, row := range rows {
		out[i] = src[row]
	}
	return dst
}

// Slice returns a read-only view of rows [from, to).
func (v *Vector) Slice(from, to int) *Vector {
	view := &Vector{
		Type: v.Type, Nulls: part(v.Nulls, from, to), Bools: part(v.Bools, from, to), Ints: part(v.Ints, from, to),
		Floats: part(v.Floats, from, to), Decimals: part(v.Decimals, from, to), Strings: part(v.Strings, from, to),
		Lists: part(v.Lists, from, to),
	}
	for _, f := range v.Fields {
		view.Fields = append(view.Fields, f.Slice(from, to))
	}
	return view
}

func part[T any](s []T, from, to int) []T {
	if len(s) == 0 {
		return nil
	}
	return s[from:to:to]
}

// Detach gives the strings and lists from row from onwards memory of their own, so
// that keeping them does not keep the blocks they were read from. It returns the
// bytes that those rows occupy.
func (v *Vector) Detach(from int) int64 {
	n := v.Len() - from
	bytes := int64(n) * v.Type.slotBytes()
	if len(v.Strings) > 0 {
		bytes += v.detachStrings(from)
	}
	for i := from; i < len(v.Lists); i++ {
		if list := v.Lists[i]; list != nil && !v.IsNull(i) {
			own := NewVector(list.Type)
			own.Append(list)
			bytes += vectorBytes + own.Detach(0)
			v.Lists[i] = own
		}
	}
	for _, f := range v.Fields {
		bytes += f.Detach(from)
	}
	return bytes
}

func (v *Vector) detachStrings(from int) int64 {
	for i := from; i < len(v.Nulls); i++ {
		if v.Nulls[i] {
			v.Strings[i] = ""
		}
	}
	values := v.Strings[from:]
	block := strings.Join(values, "")
	if len(values) == 1 {
		block = strings.Clone(block) // Join returns a lone string as it is
	}
	bytes := int64(len(block))
	for i, s := range values {
		values[i], block = block[:len(s)], block[len(s):]
	}
	return bytes
}

func (v *Vector) bytes() int64 {
	bytes := int64(v.Len()) * v.Type.slotBytes()
	for _, s := range v.Strings {
		bytes += int64(len(s))
	}
	for _, inner := range slices.Concat(v.Lists, v.Fields) {
		if inner != nil {
			bytes += inner.bytes()
		}
	}
	return bytes
}

// vectorBytes is about the size of an empty Vector.
const vectorBytes = 256

func (t Type) slotBytes() int64 {
	switch t.Kind {
	case Null, Bool, Struct:
		return 1
	case Decimal, String, Bytes:
		return 16
	}
	return 8
}
