package expr

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/weir/weir/internal/batch"
)

// A timeCode is a part of a to_char pattern: a number or a name, and its width unless FM precedes it.
type timeCode struct {
	code   string
	width  int
	number func(t int64) int64
	name   func(t int64) string
}

func monthName(t int64) string   { return calendar(t).Month().String() }
func weekdayName(t int64) string { return calendar(t).Weekday().String() }
func halfOfDay(t int64) string   { return [...]string{"AM", "PM"}[hourOf(t)/12] }
func daySecondOf(t int64) int64  { return floorMod(t, batch.Day) / batch.Second }
func clockHourOf(t int64) int64  { return (hourOf(t)+11)%12 + 1 }

// timeCodes has each code ahead of those that it starts with.
var timeCodes = []timeCode{
	{code: "YYYY", width: 4, number: yearOf},
	{code: "YY", width: 2, number: func(t int64) int64 { return floorMod(yearOf(t), 100) }},
	{code: "IYYY", width: 4, number: isoYearOf},
	{code: "IW", width: 2, number: isoWeekOf},
	{code: "ID", number: isoWeekdayOf},
	{code: "Q", number: quarterOf},
	{code: "MONTH", width: 9, name: monthName},
	{code: "MON", name: func(t int64) string { return monthName(t)[:3] }},
	{code: "MM", width: 2, number: monthOf},
	{code: "WW", width: 2, number: func(t int64) int64 { return (yearDayOf(t) + 6) / 7 }},
	{code: "DAY", width: 9, name: weekdayName},
	{code: "DY", name: func(t int64) string { return weekdayName(t)[:3] }},
	{code: "DDD", width: 3, number: yearDayOf},
	{code: "DD", width: 2, number: dayOf},
	{code: "D", number: func(t int64) int64 { return weekdayOf(t) + 1 }},
	{code: "HH24", width: 2, number: hourOf},
	{code: "HH12", width: 2, number: clockHourOf},
	{code: "HH", width: 2, number: clockHourOf},
	{code: "MI", width: 2, number: minuteOf},
	{code: "SSSSS", number: daySecondOf},
	{code: "SSSS", number: daySecondOf},
	{code: "SS", width: 2, number: secondOf},
	{code: "MS", width: 3, number: func(t int64) int64 { return floorMod(t, batch.Second) / 1000 }},
	{code: "US", width: 6, number: func(t int64) int64 { return floorMod(t, batch.Second) }},
	{code: "AM", name: halfOfDay},
	{code: "PM", name: halfOfDay},
	{code: "TZ", name: func(int64) string { return "UTC" }},
}

// A timeWriter appends one part of a time.
type timeWriter func(dst []byte, t int64) []byte

// writer returns the writer for the code as it was spelled, which gives a name its case.
func (c timeCode) writer(spelled string, padded bool) timeWriter {
	width := c.width * bit(padded || c.code == "MS" || c.code == "US")
	if c.number != nil {
		return func(dst []byte, t int64) []byte {
			var buffer [20]byte
			digits := strconv.AppendInt(buffer[:0], c.number(t), 10)
			return append(append(dst, "000000"[:max(0, width-len(digits))]...), digits...)
		}
	}
	appendName := appendCapitalized
	switch spelled {
	case c.code:
		appendName = appendUpper
	case strings.ToLower(c.code):
		appendName = appendLower
	}
	return func(dst []byte, t int64) []byte {
		name := c.name(t)
		return append(appendName(dst, name), "         "[:max(0, width-len(name))]...)
	}
}

func compileTimePattern(pattern, _ string) (writers []timeWriter, _ error) {
	startsWith := func(code string) bool {
		return len(pattern) >= len(code) && strings.EqualFold(pattern[:len(code)], code)
	}
	for padded := true; pattern != ""; {
		if startsWith("FM") {
			pattern, padded = pattern[2:], false
			continue
		}
		if i := slices.IndexFunc(timeCodes, func(c timeCode) bool { return startsWith(c.code) }); i >= 0 {
			n := len(timeCodes[i].code)
			writers, pattern, padded = append(writers, timeCodes[i].writer(pattern[:n], padded)), pattern[n:], true
			continue
		}
		text := pattern[:1]
		if pattern = pattern[1:]; text == `"` {
			text, pattern, _ = strings.Cut(pattern, `"`)
		} else if isPlainName(strings.ToLower(text)) && !strings.Contains("TtZz_", text) || text == "%" {
			return nil, fmt.Errorf("no code starts at %q; use codes such as YYYY-MM-DD HH24:MI:SS, and put other words in double quotes", text+pattern)
		}
		writers = append(writers, func(dst []byte, _ int64) []byte { return append(dst, text...) })
	}
	return writers, nil
}

func toChar(at site, args []*Expr) (*Expr, error) {
	source := patternSource[[]timeWriter]{compile: compileTimePattern, optionArg: len(args)}
	_, fixed, err := source.fixed(args)
	if err != nil {
		return nil, err
	}
	return at.callWithState(texts.Type, !fixed, func() kernel {
		patternAt := source.cached()
		return writeEach(func(dst []byte, args []*batch.Vector, row int32) ([]byte, error) {
			writers, err := patternAt(args, row)
			for _, write := range writers {
				dst = write(dst, args[0].Ints[row])
			}
			return dst, err
		})()
	}, args...), nil
}
