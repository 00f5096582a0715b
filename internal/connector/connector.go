// Package connector says what the engine needs from the places that rows come from
// and go to. Its sub-packages implement that, one for each kind of place.
package connector

import (
	"context"
	"encoding/json"
	"time"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/format/cell"
)

// A Source is an input whose columns are known. Mistakes in its data are diag
// errors that name the line, the value and what to try.
type Source interface {
	Schema() batch.Schema
	// Format names how the rows are encoded, such as "csv" or "csv.gz". Inputs of one format have like costs.
	Format() string
	// Endless reports that the input is a live stream, which may never end and can be read only once.
	Endless() bool
	// Splittable reports whether several cursors would read it faster than one.
	Splittable() bool
	// Sample returns about the first rows rows, skipping bad ones, without using them up. It
	// holds the given columns, by position. On a live stream it has only what has arrived.
	Sample(columns []int, rows int) (Sample, error)
	// Open starts reading. It may be called again unless the source is endless.
	Open(Request) (Reader, error)
}

// A TimeExplainer is a source that can say why a column of text was not inferred to hold times.
type TimeExplainer interface {
	// WhyNotTime names a value that is no time, and its line. It returns nil if it knows of none.
	WhyNotTime(column int) error
}

// A Speller is a source that may be text, whose values can then be had whatever type they turn out to have.
type Speller interface {
	// AsWritten returns the same rows with every column as a string, and a list or a struct as JSON. It returns nil
	// if the source is not text. The result needs no closing.
	AsWritten(context.Context) (Source, []Spelling, error)
}

// A Spelling says how the source itself would read a column.
type Spelling struct {
	// Type is Null if the rows that it was inferred from had no value.
	Type   batch.Type
	Parser cell.Parser
}

// A Locator is a cursor that can tell where a row came from.
type Locator interface {
	// Locate returns the place of one of the rows that Decode last gave. It has no line unless the input is text.
	Locate(row int) diag.Pos
}

// A Sample is the start of an input.
type Sample struct {
	Batches []*batch.Batch // owned by the caller
	// Partitions gives each batch's part, if the input is [Partitioned].
	Partitions []int
	// Share is the part of the whole input that the batches are: exactly 1 when they
	// are all of it, otherwise an estimate, and 0 for an endless input.
	Share float64
	// SecondsPerRow is the processor time that reading and decoding took, and
	// SerialSecondsPerRow the part of it that cursors cannot share.
	SecondsPerRow, SerialSecondsPerRow float64
}

// A Request says what to read.
type Request struct {
	// Columns are the positions to decode, ascending. Others are not checked, unless Rejects is set.
	Columns []int
	// Required are the positions, among Columns, where NULL is a bad value.
	Required []int
	// Rejects sets bad rows aside instead of failing at the first.
	Rejects bool
	Pace    batch.Pace
	// From, unless nil, is the mark of a [Resumable] reader to go on from.
	From json.RawMessage
	// Acknowledged promises an [Acknowledger] its calls. Otherwise a row is safe once it is claimed.
	Acknowledged bool
}

// RejectSchema is the schema of rejected rows. The text is the row as the file has it.
func RejectSchema() batch.Schema {
	text := batch.String.Type()
	return batch.Schema{{Name: "file", Type: text}, {Name: "line", Type: batch.Int.Type()}, {Name: "reason", Type: text}, {Name: "text", Type: text}}
}

// A Reader cuts an input into pieces of a few thousand rows, in order, for its cursors to decode in parallel.
type Reader interface {
	NewCursor() Cursor
	// Progress is the share of the input claimed so far, or 0 if unknown. Any goroutine may call it.
	Progress() float64
	Close() error
}

// A Backlogged reader can tell how far it is behind a live input.
type Backlogged interface {
	// Pending estimates the rows that have arrived and are not read yet. Any goroutine may call it, and it does not wait.
	Pending() int64
}

// A Cursor belongs to one goroutine.
type Cursor interface {
	// Claim takes the reader's next piece, or returns io.EOF. Only one of a reader's cursors
	// may be in Claim at a time. On a live stream it returns as soon as a whole row has
	// arrived and the [batch.Pace] allows, or ctx ends.
	Claim(ctx context.Context) error
	// Arrived returns when the claimed piece of a live stream began to arrive, or the zero time.
	Arrived() time.Time
	// Decode returns the claimed piece's rows and, if there are any, its rejected rows. Both
	// are refilled by the next Claim; strings and lists in them stay valid for ever.
	// Beside an error, it may return the rows that come before the fault.
	Decode() (rows, rejected *batch.Batch, err error)
}

// A Sink receives one stream, from one goroutine.
type Sink interface {
	// Write may buffer. The caller refills b afterwards.
	Write(b *batch.Batch) error
	// Flush passes on what is buffered, if someone may be waiting for it.
	Flush() error
	// Finish writes the end of the output. It replaces nothing yet.
	Finish() error
	// Commit, after Finish, puts the output in its place. It is called once the whole run has succeeded.
	Commit() error
	// Abort gives up, leaving whatever was in the output's place as it was.
	Abort()
	// Warnings tells what the user should know about the output.
	Warnings() []string
}
