package expr

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
)

// A kernel computes out at the given rows, where no argument is NULL. It may compute
// other rows too if that is faster, but must raise no error for them.
type kernel func(out *batch.Vector, args []*batch.Vector, rows []int32) error

// A rowError is a kernel's failure. The call adds its position and the row's values.
type rowError struct {
	row    int32
	reason error
}

func (e *rowError) Error() string { return e.reason.Error() }

// Whether a kernel can raise an error.
const (
	cannotFail = false
	mayFail    = true
)

// A site is one use of a function or operator.
type site struct {
	pos  diag.Pos
	name string
}

const castName = "CAST"

// apply binds the function that the site names, which exists.
func (at site) apply(args ...*Expr) (*Expr, error) {
	o, args, err := lookup(at.name).resolve(at, args)
	if err != nil {
		return nil, err
	}
	return o.bind(at, args)
}

// call binds a kernel to its arguments. The result is NULL wherever one of them is.
func (at site) call(result batch.Type, canFail bool, compute kernel, args ...*Expr) *Expr {
	return at.callWithState(result, canFail, func() kernel { return compute }, args...)
}

// callWithState is call for a kernel with buffers, which each evaluator makes afresh.
func (at site) callWithState(result batch.Type, canFail bool, newKernel func() kernel, args ...*Expr) *Expr {
	if slices.ContainsFunc(args, (*Expr).isNull) {
		return constant(at.pos, result, nil)
	}
	return (&Expr{typ: result, pos: at.pos, canFail: canFail, start: func() node {
		return &callNode{at: at, args: newOperands(args), compute: newKernel(), out: batch.NewVector(result)}
	}}).over(args...)
}

// spell writes the site as SQL, with the given arguments.
func (at site) spell(args []string) string {
	if isPlainName(at.name) && at.name != "like" && at.name != "ilike" || len(args) < 2 {
		return at.name + "(" + strings.Join(args, ", ") + ")"
	}
	return args[0] + " " + strings.ToUpper(at.name) + " " + strings.Join(args[1:], " ESCAPE ")
}

// explain turns a kernel's failure into a message that names the values.
func (at site) explain(err error, result batch.Type, args []*batch.Vector) error {
	var failure *rowError
	if !errors.As(err, &failure) {
		return err
	}
	values := make([]string, len(args))
	for i, v := range args {
		values[i] = quote(v, int(failure.row))
	}
	if at.name == castName {
		return diag.Errorf(at.pos, "cannot convert %s to %s: %v", values[0], result, failure.reason)
	}
	return diag.Errorf(at.pos, "cannot compute %s: %v", at.spell(values), failure.reason)
}

// longestQuote is how many characters of a value a message shows.
const longestQuote = 60

func quote(v *batch.Vector, row int) string {
	if v.IsNull(row) {
		return "NULL"
	}
	text := string(v.AppendText(nil, row))
	if end := skipChars(text, longestQuote); end < len(text) {
		text = text[:end] + "…"
	}
	if v.Type.Numeric() || v.Type.Kind == batch.Bool {
		return text
	}
	escaped := strconv.Quote(text) // keeps control characters off the terminal
	return "'" + strings.NewReplacer(`\\`, `\`, `\"`, `"`, "'", "''").Replace(escaped[1:len(escaped)-1]) + "'"
}

type callNode struct {
	at      site
	args    operands
	compute kernel
	out     *batch.Vector

	takesNulls bool // the kernel sees rows with NULL arguments too
}

func (c *callNode) eval(b *batch.Batch, rows []int32) (*batch.Vector, error) {
	if err := c.args.load(b, rows); err != nil {
		return nil, err
	}
	if c.takesNulls {
		c.out.Reset(b.Rows)
	} else {
		rows = c.args.prepare(c.out, b.Rows, rows)
	}
	if err := c.compute(c.out, c.args.values, rows); err != nil {
		return nil, c.at.explain(err, c.out.Type, c.args.values)
	}
	return c.out, nil
}

// callWithNulls is callWithState for a kernel that deals with NULL arguments itself.
func (at site) callWithNulls(result batch.Type, canFail bool, newKernel func() kernel, args ...*Expr) *Expr {
	return (&Expr{typ: result, pos: at.pos, canFail: canFail, start: func() node {
		return &callNode{at: at, args: newOperands(args), compute: newKernel(), out: batch.NewVector(result), takesNulls: true}
	}}).over(args...)
}
