package expr

import (
	"strings"
	"time"
	_ "time/tzdata" // for machines with no zones of their own, such as small containers

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
)

// A zone relates instants to what its clocks show. Both are microseconds since 1970.
type zone struct{ *time.Location }

func zoneOf(at site, arg *Expr) (zone, error) {
	name, ok := constantOf[string](arg)
	if !ok {
		return zone{}, diag.Errorf(arg.pos, "a zone of %s must be a constant, such as 'Europe/Berlin'", at.name)
	}
	if name == "utc" {
		return zone{time.UTC}, nil
	}
	location, err := time.LoadLocation(name)
	if err != nil || !sameEverywhere(name) {
		return zone{}, diag.Errorf(arg.pos, "no time zone %q; write its IANA name, capitals and all, such as 'Europe/Berlin', 'America/New_York' or 'UTC'", name)
	}
	return zone{location}, nil
}

// sameEverywhere reports whether a name is spelled as IANA's are, with a capital at the start of each part. Go also takes "Local", and
// any path among the machine's own files, such as ./localtime. Those would make a result depend on where the plan puts the operator.
func sameEverywhere(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if part == "" || part[0] < 'A' || part[0] > 'Z' {
			return false
		}
	}
	return name != "Local"
}

// offset is how far the zone's clocks are ahead of UTC at an instant.
func (z zone) offset(instant int64) int64 {
	_, seconds := time.UnixMicro(instant).In(z.Location).Zone()
	return int64(seconds) * batch.Second
}

// instant is when the zone's clocks show a time. If they show it twice or never, it is the later candidate, as in PostgreSQL.
func (z zone) instant(shown int64) int64 {
	if after := z.offset(shown + batch.Day); z.offset(shown-after) == after {
		return shown - after
	}
	return shown - z.offset(shown-batch.Day)
}

// zoned binds a function of one time, which may then move it by centuries without overflow.
func zoned(at site, t *Expr, move func(int64) int64) *Expr {
	const farthest = mostYears * 365 * batch.Day
	return at.call(times.Type, mayFail, tryEachRow(times, func(args []*batch.Vector, row int32) (int64, error) {
		if x := args[0].Ints[row]; -farthest < x && x < farthest {
			return move(x), nil
		}
		return 0, errOutOfRange
	}), t)
}

func convertTimezone(at site, args []*Expr) (*Expr, error) {
	from, err := zoneOf(at, args[0])
	if err != nil {
		return nil, err
	}
	to, err := zoneOf(at, args[1])
	if err != nil {
		return nil, err
	}
	return zoned(at, args[2], func(shown int64) int64 {
		instant := from.instant(shown)
		return instant + to.offset(instant)
	}), nil
}

func dateTruncInZone(at site, args []*Expr) (*Expr, error) {
	unit, err := truncationUnit(at, args[0])
	if err != nil {
		return nil, err
	}
	z, err := zoneOf(at, args[2])
	if err != nil {
		return nil, err
	}
	return zoned(at, args[1], func(t int64) int64 {
		offset := z.offset(t)
		switch {
		case unit.months > 0:
			return z.instant(floorMonths(t+offset, unit.months))
		case unit.micros == week:
			return z.instant(binStart(t+offset, week, firstMonday))
		case unit.micros == batch.Day:
			return z.instant(floorMultiple(t+offset, batch.Day))
		}
		return floorMultiple(t+offset, unit.micros) - offset // so an hour that the clocks repeat is two hours
	}), nil
}
