package text

import (
	"context"
	"sync"
	"time"
)

// A feed reads in a goroutine of its own, so that waiting for a pipe can be given up.
type feed struct {
	chunks chan arrival // closed after err is set
	spare  chan []byte
	err    error
	stop   func()

	chunk, unread []byte
	arrived       time.Time // of the chunk
}

type arrival struct {
	data []byte
	at   time.Time
}

const (
	chunkBytes  = 64 << 10
	chunksAhead = 16
)

func startFeed(r *plainReader) *feed {
	stopped := make(chan struct{})
	f := &feed{chunks: make(chan arrival, chunksAhead), spare: make(chan []byte, chunksAhead+2), stop: sync.OnceFunc(func() { close(stopped) })}
	go f.pump(r, stopped)
	return f
}

func (f *feed) pump(r *plainReader, stopped <-chan struct{}) {
	defer close(f.chunks)
	defer r.close()
	for f.err == nil {
		var chunk []byte
		select {
		case chunk = <-f.spare:
		default:
			chunk = make([]byte, chunkBytes)
		}
		var n int
		n, f.err = r.Read(chunk[:chunkBytes])
		select {
		case f.chunks <- arrival{chunk[:n], time.Now()}:
		case <-stopped:
			f.err = context.Canceled
		}
	}
}

// read is like io.Reader's Read. Unless told to wait, it returns nothing when nothing has arrived.
func (f *feed) read(ctx context.Context, p []byte, wait bool) (int, error) {
	for len(f.unread) == 0 {
		if f.chunk != nil {
			f.spare <- f.chunk
			f.chunk = nil
		}
		if !wait && len(f.chunks) == 0 {
			return 0, nil
		}
		select {
		case chunk, open := <-f.chunks:
			if !open {
				return 0, f.err
			}
			f.chunk, f.unread, f.arrived = chunk.data, chunk.data, chunk.at
		case <-ctx.Done():
			return 0, ctx.Err()
		}
	}
	n := copy(p, f.unread)
	f.unread = f.unread[n:]
	return n, nil
}
