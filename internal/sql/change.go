package sql

import (
	"context"
	"slices"
	"strings"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/expr"
	"github.com/weir/weir/internal/operator/endpoint"
	"github.com/weir/weir/internal/syntax"
	stored "github.com/weir/weir/internal/table"
	"github.com/weir/weir/internal/table/delta"
	"github.com/weir/weir/internal/unit"
	"github.com/weir/weir/internal/workflow"
)

// A Change is an INSERT, an UPDATE or a DELETE that has been checked, and not yet made.
type Change struct {
	Verb syntax.Verb
	// Workflow, unless nil, gathers the rows of an INSERT. The caller runs and closes it before [Change.Apply].
	Workflow *workflow.Workflow
	// MostBytes, if set before that runs, bounds the rows that it gathers.
	MostBytes int64

	view  *stored.View
	at    diag.Pos
	where *syntax.Expr
	set   []*expr.Expr
	rows  *batch.Batch
	bytes int64
}

// CompileChange is [Compile] for a text of which [syntax.IsChange] holds. The options' sink is not used.
func CompileChange(ctx context.Context, text string, at diag.Pos, o Options) (*Change, error) {
	statement, err := syntax.ParseChange(text, at, o.Parameters...)
	if err != nil {
		return nil, err
	}
	c := &Change{Verb: statement.Verb, at: statement.Table.Pos}
	if c.view, err = changeable(ctx, statement.Table.Text); err != nil {
		return nil, diag.Within(err, c.at, "")
	}
	var errs diag.List
	columns := c.columns(statement.Columns, &errs)
	if c.where = c.unqualified(statement.Where); c.where != nil {
		_, err := expr.BindCondition(c.where, c.view.Schema)
		errs.Add(err)
	}
	c.rows = batch.New(c.view.Schema.Types())
	switch {
	case errs.Len() > 0:
	case c.Verb == syntax.Update:
		c.assign(columns, statement.Rows[0], &errs)
	case statement.Query != nil:
		errs.Add(c.gather(ctx, text, statement.Query, columns, o))
	default:
		for i := 0; i < len(statement.Rows) && errs.Len() < syntax.MaxErrors; i++ {
			errs.Add(c.addRow(columns, statement.Rows[i]))
		}
	}
	if errs.Len() > 0 {
		return nil, errs.Err()
	}
	return c, nil
}

func changeable(ctx context.Context, name string) (*stored.View, error) {
	catalog, err := stored.Home()
	if err != nil {
		return nil, err
	}
	t, err := catalog.Open(name)
	if err != nil {
		return nil, err
	}
	if err := t.NeedTier(); err != nil {
		return nil, diag.Errorf(diag.Pos{}, "%v; or, just to add rows, give the SELECT alone with --output table:%s", err, t.Name)
	}
	return t.View(ctx, delta.Latest)
}

// columns finds those that are named or, with none, returns all.
func (c *Change) columns(names []syntax.Name, errs *diag.List) (columns []int) {
	schema := c.view.Schema
	for _, name := range names {
		column := schema.Find(name.Text)
		if column < 0 {
			errs.Addf(name.Pos, "table %q has no column %q%s", c.view.Name, name.Text, diag.Suggest(name.Text, schema.Names()))
		} else if slices.Contains(columns, column) {
			errs.Addf(name.Pos, "%q is named twice; give it one value", name.Text)
		}
		columns = append(columns, column)
	}
	for i := 0; names == nil && i < len(schema); i++ {
		columns = append(columns, i)
	}
	return columns
}

// unqualified takes the table's name off the columns in e.
func (c *Change) unqualified(e *syntax.Expr) *syntax.Expr {
	return syntax.Replace(e, func(e *syntax.Expr) *syntax.Expr {
		if e.Op != syntax.Column || len(e.Path) < 2 || !strings.EqualFold(e.Path[0], c.view.Name) {
			return nil
		} else if _, _, found := expr.Resolve(e.Path, c.view.Schema); found {
			return nil
		}
		return &syntax.Expr{Op: syntax.Column, Pos: e.Pos, Path: e.Path[1:]}
	})
}

// value binds e as a value for a column. A string in quotes is read as the column's type, and nothing else may lose anything.
func (c *Change) value(e *syntax.Expr, in batch.Schema, column int) (*expr.Expr, error) {
	to := c.view.Schema[column]
	bound, err := expr.Bind(e, in)
	if err != nil {
		return nil, err
	} else if common, ok := expr.CommonType(bound.Type(), to.Type); e.Op != syntax.String && (!ok || !common.Equal(to.Type)) {
		return nil, diag.Errorf(e.Pos, "column %q is %s, and this value is %s; CAST it", to.Name, to.Type, bound.Type())
	}
	return expr.Convert(bound, to.Type)
}

// project returns an expression for every column: its value if it has one, or else what other gives.
func (c *Change) project(columns []int, values []*syntax.Expr, in batch.Schema, other func(name string) *syntax.Expr) ([]*expr.Expr, error) {
	var errs diag.List
	all := make([]*expr.Expr, len(c.view.Schema))
	for i, column := range c.view.Schema {
		e := other(column.Name)
		if place := slices.Index(columns, i); place >= 0 {
			e = values[place]
		}
		var err error
		all[i], err = c.value(e, in, i)
		errs.Add(err)
	}
	return all, errs.Err()
}

func null(string) *syntax.Expr { return &syntax.Expr{Op: syntax.Null} }

func (c *Change) assign(columns []int, values []*syntax.Expr, errs *diag.List) {
	values = slices.Clone(values)
	for i, e := range values {
		values[i] = c.unqualified(e)
	}
	var err error
	c.set, err = c.project(columns, values, c.view.Schema, syntax.Ref)
	errs.Add(err)
}

// inserter returns what makes whole rows of some values, and adds them.
func (c *Change) inserter(at diag.Pos, columns []int, values []*syntax.Expr, in batch.Schema) (func(*batch.Batch) error, error) {
	if len(values) != len(columns) {
		return nil, diag.Errorf(at, "this gives %s for %s: %s", unit.Plural(int64(len(values)), "value"), unit.Plural(int64(len(columns)), "column"), strings.Join(c.view.Schema.Pick(columns).Names(), ", "))
	}
	exprs, err := c.project(columns, values, in, null)
	if err != nil {
		return nil, err
	}
	projection := expr.NewProjection(exprs)
	return func(b *batch.Batch) error {
		rows, err := projection.Eval(b)
		if err != nil {
			return err
		} else if c.bytes += rows.Bytes(); c.MostBytes > 0 && c.bytes > c.MostBytes {
			return diag.Errorf(at, "the rows take more than the %s that a statement may hold; insert fewer at a time", unit.Size(c.MostBytes))
		}
		c.rows.Append(rows)
		return nil
	}, nil
}

func (c *Change) addRow(columns []int, values []*syntax.Expr) error {
	add, err := c.inserter(values[0].Pos, columns, values, nil)
	if err != nil {
		return err
	}
	return add(&batch.Batch{Rows: 1})
}

// gather compiles the query of an INSERT, whose columns go by their order.
func (c *Change) gather(ctx context.Context, text string, q *syntax.Query, columns []int, o Options) error {
	sink := &gatherer{}
	o.Sink = endpoint.Sink{To: document.Location{Text: document.TablePrefix + c.view.Name}, Output: sink}
	compiled, err := compileStatement(ctx, text, &syntax.Statement{Pos: q.Pos, Query: q}, o)
	if err != nil {
		return err
	}
	for _, n := range compiled.Workflow.Nodes() {
		switch spec := n.Spec.(type) {
		case *endpoint.Source:
			if spec.Input.Endless && !spec.From.IsLocal() && err == nil {
				err = diag.Errorf(n.Pos, "%s has no end, and an INSERT is all or nothing; write a workflow with a sink to table:%s", spec.From, c.view.Name)
			}
		case *endpoint.Sink:
			if spec.Output == sink && err == nil {
				in := n.Inputs[0].Stream().Schema
				values := make([]*syntax.Expr, len(in))
				for i, column := range in {
					values[i] = &syntax.Expr{Op: syntax.Column, Pos: q.Pos, Path: []string{column.Name}}
				}
				sink.add, err = c.inserter(q.Pos, columns, values, in)
			}
		}
	}
	if err != nil {
		_ = compiled.Workflow.Close() // nothing was read
		return err
	}
	c.Workflow = compiled.Workflow
	return nil
}

// A gatherer is a sink that only passes rows on.
type gatherer struct{ add func(*batch.Batch) error }

func (g *gatherer) Write(b *batch.Batch) error { return g.add(b) }
func (*gatherer) Flush() error                 { return nil }
func (*gatherer) Finish() error                { return nil }
func (*gatherer) Commit() error                { return nil }
func (*gatherer) Abort()                       {}
func (*gatherer) Warnings() []string           { return nil }

// Apply makes the change, all or none, and counts its rows.
func (c *Change) Apply(ctx context.Context) (rows int64, err error) {
	t, err := c.view.Tiers(ctx)
	if err != nil {
		return 0, diag.Within(err, c.at, "")
	}
	defer t.Close()
	switch c.Verb {
	case syntax.Insert:
		rows, err = int64(c.rows.Rows), t.Insert(ctx, c.rows)
	case syntax.Update:
		rows, err = t.Update(ctx, c.where, c.set)
	default:
		rows, err = t.Delete(ctx, c.where)
	}
	if err != nil {
		return 0, diag.Within(err, c.at, "")
	}
	return rows, nil
}
