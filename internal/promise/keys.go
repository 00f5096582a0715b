package promise

import (
	"fmt"
	"path"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
)

// Sent lists the keys of JSON that users send, each with its types and values, after a prefix.
// A key that may be left out has a fact that says so, which requiring it would break.
func Sent(prefix string, s *jsonschema.Schema) []string { return keys(prefix+" ", "", s, false) }

// Given is [Sent] for JSON that Weir gives. Here the fact is that a key is always present.
func Given(prefix string, s *jsonschema.Schema) []string { return keys(prefix+" ", "", s, true) }

func keys(prefix, at string, s *jsonschema.Schema, given bool) (facts []string) {
	if s == nil {
		return nil
	}
	add := func(at string, fact any) { facts = append(facts, fmt.Sprintf("%s$%s: %v", prefix, at, fact)) }
	for _, name := range append([]string{s.Type}, s.Types...) {
		if name != "" {
			add(at, name)
		}
	}
	for _, value := range s.Enum {
		add(at, fmt.Sprintf("%q", value))
	}
	if s.Ref != "" {
		add(at, path.Base(s.Ref))
	} else if facts == nil && s.AnyOf == nil && s.Not == nil {
		add(at, "anything")
	}
	for _, one := range s.AnyOf {
		facts = append(facts, keys(prefix, at, one, given)...)
	}
	for key, property := range s.Properties {
		if required := slices.Contains(s.Required, key); given && required {
			add(at+"."+key, "always")
		} else if !given && !required {
			add(at+"."+key, "optional")
		}
		facts = append(facts, keys(prefix, at+"."+key, property, given)...)
	}
	return slices.Concat(facts, keys(prefix, at+"[]", s.Items, given), keys(prefix, at+".*", s.AdditionalProperties, given))
}
