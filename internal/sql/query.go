package sql

import (
	"slices"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/expr"
	"github.com/weir/weir/internal/operator/order"
	"github.com/weir/weir/internal/operator/row"
	"github.com/weir/weir/internal/syntax"
	"github.com/weir/weir/internal/unit"
)

func (c *compiler) query(q *syntax.Query, outer *definition) relation {
	if c.exhausted {
		return unknown()
	}
	scope := c.define(q.With, outer)
	var r relation
	var keys []syntax.Order
	if only := q.Terms[0].Select; only != nil && len(q.Terms) == 1 {
		s := c.selection(only, q.OrderBy, scope)
		r, keys = c.build(s), s.order
	} else {
		r = c.union(q.Terms, scope)
		keys = c.orderOfUnion(q.OrderBy, r)
	}
	r = c.sortAndCut(r, keys, q)
	for d := scope; d != outer && c.surveying; d = d.outer {
		c.check(d)
	}
	return r
}

// check finds the mistakes in an entry of WITH that nothing uses, and lets it claim no event time.
func (c *compiler) check(d *definition) {
	times := c.times
	c.times = map[reading]eventTime{}
	c.use(d)
	c.times = times
}

// term compiles one side of a union. A SELECT takes the names of like at once, and reads a quoted literal as a time where like has one.
func (c *compiler) term(t syntax.Term, scope *definition, like batch.Schema) relation {
	if t.Query != nil {
		return c.query(t.Query, scope)
	}
	s := c.selection(t.Select, nil, scope)
	for i := range min(len(s.outputs), len(like)) {
		o := &s.outputs[i]
		if o.name = like[i].Name; o.value.Op == syntax.String && like[i].Type.Temporal() {
			o.value = &syntax.Expr{Op: syntax.Cast, Pos: o.value.Pos, Text: like[i].Type.String(), Args: []*syntax.Expr{o.value}}
		}
	}
	return c.build(s)
}

// union compiles a chain of terms. The last UNION without ALL removes the duplicates for all before it.
func (c *compiler) union(terms []syntax.Term, scope *definition) relation {
	first := c.term(terms[0], scope, nil)
	if len(terms) == 1 {
		return first
	}
	first = c.exact(first, terms[0].Pos)
	parts, common, lastDistinct := []relation{first}, slices.Clone(first.schema()), 0
	for i, t := range terms[1:] {
		if t.Distinct {
			lastDistinct = i + 1
		}
		parts = append(parts, c.align(c.term(t, scope, common), t.Pos, first, common))
	}
	if c.mistakes.any() {
		first.port, first.lineage = standIn(common), lineage{}
		return first
	}
	if lastDistinct > 0 {
		at := terms[lastDistinct].Pos
		parts = append([]relation{c.distinct(c.merge(parts[:lastDistinct+1], at), at)}, parts[lastDistinct+1:]...)
	}
	return c.merge(parts, terms[len(terms)-1].Pos)
}

// align gives a term's columns the first term's names, by position, and widens the common types to hold them.
func (c *compiler) align(r relation, at diag.Pos, first relation, common batch.Schema) relation {
	if r.incomplete || first.incomplete || c.exhausted {
		return r
	}
	if len(r.columns) != len(first.columns) {
		c.mistake(at, "this side of the UNION has %s and the first has %d; select the same number in each, with NULL for any that one lacks",
			unit.Plural(int64(len(r.columns)), "column"), len(first.columns))
		return r
	}
	r.columns = slices.Clone(r.columns)
	for i, col := range r.columns {
		own := r.typeOf(syntax.Ref(col.field))
		if wider, ok := expr.CommonType(common[i].Type, own); ok {
			common[i].Type = wider
		} else {
			c.mistake(at, "column %d of the UNION, %s, is %s here but %s before; put the columns in the same order, or CAST one",
				i+1, syntax.QuoteName(common[i].Name), own, common[i].Type)
		}
		r.columns[i].name = common[i].Name
	}
	return c.exact(r, at)
}

func (c *compiler) merge(parts []relation, at diag.Pos) relation {
	r := parts[0]
	if len(parts) == 1 {
		return r
	}
	if !c.spend(at, len(parts)*len(r.columns)*(len(parts)+len(r.columns))) {
		return unknown()
	}
	r.port, r.lineage = c.add("union", at, &row.Union{}, parts...), lineage{origins: map[string][]origin{}}
	for _, part := range parts {
		r.filtered, r.live, r.windowed = r.filtered || part.filtered, r.live || part.live, r.windowed || part.windowed
		for field, origins := range part.origins {
			if c.spend(at, len(origins)*len(r.origins[field])) {
				r.origins[field] = mergeOrigins(r.origins[field], origins)
			}
		}
	}
	return r
}

func (c *compiler) distinct(r relation, at diag.Pos) relation {
	if c.spend(at, len(r.columns)*len(r.columns)) {
		r.port = c.add("distinct", at, &order.Dedupe{}, r)
	}
	return r
}

// orderOfUnion resolves sort keys that can see only the result's columns.
func (c *compiler) orderOfUnion(keys []syntax.Order, r relation) []syntax.Order {
	in := clause{name: "the ORDER BY of a UNION", aliases: true}
	for _, col := range r.columns {
		in.outputs = append(in.outputs, output{col.name, ref(col.field, diag.Pos{})})
	}
	keys = slices.Clone(keys)
	for i, key := range keys {
		if keys[i].Expr = c.ordinal(key.Expr, r.incomplete, in); keys[i].Expr == nil {
			keys[i].Expr = c.resolve(key.Expr, r, in)
		}
	}
	return keys
}

// mostRanked is the longest LIMIT for which keeping the best rows beats sorting them all.
const mostRanked = 1 << 20

// sortAndCut applies the query's LIMIT and OFFSET, and its ORDER BY as the given resolved keys.
func (c *compiler) sortAndCut(r relation, keys []syntax.Order, q *syntax.Query) relation {
	cut, at := &row.Limit{}, q.Pos
	if q.Offset != nil {
		cut.Offset, at = int(q.Offset.Rows), q.Offset.Pos
	}
	if q.Limit != nil {
		cut.Rows, at = new(int(q.Limit.Rows)), q.Limit.Pos
	}
	if len(keys) > 0 {
		c.claimOrder(r, keys)
		keyAt := q.OrderBy[0].Expr.Pos
		if k := cut.Rows; k != nil && 0 < *k && *k <= mostRanked-cut.Offset && !r.port.Stream().Endless {
			r.port, r.filtered, cut.Rows = c.add("top", keyAt, &order.TopK{K: *k + cut.Offset, Order: keys}, r), true, nil
		} else {
			refuse := c.refusal(keyAt, "this ORDER BY", "order by {time} first, or read FROM {window} and order by window_start first")
			r.port = c.addWaiting("sort", keyAt, &order.Sort{Order: keys}, refuse, r)
		}
	}
	if cut.Rows != nil || cut.Offset > 0 {
		r.port, r.filtered = c.add("limit", at, cut, r), true
	}
	r.live = r.live && q.Limit == nil
	return r
}
