package search_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"math"
	"strings"
	"testing"

	"github.com/weir/weir/internal/search"
)

func TestReadNamesEachFault(t *testing.T) {
	for _, test := range []struct{ old, new, want string }{
		{`"version": 1`, `"version": 2`, `2:14: version: 2 is not supported; use 1`},
		{`"version": 1,`, `"version": 1`, `3:3: expected ',' or '}', found '"'`},
		{`"harbour",`, `"härbour" x`, `3:21: expected ',' or '}', found 'x'`},
		{`"harbour",`, `"harbour,`, `3:11: this string has no closing quote`},
		{`"harbour",`, "\"\xff\",", `3:11: this string is not valid UTF-8`},
		{`"harbour",`, `"\x",`, `3:11: invalid character`},
		{`"harbour",`, `7,`, `3:11: expected a string, found '7'`},
		{`0.1}` + "\n}", `0.1}`, `36:1: expected ',' or '}', but the file ends`},
		{`0.1}` + "\n}", `0.1}}}`, `35:28: expected the end of the file, found '}'`},
		{`0.1}` + "\n}", `0.1},}`, `35:28: expected a key in double quotes, found '}'`},
		{`"inputs": []`, `"input": []`, `5:23: unknown key "input"; an operator has name, inputs, deadline_ms`},
		{`"inputs": []`, `"name": "x"`, `5:23: the key "name" appears twice`},
		{`"site": "sea", `, ``, `13:5: a target needs the key "site"`},
		{`"cpu": 2,`, `"cpu": NaN,`, `11:48: expected a number, found NaN`},
		{`"cpu": 2,`, `"cpu": Infinity,`, `11:48: expected a number, found Infinity`},
		{`"cpu": 2,`, `"cpu": null,`, `11:48: expected a number, found null`},
		{`"cpu": 2,`, `"cpu": 02,`, `11:48: a number must not begin with a needless 0`},
		{`"cpu": 2,`, `"cpu": 1e999,`, `11:48: this number is too large`},
		{`"cpu": 2,`, `"cpu": 0,`, `11:5: targets[0]: cpu is 0; it must be a positive number`},
		{`"shared": true`, `"shared": 1`, `20:33: expected true or false, found '1'`},
		{`"parallelism": 3`, `"parallelism": 2.5`, `27:61: expected a whole number`},
		{`"inputs": ["ships"]`, `"inputs": ["count"]`, `6:5: operators[1]: "moving" reads "count", which is not an operator listed before it`},
		{`"inputs": ["ships"]`, `"inputs": ["moving"]`, `6:5: operators[1]: "moving" reads "moving", which is not`},
		{`"name": "count"`, `"name": "ships"`, `7:5: operators[2]: the name "ships" is used twice`},
		{`"name": "buoy"`, `"name": "quay"`, `13:5: targets[2]: the name "quay" is used twice`},
		{`"name": "moves"`, `"name": ""`, `21:5: resources[1]: the name is empty`},
		{`"deadline_ms": 100}`, `"deadline_ms": -1}`, `8:5: operators[3]: deadline_ms is -1; it must be a number from 0 to 1e+30`},
		{`"deadline_ms": 100}`, `"deadline_ms": 100}, {"name": "idle"}`, `8:76: operators[4]: no option covers "idle"`},
		{`"bandwidth_mb_s": 4`, `"bandwidth_mb_s": 0`, `16:5: links[0]: bandwidth_mb_s is 0`},
		{`"target": "buoy"`, `"target": "boat"`, `32:5: options[8]: no target "boat"`},
		{`"output_mb_s": 8`, `"output_mb_s": 1e31`, `24:5: options[0]: output_mb_s is 1e+31`},
		{`{"slots": 5}`, `{"z": 1, "gpus": 5}`, `29:5: options[5]: it uses "gpus", which is not a resource`},
		{`{"slots": 5}`, `{"slots": 5, "slots": 6}`, `the key "slots" appears twice`},
		{`{"moving": 0.25}`, `{"ships": 0.25}`, `29:5: options[5]: it pulls "ships", which none of its operators reads`},
		{`{"moving": 0.25}`, `{"moving": -0.25}`, `29:5: options[5]: a pulled share is -0.25`},
		{`{"moving": "sketch"}`, `{"x": "sketch"}`, `31:5: options[7]: it accepts "x", which none of its operators reads`},
		{`"sketch"`, `""`, `a form needs a name`},
		{`["ships", "moving"]`, `[]`, `26:5: options[2]: it covers no operator`},
		{`["ships", "moving"]`, `["boats"]`, `26:5: options[2]: it covers "boats", which is not an operator`},
		{`["ships", "moving"]`, `["ships", "ships"]`, `26:5: options[2]: it covers "ships" twice`},
		{`["ships", "moving"]`, `["moving", "count"]`, `is not a chain or a fusion: "alert" reads "moving", but only`},
		{`["ships", "moving"]`, `["count", "alert"]`, `is not a chain or a fusion: "count" does not lead to the last operator`},
		{`{"error": 0.1}`, `{"speed": 0.1}`, `35:13: limits: no objective "speed"; use one of [utilization latency_ms`},
		{`{"money": 10,`, `{"money": -10,`, `34:14: weights: money is -10`},
		{`"links": [`, `"links": [` + strings.Repeat(`{"a":"a","b":"b","latency_ms":0,"bandwidth_mb_s":1,"money":0},`, search.MaxLinks),
			`16:5: links: too many: the limit is 65536`},
	} {
		_, err := search.Read([]byte(strings.Replace(harbourText(t), test.old, test.new, 1)))
		if _, ok := errors.AsType[*search.InputError](err); !ok || !strings.Contains(err.Error(), test.want) {
			t.Errorf("with %.40s:\n got %v\nwant %s", test.new, err, test.want)
		}
	}
}

func TestSolveAndScoreValidate(t *testing.T) {
	for want, spoil := range map[string]func(*search.Problem){
		"options[1]: cpu is NaN":                  func(p *search.Problem) { p.Options[1].CPU = math.NaN() },
		"limits: money is +Inf":                   func(p *search.Problem) { p.Limits[search.Money] = math.Inf(1) },
		"version: 3 is not supported":             func(p *search.Problem) { p.Version = 3 },
		"operators: a problem needs at least one": func(p *search.Problem) { *p = search.Problem{} },
		"targets: too many":                       func(p *search.Problem) { p.Targets = make([]search.Target, search.MaxTargets+1) },
	} {
		p := harbour(t)
		spoil(p)
		_, solveErr := search.Solve(context.Background(), p, search.Config{})
		_, scoreErr := p.Score([]int{2, 3, 4})
		for _, err := range []error{solveErr, scoreErr} {
			if _, ok := errors.AsType[*search.InputError](err); !ok || !strings.HasPrefix(err.Error(), want) {
				t.Errorf("got %v, want %s", err, want)
			}
		}
	}
}

func TestReadAcceptsAnySpelling(t *testing.T) {
	var generic map[string]any
	if err := json.Unmarshal([]byte(harbourText(t)), &generic); err != nil {
		t.Fatal(err)
	}
	delete(generic, "version")
	sorted, err := json.Marshal(generic)
	if err != nil {
		t.Fatal(err)
	}
	replace := func(old, with string) string { return strings.ReplaceAll(harbourText(t), old, with) }
	for name, text := range map[string]string{
		"sorted keys and no version": string(sorted),
		"byte order mark":            "\ufeff" + harbourText(t),
		"carriage returns":           replace("\n", "\r\n\t"),
		"escapes":                    replace(`"target": "quay"`, `"t\u0061rget": "\u0071uay"`),
		"exponents":                  replace(`0.25`, `2.5E-1`),
		"null for an optional key":   replace(`"inputs": []`, `"inputs": null, "deadline_ms": null`),
	} {
		p, err := search.Read([]byte(text))
		expect(t, name, err, nil)
		expect(t, name, p, harbour(t))
	}
}

func write(t testing.TB, p *search.Problem) []byte {
	t.Helper()
	var file bytes.Buffer
	if err := p.Write(&file); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

func TestWrittenProblemsReadBack(t *testing.T) {
	for seed := range uint64(200) {
		p := randomProblem(seed, 8, 100)
		again, err := search.Read(write(t, p))
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		expect(t, "file", string(write(t, again)), string(write(t, p)))
		expect(t, "result", solve(t, again, search.Config{}), solve(t, p, search.Config{}))
	}
}

// Other readers of the format need these keys present, and the empty form absent.
func TestWriteLeavesNothingImplicit(t *testing.T) {
	p := harbour(t)
	p.Version, p.Links, p.Weights, p.Options[7].Accepts["moving"] = 0, nil, nil, ""
	file := string(write(t, p))
	for part, want := range map[string]bool{
		`"version":1`: true, `"links":[]`: true, `"weights":{}`: true, `"inputs":[]`: true, "null": false, "accepts": false,
	} {
		expect(t, part, strings.Contains(file, part), want)
	}
}

func TestWriteReportsWhatJSONCannotHold(t *testing.T) {
	p := harbour(t)
	p.Options[0].CPU = math.NaN()
	if err := p.Write(&bytes.Buffer{}); err == nil {
		t.Error("wrote a NaN")
	}
}

func FuzzRead(f *testing.F) {
	f.Add([]byte(harbourText(f)))
	f.Add([]byte(`{"operators":[],"targets":[],"options":[]}`))
	for seed := range uint64(8) {
		f.Add(write(f, randomProblem(seed, 4, 16)))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		p, err := search.Read(data)
		if err != nil {
			if fault, ok := errors.AsType[*search.InputError](err); !ok || fault.Line < 1 {
				t.Fatalf("%v has no position", err)
			}
			return
		}
		if !json.Valid(bytes.TrimPrefix(data, []byte("\ufeff"))) {
			t.Fatal("accepted invalid JSON")
		}
		again, err := search.Read(write(t, p))
		if err != nil || !bytes.Equal(write(t, again), write(t, p)) {
			t.Fatalf("does not read back: %v", err)
		}
		if len(p.Options) <= 30 {
			compareWithExhaustive(t, p)
		}
	})
}
