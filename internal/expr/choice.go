package expr

import (
	"slices"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
)

func choiceFunctions() []*function {
	return []*function{
		define("coalesce", "The first argument that is not NULL. Those after it are not computed.",
			custom(takes(anything), anything, coalesce).repeated()),
		define("nullif", "NULL if the two are equal, and otherwise the first.", custom(takes(anything, anything), anything, nullIf)),
		define("greatest", "The largest argument that is not NULL.", custom(takes(anything), anything, extreme(greater)).repeated()),
		define("least", "The smallest argument that is not NULL.", custom(takes(anything), anything, extreme(less)).repeated()),
		define("cardinality", "The number of elements in a list.", unary(lists, integers, countElements)),
	}
}

// choose binds a CASE. Its results have one type, and the last of them is the ELSE.
func choose(pos diag.Pos, conditions, results []*Expr) *Expr {
	t, parts := results[0].typ, slices.Concat(conditions, results)
	return (&Expr{typ: t, pos: pos, start: func() node {
		return &choiceNode{conditions: startAll(conditions), results: startAll(results), out: batch.NewVector(t)}
	}}).overBranches(parts[:1], parts[1:])
}

func coalesce(at site, args []*Expr) (*Expr, error) {
	args, err := unify("coalesce cannot mix", args)
	if err != nil {
		return nil, err
	}
	return choose(at.pos, nil, args), nil
}

// A choiceNode gives each row the first result whose condition is true or, where there
// are no conditions, the first that is not NULL. The last result takes the rows left.
type choiceNode struct {
	conditions, results []node
	rest                sieve
	taken               []int32
	out                 *batch.Vector
}

func (c *choiceNode) eval(b *batch.Batch, rows []int32) (*batch.Vector, error) {
	c.out.Reset(b.Rows)
	c.rest.start(rows, b.Rows)
	c.taken = batch.Resized(c.taken, len(rows))
	for i := 0; len(c.rest.open) > 0; i++ {
		v, taken, err := c.branch(i, b)
		if err != nil {
			return nil, err
		}
		if len(taken) == len(rows) {
			return v, nil
		}
		copyRows(c.out, taken, v, taken)
		if len(taken) == len(c.rest.open) {
			break
		}
		c.rest.take(taken)
	}
	return c.out, nil
}

// branch computes result i, and the open rows that take it.
func (c *choiceNode) branch(i int, b *batch.Batch) (v *batch.Vector, taken []int32, err error) {
	taken = c.rest.open
	if i < len(c.conditions) {
		if taken, err = pick(c.conditions[i], c.taken, c.rest.open, b); err != nil {
			return nil, nil, err
		}
	}
	if v, err = c.results[i].eval(b, taken); err == nil && len(c.conditions) == 0 && i < len(c.results)-1 {
		taken = withoutNulls(c.taken, taken, v)
	}
	return v, taken, err
}

func nullIf(at site, args []*Expr) (*Expr, error) {
	args, err := unify("cannot compare", args)
	if err != nil {
		return nil, err
	}
	same := comparison(at.pos, equal, args[0], args[1])
	return choose(at.pos, []*Expr{same}, []*Expr{constant(at.pos, args[0].typ, nil), args[0]}), nil
}

// extreme binds greatest or least: the argument that beats the others.
func extreme(beats relation) func(site, []*Expr) (*Expr, error) {
	return func(at site, args []*Expr) (*Expr, error) {
		args, err := unify(at.name+" cannot mix", args)
		if err != nil {
			return nil, err
		}
		t := args[0].typ
		return at.callWithNulls(t, cannotFail, func() kernel { return keepBest(pairMatcher(beats, t)) }, args...), nil
	}
}

func keepBest(beats matcher) kernel {
	var candidates, winners []int32
	pair := make([]*batch.Vector, 2)
	return func(out *batch.Vector, args []*batch.Vector, rows []int32) error {
		candidates, winners = batch.Resized(candidates, len(rows)), batch.Resized(winners, len(rows))
		copyRows(out, rows, args[0], rows)
		for _, v := range args[1:] {
			present := withoutNulls(candidates, rows, v)
			if len(out.Nulls) > 0 {
				winners = rowsWhere(winners, present, out.Nulls, true)
				copyRows(out, winners, v, winners)
			}
			pair[0], pair[1] = v, out
			winners = beats(winners, present, pair)
			copyRows(out, winners, v, winners)
		}
		return nil
	}
}
