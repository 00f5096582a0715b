package batch

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"github.com/weir/weir/internal/diag"
)

// MaxDepth is how deeply lists and structs may nest.
const MaxDepth = 64

// ParseType reads a type's name, as Weir or PostgreSQL spells it: integer,
// double precision, decimal(10,2), list(string), struct(a integer, "b c" text).
func ParseType(text string) (Type, error) { return parseType(text, 0) }

func parseType(text string, depth int) (Type, error) {
	if depth > MaxDepth {
		return Type{}, fmt.Errorf("a type may nest at most %d deep", MaxDepth)
	}
	name, rest, parameterized := strings.Cut(strings.TrimSpace(text), "(")
	name = strings.Join(strings.Fields(strings.ToLower(name)), " ")
	inside, closed := strings.CutSuffix(rest, ")")
	if parameterized && !closed {
		return Type{}, fmt.Errorf("type %q lacks its closing bracket", text)
	}
	switch name {
	case "decimal", "numeric":
		return parseDecimalType(inside)
	case "list":
		elem, err := parseType(inside, depth+1)
		return ListOf(elem), err
	case "struct":
		return parseStructType(inside, depth+1)
	}
	kind, ok := kindNamed(name)
	if !ok {
		return Type{}, fmt.Errorf("no type %q%s", name, diag.Suggest(name, kindNames[1:]))
	}
	return kind.Type(), nil
}

func kindNamed(name string) (Kind, bool) {
	switch name {
	case "boolean", "bool":
		return Bool, true
	case "integer", "int", "bigint", "smallint", "int2", "int4", "int8":
		return Int, true
	case "float", "double", "double precision", "real", "float4", "float8":
		return Float, true
	case "string", "text", "varchar", "char", "character", "character varying":
		return String, true
	case "bytes", "bytea", "blob":
		return Bytes, true
	case "time", "timestamp", "timestamptz", "timestamp with time zone", "timestamp without time zone":
		return Time, true
	case "date":
		return Date, true
	case "interval":
		return Interval, true
	}
	return Null, false
}

// defaultScale is the scale of a decimal declared without one.
const defaultScale = 9

func parseDecimalType(parameters string) (Type, error) {
	if strings.TrimSpace(parameters) == "" {
		return DecimalOf(defaultScale), nil
	}
	first, second, scaled := strings.Cut(parameters, ",")
	precision, err := strconv.Atoi(strings.TrimSpace(first))
	scale := 0
	if err == nil && scaled {
		scale, err = strconv.Atoi(strings.TrimSpace(second))
	}
	if err != nil || precision < 1 || precision > MaxDigits || scale < 0 || scale > precision {
		return Type{}, fmt.Errorf("decimal(%s) needs 1 to %d digits, then how many of them follow the point, as in decimal(10,2)", parameters, MaxDigits)
	}
	return DecimalOf(scale), nil
}

func parseStructType(text string, depth int) (Type, error) {
	var fields Schema
	start, open, quoted := 0, 0, false
	for i, c := range text + "," {
		switch {
		case c == '"' || quoted:
			quoted = quoted != (c == '"')
		case c == '(':
			open++
		case c == ')':
			open--
		case c == ',' && open == 0:
			name, spelling := cutField(strings.TrimSpace(text[start:i]))
			t, err := parseType(spelling, depth)
			if err != nil {
				return Type{}, fmt.Errorf("field %q: %w", name, err)
			}
			if fields.Index(name) >= 0 {
				return Type{}, fmt.Errorf("field %q appears twice", name)
			}
			fields, start = append(fields, Column{Name: name, Type: t}), i+1
		}
	}
	if quoted {
		return Type{}, fmt.Errorf("a name in struct(%s) lacks its closing quote", text)
	} else if open != 0 {
		return Type{}, fmt.Errorf("the brackets in struct(%s) do not match", text)
	}
	return StructOf(fields), nil
}

// quoteField puts a field's name in double quotes if it would not be read back without.
func quoteField(name string) string {
	if name == "" || strings.ContainsAny(name, `",()`) || strings.ContainsFunc(name, unicode.IsSpace) {
		return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
	}
	return name
}

// cutField splits a struct's field into its name, without any quotes, and its type.
func cutField(text string) (name, spelling string) {
	spelling, quoted := strings.CutPrefix(text, `"`)
	if !quoted {
		name, spelling, _ = strings.Cut(text, " ")
		return name, spelling
	}
	var parts []string
	for quoted {
		name, spelling, _ = strings.Cut(spelling, `"`)
		parts = append(parts, name)
		spelling, quoted = strings.CutPrefix(spelling, `"`)
	}
	return strings.Join(parts, `"`), spelling
}
