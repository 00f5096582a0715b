package batch

import (
	"fmt"
	"math"
	"strings"
	"testing"
)

// Saved state is filed by key group, so a change to these hashes loses it.
func TestTextJSONAndHash(t *testing.T) {
	for _, c := range []struct {
		of         string
		value      any
		text, json string
		hash       uint64
	}{
		{"integer", nil, "", "null", 0xd98b759d7214b2bc},
		{"boolean", true, "true", "true", 0x6b5ccc2e76e2c545},
		{"integer", -42, "-42", "-42", 0x649aee0197910b11},
		{"float", 3.0, "3.0", "3.0", 0x38417ed733533e76},
		{"float", 1e16, "1e+16", "1e+16", 0x1d46b18cc528057b},
		{"float", math.NaN(), "NaN", `"NaN"`, 0x5a49a6ae96bc63e6},
		{"float", math.Inf(-1), "-Infinity", `"-Infinity"`, 0x2fc01907f2739fa4},
		{"decimal(9,3)", Int128Of(-50), "-0.050", "-0.050", 0xa63ff3f899386cb4},
		{"string", "é\"\n\t", "é\"\n\t", `"é\"\n\u0009"`, 0x47b09ddd0176f16c},
		{"bytes", "\x00\xff", `\x00ff`, `"\\x00ff"`, 0x18247bee97bc6905},
		{"time", Day + Second/2, "1970-01-02T00:00:00.5Z", `"1970-01-02T00:00:00.5Z"`, 0xcaa2ab791fcda05a},
		{"date", -Day, "1969-12-31", `"1969-12-31"`, 0x246c3c0c165a29f},
		{"interval", -26*Hour - Second/2, "-26:00:00.5", `"-26:00:00.5"`, 0x30c1e54f0f2edf76},
		{"list(integer)", []any{1, nil}, "[1,null]", "[1,null]", 0x9679040e7fecca4c},
		{"struct(a text, b int)", []any{"x", 2}, `{"a":"x","b":2}`, `{"a":"x","b":2}`, 0x81a355b06c81bd66},
	} {
		of, err := ParseType(c.of)
		if err != nil {
			t.Fatal(err)
		}
		b := New([]Type{of})
		b.AppendValues(c.value)
		if text, json := string(b.Columns[0].AppendText(nil, 0)), string(b.Columns[0].AppendJSON(nil, 0)); text != c.text || json != c.json {
			t.Errorf("%s %v prints as %s and %s, want %s and %s", c.of, c.value, text, json, c.text, c.json)
		}
		if hash := Hash(nil, b)[0]; hash != c.hash {
			t.Errorf("%s hashes to %#x, want %#x", c.of, hash, c.hash)
		}
	}
}

func TestParseType(t *testing.T) {
	deep := strings.Repeat("list(", 70) + "int" + strings.Repeat(")", 70)
	for text, want := range map[string]string{
		" Double  Precision ":   "float",
		"varchar(20)":           "string",
		"numeric":               "decimal(38,9)",
		"integr":                `no type "integr"; did you mean "integer"?`,
		"list(int":              `type "list(int" lacks its closing bracket`,
		"struct(a int, a text)": `field "a" appears twice`,
		"decimal(2,3)":          "decimal(2,3) needs 1 to 38 digits, then how many of them follow the point, as in decimal(10,2)",
		deep:                    "a type may nest at most 64 deep",
	} {
		parsed, err := ParseType(text)
		if err == nil && parsed.String() != want || err != nil && fmt.Sprint(err) != want {
			t.Errorf("%q gives %v, %v; want %s", text, parsed.Kind, err, want)
		}
	}
}

func TestParseDecimalLosesNoDigit(t *testing.T) {
	for _, text := range []string{"", ".", "-", "+-1", "1.234", "1.2.3", "1x1", "1e2", strings.Repeat("9", 37)} {
		if x, ok := ParseDecimal(text, 2); ok {
			t.Errorf("%q reads as %v", text, x.Big())
		}
	}
}

func TestFindForgivesRetypingUnlessAmbiguous(t *testing.T) {
	schema := Schema{{Name: "Ship Name"}, {Name: "id"}, {Name: "ID"}}
	for name, want := range map[string]int{"ship_name": 0, "id": 1, "ID": 2, "Id": -1, "ship": -1} {
		if got := schema.Find(name); got != want {
			t.Errorf("%q is column %d, want %d", name, got, want)
		}
	}
}
