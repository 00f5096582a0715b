package syntax

import (
	"strconv"
	"strings"
	"unicode"
)

type tokenKind uint8

const (
	endToken    tokenKind = iota
	wordToken             // a keyword or an unquoted name
	quotedToken           // a name in double quotes
	stringToken
	numberToken
	symbolToken
)

type token struct {
	text         string // as written, but without quotes and escapes
	key          string // what the grammar matches: a symbol, or a word in lower case. Otherwise empty
	line, column int32
	depth        int32 // how many brackets enclose it; a bracket is outside itself
	kind         tokenKind
}

// isName reports whether the token can name a column or table.
func (t token) isName() bool {
	return t.kind == quotedToken || t.kind == wordToken && !isReserved(t.key)
}

// isLabel reports whether the token is a name in a place where even a reserved word is one.
func (t token) isLabel() bool { return t.kind == quotedToken || t.kind == wordToken }

// String describes the token for a message.
func (t token) String() string {
	const longest = 40
	text := t.text
	if runes := []rune(text); len(runes) > longest {
		text = string(runes[:longest]) + "…"
	}
	quoted := strconv.Quote(text)
	switch {
	case t.kind == endToken:
		return "the end of the text"
	case t.kind == stringToken:
		return "the string '" + quoted[1:len(quoted)-1] + "'"
	case t.kind == quotedToken:
		return "the name " + quoted
	case needsAs(t.key):
		return strings.ToUpper(text)
	}
	return quoted
}

func isDigit(r rune) bool     { return '0' <= r && r <= '9' }
func isNameStart(r rune) bool { return r == '_' || unicode.IsLetter(r) }
func isNamePart(r rune) bool {
	return isNameStart(r) || r == '$' || unicode.IsDigit(r) || unicode.IsMark(r)
}

// isBlank includes what pasted text carries unseen: byte order marks and zero-width spaces.
func isBlank(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' || r == '\u200B' }
