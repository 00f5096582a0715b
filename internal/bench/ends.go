package bench

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/connector"
)

// paced makes a live stream of a source, whose rows arrive at a steady rate whether or not they are taken.
type paced struct {
	connector.Source
	rowsPerSec float64
	rows       int
}

func (paced) Endless() bool { return true }

func (p paced) Sample(columns []int, rows int) (connector.Sample, error) {
	sample, err := p.Source.Sample(columns, rows)
	sample.Share = 0
	return sample, err
}

func (p paced) Open(request connector.Request) (connector.Reader, error) {
	request.Pace.MostRows = min(max(1, int(p.rowsPerSec*request.Pace.Wait.Seconds())), batch.Size)
	reader, err := p.Source.Open(request)
	return &pacedReader{Reader: reader, paced: p, size: request.Pace.MostRows}, err
}

type pacedReader struct {
	connector.Reader
	paced paced
	size  int
}

// NewCursor is called once, since a live stream has one task.
func (r *pacedReader) NewCursor() connector.Cursor {
	return &pacedCursor{Cursor: r.Reader.NewCursor(), reader: r, began: time.Now()}
}

type pacedCursor struct {
	connector.Cursor
	reader       *pacedReader
	began        time.Time
	before, sent int // rows
}

func (c *pacedCursor) due(row int) time.Time {
	return c.began.Add(time.Duration(float64(row) / c.reader.paced.rowsPerSec * float64(time.Second)))
}

func (c *pacedCursor) Claim(ctx context.Context) error {
	if c.before = c.sent; c.sent >= c.reader.paced.rows {
		return io.EOF
	}
	select {
	case <-time.After(time.Until(c.due(c.sent + c.reader.size))):
		return c.Cursor.Claim(ctx)
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c *pacedCursor) Arrived() time.Time { return c.due(c.before + 1) }

func (c *pacedCursor) Decode() (rows, rejected *batch.Batch, err error) {
	if rows, rejected, err = c.Cursor.Decode(); rows != nil {
		c.sent += rows.Rows
	}
	return rows, rejected, err
}

// nowhere is a sink that takes no time.
type nowhere struct{}

func (nowhere) Write(*batch.Batch) error { return nil }
func (nowhere) Flush() error             { return nil }
func (nowhere) Finish() error            { return nil }
func (nowhere) Commit() error            { return nil }
func (nowhere) Abort()                   {}
func (nowhere) Warnings() []string       { return nil }

// pour writes all of some rows to a sink.
func pour(ctx context.Context, rows generated, sink connector.Sink) (err error) {
	cursor := rows.open(connector.Request{Columns: []int{0, 1, 2, 3, 4, 5}}).NewCursor()
	for err == nil && cursor.Claim(ctx) == nil {
		b, _, _ := cursor.Decode()
		err = errors.Join(sink.Write(b), ctx.Err())
	}
	if err = errors.Join(err, sink.Finish()); err != nil {
		sink.Abort()
		return err
	}
	return sink.Commit()
}
