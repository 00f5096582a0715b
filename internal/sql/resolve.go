package sql

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/expr"
	"github.com/weir/weir/internal/operator/order"
	"github.com/weir/weir/internal/prose"
	"github.com/weir/weir/internal/syntax"
)

// A clause is a place for an expression, and what it allows.
type clause struct {
	name             string
	aggregates, over bool
	// outputs is the select list, if it is known. With aliases, a name that is no column may be one of those.
	outputs []output
	aliases bool
}

// An output is an entry of the select list: its name, and its resolved expression.
type output struct {
	name  string
	value *syntax.Expr
}

// resolve turns the names in e into fields of r, and checks that its calls may stand in the clause.
func (c *compiler) resolve(e *syntax.Expr, r relation, in clause) *syntax.Expr {
	return r.useClock(syntax.Replace(e, c.resolver(r, in)))
}

func (c *compiler) resolver(r relation, in clause) func(*syntax.Expr) *syntax.Expr {
	return func(e *syntax.Expr) *syntax.Expr {
		switch {
		case isColumn(e):
			return c.column(e, r, in)
		case e.Op == syntax.Star && len(e.Path) > 0:
			return c.mistake(e.Pos, "%s is not a value; use * alone to count rows, or name a column", e)
		case e.Op == syntax.Call && slices.Contains([]syntax.WindowKind{syntax.Tumble, syntax.Hop, syntax.Session}, syntax.WindowKind(e.Text)):
			return c.mistake(e.Pos, "%s goes in FROM, and adds window_start to select and to group by, as in FROM %s", e.Text, c.exampleWindow())
		case isOver(e):
			inside := clause{name: "another OVER call", aggregates: true, outputs: in.outputs, aliases: in.aliases}
			return c.allow(within(e, c.resolver(r, inside)), in)
		case isAggregate(e):
			return c.allow(within(e, c.resolver(r, clause{name: "another aggregate", outputs: in.outputs})), in)
		case e.Op == syntax.Call && order.IsAnalytic(e.Text):
			return c.mistake(e.Pos, "%s needs an order to go by; write %s OVER (PARTITION BY … ORDER BY …)", e.Text, e)
		}
		return nil
	}
}

// tryResolve resolves a condition of WHERE as far as it names the columns of r, one of its tables. It reports nothing.
func (c *compiler) tryResolve(condition *syntax.Expr, r relation) *syntax.Expr {
	return syntax.Replace(condition, func(e *syntax.Expr) *syntax.Expr {
		switch {
		case !c.spend(e.Pos, stepsPerNode+lookupSteps(e, len(r.schema()))) || isAggregate(e) || isOver(e):
			return faulty()
		case !isColumn(e):
			return nil
		}
		if matches := r.find(e.Path); len(matches) == 1 && len(matches[0].rest) == 0 {
			return ref(matches[0].field, e.Pos)
		}
		return faulty()
	})
}

func lookupSteps(name *syntax.Expr, columns int) int {
	return stepsPerLookup * len(name.Path) * len(name.Path) * (1 + columns)
}

// allow returns an aggregate or OVER call, if the clause may hold it.
func (c *compiler) allow(call *syntax.Expr, in clause) *syntax.Expr {
	fix := "compute it in a subquery first"
	switch {
	case isOver(call) && in.over || !isOver(call) && in.aggregates:
		return call
	case isOver(call):
		if in.name == "WHERE" || in.name == "HAVING" {
			fix = "put this condition in QUALIFY"
		}
		return c.mistake(call.Pos, "%s(…) OVER cannot be used in %s; %s", call.Text, in.name, fix)
	case in.name == "WHERE":
		fix = "put this condition in HAVING, after GROUP BY"
	}
	return c.mistake(call.Pos, "the aggregate %s cannot be used in %s; %s", call.Text, in.name, fix)
}

// A match is a column that a name may mean, and the struct fields that follow it.
type match struct {
	table string
	column
	rest []string
}

// find lists the columns that a dotted name may mean. A table's name comes before a column's.
func (r relation) find(path []string) (matches []match) {
	look := func(t table, path []string) {
		if i, rest, ok := expr.Resolve(path, t.names); ok {
			matches = append(matches, match{t.name, column{t.names[i].Name, t.fields[i]}, rest})
		}
	}
	if len(path) > 1 {
		for _, t := range r.tablesNamed(path[0]) {
			look(t, path[1:])
		}
		if len(matches) > 0 {
			return matches
		}
	}
	for _, t := range r.tables {
		before := len(matches)
		if look(t, path); len(matches) > before && slices.Contains(t.merged, matches[before].field) {
			matches = matches[:before]
		}
	}
	return matches
}

func (r relation) tablesNamed(name string) (found []table) {
	for _, t := range r.tables {
		if t.name != "" && batch.FoldName(t.name) == batch.FoldName(name) {
			found = append(found, t)
		}
	}
	return found
}

// column resolves a name.
func (c *compiler) column(e *syntax.Expr, r relation, in clause) *syntax.Expr {
	if !c.spend(e.Pos, lookupSteps(e, len(r.schema())+len(in.outputs))) {
		return faulty()
	}
	matches := r.find(e.Path)
	switch {
	case len(matches) == 1:
		return r.selectFields(c.reference(r, matches[0].field, e.Pos), matches[0].rest)
	case len(matches) > 1:
		return c.ambiguous(e, matches)
	}
	if value := c.alias(e, in.outputs); value != nil {
		return c.useAlias(e, value, in)
	}
	if r.incomplete {
		return faulty()
	}
	return c.mistake(e.Pos, "%s", c.explainUnknown(e.Path, r, in))
}

// selectFields reaches into a struct. It spells the fields as the struct does, so that equal expressions look alike.
func (r relation) selectFields(e *syntax.Expr, fields []string) *syntax.Expr {
	for _, field := range fields {
		if known := r.typeOf(e).Fields; known.Find(field) >= 0 {
			field = known[known.Find(field)].Name
		}
		e = &syntax.Expr{Op: syntax.Field, Pos: e.Pos, Text: field, Args: []*syntax.Expr{e}}
	}
	return e
}

// reference refers to a field, unless an earlier mistake has left it without a type.
func (c *compiler) reference(r relation, field string, at diag.Pos) *syntax.Expr {
	if c.mistakes.any() {
		if i := r.schema().Index(field); i < 0 || r.schema()[i].Type.Kind == batch.Null {
			return faulty()
		}
	}
	return ref(field, at)
}

// alias returns the output that e names, or nil.
func (c *compiler) alias(e *syntax.Expr, outputs []output) (value *syntax.Expr) {
	if !isColumn(e) || len(e.Path) > 1 {
		return nil
	}
	for _, equal := range []func(a, b string) bool{func(a, b string) bool { return a == b }, strings.EqualFold} {
		for _, o := range outputs {
			switch {
			case !equal(o.name, e.Path[0]):
			case value != nil && !same(value, o.value):
				return c.mistake(e.Pos, "the select list has more than one %q; give them different names with AS", e.Path[0])
			default:
				value = o.value
			}
		}
		if value != nil {
			break
		}
	}
	return value
}

// useAlias puts an output's value in place of its name or number, e.
func (c *compiler) useAlias(e, value *syntax.Expr, in clause) *syntax.Expr {
	if c.exhausted || !c.spend(e.Pos, stepsPerNode*size(value)) {
		return faulty()
	}
	name := e.String()
	if e.Op == syntax.Number {
		name = "column " + name
	}
	switch aggregated, over := contains(value, isAggregate), contains(value, isOver); {
	case over && !in.over:
		return c.mistake(e.Pos, "%s is computed with OVER, so it cannot be used in %s; filter on it with QUALIFY, or compute it in a subquery first", name, in.name)
	case aggregated && !in.aggregates && in.name == "WHERE":
		return c.mistake(e.Pos, "%s is an aggregate, so it cannot be used in WHERE; put this condition in HAVING, after GROUP BY", name)
	case aggregated && !in.aggregates:
		return c.mistake(e.Pos, "%s is an aggregate, so it cannot be used in %s; compute it in a subquery first", name, in.name)
	case !in.aliases && !isFaulty(value):
		return c.mistake(e.Pos, "%s is an alias from the select list, which cannot be used here; repeat its expression, or compute it in a subquery first", name)
	}
	return value
}

func (c *compiler) ambiguous(e *syntax.Expr, matches []match) *syntax.Expr {
	var choices []string
	for _, m := range matches {
		choice := syntax.QuoteName(m.table) + "." + syntax.QuoteName(m.name)
		if m.table == "" || slices.Contains(choices, choice) {
			return c.mistake(e.Pos, "more than one table has %s; give each table its own name with AS, and put that before the column", e)
		}
		choices = append(choices, choice)
	}
	return c.mistake(e.Pos, "more than one table has %s; write %s", e, prose.Or(choices))
}

func (c *compiler) explainUnknown(path []string, r relation, in clause) string {
	var known []string
	for _, col := range r.columns {
		known = append(known, col.name)
	}
	if len(path) > 1 {
		if tables := r.tablesNamed(path[0]); len(tables) > 0 {
			return fmt.Sprintf("no column %q in %s%s", path[1], tables[0].name, diag.Suggest(path[1], tables[0].names.Names()))
		}
		if _, near := diag.Closest(path[0], known); !near {
			return r.explainUnknownTable(path[0])
		}
	}
	for _, o := range in.outputs {
		if in.aliases && !slices.Contains(known, o.name) {
			known = append(known, o.name)
		}
	}
	name := path[0]
	switch _, near := diag.Closest(name, known); {
	case len(r.tables) == 0:
		return fmt.Sprintf("no column %q, as the query has no FROM; text goes in single quotes", name)
	case !near && strings.Contains(c.text, `"`+name+`"`):
		return fmt.Sprintf("no column %q; if it is text, put it in single quotes, or else%s", name, strings.TrimPrefix(diag.Suggest(name, known), ";"))
	case strings.HasPrefix(strings.ToLower(name), "window_") && !near:
		return fmt.Sprintf("no column %q; window_start and window_end come from FROM tumble(…), hop(…) or session(…)", name)
	}
	return fmt.Sprintf("no column %q%s", name, diag.Suggest(name, known))
}

func (r relation) explainUnknownTable(name string) string {
	var known []string
	for _, t := range r.tables {
		if t.name != "" {
			known = append(known, t.name)
		}
	}
	if len(known) == 0 {
		return fmt.Sprintf("no table %q here; name one in FROM with AS, or leave the qualifier out", name)
	}
	return fmt.Sprintf("no table %q here%s", name, diag.Suggest(name, known))
}
