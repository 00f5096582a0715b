package quality

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/weir/weir/internal/diag"
)

func TestEachFaultHasItsCode(t *testing.T) {
	for _, c := range []struct{ feature, values, want, says string }{
		{"type: INT", "1 2.0 007 NA -9223372036854775808", "", ""},
		{"type: INT", "1 2 2.5 3", "UNEXPECTED_DATA_TYPE", `INT but got FLOAT: 1 of 4 values is not an integer; it is "2.5", at stdin:4.`},
		{"type: INT", "1 9223372036854775808", "UNEXPECTED_DATA_TYPE", "stdin:3"},
		{"type: FLOAT", "1 2 NaN", "", ""},
		{"type: FLOAT", "1.5 2 3 ten", "UNEXPECTED_DATA_TYPE", "FLOAT but got BYTES"},
		{"type: BYTES", "007 12", "", ""},
		{"type: BYTES, stringDomain: {value: ['1', x]}", "1 1", "", ""},
		{"type: BYTES, stringDomain: {value: [x]}", "1.5 2", "ENUM_TYPE_UNEXPECTED_STRING_VALUES UNEXPECTED_DATA_TYPE", "numbers"},
		{"type: BYTES, stringDomain: {value: [x]}", "x y NA NA", "ENUM_TYPE_UNEXPECTED_STRING_VALUES", `3 of 4 values: "NA" (2), "y" (1). The first is at stdin:3.`},
		{"type: BYTES, stringDomain: {value: [x]}, distributionConstraints: {minDomainMass: 0.75}", "x x x y", "", ""},
		{"type: BYTES, stringDomain: {value: [x]}, distributionConstraints: {minDomainMass: 0.76}", "x x x y", "ENUM_TYPE_UNEXPECTED_STRING_VALUES", ""},
		{"type: INT, intDomain: {min: 0, max: 9007199254740992}", "0 9007199254740992", "", ""},
		{"type: INT, intDomain: {min: 0, max: 9007199254740992}", "-1 9007199254740993", "INT_TYPE_BIG_INT INT_TYPE_SMALL_INT", `below 0; it is "-1"`},
		{"type: FLOAT, floatDomain: {min: 0, max: 0.3}", "0.3 -0.0 NaN", "", ""},
		{"type: FLOAT, floatDomain: {min: 0, max: 0.3}", "0.31 -inf", "FLOAT_TYPE_BIG_FLOAT FLOAT_TYPE_SMALL_FLOAT", "above 0.3"},
		{"type: FLOAT, floatDomain: {disallowNan: true, disallowInf: true}", "1 NaN inf", "FLOAT_TYPE_HAS_INF FLOAT_TYPE_HAS_NAN", ""},
		{"type: BYTES, boolDomain: {}", "true FALSE NA maybe", "BOOL_TYPE_UNEXPECTED_STRING", `1 of 4 values is neither "true" nor "false"`},
		{"type: INT, boolDomain: {}", "0 1 2 -1", "BOOL_TYPE_BIG_INT BOOL_TYPE_SMALL_INT", ""},
		{"type: FLOAT, boolDomain: {}", "0 1.0 0.5", "BOOL_TYPE_UNEXPECTED_FLOAT", ""},
		{"type: BYTES, timeDomain: {}", "2024-02-29 01/02/2024 2023-02-29", "UNEXPECTED_DATA_TYPE", `it is "2023-02-29"`},
		{"type: INT, presence: {minFraction: 0.5}", "1 2 NA _", "", ""},
		{"type: INT, presence: {minFraction: 1, minCount: 3}", "1 2 NA _", "FEATURE_TYPE_LOW_FRACTION_PRESENT FEATURE_TYPE_LOW_NUMBER_PRESENT", "missing in 2 of 4 rows"},
		{"type: BYTES, presence: {minFraction: 1}", "NA None", "", ""},
		{"type: FLOAT, uniqueConstraints: {min: 3}", "1 1.0 2", "FEATURE_TYPE_LOW_UNIQUE", "2 distinct"},
		{"type: BYTES, uniqueConstraints: {max: 1}", "a b", "FEATURE_TYPE_HIGH_UNIQUE", ""},
		{"type: STRUCT", "a", "UNEXPECTED_DATA_TYPE", ""},
		{"type: INT, deprecated: true", "a", "", ""},
	} {
		values := strings.Fields(c.values)
		data := lines("k,v", len(values), func(i int) any { return "k," + strings.Trim(values[i], "_") })
		r := must(Check(t.Context(), piped(t, data), must(parseSchema("feature: [{name: k}, {name: v, "+c.feature+"}]")), ""))
		if got := strings.ReplaceAll(codes(r), "v:", ""); got != c.want || (r.Errors > 0) != (c.want != "") {
			t.Errorf("%s on %s: got %q, want %q", c.feature, c.values, got, c.want)
		}
		mentions(t, descriptions(r), c.says)
	}
}

func TestNumbersForTextAreOnlyAWarning(t *testing.T) {
	r := must(Check(t.Context(), piped(t, "zip\n12345\n"), must(parseSchema("feature: {name: zip, type: bytes, presence: {minCount: 1}}")), ""))
	if codes(r) != "zip:UNEXPECTED_DATA_TYPE" || r.Errors != 0 {
		t.Error(codes(r), r.Errors)
	}
}

func TestColumnsAndRows(t *testing.T) {
	s := must(parseSchema(`{datasetConstraints: {maxExamplesCount: 2}, feature: [{name: speed, type: INT, presence: {minCount: 1}},
		{name: spare, type: BYTES}, {name: label, presence: {minFraction: 1}, notInEnvironment: [SERVING]}]}`))
	for _, c := range []struct {
		data, environment, want string
		errors                  int
	}{
		{"label,speed\nx,1\n", "", "", 0},
		{"label,speed,spare\nx,1,12345\n", "", "", 0},
		{"label,sped\nx,1\n", "", "sped:SCHEMA_NEW_COLUMN speed:SCHEMA_MISSING_COLUMN", 2},
		{"speed\n1\n", "", "label:SCHEMA_MISSING_COLUMN", 1},
		{"speed\n1\n", "SERVING", "", 0},
		{"label,speed\n,1\n", "SERVING", "", 0},
		{"label,speed\nx,1\n", "SERVING", "label:SCHEMA_NEW_COLUMN", 1},
		{"label,speed\n", "", ":DATASET_LOW_NUM_EXAMPLES", 1},
		{"speed\n1\n2\n3\n", "SERVING", ":DATASET_HIGH_NUM_EXAMPLES", 1},
		{"label,speed\nx,1\nx,1,1\nx,no\n", "", ":CUSTOM_VALIDATION speed:UNEXPECTED_DATA_TYPE", 2},
	} {
		if r := must(Check(t.Context(), piped(t, c.data), s, c.environment)); codes(r) != c.want || r.Errors != c.errors {
			t.Errorf("%q: got %d errors, %q; want %q", c.data, r.Errors, codes(r), c.want)
		}
	}
}

func TestFaultsDeepInAnInputHaveTheirLines(t *testing.T) {
	const rows = 60_000
	padding := strings.Repeat("p", 40)
	data := lines("id,size,late,pad", rows, func(i int) any {
		switch i {
		case rows - 9:
			return "1,2,3,4,5"
		case rows - 8:
			return "7,2.5,0.5,\"two\nlines\""
		case rows - 5:
			return "oops,1,2," + padding
		}
		return fmt.Sprintf("%d,%d,,%s", i, i%7, padding)
	})
	s := must(Infer(t.Context(), piped(t, data), nil))
	if got := fmt.Sprint(s.Features[0].Type, " ", s.Features[1].Type, " ", s.Features[2].Type); got != "INT FLOAT FLOAT" {
		t.Error(got)
	}
	stray, broken := fmt.Sprintf(`"oops", at stdin:%d.`, rows-2), fmt.Sprintf("stdin:%d:", rows-7)
	mentions(t, strings.Join(s.Warnings, "\n"), stray, broken)
	r := must(Check(t.Context(), piped(t, data), s, ""))
	if mentions(t, descriptions(r), stray, broken); codes(r) != ":CUSTOM_VALIDATION id:UNEXPECTED_DATA_TYPE" {
		t.Error(codes(r))
	}
}

func TestJSONHasListsObjectsAndLateKeys(t *testing.T) {
	const rows = 30_000
	data := lines("", rows, func(i int) any {
		return fmt.Sprintf(`{"zip": "%d", "tags": ["a", "b"], "at": {"x": 1}, "pad": "%040d"}`, 100+i%3, 0)
	})
	s := must(Infer(t.Context(), piped(t, data), nil))
	s.Features[1].ValueCount = &Bounds{new(int64(1)), new(int64(2))}
	data += `{"zip": "100", "tags": [], "at": 3, "pad": "x", "late": 1.5}` + "\n" + `{"zip": "101", "tags": ["a", "b", "c"], "at": {"y": 1}, "pad": "x"}` + "\n"
	r := must(Check(t.Context(), piped(t, data), s, ""))
	want := "at:UNEXPECTED_DATA_TYPE late:SCHEMA_NEW_COLUMN pad:ENUM_TYPE_UNEXPECTED_STRING_VALUES " +
		"tags:ENUM_TYPE_UNEXPECTED_STRING_VALUES tags:FEATURE_TYPE_HIGH_NUMBER_VALUES tags:FEATURE_TYPE_LOW_NUMBER_VALUES"
	if mentions(t, descriptions(r), `"3", at stdin:30001`); codes(r) != want || r.Inputs[0].Rows != rows+2 {
		t.Error(codes(r), r.Inputs)
	}
}

func TestNumbersAreReadAsTheFileSpellsThem(t *testing.T) {
	s := must(parseSchema("feature: [{name: k}, {name: v, type: FLOAT, floatDomain: {min: 1, max: 1300}}]"))
	if r := must(Check(t.Context(), piped(t, "k;v\na;1,5\nb;1.234,5\n"), s, "")); codes(r) != "" {
		t.Error(descriptions(r))
	}
	_, err := Check(t.Context(), piped(t, "k;v\na;1,234\n"), s, "")
	if mentions(t, fmt.Sprint(err), "stdin:2", "--decimal"); !diag.IsBadInput(err) {
		t.Error(err)
	}
}

func TestInferenceLeavesRoom(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	day := func(first int) string {
		return lines("id,hour,heat,debt,name,kind,note,at,paid,empty", 3000, func(i int) any {
			note := []string{"", "x"}[random.IntN(2)]
			return fmt.Sprintf("%d,%d,%.2f,%.2f,n%d,%c,%s,2024-01-%02d,%s,", first+i, random.IntN(24), 20+random.NormFloat64(), 1/(1.001-random.Float64()),
				first+i, 'a'+random.IntN(3), note, 1+first/3000, []string{"True", "False"}[i%2])
		})
	}
	s := must(Infer(t.Context(), piped(t, day(0)), nil))
	for i := 1; i <= 10; i++ {
		if r := must(Check(t.Context(), piped(t, day(3000*i)), s, "")); codes(r) != "" {
			t.Errorf("day %d: %s", i, descriptions(r))
		}
	}
	want := "at:UNEXPECTED_DATA_TYPE debt:FLOAT_TYPE_SMALL_FLOAT heat:FLOAT_TYPE_BIG_FLOAT hour:INT_TYPE_BIG_INT kind:ENUM_TYPE_UNEXPECTED_STRING_VALUES paid:BOOL_TYPE_UNEXPECTED_STRING"
	if r := must(Check(t.Context(), piped(t, day(0)+"1,24,68,-1,n,d,,soon,2,anything\n"), s, "")); codes(r) != want {
		t.Error(codes(r))
	}
	r := must(Check(t.Context(), piped(t, strings.Replace(day(0), ",x,", ",,", 800)), s, ""))
	if codes(r) != "note:FEATURE_TYPE_LOW_FRACTION_PRESENT" {
		t.Error(codes(r))
	}
}

func TestMemoryIsBoundedAndFaultsAreStillCountedExactly(t *testing.T) {
	const rows = 4 * mostExact
	features := must(must(parseSchema("feature: [{name: n, type: INT, intDomain: {min: 10}}, {name: s, type: BYTES, stringDomain: {value: [v0]}}]")).In(""))
	s := must(measure(t.Context(), piped(t, lines("n,s", rows, func(i int) any { return fmt.Sprintf("%d,v%d", rows-1-i, i) })), features))
	for i, fault := range []tally{s.columns[0].tallies[tooLow], s.columns[1].tallies[unexpected]} {
		c := s.columns[i]
		if bytes := c.ranks.Bytes() + c.frequent.Bytes() + c.different.Bytes(); c.exact != nil || bytes > 200<<10 || len(c.strangers) > mostUnexpected {
			t.Errorf("%s holds %d values and %d bytes", c.name, len(c.exact), bytes)
		}
		if off := float64(c.distinct())/rows - 1; off < -0.04 || off > 0.04 || fault.count != []int64{10, rows - 1}[i] {
			t.Errorf("%s has %d distinct values and %d faults", c.name, c.distinct(), fault.count)
		}
	}
}

func TestItHeedsItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Infer(ctx, piped(t, "a\n1\n"), nil); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

// The file is never written again: it is what users' stores have.
func TestAReportOfVersion1Opens(t *testing.T) {
	text := must(os.ReadFile("testdata/report.v1.json"))
	r := must(DecodeReport(text))
	if got := string(must(json.Marshal(r))); got != strings.TrimSpace(string(text)) || r.Errors != 1 {
		t.Error(got)
	}
	_, err := DecodeReport([]byte(`{"version": 2, "errors": "many"}`))
	mentions(t, err.Error(), "upgrade Weir")
}

// FuzzData wants any data to keep the schema that is inferred from it, unless that warns, and to be at no distance from itself.
func FuzzData(f *testing.F) {
	f.Add("a,b,c\n1,x,2024-01-01\n2.5,\"<\u0085\u2028\\ \U0001F600'\"\"\",\nNA,null,true\n")
	f.Add("a;b\n1e308;-0\n-1e308;NaN\ninf;9223372036854775807\n")
	f.Add(`{"a": [1, null, 2], "": {"b": []}, "c": "` + strings.Repeat("é", 300) + `"}`)
	f.Fuzz(func(t *testing.T, data string) {
		inferred, err := Infer(t.Context(), piped(t, data), nil)
		if err != nil || len(inferred.Warnings) > 0 {
			return
		}
		s, err := parseSchema(string(must(inferred.JSON())))
		if err != nil {
			t.Fatalf("%v\n%s", err, must(inferred.JSON()))
		}
		for _, r := range []*Report{must(Check(t.Context(), piped(t, data), s, "")), must(Drift(t.Context(), piped(t, data), piped(t, data), nil, Comparing{}))} {
			if must(json.Marshal(r)); codes(r) != "" {
				t.Fatalf("%s\n%s", descriptions(r), must(s.JSON()))
			}
		}
	})
}
