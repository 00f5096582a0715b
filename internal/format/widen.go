package format

import (
	"slices"

	"github.com/weir/weir/internal/batch"
)

// Widen returns a type that holds the values of both a and b.
func Widen(a, b batch.Type) batch.Type {
	if a.Kind > b.Kind {
		a, b = b, a
	}
	switch {
	case a.Kind == batch.Null || a.Equal(b):
		return b
	case a.Kind == batch.Int && b.Numeric():
		return b
	case a.Kind == batch.Decimal && b.Kind == batch.Decimal:
		return batch.DecimalOf(max(a.Scale, b.Scale))
	case a.Temporal() && b.Temporal():
		return batch.Time.Type()
	case a.Kind == batch.List && b.Kind == batch.List:
		return batch.ListOf(Widen(*a.Elem, *b.Elem))
	case a.Kind == batch.Struct && b.Kind == batch.Struct:
		return batch.StructOf(Union(a.Fields, b.Fields, batch.Schema.Index))
	}
	return batch.String.Type()
}

// Union returns the columns of a and then the others of b. Those that find says they share are widened.
func Union(a, b batch.Schema, find func(batch.Schema, string) int) batch.Schema {
	union := slices.Clone(a)
	for _, c := range b {
		if i := find(a, c.Name); i >= 0 {
			union[i].Type = Widen(union[i].Type, c.Type)
		} else {
			union = append(union, c)
		}
	}
	return union
}

// Concrete replaces Null, at any depth, with String: the type that any later value fits.
func Concrete(t batch.Type) batch.Type {
	switch t.Kind {
	case batch.Null:
		return batch.String.Type()
	case batch.List:
		return batch.ListOf(Concrete(*t.Elem))
	case batch.Struct:
		t.Fields = slices.Clone(t.Fields)
		for i, f := range t.Fields {
			t.Fields[i].Type = Concrete(f.Type)
		}
	}
	return t
}
