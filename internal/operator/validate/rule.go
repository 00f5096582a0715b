package validate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/expr"
	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/syntax"
)

// A Rule is a condition on a row, and perhaps what to do for a row that breaks it.
type Rule struct {
	Name   string        `json:"name,omitempty" doc:"What a reason calls it. By default, its condition."`
	Check  *syntax.Expr  `json:"check" doc:"The condition, in SQL. As in a CHECK constraint, a row breaks it only where it is false, so ask for a value with IS NOT NULL."`
	Repair []syntax.Item `json:"repair,omitempty" doc:"New values for a row that breaks it, as in [0 AS fare]."`
	At     document.Where
}

func (r Rule) String() string {
	text := r.Check.String() + operator.Clause("or else", r.Repair)
	if r.Name != "" {
		return fmt.Sprintf("%q %s", r.Name, text)
	}
	return text
}

// widened gives a column that has never had a value, and so has no type, that of its first repair.
func widened(in batch.Schema, rules []Rule) batch.Schema {
	out := slices.Clone(in)
	for _, r := range rules {
		for _, item := range r.Repair {
			if c := out.Find(item.Alias); c >= 0 && out[c].Type.Kind == batch.Null {
				if value, err := expr.Bind(item.Expr, out); err == nil {
					out[c].Type = value.Type()
				}
			}
		}
	}
	return out
}

// A rule is bound to its input, and shared by all tasks.
type rule struct {
	name   string
	schema batch.Schema
	broken *expr.Expr
	// shown are the columns that the check reads.
	shown  []int
	labels []string
	// values has the repair of each of the columns.
	values  []*expr.Expr
	columns []int
}

func (r Rule) bind(in operator.Stream) (*rule, error) {
	var errs diag.List
	bound := &rule{name: cmp.Or(r.Name, r.Check.String()), schema: in.Schema, shown: operator.Reads(in.Schema, r.Check)}
	bound.labels = in.Schema.Pick(bound.shown).Names()
	_, err := expr.BindCondition(r.Check, in.Schema)
	if !errs.Add(err) {
		bound.broken, err = expr.BindCondition(&syntax.Expr{Op: syntax.Not, Pos: r.Check.Pos, Args: []*syntax.Expr{r.Check}}, in.Schema)
		errs.Add(err)
	}
	for _, item := range r.Repair {
		errs.Add(bound.addRepair(item, in))
	}
	return bound, errs.Err()
}

func (r *rule) addRepair(item syntax.Item, in operator.Stream) error {
	at, column := item.Expr.Pos, in.Schema.Find(item.Alias)
	switch {
	case item.Alias == "":
		return diag.Errorf(at, "say which column it replaces, as in %s AS %s", item.Expr, append(slices.Clip(r.labels), "name")[0])
	case column < 0:
		return diag.Errorf(at, "no column %q to repair%s", item.Alias, diag.Suggest(item.Alias, in.Schema.Names()))
	case slices.Contains(r.columns, column):
		return diag.Errorf(at, "the rule repairs %q twice; keep one", item.Alias)
	case slices.Contains(in.Times, column):
		return diag.Errorf(at, "%q is the event time, by which the row has been judged on time already; compute it in the source's time instead", item.Alias)
	}
	value, err := expr.Bind(item.Expr, in.Schema)
	if err != nil {
		return err
	}
	want := in.Schema[column].Type
	if _, alike := expr.CommonType(value.Type(), want); !alike && item.Expr.Op != syntax.String {
		return diag.Errorf(at, "%s is %s, and %q is %s; CAST it, or declare the column's type on its source", item.Expr, value.Type(), item.Alias, want)
	}
	if value, err = expr.Convert(value, want); err == nil {
		r.values, r.columns = append(r.values, value), append(r.columns, column)
	}
	return err
}

// explain names the rule, what went wrong in applying it if anything, and the values that it read.
func (r *rule) explain(b *batch.Batch, row int, fault error) string {
	text := []byte(r.name)
	if mistake, ok := errors.AsType[*diag.Error](fault); ok {
		text = append(text, ": "+mistake.Message...)
	} else if fault != nil {
		text = append(text, ": "+fault.Error()...)
	}
	if len(r.shown) > 0 {
		text = append(operator.AppendShown(append(text, " ("...), r.labels, b.Pick(r.shown).Columns, row), ')')
	}
	return string(text)
}

// An enforcer applies a rule, for one task.
type enforcer struct {
	*rule
	check         *expr.Evaluator
	repair        *expr.Projection
	found, breaks []int32
	broke         *batch.Batch
}

func newEnforcer(r *rule) *enforcer {
	return &enforcer{rule: r, check: r.broken.NewEvaluator(), repair: expr.NewProjection(r.values), broke: batch.New(r.schema.Types())}
}

// isolate calls try on the rows of b from some row on. Where that fails it halves them, until it can tell failed which single rows are to blame.
func isolate(b *batch.Batch, from int, try func(part *batch.Batch, from int) error, failed func(row int, err error)) {
	switch err, half := try(b, from), b.Rows/2; {
	case err == nil:
	case half == 0:
		failed(from, err)
	default:
		isolate(b.Slice(0, half), from, try, failed)
		isolate(b.Slice(half, b.Rows), from+half, try, failed)
	}
}

// find sets breaks to the rows that break the rule. One for which it cannot be computed, as by a division by zero, does so too.
func (e *enforcer) find(b *batch.Batch, tell func(row int, fault error)) {
	e.breaks = e.breaks[:0]
	note := func(row int, fault error) {
		e.breaks = append(e.breaks, int32(row))
		tell(row, fault)
	}
	isolate(b, 0, func(part *batch.Batch, from int) (err error) {
		if e.found, err = e.check.Select(e.found, part); err == nil {
			for _, row := range e.found {
				note(from+int(row), nil)
			}
		}
		return err
	}, note)
}

func (e *enforcer) judge(b *batch.Batch, bad func(row int, reason string)) {
	e.find(b, func(row int, fault error) { bad(row, e.explain(b, row, fault)) })
}

// mend returns b with the rows that break the rule repaired, and leaves b itself as it is. It tells done why of each, and bad of one whose repair fails.
func (e *enforcer) mend(b *batch.Batch, done, bad func(row int, reason string)) *batch.Batch {
	if e.find(b, func(row int, fault error) { done(row, e.explain(b, row, fault)) }); len(e.breaks) == 0 {
		return b
	}
	e.broke.Reset()
	e.broke.AppendRows(b, e.breaks)
	// The new values follow the old ones, and order picks among them.
	both, order := b.Pick(e.columns).Clone(), batch.Sequence(nil, b.Rows)
	isolate(e.broke, 0, func(part *batch.Batch, from int) error {
		values, err := e.repair.Eval(part)
		if err == nil {
			for i := range part.Rows {
				order[e.breaks[from+i]] = int32(both.Rows + i)
			}
			both.Append(values)
		}
		return err
	}, func(i int, err error) { bad(int(e.breaks[i]), "cannot repair "+e.explain(e.broke, i, err)) })
	picked, mended := batch.New(both.Types()), &batch.Batch{Rows: b.Rows, Columns: slices.Clone(b.Columns)}
	picked.AppendRows(both, order)
	for i, c := range e.columns {
		mended.Columns[c] = picked.Columns[i]
	}
	return mended
}
