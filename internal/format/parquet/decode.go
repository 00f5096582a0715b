package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/encoding/bitpacked"
	"github.com/parquet-go/parquet-go/encoding/rle"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/weir/weir/internal/batch"
)

var errShortPage = errors.New("a page has fewer values than its header says")

// cutLevels takes the levels, which go up to most, from the front of a page of the first version.
func cutLevels(data []byte, how meta.Encoding, most byte, count int) (levels encoded, rest []byte, err error) {
	size := 0
	switch {
	case most == 0:
	case how == meta.BitPacked:
		size = (count*bits.Len8(most) + 7) / 8
	case how != meta.RLE:
		return levels, nil, fmt.Errorf("a page's levels have the encoding %v", how)
	case len(data) < 4:
		return levels, nil, errShortPage
	default:
		size, data = int(binary.LittleEndian.Uint32(data)), data[4:]
	}
	if size > len(data) {
		return levels, nil, errShortPage
	}
	return encoded{how, data[:size]}, data[size:], nil
}

// levels returns count levels, or none if the most that they can be is 0.
func (e encoded) levels(out []byte, most byte, count int) (_ []byte, err error) {
	switch width := bits.Len8(most); {
	case most == 0 || count == 0:
		return out[:0], nil
	case e.encoding == meta.BitPacked:
		out, err = (&bitpacked.Encoding{BitWidth: width}).DecodeLevels(out, e.data)
	default:
		if e.data, err = cutRuns(e.data, width, count); err == nil {
			out, err = (&rle.Encoding{BitWidth: width}).DecodeLevels(out, e.data)
		}
	}
	if err != nil {
		return nil, err
	}
	if out = out[:count]; slices.Max(out) > most {
		return nil, errors.New("a page nests deeper than its column")
	}
	return out, nil
}

func (e encoded) isPicks() bool {
	return e.encoding == meta.RLEDictionary || e.encoding == meta.PlainDictionary //nolint:staticcheck // older files have it
}

// picks returns count places in a dictionary of so many values.
func (e encoded) picks(out []int32, count, known int) ([]int32, error) {
	switch {
	case known == 1, known > 1 && len(e.data) > 0 && e.data[0] == 0: // they are all 0, and some writers leave out the runs
		out = batch.Resized(out, count)
		clear(out)
		return out, nil
	case len(e.data) == 0:
		return nil, errShortPage
	}
	width := int(e.data[0])
	runs, err := cutRuns(e.data[1:], width, count)
	if err == nil {
		out, err = (&rle.Encoding{BitWidth: width}).DecodeInt32(out, runs)
	}
	if err != nil {
		return nil, err
	}
	if out = out[:count]; slices.ContainsFunc(out, func(i int32) bool { return uint(i) >= uint(known) }) {
		return nil, errors.New("a page refers to a value that its dictionary lacks")
	}
	return out, nil
}

// A storage decodes the values of one leaf. They last until the next call.
type storage struct {
	physical parquet.Type
	data     []byte
	offsets  []uint32
}

func physicalType(e *meta.SchemaElement) parquet.Type {
	switch e.Type.V {
	case meta.Boolean:
		return parquet.BooleanType
	case meta.Int32:
		return parquet.Int32Type
	case meta.Int64:
		return parquet.Int64Type
	case meta.Int96:
		return parquet.Int96Type
	case meta.Float:
		return parquet.FloatType
	case meta.Double:
		return parquet.DoubleType
	case meta.FixedLenByteArray:
		return parquet.FixedLenByteArrayType(int(e.TypeLength.V))
	}
	return parquet.ByteArrayType
}

func (s *storage) decode(e encoded, count int) (out encoding.Values, err error) {
	if e.data, err = bounded(e, s.physical.Kind(), count); err != nil {
		return out, err
	}
	how := parquet.LookupEncoding(e.encoding)
	if how.CanDecodeInPlace() {
		out, err = s.physical.Decode(s.physical.NewValues(e.data, s.offsets), e.data, how)
		_, s.offsets = out.Data()
	} else {
		out, err = s.physical.Decode(s.physical.NewValues(s.data, s.offsets), e.data, how)
		s.data, s.offsets = out.Data()
	}
	if err == nil && !s.holds(out, count) {
		err = errShortPage
	}
	return out, err
}

func (s *storage) holds(values encoding.Values, count int) bool {
	data, offsets := values.Data()
	switch s.physical.Kind() {
	case parquet.ByteArray:
		return len(offsets) > count
	case parquet.FixedLenByteArray:
		return len(data) >= count*s.physical.Length()
	}
	return 8*len(data) >= count*s.physical.Length() // which here is in bits
}
