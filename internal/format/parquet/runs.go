package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/parquet-go/parquet-go"
	meta "github.com/parquet-go/parquet-go/format"
)

// The library's decoders allocate whatever a run's length says, which in a damaged page may be gigabytes.
// So the lengths are checked here first, against the number of values that the page should have.

// spareValues is how far a last run may go past a page's values. Writers fill their last group, of 8 or 256.
const spareValues = 1 << 12

var errLongRun = errors.New("a page has more values than its header says")

// bounded returns a page's values, without what follows them, if they are safe to decode.
func bounded(e encoded, count int) (data []byte, err error) {
	switch e.encoding {
	case meta.RLE: // booleans, after their size in bytes
		if len(e.data) < 4 {
			return nil, errShortPage
		}
		var runs []byte
		runs, err = cutRuns(e.data[4:], 1, count)
		return append(binary.LittleEndian.AppendUint32(nil, uint32(len(runs))), runs...), err
	case meta.DeltaBinaryPacked, meta.DeltaLengthByteArray:
		_, err = skipDeltas(e.data, count)
	case meta.DeltaByteArray:
		err = checkPrefixes(e.data, count)
	}
	return e.data, err
}

// cutRuns returns the runs that hold the first count values, each of width bits.
func cutRuns(data []byte, width, count int) ([]byte, error) {
	at := 0
	for count > 0 {
		header, n := binary.Uvarint(data[min(at, len(data)):])
		if n <= 0 {
			return nil, errShortPage
		}
		length := int(min(header>>1, 1<<32))
		size, needed := (width+7)/8, (width+7)/8
		if header&1 == 1 { // groups of eight, packed
			length *= 8
			size, needed = length/8*width, (min(length, count)*width+7)/8
		}
		switch at += n; {
		case length > count+spareValues:
			return nil, errLongRun
		case length == 0:
			continue
		case at+needed > len(data) || at+size > cap(data): // a writer may leave out the bits that only fill a group
			return nil, errShortPage
		}
		at, count = at+size, count-length
	}
	return data[:at], nil
}

// skipDeltas returns what follows a list of at most count packed differences.
func skipDeltas(data []byte, count int) (rest []byte, err error) {
	number := func() int {
		u, n := binary.Uvarint(data)
		if data = data[max(n, 0):]; n <= 0 {
			err = errShortPage
		}
		return int(min(u, 1<<32))
	}
	blockSize, parts, left, _ := number(), number(), number(), number()
	if err != nil || parts == 0 || blockSize < parts {
		return nil, errShortPage
	}
	if left > count {
		return nil, errLongRun
	}
	for left--; left > 0; { // the header has the first value
		if number(); err != nil || parts > len(data) {
			return nil, errShortPage
		}
		size := parts
		for i := 0; i < parts && left > 0; i++ {
			size, left = size+blockSize/parts*int(data[i])/8, left-blockSize/parts
		}
		data = data[min(size, len(data)):]
	}
	return data, nil
}

// checkPrefixes checks strings that each begin as the one before does: how much they share, then how much each adds.
func checkPrefixes(data []byte, count int) error {
	rest, err := skipDeltas(data, count)
	if err != nil {
		return err
	}
	if _, err := skipDeltas(rest, count); err != nil {
		return err
	}
	shared, err := parquet.DeltaBinaryPacked.DecodeInt32(nil, data[:len(data)-len(rest)])
	size := 0
	for _, n := range shared {
		size += int(max(n, 0))
	}
	if size > maxPage {
		return fmt.Errorf("a page is larger than the limit of %d MiB", maxPage>>20)
	}
	return err
}
