package cell

import (
	"bytes"
	"strings"
	"time"

	"github.com/weir/weir/internal/batch"
)

// An Order says how to read a date such as 01/02/2024.
type Order uint8

// The orders. With EitherOrder, a date that does not show its own is ambiguous.
const (
	EitherOrder Order = iota
	DayFirst
	MonthFirst
)

// A moment is a date and time as written, before its order is known.
type moment struct {
	year, month, day int
	swappable        bool  // written as day and month in numbers, or the reverse
	dotted           bool  // as in 31.01.2024, which nobody writes month first
	shortYear        bool  // written with two digits
	timed            bool  // has a time of day
	clock            int64 // from midnight UTC
}

// in returns the moment under one order, and whether that is a real date.
func (m moment) in(order Order) (micros int64, ok bool) {
	if m.swappable && order == MonthFirst {
		m.month, m.day = m.day, m.month
	}
	micros, ok = midnight(m.year, m.month, m.day)
	return micros + m.clock, ok
}

func midnight(year, month, day int) (micros int64, ok bool) {
	t := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	return t.UnixMicro(), month >= 1 && month <= 12 && day >= 1 && (day <= 28 || t.Day() == day)
}

// A timeScanner consumes the parts of a time from the left.
type timeScanner struct{ rest []byte }

func scanMoment(text []byte) (m moment, ok bool) {
	const shortest, longest = len("1/2/24"), 64
	if len(text) < shortest || len(text) > longest {
		return m, false
	}
	s := timeScanner{text}
	if !s.date(&m) {
		return m, false
	}
	if len(s.rest) == 0 {
		return m, true
	}
	if !s.take("Tt:") && !s.skip(", ") {
		return m, false
	}
	m.timed = true
	return m, s.clock(&m) && s.zone(&m) && len(s.rest) == 0
}

func (s *timeScanner) date(m *moment) bool {
	if s.name("monday tuesday wednesday thursday friday saturday sunday") > 0 {
		s.skip(", ")
	}
	if m.month = s.month(); m.month > 0 { // Jan 31, 2024
		s.skip(" -")
		m.day, _ = s.number(2)
		return s.skip(", -") && s.year(m)
	}
	first, digits := s.number(8)
	if digits == 8 && len(s.rest) > 0 && s.rest[0] == 'T' { // 20240131T120000
		m.year, m.month, m.day = first/10000, first/100%100, first%100
		return true
	}
	if digits == 0 || digits == 3 || digits > 4 || len(s.rest) == 0 {
		return false
	}
	separator := view(s.rest[:1])
	if !s.take("-/. ") {
		return false
	}
	s.skip(" ")
	if m.month = s.month(); m.month > 0 {
		s.skip(", -/")
	} else if m.month, _ = s.number(2); separator == " " || !s.take(separator) {
		return false
	} else {
		m.swappable, m.dotted = digits <= 2, separator == "."
	}
	if digits == 4 { // 2024-01-31
		m.year = first
		m.day, _ = s.number(2)
		return true
	}
	m.day = first
	return s.year(m)
}

// year reads four digits, or two as POSIX does: 69 is 1969 and 68 is 2068.
func (s *timeScanner) year(m *moment) bool {
	year, digits := s.number(4)
	if m.year, m.shortYear = year, digits == 2; m.shortYear {
		m.year = 1969 + (year+31)%100
	}
	return digits == 2 || digits == 4
}

func (s *timeScanner) month() int {
	month := s.name("january february march april may june july august september october november december")
	if month > 0 {
		s.take(".")
	}
	return month
}

// name takes three or more letters that begin one of names, and returns its place from 1.
func (s *timeScanner) name(names string) int {
	word := s.word()
	if len(word) < 3 {
		return 0
	}
	place := 0
	for name := range strings.SplitSeq(names, " ") {
		if place++; len(word) <= len(name) && strings.EqualFold(view(word), name[:len(word)]) {
			s.rest = s.rest[len(word):]
			return place
		}
	}
	return 0
}

func (s *timeScanner) clock(m *moment) bool {
	hour, digits := s.number(2)
	compact := digits == 2 && leadingDigits(s.rest) == 4
	if digits == 0 || !compact && !s.take(":") {
		return false
	}
	minute, digits := s.number(2)
	second := 0
	if digits == 2 && (compact || s.take(":")) {
		if second, digits = s.number(2); s.take(".,") {
			m.clock = s.fraction()
		}
	}
	s.skip(" \u00a0\u202f")
	if half := s.word(); isAnyOf(half, "am", "pm") {
		if hour > 12 {
			return false
		}
		if hour, s.rest = hour%12, s.rest[2:]; half[0]|0x20 == 'p' {
			hour += 12
		}
	}
	m.clock += int64(hour)*batch.Hour + int64(minute)*batch.Minute + int64(second)*batch.Second
	return digits == 2 && minute < 60 && second <= 60 && (hour < 24 || m.clock == batch.Day)
}

// fraction reads the digits after a second's point as microseconds, dropping any finer ones.
func (s *timeScanner) fraction() int64 {
	micros, digits := s.number(6)
	s.rest = s.rest[leadingDigits(s.rest):]
	return int64(micros) * int64(powersOfTen[6-digits])
}

// zone reads UTC or an offset. Other abbreviations are refused: CST and IST each name several zones.
func (s *timeScanner) zone(m *moment) bool {
	s.skip(" ")
	s.utc()
	sign := int64(1)
	if s.take("-") {
		sign = -1
	} else if !s.take("+") {
		return true
	}
	hours, digits := s.number(2)
	s.take(":")
	minutes, minuteDigits := s.number(2)
	m.clock -= sign * (int64(hours)*batch.Hour + int64(minutes)*batch.Minute)
	if s.skip(" ") {
		s.rest = s.rest[len(s.word()):] // the offset's name, as in "+0100 CET"
	}
	return digits > 0 && hours <= 18 && minutes < 60 && minuteDigits != 1
}

func (s *timeScanner) utc() {
	if word := s.word(); isAnyOf(word, "z", "ut", "utc", "gmt") {
		s.rest = s.rest[len(word):]
	}
}

func (s *timeScanner) number(most int) (value, digits int) {
	for ; digits < most && digits < len(s.rest) && s.rest[digits]-'0' <= 9; digits++ {
		value = 10*value + int(s.rest[digits]-'0')
	}
	s.rest = s.rest[digits:]
	return value, digits
}

// word returns the letters that come next, without taking them.
func (s *timeScanner) word() []byte {
	n := 0
	for n < len(s.rest) && s.rest[n]|0x20-'a' < 26 {
		n++
	}
	return s.rest[:n]
}

// take takes one byte if it is among choices.
func (s *timeScanner) take(choices string) bool {
	for i := 0; i < len(choices) && len(s.rest) > 0; i++ {
		if s.rest[0] == choices[i] {
			s.rest = s.rest[1:]
			return true
		}
	}
	return false
}

// skip takes all the characters that are among choices, and reports whether there were any.
func (s *timeScanner) skip(choices string) bool {
	before := len(s.rest)
	if before > 0 && s.rest[0]-'0' > 9 {
		s.rest = bytes.TrimLeft(s.rest, choices)
	}
	return len(s.rest) < before
}

// scanInterval reads hours, minutes and seconds, as in -26:03:04.5.
func scanInterval(text []byte) (micros int64, ok bool) {
	s := timeScanner{text}
	negative := s.take("-")
	hours, digits := s.number(9)
	if digits == 0 || !s.take(":") {
		return 0, false
	}
	minutes, digits := s.number(2)
	seconds := 0
	if digits == 2 && s.take(":") {
		if seconds, digits = s.number(2); s.take(".") {
			micros = s.fraction()
		}
	}
	micros += int64(hours)*batch.Hour + int64(minutes)*batch.Minute + int64(seconds)*batch.Second
	if negative {
		micros = -micros
	}
	return micros, digits == 2 && minutes < 60 && seconds < 60 && len(s.rest) == 0
}
