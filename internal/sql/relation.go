package sql

import (
	"fmt"
	"slices"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/expr"
	"github.com/weir/weir/internal/operator/row"
	"github.com/weir/weir/internal/syntax"
	"github.com/weir/weir/internal/workflow"
)

// A relation is a stream, and the names that the query has for it. The stream's own
// columns are called fields here: it may have more than the query sees, under other names.
// A resolved expression is one that refers to fields. Relations are values, and share their parts.
type relation struct {
	port    workflow.Port
	columns []column // what * stands for
	tables  []table  // where names are looked up
	// incomplete reports that a mistake hides some columns, so that no name can be called unknown.
	incomplete bool
	lineage
}

// A column is a name for a field.
type column struct{ name, field string }

// A table is the columns that one qualifier reaches.
type table struct {
	name  string
	names batch.Schema // without types
	// fields has the field for each of the names.
	fields []string
	// merged lists the fields that USING has put into a common column, which a bare name then means.
	merged []string
}

func newTable(name string, columns []column) table {
	t := table{name: name}
	for _, c := range columns {
		t.names, t.fields = append(t.names, batch.Column{Name: c.name}), append(t.fields, c.field)
	}
	return t
}

func (t table) columns() []column {
	columns := make([]column, len(t.fields))
	for i, field := range t.fields {
		columns[i] = column{t.names[i].Name, field}
	}
	return columns
}

// unknown is the relation that a mistake leaves.
func unknown() relation { return relation{port: standIn(nil), incomplete: true} }

func (r relation) schema() batch.Schema { return r.port.Stream().Schema }

// as makes the relation a single table with the given name and columns.
func (r relation) as(name string, columns []column) relation {
	r.columns, r.tables = columns, []table{newTable(name, columns)}
	return r
}

// plainColumns names each field by its own name.
func plainColumns(fields []string) []column {
	columns := make([]column, len(fields))
	for i, field := range fields {
		columns[i] = column{field, field}
	}
	return columns
}

// typeOf returns the type of a resolved expression, or that of NULL if it holds a mistake.
func (r relation) typeOf(e *syntax.Expr) batch.Type {
	bound, err := expr.Bind(e, r.schema())
	if err != nil {
		return batch.Type{}
	}
	return bound.Type()
}

// names hands out names that differ, in the manner of [batch.Schema.Unused]. It holds the last suffix tried for each.
type names map[string]int

func namesOf(taken ...string) names {
	n := names{}
	for _, name := range taken {
		n[name] = 1
	}
	return n
}

func (n names) take(name string) string {
	free := name
	for n[free] > 0 {
		n[name]++
		free = fmt.Sprintf("%s_%d", name, n[name])
	}
	n[free] = 1
	return free
}

// filter keeps the rows where a resolved condition, if there is one, is true.
func (c *compiler) filter(r relation, name string, condition *syntax.Expr) relation {
	if condition != nil {
		r.port, r.filtered = c.add(name, condition.Pos, &row.Filter{Where: condition}, r), true
	}
	return r
}

// project computes resolved items, whose names differ, as the fields of a new relation.
func (c *compiler) project(r relation, at diag.Pos, items []syntax.Item) relation {
	fields, origins := make([]string, len(items)), map[string][]origin{}
	unchanged := len(items) == len(r.schema())
	for i, item := range items {
		fields[i] = item.Name()
		unchanged = unchanged && item.Alias == "" && fieldOf(item.Expr) == r.schema()[i].Name
	}
	if !unchanged {
		if !c.spend(at, len(items)*(len(items)+len(r.schema()))) {
			return unknown()
		}
		for i, item := range items {
			origins[fields[i]] = r.trace(item.Expr)
		}
		r.port, r.origins = c.add("select", at, &row.Map{Select: items}, r), origins
		r.clock = renamed(r.clock, items)
	}
	return r.as("", plainColumns(fields))
}

// renamed returns the name under which the items pass a field on, or "" if they do not.
func renamed(field string, items []syntax.Item) string {
	if i := slices.IndexFunc(items, func(item syntax.Item) bool { return fieldOf(item.Expr) == field }); i >= 0 && field != "" {
		return items[i].Name()
	}
	return ""
}

// exact leaves the stream with just the relation's columns, under their names.
func (c *compiler) exact(r relation, at diag.Pos) relation {
	items := make([]syntax.Item, len(r.columns))
	for i, col := range r.columns {
		items[i] = named(c.reference(r, col.field, at), col.name)
	}
	return c.project(r, at, items)
}
