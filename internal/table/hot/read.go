package hot

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/weir/weir/internal/batch"
)

// Move stands among a query's columns for the number of the move that has frozen a row, or 0.
const Move = -1

// A Cursor gives a query's rows to one goroutine. It needs no closing once its transaction has ended.
type Cursor struct {
	tx    *Tx
	query string
	args  []any
	types []batch.Type
	// finish makes the result of what the database gives.
	finish func(*batch.Batch) *batch.Batch

	rows     *sql.Rows
	declared string
	ended    bool
}

// Select returns some columns of the rows that a filter passes.
func (tx *Tx) Select(columns []int, f Filter) *Cursor {
	c := &Cursor{tx: tx, args: f.args, finish: func(b *batch.Batch) *batch.Batch { return b }}
	var list []string
	for _, column := range columns {
		if column == Move {
			list, c.types = append(list, "move"), append(c.types, batch.Int.Type())
		} else {
			list, c.types = append(list, name(column)), append(c.types, tx.db.Columns[column].Type)
		}
	}
	if list == nil {
		list, c.types, c.finish = []string{"1"}, []batch.Type{batch.Int.Type()}, func(b *batch.Batch) *batch.Batch { return b.Pick(nil) }
	}
	if key, finish := tx.db.Key[0], c.finish; tx.Spread() { // which says where the load falls
		list, c.types = append(list, name(key)), append(c.types, tx.db.Columns[key].Type)
		c.finish = func(b *batch.Batch) *batch.Batch {
			last := len(b.Columns) - 1
			tx.noteLoad(b.Columns[last])
			return finish(&batch.Batch{Rows: b.Rows, Columns: b.Columns[:last]})
		}
	}
	c.query = "SELECT " + strings.Join(list, ", ") + " FROM " + tx.rows() + f.clause()
	return c
}

// ByTime makes a cursor of [Tx.Select], which has not been read yet, give its rows in the order of their times and then their keys.
func (c *Cursor) ByTime() *Cursor {
	c.query += " ORDER BY " + name(c.tx.db.Time) + ", " + names(c.tx.db.Key)
	return c
}

// Count counts the rows that a filter passes, up to most.
func (tx *Tx) Count(f Filter, most int64) (int64, error) {
	return tx.number(0, "SELECT count(*) FROM (SELECT 1 FROM "+tx.rows()+f.clause()+" LIMIT ?) AS passed", append(slices.Clip(f.args), most)...)
}

// A Call is count, sum, min or max of a column. For count(*), the column is negative.
type Call struct {
	Function string
	Column   int
}

// Type returns the type of a call's partial result, unless the database cannot compute exactly what Weir would.
// A sum of integers is a decimal, so that only the whole of it can overflow.
func (c Call) Type(columns batch.Schema) (_ batch.Type, can bool) {
	if c.Function == "count" {
		return batch.Int.Type(), true
	} else if c.Column < 0 {
		return batch.Type{}, false
	}
	t := columns[c.Column].Type
	if c.Function == "sum" {
		return batch.DecimalOf(0), t.Kind == batch.Int
	}
	return t, (c.Function == "min" || c.Function == "max") && (t.Kind == batch.Int || t.Kind == batch.Float || t.Temporal())
}

// CanGroup reports whether the database's groups by a column of a type are Weir's.
func CanGroup(t batch.Type) bool { return CanKey(t) }

// Summarise returns a row for each group: its keys, then the calls' partial results.
func (tx *Tx) Summarise(by []int, calls []Call, f Filter) *Cursor {
	c, groups := &Cursor{tx: tx, args: f.args, types: tx.db.Columns.Pick(by).Types()}, ""
	var list []string
	if len(by) > 0 {
		list, groups = []string{names(by)}, " GROUP BY "+names(by)
	}
	for _, call := range calls {
		t, _ := call.Type(tx.db.Columns)
		switch {
		case call.Column < 0:
			list, c.types = append(list, "count(*)"), append(c.types, t)
		case call.Function == "sum": // by halves, which fewer than two thousand million rows cannot overflow
			list = append(list, fmt.Sprintf("CAST(sum(%[1]s >> 32) AS bigint), CAST(sum(%[1]s & 4294967295) AS bigint)", name(call.Column)))
			c.types = append(c.types, batch.Int.Type(), batch.Int.Type())
		default:
			list, c.types = append(list, call.Function+"("+name(call.Column)+")"), append(c.types, t)
		}
	}
	c.query = "SELECT " + strings.Join(list, ", ") + " FROM " + tx.rows() + f.clause() + groups
	c.finish = func(b *batch.Batch) *batch.Batch {
		for i, call := range calls {
			if at := len(by) + i; call.Function == "sum" {
				b.Columns = slices.Replace(b.Columns, at, at+2, whole(b.Columns[at], b.Columns[at+1]))
			}
		}
		return b
	}
	return c
}

// whole joins the halves of sums.
func whole(high, low *batch.Vector) *batch.Vector {
	sums := batch.NewVector(batch.DecimalOf(0))
	for i, x := range high.Ints {
		if high.IsNull(i) {
			sums.AppendNulls(1)
			continue
		}
		sum, _ := batch.Int128{Hi: x >> 32, Lo: uint64(x) << 32}.Add(batch.Int128Of(low.Ints[i]))
		sums.AppendValue(sum)
	}
	return sums
}

// Next returns some rows, which are the caller's, or io.EOF. Once ctx has ended the cursor is of no more use, but the transaction's others are.
func (c *Cursor) Next(ctx context.Context) (*batch.Batch, error) {
	var b *batch.Batch
	done := make(chan error, 1)
	go func() {
		c.tx.mu.Lock()
		var err error
		if b = batch.New(c.types); !c.ended {
			err = c.tx.explain(c.fill(b))
		}
		c.tx.mu.Unlock()
		done <- err
	}()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case err := <-done:
		if err != nil {
			return nil, err
		} else if b.Rows == 0 {
			return nil, io.EOF
		}
		return c.finish(b), nil
	}
}

func (c *Cursor) fill(b *batch.Batch) (err error) {
	tx := c.tx
	if tx.db.declares && c.declared == "" {
		tx.cursors++
		c.declared = fmt.Sprint("rows", tx.cursors)
		_, err = tx.tx.ExecContext(tx.life, tx.db.spell("DECLARE "+c.declared+" NO SCROLL CURSOR FOR "+c.query), c.args...)
	}
	if err == nil && c.declared != "" {
		c.rows, err = tx.tx.QueryContext(tx.life, fmt.Sprintf("FETCH %d FROM %s", batch.Size, c.declared))
	} else if err == nil && c.rows == nil {
		c.rows, err = tx.tx.QueryContext(tx.life, c.query, c.args...)
	}
	if err != nil {
		return err
	}
	err = decode(c.rows, b)
	if c.ended = b.Rows < batch.Size || err != nil; c.ended || c.declared != "" {
		err = errors.Join(err, c.rows.Close())
	}
	return err
}

// decode fills an empty batch with the next rows.
func decode(rows *sql.Rows, b *batch.Batch) error {
	decoders := make([]any, len(b.Columns))
	for i, v := range b.Columns {
		decoders[i] = &decoder{v}
	}
	for ; b.Rows < batch.Size && rows.Next(); b.Rows++ {
		if err := rows.Scan(decoders...); err != nil {
			return err
		}
	}
	return rows.Err()
}

// Each gives use all the rows that are left.
func (c *Cursor) Each(ctx context.Context, use func(*batch.Batch) error) error {
	for {
		if b, err := c.Next(ctx); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		} else if err := use(b); err != nil {
			return err
		}
	}
}
