package jsonl

import (
	"strings"

	"github.com/valyala/fastjson"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/format/cell"
)

// mostFields is how many keys a nested object may have and still be a struct. One with
// more is a map from data to data, and is kept as JSON text.
const mostFields = 1000

// A shape gathers evidence about the values at one path.
type shape struct {
	survey                   cell.Survey
	strings, literals, lists bool // what was seen; a literal is a number or boolean
	objects                  bool
	element                  *shape
	keys                     []string
	fields                   map[string]*shape
	scratch                  []byte
}

// add considers a value. It stops collecting an object's keys once there are more than most.
func (s *shape) add(value *fastjson.Value, most int) {
	switch value.Type() {
	case fastjson.TypeNull:
	case fastjson.TypeString:
		s.strings = true
		s.survey.Add(value.GetStringBytes())
	case fastjson.TypeArray:
		if s.lists = true; s.element == nil {
			s.element = &shape{}
		}
		for _, item := range value.GetArray() {
			s.element.add(item, mostFields)
		}
	case fastjson.TypeObject:
		s.objects = true
		value.GetObject().Visit(func(key []byte, item *fastjson.Value) {
			if len(s.keys) <= most {
				s.field(key).add(item, mostFields)
			}
		})
	default:
		s.literals, s.scratch = true, value.MarshalTo(s.scratch[:0])
		s.survey.Add(s.scratch)
	}
}

func (s *shape) field(key []byte) *shape {
	field := s.fields[string(key)]
	if field == nil {
		if field = (&shape{}); s.fields == nil {
			s.fields = map[string]*shape{}
		}
		s.keys, s.fields[string(key)] = append(s.keys, string(key)), field
	}
	return field
}

// typ gives String to values of mixed kinds, which are then kept as JSON text.
func (s *shape) typ() batch.Type {
	scalars := s.strings || s.literals
	switch {
	case s.lists && !s.objects && !scalars:
		return batch.ListOf(s.element.typ())
	case s.objects && !s.lists && !scalars && len(s.keys) > 0 && len(s.keys) <= mostFields:
		return batch.StructOf(s.schema())
	case s.lists || s.objects:
		return batch.String.Type()
	}
	t := s.survey.Type(cell.Point)
	if s.strings && !s.literals && !t.Temporal() {
		return batch.String.Type() // "42" was put in quotes on purpose
	}
	return t
}

func (s *shape) schema() batch.Schema {
	schema := make(batch.Schema, len(s.keys))
	for i, key := range s.keys {
		schema[i] = batch.Column{Name: strings.ToValidUTF8(key, "\ufffd"), Type: s.fields[key].typ()}
	}
	return schema
}
