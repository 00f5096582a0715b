package format

import (
	"context"
	"slices"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
)

// MaxColumns is the most columns that a file may have, nested ones included.
const MaxColumns = 20_000

// Empty is the error for an input with nothing in it.
func Empty(file, needs string) error {
	return diag.Errorf(diag.Pos{File: file}, "the input is empty; it needs at least %s", needs)
}

// A File is one input whose start has been examined. Each sub-package opens its own kind.
type File interface {
	// Schema gives the inferred columns. A type is Null where no value was seen.
	Schema() batch.Schema
	// Read starts a pass over the rows.
	Read(context.Context, Request) (Reader, error)
}

// A Request says what to decode, and as what.
type Request struct {
	// Columns are all of the input's. A file of a glob may hold them in another order.
	Columns []Column
	// CheckAll looks for bad values in the columns that are not wanted, too.
	CheckAll bool
	// Peek uses nothing up: an input that can be read only once ends after what has arrived.
	Peek bool
	Pace batch.Pace
}

// A Column is one column of a [Request].
type Column struct {
	batch.Column
	Wanted   bool
	Declared bool // the user chose the type
	Required bool // NULL is a bad value
}

// Schema lists the request's columns.
func (r Request) Schema() batch.Schema {
	schema := make(batch.Schema, len(r.Columns))
	for i, c := range r.Columns {
		schema[i] = c.Column
	}
	return schema
}

// Locate finds each of the wanted columns in a file that must have exactly those.
func Locate(want batch.Schema, file string, has batch.Schema) ([]int, error) {
	positions, taken := make([]int, len(want)), make([]bool, len(has))
	var mistakes diag.List
	for i, c := range want {
		at := i
		if i >= len(has) || has[i].Name != c.Name {
			at = has.Find(c.Name)
		}
		if at < 0 || taken[at] {
			mistakes.Addf(diag.Pos{File: file}, "column %q of the first file is missing; the files of a glob need the same columns", c.Name)
			continue
		}
		positions[i], taken[at] = at, true
	}
	if extra := slices.Index(taken, false); extra >= 0 {
		mistakes.Addf(diag.Pos{File: file}, "column %q is not in the first file; the files of a glob need the same columns", has[extra].Name)
	}
	return positions, mistakes.Err()
}

// A Reader cuts a file into pieces, in order, for its cursors to decode in parallel.
type Reader interface {
	NewCursor() Cursor
	// Progress is the share of the file claimed so far, or 0 if unknown. It must not overlap a Claim.
	Progress() float64
	// Offset is where the next piece begins: in bytes of text, or in rows. It must not overlap a Claim.
	Offset() int64
	// Skip, before any Claim, passes over all that precedes an offset of an earlier pass. That pass may have had another pace.
	Skip(ctx context.Context, offset int64) error
	// Close leaves pieces that were claimed fit to decode.
	Close()
}

// A Cursor belongs to one goroutine.
type Cursor interface {
	// Claim takes the next piece, or returns io.EOF. A reader's cursors take turns at it.
	Claim(ctx context.Context) error
	// Decode returns the wanted columns of the piece's good rows, and its bad rows in
	// order. Both are refilled by the next Claim.
	Decode() (*batch.Batch, []Fault)
}

// A Liner is a cursor over text.
type Liner interface {
	// Line returns that of one of the rows that Decode last gave.
	Line(row int) int
}

// A Fault is a bad row.
type Fault struct {
	// GoodBefore counts the good rows that come before it in its piece.
	GoodBefore int
	Line       int // in a file without lines, the row's number
	Reason     string
	Text       string // the row as the file has it
	// Fatal means that the row may well be good, but an option is needed to read it.
	Fatal bool
}

// A Writer encodes rows to an io.Writer that it does not close.
type Writer interface {
	Write(b *batch.Batch) error
	// Flush passes on what is buffered, if the format allows it.
	Flush() error
	// Close writes the end of the output.
	Close() error
	// Warnings tells what the user should know about the output.
	Warnings() []string
}
