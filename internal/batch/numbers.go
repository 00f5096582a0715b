package batch

import (
	"math"
	"strconv"
	"strings"
)

// Numbers fills dst with v's values as floats, and returns it. Text is read as a number. NULL and empty text are NaN,
// and what is no number is other.
func (v *Vector) Numbers(dst []float64, other float64) []float64 {
	dst = Resized(dst, v.Len())
	switch v.Type.Kind {
	case Float:
		copy(dst, v.Floats)
	case Int:
		for i, x := range v.Ints {
			dst[i] = float64(x)
		}
	default:
		var text []byte
		for i := range dst {
			if v.IsNull(i) {
				continue
			}
			text = v.AppendText(text[:0], i)
			x, err := strconv.ParseFloat(strings.TrimSpace(string(text)), 64)
			if dst[i] = x; len(text) == 0 {
				dst[i] = math.NaN()
			} else if err != nil {
				dst[i] = other
			}
		}
	}
	for i, null := range v.Nulls {
		if null {
			dst[i] = math.NaN()
		}
	}
	return dst
}
