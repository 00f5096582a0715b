package draw

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/table"
	"github.com/weir/weir/internal/vitals"
)

// Schema describes the JSON that Weir gives for a type, with the caller's own schemas for some of the types in it.
// No list is null, and every object may have more keys, which later releases may add.
func Schema(t reflect.Type, own map[reflect.Type]*jsonschema.Schema) (*jsonschema.Schema, error) {
	types := map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[json.RawMessage](): {Type: "object"},
		reflect.TypeFor[document.Node]():   {Types: []string{"object", "array", "string", "number", "boolean"}},
		reflect.TypeFor[vitals.Figure]():   {Types: []string{"null", "number"}},
		reflect.TypeFor[table.Type]():      {Type: "string"},
	}
	maps.Copy(types, own)
	s, err := jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: types})
	settle(s, false)
	return s, err
}

// settle keeps null only for a key that is always there, and holds no list. One that is optional is left out instead.
func settle(s *jsonschema.Schema, nullable bool) {
	if s == nil {
		return
	}
	if i := slices.Index(s.Types, "null"); i >= 0 && (!nullable || slices.Contains(s.Types, "array")) {
		if s.Types = slices.Delete(slices.Clone(s.Types), i, i+1); len(s.Types) == 1 {
			s.Type, s.Types = s.Types[0], nil
		}
	}
	if s.Properties != nil {
		s.AdditionalProperties = nil
	}
	settle(s.Items, false)
	settle(s.AdditionalProperties, false)
	for key, property := range s.Properties {
		settle(property, slices.Contains(s.Required, key))
	}
}
