package sql

import (
	"slices"
	"strconv"
	"strings"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/syntax"
	"github.com/weir/weir/internal/unit"
)

// A selection is a SELECT and its ORDER BY on their way to operators. Its expressions are
// resolved, and each step that is built rewrites them in terms of its own output.
type selection struct {
	*syntax.Select
	rows relation
	// window is the FROM clause, for as long as that is a window function with no operator.
	window *window

	outputs                []output
	where, having, qualify *syntax.Expr
	keys                   []*syntax.Expr
	order                  []syntax.Order
	// incomplete reports that a mistake hides some of the outputs.
	incomplete bool
}

// results points to the expressions that are computed after grouping.
func (s *selection) results() []**syntax.Expr {
	var all []**syntax.Expr
	for i := range s.outputs {
		all = append(all, &s.outputs[i].value)
	}
	for i := range s.order {
		all = append(all, &s.order[i].Expr)
	}
	return append(all, &s.having, &s.qualify)
}

// find lists the outermost parts of the results that pass the test.
func (s *selection) find(test func(*syntax.Expr) bool) (found []*syntax.Expr) {
	for _, result := range s.results() {
		syntax.Walk(*result, func(e *syntax.Expr) bool {
			if !test(e) {
				return true
			}
			found = append(found, e)
			return false
		})
	}
	return found
}

func (s *selection) rewrite(with func(*syntax.Expr) *syntax.Expr) {
	for _, result := range s.results() {
		*result = syntax.Replace(*result, with)
	}
}

// fieldFor names the field that will hold e: as the output that it is, if any, and otherwise by its text without OVER.
func (c *compiler) fieldFor(e *syntax.Expr, s *selection, taken names) string {
	if !c.spend(e.Pos, len(s.outputs)) {
		return taken.take("")
	}
	if i := slices.IndexFunc(s.outputs, func(o output) bool { return same(o.value, e) }); i >= 0 {
		return taken.take(s.outputs[i].name)
	}
	if isColumn(e) {
		return taken.take(fieldOf(e))
	}
	bare := *e
	bare.Over = nil
	field := taken.take(bare.String())
	c.mistakes.spell(field, bare.String())
	return field
}

// selection reads a SELECT's tables and resolves its clauses.
func (c *compiler) selection(query *syntax.Select, orderBy []syntax.Order, scope *definition) *selection {
	s := &selection{Select: query}
	if query.From == nil {
		s.rows = c.nothing(query.Pos)
	} else if call, ok := query.From.Source.(*syntax.Window); ok {
		s.window = c.window(query.From, call, scope)
		s.rows = s.window.view
	} else {
		s.rows = c.table(query.From, scope, syntax.Conjuncts(query.Where))
	}
	c.resolveClauses(s)
	c.resolveOrder(s, orderBy)
	return s
}

// build adds a selection's operators. It leaves the sort keys in terms of the result's fields.
func (c *compiler) build(s *selection) relation {
	calls := s.find(isAggregate)
	if s.window != nil {
		c.placeWindow(s, calls)
	}
	s.rows = c.filter(s.rows, "where", s.where)
	switch {
	case len(calls) > 0 || s.GroupBy != nil || s.GroupByAll || s.Having != nil && !contains(s.Having, isColumn):
		c.group(s, calls)
	case s.Having != nil && !isFaulty(s.having) && !contains(s.having, isUnknownCall):
		c.mistake(s.Having.Pos, "HAVING filters groups, and this query has no GROUP BY or aggregate; use WHERE")
	}
	s.rows = c.filter(s.rows, "having", s.having)
	c.analyse(s)
	s.rows = c.filter(s.rows, "qualify", s.qualify)
	return c.finish(s)
}

func (c *compiler) resolveClauses(s *selection) {
	for _, item := range s.Items {
		if item.Expr.Op == syntax.Star {
			columns := c.expand(item.Expr, s.rows)
			s.outputs, s.incomplete = append(s.outputs, columns...), s.incomplete || s.rows.incomplete || columns == nil
			continue
		}
		in := clause{name: "the select list", aggregates: true, over: true, outputs: s.outputs}
		if value := c.resolve(item.Expr, s.rows, in); !c.exhausted {
			s.outputs = append(s.outputs, output{s.rows.nameOf(item), value})
		}
	}
	s.where = c.resolve(s.Where, s.rows, clause{name: "WHERE", outputs: s.outputs})
	c.resolveKeys(s)
	s.having = c.resolve(s.Having, s.rows, clause{name: "HAVING", aggregates: true, outputs: s.outputs, aliases: true})
	s.qualify = c.resolve(s.Qualify, s.rows, clause{name: "QUALIFY", aggregates: true, over: true, outputs: s.outputs, aliases: true})
}

// nameOf names an item's column. A column whose own name has dots keeps all of it.
func (r relation) nameOf(item syntax.Item) string {
	if path := item.Expr.Path; item.Alias == "" && len(path) > 1 {
		if matches := r.find(path); len(matches) == 1 && len(matches[0].rest) == 0 && !strings.Contains(item.Name(), ".") && strings.Contains(matches[0].name, ".") {
			return matches[0].name
		}
	}
	return item.Name()
}

// resolveOrder resolves ORDER BY, where alone an output's name comes before a column's.
func (c *compiler) resolveOrder(s *selection, orderBy []syntax.Order) {
	in := clause{name: "ORDER BY", aggregates: true, over: true, outputs: s.outputs, aliases: true}
	for _, key := range orderBy {
		e := key.Expr
		if !c.spend(e.Pos, stepsPerLookup*len(s.outputs)) {
			return
		}
		if key.Expr = c.alias(e, s.outputs); key.Expr != nil {
			key.Expr = c.useAlias(e, key.Expr, in)
		} else if key.Expr = c.ordinal(e, s.incomplete, in); key.Expr == nil {
			key.Expr = c.resolve(e, s.rows, in)
		}
		s.order = append(s.order, key)
	}
}

// expand lists the columns that * or t.* stands for.
func (c *compiler) expand(star *syntax.Expr, r relation) (outputs []output) {
	columns := r.columns
	switch tables := r.tablesNamed(strings.Join(star.Path, ".")); {
	case len(star.Path) == 0 && len(r.tables) == 0 && !r.incomplete:
		c.mistake(star.Pos, "* needs a table; add FROM and a file's name in single quotes")
	case len(star.Path) == 0:
	case len(tables) == 1:
		columns = tables[0].columns()
	case len(tables) > 1:
		c.mistake(star.Pos, "more than one table is called %s; give each its own name with AS", star.Path[0])
		return nil
	default:
		return c.expandStruct(star, r)
	}
	if !c.spend(star.Pos, stepsPerNode*len(columns)) {
		return nil
	}
	for _, col := range columns {
		outputs = append(outputs, output{col.name, c.reference(r, col.field, star.Pos)})
	}
	return outputs
}

// expandStruct lists the fields of the struct before a star.
func (c *compiler) expandStruct(star *syntax.Expr, r relation) (outputs []output) {
	if len(r.find(star.Path)) == 0 {
		if !r.incomplete {
			c.mistake(star.Pos, "%s", r.explainUnknownTable(star.Path[0]))
		}
		return nil
	}
	name := &syntax.Expr{Op: syntax.Column, Pos: star.Pos, Path: star.Path}
	value := c.column(name, r, clause{})
	for _, field := range r.typeOf(value).Fields {
		outputs = append(outputs, output{field.Name, r.selectFields(value, []string{field.Name})})
	}
	if outputs == nil && !isFaulty(value) {
		c.mistake(star.Pos, "%s is neither a table nor a struct; leave out the .*", name)
	}
	return outputs
}

// ordinal returns the output that e gives the position of, or nil if e is no literal.
func (c *compiler) ordinal(e *syntax.Expr, incomplete bool, in clause) *syntax.Expr {
	if e.Op == syntax.String {
		return c.mistake(e.Pos, "%s is text, which is the same for every row; a column's name goes in double quotes, or none", e)
	}
	if e.Op != syntax.Number {
		return nil
	}
	switch n, err := strconv.Atoi(e.Text); {
	case incomplete:
		return faulty()
	case err != nil || n < 1 || n > len(in.outputs):
		return c.mistake(e.Pos, "there is no column %s for %s: the select list has %s, counted from 1", e.Text, in.name, unit.Plural(int64(len(in.outputs)), "column"))
	default:
		return c.useAlias(e, in.outputs[n-1].value, in)
	}
}

// finish computes the outputs. Beside them the stream keeps, unnamed, what ORDER BY and later windows need.
func (c *compiler) finish(s *selection) relation {
	taken, items := names{}, make([]syntax.Item, len(s.outputs))
	for i, name := range distinctNames(s.outputs, taken) {
		items[i] = named(s.outputs[i].value, name)
	}
	fieldOfValue := func(e *syntax.Expr) *syntax.Expr {
		if i := slices.IndexFunc(items, func(item syntax.Item) bool { return same(item.Expr, e) }); i >= 0 && c.spend(e.Pos, i) {
			return ref(items[i].Name(), e.Pos)
		}
		return nil
	}
	for i, key := range s.order {
		switch s.order[i].Expr = fieldOfValue(key.Expr); {
		case isFaulty(key.Expr) || c.exhausted:
			s.order[i].Expr = faulty()
		case s.order[i].Expr != nil:
		case s.Distinct:
			s.order[i].Expr = c.mistake(key.Expr.Pos, "with DISTINCT, ORDER BY can use only what is selected; select this too, or use GROUP BY")
		default:
			items = append(items, named(key.Expr, c.fieldFor(key.Expr, s, taken)))
			s.order[i].Expr = ref(items[len(items)-1].Name(), key.Expr.Pos)
		}
	}
	if clock := s.rows.clock; clock != "" && !s.Distinct && renamed(clock, items) == "" {
		items = append(items, named(ref(clock, diag.Pos{}), taken.take(clock)))
	}
	r := c.project(s.rows, s.Pos, items)
	if s.Distinct {
		r = c.distinct(r, s.Pos)
	}
	r.incomplete = s.incomplete || c.exhausted
	return r.as("", r.columns[:min(len(s.outputs), len(r.columns))])
}

// distinctNames gives a suffix to each output whose name an earlier one has, and never takes a later one's own name.
func distinctNames(outputs []output, taken names) []string {
	distinct := make([]string, len(outputs))
	for i, o := range outputs {
		if taken[o.name] == 0 {
			distinct[i] = taken.take(o.name)
		}
	}
	for i, o := range outputs {
		if distinct[i] == "" {
			distinct[i] = taken.take(o.name)
		}
	}
	return distinct
}
