// Package jsonscan reads JSON whose shape the caller knows, in one pass and
// without reflection. It exists because small placement problems are solved in
// less time than encoding/json takes to load them.
package jsonscan

import (
	"bytes"
	"encoding/json"
	"fmt"
	"unicode/utf8"
)

const byteOrderMark = "\xef\xbb\xbf"

// An Error is a fault at an offset in the text.
type Error struct {
	Offset  int
	Message string
}

// A Scanner reads values in the order that they appear. After its first error it
// returns zero values and ends every loop, so callers check [Scanner.Finish] alone.
type Scanner struct {
	data     []byte
	at       int
	opened   bool // nothing has been read since the last opening bracket
	err      *Error
	interned map[string]string
}

// New returns a scanner of data, which may begin with a byte order mark.
func New(data []byte) *Scanner {
	return &Scanner{data: bytes.TrimPrefix(data, []byte(byteOrderMark)), interned: map[string]string{}}
}

// Finish checks that only white space remains, and returns the first error.
func (s *Scanner) Finish() *Error {
	if s.Offset() < len(s.data) {
		s.expected("the end of the file")
	}
	return s.err
}

// Fail records an error, unless there is one already.
func (s *Scanner) Fail(offset int, format string, args ...any) {
	if s.err == nil {
		s.err = &Error{offset, fmt.Sprintf(format, args...)}
	}
	s.at = len(s.data)
}

// Offset returns where the next token starts.
func (s *Scanner) Offset() int {
	s.peek()
	return s.at
}

// Position converts an offset to a line and a column in characters, both from 1.
func (s *Scanner) Position(offset int) (line, column int) {
	before := s.data[:offset]
	start := bytes.LastIndexByte(before, '\n') + 1
	return 1 + bytes.Count(before, []byte{'\n'}), 1 + utf8.RuneCount(before[start:])
}

// peek skips white space and returns the next byte, or 0 at the end.
func (s *Scanner) peek() byte {
	for ; s.at < len(s.data); s.at++ {
		if c := s.data[s.at]; c > ' ' || c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

func (s *Scanner) expected(what string) {
	if s.at == len(s.data) {
		s.Fail(s.at, "expected %s, but the file ends", what)
		return
	}
	rest := s.data[s.at:]
	for _, word := range []string{"NaN", "Infinity", "null", "true", "false"} {
		if bytes.HasPrefix(rest, []byte(word)) {
			s.Fail(s.at, "expected %s, found %s", what, word)
			return
		}
	}
	found, _ := utf8.DecodeRune(rest)
	s.Fail(s.at, "expected %s, found %q", what, found)
}

func (s *Scanner) take(c byte, what string) {
	if s.peek() == c {
		s.at++
	} else {
		s.expected(what)
	}
}

// Object enters an object. Follow it with a loop on [Scanner.NextMember].
func (s *Scanner) Object() {
	s.take('{', "an object")
	s.opened = true
}

// List enters a list. Follow it with a loop on [Scanner.NextElement].
func (s *Scanner) List() {
	s.take('[', "a list")
	s.opened = true
}

// NextMember reports whether the object has another key, and leaves the object if not.
func (s *Scanner) NextMember() bool { return s.next('}', "',' or '}'") }

// NextElement reports whether the list has another value, and leaves the list if not.
func (s *Scanner) NextElement() bool { return s.next(']', "',' or ']'") }

func (s *Scanner) next(closer byte, what string) bool {
	first := s.opened
	s.opened = false
	if s.peek() == closer {
		s.at++
		return false
	}
	if !first {
		s.take(',', what)
	}
	return s.err == nil
}

// Key reads a key and its colon. The caller must not change the bytes.
func (s *Scanner) Key() []byte {
	key := s.text("a key in double quotes")
	s.take(':', "':'")
	return key
}

// Text reads a string. Equal strings share their memory.
func (s *Scanner) Text() string {
	return s.Intern(s.text("a string"))
}

// Intern returns text as a string, allocating only the first time it is seen.
func (s *Scanner) Intern(text []byte) string {
	known, ok := s.interned[string(text)]
	if !ok {
		known = string(text)
		s.interned[known] = known
	}
	return known
}

func (s *Scanner) text(what string) []byte {
	s.take('"', what)
	rest := s.data[s.at:]
	for i, c := range rest {
		if c == '"' {
			s.at += i + 1
			return rest[:i]
		}
		if c == '\\' || c < ' ' || c >= utf8.RuneSelf {
			break
		}
	}
	if s.err != nil {
		return nil
	}
	return s.unusualText()
}

// unusualText finishes a string that holds more than printable ASCII.
func (s *Scanner) unusualText() []byte {
	start := s.at - 1
	for i := s.at; i < len(s.data) && s.data[i] != '\n'; i++ {
		switch s.data[i] {
		case '\\':
			i++
		case '"':
			s.at = i + 1
			return s.unquote(start, s.data[start:s.at])
		}
	}
	s.Fail(start, "this string has no closing quote")
	return nil
}

func (s *Scanner) unquote(offset int, quoted []byte) []byte {
	var text string
	if !utf8.Valid(quoted) {
		s.Fail(offset, "this string is not valid UTF-8")
	} else if err := json.Unmarshal(quoted, &text); err != nil {
		s.Fail(offset, "%v", err)
	}
	return []byte(text)
}

// Null reads a null if one is next, and reports whether it did.
func (s *Scanner) Null() bool {
	return s.peek() == 'n' && s.word("null")
}

// Bool reads true or false.
func (s *Scanner) Bool() bool {
	s.peek()
	if s.word("true") {
		return true
	}
	if !s.word("false") {
		s.expected("true or false")
	}
	return false
}

func (s *Scanner) word(word string) bool {
	found := bytes.HasPrefix(s.data[s.at:], []byte(word))
	if found {
		s.at += len(word)
	}
	return found
}
