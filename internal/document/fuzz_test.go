package document_test

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/weir/weir/internal/acceptance/fuzztest"
	"github.com/weir/weir/internal/document"
)

// FuzzParse checks that JSON means what it does to the standard library, and that any file survives being sent as JSON.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"a: &x {b: [1, 'two', \"3\\n\"], c: ~}\nd:\n  <<: *x\n  e: |\n    one\n    two\n# end\n",
		"%YAML 1.2\n---\n- ? k\n  : !!str >-\n    folded\n- [round(sog, 1) AS d, {x}]\n...\n",
		"\xff\xfea\x00:\x00 \x00b\x00", "a:\r\n\u00a0\u00a0b: caf\xe9\r", `["\ufdd0"]`,
		"{\n\t\"a\": [1.5e3, -0, true, null, {}],\n\t\"\\u00e9\\/\": \"\\ud83d\\ude00 # x: y\"\n}",
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		root, err := document.Parse("f.yaml", text)
		if fuzztest.RefusedInFile(t, err) {
			return
		}
		sent, err := json.Marshal(root)
		fuzztest.Must(t, err)
		var ours, theirs any
		if utf8.Valid(text) && json.Unmarshal(text, &theirs) == nil && (json.Unmarshal(sent, &ours) != nil || !reflect.DeepEqual(ours, theirs)) {
			t.Fatalf("%q is read as %s", text, sent)
		}
		arrived, err := document.Parse("f.json", sent)
		if err != nil && !strings.Contains(err.Error(), "the limit") { // aliases have been expanded
			t.Fatalf("%s is refused: %v", sent, err)
		}
		if again, _ := json.Marshal(arrived); err == nil && string(again) != string(sent) {
			t.Fatalf("%s arrives as %s", sent, again)
		}
	})
}

func TestAMergeOfNoMappingIsRefused(t *testing.T) {
	const want = "f.yaml:2:9: << merges keys and values, not a single value"
	if _, err := document.Parse("f.yaml", []byte("a: &base {x: 1}\nb: {<<: base}")); err == nil || !strings.HasPrefix(err.Error(), want) {
		t.Errorf("got %v, want %s", err, want)
	}
}
