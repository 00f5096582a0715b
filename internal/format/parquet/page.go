package parquet

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"
)

const (
	maxPage       = 512 << 20
	maxPageValues = 1 << 26
	maxPageHeader = 16 << 20

	// padding is the room that a buffer has beyond its end, since the library unpacks whole groups of values.
	padding = 256
)

// A page is a list of entries, each a value or a mark of where a NULL or an empty list is. Its parts are still encoded.
type page struct {
	isDictionary             bool
	entries                  int
	repetitions, definitions encoded
	values                   encoded
}

type encoded struct {
	encoding meta.Encoding
	data     []byte
}

// pages reads the pages of one leaf's chunk. Each lasts until the next is read.
type pages struct {
	in            io.ReaderAt
	node          *node
	codec         meta.CompressionCodec
	at, end       int64
	stored, plain []byte
}

func (p *pages) open(in io.ReaderAt, size int64, chunk *meta.ColumnMetaData) error {
	p.in, p.codec, p.at = in, chunk.Codec, cmp.Or(chunk.DictionaryPageOffset, chunk.DataPageOffset)
	if p.end = p.at + chunk.TotalCompressedSize; p.at < 0 || p.end < p.at || p.end > size {
		return errors.New("it lies outside the file")
	}
	return nil
}

func (p *pages) ended() bool { return p.at == p.end }

func (p *pages) next() (out page, err error) {
	header, err := p.read()
	if err != nil {
		return out, err
	}
	size := int(header.UncompressedPageSize)
	switch {
	case header.Type == meta.DictionaryPage && header.DictionaryPageHeader.Valid:
		out = page{isDictionary: true, entries: int(header.DictionaryPageHeader.V.NumValues), values: encoded{encoding: meta.Plain}}
		out.values.data, err = p.decompress(p.stored, size)
	case header.Type == meta.DataPage && header.DataPageHeader.Valid:
		out, err = p.splitV1(&header.DataPageHeader.V, size)
	case header.Type == meta.DataPageV2 && header.DataPageHeaderV2.Valid:
		out, err = p.splitV2(&header.DataPageHeaderV2.V, size)
	default:
		return out, errors.New("a page is of no known kind")
	}
	return out, err
}

// read returns the next header, and leaves the page's bytes in p.stored.
func (p *pages) read() (meta.PageHeader, error) {
	header, size, err := readPageHeader(p.in, p.at, p.end)
	start, stored := p.at+int64(size), header.CompressedPageSize
	counts := []int32{header.DataPageHeader.V.NumValues, header.DataPageHeaderV2.V.NumValues, header.DictionaryPageHeader.V.NumValues}
	switch p.at = start + int64(stored); {
	case err != nil:
		return header, fmt.Errorf("a page's header is damaged (%w)", err)
	case min(stored, header.UncompressedPageSize, slices.Min(counts)) < 0:
		return header, errors.New("a page's header is damaged")
	case p.at > p.end:
		return header, errors.New("a page lies outside its column")
	case max(stored, header.UncompressedPageSize) > maxPage || slices.Max(counts) > maxPageValues:
		return header, fmt.Errorf("a page is larger than the limit of %d MiB or %d values", maxPage>>20, maxPageValues)
	}
	p.stored = padded(p.stored, int(stored))
	if n, err := p.in.ReadAt(p.stored, start); n < len(p.stored) {
		return header, err
	}
	if header.CRC != 0 && uint32(header.CRC) != crc32.ChecksumIEEE(p.stored) {
		return header, errors.New("a page does not match its checksum")
	}
	return header, nil
}

func readPageHeader(file io.ReaderAt, at, end int64) (header meta.PageHeader, size int, err error) {
	for limit := int64(256); ; limit *= 16 {
		data := make([]byte, min(limit, end-at))
		if _, err := file.ReadAt(data, at); err != nil {
			return header, 0, err
		}
		in := new(thrift.CompactProtocol).NewReaderFromBytes(data)
		if err = thrift.NewDecoder(in).Decode(&header); err == nil || limit >= min(end-at, maxPageHeader) {
			return header, in.BytesRead(), err
		}
	}
}

func padded(buffer []byte, size int) []byte { return slices.Grow(buffer[:0], size+padding)[:size] }

func (p *pages) decompress(stored []byte, size int) ([]byte, error) {
	if p.codec == meta.Uncompressed {
		return stored, nil
	}
	p.plain = padded(p.plain, size)
	return p.plain, decompress(p.codec, p.plain, stored)
}

// splitV1 parts a page that is compressed as a whole, and has levels only of the kinds that its leaf needs.
func (p *pages) splitV1(header *meta.DataPageHeader, size int) (page, error) {
	out := page{entries: int(header.NumValues)}
	rest, err := p.decompress(p.stored, size)
	if err == nil {
		out.repetitions, rest, err = cutLevels(rest, header.RepetitionLevelEncoding, p.node.repeats, out.entries)
	}
	if err == nil {
		out.definitions, rest, err = cutLevels(rest, header.DefinitionLevelEncoding, p.node.present, out.entries)
	}
	out.values = encoded{header.Encoding, rest}
	return out, err
}

// splitV2 parts a page whose header gives the sizes of its levels, which are never compressed.
func (p *pages) splitV2(header *meta.DataPageHeaderV2, size int) (out page, err error) {
	first := int(header.RepetitionLevelsByteLength)
	second := first + int(header.DefinitionLevelsByteLength)
	if first < 0 || second < first || second > min(len(p.stored), size) {
		return out, errShortPage
	}
	out = page{
		entries:     int(header.NumValues),
		repetitions: encoded{meta.RLE, p.stored[:first]},
		definitions: encoded{meta.RLE, p.stored[first:second]},
		values:      encoded{header.Encoding, p.stored[second:]},
	}
	if !header.IsCompressed.Valid || header.IsCompressed.V {
		out.values.data, err = p.decompress(out.values.data, size-second)
	}
	return out, err
}
