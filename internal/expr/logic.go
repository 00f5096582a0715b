package expr

import (
	"slices"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
)

func not(pos diag.Pos, e *Expr) *Expr {
	if e.opposite != nil {
		return e.opposite()
	}
	return site{pos, "not"}.call(booleans.Type, cannotFail, func(out *batch.Vector, args []*batch.Vector, _ []int32) error {
		for i, x := range args[0].Bools {
			out.Bools[i] = !x
		}
		return nil
	}, e)
}

// connect joins conditions with OR if decisive is true, and otherwise with AND: one
// part with that value decides the whole, and the parts after it are not reached.
func connect(pos diag.Pos, decisive bool, all []*Expr) *Expr {
	var parts []*Expr
	for _, part := range all {
		value, known := constantOf[bool](part)
		if known && value != decisive {
			continue
		}
		if known && !slices.ContainsFunc(parts, (*Expr).CanFail) {
			return part
		}
		if parts = append(parts, part); known {
			break
		}
	}
	switch len(parts) {
	case 0:
		return constant(pos, booleans.Type, !decisive)
	case 1:
		return parts[0]
	}
	return (&Expr{typ: booleans.Type, pos: pos, start: func() node {
		return &connectiveNode{parts: startAll(parts), decisive: decisive, out: batch.NewVector(booleans.Type)}
	}}).overBranches(parts[:1], parts[1:])
}

// A connectiveNode is an AND or an OR. Each part sees only the rows still undecided.
type connectiveNode struct {
	parts    []node
	decisive bool
	sieve
	passed  []int32
	unknown []bool // by row: some part was NULL
	out     *batch.Vector
}

func (c *connectiveNode) eval(b *batch.Batch, rows []int32) (*batch.Vector, error) {
	c.open, c.unknown = append(c.open[:0], rows...), batch.Resized(c.unknown, b.Rows)
	clear(c.unknown)
	anyUnknown := false
	for _, part := range c.parts {
		v, err := part.eval(b, c.open)
		if err != nil {
			return nil, err
		}
		if len(v.Nulls) == 0 {
			c.open = rowsWhere(c.open, c.open, v.Bools, !c.decisive)
		} else {
			c.keepUndecided(v)
			anyUnknown = true
		}
	}
	c.out.Reset(b.Rows)
	setAll(c.out.Bools, c.decisive)
	setAt(c.out.Bools, c.open, !c.decisive)
	if anyUnknown {
		c.out.Nulls = batch.Resized(c.out.Nulls, b.Rows)
		clear(c.out.Nulls)
		scatter(c.out.Nulls, c.open, c.unknown, c.open)
	}
	return c.out, nil
}

func (c *connectiveNode) keepUndecided(v *batch.Vector) {
	n := 0
	for _, row := range c.open {
		null := bit(v.Nulls[row])
		c.unknown[row] = bit(c.unknown[row])|null != 0
		c.open[n] = row
		n += null | bit(v.Bools[row] != c.decisive)
	}
	c.open = c.open[:n]
}

func (c *connectiveNode) pick(dst, rows []int32, b *batch.Batch) (_ []int32, err error) {
	if c.decisive {
		return c.pickAny(dst, rows, b)
	}
	for _, part := range c.parts {
		if rows, err = pick(part, dst, rows, b); len(rows) == 0 {
			break
		}
	}
	return rows, err
}

func (c *connectiveNode) pickAny(dst, rows []int32, b *batch.Batch) ([]int32, error) {
	c.start(rows, b.Rows)
	c.passed = batch.Resized(c.passed, len(rows))
	for i, part := range c.parts {
		passed, err := pick(part, c.passed, c.open, b)
		if err != nil {
			return nil, err
		}
		if i == len(c.parts)-1 || len(passed) == len(c.open) {
			setAt(c.taken, passed, true)
			break
		}
		c.take(passed)
	}
	return rowsWhere(dst, rows, c.taken, true), nil
}
