// Package replay makes a live stream of a finite input, whose rows then arrive at a steady rate whether or not they are taken.
package replay

import (
	"context"
	"io"
	"sync"
	"time"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/retry"
)

// A Source replays another, which has no partitions or watermarks of its own.
type Source struct {
	connector.Source
	RowsPerSec float64
	// Tick is the least time between pieces that are not full, whatever the request's pace.
	Tick time.Duration
	// Rows, unless 0, ends the stream once it has had about so many.
	Rows int
}

// Endless is true, as for any live stream.
func (Source) Endless() bool { return true }

// Splittable is false, since one cursor keeps the time.
func (Source) Splittable() bool { return false }

// Sample does not say how much is to come.
func (s Source) Sample(columns []int, rows int) (connector.Sample, error) {
	sample, err := s.Source.Sample(columns, rows)
	sample.Share = 0
	return sample, err
}

// Open returns a reader that is [connector.Backlogged], and [connector.Resumable] if the input's is.
// Its clock starts when its cursor is made, so a run that resumes begins with no backlog.
func (s Source) Open(request connector.Request) (connector.Reader, error) {
	request.Pace.MostRows = min(max(1, int(s.RowsPerSec*max(s.Tick, request.Pace.Wait).Seconds())), batch.Size)
	inner, err := s.Source.Open(request)
	if err != nil {
		return nil, err
	}
	r := &reader{Reader: inner, source: s, pieceRows: request.Pace.MostRows}
	if marks, ok := inner.(connector.Resumable); ok {
		return resumable{r, marks}, nil
	}
	return r, nil
}

type resumable struct {
	*reader
	connector.Resumable
}

// A reader is its own only cursor.
type reader struct {
	connector.Reader
	source    Source
	pieceRows int
	cursor    connector.Cursor
	before    int // the rows before the claimed piece

	mu          sync.Mutex // for Pending: only the cursor writes
	began       time.Time
	first, last place // after the first piece, and after the latest
}

// A place is a count of rows, and the share of the input that had been read by then.
type place struct {
	rows  int
	share float64
}

func (r *reader) NewCursor() connector.Cursor {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.cursor, r.began = r.Reader.NewCursor(), time.Now()
	return r
}

func (r *reader) due(row int) time.Time {
	return r.began.Add(time.Duration(float64(row) / r.source.RowsPerSec * float64(time.Second)))
}

func (r *reader) Claim(ctx context.Context) error {
	if r.before = r.last.rows; r.source.Rows > 0 && r.before >= r.source.Rows {
		return io.EOF
	}
	if err := retry.Sleep(ctx, time.Until(r.due(r.before+r.pieceRows))); err != nil {
		return err
	}
	return r.cursor.Claim(ctx)
}

func (r *reader) Arrived() time.Time { return r.due(r.before + 1) }

func (r *reader) Decode() (rows, rejected *batch.Batch, err error) {
	rows, rejected, err = r.cursor.Decode()
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, b := range []*batch.Batch{rows, rejected} {
		if b != nil {
			r.last.rows += b.Rows
		}
	}
	if r.last.share = r.Progress(); r.before == 0 {
		r.first = r.last
	}
	return rows, rejected, err
}

// Pending counts the rows that are due and unread, up to an estimate of those that the input has left.
func (r *reader) Pending() int64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.began.IsZero() || r.last.share >= 1 {
		return 0
	}
	pending := time.Since(r.began).Seconds()*r.source.RowsPerSec - float64(r.last.rows)
	if read := r.last.share - r.first.share; read > 0 {
		pending = min(pending, float64(r.last.rows-r.first.rows)/read*(1-r.last.share))
	}
	return int64(max(0, pending))
}
