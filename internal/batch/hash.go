package batch

import (
	"math"
	"math/bits"

	"github.com/cespare/xxhash/v2"
)

// KeyGroups is the number of groups that keys fall into. State moves between
// tasks by whole groups, so this is also the greatest useful parallelism.
const KeyGroups = 1024

// KeyGroup returns the group of the key with this hash.
func KeyGroup(hash uint64) int { return int(hash >> 32 * KeyGroups >> 32) }

// Hash writes into dst a hash of each of b's rows. Rows that [Compare] finds equal
// have equal hashes, in every process and on every machine.
func Hash(dst []uint64, b *Batch) []uint64 {
	dst = Resized(dst, b.Rows)
	clear(dst)
	for _, v := range b.Columns {
		switch {
		case len(v.Nulls) == 0 && len(v.Ints) > 0:
			for i, x := range v.Ints[:len(dst)] {
				dst[i] = mix(dst[i], uint64(x))
			}
		case len(v.Nulls) == 0 && len(v.Strings) > 0:
			for i, s := range v.Strings[:len(dst)] {
				dst[i] = mix(dst[i], xxhash.Sum64String(s))
			}
		default:
			for i := range dst {
				dst[i] = mix(dst[i], v.word(i))
			}
		}
	}
	return dst
}

func mix(hash, word uint64) uint64 {
	hi, lo := bits.Mul64(hash^word^0xa0761d6478bd642f, 0x9e3779b97f4a7c15)
	hi, lo = bits.Mul64(hi^lo, 0xe7037ed1a0b428db)
	return hi ^ lo
}

// word reduces row i to 64 bits.
func (v *Vector) word(i int) (w uint64) {
	const nullWord, nanWord = 0x8ebc6af09c88c6e3, 0x7ff8000000000000
	if v.IsNull(i) {
		return nullWord
	}
	switch v.Type.Kind {
	case Bool:
		if v.Bools[i] {
			return 1
		}
	case Int, Time, Date, Interval:
		return uint64(v.Ints[i])
	case Float:
		if x := v.Floats[i]; math.IsNaN(x) {
			return nanWord
		} else if x != 0 { // -0 equals 0
			return math.Float64bits(x)
		}
	case Decimal:
		return mix(mix(0, uint64(v.Decimals[i].Hi)), v.Decimals[i].Lo)
	case String, Bytes:
		return xxhash.Sum64String(v.Strings[i])
	case List:
		for j := range v.ListLen(i) {
			w = mix(w, v.Lists[i].word(j))
		}
	case Struct:
		for _, f := range v.Fields {
			w = mix(w, f.word(i))
		}
	}
	return w
}
