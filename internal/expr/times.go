package expr

import (
	"errors"
	"math"
	"strings"
	"time"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
)

func timeFunctions() []*function {
	text, integer, instant, interval := texts.Type, integers.Type, times.Type, intervals.Type
	return []*function{
		define("date_trunc", "`date_trunc('hour', t)` is the start of that unit, from microsecond to millennium. Weeks start on Monday. A third argument names the [zone](#time-zones) whose calendar counts.",
			custom(takes(text, instant), instant, dateTrunc), custom(takes(text, instant, text), instant, dateTruncInZone)),
		define("convert_timezone", "`convert_timezone(from, to, t)` is what clocks show in the [zone](#time-zones) to when they show t in the zone from.",
			custom(takes(text, text, instant), instant, convertTimezone)),
		define("date_part", "`date_part('hour', t)` or `EXTRACT(hour FROM t)` is that field. See [the fields](#fields-and-patterns).",
			custom(takes(text, instant), anyDecimal, datePart), custom(takes(text, interval), anyDecimal, intervalPart)),
		define("year", "The year.", unary(times, integers, yearOf)),
		define("month", "The month, from 1.", unary(times, integers, monthOf)),
		define("day", "The day of the month.", unary(times, integers, dayOf)),
		define("hour", "The hour, from 0 to 23.", unary(times, integers, hourOf)),
		define("minute", "The minute.", unary(times, integers, minuteOf)),
		define("second", "The whole second.", unary(times, integers, secondOf)),
		define("date_bin", "`date_bin(size, t, origin)` is the start of the bin that holds t, where one bin starts at origin.",
			custom(takes(interval, instant, instant), instant, dateBin)),
		define("time_bucket", "`date_bin` from 1970-01-01, a Thursday, unless an origin is given.",
			custom(takes(interval, instant), instant, timeBucket), custom(takes(interval, instant, instant), instant, dateBin)),
		define("add_months", "Moves by the calendar, stopping at the end of a shorter month.", tryBinary(times, integers, times, addMonths)),
		define("to_timestamp", "The time that many seconds after 1970-01-01.",
			tryUnary(integers, times, scaledBy(batch.Second)), tryUnary(floats, times, secondsToMicros)),
		define("epoch", "The seconds since 1970-01-01, or in an interval.", unary(times, floats, microsToSeconds), unary(intervals, floats, microsToSeconds)),
		define("epoch_ms", "The milliseconds since 1970-01-01, to the nearest, or the whole ones in an interval. Given a number, the time after that many.",
			unary(times, integers, nearestMillis), unary(intervals, integers, func(x int64) int64 { return x / 1000 }), tryUnary(integers, times, scaledBy(1000))),
		define("make_date", "The date with that year, month and day.",
			strict(takes(integer, integer, integer), dates.Type, mayFail, tryEachRow(dates, dateFromParts))),
		define("make_timestamp", "The time with that year, month, day, hour, minute and second.",
			strict(takes(integer, integer, integer, integer, integer, floats.Type), instant, mayFail, tryEachRow(times, timeFromParts))),
		define("to_char", "`to_char(t, 'YYYY-MM-DD HH24:MI')` writes a time by [a pattern](#fields-and-patterns).", custom(takes(instant, text), text, toChar)),
	}
}

// mostYears is about as far from 1970 as microseconds in 64 bits reach.
const mostYears = 290_000

func calendar(micros int64) time.Time { return time.UnixMicro(micros).UTC() }

func startOfMonth(year int, month time.Month) int64 {
	return time.Date(year, month, 1, 0, 0, 0, 0, time.UTC).UnixMicro()
}

// floorMod returns x modulo a positive size, from 0 up to size.
func floorMod(x, size int64) int64 {
	rest := x % size
	return rest + rest>>63&size
}

func floorMultiple(x, size int64) int64 { return x - floorMod(x, size) }

// nearestMillis rounds halves away from zero.
func nearestMillis(micros int64) int64 { return micros/1000 + micros%1000/500 }

// floorTo returns the kernel that rounds times down to a multiple of size.
func floorTo(size int64) kernel { return floorFrom(0, size) }

// floorFrom returns the kernel that rounds times down to origin plus a multiple of size.
// Neighbouring times mostly share a bin, and then need no division.
func floorFrom(origin, size int64) kernel {
	phase := floorMod(origin, size)
	return func(result *batch.Vector, args []*batch.Vector, rows []int32) error {
		out, x, start := result.Ints, args[0].Ints, phase
		for _, row := range rows {
			t := x[row]
			if t < start || uint64(t-start) >= uint64(size) {
				start = binStart(t, size, phase)
			}
			if out[row] = start; start > t { // the bin starts before the earliest time there is
				out[row], start = math.MinInt64, phase
			}
		}
		return nil
	}
}

func binStart(t, size, phase int64) int64 { return t - floorMod(floorMod(t, size)-phase, size) }

func timeBucket(at site, args []*Expr) (*Expr, error) {
	return dateBin(at, append(args, constant(at.pos, times.Type, 0)))
}

func dateBin(at site, args []*Expr) (*Expr, error) {
	errSize := errors.New("the size must be positive")
	size, sizeKnown := constantOf[int64](args[0])
	if sizeKnown && size <= 0 {
		return nil, diag.Errorf(args[0].pos, "cannot compute %s: %v", at.name, errSize)
	}
	if origin, known := constantOf[int64](args[2]); known && sizeKnown {
		return at.call(times.Type, cannotFail, floorFrom(origin, size), args[1]), nil
	}
	return at.call(times.Type, !sizeKnown, tryEachRow(times, func(args []*batch.Vector, row int32) (int64, error) {
		size := args[0].Ints[row]
		if size <= 0 {
			return 0, errSize
		}
		return binStart(args[1].Ints[row], size, floorMod(args[2].Ints[row], size)), nil
	}), args...), nil
}

// keyword returns an argument that must be a constant string, in lower case.
func keyword(at site, arg *Expr, role string) (string, error) {
	word, ok := constantOf[string](arg)
	if !ok {
		return "", diag.Errorf(arg.pos, "the %s of %s must be a constant, such as 'hour'", role, at.name)
	}
	return strings.ToLower(word), nil
}

const firstMonday = 4 * batch.Day

func truncationUnit(at site, arg *Expr) (span, error) {
	name, err := keyword(at, arg, "unit")
	unit, ok := unitNamed(name)
	if err == nil && !ok {
		known := strings.Fields("microsecond millisecond second minute hour day week month quarter year decade century millennium")
		err = diag.Errorf(arg.pos, "no unit %q%s", name, diag.Suggest(name, known))
	}
	return unit, err
}

func dateTrunc(at site, args []*Expr) (*Expr, error) {
	var compute kernel
	switch unit, err := truncationUnit(at, args[0]); {
	case err != nil:
		return nil, err
	case unit.micros == week:
		compute = floorFrom(firstMonday, week)
	case unit.months == 0:
		compute = floorTo(unit.micros)
	default:
		compute = each1(times, times, func(t int64) int64 { return floorMonths(t, unit.months) })
	}
	return at.call(times.Type, cannotFail, compute, args[1]), nil
}

func floorMonths(t, size int64) int64 {
	const century = 1200
	phase := int64(12 * bit(size >= century)) // centuries and millennia start in a year 1
	year, month, _ := calendar(t).Date()
	months := binStart(int64(year)*12+int64(month)-1, size, phase)
	return startOfMonth(0, time.Month(months+1))
}

func addMonths(t, months int64) (int64, error) {
	year, month, day := calendar(t).Date()
	if max(months, -(months+1)) > 24*mostYears {
		return 0, errOverflow
	}
	if month += time.Month(months); max(year+int(month)/12, -year-int(month)/12) > mostYears {
		return 0, errOverflow
	}
	lastDay := startOfMonth(year, month+1) - batch.Day
	return min(startOfMonth(year, month)+int64(day-1)*batch.Day, lastDay) + floorMod(t, batch.Day), nil
}

func scaledBy(unit int64) func(int64) (int64, error) {
	return func(x int64) (int64, error) { return multiplyInts(x, unit) }
}

func secondsToMicros(seconds float64) (int64, error) {
	whole, fraction := math.Modf(seconds)
	if !(math.Abs(whole) < float64(math.MaxInt64/batch.Second)) {
		return 0, errOutOfRange
	}
	return int64(whole)*batch.Second + int64(math.RoundToEven(fraction*float64(batch.Second))), nil
}

func microsToSeconds(micros int64) float64 { return float64(micros) / float64(batch.Second) }

func makeDate(year, month, day int64) (int64, error) {
	if year < 1 || year > mostYears || month < 1 || month > 12 || day < 1 || day > 31 {
		return 0, errNoSuchTime
	}
	date := startOfMonth(int(year), time.Month(month)) + (day-1)*batch.Day
	if day > 28 && dayOf(date) != day {
		return 0, errNoSuchTime
	}
	return date, nil
}

func dateFromParts(args []*batch.Vector, row int32) (int64, error) {
	return makeDate(args[0].Ints[row], args[1].Ints[row], args[2].Ints[row])
}

func timeFromParts(args []*batch.Vector, row int32) (int64, error) {
	date, err := dateFromParts(args, row)
	hour, minute, second := args[3].Ints[row], args[4].Ints[row], args[5].Floats[row]
	if err != nil || hour < 0 || hour > 23 || minute < 0 || minute > 59 || !(0 <= second && second <= 60) {
		return 0, errNoSuchTime
	}
	micros, err := secondsToMicros(second)
	return date + hour*batch.Hour + minute*batch.Minute + micros, err
}
