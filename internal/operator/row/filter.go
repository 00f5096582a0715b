// Package row holds the operators that take each row as it comes: filter, map,
// union, window, unnest and limit.
package row

import (
	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/expr"
	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/syntax"
)

// Filter keeps the rows where a condition is true.
type Filter struct {
	Where *syntax.Expr `json:"where" doc:"The condition, in SQL. A row where it is NULL is dropped."`
	// Keep, unless nil, names the only columns that the output needs.
	Keep []string
}

// Kind describes the operator.
func (*Filter) Kind() operator.Kind {
	return operator.Kind{
		Name: "filter", Summary: "Keeps the rows where a condition is true.", LeastInputs: 1, MostInputs: 1, SameColumns: true,
		Example: `{name: moving, type: filter, input: ais, where: sog > 2 AND cog < 360}`,
	}
}

func (f *Filter) String() string { return f.Where.String() + operator.Keeping(f.Keep) }

// Bind checks the condition.
func (f *Filter) Bind(inputs []operator.Input) (*operator.Step, error) {
	in := inputs[0].Stream
	condition, err := expr.BindCondition(f.Where, in.Schema)
	out, columns := in.Keep(f.Keep)
	return operator.NewStep(out, operator.Implementation{New: func() operator.Operator {
		return &filter{condition: condition.NewEvaluator(), columns: columns, kept: batch.New(out.Schema.Types())}
	}}), err
}

type filter struct {
	operator.Timeless
	condition *expr.Evaluator
	columns   []int
	rows      []int32
	kept      *batch.Batch
}

func (f *filter) Push(_ int, b *batch.Batch, out operator.Emitter) (err error) {
	if f.rows, err = f.condition.Select(f.rows, b); err != nil {
		return err
	}
	if b = b.Pick(f.columns); len(f.rows) == b.Rows {
		return out.Emit(operator.Main, b)
	}
	f.kept.Reset()
	f.kept.AppendRows(b, f.rows)
	return out.Emit(operator.Main, f.kept)
}
