package cell

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"strconv"

	"github.com/weir/weir/internal/batch"
)

// Slack is the spare capacity that [Parser.ParsePlain] needs after its data, as it loads whole words.
const Slack = 32

// A Span is where one value lies in some data.
type Span struct{ Start, End uint32 }

// ParsePlain stores in v the values that are spelled in the plainest way, eight bytes at
// a time. It lists the other rows in the memory of rest, for [Parser.Parse], which would agree on all.
func (p *Parser) ParsePlain(v *batch.Vector, data []byte, spans []Span, rest []int32) []int32 {
	data, rest = data[:len(data)+Slack], rest[:0]
	switch kind := v.Type.Kind; {
	case kind == batch.Int:
		return plainInts(v.Ints, data, spans, rest)
	case kind == batch.Float && p.Mark == Comma:
		return plainFloats(v.Floats, data, spans, rest, ',')
	case kind == batch.Float && p.Mark != EitherMark:
		return slices.DeleteFunc(plainFloats(v.Floats, data, spans, rest, '.'), func(row int32) (ok bool) {
			v.Floats[row], ok = longFloat(data[spans[row].Start:spans[row].End])
			return ok
		})
	case kind == batch.Time:
		return plainTimes(v.Ints, data, spans, rest)
	case kind == batch.Date:
		return plainDates(v.Ints, data, spans, rest)
	}
	return batch.Sequence(rest, len(spans))
}

const (
	eachByte = 0x0101010101010101
	zeros    = '0' * eachByte
)

var powersOfTen = [...]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// window is the start of a value, and whatever follows it.
type window = [Slack]byte

func load(w *window, at uint32) uint64 { return binary.LittleEndian.Uint64(w[at&15:]) }

// firstDigits moves the first n bytes of word, n <= 8, to its end as digits' values.
func firstDigits(word uint64, n uint32) uint64 {
	half := (32 - 4*n) & 63
	return (word ^ zeros) << half << half
}

// nonDigits is zero if each byte of x is from 0 to 9, and otherwise has a bit in the first that is not.
func nonDigits(x uint64) uint64 { return (x + 0x76*eachByte | x) & (0x80 * eachByte) }

// eightDigits combines eight digits' values, the first in the lowest byte.
func eightDigits(x uint64) uint64 {
	x = x * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	x = x * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return x * (10000<<32 + 1) >> 32
}

func flag(b bool) uint32 {
	if b {
		return 1
	}
	return 0
}

// portableInts takes up to 16 digits.
func portableInts(out []int64, data []byte, spans []Span, rest []int32) []int32 {
	out = out[:len(spans)]
	for row, s := range spans {
		w := (*window)(data[s.Start:])
		minus := flag(w[0] == '-')
		n := s.End - s.Start - minus
		word := load(w, minus)
		var value, wrong uint64
		switch {
		case n-1 < 8:
			x := firstDigits(word, n)
			value, wrong = eightDigits(x), nonDigits(x)
		case n-1 < 16:
			high, low := firstDigits(word, n-8), load(w, minus+n-8)^zeros
			value, wrong = eightDigits(high)*1e8+eightDigits(low), nonDigits(high)|nonDigits(low)
		default:
			wrong = 1
		}
		if wrong|uint64(flag(byte(word) == '0')&flag(n > 1)) != 0 {
			rest = append(rest, int32(row))
		}
		out[row] = int64(value) ^ -int64(minus) + int64(minus)
	}
	return rest
}

// portableFloats takes up to 7 digits before the mark and 8 after it. It is correctly rounded,
// because 15 digits and their power of ten are both exact as floats, which leaves one division.
func portableFloats(out []float64, data []byte, spans []Span, rest []int32, mark byte) []int32 {
	out = out[:len(spans)]
	for row, s := range spans {
		w := (*window)(data[s.Start:])
		minus := flag(w[0] == '-')
		n := s.End - s.Start - minus
		word := load(w, minus)
		whole := min(uint32(bits.TrailingZeros64(nonDigits(word^zeros)))/8, n)
		marked := flag(whole < n)
		places := n - whole - marked
		fraction := firstDigits(load(w, minus+whole+1), places)
		wrong := marked&flag(w[(minus+whole)&15] != mark) | flag(whole-1 > 6) | flag(places > 8) | flag(byte(word) == '0')&flag(whole > 1)
		if uint64(wrong)|nonDigits(fraction) != 0 {
			rest = append(rest, int32(row))
			continue
		}
		scale := powersOfTen[places&15]
		digits := eightDigits(firstDigits(word, whole))*scale + eightDigits(fraction)
		out[row] = math.Float64frombits(math.Float64bits(float64(int64(digits))/float64(int64(scale))) | uint64(minus)<<63)
	}
	return rest
}

// longFloat reads digits, a point and digits, of any length.
func longFloat(text []byte) (float64, bool) {
	unsigned, _ := cutPrefix(text, "-")
	whole := leadingDigits(unsigned)
	if whole == 0 || whole == len(unsigned) || unsigned[whole] != '.' || whole > 1 && unsigned[0] == '0' ||
		whole+1+leadingDigits(unsigned[whole+1:]) != len(unsigned) {
		return 0, false
	}
	x, err := strconv.ParseFloat(view(text), 64)
	return x, err == nil
}

// A dayCache remembers the last date read, since neighbouring rows mostly share theirs.
type dayCache struct {
	text   [len("2024-01-31")]byte
	micros int64
	valid  bool
}

func (c *dayCache) read(w *window) {
	c.text = [len(c.text)]byte(w[:])
	x := firstDigits(load(w, 0)&0xffffffff|load(w, 5)&0xffff<<32|load(w, 8)<<48, 8)
	date := int(eightDigits(x))
	c.micros, c.valid = midnight(date/10000, date/100%100, date%100)
	c.valid = c.valid && nonDigits(x) == 0 && w[4] == '-' && w[7] == '-'
}

func plainDates(out []int64, data []byte, spans []Span, rest []int32) []int32 {
	var day dayCache
	for row, s := range spans {
		if w := (*window)(data[s.Start:]); day.text != [len(day.text)]byte(w[:]) {
			day.read(w)
		}
		if out[row] = day.micros; !day.valid || int(s.End-s.Start) != len(day.text) {
			rest = append(rest, int32(row))
		}
	}
	return rest
}

// A minuteCache remembers the last date, hour and minute read.
type minuteCache struct {
	day    dayCache
	text   [2]uint64 // as in 2024-01-31T12:00
	micros int64
	valid  bool
}

func (c *minuteCache) read(w *window) {
	if c.day.text != [len(c.day.text)]byte(w[:]) {
		c.day.read(w)
	}
	const zeroClock = 0x30303a3030 // 00:00
	clock := load(w, 11)&(1<<40-1) ^ zeroClock
	pairs := clock*10 + clock>>8
	hour, minute := int64(pairs&0xff), int64(pairs>>24&0xff)
	c.text, c.micros = [2]uint64{load(w, 0), load(w, 8)}, c.day.micros+hour*batch.Hour+minute*batch.Minute
	c.valid = c.day.valid && nonDigits(clock) == 0 && w[13] == ':' && hour < 24 && minute < 60 && (w[10] == 'T' || w[10] == ' ')
}

// plainTimes reads 2024-01-31T12:00:00, with T or a space, up to six more digits, and perhaps Z.
func plainTimes(out []int64, data []byte, spans []Span, rest []int32) []int32 {
	const colon, point = uint32(len("2024-01-31T12:00")), uint32(len("2024-01-31T12:00:00"))
	var minute minuteCache
	out = out[:len(spans)]
	for row, s := range spans {
		w := (*window)(data[s.Start:])
		if minute.text[0] != load(w, 0) || minute.text[1] != load(w, 8) {
			minute.read(w)
		}
		n := s.End - s.Start
		n -= flag(w[(n-1)%Slack] == 'Z')
		pointed := flag(n > point)
		places := n - point - pointed
		// The seconds and their fraction are the first of eight digits that count microseconds.
		word := uint64(binary.LittleEndian.Uint16(w[colon+1:])) | binary.LittleEndian.Uint64(w[point+1:])<<16
		x := (word ^ zeros) & (math.MaxUint64 >> ((48 - 8*places) & 63))
		micros := int64(eightDigits(x))
		if out[row] = minute.micros + micros; nonDigits(x)|uint64(pointed&flag(w[point] != '.')) != 0 ||
			!minute.valid || places > 6 || micros >= batch.Minute || w[colon] != ':' {
			rest = append(rest, int32(row))
		}
	}
	return rest
}
