// Package operator says what an operator is: a [Spec] that users write, the [Step]
// that binding it to its inputs yields, and the [Operator] that runs. The families
// of operators live in its sub-packages.
package operator

import (
	"math"

	"github.com/weir/weir/internal/batch"
)

// A watermark w promises that every later row has an event time of at least w, in
// microseconds. These two stand before and after all others.
const (
	Dawn int64 = math.MinInt64
	End  int64 = math.MaxInt64
)

// Shift returns t+by. It stops at Dawn and End, and leaves those two as they are.
func Shift(t, by int64) int64 {
	switch sum := t + by; {
	case t == Dawn || t == End:
		return t
	case by > 0 && sum < t:
		return End
	case by < 0 && sum > t:
		return Dawn
	default:
		return sum
	}
}

// Trusted returns w if it bounds the column that an operator goes by. Otherwise only End means anything.
func Trusted(w int64, bounds bool) int64 {
	if bounds || w == End {
		return w
	}
	return Dawn
}

// Main is the number of an operator's first output.
const Main = 0

// Back is the number of the output by which an [Asker] sends requests, and of the input by which they reach each operator that it reads.
// That stream runs against the graph. It has no watermark but its end.
const Back = 1

// An Emitter takes an operator's results.
type Emitter interface {
	// Emit passes b on through the numbered output. The caller may refill b afterwards.
	Emit(output int, b *batch.Batch) error
}

// An Operator is one step of a running workflow, driven by a single goroutine.
type Operator interface {
	// Push handles b from the given input. The caller refills b afterwards: copy what you keep.
	Push(input int, b *batch.Batch, out Emitter) error
	// Advance announces that every input's watermark has reached w, so windows may close.
	// It returns the output's watermark, which is earlier if older results are still to come.
	// The last call has w = [End], when every input has ended: all that is held must then leave.
	Advance(w int64, out Emitter) (int64, error)
}

// Timeless gives an operator that holds nothing back its Advance.
type Timeless struct{}

// Advance passes the watermark on.
func (Timeless) Advance(w int64, _ Emitter) (int64, error) { return w, nil }

// Pass is the operator that does nothing.
type Pass struct{ Timeless }

// Push passes b on.
func (Pass) Push(_ int, b *batch.Batch, out Emitter) error { return out.Emit(Main, b) }

// An InputWatcher needs to know when one of its inputs ends ahead of the others.
type InputWatcher interface {
	EndInput(input int, out Emitter) error
}

// An Asker sends requests back, and so needs each input's own watermark.
type Asker interface {
	Heard(input int, w int64)
}

// A Sharer does only its part of the work on an input that is broadcast. It is told which before its first row.
type Sharer interface {
	Share(task, tasks int)
}

// A Quitter may have all it wants before its input ends.
type Quitter interface {
	Satisfied() bool
}

// A Stateful operator remembers rows between calls. All it remembers belongs to some
// key, and so to a key group, which lets state be saved, split and moved.
type Stateful interface {
	// StateBytes estimates the memory that the state takes. It is cheap.
	StateBytes() int64
	// Save returns a copy of the state. It always has the same number of tables. If
	// some implementation broadcasts input i, table i is what it holds of that input.
	Save() ([]Table, error)
	// Restore adds some rows of each saved table, whole key groups at a time, to an
	// operator that has not run yet. They were saved at watermark w, and are read-only.
	Restore(w int64, tables []*batch.Batch) error
}

// A Table is one part of a saved state. Row i belongs to the key in row i of Keys,
// which is the key that the operator's input is routed by.
type Table struct {
	Rows, Keys *batch.Batch
}

// Blank returns a table of the same columns with no rows.
func (t Table) Blank() Table {
	return Table{Rows: batch.New(t.Rows.Types()), Keys: batch.New(t.Keys.Types())}
}

// Owner returns which of some tasks has the key with a hash. Each has a run of key groups.
func Owner(hash uint64, tasks int) int { return batch.KeyGroup(hash) * tasks / batch.KeyGroups }

// EmitAll emits b on the main output in batches of the usual size, and nothing if it is empty.
func EmitAll(out Emitter, b *batch.Batch) error {
	for from := 0; from < b.Rows; from += batch.Size {
		if err := out.Emit(Main, b.Slice(from, min(from+batch.Size, b.Rows))); err != nil {
			return err
		}
	}
	return nil
}

// A Collector is an Emitter that keeps copies of the main output.
type Collector struct{ Batches []*batch.Batch }

// Emit copies b.
func (c *Collector) Emit(output int, b *batch.Batch) error {
	if output == Main {
		c.Add(b)
	}
	return nil
}

// Add copies b, unless it is nil or empty.
func (c *Collector) Add(b *batch.Batch) {
	if b != nil && b.Rows > 0 {
		c.Batches = append(c.Batches, b.Clone())
	}
}
