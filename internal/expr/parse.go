package expr

import (
	"encoding/hex"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/weir/weir/internal/batch"
)

// This file reads values from strings, for casts and for literals.

var (
	errNotBool    = errors.New("write true or false")
	errNotInteger = errors.New("it is not a whole number")
	errNotNumber  = errors.New("it is not a number")
	errNotTime    = errors.New("write it as 2018-06-02, 2018-06-02 14:30:00 or 2018-06-02T14:30:00.5+02:00")
	errNoSuchTime = errors.New("the calendar has no such day or time")
)

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func parseBool(text string) (bool, error) {
	switch strings.ToLower(strings.TrimSpace(text)) {
	case "true", "t", "yes", "y", "on", "1":
		return true, nil
	case "false", "f", "no", "n", "off", "0":
		return false, nil
	}
	return false, errNotBool
}

func parseInt(text string) (int64, error) {
	x, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	return x, numberError(err, errNotInteger)
}

func parseFloat(text string) (float64, error) {
	if strings.ContainsAny(text, "xX_") { // Go's own spellings
		return 0, errNotNumber
	}
	x, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	return x, numberError(err, errNotNumber)
}

func numberError(err, malformed error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, strconv.ErrRange):
		return errOutOfRange
	}
	return malformed
}

// parseDecimal reads a number, which may have an exponent, and rounds it to scale.
func parseDecimal(text string, scale int) (x batch.Int128, err error) {
	s := scanner{rest: strings.TrimSpace(text)}
	negative := s.sign()
	whole, fraction := s.digits(), ""
	if s.skip(".") {
		fraction = s.digits()
	}
	exponent := 0
	if s.skip("e") || s.skip("E") {
		below := s.sign()
		if exponent = s.number(1, 4); below {
			exponent = -exponent
		}
	}
	if !s.done() || whole == "" && fraction == "" {
		return x, errNotNumber
	}
	wanted := len(whole) + exponent + scale // how many of the digits stay
	for i := 0; i < len(whole)+len(fraction) && i <= wanted && err == nil; i++ {
		digit := uint64(digitAt(whole, fraction, i))
		if i == wanted {
			digit /= 5
		} else if x, err = multiplyDecimals(x, batch.Int128{Lo: 10}); err != nil {
			break
		}
		x, err = addDecimals(x, batch.Int128{Lo: digit})
	}
	if err == nil {
		x, err = shift(x, max(0, wanted-len(whole)-len(fraction)), toNearest)
	}
	return negateIf(negative, x), err
}

func digitAt(whole, fraction string, i int) byte {
	if i < len(whole) {
		return whole[i] - '0'
	}
	return fraction[i-len(whole)] - '0'
}

// writeBytes reads \x and hexadecimal, or else takes the string's own bytes.
func writeBytes(dst []byte, args []*batch.Vector, row int32) ([]byte, error) {
	text, encoded := strings.CutPrefix(args[0].Strings[row], `\x`)
	if !encoded {
		return append(dst, text...), nil
	}
	dst, err := hex.AppendDecode(dst, []byte(text))
	if err != nil {
		return dst, errors.New(`pairs of hexadecimal digits must follow \x`)
	}
	return dst, nil
}

func parseTime(text string) (int64, error) {
	local, offset, err := parseLocalTime(text)
	return local - offset, err
}

// parseDate returns the day as written, whatever time and zone follow it.
func parseDate(text string) (int64, error) {
	local, _, err := parseLocalTime(text)
	return floorMultiple(local, batch.Day), err
}

// parseLocalTime reads ISO 8601, and returns the time as written and its zone's offset.
func parseLocalTime(text string) (local, offset int64, err error) {
	s := scanner{rest: strings.TrimSpace(text)}
	year := s.number(4, 6)
	s.expect("-", "/")
	month := s.number(1, 2)
	s.expect("-", "/")
	day := s.number(1, 2)
	var clock int64
	if strings.HasPrefix(s.rest, " +") || strings.HasPrefix(s.rest, " -") { // as JDBC sends a date
		s.spaces()
		offset = s.zone()
	} else if s.skip("T") || s.skip(" ") {
		clock = s.clock(2)
		offset = s.zone()
	}
	if !s.done() {
		return 0, 0, errNotTime
	}
	date, err := makeDate(int64(year), int64(month), int64(day))
	if err != nil || clock > batch.Day {
		return 0, 0, errNoSuchTime
	}
	return date + clock, offset, nil
}

// A scanner reads a string from the left, and remembers whether it met something unexpected.
type scanner struct {
	rest   string
	failed bool
}

func (s *scanner) done() bool { return !s.failed && s.rest == "" }

func (s *scanner) skip(prefix string) (found bool) {
	s.rest, found = strings.CutPrefix(s.rest, prefix)
	return found
}

func (s *scanner) expect(choices ...string) {
	if !slices.ContainsFunc(choices, s.skip) {
		s.failed = true
	}
}

func (s *scanner) sign() (negative bool) { return !s.skip("+") && s.skip("-") }

func (s *scanner) while(belongs func(byte) bool, most int) (taken string) {
	n := 0
	for n < min(most, len(s.rest)) && belongs(s.rest[n]) {
		n++
	}
	taken, s.rest = s.rest[:n], s.rest[n:]
	return taken
}

func (s *scanner) digits() string { return s.while(isDigit, len(s.rest)) }

func (s *scanner) spaces() { s.rest = strings.TrimLeft(s.rest, " \t\n") }

// number reads between least and most digits.
func (s *scanner) number(least, most int) (n int) {
	digits := s.while(isDigit, most)
	s.failed = s.failed || len(digits) < least
	for _, digit := range []byte(digits) {
		n = 10*n + int(digit-'0')
	}
	return n
}

// sixtieths reads minutes or seconds.
func (s *scanner) sixtieths() int64 {
	n := s.number(2, 2)
	s.failed = s.failed || n >= 60
	return int64(n)
}

// clock reads hours:minutes[:seconds[.fraction]] as microseconds.
func (s *scanner) clock(hourDigits int) int64 {
	hours := int64(s.number(1, hourDigits))
	s.expect(":")
	micros := hours*batch.Hour + s.sixtieths()*batch.Minute
	if s.skip(":") {
		micros += s.sixtieths() * batch.Second
		micros += s.fractionOf(batch.Second)
	}
	s.failed = s.failed || hours > math.MaxInt64/batch.Hour || micros < 0
	return micros
}

// fractionOf reads a point and digits, if they are next, as that part of unit.
func (s *scanner) fractionOf(unit int64) int64 {
	if !s.skip(".") {
		return 0
	}
	digits := s.while(isDigit, 15)
	s.digits()
	numerator, err := strconv.Atoi(digits)
	s.failed = s.failed || err != nil
	return int64(math.RoundToEven(float64(numerator) * float64(unit) / math.Pow10(len(digits))))
}

// zone reads Z, UTC or an offset, if one is next.
func (s *scanner) zone() (offset int64) {
	s.spaces()
	if s.rest == "" || s.skip("Z") || s.skip("z") || s.skip("UTC") || s.skip("GMT") {
		return 0
	}
	west := s.rest[0] == '-'
	s.expect("+", "-")
	offset = int64(s.number(1, 2)) * batch.Hour
	if s.skip(":") || s.rest != "" {
		offset += s.sixtieths() * batch.Minute
	}
	if s.failed = s.failed || offset >= 16*batch.Hour; west {
		return -offset
	}
	return offset
}
