// Package quality says what rows should look like, and how some rows differ from that or from others. Schemas and
// anomalies have the JSON shape and the codes of TensorFlow Data Validation (TFDV). Begin with [Infer], [Check]
// and [Drift], which each read a source once, in bounded memory.
package quality

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/weir/weir/internal/diag"
)

// A Schema says what columns there should be. It marshals as TFDV's does, and unmarshals as [DecodeSchema] would.
type Schema struct {
	Features            []Feature           `json:"feature"`
	StringDomains       []StringDomain      `json:"stringDomain,omitempty"`
	IntDomains          []IntDomain         `json:"intDomain,omitempty"`
	FloatDomains        []FloatDomain       `json:"floatDomain,omitempty"`
	DefaultEnvironments []string            `json:"defaultEnvironment,omitempty"`
	Dataset             *DatasetConstraints `json:"datasetConstraints,omitempty"`
	// Warnings name the keys of TFDV's that its file has and Weir does not enforce. Whoever loads a schema shows them.
	Warnings []string `json:"-"`
}

// A Type is a feature's. An INT may stand where a FLOAT is expected. Booleans and times are BYTES with a domain.
type Type string

// The types. A feature with none may hold anything.
const (
	Bytes  Type = "BYTES"
	Int    Type = "INT"
	Float  Type = "FLOAT"
	Struct Type = "STRUCT"
)

// A Feature is a column. It has one domain at most, and Domain names one of the schema's.
type Feature struct {
	Name         string        `json:"name"`
	Type         Type          `json:"type,omitempty"`
	Presence     *Presence     `json:"presence,omitempty"`
	ValueCount   *Bounds       `json:"valueCount,omitempty"`
	Domain       string        `json:"domain,omitempty"`
	StringDomain *StringDomain `json:"stringDomain,omitempty"`
	IntDomain    *IntDomain    `json:"intDomain,omitempty"`
	FloatDomain  *FloatDomain  `json:"floatDomain,omitempty"`
	BoolDomain   *BoolDomain   `json:"boolDomain,omitempty"`
	TimeDomain   *struct{}     `json:"timeDomain,omitempty"`
	Distribution *Distribution `json:"distributionConstraints,omitempty"`
	Unique       *Bounds       `json:"uniqueConstraints,omitempty"`
	Skew         *Comparator   `json:"skewComparator,omitempty"`
	Drift        *Comparator   `json:"driftComparator,omitempty"`

	InEnvironments    []string `json:"inEnvironment,omitempty"`
	NotInEnvironments []string `json:"notInEnvironment,omitempty"`
	// Deprecated marks a column that may be there or not, and is not checked.
	Deprecated bool `json:"deprecated,omitempty"`
}

// Presence says how many rows must have a value: a share of them, and a number.
type Presence struct {
	MinFraction float64 `json:"minFraction,omitempty"`
	MinCount    int64   `json:"minCount,omitempty,string"`
}

// Bounds are inclusive. A nil one is open.
type Bounds struct {
	Min *int64 `json:"min,omitempty,string"`
	Max *int64 `json:"max,omitempty,string"`
}

// Holds reports whether x is within the bounds.
func (b Bounds) Holds(x int64) bool {
	return (b.Min == nil || x >= *b.Min) && (b.Max == nil || x <= *b.Max)
}

// A StringDomain lists the values that text may have.
type StringDomain struct {
	Name   string   `json:"name,omitempty"`
	Values []string `json:"value,omitempty"`
}

// An IntDomain is a range of integers. Those of a categorical one are compared as labels.
type IntDomain struct {
	Name string `json:"name,omitempty"`
	Bounds
	Categorical bool `json:"isCategorical,omitempty"`
}

// A FloatDomain is an inclusive range of numbers. A nil bound is open.
type FloatDomain struct {
	Name        string   `json:"name,omitempty"`
	Min         *float64 `json:"min,omitempty"`
	Max         *float64 `json:"max,omitempty"`
	DisallowNaN bool     `json:"disallowNan,omitempty"`
	DisallowInf bool     `json:"disallowInf,omitempty"`
	Categorical bool     `json:"isCategorical,omitempty"`
}

// A BoolDomain holds 0 and 1 if its feature is a number, and otherwise its two words, in any case.
type BoolDomain struct {
	True  string `json:"trueValue,omitempty"`
	False string `json:"falseValue,omitempty"`
}

// A Distribution lets some values lie outside a string domain.
type Distribution struct {
	// MinDomainMass is the share of the values that must be in it.
	MinDomainMass float64 `json:"minDomainMass"`
}

// A Comparator has the distances that two inputs may not exceed.
type Comparator struct {
	LInfinity     *Threshold `json:"infinityNorm,omitempty"`
	JensenShannon *Threshold `json:"jensenShannonDivergence,omitempty"`
}

// A Threshold is the greatest distance that passes.
type Threshold struct {
	Threshold float64 `json:"threshold"`
}

// DatasetConstraints bound the number of rows.
type DatasetConstraints struct {
	MinRows *int64 `json:"minExamplesCount,omitempty,string"`
	MaxRows *int64 `json:"maxExamplesCount,omitempty,string"`
}

// Required reports whether every row must have a value.
func (f *Feature) Required() bool { return f.Presence != nil && f.Presence.MinFraction >= 1 }

// Expected reports whether it is a fault for the column to be absent altogether.
func (f *Feature) Expected() bool {
	return f.Presence != nil && (f.Presence.MinFraction > 0 || f.Presence.MinCount > 0)
}

// Environments lists those that the schema names.
func (s *Schema) Environments() []string {
	all := slices.Clone(s.DefaultEnvironments)
	for _, f := range s.Features {
		all = slices.Concat(all, f.InEnvironments, f.NotInEnvironments)
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// In returns the features to check in an environment, or in any if that is empty. Each has its domain in itself,
// even one that the schema's file gave by name. They share memory with the schema.
func (s *Schema) In(environment string) ([]Feature, error) {
	if known := s.Environments(); environment != "" && len(known) == 0 {
		return nil, diag.Errorf(diag.Pos{}, `the schema has no environment %q, nor any other; give a feature "notInEnvironment": [%[1]q], or infer the schema with --label`, environment)
	} else if environment != "" && !slices.Contains(known, environment) {
		return nil, diag.Errorf(diag.Pos{}, "the schema has no environment %q%s", environment, diag.Suggest(environment, known))
	}
	var all []Feature
	for _, f := range s.Features {
		if !f.Deprecated && s.places(&f, environment) {
			s.resolve(&f)
			all = append(all, f)
		}
	}
	return all, nil
}

// places reports whether a feature is in an environment. Unlike TFDV, it takes a schema that lists no default
// environments to mean all, since the other reading leaves no feature anywhere.
func (s *Schema) places(f *Feature, environment string) bool {
	switch {
	case environment == "" || slices.Contains(f.InEnvironments, environment):
		return true
	case slices.Contains(f.NotInEnvironments, environment):
		return false
	case len(s.DefaultEnvironments) == 0:
		return len(f.InEnvironments) == 0
	}
	return slices.Contains(s.DefaultEnvironments, environment)
}

// resolve puts the domain that a feature names into it, and reports whether there is one.
func (s *Schema) resolve(f *Feature) bool {
	if f.Domain == "" {
		return true
	} else if i := slices.IndexFunc(s.StringDomains, func(d StringDomain) bool { return d.Name == f.Domain }); i >= 0 {
		f.StringDomain = &s.StringDomains[i]
	} else if i := slices.IndexFunc(s.IntDomains, func(d IntDomain) bool { return d.Name == f.Domain }); i >= 0 {
		f.IntDomain = &s.IntDomains[i]
	} else if i := slices.IndexFunc(s.FloatDomains, func(d FloatDomain) bool { return d.Name == f.Domain }); i >= 0 {
		f.FloatDomain = &s.FloatDomains[i]
	} else {
		return false
	}
	return true
}

// Words returns what stands for true and for false in text.
func (d *BoolDomain) Words() (yes, no string) {
	return cmp.Or(d.True, "true"), cmp.Or(d.False, "false")
}

// SchemaStart is how the text of every [Schema.JSON] begins.
const SchemaStart = "{\n  \"feature\": ["

// JSON returns the schema as a file to edit.
func (s *Schema) JSON() ([]byte, error) { return indented(s) }

// indented leaves < and & as they are, and spells out the characters that cannot be seen or that drive a terminal.
func indented(value any) ([]byte, error) {
	var plain strings.Builder
	e := json.NewEncoder(&plain)
	e.SetEscapeHTML(false)
	e.SetIndent("", "  ")
	err := e.Encode(value)
	var out []byte
	for _, r := range plain.String() {
		if r >= 0x7f && r <= 0xffff && !strconv.IsPrint(r) {
			out = fmt.Appendf(out, `\u%04x`, r)
		} else {
			out = append(out, string(r)...)
		}
	}
	return out, err
}
