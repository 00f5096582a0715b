package text

import (
	"bytes"
	"context"
	"io"

	"github.com/weir/weir/internal/diag"
)

// Past freelyUnpacked bytes, what is unpacked may be at most mostExpansion times the size of what it came from.
const (
	freelyUnpacked = 32 << 20
	mostExpansion  = 200
)

// Unpack is for text that is not rows. It undoes compression and UTF-16, and drops a byte order mark, on a goroutine that
// works ahead of the reader. It refuses a compression bomb. Closing the result does not close raw.
func Unpack(ctx context.Context, name string, raw io.Reader, encoding string) io.ReadCloser {
	plain := &plainReader{name: name, encoding: encoding, raw: rawReader{Reader: raw}, wary: true}
	return unpacked{ctx, startFeed(plain)}
}

// UnpackAll is [Unpack] for a whole file, which may unpack to so many bytes. what names its kind.
func UnpackAll(ctx context.Context, name string, data []byte, what string, mostBytes int) ([]byte, error) {
	unpacked := Unpack(ctx, name, bytes.NewReader(data), "")
	defer unpacked.Close()
	plain, err := io.ReadAll(io.LimitReader(unpacked, int64(mostBytes)+1))
	if err == nil && len(plain) > mostBytes {
		return nil, diag.Errorf(diag.Pos{File: name}, "the file is larger than the limit of %d MiB for a %s", mostBytes>>20, what)
	}
	return plain, err
}

type unpacked struct {
	ctx  context.Context
	feed *feed
}

func (u unpacked) Read(p []byte) (int, error) {
	if err := u.ctx.Err(); err != nil {
		return 0, err
	}
	return u.feed.read(u.ctx, p, true)
}

func (u unpacked) Close() error {
	u.feed.stop()
	return nil
}

func (r *plainReader) checkExpansion() error {
	if r.wary && r.given > freelyUnpacked && r.given > mostExpansion*r.raw.count {
		return diag.Errorf(diag.Pos{File: r.name}, "the %s data expands to more than the limit of %d times its size; if you trust the file, unpack it first", r.compression, mostExpansion)
	}
	return nil
}
