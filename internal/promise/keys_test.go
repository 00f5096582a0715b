package promise

import (
	"slices"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
)

func TestKeysHaveAFactForEachTypeAndValue(t *testing.T) {
	s := &jsonschema.Schema{Type: "object", Required: []string{"by"}, Properties: map[string]*jsonschema.Schema{
		"by":   {AnyOf: []*jsonschema.Schema{{Type: "string"}, {Type: "array", Items: &jsonschema.Schema{Ref: "#/Key"}}}},
		"kind": {Type: "string", Enum: []any{"left"}},
	}}
	both := []string{"x $: object", "x $.by: string", "x $.by: array", "x $.by[]: Key", "x $.kind: string", `x $.kind: "left"`}
	for own, got := range map[string][]string{"x $.kind: optional": Sent("x", s), "x $.by: always": Given("x", s)} {
		if want := set(append(both, own)); !slices.Equal(set(got), want) {
			t.Errorf("got %q, want %q", set(got), want)
		}
	}
}
