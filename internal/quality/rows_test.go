package quality

import (
	"testing"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/connector"
)

// Whether its column is read as text or as what it looks like, a row is bad exactly if a check of it alone fails.
func TestARowIsJudgedAsACheckWould(t *testing.T) {
	for _, feature := range []string{
		"type: INT", "type: FLOAT", "type: INT, presence: {minFraction: 1}", "type: BYTES, presence: {minFraction: 1}", "type: STRUCT",
		"type: INT, intDomain: {min: 0, max: 9007199254740992}", "type: FLOAT, floatDomain: {min: 0, max: 2.5}",
		"type: FLOAT, floatDomain: {disallowNan: true}", "type: FLOAT, floatDomain: {disallowInf: true}",
		"type: BYTES, stringDomain: {value: [x, '1']}", "type: BYTES, boolDomain: {}", "type: INT, boolDomain: {}", "type: FLOAT, boolDomain: {}", "type: BYTES, timeDomain: {}",
	} {
		schema := must(parseSchema("feature: [{name: k}, {name: v, " + feature + "}]"))
		for _, value := range []string{"", "NA", "1", "-1", "2.0", "2.5", "3.5", "9007199254740993", "NaN", "inf", "x", "y", "true", "2024-02-29", "2023-02-29"} {
			data := "k,v\nk," + value + "\n"
			want := must(Check(t.Context(), piped(t, data), schema, "")).Errors > 0
			judge := func(columns batch.Schema, rows *batch.Batch) {
				var reasons []string
				must(schema.Inspect("", columns)).Judge(rows, func(_ int, reason string) { reasons = append(reasons, reason) })
				if (reasons != nil) != want {
					t.Errorf("%s: %q as %s gave %q, and a check fails: %v", feature, value, columns[1].Type, reasons, want)
				}
			}
			if err := piped(t, data).Open(func(source connector.Source) error {
				return connector.Each(t.Context(), source, connector.Request{Columns: []int{0, 1}}, func(rows, _ *batch.Batch) error {
					judge(source.Schema(), rows)
					return nil
				})
			}); err != nil {
				t.Fatal(err)
			}
			if text := batch.String.Type(); value != "" {
				rows := batch.New([]batch.Type{text, text})
				rows.AppendValues("k", value)
				judge(batch.Schema{{Name: "k", Type: text}, {Name: "v", Type: text}}, rows)
			}
		}
	}
}

func TestARowsListIsJudgedItemByItem(t *testing.T) {
	schema := must(parseSchema("feature: [{name: v, type: INT, valueCount: {min: 1, max: 2}, intDomain: {max: 9}}]"))
	columns := batch.Schema{{Name: "v", Type: batch.ListOf(batch.Int.Type())}}
	rows, got := batch.New(columns.Types()), make([]string, 5)
	for _, list := range []any{[]any{1, nil}, nil, []any{}, []any{1, 10}, []any{1, 2, 3}} {
		rows.AppendValues(list)
	}
	must(schema.Inspect("", columns)).Judge(rows, func(row int, reason string) { got[row] = reason })
	if want := [...]string{"", "", "v has a list of 0, which is outside its valueCount", "v has 10, which is above its range", "v has a list of 3, which is outside its valueCount"}; [5]string(got) != want {
		t.Errorf("got %q", got)
	}
}
