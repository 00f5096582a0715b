package parquet

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	meta "github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

var errPageSize = errors.New("it is not of the size that its header gives")

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
})

// decompress fills out exactly, and never asks for more room. parquet-go's codecs grow it instead, that of LZ4 without end.
func decompress(codec meta.CompressionCodec, out, in []byte) (err error) {
	if len(out) == 0 { // some writers store nothing for no values
		return nil
	}
	size := 0
	switch codec {
	case meta.Snappy:
		if size, err = snappy.DecodedLen(in); size == len(out) {
			_, err = snappy.Decode(out, in)
		}
	case meta.Zstd:
		size, err = unzstd(out, in)
	case meta.Lz4Raw:
		size, err = lz4.UncompressBlock(in, out)
	case meta.Brotli:
		size, err = readAll(out, brotli.NewReader(bytes.NewReader(in)))
	case meta.Gzip:
		var stream *gzip.Reader
		if stream, err = gzip.NewReader(bytes.NewReader(in)); err == nil {
			size, err = readAll(out, stream)
		}
	default:
		return fmt.Errorf("it is compressed by %v; write it with Snappy, Zstandard, gzip, Brotli or LZ4_RAW", codec)
	}
	if err == nil && size != len(out) {
		err = errPageSize
	}
	if err != nil {
		return fmt.Errorf("a page is damaged (%w)", err)
	}
	return nil
}

func unzstd(out, in []byte) (size int, err error) {
	decoder, err := zstdDecoder()
	if err != nil {
		return 0, err
	}
	out, err = decoder.DecodeAll(in, out[:0])
	return len(out), err
}

// readAll reads on to the end of a stream, where its checksum is.
func readAll(out []byte, stream io.Reader) (size int, err error) {
	if size, err = io.ReadFull(stream, out); err != nil {
		return size, err
	}
	more, err := io.Copy(io.Discard, io.LimitReader(stream, 1))
	return size + int(more), err
}
