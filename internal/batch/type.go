// Package batch holds rows in columns. It says what a value is: its type, how it
// is stored, compared, hashed, printed and sent. Begin with [Batch] and [Vector].
package batch

import (
	"fmt"
	"slices"
	"strings"
)

// A Kind is a family of types.
type Kind uint8

// The kinds. Time and Date count microseconds from the Unix epoch in UTC, a Date
// always at midnight; an Interval counts microseconds.
const (
	Null Kind = iota // the type of a bare NULL, stored like Bool
	Bool
	Int
	Float
	Decimal
	String
	Bytes
	Time
	Date
	Interval
	List
	Struct
)

var kindNames = [...]string{"null", "boolean", "integer", "float", "decimal", "string", "bytes", "time", "date", "interval", "list", "struct"}

func (k Kind) String() string { return kindNames[k] }

// Type returns the type of a kind that takes no parameters.
func (k Kind) Type() Type { return Type{Kind: k} }

// A Type describes a column's values. Any value may be NULL.
type Type struct {
	Kind   Kind
	Scale  int    // Decimal: the digits after the point
	Elem   *Type  // List
	Fields Schema // Struct: at least one
}

// DecimalOf returns the decimal type with the given digits after the point.
func DecimalOf(scale int) Type { return Type{Kind: Decimal, Scale: scale} }

// ListOf returns the type of lists of elem.
func ListOf(elem Type) Type { return Type{Kind: List, Elem: &elem} }

// StructOf returns the type of structs with the given fields.
func StructOf(fields Schema) Type { return Type{Kind: Struct, Fields: fields} }

// Equal reports whether t and u are the same type.
func (t Type) Equal(u Type) bool {
	return t.Kind == u.Kind && t.Scale == u.Scale && (t.Kind != List || t.Elem.Equal(*u.Elem)) &&
		slices.EqualFunc(t.Fields, u.Fields, func(a, b Column) bool { return a.Name == b.Name && a.Type.Equal(b.Type) })
}

// Numeric reports whether t is an integer, float or decimal.
func (t Type) Numeric() bool { return t.Kind == Int || t.Kind == Float || t.Kind == Decimal }

// Temporal reports whether t is a time or a date.
func (t Type) Temporal() bool { return t.Kind == Time || t.Kind == Date }

// String spells t so that [ParseType] reads it back.
func (t Type) String() string {
	switch t.Kind {
	case Decimal:
		return fmt.Sprintf("decimal(%d,%d)", MaxDigits, t.Scale)
	case List:
		return "list(" + t.Elem.String() + ")"
	case Struct:
		fields := slices.Clone(t.Fields)
		for i := range fields {
			fields[i].Name = quoteField(fields[i].Name)
		}
		return "struct(" + fields.String() + ")"
	}
	return t.Kind.String()
}

// A Column names and types one vector of a batch, or one field of a struct.
type Column struct {
	Name string
	Type Type
}

// A Schema lists columns. No two have the same name.
type Schema []Column

// Index finds the column with exactly this name, or returns -1.
func (s Schema) Index(name string) int {
	return slices.IndexFunc(s, func(c Column) bool { return c.Name == name })
}

// Find finds the column that a user means by name, or returns -1. The exact
// spelling wins. Failing that, case does not matter and spaces, hyphens and
// underscores count alike, as long as only one column fits.
func (s Schema) Find(name string) int {
	if i := s.Index(name); i >= 0 {
		return i
	}
	for _, fold := range []func(string) string{strings.ToLower, FoldName} {
		want := fold(name)
		fits := func(c Column) bool { return fold(c.Name) == want }
		if i := slices.IndexFunc(s, fits); i >= 0 && !slices.ContainsFunc(s[i+1:], fits) {
			return i
		}
	}
	return -1
}

// FoldName reduces a column's name to what stays when people retype it.
func FoldName(name string) string {
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool {
		return r == ' ' || r == '_' || r == '-' || r == '\u00a0'
	})
	return strings.Join(words, "_")
}

// Names lists the columns' names.
func (s Schema) Names() []string {
	names := make([]string, len(s))
	for i, c := range s {
		names[i] = c.Name
	}
	return names
}

// Types lists the columns' types.
func (s Schema) Types() []Type {
	types := make([]Type, len(s))
	for i, c := range s {
		types[i] = c.Type
	}
	return types
}

// Positions lists those of all the columns.
func (s Schema) Positions() []int {
	positions := make([]int, len(s))
	for i := range positions {
		positions[i] = i
	}
	return positions
}

// Pick returns the columns at the given positions.
func (s Schema) Pick(columns []int) Schema {
	picked := make(Schema, len(columns))
	for i, c := range columns {
		picked[i] = s[c]
	}
	return picked
}

// Unused returns name, or name with the first suffix _2, _3… that no column has.
func (s Schema) Unused(name string) string {
	free := name
	for n := 2; s.Index(free) >= 0; n++ {
		free = fmt.Sprintf("%s_%d", name, n)
	}
	return free
}

func (s Schema) String() string {
	parts := make([]string, len(s))
	for i, c := range s {
		parts[i] = c.Name + " " + c.Type.String()
	}
	return strings.Join(parts, ", ")
}
