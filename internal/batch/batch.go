package batch

// Size is the number of rows that an operator aims for in the batches it makes.
const Size = 4096

// A Batch is some rows, held by column. Its columns' names are in the [Schema]
// of the stream that carries it. It may have rows and no columns.
type Batch struct {
	Rows    int
	Columns []*Vector
}

// New returns an empty batch with columns of the given types.
func New(types []Type) *Batch {
	b := &Batch{Columns: make([]*Vector, len(types))}
	for i, t := range types {
		b.Columns[i] = NewVector(t)
	}
	return b
}

// Types lists the columns' types.
func (b *Batch) Types() []Type {
	types := make([]Type, len(b.Columns))
	for i, v := range b.Columns {
		types[i] = v.Type
	}
	return types
}

// Reset empties b and keeps its memory.
func (b *Batch) Reset() {
	b.Rows = 0
	for _, v := range b.Columns {
		v.Reset(0)
	}
}

// Append appends all of src, which has b's types.
func (b *Batch) Append(src *Batch) {
	b.Rows += src.Rows
	for i, v := range b.Columns {
		v.Append(src.Columns[i])
	}
}

// AppendRows appends the given rows of src, which has b's types and is not b.
func (b *Batch) AppendRows(src *Batch, rows []int32) {
	b.Rows += len(rows)
	for i, v := range b.Columns {
		v.AppendRows(src.Columns[i], rows)
	}
}

// AppendValues appends one row. See [Vector.AppendValue].
func (b *Batch) AppendValues(values ...any) {
	b.Rows++
	for i, v := range b.Columns {
		v.AppendValue(values[i])
	}
}

// Clone returns a copy that stays valid when b is refilled.
func (b *Batch) Clone() *Batch {
	c := New(b.Types())
	c.Append(b)
	return c
}

// Slice returns a read-only view of rows [from, to).
func (b *Batch) Slice(from, to int) *Batch {
	if from == 0 && to == b.Rows {
		return b
	}
	view := &Batch{Rows: to - from, Columns: make([]*Vector, len(b.Columns))}
	for i, v := range b.Columns {
		view.Columns[i] = v.Slice(from, to)
	}
	return view
}

// Pick returns a read-only view of the columns at the given positions.
func (b *Batch) Pick(columns []int) *Batch {
	view := &Batch{Rows: b.Rows, Columns: make([]*Vector, len(columns))}
	for i, c := range columns {
		view.Columns[i] = b.Columns[c]
	}
	return view
}

// Detach is [Vector.Detach] for every column.
func (b *Batch) Detach(from int) (bytes int64) {
	for _, v := range b.Columns {
		bytes += v.Detach(from)
	}
	return bytes
}

// Bytes estimates the memory that b's values take.
func (b *Batch) Bytes() (bytes int64) {
	for _, v := range b.Columns {
		bytes += v.bytes()
	}
	return bytes
}

// Sequence fills rows with 0, 1, … n-1 and returns it.
func Sequence(rows []int32, n int) []int32 {
	rows = Resized(rows, n)
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}
