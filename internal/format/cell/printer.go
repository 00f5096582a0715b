package cell

import (
	"bytes"
	"math"
	"strconv"
	"time"

	"github.com/weir/weir/internal/batch"
)

// A Printer writes one column's values exactly as [batch.Vector.AppendText] does, with short
// cuts for times on the same day and floats with few digits. The zero value is ready.
type Printer struct {
	midnight int64
	date     []byte
}

// Append appends a row of v that is not NULL.
func (p *Printer) Append(dst []byte, v *batch.Vector, row int) []byte {
	switch v.Type.Kind {
	case batch.Int:
		return strconv.AppendInt(dst, v.Ints[row], 10)
	case batch.Time:
		if micros := v.Ints[row]; micros >= 0 {
			return p.appendTime(dst, micros)
		}
	case batch.Float:
		// A decimal of up to 15 digits that rounds to x is the only one, so it is the shortest.
		size := math.Abs(v.Floats[row])
		if millionths := math.RoundToEven(size * 1e6); size >= 1e-5 && size < 1e9 && millionths/1e6 == size {
			if v.Floats[row] < 0 {
				dst = append(dst, '-')
			}
			return appendMillionths(strconv.AppendInt(dst, int64(millionths)/1e6, 10), int64(millionths)%1e6)
		}
	}
	return v.AppendText(dst, row)
}

func (p *Printer) appendTime(dst []byte, micros int64) []byte {
	clock := micros % batch.Day
	if p.date == nil || micros-clock != p.midnight {
		p.midnight = micros - clock
		p.date = time.UnixMicro(micros).UTC().AppendFormat(p.date[:0], time.DateOnly)
	}
	hour, minute, second := byte(clock/batch.Hour), byte(clock/batch.Minute%60), byte(clock/batch.Second%60)
	dst = append(append(dst, p.date...), 'T', '0'+hour/10, '0'+hour%10, ':', '0'+minute/10, '0'+minute%10, ':', '0'+second/10, '0'+second%10)
	if fraction := clock % batch.Second; fraction > 0 {
		dst = appendMillionths(dst, fraction)
	}
	return append(dst, 'Z')
}

// appendMillionths appends a point and from one to six digits.
func appendMillionths(dst []byte, n int64) []byte {
	high, middle, low := byte(n/10000), byte(n/100%100), byte(n%100)
	dst = append(dst, '.', '0'+high/10, '0'+high%10, '0'+middle/10, '0'+middle%10, '0'+low/10, '0'+low%10)
	if n == 0 {
		return dst[:len(dst)-5]
	}
	return bytes.TrimRight(dst, "0")
}
