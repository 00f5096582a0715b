package file_test

import (
	"strings"
	"testing"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/connector/file"
)

func TestJSONFramings(t *testing.T) {
	first, second := `{"id": 1, "at": "2024-01-31T10:00:00Z", "pos": {"x": 1}, "tags": ["a", "]}"]}`, `{"pos":{"y":true,"x":2.5},"id":2,"tags":[],"zip":"007"}`
	for name, content := range map[string]string{
		"lines":    first + "\r\n\r\n" + second,
		"array":    "[" + first + "," + second + "]",
		"indented": strings.ReplaceAll(first+"\n"+second+"\n", "{", "{\n  "),
		"both":     "\n[\n" + strings.ReplaceAll(first+",\n"+second, "{", "{\n  ") + "\n]\n",
	} {
		schema, rows := load(t, file.Input{Path: write(t, name, content)})
		expect(t, schema.String(), "id integer, at time, pos struct(x float, y boolean), tags list(string), zip string")
		expect(t, show(rows), `1 "2024-01-31T10:00:00Z" {"x":1.0,"y":null} ["a","]}"] null`+"\n"+`2 null {"x":2.5,"y":true} [] "007"`+"\n")
	}
}

func TestMixedJSONValuesStayText(t *testing.T) {
	schema, rows := load(t, file.Input{Path: write(t, "in.jsonl", `{"a":[1],"b":{},"c":"42"}`+"\n"+`{"a":"x","b":null,"c":"43"}`)})
	expect(t, schema.String(), "a string, b string, c string")
	expect(t, show(rows), `"[1]" "{}" "42"`+"\n"+`"x" null "43"`+"\n")
}

func TestJSONAsPythonWritesIt(t *testing.T) {
	schema, rows := load(t, file.Input{Path: write(t, "in.jsonl", `{"s": "a", "x": 1.5}
{"s": "Zo\u00eb", "x": NaN}
{"s": "\"Infinity\"", "x": -Infinity}
{"s": "NaN", "x": Infinity}`)})
	expect(t, schema.String(), "s string, x float")
	expect(t, show(rows), `"a" 1.5
"Zoë" "NaN"
"\"Infinity\"" "-Infinity"
"NaN" "Infinity"
`)
}

func TestJSONMistakes(t *testing.T) {
	const good = `{"a":1}` + "\n" + `{"a":2}` + "\n"
	for content, want := range map[string]string{
		"":                                  "in.json: the input is empty",
		"[]":                                "in.json: the input is empty",
		"[\n1, 2]":                          `in.json:2: the row "1" is not a JSON object`,
		`[{"a":1},{"a":2}`:                  "the JSON array lacks its closing bracket",
		good + `{"a":3`:                     "in.json:3: the row `{\"a\":3` is not valid JSON",
		good + `{"a":3} x`:                  "in.json:3: the row `{\"a\":3} x` is not valid JSON",
		good + `{"a":"x"}`:                  `in.json:3: column "a": "x" is not an integer`,
		good + `{"a":3,"a":4}`:              `in.json:3: the key "a" appears twice`,
		`{"a":"\q"}`:                        "is not valid JSON",
		`{"a":` + strings.Repeat("[", 1000): "in.json:1: the row nests deeper than the limit of 64 levels",
	} {
		_, _, err := tryLoad(file.Input{Path: write(t, "in.json", content)})
		expectMistake(t, err, want)
	}
}

func TestALateKeyIsNotLost(t *testing.T) {
	in := file.Input{Path: write(t, "in.jsonl.gz", gzipped(strings.Repeat(`{"a":1,"b":2}`+"\n", 100_000)+`{"a":3,"late":4}`))}
	_, _, err := tryLoad(in)
	expectMistake(t, err, `in.jsonl.gz:100001: the key "late" is not in the rows that the columns were inferred from; declare it`)

	rows, _, err := drain(open(t, in), connector.Request{Columns: []int{0}})
	expect(t, err, nil)
	expect(t, rows.Rows, 100_001)

	in.Columns = batch.Schema{{Name: "late", Type: batch.Int.Type()}}
	_, rows = load(t, in)
	expect(t, show(rows.Slice(99_999, 100_001)), "1 2 null\n3 null 4\n")
}

func TestALongArrayOnOneLine(t *testing.T) {
	_, rows := load(t, file.Input{Path: write(t, "in.json", "["+strings.Repeat(`{"a":"},{"},`, 200_000)+`{"a":"z"}]`)})
	expect(t, rows.Rows, 200_001)
	expect(t, show(rows.Slice(199_999, 200_001)), "\"},{\"\n\"z\"\n")
}
