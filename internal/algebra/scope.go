package algebra

import (
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/matrix"
	"github.com/weir/weir/internal/prose"
	"github.com/weir/weir/internal/unit"
)

// MostCells is how many values one dense matrix may have.
const MostCells = 1 << 24

// A Scope has the matrices that a formula may name. The zero Value stands for one whose own formula was wrong.
type Scope map[string]Value

// ErrFollows is the error of a formula that names such a one. The first mistake has been reported.
var ErrFollows = errors.New("it depends on a formula that is wrong")

// Input names a matrix that a [Machine] is given in a slot. If it comes as a sparse one, density is a guess at the share of values in it.
func (s Scope) Input(name string, slot int, shape Shape, density float64) {
	s[name] = Value{&node{op: input, name: name, slot: slot, shape: shape, density: density}}
}

// Check returns what a formula stands for, if its shapes fit.
func (s Scope) Check(f *Formula) (Value, error) {
	n, err := s.check(f.root)
	return Value{n}, err
}

// asWritten shares nothing that has no name.
var asWritten builder

func (s Scope) check(t *term) (*node, error) {
	name := t.head
	if !t.isName && len(t.args) == 1 && t.args[0].isName {
		name += "(" + t.args[0].head + ")" // as a scope may have local(W)
	}
	switch v, known := s[name]; {
	case len(t.numbers) == 1 && len(t.numbers[0]) == 1:
		return asWritten.fill(scalar, t.numbers[0][0]), nil
	case t.numbers != nil:
		return &node{op: constant, shape: Shape{len(t.numbers), len(t.numbers[0])}, values: matrix.FromRows(t.numbers), name: "[…]"}, nil
	case known && (t.isName || name != t.head) && v.node == nil:
		return nil, ErrFollows
	case known && (t.isName || name != t.head):
		return v.node, nil
	case t.isName:
		return nil, diag.Errorf(t.pos, "no matrix %q can be used here%s", name, diag.Suggest(name, slices.Sorted(maps.Keys(s))))
	}
	c := call{term: t}
	for _, arg := range t.args {
		n, err := s.check(arg)
		if err != nil {
			return nil, err
		}
		c.nodes = append(c.nodes, n)
	}
	return c.build()
}

// A call is a term whose arguments are checked.
type call struct {
	*term
	nodes []*node
}

// arities has the numbers of arguments of the functions that are not element-wise.
var arities = map[string][]int{
	"'": {1}, "*": {2}, "rows": {1}, "cols": {1}, "zeros": {2}, "ones": {2}, "eye": {1}, "random": {2, 3},
	"sum": {1}, "mean": {1}, "rowsum": {1}, "colsum": {1}, "trace": {1}, "diag": {1}, "solve": {2}, "inv": {1},
}

func (c call) build() (*node, error) {
	name := strings.NewReplacer("./", "/", ".^", "^").Replace(c.head)
	counts, fn := arities[name], (*function)(nil)
	if i := slices.IndexFunc(elementWise, func(f *function) bool { return f.name == name }); i >= 0 {
		fn, counts = elementWise[i], []int{elementWise[i].args}
	}
	switch {
	case counts == nil:
		return nil, c.unknown()
	case !slices.Contains(counts, len(c.nodes)):
		return nil, diag.Errorf(c.pos, "%s takes %s, not %d", name, unit.Plural(int64(counts[0]), "argument"), len(c.nodes))
	case fn != nil:
		return c.each(fn)
	}
	a, b := c.nodes[0], c.nodes[len(c.nodes)-1]
	switch name {
	case "'":
		return asWritten.transpose(a), nil
	case "*":
		if a.shape == scalar || b.shape == scalar {
			return c.each(times)
		} else if a.shape.Columns != b.shape.Rows {
			return nil, c.mismatch("a product needs as many columns on its left as rows on its right" + productHint(a.shape, b.shape))
		}
		return asWritten.of(product, Shape{a.shape.Rows, b.shape.Columns}, a, b), nil
	case "rows":
		return size(a.shape.Rows), nil
	case "cols":
		return size(a.shape.Columns), nil
	case "sum":
		return asWritten.sum(a, scalar), nil
	case "rowsum":
		return asWritten.sum(a, Shape{a.shape.Rows, 1}), nil
	case "colsum":
		return asWritten.sum(a, Shape{1, a.shape.Columns}), nil
	case "mean":
		cells := size(a.shape.Rows)
		if a.shape.Columns != 1 {
			cells = asWritten.apply(times, cells, size(a.shape.Columns))
		}
		return asWritten.apply(over, asWritten.sum(a, scalar), cells), nil
	case "zeros", "ones", "eye", "random":
		return c.made()
	}
	return c.ofSquare()
}

func (c call) unknown() error {
	if c.head == "t" || c.head == "transpose" {
		return diag.Errorf(c.pos, "there is no function %q; the transpose of X is X'", c.head)
	}
	names := slices.Collect(maps.Keys(arities))
	for _, fn := range elementWise {
		names = append(names, fn.name)
	}
	slices.Sort(names)
	return diag.Errorf(c.pos, "there is no function %q%s", c.head, diag.Suggest(c.head, slices.DeleteFunc(names, func(name string) bool { return !IsName(name) })))
}

func size(d int) *node {
	if d == N {
		return asWritten.of(count, scalar)
	}
	return asWritten.fill(scalar, float64(d))
}

func (c call) mismatch(rule string) error {
	var shapes []string
	for i, arg := range c.args {
		shapes = append(shapes, arg.String()+" is "+c.nodes[i].shape.String())
	}
	return diag.Errorf(c.pos, "in %s, %s: %s", c.term, prose.And(shapes), rule)
}

func productHint(a, b Shape) string {
	switch {
	case a == b:
		return "; transpose one with ', or multiply element by element with .*"
	case a.Rows == b.Rows:
		return "; transpose the left with '"
	case a.Columns == b.Columns:
		return "; transpose the right with '"
	}
	return ""
}

func (c call) each(fn *function) (*node, error) {
	a, b := c.nodes[0], c.nodes[len(c.nodes)-1]
	if _, fits := spread(a.shape, b.shape); !fits {
		return nil, c.mismatch("element by element, the shapes must be equal, or one must be a single row or column of the other, or a number")
	} else if fn == power && b.op == filled && b.shape == scalar && b.number == 2 {
		return asWritten.apply(square, a), nil
	}
	return asWritten.apply(fn, c.nodes...), nil
}

// ofSquare builds what takes a square matrix, or makes one.
func (c call) ofSquare() (*node, error) {
	a, b := c.nodes[0], c.nodes[len(c.nodes)-1]
	side := a.shape.Rows
	switch {
	case c.head == "diag" && a.shape.Columns == 1:
		return asWritten.of(diagonal, Shape{side, side}, a), nil
	case c.head == "diag" && side == 1:
		return asWritten.of(diagonal, Shape{a.shape.Columns, a.shape.Columns}, asWritten.transpose(a)), nil
	case side != a.shape.Columns:
		return nil, c.mismatch(c.head + " needs a square matrix")
	case c.head == "diag":
		return asWritten.of(diagonalOf, Shape{side, 1}, a), nil
	case c.head == "trace":
		return asWritten.sum(asWritten.of(diagonalOf, Shape{side, 1}, a), scalar), nil
	case c.head == "inv":
		b = asWritten.of(identity, a.shape)
	case b.shape.Rows != side:
		return nil, c.mismatch("solve needs as many rows in both")
	}
	return &node{op: solution, shape: b.shape, args: [2]*node{a, b}, written: c.term}, nil
}

// made builds a matrix from its dimensions.
func (c call) made() (*node, error) {
	var sizes []int
	for i, n := range c.nodes {
		switch {
		case n.op == count && c.head != "random":
			sizes = append(sizes, N)
		case n.op == filled && n.shape == scalar && n.number == math.Trunc(n.number) && n.number >= 1 && n.number <= MostCells:
			sizes = append(sizes, int(n.number))
		default:
			return nil, diag.Errorf(c.args[i].pos, "in %s, %s must be a whole number from 1 to %d that is known before the run, such as cols(X)", c.term, c.args[i], MostCells)
		}
	}
	shape := Shape{sizes[0], sizes[min(1, len(sizes)-1)]}
	switch {
	case c.head == "eye":
		return asWritten.of(identity, shape), nil
	case c.head == "zeros":
		return asWritten.fill(shape, 0), nil
	case c.head == "ones":
		return asWritten.fill(shape, 1), nil
	case shape.cells(1) > MostCells:
		return nil, diag.Errorf(c.pos, "%s has more than the limit of %d values", c.term, MostCells)
	}
	values, source := new(matrix.Dense).Resize(shape.Rows, shape.Columns), rand.NewPCG(uint64(append(sizes, 1)[2]), 0)
	for _, column := range values.Columns {
		for i := range column {
			column[i] = float64(source.Uint64()>>11)/(1<<52) - 1
		}
	}
	return &node{op: constant, shape: shape, values: values, name: c.String()}, nil
}
