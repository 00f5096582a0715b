package document

import (
	"regexp"
	"strings"
	"sync"
	"unicode"

	"github.com/goccy/go-yaml/token"

	"github.com/weir/weir/internal/diag"
)

// heldComma stands for a comma that must not end a value, until the file is parsed. Unicode
// reserves it for such use, and it is one character, so every column stays where it was.
const heldComma = '\uFDD0'

// holdCommas reports each unquoted value that YAML would cut at a comma, as in [round(sog, 1)].
// It mends t.lines, so that the rest of the file is checked as it was meant, and reports whether it did.
func (t *tree) holdCommas(tokens token.Tokens) (mended bool) {
	const mostMended = 100
	var end diag.Pos // of the last value mended
	tries := 0
	for _, tk := range tokens {
		at := t.pos(tk)
		cut := tk.Type == token.StringType && tk.NextType() == token.CollectEntryType && strings.ContainsAny(tk.Value, "('")
		if !cut || at.Line < 1 || at.Line > len(t.lines) || at.Line == end.Line && at.Column < end.Column {
			continue
		}
		if _, whole := valueEnd([]rune(tk.Value)); whole {
			continue
		}
		if tries++; tries > mostMended {
			break
		}
		line := []rune(t.lines[at.Line-1])
		rest := line[min(max(at.Column-1, 0), len(line)):]
		length, whole := valueEnd(rest)
		value := strings.TrimSpace(string(rest[:length]))
		if !whole || !strings.HasPrefix(value, tk.Value) {
			continue // the bracket is never closed, which its own parser will say
		}
		t.errs.Addf(at, "inside [ ] or { }, a comma ends a value; quote this one: %q", value)
		copy(rest, []rune(strings.ReplaceAll(string(rest[:length]), ",", string(heldComma))))
		t.lines[at.Line-1], mended = string(line), true
		end = diag.Pos{Line: at.Line, Column: at.Column + length}
	}
	return mended
}

// valueEnd finds where the value that starts text was meant to end: outside its round brackets
// and SQL strings. It reports whether those all close. The apostrophe in O'Brien opens no string.
func valueEnd(text []rune) (length int, whole bool) {
	depth, quoted := 0, false
	for i, r := range text {
		switch {
		case r == '\'' && (quoted || i == 0 || !unicode.IsLetter(text[i-1])):
			quoted = !quoted
		case quoted:
		case r == '(':
			depth++
		case r == ')':
			depth--
		case r == ']' || r == '}' || r == ',' && depth <= 0:
			return i, depth <= 0
		}
	}
	return len(text), depth <= 0 && !quoted
}

// checkTags refuses tags other than YAML's own, such as !!str. The parser would drop them, and so turn ! moving into moving.
func (t *tree) checkTags(tokens token.Tokens) error {
	var errs diag.List
	for _, tk := range tokens {
		if tk.Type == token.TagType && !strings.HasPrefix(tk.Value, "!!") {
			errs.Addf(t.pos(tk), `a value cannot begin with "!", which marks a YAML tag; in a condition write NOT, and otherwise quote the value`)
		}
	}
	return errs.Err()
}

var (
	lineStart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^[ \x{a0}-]*(\w+:[ \x{a0}]+)?`) })
	bareDash  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`: +- *(#.*)?$`) })
)

// plainSpaces replaces the no-break spaces of text copied from a web page, where they indent a line or follow its key.
func plainSpaces(text string) string {
	if !strings.Contains(text, "\u00a0") {
		return text
	}
	return lineStart().ReplaceAllStringFunc(text, func(start string) string { return strings.ReplaceAll(start, "\u00a0", " ") })
}

// syntaxHint says what to try on a line that does not parse.
func syntaxHint(line string) string {
	switch start := strings.TrimLeft(line, " "); {
	case strings.HasPrefix(start, "\t"):
		return "indent with spaces, not tabs"
	case strings.HasPrefix(start, "//") || strings.HasPrefix(start, "/*"):
		return "begin a comment with #"
	case strings.HasPrefix(start, "```"):
		return "remove the lines of backticks"
	case bareDash().MatchString(line):
		return `to mean standard input or output, write "-" in quotes`
	}
	return `check the indentation and brackets, and quote text that has ": " or begins with a symbol`
}
