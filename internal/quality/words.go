package quality

import (
	"math"
	"strconv"
)

// Numeral writes a number with up to ten digits, and with no exponent unless it is huge or tiny.
func Numeral(x float64) string {
	if x == math.Trunc(x) && math.Abs(x) < 1e15 {
		return strconv.FormatInt(int64(x), 10)
	}
	return strconv.FormatFloat(x, 'g', 10, 64)
}
