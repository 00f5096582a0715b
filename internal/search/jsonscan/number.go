package jsonscan

import (
	"math"
	"strconv"
)

// exactDigits is how many decimal digits a float64 always holds exactly.
const exactDigits = 15

// Number reads a number that a float64 can hold.
func (s *Scanner) Number() float64 {
	start := s.Offset()
	negative := s.skip('-')
	first := s.at
	mantissa, whole := s.digits(0)
	if whole > 1 && s.data[first] == '0' {
		s.Fail(start, "a number must not begin with a needless 0")
	}
	decimals := 0
	if s.skip('.') {
		mantissa, decimals = s.digits(mantissa)
	}
	if s.skip('e') || s.skip('E') {
		if !s.skip('+') {
			s.skip('-')
		}
		s.digits(0)
	} else if !negative && whole+decimals <= exactDigits {
		// Both operands are exact, so the quotient is correctly rounded.
		return float64(mantissa) / math.Pow10(decimals)
	}
	value, err := strconv.ParseFloat(string(s.data[start:s.at]), 64)
	if err != nil {
		s.Fail(start, "this number is too large")
	}
	return value
}

// Int reads a whole number that fits in 32 bits.
func (s *Scanner) Int() int {
	start := s.Offset()
	value := s.Number()
	if value != math.Trunc(value) || math.Abs(value) > math.MaxInt32 {
		s.Fail(start, "expected a whole number up to %d, found %v", math.MaxInt32, value)
		return 0
	}
	return int(value)
}

// digits reads one or more digits and appends them to value, which may overflow.
func (s *Scanner) digits(value uint64) (_ uint64, count int) {
	for _, c := range s.data[s.at:] {
		if c < '0' || c > '9' {
			break
		}
		value = 10*value + uint64(c-'0')
		count++
	}
	if s.at += count; count == 0 {
		s.expected("a number")
	}
	return value, count
}

func (s *Scanner) skip(c byte) bool {
	found := s.at < len(s.data) && s.data[s.at] == c
	if found {
		s.at++
	}
	return found
}
