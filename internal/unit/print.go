package unit

import (
	"math"
	"strconv"
	"strings"
)

// String spells d exactly, in the largest unit that divides it.
func (d Duration) String() string {
	if d == 0 {
		return "0s"
	}
	u := durations[0]
	for _, larger := range durations {
		if int64(d)%int64(larger.factor) == 0 {
			u = larger
		}
	}
	return strconv.FormatInt(int64(d)/int64(u.factor), 10) + strings.Fields(u.names)[0]
}

func (r Rate) String() string { return Number(float64(r)) + "/s" }

func (s Size) String() string { return rounded(float64(s), sizes[:5]) }

func (b Bandwidth) String() string { return Size(b).String() + "/s" }

func (d Distance) String() string { return strconv.FormatFloat(float64(d), 'f', -1, 64) + " m" }

// Seconds prints a measured or estimated time to three digits.
func Seconds(seconds float64) string {
	if seconds == 0 {
		return "0 s"
	}
	return rounded(seconds, []scale{{"ns", 1e-9}, {"µs", 1e-6}, {"ms", 1e-3}, {"s", 1}, {"min", 60}, {"h", 3600}, {"d", 86400}})
}

func rounded(x float64, units []scale) string {
	u := units[0]
	for _, larger := range units {
		if x >= larger.factor*0.9995 {
			u = larger
		}
	}
	return Number(x/u.factor) + " " + strings.Fields(u.names)[0]
}

// Number prints x to three significant digits, or as a [Count] from 100 up.
func Number(x float64) string {
	switch size := math.Abs(x); {
	case size >= 100 && size < 1e15:
		return Count(int64(math.Round(x)))
	case size >= 1e-6 && size < 100:
		near, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', 3, 64), 64)
		return strconv.FormatFloat(near, 'f', -1, 64)
	}
	return strconv.FormatFloat(x, 'g', 3, 64)
}

// Percent prints a share of 1 to three significant digits.
func Percent(share float64) string { return Number(100*share) + "%" }

// Count prints n with its thousands set apart.
func Count(n int64) string {
	text := strconv.FormatInt(n, 10)
	for i := len(text) - 3; i > 0 && text[i-1] != '-'; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}

// Plural prints a count and a noun that takes an s.
func Plural(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Count(n) + " " + noun
}
