package quality

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"github.com/weir/weir/internal/diag"
)

const everyKey = `{
  "feature": [
    {"name": "kind", "type": "BYTES", "domain": "kinds", "presence": {"minFraction": 1.0, "minCount": "1"}, "valueCount": {"min": "1", "max": "1"},
     "distributionConstraints": {"minDomainMass": 0.9}, "uniqueConstraints": {"max": "5"},
     "skewComparator": {"infinityNorm": {"threshold": 0.01}}, "driftComparator": {"jensenShannonDivergence": {"threshold": 0.2}}},
    {"name": "id", "type": "INT", "intDomain": {"min": "-9223372036854775808", "max": "9007199254740993", "isCategorical": true}},
    {"name": "fare", "type": "FLOAT", "floatDomain": {"min": 0.5, "disallowNan": true}, "notInEnvironment": ["SERVING"]},
    {"name": "paid", "type": "BYTES", "boolDomain": {"trueValue": "Y", "falseValue": "N"}, "inEnvironment": ["AUDIT"]},
    {"name": "at", "type": "BYTES", "timeDomain": {}, "deprecated": true}
  ],
  "stringDomain": [{"name": "kinds", "value": ["${HOME}", "null", "", "007"]}],
  "defaultEnvironment": ["TRAINING", "SERVING"],
  "datasetConstraints": {"minExamplesCount": "2"}
}`

func TestASchemaIsWrittenAsItWasRead(t *testing.T) {
	var want, got any
	must(0, json.Unmarshal([]byte(everyKey), &want))
	must(0, json.Unmarshal(must(must(parseSchema(everyKey)).JSON()), &got))
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v\nwant %v", got, want)
	}
}

func TestBothSpellingsReadAlike(t *testing.T) {
	camel := must(parseSchema(`{"feature": [{"name": "a", "type": "INT", "valueCount": {"min": "2", "max": "2"}, "intDomain": {"max": "1000"}, "deprecated": true}]}`))
	snake := must(parseSchema(`feature: {name: a, type: 2, shape: {dim: [{size: 1}, {size: 2}]}, int_domain: {max: 1e3}, lifecycle_stage: PLANNED}`))
	if !reflect.DeepEqual(camel, snake) {
		t.Errorf("%s\n%s", must(camel.JSON()), must(snake.JSON()))
	}
}

func TestMistakesHavePlaces(t *testing.T) {
	for text, want := range map[string]string{
		"feature:\n- {name: a, presenze: {}}":                                 `s.yaml:2:13: a feature has no key "presenze"; did you mean "presence"?`,
		"feature:\n- {name: a, type: STRING}":                                 `s.yaml:2:19: type must be one of BYTES, INT, FLOAT, STRUCT, not "STRING"`,
		"feature:\n- {name: a}\n- {name: a}":                                  `s.yaml:3:3: feature "a" is already on line 2`,
		"feature: [{type: INT}]":                                              "needs a name",
		"feature: [{name: a, presence: {minFraction: 90}}]":                   `minFraction must be a number from 0 to 1, not "90"`,
		"feature: [{name: a, presence: {minCount: 1, min_count: 2}}]":         "other spelling",
		"feature: [{name: a, type: INT, intDomain: {min: 2, max: 1}}]":        "min is 2, which is above max, 1",
		"feature: [{name: a, type: INT, intDomain: {max: 1.5}}]":              "max must be a whole number",
		"feature: [{name: a, type: FLOAT, floatDomain: {min: NaN}}]":          "min must be a number",
		"feature: [{name: a, type: FLOAT, intDomain: {}}]":                    "an intDomain needs the type INT",
		"feature: [{name: a, type: INT, intDomain: {}, boolDomain: {}}]":      "has 2 domains",
		"feature: [{name: a, skewComparator: {infinityNorm: {}}}]":            "needs a threshold",
		"{feature: [{name: a, domain: kind}], stringDomain: [{name: kinds}]}": `no domain "kind"; did you mean "kinds"?`,
		"{feature: [{name: a}], stringDomain: [{value: [x]}]}":                "needs a name of its own",
		"feature: []": "lists no column",
		"[1]":         "must hold keys and values",
	} {
		if _, err := parseSchema(text); !diag.IsBadInput(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestKeysThatAreNotEnforcedAreNamed(t *testing.T) {
	s := must(parseSchema("feature:\n- {name: a, url_domain: {}, annotation: {tag: [x]}, skewComparator: {infinityNorm: {threshold: 0}}}\nsparseFeature: [{name: b}]"))
	r := must(Check(t.Context(), piped(t, "a\n1\n"), s, ""))
	if mentions(t, strings.Join(r.Notes, "\n"), "s.yaml:2:13: Weir does not enforce url_domain", "s.yaml:3:1: Weir does not enforce sparseFeature", "comparators"); len(r.Notes) != 3 {
		t.Error(r.Notes)
	}
}

func TestEnvironments(t *testing.T) {
	undeclared := "feature: [{name: a}, {name: label, notInEnvironment: SERVING}, {name: b, inEnvironment: TRAINING}]"
	for _, c := range [][3]string{
		{everyKey, "", "kind id fare paid"}, {everyKey, "SERVING", "kind id paid"}, {everyKey, "AUDIT", "paid"},
		{undeclared, "SERVING", "a"}, {undeclared, "TRAINING", "a label b"},
	} {
		var names []string
		for _, f := range must(must(parseSchema(c[0])).In(c[1])) {
			names = append(names, f.Name)
		}
		if got := strings.Join(names, " "); got != c[2] {
			t.Errorf("%s has %s, want %s", c[1], got, c[2])
		}
	}
	_, err := must(parseSchema(everyKey)).In("serving")
	mentions(t, err.Error(), `did you mean "SERVING"?`)
}

// FuzzSchema wants whatever loads to come back the same from its JSON, as it must for an agent.
func FuzzSchema(f *testing.F) {
	f.Add(everyKey)
	f.Add("feature: {name: a, type: 3, shape: {}, float_domain: {max: Infinity}}")
	f.Fuzz(func(t *testing.T, text string) {
		s, err := parseSchema(text)
		if err != nil {
			return
		}
		var back Schema
		if err := json.Unmarshal(must(json.Marshal(s)), &back); err != nil || string(must(back.JSON())) != string(must(s.JSON())) {
			t.Fatalf("%v\n%s\n%s", err, must(s.JSON()), must(back.JSON()))
		}
	})
}
