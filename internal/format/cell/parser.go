// Package cell reads single values from text. A [Survey] infers a column's type and
// spelling from some of its values, and a [Parser] then reads all of them.
package cell

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/format"
)

// A Parser reads the values of one column. Each goroutine needs its own copy.
type Parser struct {
	Mark  Mark
	Order Order
	// Declared means that the user chose the type. So 007 may be the integer 7, and
	// errors do not suggest another type.
	Declared bool
	// Column is the name that a suggestion to declare a type uses. Without it there is none.
	Column string

	scratch [48]byte
}

// The ways in which a value fails. Each follows the value in a message.
var (
	errMisfit   = errors.New("does not fit")
	errCode     = errors.New("looks like a code, and would not stay the same as a number")
	errOverflow = errors.New("is too large for a 64-bit integer")
	errInexact  = errors.New("has too many digits to stay exact as a float")
	errEncoding = errors.New("is not valid UTF-8; set encoding to windows-1252 if that is what the file is (`encoding:` on the source, or --encoding)")
	errMark     = fmt.Errorf("%w, as its separator may mark decimals or thousands; set decimal to point or comma (`decimal:` on the source, or --decimal)", format.ErrAmbiguous)
	errOrder    = fmt.Errorf("%w, as the day or the month may come first; set dates to day-first or month-first (`dates:` on the source, or --dates)", format.ErrAmbiguous)
)

// Parse stores text in a row of v. Its error shows the value and says what to try.
func (p *Parser) Parse(v *batch.Vector, row int, text []byte) error {
	if v.Type.Kind == batch.String {
		v.Strings[row] = string(text)
		return CheckString(text)
	}
	if text = Trim(text); isNull(text) {
		v.SetNull(row)
		return nil
	}
	err := errMisfit
	switch v.Type.Kind {
	case batch.Bool:
		v.Bools[row], err = parseBool(text)
	case batch.Int:
		v.Ints[row], err = p.parseInt(text)
	case batch.Float:
		v.Floats[row], err = p.parseFloat(text)
	case batch.Decimal:
		v.Decimals[row], err = p.parseDecimal(text, v.Type.Scale)
	case batch.Time, batch.Date:
		v.Ints[row], err = p.parseTime(text, v.Type.Kind)
	case batch.Interval:
		if micros, ok := scanInterval(text); ok {
			v.Ints[row], err = micros, nil
		}
	case batch.Bytes:
		v.Strings[row], err = parseBytes(text)
	}
	if err != nil {
		return p.explain(v.Type, text, err)
	}
	return nil
}

// CheckString reports text that is not valid UTF-8.
func CheckString(text []byte) error {
	if utf8.Valid(text) {
		return nil
	}
	return fmt.Errorf("%s %w", Quote(text), errEncoding)
}

// Misfit reports a value that is not of type t.
func (p *Parser) Misfit(t batch.Type, text []byte) error { return p.explain(t, text, errMisfit) }

func (p *Parser) explain(t batch.Type, text []byte, err error) error {
	if errors.Is(err, format.ErrAmbiguous) {
		return fmt.Errorf("%s %w", Quote(text), err)
	}
	better := "string"
	if errors.Is(err, errMisfit) {
		if _, notFloat := p.parseFloat(text); notFloat == nil && t.Numeric() {
			better = "float"
		} else if _, notTime := p.parseTime(text, batch.Time); notTime == nil && t.Kind == batch.Date {
			better = "time"
		}
		err = errors.New("is not " + p.describe(t))
	}
	if p.Declared || p.Column == "" {
		return fmt.Errorf("%s %w", Quote(text), err)
	}
	return fmt.Errorf("%s %w; correct it, or declare the type (`columns: {%[3]s: %[4]s}` on the source, or --columns %[3]s=%[4]s)",
		Quote(text), err, p.Column, better)
}

func (p *Parser) describe(t batch.Type) string {
	switch {
	case t.Kind == batch.Int || t.Kind == batch.Interval:
		return "an " + t.String()
	case t.Kind == batch.Float && p.Mark == Comma:
		return "a number with a decimal comma"
	case t.Kind == batch.Float:
		return "a number"
	case t.Kind == batch.List || t.Kind == batch.Struct:
		return "a " + t.Kind.String()
	case t.Temporal() && p.Order == DayFirst:
		return "a " + t.String() + " with the day first"
	case t.Temporal() && p.Order == MonthFirst:
		return "a " + t.String() + " with the month first"
	}
	return "a " + t.String()
}

// Quote shows a value in a message, shortened if it is long.
func Quote(text []byte) string {
	const longest = 80
	shown, more := string(text[:min(len(text), longest)]), ""
	if len(text) > longest {
		shown, more = strings.ToValidUTF8(shown, ""), "…"
	}
	if strings.Contains(shown, `"`) {
		return fmt.Sprintf("%#q%s", shown, more)
	}
	return strconv.Quote(shown) + more
}

// view lends text as a string, which must not outlive a change to it.
func view(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }

func parseBool(text []byte) (bool, error) {
	switch {
	case isAnyOf(text, "true", "t", "yes", "y", "1"):
		return true, nil
	case isAnyOf(text, "false", "f", "no", "n", "0"):
		return false, nil
	}
	return false, errMisfit
}

func parseBytes(text []byte) (string, error) {
	digits, isHex := cutPrefix(text, `\x`)
	if !isHex {
		return string(text), nil
	}
	decoded, err := hex.AppendDecode(nil, digits)
	if err != nil {
		return "", errMisfit
	}
	return string(decoded), nil
}

func (p *Parser) number(text []byte) (number, error) {
	mark := byte('.')
	if p.Mark == Comma {
		mark = ','
	}
	n, ok := scanNumber(p.scratch[:], text, mark)
	if p.Mark == EitherMark || p.Mark == LikelyPoint && bytes.IndexByte(text, ',') >= 0 {
		other, otherOK := scanNumber(p.scratch[len(p.scratch)/2:], text, ',')
		switch {
		case ok && otherOK && n.marked != other.marked:
			return n, errMark
		case otherOK:
			n, ok = other, true
		default:
			n, ok = scanNumber(p.scratch[:], text, '.')
		}
	}
	switch {
	case !ok:
		return n, errMisfit
	case n.code && !p.Declared:
		return n, errCode
	}
	return n, nil
}

// parseInt accepts any spelling of a whole number, such as 12.0 or 1e3.
func (p *Parser) parseInt(text []byte) (int64, error) {
	n, err := p.number(text)
	if err != nil {
		return 0, err
	}
	if n.whole() {
		x, err := strconv.ParseInt(view(n.plain), 10, 64)
		if err != nil {
			return 0, errOverflow
		}
		return x, nil
	}
	wide, ok := n.decimal(0)
	if !ok {
		return 0, errMisfit
	}
	x, fits := wide.Int64()
	if !fits {
		return 0, errOverflow
	}
	return x, nil
}

func (p *Parser) parseFloat(text []byte) (float64, error) {
	n, err := p.number(text)
	switch {
	case err != nil && isNonFinite(text):
		return strconv.ParseFloat(view(text), 64)
	case err != nil:
		return 0, err
	case n.overflows() && !p.Declared:
		return 0, errInexact
	}
	x, _ := strconv.ParseFloat(view(n.plain), 64)
	if math.IsInf(x, 0) {
		return 0, errors.New("is too large for a float")
	}
	return x, nil
}

// overflows reports whether n is written as an integer, and is too long for int64.
func (n number) overflows() bool {
	if !n.whole() || n.digits < 19 {
		return false
	}
	_, err := strconv.ParseInt(view(n.plain), 10, 64)
	return err != nil
}

func (p *Parser) parseDecimal(text []byte, scale int) (batch.Int128, error) {
	n, err := p.number(text)
	if err != nil {
		return batch.Int128{}, err
	}
	x, ok := n.decimal(scale)
	if !ok {
		return x, errMisfit
	}
	return x, nil
}

// decimal returns n at the given scale, unless that would lose a digit.
func (n number) decimal(scale int) (batch.Int128, bool) {
	if !n.exponent {
		return batch.ParseDecimal(view(n.plain), scale)
	}
	if len(n.plain) > 2*batch.MaxDigits || len(n.plain)-bytes.IndexAny(n.plain, "eE") > len("e+000") {
		return batch.Int128{}, false
	}
	exact, ok := new(big.Rat).SetString(view(n.plain))
	if !ok {
		return batch.Int128{}, false
	}
	digits, _ := exact.FloatPrec()
	return batch.ParseDecimal(exact.FloatString(digits), scale)
}

func (p *Parser) parseTime(text []byte, kind batch.Kind) (int64, error) {
	m, ok := scanMoment(text)
	if !ok && p.Declared && len(text) == len("20240131") && leadingDigits(text) == len(text) {
		m, ok = scanMoment(append(append(p.scratch[:0], text...), "T00:00"...))
	}
	if !ok {
		return 0, errMisfit
	}
	micros, ok := m.in(p.Order)
	if m.swappable && p.Order == EitherOrder && !m.dotted {
		other, otherOK := m.in(MonthFirst)
		if ok && otherOK && other != micros {
			return 0, errOrder
		}
		if otherOK {
			micros, ok = other, true
		}
	}
	if !ok || kind == batch.Date && micros%batch.Day != 0 {
		return 0, errMisfit
	}
	return micros, nil
}
