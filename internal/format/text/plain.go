package text

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"

	"github.com/weir/weir/internal/diag"
)

const (
	maxZstdWindow = 128 << 20
	byteOrderMark = "\ufeff"
)

// IsParquet reports whether head starts a Parquet file, rather than a header such as PAR1,PAR2.
// Such bytes pass through with only compression undone.
func IsParquet(head []byte) bool {
	const magic, firstField = "PAR1", 0x15 // a page header and a footer both start with a Thrift integer
	return len(head) > len(magic) && string(head[:len(magic)]) == magic && (head[len(magic)] == firstField || bytes.IndexByte(head[:min(len(head), 512)], 0) >= 0)
}

// A plainReader undoes compression and UTF-16, and drops a byte order mark. It looks
// for them at its first Read, so that making one never blocks.
type plainReader struct {
	name, encoding string
	raw            rawReader
	text           io.Reader
	compression    string
	zstd           *zstd.Decoder
	verbatim       bool // offsets in the text are about those in the file
	wary           bool // of compression bombs
	given          int64
}

// A rawReader counts bytes, and keeps the input's own failure apart from a decompressor's.
type rawReader struct {
	io.Reader
	count int64
	err   error
}

func (r *rawReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if r.count += int64(n); err != nil && !errors.Is(err, io.EOF) {
		r.err = err
	}
	return n, err
}

func (r *plainReader) Read(p []byte) (n int, err error) {
	if err := r.checkExpansion(); err != nil {
		return 0, err
	}
	if r.text == nil {
		err = r.start()
	}
	if err == nil {
		n, err = r.text.Read(p)
		r.given += int64(n)
	}
	pos := diag.Pos{File: r.name}
	switch {
	case r.raw.err != nil:
		return n, r.raw.err
	case err == nil || errors.Is(err, io.EOF):
		return n, err
	case errors.Is(err, io.ErrUnexpectedEOF):
		return n, diag.Errorf(pos, "the %s data is truncated; copy or download the file again", r.compression)
	case errors.Is(err, zstd.ErrWindowSizeExceeded), errors.Is(err, zstd.ErrDecoderSizeExceeded):
		return n, diag.Errorf(pos, "the zstd window is larger than the limit of %d MiB; compress the file again without --long", maxZstdWindow>>20)
	}
	return n, diag.Errorf(pos, "the %s data is damaged (%v); copy or download the file again", r.compression, err)
}

func (r *plainReader) start() error {
	buffered := bufio.NewReaderSize(&r.raw, 16<<10)
	inflated, err := r.decompress(buffered)
	if err != nil {
		return err
	}
	if inflated != nil {
		buffered = bufio.NewReader(inflated)
	}
	first, err := buffered.Peek(len(byteOrderMark))
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if string(first) == byteOrderMark {
		_, _ = buffered.Discard(len(first)) // peeked, so it cannot fail
	}
	first, _ = buffered.Peek(min(buffered.Buffered(), 512))
	if order, wide := detectUTF16(first, r.encoding); wide {
		r.text = unicode.UTF16(order, unicode.UseBOM).NewDecoder().Reader(buffered)
	} else {
		r.text, r.verbatim = buffered, inflated == nil
	}
	return nil
}

// decompress returns nil if in is not compressed.
func (r *plainReader) decompress(in *bufio.Reader) (_ io.Reader, err error) {
	switch magic, _ := in.Peek(4); {
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		r.compression = "gzip"
		return gzip.NewReader(in)
	case string(magic) == "\x28\xb5\x2f\xfd", len(magic) == 4 && magic[0]>>4 == 5 && string(magic[1:]) == "\x2a\x4d\x18":
		r.compression = "zstd"
		r.zstd, err = zstd.NewReader(in, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
		return r.zstd, err
	}
	return nil, nil
}

func (r *plainReader) close() {
	if r.zstd != nil {
		r.zstd.Close()
	}
}
