package delta

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
)

// A dataType is a name or, if that is empty, one of the nested types.
type dataType struct {
	name string
	nested
}

type nested struct {
	Type     string    `json:"type"`
	Fields   []field   `json:"fields,omitempty"`
	Element  *dataType `json:"elementType,omitempty"`
	HasNulls *bool     `json:"containsNull,omitempty"`
	Key      *dataType `json:"keyType,omitempty"`
	Value    *dataType `json:"valueType,omitempty"`
}

type field struct {
	Name     string                     `json:"name"`
	Type     dataType                   `json:"type"`
	Nullable bool                       `json:"nullable"`
	Metadata map[string]json.RawMessage `json:"metadata"`
}

func (t *dataType) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &t.name)
	}
	return json.Unmarshal(data, &t.nested)
}

func (t dataType) MarshalJSON() ([]byte, error) {
	if t.name != "" {
		return json.Marshal(t.name)
	}
	return json.Marshal(t.nested)
}

// written has the Delta type of each kind that Weir writes, and alsoRead the others that it reads.
var (
	written  = map[batch.Kind]string{batch.Bool: "boolean", batch.Int: "long", batch.Float: "double", batch.String: "string", batch.Bytes: "binary", batch.Time: "timestamp", batch.Date: "date"}
	alsoRead = map[string]batch.Kind{"byte": batch.Int, "short": batch.Int, "integer": batch.Int, "float": batch.Float, "timestamp_ntz": batch.Time}
)

// read returns the type that Weir reads t as. A map is a list of its entries.
func (t *dataType) read() (_ batch.Type, err error) {
	var digits, scale int
	if n, _ := fmt.Sscanf(strings.ReplaceAll(t.name, " ", ""), "decimal(%d,%d)", &digits, &scale); n == 2 && scale >= 0 && scale <= batch.MaxDigits {
		return batch.DecimalOf(scale), nil
	}
	for kind, name := range written {
		if name == t.name {
			return kind.Type(), nil
		}
	}
	switch kind, known := alsoRead[t.name]; {
	case known:
		return kind.Type(), nil
	case t.Type == "array" && t.Element != nil:
		element, err := t.Element.read()
		return batch.ListOf(element), err
	case t.Type == "map" && t.Key != nil && t.Value != nil:
		entry, err := (&dataType{nested: nested{Type: "struct", Fields: []field{{Name: "key", Type: *t.Key}, {Name: "value", Type: *t.Value}}}}).read()
		return batch.ListOf(entry), err
	case t.Type != "struct" || len(t.Fields) == 0:
		return batch.Type{}, lacks("read", "the type "+t.name+t.Type)
	}
	fields, named := make(batch.Schema, len(t.Fields)), map[string]bool{}
	for i := 0; i < len(fields) && err == nil; i++ {
		if fields[i].Name = t.Fields[i].Name; named[fields[i].Name] {
			return batch.Type{}, diag.Errorf(diag.Pos{}, "the Delta log's schema is damaged: it has two columns called %q", fields[i].Name)
		}
		named[fields[i].Name] = true
		fields[i].Type, err = t.Fields[i].Type.read()
	}
	return batch.StructOf(fields), err
}

// typeOf returns the type that Weir writes t as.
func typeOf(t batch.Type) (_ dataType, err error) {
	switch t.Kind {
	case batch.Decimal:
		return dataType{name: fmt.Sprintf("decimal(%d,%d)", batch.MaxDigits, t.Scale)}, nil
	case batch.List:
		element, err := typeOf(*t.Elem)
		return dataType{nested: nested{Type: "array", Element: &element, HasNulls: new(true)}}, err
	case batch.Struct:
		fields := make([]field, len(t.Fields))
		for i, c := range t.Fields {
			fields[i] = field{Name: c.Name, Nullable: true, Metadata: map[string]json.RawMessage{}}
			if fields[i].Type, err = typeOf(c.Type); err != nil {
				return dataType{}, diag.Within(err, diag.Pos{}, fmt.Sprintf("column %q: ", c.Name))
			}
			for _, earlier := range t.Fields[:i] {
				if strings.EqualFold(earlier.Name, c.Name) {
					return dataType{}, diag.Errorf(diag.Pos{}, "Delta Lake cannot tell the columns %q and %q apart; rename one", earlier.Name, c.Name)
				}
			}
		}
		return dataType{nested: nested{Type: "struct", Fields: fields}}, nil
	}
	if written[t.Kind] == "" {
		return dataType{}, diag.Errorf(diag.Pos{}, "Delta Lake has no type %s; CAST it to another, or declare the column's type", t)
	}
	return dataType{name: written[t.Kind]}, nil
}

// unwritable names what keeps Weir's files from having this type, if anything.
func (t *dataType) unwritable() string {
	read, _ := t.read()
	own, _ := typeOf(read)
	switch {
	case t.name != own.name || t.Type != own.Type:
		return "the type " + t.name + t.Type
	case t.Element != nil && (t.HasNulls == nil || !*t.HasNulls):
		return "lists without NULLs"
	case t.Element != nil:
		return t.Element.unwritable()
	}
	for _, f := range t.Fields {
		for key, feature := range map[string]string{"delta.invariants": "invariants", "delta.generationExpression": "generatedColumns", "delta.identity.start": "identityColumns"} {
			if f.Metadata[key] != nil {
				return feature
			}
		}
		if !f.Nullable {
			return "NOT NULL columns"
		} else if why := f.Type.unwritable(); why != "" {
			return why
		}
	}
	return ""
}
