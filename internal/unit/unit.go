// Package unit reads and prints quantities. A quantity always carries its unit:
// 500ms, 20000/s, 8GiB, 100Mbit/s.
package unit

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weir/weir/internal/diag"
)

// A Duration is a span of time, such as 500ms, 1h30m or 7d.
type Duration time.Duration

// A Rate counts rows per second.
type Rate float64

// A Size counts bytes.
type Size float64

// A Bandwidth counts bytes per second.
type Bandwidth float64

// A Distance counts metres.
type Distance float64

// A scale is one unit: its spellings, usual one first, and what it multiplies by.
type scale struct {
	names  string
	factor float64
}

var (
	durations = []scale{
		{"ns", 1}, {"us µs", 1e3}, {"ms", 1e6}, {"s sec second seconds", 1e9},
		{"m min minute minutes", 60e9}, {"h hour hours", 3600e9}, {"d day days", 86400e9},
	}
	sizes = []scale{
		{"B", 1}, {"kB KB", 1e3}, {"MB", 1e6}, {"GB", 1e9}, {"TB", 1e12},
		{"KiB", 1 << 10}, {"MiB", 1 << 20}, {"GiB", 1 << 30}, {"TiB", 1 << 40},
	}
	bandwidths = []scale{
		{"bit/s bps", 1.0 / 8}, {"kbit/s kbps Kbit/s Kbps", 1e3 / 8}, {"Mbit/s Mbps", 1e6 / 8}, {"Gbit/s Gbps", 1e9 / 8},
		{"B/s", 1}, {"kB/s KB/s", 1e3}, {"MB/s", 1e6}, {"GB/s", 1e9}, {"KiB/s", 1 << 10}, {"MiB/s", 1 << 20}, {"GiB/s", 1 << 30},
	}
	rates = []scale{{"/s", 1}, {"k/s", 1e3}, {"M/s", 1e6}, {"/min /m", 1.0 / 60}, {"/h", 1.0 / 3600}, {"/d", 1.0 / 86400}}

	distances = []scale{{"m", 1}, {"km", 1e3}, {"nmi", 1852}}
)

// cutNumber splits text after its leading number.
func cutNumber(text string) (number, rest string) {
	end := 0
	digit := func(i int) bool { return i < len(text) && '0' <= text[i] && text[i] <= '9' }
	for end < len(text) && (digit(end) || text[end] == '.' || text[end] == '_' || text[end] == 'e' && end > 0 && digit(end+1)) {
		end++
	}
	return text[:end], strings.TrimSpace(text[end:])
}

// parse reads a number that is not negative and one of the units. The usual unit is the one to suggest.
func parse(text string, units []scale, usual string) (float64, error) {
	number, name := cutNumber(strings.TrimSpace(text))
	amount, err := strconv.ParseFloat(strings.ReplaceAll(number, "_", ""), 64)
	switch {
	case strings.HasPrefix(name, "-") && number == "":
		return 0, fmt.Errorf("%q cannot be negative", text)
	case err != nil:
		return 0, fmt.Errorf("%q is not a number with a unit, such as 10%s", text, usual)
	case name == "":
		return 0, fmt.Errorf("%s needs a unit, as in %s%s", number, number, usual)
	}
	var known, all []string
	for _, u := range units {
		spellings := strings.Fields(u.names)
		if !slices.Contains(spellings, name) {
			known, all = append(known, spellings[0]), append(all, spellings...)
			continue
		}
		if math.IsInf(amount*u.factor, 0) {
			return 0, fmt.Errorf("%q is too large", text)
		}
		return amount * u.factor, nil
	}
	// The nearest spelling would be another amount: Mb is a megabit, and not MB, and Mi is how Kubernetes writes MiB.
	for _, meant := range []string{strings.Replace(name, "b/s", "bit/s", 1), name + "B"} {
		if slices.Contains(all, meant) {
			return 0, fmt.Errorf("no unit %q in %q%s", name, text, diag.Suggest(meant, []string{meant}))
		}
	}
	if _, near := diag.Closest(name, all); near {
		known = all
	}
	return 0, fmt.Errorf("no unit %q in %q%s", name, text, diag.Suggest(name, known))
}

// longest keeps sums of a few durations, and of times and durations, far from overflow.
const longest = 100 * 365 * 24 * time.Hour

// ParseScalar reads a duration, which may be negative or have several parts.
func (d *Duration) ParseScalar(text string, _ diag.Pos) error {
	rest, negative := strings.CutPrefix(strings.TrimSpace(text), "-")
	total := 0.0
	for first := true; first || rest != ""; first = false {
		_, after := cutNumber(rest)
		end := len(rest)
		if next := strings.IndexAny(after, "0123456789"); next > 0 {
			end = len(rest) - len(after) + next
		}
		part, err := parse(rest[:end], durations, "s")
		if err != nil {
			return err
		}
		total, rest = total+part, rest[end:]
	}
	if total > float64(longest) {
		return fmt.Errorf("%q is longer than 100 years", text)
	}
	if negative {
		total = -total
	}
	*d = Duration(math.Round(total))
	return nil
}

// ParseScalar reads a rate.
func (r *Rate) ParseScalar(text string, _ diag.Pos) error {
	x, err := parse(text, rates, "/s")
	*r = Rate(x)
	return err
}

// ParseScalar reads a size.
func (s *Size) ParseScalar(text string, _ diag.Pos) error {
	x, err := parse(text, sizes, "GiB")
	*s = Size(x)
	return err
}

// ParseScalar reads a bandwidth.
func (b *Bandwidth) ParseScalar(text string, _ diag.Pos) error {
	x, err := parse(text, bandwidths, "Mbit/s")
	*b = Bandwidth(x)
	return err
}

// ParseScalar reads a distance.
func (d *Distance) ParseScalar(text string, _ diag.Pos) error {
	x, err := parse(text, distances, "m")
	*d = Distance(x)
	return err
}

const quantityPattern = `^-?[0-9.][0-9._e]* ?[^0-9. ]`

// DescribeScalar gives the type's name and a pattern for schemas.
func (Duration) DescribeScalar() (name, pattern string) { return "duration", quantityPattern }

// DescribeScalar gives the type's name and a pattern for schemas.
func (Rate) DescribeScalar() (name, pattern string) { return "rate", quantityPattern }

// DescribeScalar gives the type's name and a pattern for schemas.
func (Size) DescribeScalar() (name, pattern string) { return "size", quantityPattern }

// DescribeScalar gives the type's name and a pattern for schemas.
func (Bandwidth) DescribeScalar() (name, pattern string) { return "bandwidth", quantityPattern }

// DescribeScalar gives the type's name and a pattern for schemas.
func (Distance) DescribeScalar() (name, pattern string) { return "distance", quantityPattern }

// Micros returns d in the unit of event time.
func (d Duration) Micros() int64 { return time.Duration(d).Microseconds() }

// Seconds returns d in seconds.
func (d Duration) Seconds() float64 { return time.Duration(d).Seconds() }

// Millis returns d in milliseconds.
func (d Duration) Millis() float64 { return float64(d) / 1e6 }
