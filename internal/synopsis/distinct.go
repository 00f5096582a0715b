package synopsis

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/apache/datasketches-go/cpc"
	"github.com/apache/datasketches-go/hll"
)

const mostLgBuckets = 21

// lgBuckets sizes HLL and FM by their standard errors after a merge. Fewer than 256 buckets would have tails that are not normal.
func (s Spec) lgBuckets() float64 {
	spread := 1.04
	if s.Kind == FM {
		spread = 0.7
	}
	return max(8, math.Ceil(2*math.Log2(spread*s.deviations()/s.Error)))
}

// Distinct estimates how many distinct items there were. The order of items and merges does not matter to it.
func (s *Sketch) Distinct() (int64, error) {
	b, err := ask[interface{ distinct() float64 }](s, "a distinct count", "hll or fm")
	if err != nil {
		return 0, err
	}
	return int64(math.Round(b.distinct())), nil
}

type hyperLogLog struct{ hll.Union }

func newHyperLogLog(s Spec) *hyperLogLog { return &hyperLogLog{sure(hll.NewUnion(int(s.lgBuckets())))} }

func (h *hyperLogLog) add(item *Item) error { return h.UpdateUInt64(item.Hash) }

func (h *hyperLogLog) merge(other body) error {
	return h.UpdateSketch(sure(other.(*hyperLogLog).GetResult(hll.TgtHllTypeHll8)))
}

func (h *hyperLogLog) append(dst []byte) []byte {
	packed, err := h.GetResult(hll.TgtHllTypeHll4)
	if err != nil { // too many buckets lie far above the least, as they do for no items that hash at random
		packed = sure(h.GetResult(hll.TgtHllTypeHll6))
	}
	return append(dst, sure(packed.ToCompactSlice())...)
}

// wellFormed holds the sizes in the header to the length, since DataSketches would allocate whatever those said.
func (h *hyperLogLog) wellFormed(data []byte) bool {
	const lgK, flags, listCount, leastValue, form, setCount, overflowCount, compact, wide = 3, 5, 6, 6, 7, 8, 36, 8, 6
	if len(data) <= form || int(data[lgK]) != h.GetLgConfigK() || data[flags]&compact == 0 && data[form] != wide {
		return false
	}
	switch length := int64(len(data)); data[form] {
	case 0: // a list
		return length == 8+4*int64(data[listCount])
	case 1: // a set
		return length == 12+4*countAt(data, setCount)
	case 2: // four bits a bucket, over the least value, which no stream raises so far
		return length == 40+1<<data[lgK]/2+4*countAt(data, overflowCount) && data[leastValue] < 48
	case wide: // six bits a bucket, which is never marked compact. With eight, DataSketches would trust the header's totals.
		return length == 41+3<<data[lgK]/4 && data[leastValue] == 0
	}
	return false
}

// countAt reads a count in a header of DataSketches, or 0 beyond its end.
func countAt(data []byte, at int) int64 {
	if len(data) < at+4 {
		return 0
	}
	return int64(binary.LittleEndian.Uint32(data[at:]))
}

func (h *hyperLogLog) read(r *reader) error {
	data := slices.Clip(r.all())
	if !h.wellFormed(data) {
		return errForeign
	}
	stored, err := hll.NewHllSketchFromSlice(data, true)
	if err != nil {
		return err
	}
	return h.UpdateSketch(stored)
}

func (h *hyperLogLog) bytes() int { return 160 + h.GetUpdatableSerializationBytes() }

func (h *hyperLogLog) distinct() float64 {
	return sure(sure(h.GetResult(hll.TgtHllTypeHll8)).GetCompositeEstimate())
}

// bitmaps are Flajolet and Martin's, which DataSketches keeps compressed as its CPC sketch.
type bitmaps struct {
	*cpc.CpcSketch
	added int // at least its distinct items, up to a limit
}

func newBitmaps(s Spec) *bitmaps {
	return &bitmaps{CpcSketch: sure(cpc.NewCpcSketchWithDefault(int(s.lgBuckets())))}
}

func (b *bitmaps) add(item *Item) error {
	b.added++
	return b.UpdateUint64(item.Hash)
}

// united also switches to the estimator that owes nothing to the order of the items.
func (b *bitmaps) united(others ...*cpc.CpcSketch) (*cpc.CpcSketch, error) {
	union := sure(cpc.NewCpcUnionSketchWithDefault(b.GetLgK()))
	for _, one := range append(others, b.CpcSketch) {
		if err := union.Update(one); err != nil {
			return nil, err
		}
	}
	return union.GetResult()
}

func (b *bitmaps) merge(other body) error {
	o := other.(*bitmaps)
	both, err := b.united(o.CpcSketch)
	if err == nil {
		b.CpcSketch, b.added = both, b.added+o.added
	}
	return err
}

func (b *bitmaps) append(dst []byte) []byte { return append(dst, sure(b.ToCompactSlice())...) }

// wellFormed is as for HLL. A pair takes at least a bit.
func (b *bitmaps) wellFormed(data []byte) bool {
	const lgK, flags, hasPairs, hasWindow = 3, 5, 8, 16
	if len(data) <= flags || int(data[lgK]) != b.GetLgK() {
		return false
	}
	pairCount := 8
	if data[flags]&hasWindow != 0 {
		pairCount = 12
	}
	return data[flags]&hasPairs == 0 || countAt(data, pairCount) <= 8*int64(len(data))
}

func (b *bitmaps) read(r *reader) error {
	data := slices.Clip(r.all())
	if !b.wellFormed(data) {
		return errForeign
	}
	stored, err := cpc.NewCpcSketchFromSliceWithDefault(data)
	if err == nil {
		stored, err = b.united(stored) // which counts the bits afresh, and trusts no total in the header
	}
	if err != nil {
		return err
	}
	b.CpcSketch, b.added = stored, int(min(stored.GetEstimate(), MostBytes))
	return nil
}

func (b *bitmaps) bytes() int        { return 200 + min(12*b.added, 3<<b.GetLgK()/2) }
func (b *bitmaps) distinct() float64 { return sure(b.united()).GetEstimate() }
