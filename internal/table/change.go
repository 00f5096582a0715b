package table

import (
	"context"
	"slices"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/expr"
	"github.com/weir/weir/internal/syntax"
	"github.com/weir/weir/internal/table/hot"
)

// Insert adds rows with the table's columns to the hot tier, all or none.
func (t *Tiers) Insert(ctx context.Context, rows *batch.Batch) error {
	return t.view.blame(t.change(ctx, func(tx *hot.Tx) error { return t.insert(ctx, tx, rows, true) }))
}

// insert looks for the keys in both tiers, if they are new.
func (t *Tiers) insert(ctx context.Context, tx *hot.Tx, rows *batch.Batch, newKeys bool) error {
	if slices.Contains(rows.Columns[t.db.Time].Nulls, true) {
		return diag.Errorf(diag.Pos{}, "%q tells a row's age, and cannot be NULL", t.view.Tier.Time)
	}
	if newKeys {
		keys := newKeySet(t.db.Shape)
		if err := keys.add(rows.Pick(t.db.Key)); err != nil {
			return err
		} else if taken, err := tx.Taken(keys.Keys()); err != nil {
			return err
		} else if err := keys.refuser("hot")(taken); err != nil {
			return err
		} else if err := keys.checkCold(ctx, t.view); err != nil {
			return err
		}
	}
	return tx.Insert(rows)
}

// Delete removes the rows that satisfy a condition, or all if it is nil, and counts them. It refuses if any is not hot.
func (t *Tiers) Delete(ctx context.Context, where *syntax.Expr) (int64, error) {
	return t.replace(ctx, where, func(*hot.Tx, *batch.Batch) error { return nil })
}

// Update is Delete, and puts what set makes of each row in its place. set has an expression for every column.
func (t *Tiers) Update(ctx context.Context, where *syntax.Expr, set []*expr.Expr) (int64, error) {
	changes := func(c int) bool {
		from, plain := set[c].Column()
		return !plain || from != c
	}
	newKeys := slices.ContainsFunc(t.db.Key, changes)
	return t.replace(ctx, where, func(tx *hot.Tx, old *batch.Batch) error {
		if tx.Spread() && changes(t.db.Key[0]) {
			return diag.Errorf(diag.Pos{}, "%q says which node a row is on, and a row that left one node might not reach the next; INSERT the new rows, and then DELETE the old ones", t.view.Tier.Key[0])
		}
		rows, projection := batch.New(old.Types()), expr.NewProjection(set)
		for from := 0; from < old.Rows; from += batch.Size {
			some, err := projection.Eval(old.Slice(from, min(from+batch.Size, old.Rows)))
			if err != nil {
				return err
			}
			rows.Append(some)
		}
		return t.insert(ctx, tx, rows, newKeys)
	})
}

// replace takes rows out, and then gives them to with.
func (t *Tiers) replace(ctx context.Context, where *syntax.Expr, with func(*hot.Tx, *batch.Batch) error) (int64, error) {
	if where == nil {
		where = &syntax.Expr{Op: syntax.Bool, Text: "true"}
	}
	old, columns := batch.New(t.view.Schema.Types()), t.view.everyColumn()
	err := t.change(ctx, func(tx *hot.Tx) error {
		old.Reset()
		if err := t.refuseCold(ctx, where); err != nil {
			return err
		}
		err := matching(where, t.view.Schema, func(use func(*batch.Batch) error) error {
			return tx.Select(append(slices.Clip(columns), hot.Move), tx.Filter(where)).Each(ctx, use)
		}, func(b *batch.Batch, rows []int32) error {
			if slices.ContainsFunc(rows, func(row int32) bool { return b.Columns[len(columns)].Ints[row] > 0 }) {
				return t.untouchable("rows that are moving to the cold tier")
			}
			old.AppendRows(b.Pick(columns), rows)
			return nil
		})
		if err == nil {
			err = tx.Delete(old.Pick(t.db.Key))
		}
		if err != nil {
			return err
		}
		return with(tx, old)
	})
	if err != nil {
		return 0, t.view.blame(err)
	}
	return int64(old.Rows), nil
}

func (t *Tiers) refuseCold(ctx context.Context, where *syntax.Expr) error {
	v := t.view
	var columns []int
	syntax.Walk(where, func(e *syntax.Expr) bool {
		if c, _, found := expr.Resolve(e.Path, v.Schema); e.Op == syntax.Column && found && !slices.Contains(columns, c) {
			columns = append(columns, c)
		}
		return true
	})
	return matching(where, v.Schema.Pick(columns), func(use func(*batch.Batch) error) error {
		return v.columnsOf(ctx, v.Keep(where), columns, use)
	}, func(*batch.Batch, []int32) error { return t.untouchable("cold rows") })
}

func (t *Tiers) untouchable(rows string) error {
	return diag.Errorf(diag.Pos{}, "the statement would touch %s, which cannot change, so nothing was changed; narrow its WHERE to fresh rows, as by %s", rows, syntax.QuoteName(t.view.Tier.Time))
}

// matching gives use the batches of each that have rows which satisfy a condition, and those rows.
func matching(where *syntax.Expr, schema batch.Schema, each func(func(*batch.Batch) error) error, use func(*batch.Batch, []int32) error) error {
	condition, err := expr.BindCondition(where, schema)
	if err != nil {
		return err
	}
	var rows []int32
	evaluator := condition.NewEvaluator()
	return each(func(b *batch.Batch) (err error) {
		if rows, err = evaluator.Select(rows, b); err != nil || len(rows) == 0 {
			return err
		}
		return use(b, rows)
	})
}
