package bench

import (
	"context"
	"errors"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/connector"
)

// nowhere is a sink that takes no time.
type nowhere struct{}

func (nowhere) Write(*batch.Batch) error { return nil }
func (nowhere) Flush() error             { return nil }
func (nowhere) Finish() error            { return nil }
func (nowhere) Commit() error            { return nil }
func (nowhere) Abort()                   {}
func (nowhere) Warnings() []string       { return nil }

// pour writes all of some rows to a sink.
func pour(ctx context.Context, rows generated, sink connector.Sink) error {
	err := connector.Each(ctx, rows, connector.Request{Columns: rows.Schema().Positions()}, func(b, _ *batch.Batch) error { return sink.Write(b) })
	if err = errors.Join(err, sink.Finish()); err != nil {
		sink.Abort()
		return err
	}
	return sink.Commit()
}
