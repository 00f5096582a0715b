package expr

import (
	"errors"
	"strings"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/syntax"
)

var (
	errNotInterval = errors.New("write amounts and units, as in '10 minutes', '1 day 2 hours' or '01:30:00'")
	errNoLength    = errors.New("months and years have no fixed length, so they can only be added to a time or taken from it; use days, or date_trunc")
)

// A span is an interval as written. Values have no months: those exist only in a
// literal that is added to a time.
type span struct{ months, micros int64 }

// unitNamed returns the length of a unit, by its name in the singular or the plural.
func unitNamed(name string) (span, bool) {
	if len(name) > 2 && name != "centuries" {
		name = strings.TrimSuffix(name, "s")
	}
	unit, ok := units[name]
	return unit, ok
}

var units = map[string]span{
	"microsecond": {micros: 1}, "us": {micros: 1}, "millisecond": {micros: 1000}, "ms": {micros: 1000},
	"second": {micros: batch.Second}, "sec": {micros: batch.Second}, "s": {micros: batch.Second},
	"minute": {micros: batch.Minute}, "min": {micros: batch.Minute}, "m": {micros: batch.Minute},
	"hour": {micros: batch.Hour}, "hr": {micros: batch.Hour}, "h": {micros: batch.Hour},
	"day": {micros: batch.Day}, "d": {micros: batch.Day}, "week": {micros: week}, "w": {micros: week},
	"month": {months: 1}, "mon": {months: 1}, "quarter": {months: 3}, "year": {months: 12}, "yr": {months: 12}, "y": {months: 12},
	"decade": {months: 120}, "century": {months: 1200}, "centuries": {months: 1200}, "millennium": {months: 12000},
}

const week = 7 * batch.Day

func parseFixedInterval(text string) (int64, error) {
	length, err := parseInterval(text)
	if err == nil && length.months != 0 {
		err = errNoLength
	}
	return length.micros, err
}

func parseInterval(text string) (total span, err error) {
	s := scanner{rest: strings.ToLower(strings.TrimSpace(text))}
	for more := true; more; more = s.rest != "" {
		add := addInts
		if s.sign() {
			add = subtractInts
		}
		part, err := s.intervalPart()
		if err != nil {
			return span{}, err
		}
		months, monthsErr := add(total.months, part.months)
		micros, microsErr := add(total.micros, part.micros)
		if monthsErr != nil || microsErr != nil {
			return span{}, errOutOfRange
		}
		total = span{months, micros}
		s.spaces()
	}
	return total, nil
}

// intervalPart reads an amount and its unit, or a clock.
func (s *scanner) intervalPart() (span, error) {
	const mostHourDigits = 10
	if strings.HasPrefix(strings.TrimLeft(s.rest, "0123456789"), ":") {
		if micros := s.clock(mostHourDigits); !s.failed {
			return span{micros: micros}, nil
		}
		return span{}, errNotInterval
	}
	amount := s.while(func(c byte) bool { return isDigit(c) || c == '.' }, len(s.rest))
	s.spaces()
	unit, ok := unitNamed(s.while(func(c byte) bool { return 'a' <= c && c <= 'z' }, len(s.rest)))
	const scale = 12
	exact, err := parseDecimal(amount, scale)
	if !ok || errors.Is(err, errNotNumber) {
		return span{}, errNotInterval
	}
	if err == nil {
		exact, err = multiplyDecimals(exact, batch.Int128Of(unit.months+unit.micros))
	}
	count, err := narrow(dropDigits(exact, scale, toNearest), err)
	switch {
	case unit.months == 0:
		return span{micros: count}, err
	case dropDigits(exact, scale, toFloor) != dropDigits(exact, scale, toCeiling):
		return span{}, errors.New("months must be whole")
	}
	return span{months: count}, err
}

// calendarSpan reports whether e is an interval literal with months in it.
func calendarSpan(e *syntax.Expr) (span, bool) {
	switch e.Op {
	case syntax.Interval, syntax.String:
		length, err := parseInterval(e.Text)
		return length, err == nil && length.months != 0
	case syntax.Cast:
		if t, _ := batch.ParseType(e.Text); t.Kind == batch.Interval {
			return calendarSpan(e.Args[0])
		}
	case syntax.Negate:
		length, ok := calendarSpan(e.Args[0])
		return span{-length.months, -length.micros}, ok
	}
	return span{}, false
}

// calendarShift binds e if it moves a time by a literal with months: first by those, then by the rest.
func (b *binder) calendarShift(e *syntax.Expr) (_ *Expr, ok bool) {
	if e.Text != "+" && e.Text != "-" {
		return nil, false
	}
	subject := e.Args[0]
	length, ok := calendarSpan(e.Args[1])
	if !ok && e.Text == "+" {
		subject = e.Args[1]
		length, ok = calendarSpan(e.Args[0])
	}
	if !ok {
		return nil, false
	}
	moved := b.bind(subject)
	if moved == nil {
		return nil, true
	}
	if _, ok := coercionCost(moved, times.Type); !ok {
		return nil, false
	}
	if e.Text == "-" {
		length = span{-length.months, -length.micros}
	}
	moved = b.check(site{e.Pos, "add_months"}.apply(moved, constant(e.Pos, integers.Type, length.months)))
	if moved == nil || length.micros == 0 {
		return moved, true
	}
	return b.check(site{e.Pos, "+"}.apply(moved, constant(e.Pos, intervals.Type, length.micros))), true
}
