package table

import (
	"context"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/expr"
	"github.com/weir/weir/internal/syntax"
	"github.com/weir/weir/internal/table/hot"
	"github.com/weir/weir/internal/table/spread"
)

func (t *Table) inPostgres() bool { return t.Tier != nil && t.Tier.Hot != "" }

// Nodes returns the hot tier as one that can be spread.
func (v *View) Nodes() (spread.Tier, error) {
	if !v.inPostgres() {
		return spread.Tier{}, diag.Errorf(diag.Pos{}, "table %q has no hot tier in PostgreSQL, and only that can have nodes; see --hot in weir table tier", v.Name)
	}
	shape, err := v.shape(v.Tier)
	return spread.Tier{Table: v.Name, Router: hot.Postgres(v.Tier.Hot), Shape: shape}, v.blame(err)
}

// Survey describes the table's nodes. It is nil if there are none.
func (v *View) Survey(ctx context.Context) (*spread.Survey, error) {
	if !v.inPostgres() {
		return nil, nil
	}
	t, err := v.Nodes()
	if err != nil {
		return nil, err
	}
	s, err := t.Survey(ctx)
	return s, v.blame(err)
}

// ChangeNodes lends work the right to change the table's nodes.
func (v *View) ChangeNodes(ctx context.Context, options spread.Options, work func(*spread.Keeper) error) error {
	t, err := v.Nodes()
	if err != nil {
		return err
	}
	k, err := t.Keep(ctx, options)
	if err != nil {
		return v.blame(err)
	}
	defer k.Close()
	return v.blame(work(k))
}

// Bound reads a value of the first column of the hot tier's key.
func (v *View) Bound(text string) (hot.Bound, error) {
	t, err := v.Nodes()
	if err != nil {
		return "", err
	}
	column := t.Columns[t.Key[0]]
	value, err := expr.Bind(&syntax.Expr{Op: syntax.String, Text: text}, nil)
	if err == nil {
		value, err = expr.Convert(value, column.Type)
	}
	var key *batch.Vector
	if err == nil {
		key, err = value.NewEvaluator().Eval(&batch.Batch{Rows: 1})
	}
	if err != nil {
		return "", v.blame(diag.Within(err, diag.Pos{}, "its regions go by "+syntax.QuoteName(column.Name)+": "))
	}
	return hot.BoundOf(key, 0), nil
}
