package xes

import (
	"encoding/binary"
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/weir/weir/internal/format/text"
)

// ones and highs have the lowest and the highest bit of each byte.
const ones, highs = 0x0101010101010101, 0x8080808080808080

// lowerCaseRun counts the letters a to z that the first eight bytes begin with.
func lowerCaseRun(b []byte) int {
	w := binary.LittleEndian.Uint64(b)
	return bits.TrailingZeros64((w|(w-'a'*ones)|(w+(0x7f-'z')*ones))&highs) / 8
}

// skipPlain returns where printable ASCII without ", & or < ends, looking at eight bytes at a time.
func skipPlain(b []byte, i int) int {
	for ; i+8 <= len(b); i += 8 {
		w := binary.LittleEndian.Uint64(b[i:])
		// A borrow can mark a byte wrongly only after one that is marked rightly. " and & differ in one bit.
		if marks := (w | (w - ' '*ones) | ((w | 4*ones) ^ '&'*ones - ones) | (w ^ '<'*ones - ones)) & highs; marks != 0 {
			return i + bits.TrailingZeros64(marks)/8
		}
	}
	for i < len(b) && b[i]-' ' < 0x80-' ' && b[i] != '"' && b[i] != '&' && b[i] != '<' {
		i++
	}
	return i
}

// unescape returns a value as UTF-8, with its references resolved. As XML has it, a raw tab or line end is a space.
func (s *scanner) unescape(raw []byte) (_ []byte, err error) {
	if skipPlain(raw, 0) == len(raw) {
		return raw, nil
	}
	from := len(s.scratch)
	for len(raw) > 0 {
		r, size := rune(raw[0]), 1
		switch {
		case r == '<':
			err = s.errorf("a value has a <; write it as &lt;, or look for a missing quote")
		case r == '&':
			r, size, err = s.reference(raw)
		case r == '\r' && len(raw) > 1 && raw[1] == '\n':
			r, size = ' ', 2
		case r == '\t' || r == '\n' || r == '\r':
			r = ' '
		case r >= utf8.RuneSelf:
			r, size, err = s.character(raw)
		}
		if err != nil {
			return nil, err
		} else if !allowed(r) {
			return nil, s.errorf("XML does not allow the character %U", r)
		}
		s.scratch, raw = utf8.AppendRune(s.scratch, r), raw[size:]
	}
	return s.scratch[from:], nil
}

// allowed reports whether XML 1.0 has a character.
func allowed(r rune) bool {
	return r >= ' ' && utf8.ValidRune(r) && r != 0xfffe && r != 0xffff || r == '\t' || r == '\n' || r == '\r'
}

func (s *scanner) reference(raw []byte) (r rune, size int, err error) {
	end := skipName(raw, min(2, len(raw)))
	if end == len(raw) || raw[end] != ';' {
		return 0, 0, s.errorf("a value has a bare &; write it as &amp;")
	}
	name := string(raw[1:end])
	switch name {
	case "lt":
		return '<', end + 1, nil
	case "gt":
		return '>', end + 1, nil
	case "amp":
		return '&', end + 1, nil
	case "quot":
		return '"', end + 1, nil
	case "apos":
		return '\'', end + 1, nil
	}
	digits, numeric := strings.CutPrefix(name, "#")
	base := 10
	if hex, is := strings.CutPrefix(digits, "x"); is {
		digits, base = hex, 16
	}
	code, err := strconv.ParseUint(digits, base, 31)
	if !numeric || err != nil {
		return 0, 0, s.errorf("Weir does not expand the entity &%.40s; write its value out, or use a number such as &#233;", name)
	}
	return rune(code), end + 1, nil
}

// character decodes one that is not ASCII. If the first is not UTF-8, the file was saved by Windows, whatever it declares.
func (s *scanner) character(raw []byte) (r rune, size int, err error) {
	if s.charset == nil {
		if r, size = utf8.DecodeRune(raw); size > 1 {
			s.settled = true
			return r, size, nil
		} else if s.settled {
			return 0, 0, s.errorf("a value is not valid UTF-8; save the file again as that, or declare its encoding")
		}
		s.charset, s.guessed = charmap.Windows1252, s.pos()
	}
	return s.charset.DecodeByte(raw[0]), 1, nil
}

// declare takes an encoding by name. UTF-16 has become UTF-8 before the scanner sees it.
func (s *scanner) declare(encoding string) error {
	set, err := text.Charset(encoding)
	if set != nil {
		s.charset, s.settled = set, true
	}
	return s.placed(err)
}
