package parquet

import (
	"encoding/binary"
	"io"

	"github.com/parquet-go/parquet-go"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/format"
)

// A row group ends at whichever of these comes first.
const (
	groupRows  = 1 << 17
	groupBytes = 64 << 20
)

type writer struct {
	parquet *parquet.GenericWriter[any]
	entries [][]parquet.Value // for each leaf, those of the batch at hand
	arena   []byte            // what those entries point into

	rows, bytes int // in the open row group
}

// NewWriter returns a writer of a Snappy-compressed file in which every column is optional.
// The schema needs at least one column.
func NewWriter(out io.Writer, schema batch.Schema) format.Writer {
	w := parquet.NewGenericWriter[any](out, parquet.NewSchema("schema", groupOf(schema)),
		parquet.Compression(&parquet.Snappy), parquet.DataPageVersion(1), parquet.DictionaryMaxBytes(1<<20))
	return &writer{parquet: w, entries: make([][]parquet.Value, len(w.ColumnWriters()))}
}

// An orderedGroup keeps its fields in order, where a parquet.Group sorts them by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

func groupOf(schema batch.Schema) parquet.Node {
	g := orderedGroup{Group: parquet.Group{}}
	for _, c := range schema {
		n := parquet.Optional(nodeOf(c.Type))
		g.Group[c.Name], g.fields = n, append(g.fields, parquet.Group{c.Name: n}.Fields()...)
	}
	return g
}

func nodeOf(t batch.Type) parquet.Node {
	switch t.Kind {
	case batch.Bool:
		return parquet.Leaf(parquet.BooleanType)
	case batch.Int:
		return parquet.Int(64)
	case batch.Float:
		return parquet.Leaf(parquet.DoubleType)
	case batch.Decimal:
		return parquet.Decimal(t.Scale, batch.MaxDigits, parquet.FixedLenByteArrayType(16))
	case batch.Bytes:
		return parquet.Encoded(parquet.Leaf(parquet.ByteArrayType), &parquet.Plain)
	case batch.Time:
		return parquet.Timestamp(parquet.Microsecond)
	case batch.Date:
		return parquet.Date()
	case batch.List:
		return parquet.List(parquet.Optional(nodeOf(*t.Elem)))
	case batch.Struct:
		return groupOf(t.Fields)
	}
	// Intervals are text too: Parquet's own can be neither negative nor finer than milliseconds.
	return parquet.Encoded(parquet.String(), &parquet.RLEDictionary)
}

func (w *writer) Write(b *batch.Batch) error {
	for from := 0; from < b.Rows; from += batch.Size {
		if err := w.write(b.Slice(from, min(from+batch.Size, b.Rows))); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) write(b *batch.Batch) error {
	leaf := 0
	for _, v := range b.Columns {
		first := leaf
		for row := range b.Rows {
			leaf = w.shred(v, row, first, place{})
		}
		for i := first; i < leaf; i++ {
			if _, err := w.parquet.ColumnWriters()[i].WriteRowValues(w.entries[i]); err != nil {
				return err
			}
			w.bytes, w.entries[i] = w.bytes+8*len(w.entries[i]), w.entries[i][:0]
		}
		w.arena = w.arena[:0]
	}
	if w.rows += b.Rows; w.rows < groupRows && w.bytes < groupBytes {
		return nil
	}
	w.rows, w.bytes = 0, 0
	return w.parquet.Flush()
}

// A place is the levels of the entry to be written, and how many lists it is within.
type place struct{ repetition, definition, lists int }

// shred adds the entries for a row of v, whose leaves are numbered from leaf. It returns the leaf after them.
func (w *writer) shred(v *batch.Vector, row, leaf int, at place) int {
	if v.IsNull(row) || v.Type.Kind == batch.Null {
		return w.mark(&v.Type, leaf, at)
	}
	at.definition++
	switch v.Type.Kind {
	case batch.Struct:
		for _, field := range v.Fields {
			leaf = w.shred(field, row, leaf, at)
		}
		return leaf
	case batch.List:
		if v.ListLen(row) == 0 {
			return w.mark(&v.Type, leaf, at)
		}
		at.definition, at.lists = at.definition+1, at.lists+1
		end := leaf
		for i := range v.ListLen(row) {
			end, at.repetition = w.shred(v.Lists[row], i, leaf, at), at.lists
		}
		return end
	}
	w.entries[leaf] = append(w.entries[leaf], w.value(v, row).Level(at.repetition, at.definition, leaf))
	return leaf + 1
}

// mark adds an entry with no value to each leaf of t.
func (w *writer) mark(t *batch.Type, leaf int, at place) int {
	switch t.Kind {
	case batch.List:
		return w.mark(t.Elem, leaf, at)
	case batch.Struct:
		for i := range t.Fields {
			leaf = w.mark(&t.Fields[i].Type, leaf, at)
		}
		return leaf
	}
	w.entries[leaf] = append(w.entries[leaf], parquet.NullValue().Level(at.repetition, at.definition, leaf))
	return leaf + 1
}

func (w *writer) value(v *batch.Vector, row int) parquet.Value {
	start := len(w.arena)
	switch v.Type.Kind {
	case batch.Bool:
		return parquet.BooleanValue(v.Bools[row])
	case batch.Int, batch.Time:
		return parquet.Int64Value(v.Ints[row])
	case batch.Date:
		return parquet.Int32Value(int32(v.Ints[row] / batch.Day))
	case batch.Float:
		return parquet.DoubleValue(v.Floats[row])
	case batch.Decimal:
		x := v.Decimals[row]
		w.arena = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(w.arena, uint64(x.Hi)), x.Lo)
		return parquet.FixedLenByteArrayValue(w.arena[start:])
	case batch.Interval:
		w.arena = v.AppendText(w.arena, row)
	default:
		w.arena = append(w.arena, v.Strings[row]...)
	}
	w.bytes += len(w.arena) - start
	return parquet.ByteArrayValue(w.arena[start:])
}

// Flush does nothing: a Parquet file cannot be read before its footer is written.
func (*writer) Flush() error { return nil }

func (w *writer) Close() error { return w.parquet.Close() }

func (*writer) Warnings() []string { return nil }
