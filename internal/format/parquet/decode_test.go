package parquet

import (
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/weir/weir/internal/acceptance/fuzztest"
)

func deltas(t *testing.T, lengths ...int32) string {
	data, err := parquet.DeltaBinaryPacked.EncodeInt32(nil, lengths)
	fuzztest.Must(t, err)
	return string(data)
}

func TestDamagedValuesAreRefused(t *testing.T) {
	wrapping := deltas(t, slices.Concat(slices.Repeat([]int32{1 << 30}, 4), make([]int32, 11), []int32{100})...) + strings.Repeat("x", 100)
	for name, c := range map[string]struct {
		physical   parquet.Type
		encoding   meta.Encoding
		count      int
		data, want string
	}{
		"lengths whose sum wraps":  {parquet.ByteArrayType, meta.DeltaLengthByteArray, 16, wrapping, "fewer values"},
		"suffixes whose sum wraps": {parquet.ByteArrayType, meta.DeltaByteArray, 16, deltas(t, make([]int32, 16)...) + wrapping, "fewer values"},
		"a prefix too long":        {parquet.ByteArrayType, meta.DeltaByteArray, 2, deltas(t, 0, 3) + deltas(t, 2, 1) + "abc", "impossible length"},
		"too many differences":     {parquet.Int32Type, meta.DeltaBinaryPacked, 1, deltas(t, 1, 2), "more values"},
		"integers in runs":         {parquet.Int32Type, meta.RLE, 3, "\x00\x00\x00\x00\x09\xfe\xff\xff\x3f\x00\x00\x00", "only for booleans"},
		"a run too long":           {parquet.BooleanType, meta.RLE, 3, "\x06\x00\x00\x00\xfe\xff\xff\xff\x07\x01", "more values"},
		"a string past the end":    {parquet.ByteArrayType, meta.Plain, 2, "\x04\x00\x00\x00aaaa\x0c\x00\x00\x00bbbb", "fewer values"},
		"too few numbers":          {parquet.Int64Type, meta.Plain, 2, "12345678", "fewer values"},
	} {
		s := storage{physical: c.physical}
		_, err := s.decode(encoded{c.encoding, append(padded(nil, 0), c.data...)}, c.count)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestALevelAboveTheMostIsRefused(t *testing.T) {
	if levels, err := (encoded{meta.RLE, []byte{6, 3}}).levels(nil, 1, 3); err == nil {
		t.Errorf("got %v", levels)
	}
}

func TestPicksMayBeLeftOutOnlyIfTheyMustBeZero(t *testing.T) {
	none := encoded{meta.RLEDictionary, []byte{1}}
	if picks, err := none.picks([]int32{7, 7}, 2, 1); err != nil || !slices.Equal(picks, []int32{0, 0}) {
		t.Errorf("of one value: %v, %v", picks, err)
	}
	if picks, err := none.picks(nil, 2, 2); err == nil {
		t.Errorf("of two values: %v", picks)
	}
}
