package document

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/weir/weir/internal/diag"
)

// A Parser is a type that is written as one piece of text. Its pointer has the methods.
type Parser interface {
	// ParseScalar reads text, which begins at the given place.
	ParseScalar(text string, at diag.Pos) error
	// DescribeScalar gives the type's name for people, and a pattern for schemas or "".
	DescribeScalar() (name, pattern string)
}

// A Field is one key of a struct, as its tags describe it:
//
//	json:"name"  a required key; json:"name,omitempty" an optional one
//	doc:"…"      one or two sentences for schemas and reference pages
//	enum:"a,b"   the only values
//	min:"0"      the least number or quantity; above:"0" excludes it
//
// The keys of an embedded struct count as the outer struct's own.
type Field struct {
	Key, Doc   string
	Required   bool
	Enum       []string
	Min, Above string
	Type       reflect.Type
	index      []int
	of         reflect.Type // the struct
}

// Fields lists a struct's keys.
func Fields(t reflect.Type) []Field {
	var fields []Field
	for _, f := range reflect.VisibleFields(deref(t)) {
		key, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		if key == "" || key == "-" {
			continue
		}
		field := Field{
			Key: key, Doc: f.Tag.Get("doc"), Required: options != "omitempty",
			Min: f.Tag.Get("min"), Above: f.Tag.Get("above"), Type: f.Type, index: f.Index, of: t,
		}
		if enum := f.Tag.Get("enum"); enum != "" {
			field.Enum = strings.Split(enum, ",")
		}
		fields = append(fields, field)
	}
	return fields
}

// instead hints at what was meant by a value that is not among the key's: one of them, or the same value under another key.
func (f Field) instead(text string) string {
	for _, other := range Fields(f.of) {
		if slices.Contains(other.Enum, text) {
			return fmt.Sprintf("; did you mean %s: %s?", other.Key, text)
		}
	}
	return diag.Suggest(text, f.Enum)
}

func deref(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

// Entries is a mapping whose keys the user chooses, in the order written.
type Entries[T any] []Entry[T]

// An Entry is one key and its value.
type Entry[T any] struct {
	Key   string
	Pos   diag.Pos
	Value T
}

func (Entries[T]) valueType() reflect.Type { return reflect.TypeFor[T]() }

type entries interface{ valueType() reflect.Type }

// A Part is a section that is either written in place or names the file that holds it.
type Part[T any] struct{ Value *T }

func (Part[T]) partType() reflect.Type { return reflect.TypeFor[T]() }

type part interface{ partType() reflect.Type }

// Versioned holds the keys that every file has.
type Versioned struct {
	Schema  string `json:"$schema,omitempty" doc:"Where an editor finds this file's JSON Schema. Weir ignores it."`
	Version int    `json:"version,omitempty" min:"1" doc:"The file format's version: 1, which is assumed when absent."`
}

// currentVersion is the newest file format that this program reads.
const currentVersion = "1"
