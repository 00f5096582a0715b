package prose

import (
	"strings"
	"testing"
)

func TestLists(t *testing.T) {
	for _, c := range []struct{ words, and, or, few string }{
		{"", "", "", ""},
		{"a", "a", "a", "a"},
		{"a b", "a and b", "a or b", "a, b"},
		{"a b c d", "a, b, c and d", "a, b, c or d", "a, b and 2 more"},
	} {
		words := strings.Fields(c.words)
		if and, or, few := And(words), Or(words), Few(words, 2); and != c.and || or != c.or || few != c.few {
			t.Errorf("%q gives %q, %q and %q", c.words, and, or, few)
		}
	}
}

func TestPrintable(t *testing.T) {
	for text, want := range map[string]string{
		`plain "text" \n`:   `plain "text" \n`,
		"Πειραιάς 港 \ufffd": "Πειραιάς 港 \ufffd",
		"a\tb\n\x1b[2J":     `a\tb\n\x1b[2J`,
		"\u009b2J":          `\u009b2J`,
		"\x9b2J":            `\x9b2J`,
		"csv.\u202eexe":     `csv.\u202eexe`,
		"one\u2028two":      `one\u2028two`,
	} {
		if got := Printable(text); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}
