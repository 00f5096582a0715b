package hot

import (
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/weir/weir/internal/batch"
)

// Each partition has to plan all the alternatives in a condition.
const or, mostAlternatives = " OR ", 100

// chunks prepares head, a list of rows and tail, and gives run the values of b for it, some rows at a time.
func (tx *Tx) chunks(head, row, between, tail string, b *batch.Batch, run func(statement *sql.Stmt, args []any) error) (err error) {
	var statement *sql.Stmt // which ends with the transaction
	var args []any
	most := max(1, tx.db.parameters/len(b.Columns))
	if between == or {
		most = mostAlternatives
	}
	for from := 0; from < b.Rows && err == nil; from += most {
		rows := min(most, b.Rows-from)
		if from == 0 || rows < most {
			if statement, err = tx.tx.PrepareContext(tx.life, tx.db.spell(head+row+strings.Repeat(between+row, rows-1)+tail)); err != nil {
				break
			}
		}
		args = args[:0]
		for i := range rows {
			for _, v := range b.Columns {
				args = append(args, tx.db.encode(v, from+i))
			}
		}
		err = run(statement, args)
	}
	return tx.explain(err)
}

func (tx *Tx) execute(statement *sql.Stmt, args []any) error {
	_, err := statement.ExecContext(tx.life, args...)
	return err
}

// byKeys is chunks for a statement on the rows that have some keys.
func (tx *Tx) byKeys(verb string, keys *batch.Batch, run func(*sql.Stmt, []any) error) error {
	var marks, columns []string
	for i, v := range keys.Columns {
		marks, columns = append(marks, "CAST(? AS "+tx.db.stored(v.Type)+")"), append(columns, fmt.Sprint("column", i+1))
	}
	// After five uses PostgreSQL may plan a statement once for all, and would then send every key to every partition.
	if tx.Spread() && keys.Rows > mostAlternatives {
		if _, err := tx.exec("SET LOCAL plan_cache_mode = force_custom_plan"); err != nil {
			return err
		}
		defer tx.exec("SET LOCAL plan_cache_mode = DEFAULT") //nolint:errcheck // the next statement fails too
	}
	// A join would be made at the router, of all the nodes' rows. A condition goes to the nodes that it concerns.
	if where := fmt.Sprintf("%s FROM %s WHERE ", verb, tx.rows()); tx.Spread() && len(marks) == 1 {
		return tx.chunks(where+name(tx.db.Key[0])+" IN (", marks[0], ",", ")", keys, run)
	} else if tx.Spread() {
		return tx.chunks(where, "("+names(tx.db.Key)+") = ("+strings.Join(marks, ",")+")", or, "", keys, run)
	}
	head := fmt.Sprintf("%s FROM %s WHERE (%s) IN (SELECT %s FROM (VALUES ", verb, tx.rows(), names(tx.db.Key), strings.Join(columns, ", "))
	return tx.chunks(head, "("+strings.Join(marks, ",")+")", ",", ") AS wanted)", keys, run)
}

// Taken returns some of the given keys that rows have. It is empty only if none has any.
func (tx *Tx) Taken(keys *batch.Batch) (*batch.Batch, error) {
	taken := batch.New(keys.Types())
	return taken, tx.byKeys("SELECT "+names(tx.db.Key), keys, func(statement *sql.Stmt, args []any) error {
		if taken.Rows > 0 {
			return nil
		}
		rows, err := statement.QueryContext(tx.life, args...)
		if err != nil {
			return err
		}
		return errors.Join(decode(rows, taken), rows.Close())
	})
}

// Insert adds whole rows, whose keys must be free.
func (tx *Tx) Insert(rows *batch.Batch) error {
	tx.noteLoad(rows.Columns[tx.db.Key[0]])
	return tx.chunks("INSERT INTO "+tx.rows()+" VALUES ", "("+strings.Repeat("?,", len(rows.Columns))+"0)", ",", "", rows, tx.execute)
}

// Delete removes the rows that have some keys.
func (tx *Tx) Delete(keys *batch.Batch) error {
	tx.noteLoad(keys.Columns[0])
	return tx.byKeys("DELETE", keys, tx.execute)
}

// Freeze begins the next move, with about the oldest so many rows of those before a time. With no such row, it does not.
// The move before must have been dropped. It counts the rows.
func (tx *Tx) Freeze(before int64, most int) (int64, error) {
	rows, time := tx.rows(), name(tx.db.Time)
	last, err := tx.number(before-1, fmt.Sprintf("SELECT %[1]s FROM %[2]s WHERE %[1]s < ? ORDER BY %[1]s LIMIT 1 OFFSET ?", time, rows), before, most-1)
	if err != nil {
		return 0, err
	}
	count, err := tx.exec("UPDATE "+rows+" SET move = ? WHERE "+time+" <= ?", tx.Begun+1, last)
	if count > 0 {
		tx.Begun++
	}
	return count, err
}

// Drop ends the move that is under way, and counts its rows.
func (tx *Tx) Drop() (int64, error) {
	tx.Dropped = tx.Begun
	return tx.exec("DELETE FROM " + tx.rows() + " WHERE " + frozen)
}

// Entries returns how many of a stream's entries the tier has had.
func (tx *Tx) Entries(stream string) (int64, error) {
	return tx.number(0, "SELECT entries FROM "+tx.db.Table("streams")+" WHERE name = ?", stream)
}

// SetEntries changes what [Tx.Entries] returns.
func (tx *Tx) SetEntries(stream string, count int64) error {
	_, err := tx.exec("INSERT INTO "+tx.db.Table("streams")+" VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET entries = excluded.entries", stream, count)
	return err
}
