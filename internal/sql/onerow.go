package sql

import (
	"context"
	"io"
	"time"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/operator/endpoint"
)

// nothing returns what a SELECT with no FROM reads: one row with no columns.
func (c *compiler) nothing(at diag.Pos) relation {
	source := &endpoint.Source{
		From:  document.Location{Text: "one row", Pos: at},
		Input: &endpoint.Input{Rows: oneRow{}, Closer: io.NopCloser(nil)},
	}
	return relation{port: c.add("row", at, source)}
}

type oneRow struct{}

func (oneRow) Schema() batch.Schema { return nil }
func (oneRow) Format() string       { return "generated" }
func (oneRow) Endless() bool        { return false }
func (oneRow) Splittable() bool     { return false }

func (oneRow) Sample([]int, int) (connector.Sample, error) {
	return connector.Sample{Batches: []*batch.Batch{{Rows: 1}}, Share: 1}, nil
}

func (oneRow) Open(connector.Request) (connector.Reader, error) { return &oneRowReader{}, nil }

// A oneRowReader is its own cursor.
type oneRowReader struct{ claimed bool }

func (r *oneRowReader) NewCursor() connector.Cursor { return r }
func (*oneRowReader) Progress() float64             { return 0 }
func (*oneRowReader) Arrived() time.Time            { return time.Time{} }
func (*oneRowReader) Close() error                  { return nil }

func (r *oneRowReader) Claim(context.Context) error {
	if r.claimed {
		return io.EOF
	}
	r.claimed = true
	return nil
}

func (*oneRowReader) Decode() (rows, rejected *batch.Batch, err error) {
	return &batch.Batch{Rows: 1}, nil, nil
}
