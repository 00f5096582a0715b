package expr

import "github.com/weir/weir/internal/batch"

// A node evaluates one part of an expression, in buffers that it keeps.
type node interface {
	// eval returns b.Rows values, of which only those at rows mean anything or may
	// raise an error. The rows ascend. The result is read-only, and lasts until the next call.
	eval(b *batch.Batch, rows []int32) (*batch.Vector, error)
}

// A selector is a boolean node that can pick rows without making booleans first.
type selector interface {
	// pick writes into dst those of rows where the condition is true. It needs
	// len(dst) >= len(rows), and the two may be the same memory.
	pick(dst, rows []int32, b *batch.Batch) ([]int32, error)
}

// pick is [selector.pick] for any boolean node.
func pick(n node, dst, rows []int32, b *batch.Batch) ([]int32, error) {
	if s, ok := n.(selector); ok {
		return s.pick(dst, rows, b)
	}
	v, err := n.eval(b, rows)
	if err != nil {
		return nil, err
	}
	return withoutNulls(dst, rowsWhere(dst, rows, v.Bools, true), v), nil
}

func startAll(exprs []*Expr) []node {
	nodes := make([]node, len(exprs))
	for i, e := range exprs {
		nodes[i] = e.start()
	}
	return nodes
}

// An Evaluator computes one expression, for one goroutine.
type Evaluator struct {
	root node
	all  sequence
}

// NewEvaluator returns an evaluator of e.
func (e *Expr) NewEvaluator() *Evaluator { return &Evaluator{root: e.start()} }

// Eval returns the value for each row of b. The result is read-only, may be b's own
// column, and is valid until the next call or until b changes.
func (v *Evaluator) Eval(b *batch.Batch) (*batch.Vector, error) {
	return v.root.eval(b, v.all.first(b.Rows))
}

// Select returns the rows of b where a condition is true, ascending, in the memory of rows.
func (v *Evaluator) Select(rows []int32, b *batch.Batch) ([]int32, error) {
	return pick(v.root, batch.Resized(rows, b.Rows), v.all.first(b.Rows), b)
}

// A Projection computes several expressions, for one goroutine.
type Projection struct {
	columns operands
	all     sequence
	out     batch.Batch
}

// NewProjection returns a projection with a column for each expression.
func NewProjection(exprs []*Expr) *Projection { return &Projection{columns: newOperands(exprs)} }

// Eval returns the projection of b, on the terms of [Evaluator.Eval].
func (p *Projection) Eval(b *batch.Batch) (*batch.Batch, error) {
	if err := p.columns.load(b, p.all.first(b.Rows)); err != nil {
		return nil, err
	}
	p.out = batch.Batch{Rows: b.Rows, Columns: p.columns.values}
	return &p.out, nil
}

type columnNode int

func (c columnNode) eval(b *batch.Batch, _ []int32) (*batch.Vector, error) { return b.Columns[c], nil }

// A constantNode repeats its value, filling its buffer only when a batch outgrows it.
type constantNode struct {
	value, out *batch.Vector
	zeros      []int32
}

func (c *constantNode) eval(b *batch.Batch, _ []int32) (*batch.Vector, error) {
	switch {
	case c.value.IsNull(0):
		c.out.Reset(b.Rows)
		setNullExcept(c.out, nil)
	case b.Rows > len(c.zeros):
		c.zeros = make([]int32, max(b.Rows, 2*len(c.zeros)))
		c.out.Reset(0)
		c.out.AppendRows(c.value, c.zeros)
	}
	c.out.Resize(b.Rows)
	return c.out, nil
}

// operands evaluates the arguments of one node.
type operands struct {
	nodes  []node
	values []*batch.Vector
	kept   []int32
}

func newOperands(args []*Expr) operands {
	return operands{nodes: startAll(args), values: make([]*batch.Vector, len(args))}
}

func (o *operands) load(b *batch.Batch, rows []int32) (err error) {
	for i, n := range o.nodes {
		if o.values[i], err = n.eval(b, rows); err != nil {
			return err
		}
	}
	return nil
}

// present returns those of rows where no argument is NULL.
func (o *operands) present(rows []int32) []int32 {
	for _, v := range o.values {
		if len(v.Nulls) > 0 {
			o.kept = batch.Resized(o.kept, len(rows))
			rows = withoutNulls(o.kept, rows, v)
		}
	}
	return rows
}

// prepare makes out n rows long and NULL wherever an argument is, and returns the rest of rows.
func (o *operands) prepare(out *batch.Vector, n int, rows []int32) []int32 {
	out.Reset(n)
	present := o.present(rows)
	if len(present) < len(rows) {
		setNullExcept(out, present)
	}
	return present
}
