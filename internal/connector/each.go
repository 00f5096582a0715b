package connector

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
)

// Each reads a source once, in order, on this goroutine. use gets each piece as [Cursor.Decode] gives it, until it fails.
// Before a fault in the data is returned, use gets the rows that come before it.
func Each(ctx context.Context, source Source, request Request, use func(rows, rejected *batch.Batch) error) error {
	return EachAt(ctx, source, request, func(_ Cursor, rows, rejected *batch.Batch) error { return use(rows, rejected) })
}

// EachAt is like [Each], and also gives the cursor, which may be a [Locator].
func EachAt(ctx context.Context, source Source, request Request, use func(at Cursor, rows, rejected *batch.Batch) error) error {
	reader, err := source.Open(request)
	if err != nil {
		return err
	}
	defer reader.Close()
	for cursor := reader.NewCursor(); ctx.Err() == nil; {
		if err := cursor.Claim(ctx); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		rows, rejected, err := cursor.Decode()
		if rows != nil {
			err = cmp.Or(use(cursor, rows, rejected), err)
		}
		if err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

// Locate returns the place of one of the rows that a cursor last gave, or none if it is no [Locator].
func Locate(at Cursor, row int) diag.Pos {
	if locator, ok := at.(Locator); ok {
		return locator.Locate(row)
	}
	return diag.Pos{}
}
