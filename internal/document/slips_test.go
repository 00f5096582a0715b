package document_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/weir/weir/internal/document"
)

// scalars lists the values under n in order, each with its column.
func scalars(n *document.Node) (all []string) {
	if n.Shape == document.Scalar {
		return []string{fmt.Sprint(n.Pos.Column, " ", n.Text)}
	}
	for _, item := range n.Items {
		all = append(all, scalars(item)...)
	}
	return all
}

func TestAnUnquotedCommaIsOneMistake(t *testing.T) {
	for text, want := range map[string][]string{
		"a: [é, round(sog, 1) AS x, z]":     {"5 é", "8 round(sog, 1) AS x", "28 z"},
		"a: [f(g(a, b), h(c, d), e)]":       {"5 f(g(a, b), h(c, d), e)"},
		"{a: s IN ('x', 'y)'), b: 2}":       {"5 s IN ('x', 'y)')", "26 2"},
		"a: [s || ', ' || t, z]":            {"5 s || ', ' || t", "21 z"},
		"a: {price: decimal(10,2), n: int}": {"12 decimal(10,2)", "30 int"},
	} {
		root, err := document.Parse("f", []byte(text))
		column, value, _ := strings.Cut(want[slices.IndexFunc(want, func(s string) bool { return strings.Contains(s, ",") })], " ")
		if message := fmt.Sprintf("f:1:%s: inside [ ] or { }, a comma ends a value; quote this one: %q", column, value); fmt.Sprint(err) != message {
			t.Errorf("%s: got %v, want %s", text, err, message)
		} else if got := scalars(root); !slices.Equal(got, want) {
			t.Errorf("%s: read %q, want %q", text, got, want)
		}
	}
}

func TestWhatOnlyLooksLikeASlip(t *testing.T) {
	for text, want := range map[string][]string{
		"a: [count(*), max(x)]":                 {"5 count(*)", "15 max(x)"},
		"a: [O'Brien, D'Arcy]":                  {"5 O'Brien", "14 D'Arcy"},
		"a: [s = '(', t = ')']":                 {"5 s = '('", "14 t = ')'"},
		"a: [f(x, y]":                           {"5 f(x", "10 y"},
		"a: round(x, 1)":                        {"4 round(x, 1)"},
		"a: x != 1":                             {"4 x != 1"},
		"a: !!seq\n  - x":                       {"5 x"},
		"a:\n\u00a0 -\u00a0b:\u00a0x\u00a0y\n ": {"8 x\u00a0y"},
	} {
		if root, err := document.Parse("f", []byte(text)); err != nil {
			t.Errorf("%s: %v", text, err)
		} else if got := scalars(root); !slices.Equal(got, want) {
			t.Errorf("%s: read %q, want %q", text, got, want)
		}
	}
}

func TestSlipsSayWhatToTry(t *testing.T) {
	for text, want := range map[string]string{
		"where: ! sog > 2":       "f:1:8: a value cannot begin with \"!\"",
		"where: !moving\nb: 1":   "in a condition write NOT",
		"a: 1\nto: -\n":          `write "-" in quotes`,
		"// mine\n{\"a\": 1}":    "begin a comment with #",
		"```yaml\na: 1\n```":     "remove the lines of backticks",
		"window: 10m":            "f:1:9: window must hold keys and values, not a single value; write {KEY: VALUE}, and choose from size, gap",
		"a: [f(x, y)]\nb: [1, 2": "quote this one",
	} {
		var file struct {
			Window struct {
				Size string `json:"size,omitempty"`
				Gap  string `json:"gap,omitempty"`
			} `json:"window,omitempty"`
		}
		root, err := document.Parse("f", []byte(text))
		if err == nil {
			_, err = document.Decode(root, &file)
		}
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}
