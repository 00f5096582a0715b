package sql

import (
	"cmp"
	"slices"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/expr"
	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/operator/aggregate"
	"github.com/weir/weir/internal/syntax"
)

// resolveKeys resolves GROUP BY, where a column's name comes before an output's.
func (c *compiler) resolveKeys(s *selection) {
	add := func(key *syntax.Expr) {
		if c.spend(key.Pos, len(s.keys)) && !slices.ContainsFunc(s.keys, func(other *syntax.Expr) bool { return same(key, other) }) {
			s.keys = append(s.keys, key)
		}
	}
	in := clause{name: "GROUP BY", outputs: s.outputs, aliases: true}
	for _, e := range s.GroupBy {
		key := c.ordinal(e, s.incomplete, in)
		if key == nil {
			key = c.resolve(e, s.rows, in)
		}
		add(key)
	}
	for _, o := range s.outputs {
		if s.GroupByAll && contains(o.value, isColumn) && !contains(o.value, isAggregate) && !contains(o.value, isOver) {
			add(o.value)
		}
	}
	// Either bound of a window settles the other.
	if w := s.window; w != nil && slices.ContainsFunc(s.keys, w.isBound) {
		for _, bound := range s.find(w.isBound) {
			add(bound)
		}
		// So they settle an output that reads nothing else, such as a session's length, which is computed after grouping.
		s.keys = slices.DeleteFunc(s.keys, func(key *syntax.Expr) bool {
			return !w.isBound(key) && contains(key, w.isBound) && !contains(key, func(e *syntax.Expr) bool { return isColumn(e) && !w.isBound(e) }) &&
				fieldAmong(s.outputs, key) != ""
		})
	}
}

// placeWindow builds the window function in FROM, unless the aggregate can cut the windows itself:
// that is, if rows are grouped by window and nothing before that reads a window's bounds.
func (c *compiler) placeWindow(s *selection, calls []*syntax.Expr) {
	w := s.window
	for _, condition := range syntax.Conjuncts(s.where) {
		w.note(condition)
	}
	c.requireTimes(w)
	early := append(slices.DeleteFunc(slices.Clone(s.keys), w.isBound), calls...)
	early = slices.DeleteFunc(append(early, s.where), func(e *syntax.Expr) bool { return !contains(e, w.isBound) })
	grouped := slices.ContainsFunc(s.keys, w.isBound)
	switch {
	case w.sound && grouped && len(early) == 0:
		s.rows.port = w.input.port
		return
	case w.Kind != syntax.Session:
		if !contains(s.where, w.isBound) {
			w.input, s.where, w.dropsUntimed = c.filter(w.input, "where", s.where), nil, false
		}
		s.rows = c.label(w)
	case len(early) > 0:
		c.mistake(early[0].Pos, "a session's bounds are known only once it is over, so they cannot be used here; use them in the select list or HAVING")
	case !grouped && !slices.ContainsFunc(s.keys, isFaulty):
		c.mistake(w.at, "session needs GROUP BY window_start, with the keys that have sessions of their own, as in GROUP BY user_id, window_start")
	}
	s.window = nil
}

// group aggregates the rows, and rewrites the results in terms of the keys and the aggregates.
func (c *compiler) group(s *selection, calls []*syntax.Expr) {
	spec, taken, at := &aggregate.Aggregate{}, names{}, cmp.Or(s.GroupPos, s.Pos)
	var computed []output // each key and aggregate, and its field
	origins := map[string][]origin{}
	if w := s.window; w != nil {
		spec.Window, taken = &w.spec, namesOf(operator.WindowStart, operator.WindowEnd)
		computed = []output{{operator.WindowStart, syntax.Ref(w.start)}, {operator.WindowEnd, syntax.Ref(w.end)}}
	}
	for _, key := range s.keys {
		if s.window != nil && s.window.isBound(key) {
			continue
		}
		field := c.fieldFor(key, s, taken)
		spec.By, computed = append(spec.By, named(key, field)), append(computed, output{field, key})
		if c.claimTime(s.rows, key, byKey); isColumn(key) {
			origins[field] = s.rows.trace(key)
		}
	}
	if len(calls)+len(spec.By) == 0 { // the operator needs something to compute
		calls = []*syntax.Expr{{Op: syntax.Call, Pos: at, Text: "count", Args: []*syntax.Expr{{Op: syntax.Star}}}}
	}
	for _, call := range calls {
		if c.spend(call.Pos, len(computed)) && fieldAmong(computed, call) == "" {
			field := c.fieldFor(call, s, taken)
			spec.Select, computed = append(spec.Select, named(call, field)), append(computed, output{field, call})
		}
	}
	in := s.rows
	if c.spend(at, stepsPerLookup*len(computed)*len(computed)) {
		s.rows.port = c.addWaiting("group", at, spec, c.refuseGroup(s), in)
	}
	s.rows.origins, s.rows.clock = origins, ""
	s.rewrite(func(e *syntax.Expr) *syntax.Expr { return c.afterGrouping(e, s, in, computed) })
}

func fieldAmong(computed []output, e *syntax.Expr) string {
	if i := slices.IndexFunc(computed, func(o output) bool { return same(o.value, e) }); i >= 0 {
		return computed[i].name
	}
	return ""
}

// afterGrouping replaces a key or an aggregate with its field, and refuses any other column of the input.
func (c *compiler) afterGrouping(e *syntax.Expr, s *selection, in relation, computed []output) *syntax.Expr {
	if !c.spend(e.Pos, len(computed)) {
		return faulty()
	}
	// A constant stays one, even if it is also a key: some functions need that.
	if field := fieldAmong(computed, e); field != "" && (isAggregate(e) || contains(e, isColumn)) {
		return c.reference(s.rows, field, e.Pos)
	}
	// Step out of struct fields, for as long as the struct is not a key.
	root, fields := e, ""
	for root.Op == syntax.Field && c.spend(e.Pos, len(computed)+len(fields)) && fieldAmong(computed, root.Args[0]) == "" {
		root, fields = root.Args[0], "."+syntax.QuoteName(root.Text)+fields
	}
	switch {
	case isUnknownCall(e):
		_, err := expr.Bind(e, in.schema()) // perhaps a misspelt aggregate, so its arguments are not to blame
		c.report(err)
		return faulty()
	case !isColumn(root):
		return nil
	case isFaulty(root) || slices.ContainsFunc(s.keys, isFaulty): // the key with the mistake may be this one
		return faulty()
	}
	return c.ungrouped(in.spell(fieldOf(root))+fields, e.Pos, s)
}

func (c *compiler) ungrouped(name string, at diag.Pos, s *selection) *syntax.Expr {
	switch {
	case slices.ContainsFunc(s.Items, func(item syntax.Item) bool { return item.Expr.Op == syntax.Star && item.Expr.Pos == at }):
		return c.mistake(at, "* includes columns that have many values in a group; list the keys of GROUP BY and the aggregates instead")
	case len(s.keys) == 0:
		return c.mistake(at, "%s has many values, and an aggregate makes one row of them all; add GROUP BY %[1]s, or use an aggregate such as max(%[1]s)", name)
	}
	return c.mistake(at, "%s has many values in a group; add it to GROUP BY, or use an aggregate such as max(%[1]s)", name)
}

// spell returns a name by which the query can refer to a field.
func (r relation) spell(field string) string {
	for _, t := range r.tables {
		if i := slices.Index(t.fields, field); i >= 0 {
			name := t.names[i].Name
			if matches := r.find([]string{name}); t.name == "" || len(matches) == 1 && matches[0].field == field {
				return syntax.QuoteName(name)
			}
			return syntax.QuoteName(t.name) + "." + syntax.QuoteName(name)
		}
	}
	return syntax.QuoteName(field)
}

func (c *compiler) refuseGroup(s *selection) func() {
	switch {
	case s.window != nil:
		return c.refuseWindow(s.rows, s.window)
	case s.rows.windowed:
		return c.refusal(cmp.Or(s.GroupPos, s.Pos), "these groups", "add the stream's window_start to GROUP BY")
	case len(s.keys) == 0:
		return c.refusal(s.Pos, "an aggregate of all its rows", "compute it for each window, with FROM {window} GROUP BY window_start")
	}
	return c.refusal(s.GroupPos, "these groups", "read FROM {window} and add window_start to GROUP BY")
}
