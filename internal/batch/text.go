package batch

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"math"
	"strconv"
	"time"
	"unicode/utf8"
)

// Microseconds in longer units of time.
const (
	Second = int64(1_000_000)
	Minute = 60 * Second
	Hour   = 60 * Minute
	Day    = 24 * Hour
)

// AppendText appends row i as Weir prints it: nothing for NULL, a time as RFC 3339,
// bytes as \x and hexadecimal, and a list or struct as JSON.
func (v *Vector) AppendText(dst []byte, i int) []byte {
	if v.IsNull(i) {
		return dst
	}
	switch v.Type.Kind {
	case Bool:
		return strconv.AppendBool(dst, v.Bools[i])
	case Int:
		return strconv.AppendInt(dst, v.Ints[i], 10)
	case Float:
		return appendFloat(dst, v.Floats[i])
	case Decimal:
		return AppendDecimal(dst, v.Decimals[i], v.Type.Scale)
	case String:
		return append(dst, v.Strings[i]...)
	case Bytes:
		return hex.AppendEncode(append(dst, `\x`...), []byte(v.Strings[i]))
	case Time:
		return time.UnixMicro(v.Ints[i]).UTC().AppendFormat(dst, time.RFC3339Nano)
	case Date:
		return time.UnixMicro(v.Ints[i]).UTC().AppendFormat(dst, time.DateOnly)
	case Interval:
		return appendInterval(dst, v.Ints[i])
	}
	return v.AppendJSON(dst, i)
}

// appendFloat writes the shortest digits that read back as x. A whole number
// keeps its ".0", so that the column is inferred as floats again.
func appendFloat(dst []byte, x float64) []byte {
	switch size := math.Abs(x); {
	case math.IsInf(x, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(x, -1):
		return append(dst, "-Infinity"...)
	case math.IsNaN(x) || size >= 1e16 || size != 0 && size < 1e-5:
		return strconv.AppendFloat(dst, x, 'e', -1, 64)
	case x == math.Trunc(x):
		return append(strconv.AppendFloat(dst, x, 'f', -1, 64), ".0"...)
	}
	return strconv.AppendFloat(dst, x, 'f', -1, 64)
}

// appendInterval writes hours, minutes and seconds, as in -26:03:04.5.
func appendInterval(dst []byte, micros int64) []byte {
	size := uint64(micros)
	if micros < 0 {
		dst, size = append(dst, '-'), -size
	}
	seconds, fraction := size/uint64(Second), size%uint64(Second)
	dst = fmt.Appendf(dst, "%02d:%02d:%02d", seconds/3600, seconds/60%60, seconds%60)
	if fraction > 0 {
		dst = bytes.TrimRight(fmt.Appendf(dst, ".%06d", fraction), "0")
	}
	return dst
}

// AppendJSON appends row i as JSON. What JSON has no spelling for becomes a string.
func (v *Vector) AppendJSON(dst []byte, i int) []byte {
	switch kind := v.Type.Kind; {
	case v.IsNull(i) || kind == Null:
		return append(dst, "null"...)
	case kind == Bool || kind == Int || kind == Decimal || kind == Float && v.Floats[i]-v.Floats[i] == 0:
		return v.AppendText(dst, i)
	case kind == String:
		return AppendJSONString(dst, v.Strings[i])
	case kind == Bytes:
		return AppendJSONString(dst, string(v.AppendText(nil, i)))
	case kind == List:
		dst = append(dst, '[')
		for j := range v.ListLen(i) {
			if j > 0 {
				dst = append(dst, ',')
			}
			dst = v.Lists[i].AppendJSON(dst, j)
		}
		return append(dst, ']')
	case kind == Struct:
		return AppendJSONObject(dst, v.Type.Fields, v.Fields, i)
	}
	return append(v.AppendText(append(dst, '"'), i), '"')
}

// AppendJSONObject appends row i of the named columns as one JSON object.
func AppendJSONObject(dst []byte, schema Schema, columns []*Vector, i int) []byte {
	dst = append(dst, '{')
	for c, v := range columns {
		if c > 0 {
			dst = append(dst, ',')
		}
		dst = v.AppendJSON(append(AppendJSONString(dst, schema[c].Name), ':'), i)
	}
	return append(dst, '}')
}

// AppendJSONString appends s in quotes, escaped for JSON.
func AppendJSONString(dst []byte, s string) []byte {
	dst = append(dst, '"')
	for _, r := range s {
		switch {
		case r == '"' || r == '\\':
			dst = append(dst, '\\', byte(r))
		case r == '\n':
			dst = append(dst, `\n`...)
		case r < ' ' || r == '\u2028' || r == '\u2029':
			dst = fmt.Appendf(dst, `\u%04x`, r)
		default:
			dst = utf8.AppendRune(dst, r)
		}
	}
	return append(dst, '"')
}
