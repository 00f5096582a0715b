// Package prose puts text into messages for people: lists in words, and a user's
// own text made safe to print. Quantities and counts are in package unit.
package prose

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// And joins words as a sentence does: "a, b and c".
func And(words []string) string { return join(words, " and ") }

// Or joins choices as a sentence does: "a, b or c".
func Or(words []string) string { return join(words, " or ") }

func join(words []string, conjunction string) string {
	last := len(words) - 1
	if last < 1 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:last], ", ") + conjunction + words[last]
}

// Few lists no more than most words, and counts the rest: "a, b and 3 more".
func Few(words []string, most int) string {
	if len(words) <= most {
		return strings.Join(words, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(words[:most], ", "), len(words)-most)
}

// Printable spells out what would move the cursor, command the terminal or reorder the line.
// Every text that a user or a server wrote goes through it on its way to a person.
func Printable(text string) string {
	if IsPlain(text) {
		return text
	}
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp) || r == utf8.RuneError && size == 1 {
			out.WriteString(strings.Trim(strconv.QuoteToASCII(text[:size]), `"`))
		} else {
			out.WriteRune(r)
		}
		text = text[size:]
	}
	return out.String()
}

// IsPlain reports whether text is all printable ASCII, and so is as wide as it is long.
func IsPlain(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
}
