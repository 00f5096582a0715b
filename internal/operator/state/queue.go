package state

import (
	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/expr"
	"github.com/weir/weir/internal/operator"
)

// A Queue holds rows until the watermark passes their time, and releases them
// sorted. Ties stay in the order they came.
type Queue struct {
	rows     *Buffer
	due      Deadlines
	schema   batch.Schema
	time     int
	ordering Ordering
	keys     *expr.Projection

	ids, order     []int32
	ripe, released *batch.Batch
}

// NewQueue returns a queue that waits on the given column or, if that is negative, for the end.
func NewQueue(schema batch.Schema, time int, ordering Ordering) *Queue {
	return &Queue{
		rows: NewBuffer(schema), schema: schema, time: time, ordering: ordering, keys: expr.NewProjection(ordering.Keys),
		ripe: batch.New(schema.Types()), released: batch.New(schema.Types()),
	}
}

// Add copies b into the queue.
func (q *Queue) Add(b *batch.Batch) error {
	if q.time < 0 {
		for range b.Rows {
			q.due.Append(AtEnd)
		}
	} else {
		times, err := operator.TimesOf(b.Columns[q.time], q.schema[q.time].Name)
		if err != nil {
			return err
		}
		for _, t := range times {
			q.due.Append(t)
		}
	}
	q.rows.Append(b)
	return nil
}

// Release hands the rows with a time before w to use, in order, in batches of at most most rows.
func (q *Queue) Release(w int64, most int, use func(*batch.Batch) error) error {
	if q.ids = q.due.Expire(q.ids[:0], w); len(q.ids) == 0 {
		return nil
	}
	ripe := q.rows.Batch
	if len(q.ids) < ripe.Rows {
		q.ripe.Reset()
		q.ripe.AppendRows(ripe, q.ids)
		ripe = q.ripe
	}
	keys, err := q.keys.Eval(ripe)
	if err != nil {
		return err
	}
	q.order = batch.Sequence(q.order, ripe.Rows)
	q.ordering.Sort(q.order, keys)
	for rest := q.order; len(rest) > 0; rest = rest[q.released.Rows:] {
		q.released.Reset()
		q.released.AppendRows(ripe, rest[:min(most, len(rest))])
		if err := use(q.released); err != nil {
			return err
		}
	}
	if Sparse(q.due.Live(), q.due.Len()) {
		live := q.due.Survivors()
		q.rows.Keep(live)
		q.due.Keep(live)
	}
	return nil
}

// The methods below also work on a nil queue, for operators that need one only at times.

// Bytes estimates the memory in use.
func (q *Queue) Bytes() int64 {
	if q == nil {
		return 0
	}
	return q.rows.Bytes() + q.due.Bytes()
}

// SaveAfter returns the given tables and, last, one of the waiting rows, which belong to the given keys.
func (q *Queue) SaveAfter(keys []*expr.Expr, tables ...operator.Table) ([]operator.Table, error) {
	if q == nil {
		return tables, nil
	}
	waiting, err := q.rows.Save(q.due.Survivors(), keys)
	return append(tables, waiting), err
}

// Restore adds the rows of the last table.
func (q *Queue) Restore(tables []*batch.Batch) error {
	if q == nil {
		return nil
	}
	return q.Add(tables[len(tables)-1])
}
