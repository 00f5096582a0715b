package expr

import (
	"maps"
	"slices"
	"strings"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
)

func yearOf(t int64) int64   { return int64(calendar(t).Year()) }
func monthOf(t int64) int64  { return int64(calendar(t).Month()) }
func dayOf(t int64) int64    { return int64(calendar(t).Day()) }
func hourOf(t int64) int64   { return floorMod(t, batch.Day) / batch.Hour }
func minuteOf(t int64) int64 { return floorMod(t, batch.Hour) / batch.Minute }
func secondOf(t int64) int64 { return floorMod(t, batch.Minute) / batch.Second }

func quarterOf(t int64) int64    { return (monthOf(t) + 2) / 3 }
func weekdayOf(t int64) int64    { return int64(calendar(t).Weekday()) }
func isoWeekdayOf(t int64) int64 { return (weekdayOf(t)+6)%7 + 1 }
func yearDayOf(t int64) int64    { return int64(calendar(t).YearDay()) }
func minuteMicros(t int64) int64 { return floorMod(t, batch.Minute) }

func isoYearOf(t int64) int64 {
	year, _ := calendar(t).ISOWeek()
	return int64(year)
}

func isoWeekOf(t int64) int64 {
	_, week := calendar(t).ISOWeek()
	return int64(week)
}

// A timeField is one part of a time or an interval. Where it has a fraction, read
// gives it in microseconds, of which there are perUnit in one.
type timeField struct {
	read    func(micros int64) int64
	perUnit float64
}

func whole(x int64) int64 { return x }
func zero(int64) int64    { return 0 }

var timeFields = map[string]timeField{
	"millennium": {read: func(t int64) int64 { return (yearOf(t) + 999) / 1000 }},
	"century":    {read: func(t int64) int64 { return (yearOf(t) + 99) / 100 }},
	"decade":     {read: func(t int64) int64 { return yearOf(t) / 10 }},
	"year":       {read: yearOf}, "isoyear": {read: isoYearOf}, "quarter": {read: quarterOf}, "month": {read: monthOf},
	"week": {read: isoWeekOf}, "day": {read: dayOf}, "doy": {read: yearDayOf}, "dow": {read: weekdayOf}, "isodow": {read: isoWeekdayOf},
	"hour": {read: hourOf}, "minute": {read: minuteOf}, "microsecond": {read: minuteMicros},
	"second": {minuteMicros, 1e6}, "millisecond": {minuteMicros, 1e3}, "epoch": {whole, 1e6},
	"julian":   {func(t int64) int64 { return t + 2440588*batch.Day }, float64(batch.Day)},
	"timezone": {read: zero}, "timezone_hour": {read: zero}, "timezone_minute": {read: zero},
}

var intervalFields = map[string]timeField{
	"day":         {read: func(x int64) int64 { return x / batch.Day }},
	"hour":        {read: func(x int64) int64 { return x % batch.Day / batch.Hour }},
	"minute":      {read: func(x int64) int64 { return x % batch.Hour / batch.Minute }},
	"second":      {func(x int64) int64 { return x % batch.Minute }, 1e6},
	"millisecond": {func(x int64) int64 { return x % batch.Minute }, 1e3},
	"microsecond": {read: func(x int64) int64 { return x % batch.Minute }},
	"epoch":       {whole, 1e6},
}

func datePart(at site, args []*Expr) (*Expr, error)     { return extract(at, timeFields, args) }
func intervalPart(at site, args []*Expr) (*Expr, error) { return extract(at, intervalFields, args) }

// extract gives a whole field as a decimal, like PostgreSQL's EXTRACT, so that it
// prints without a point and yet dividing it does not truncate.
func extract(at site, fields map[string]timeField, args []*Expr) (*Expr, error) {
	name, err := keyword(at, args[0], "field")
	if err != nil {
		return nil, err
	}
	f, ok := fields[strings.TrimSuffix(name, "s")]
	switch {
	case !ok:
		return nil, diag.Errorf(args[0].pos, "no %s field %q%s", args[1].typ, name, diag.Suggest(name, slices.Sorted(maps.Keys(fields))))
	case f.perUnit > 0:
		return at.call(floats.Type, cannotFail, each1(times, floats, func(t int64) float64 { return float64(f.read(t)) / f.perUnit }), args[1]), nil
	}
	return at.call(batch.DecimalOf(0), cannotFail, each1(times, decimals, func(t int64) batch.Int128 { return batch.Int128Of(f.read(t)) }), args[1]), nil
}
