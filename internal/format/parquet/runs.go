package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/parquet-go/parquet-go"
	meta "github.com/parquet-go/parquet-go/format"
)

// The library's decoders trust the lengths in a page. With a damaged one they may allocate gigabytes, or read past the page's end.
// So the lengths are checked here first, against the page's size and the number of values that it should have.

// spareValues is how far a last run may go past a page's values. Writers fill their last group, of 8 or 256.
const spareValues = 1 << 12

var errLongRun = errors.New("a page has more values than its header says")

// bounded returns a page's values, without what follows them, if they are safe to decode.
func bounded(e encoded, kind parquet.Kind, count int) ([]byte, error) {
	switch e.encoding {
	case meta.Plain:
		if kind == parquet.ByteArray {
			return cutStrings(e.data, count)
		}
	case meta.RLE:
		if kind != parquet.Boolean {
			return nil, errors.New("a page has an encoding that is only for booleans")
		}
		runs, err := cutRuns(e.data[min(4, len(e.data)):], 1, count) // after their size in bytes
		return append(binary.LittleEndian.AppendUint32(nil, uint32(len(runs))), runs...), err
	case meta.DeltaBinaryPacked:
		_, err := skipDeltas(e.data, count)
		return e.data, err
	case meta.DeltaLengthByteArray, meta.DeltaByteArray:
		return cutDeltaStrings(e, count)
	}
	return e.data, nil
}

// cutStrings returns the first count strings, each after its length.
func cutStrings(data []byte, count int) ([]byte, error) {
	at := 0
	for ; count > 0 && at+4 <= len(data); count-- {
		at += 4 + int(binary.LittleEndian.Uint32(data[at:]))
	}
	if count > 0 || at > len(data) {
		return nil, errShortPage
	}
	return data[:at], nil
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

// cutDeltaStrings returns count strings whose lengths all come first. In DELTA_BYTE_ARRAY, those are only of what each adds,
// and follow a list of how much each shares with the one before.
func cutDeltaStrings(e encoded, count int) (_ []byte, err error) {
	var shared []int32
	rest := e.data
	if e.encoding == meta.DeltaByteArray {
		if shared, rest, err = readLengths(rest, count); err != nil {
			return nil, err
		}
	}
	added, rest, err := readLengths(rest, count)
	if err != nil {
		return nil, err
	}
	stored, size, length := 0, 0, 0
	for i, n := range added {
		kept := 0
		if shared != nil {
			kept = int(shared[i])
		}
		if n < 0 || kept < 0 || kept > length {
			return nil, errors.New("a page has a string of impossible length")
		}
		length = kept + int(n)
		if stored, size = stored+int(n), size+length; stored > len(rest) {
			return nil, errShortPage
		}
	}
	if size > maxPage {
		return nil, fmt.Errorf("a page is larger than the limit of %d MiB", maxPage>>20)
	}
	return e.data[:len(e.data)-len(rest)+stored], nil
}

func readLengths(data []byte, count int) (lengths []int32, rest []byte, err error) {
	if rest, err = skipDeltas(data, count); err == nil {
		lengths, err = parquet.DeltaBinaryPacked.DecodeInt32(nil, data)
	}
	if err == nil && len(lengths) < count {
		err = errShortPage
	}
	return lengths, rest, err
}
