package expr

import (
	"errors"
	"slices"
	"strings"
	"unicode/utf8"
)

// A likePattern is a LIKE pattern cut at each %. Taking the leftmost match of each
// piece in turn is always right, so matching never backtracks.
type likePattern []likePiece

// A likePiece is the literal texts between one % and the next, with a _ between each two.
type likePiece []string

func compileLike(pattern, escape string) (likePattern, error) {
	if countChars(escape) > 1 {
		return nil, errors.New("the escape must be one character, or empty")
	}
	var compiled likePattern
	var piece likePiece
	var text []byte
	escaped := false
	for _, r := range pattern {
		switch {
		case !escaped && string(r) == escape:
			escaped = true
		case escaped || r != '%' && r != '_':
			text, escaped = utf8.AppendRune(text, r), false
		case r == '_':
			piece, text = append(piece, string(text)), text[:0]
		default:
			compiled, piece, text = append(compiled, append(piece, string(text))), nil, text[:0]
		}
	}
	if escaped {
		return nil, errors.New("a pattern cannot end with its escape character")
	}
	return append(compiled, append(piece, string(text))), nil
}

// lower puts the pattern's texts in lower case.
func (p likePattern) lower() {
	for _, piece := range p {
		for i, text := range piece {
			piece[i] = strings.ToLower(text)
		}
	}
}

func (p likePattern) matches(s string) bool {
	s, ok := p[0].cutStart(s)
	if !ok || len(p) == 1 {
		return ok && s == ""
	}
	s, ok = p[len(p)-1].cutEnd(s)
	for i := 1; ok && i < len(p)-1; i++ {
		s, ok = p[i].cutThrough(s)
	}
	return ok
}

// cutStart returns what follows the piece, if s starts with it.
func (p likePiece) cutStart(s string) (rest string, ok bool) {
	s, ok = strings.CutPrefix(s, p[0])
	for i := 1; ok && i < len(p); i++ {
		_, size := utf8.DecodeRuneInString(s)
		s, ok = strings.CutPrefix(s[size:], p[i])
		ok = ok && size > 0
	}
	return s, ok
}

// cutEnd returns what precedes the piece, if s ends with it.
func (p likePiece) cutEnd(s string) (rest string, ok bool) {
	s, ok = strings.CutSuffix(s, p[len(p)-1])
	for i := len(p) - 2; ok && i >= 0; i-- {
		_, size := utf8.DecodeLastRuneInString(s)
		s, ok = strings.CutSuffix(s[:len(s)-size], p[i])
		ok = ok && size > 0
	}
	return s, ok
}

// cutThrough returns what follows the piece's first match in s.
func (p likePiece) cutThrough(s string) (rest string, ok bool) {
	for {
		offset := strings.Index(s, p[0])
		if offset < 0 {
			return "", false
		}
		if rest, ok = p.cutStart(s[offset:]); ok || offset == len(s) {
			return rest, ok
		}
		_, size := utf8.DecodeRuneInString(s[offset:])
		s = s[offset+size:]
	}
}

// tester returns a function that matches the pattern, with short cuts for the usual shapes.
func (p likePattern) tester() func(string) bool {
	first, last := p[0][0], p[len(p)-1][0]
	switch {
	case slices.ContainsFunc(p, func(piece likePiece) bool { return len(piece) > 1 }):
	case len(p) == 2 && last == "":
		return func(s string) bool { return strings.HasPrefix(s, first) }
	case len(p) == 2 && first == "":
		return func(s string) bool { return strings.HasSuffix(s, last) }
	case len(p) == 3 && first == "" && last == "":
		middle := p[1][0]
		return func(s string) bool { return strings.Contains(s, middle) }
	}
	return p.matches
}

func likeOverloads(anyCase bool) []overload {
	compile := func(pattern, escape string) (func(string) bool, error) {
		compiled, err := compileLike(pattern, escape)
		if err != nil {
			return nil, err
		}
		if anyCase {
			compiled.lower()
		}
		return compiled.tester(), nil
	}
	bind := func(at site, args []*Expr) (*Expr, error) {
		if anyCase {
			args[0] = at.callWithState(texts.Type, cannotFail, writeEach(ofFirst(appendLower)), args[0])
		}
		return matchPattern(at, args, patternSource[func(string) bool]{compile: compile, optionArg: 2, option: `\`})
	}
	return []overload{custom(takes(texts.Type, texts.Type), booleans.Type, bind), custom(takes(texts.Type, texts.Type, texts.Type), booleans.Type, bind)}
}
