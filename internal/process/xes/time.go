package xes

import (
	"bytes"
	"time"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/format/cell"
)

// A clock reads times. The zero value is ready.
type clock struct {
	// date is the last one read, and midnight its start.
	date     [len("2006-01-02")]byte
	midnight int64
	other    *batch.Vector
}

// read takes a time with no zone for UTC, and drops what is finer than a microsecond.
func (c *clock) read(text []byte) (micros int64, zoned bool, err error) {
	if micros, ok := c.usual(text); ok {
		return micros, true, nil
	}
	if c.other == nil {
		c.other = batch.NewVector(batch.Time.Type())
	}
	c.other.Reset(1)
	parser := cell.Parser{Declared: true}
	text = cell.Trim(text)
	err = parser.Parse(c.other, 0, text)
	_, hours, _ := bytes.Cut(text, []byte{':'})
	return c.other.Ints[0], bytes.ContainsAny(hours, "+-ZzUuGg"), err
}

// usual reads 2006-01-02T15:04:05, any fraction, and Z or an offset such as +07:00.
func (c *clock) usual(text []byte) (micros int64, ok bool) {
	if len(text) < len("2006-01-02T15:04:05Z") || text[10] != 'T' || text[13] != ':' || text[16] != ':' {
		return 0, false
	}
	if date := [len(c.date)]byte(text); date != c.date || date[0] == 0 {
		century, year, month, day := pair(text), pair(text[2:]), pair(text[5:]), pair(text[8:])
		t := time.Date(int(100*century+year), time.Month(month), int(day), 0, 0, 0, 0, time.UTC)
		if max(century, year) > 99 || month < 1 || month > 12 || int64(t.Day()) != day || text[4] != '-' || text[7] != '-' {
			return 0, false
		}
		c.date, c.midnight = date, t.UnixMicro()
	}
	hour, minute, second := pair(text[11:]), pair(text[14:]), pair(text[17:])
	micros, rest := c.midnight+hour*batch.Hour+minute*batch.Minute+second*batch.Second, text[19:]
	if hour > 23 || max(minute, second) > 59 {
		return 0, false
	}
	if rest[0] == '.' {
		rest = rest[1:]
		for scale := batch.Second / 10; len(rest) > 0 && rest[0]-'0' <= 9; scale /= 10 {
			micros, rest = micros+scale*int64(rest[0]-'0'), rest[1:]
		}
	}
	if len(rest) != len("+07:00") || rest[0] != '+' && rest[0] != '-' || rest[3] != ':' {
		return micros, string(rest) == "Z"
	}
	hour, minute = pair(rest[1:]), pair(rest[4:])
	offset := hour*batch.Hour + minute*batch.Minute
	if rest[0] == '-' {
		offset = -offset
	}
	return micros - offset, hour <= 18 && minute <= 59
}

// pair reads two digits, or returns 100.
func pair(text []byte) int64 {
	if tens, units := text[0]-'0', text[1]-'0'; tens <= 9 && units <= 9 {
		return int64(10*tens + units)
	}
	return 100
}
