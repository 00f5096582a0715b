package cell

import (
	"errors"
	"math"
	"strconv"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/format"
)

// What follows is for those who ask what each value is, and expect many to fit no type. Their text is trimmed already.

// IsNull reports whether text stands for a missing value in any column but one of strings.
func IsNull(text []byte) bool { return isNull(text) }

// A Form is how a number is written.
type Form uint8

// The forms.
const (
	Whole      Form = iota // 12
	Code                   // 012
	Fractional             // 12.0, 1e3 or NaN
)

// Number reads a number of any form. Its error words nothing, but may be [format.ErrAmbiguous].
func (p *Parser) Number(text []byte) (float64, Form, error) {
	n, err := p.number(text)
	form := Fractional
	switch {
	case errors.Is(err, errCode) || err == nil && n.code:
		form = Code
	case err != nil && isNonFinite(text):
		n.plain = text
	case err != nil:
		return 0, form, err
	case n.whole():
		form = Whole
	}
	x, err := strconv.ParseFloat(view(n.plain), 64)
	if math.IsInf(x, 0) {
		return x, form, nil // though it may be too large rather than infinite
	}
	return x, form, err
}

// IsTime reports whether text is a date or a time, even one whose day and month could be swapped.
func (p *Parser) IsTime(text []byte) bool {
	_, err := p.parseTime(text, batch.Time)
	return err == nil || errors.Is(err, format.ErrAmbiguous)
}
