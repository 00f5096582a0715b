package acceptance

import (
	"context"
	"errors"
	"io"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/connector"
)

// recut is a source whose pieces have a chosen number of rows. That sets the size of
// batches, how often the watermark moves, and which task reads which rows.
type recut struct {
	connector.Source
	rows int
}

func (r recut) Splittable() bool { return true }

func (r recut) Open(request connector.Request) (connector.Reader, error) {
	whole, err := r.Source.Open(request)
	if err != nil {
		return nil, err
	}
	pieces := &pieces{Reader: whole}
	for cursor := whole.NewCursor(); ; {
		if err := cursor.Claim(context.Background()); errors.Is(err, io.EOF) {
			return pieces, nil
		} else if err != nil {
			return nil, err
		}
		rows, _, err := cursor.Decode()
		if err != nil {
			return nil, err
		}
		for from := 0; from < rows.Rows; from += r.rows {
			pieces.left = append(pieces.left, rows.Slice(from, min(from+r.rows, rows.Rows)).Clone())
		}
	}
}

type pieces struct {
	connector.Reader
	left []*batch.Batch
}

func (p *pieces) NewCursor() connector.Cursor { return &pieceCursor{pieces: p} }

type pieceCursor struct {
	connector.Cursor
	pieces  *pieces
	claimed *batch.Batch
}

func (c *pieceCursor) Claim(context.Context) error {
	if len(c.pieces.left) == 0 {
		return io.EOF
	}
	c.claimed, c.pieces.left = c.pieces.left[0], c.pieces.left[1:]
	return nil
}

func (c *pieceCursor) Decode() (rows, rejected *batch.Batch, err error) { return c.claimed, nil, nil }
