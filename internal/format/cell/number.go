package cell

import (
	"bytes"
	"strings"
)

// A Mark says which character is a column's decimal mark.
type Mark uint8

// The marks. With the first two, a number that does not show its own mark may be ambiguous.
const (
	LikelyPoint Mark = iota // 1.234 has a fraction; 1,234 is ambiguous
	EitherMark              // both are ambiguous
	Point
	Comma
)

// A number is one reading of some text.
type number struct {
	plain    []byte // as strconv reads it
	digits   int    // before the mark
	groups   int    // separators of thousands
	marked   bool   // has a decimal mark
	exponent bool
	code     bool // would lose a leading zero, or a telephone number's plus
}

func (n number) whole() bool { return !n.marked && !n.exponent }

// scanNumber reads text with the given decimal mark, using scratch for the result.
func scanNumber(scratch, text []byte, mark byte) (n number, ok bool) {
	n.plain = scratch[:0]
	text, plus := cutPrefix(text, "+")
	unsigned, ledger := cutLedgerSign(text)
	if rest, minus := cutMinus(text); minus && !plus {
		text, n.plain, ledger = rest, append(n.plain, '-'), false
	} else if ledger && !plus {
		text, n.plain = unsigned, append(n.plain, '-')
	}
	first := leadingDigits(text)
	padded := first > 0 && text[0] == '0'
	n.plain, text, n.digits = append(n.plain, text[:first]...), text[first:], first
	if first >= 1 && first <= 3 && !padded {
		text = n.scanGroups(text, mark)
	}
	fraction := 0
	if n.marked = len(text) > 0 && text[0] == mark; n.marked {
		fraction = leadingDigits(text[1:])
		n.plain, text = append(append(n.plain, '.'), text[1:1+fraction]...), text[1+fraction:]
	}
	if n.exponent = isExponent(text); n.exponent {
		n.plain, text = append(n.plain, text...), nil
	}
	n.code = padded && first > 1 || plus && n.whole() && (n.digits >= 8 || n.groups > 0)
	return n, len(text) == 0 && n.digits+fraction > 0 && (!ledger || fraction+n.groups > 0)
}

// cutLedgerSign undoes the accountants' (3.50) and 3.50-. It counts only for amounts with
// a fraction or thousands, since (3) is a footnote and 3- a grade.
func cutLedgerSign(text []byte) (unsigned []byte, found bool) {
	switch last := len(text) - 1; {
	case last > 0 && text[last] == '-':
		return text[:last], true
	case last > 0 && text[last] == ')' && text[0] == '(':
		return text[1:last], true
	}
	return text, false
}

var groupSeparators = [...]string{",", ".", " ", "'", "\u00a0", "\u202f", "\u2009", "\u2019"}

// scanGroups takes groups of three digits that each follow the same separator.
func (n *number) scanGroups(text []byte, mark byte) []byte {
	if len(text) < 4 || text[0] == mark {
		return text
	}
	for _, separator := range groupSeparators {
		for {
			rest, found := cutPrefix(text, separator)
			if !found || leadingDigits(rest) != 3 {
				break
			}
			n.plain, text = append(n.plain, rest[:3]...), rest[3:]
			n.digits, n.groups = n.digits+3, n.groups+1
		}
		if n.groups > 0 {
			break
		}
	}
	return text
}

func cutMinus(text []byte) ([]byte, bool) {
	if rest, found := cutPrefix(text, "-"); found {
		return rest, true
	}
	return cutPrefix(text, "\u2212")
}

func cutPrefix(text []byte, prefix string) ([]byte, bool) {
	if len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix {
		return text[len(prefix):], true
	}
	return text, false
}

func isExponent(text []byte) bool {
	if len(text) < 2 || text[0]|0x20 != 'e' {
		return false
	}
	if text = text[1:]; text[0] == '+' || text[0] == '-' {
		text = text[1:]
	}
	return len(text) > 0 && leadingDigits(text) == len(text)
}

func leadingDigits(text []byte) int {
	for i, c := range text {
		if c-'0' > 9 {
			return i
		}
	}
	return len(text)
}

// isNonFinite reports whether text spells NaN or an infinity.
func isNonFinite(text []byte) bool {
	if len(text) < len("inf") || len(text) > len("-infinity") {
		return false
	}
	return isAnyOf(text, "nan", "inf", "+inf", "-inf", "infinity", "+infinity", "-infinity")
}

func isAnyOf(text []byte, words ...string) bool {
	for _, word := range words {
		if len(word) == len(text) && strings.EqualFold(view(text), word) {
			return true
		}
	}
	return false
}

// isNull reports whether text is a way to write a missing value that is not a string.
func isNull(text []byte) bool {
	return len(text) == 0 || len(text) <= len("(null)") && text[0]-'0' > 9 &&
		isAnyOf(text, "null", "na", "n/a", "#n/a", "<na>", "n.a.", "none", "nil", "nat", "(null)", `\n`)
}

// Trim removes the spaces, tabs and carriage returns round text.
func Trim(text []byte) []byte {
	if n := len(text); n == 0 || text[0] > ' ' && text[0] != 0xc2 && text[n-1] > ' ' && text[n-1] != 0xa0 {
		return text
	}
	return bytes.Trim(text, " \t\r\u00a0")
}
