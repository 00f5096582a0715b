package cell

import (
	"bytes"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/format"
)

// A Survey gathers evidence about one column. The zero value has seen nothing.
type Survey struct {
	values              int // not NULL
	bools, dates, times int
	point, comma        reading
	onlyPoint           int // numbers that need a decimal point, such as 1.5 or 1,234,567
	onlyComma           int
	unclearPoints       int // such as 1.234
	unclearCommas       int // such as 1,234
	addresses           int // such as 192.168.100.200, which is also a number with a decimal comma
	onlyDayFirst        int
	onlyMonthFirst      int
	unclearDates        int
	codes               bool
	longest             int // the digits of the longest integer that overflows int64

	scratch [2][32]byte
}

// A reading counts the values that are numbers under one decimal mark.
type reading struct{ integers, floats int }

func (r *reading) add(n number) {
	if n.whole() {
		r.integers++
	} else {
		r.floats++
	}
}

// Add considers one value.
func (s *Survey) Add(text []byte) {
	if text = Trim(text); isNull(text) {
		return
	}
	s.values++
	switch {
	case s.addNumber(text), s.addMoment(text):
	case isAnyOf(text, "true", "false"):
		s.bools++
	case isNonFinite(text):
		s.point.floats++
		s.comma.floats++
	}
}

func (s *Survey) addNumber(text []byte) bool {
	unsigned, _ := cutPrefix(text, "-")
	if n := leadingDigits(unsigned); n > 0 && n < 19 && (n == 1 || unsigned[0] != '0') { // the commonest cases, quickly
		switch rest := unsigned[n:]; {
		case len(rest) == 0:
			s.point.integers++
			s.comma.integers++
			return true
		case rest[0] == '.' && len(rest) != len(".000") && leadingDigits(rest[1:]) == len(rest)-1:
			s.point.floats++
			s.onlyPoint++
			return true
		case rest[0] == '-':
			return false
		}
	}
	point, isPoint := scanNumber(s.scratch[0][:], text, '.')
	comma, isComma := scanNumber(s.scratch[1][:], text, ',')
	if isPoint {
		s.point.add(point)
		s.noteExactness(point)
	}
	if isComma {
		s.comma.add(comma)
		s.noteExactness(comma)
	}
	switch {
	case isPoint && !isComma:
		s.onlyPoint++
	case isComma && !isPoint && comma.whole() && comma.groups == 3:
		s.addresses++
	case isComma && !isPoint:
		s.onlyComma++
	case isPoint && point.marked:
		s.unclearPoints++
	case isComma && comma.marked:
		s.unclearCommas++
	}
	return isPoint || isComma
}

func (s *Survey) noteExactness(n number) {
	s.codes = s.codes || n.code
	if n.overflows() {
		s.longest = max(s.longest, n.digits)
	}
}

func (s *Survey) addMoment(text []byte) bool {
	m, ok := scanMoment(text)
	if !ok || m.shortYear && m.dotted && !m.timed && bytes.LastIndexByte(text, '.') < len("31.01") { // 1.2.10 is a version
		return false
	}
	_, dayFirst := m.in(DayFirst)
	monthFirst := dayFirst
	if m.swappable {
		_, monthFirst = m.in(MonthFirst)
	}
	switch {
	case !dayFirst && !monthFirst:
		return false
	case !monthFirst:
		s.onlyDayFirst++
	case !dayFirst:
		s.onlyMonthFirst++
	case m.swappable && !m.dotted:
		s.unclearDates++
	}
	if m.timed {
		s.times++
	} else {
		s.dates++
	}
	return true
}

// Type returns the column's type under a decimal mark, or Null if it saw no value.
func (s *Survey) Type(mark Mark) batch.Type {
	numbers := s.point
	if mark == Comma || mark != Point && s.unclearCommas > 0 {
		numbers = s.comma
	}
	switch {
	case s.values == 0:
		return batch.Null.Type()
	case s.mostly(s.bools):
		return batch.Bool.Type()
	case s.mostly(s.dates+s.times) && s.times == 0:
		return batch.Date.Type()
	case s.mostly(s.dates + s.times):
		return batch.Time.Type()
	case !s.numeric() || s.codes || s.longest > batch.MaxDigits || s.longest > 0 && numbers.floats > 0:
		return batch.String.Type()
	case s.longest > 0:
		return batch.DecimalOf(0)
	case numbers.floats > 0 || numbers.integers == 0:
		return batch.Float.Type()
	}
	return batch.Int.Type()
}

// numeric reports whether the values are numbers, even if they disagree about the mark.
func (s *Survey) numeric() bool {
	numbers := s.point.integers + s.point.floats + s.onlyComma
	if s.addresses < numbers || s.onlyComma > 0 {
		numbers += s.addresses
	}
	return s.mostly(numbers)
}

// mostly reports whether all values but a stray one, or one in a hundred, are among those counted.
func (s *Survey) mostly(count int) bool {
	strays := s.values - count
	return count > strays && (strays <= 1 || 100*strays <= s.values)
}

// mark returns the decimal mark that the values show, or else fallback.
func (s *Survey) mark(fallback Mark) Mark {
	switch {
	case s.onlyComma > s.onlyPoint:
		return Comma
	case s.onlyPoint > 0:
		return Point
	}
	return fallback
}

// SharedMark returns the mark for those of a file's columns that do not show their own:
// the one that the others show. Semicolons between fields cast doubt on 1.234.
func SharedMark(columns []Survey, semicolons bool) Mark {
	var shown [Comma + 1]bool
	for i := range columns {
		if s := &columns[i]; s.numeric() && !s.codes {
			shown[s.mark(LikelyPoint)] = true
		}
	}
	switch {
	case shown[Point] && (!shown[Comma] || !semicolons):
		return Point
	case shown[Comma] && !shown[Point] && semicolons:
		return Comma
	case shown[Comma] || semicolons:
		return EitherMark
	}
	return LikelyPoint
}

// Parser returns a parser that follows the options, or else what the values show, or else the fallback.
func (s *Survey) Parser(options format.ReadOptions, fallback Mark) Parser {
	p := Parser{Mark: s.mark(fallback)}
	switch options.Decimal {
	case "point":
		p.Mark = Point
	case "comma":
		p.Mark = Comma
	}
	switch {
	case options.Dates == "month-first", options.Dates == "" && s.onlyMonthFirst > s.onlyDayFirst:
		p.Order = MonthFirst
	case options.Dates == "day-first", s.onlyDayFirst > 0:
		p.Order = DayFirst
	}
	return p
}

// Unsettled reports whether p would find some of the values ambiguous as type t.
func (s *Survey) Unsettled(t batch.Type, p *Parser) bool {
	if t.Temporal() {
		return p.Order == EitherOrder && s.unclearDates > 0
	}
	return t.Numeric() && (p.Mark <= EitherMark && s.unclearCommas > 0 || p.Mark == EitherMark && s.unclearPoints > 0)
}
