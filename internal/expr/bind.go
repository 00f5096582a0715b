package expr

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/syntax"
)

// Limits on one expression.
const (
	mostNodes         = 20_000 // once the branches that it shares are written out
	mostConstantBytes = 64 << 20
)

// Bind looks up e's names in s and settles its types. It reports every mistake at once.
func Bind(e *syntax.Expr, s batch.Schema) (*Expr, error) {
	b := newBinder(s)
	return b.finish(b.bind(e))
}

// BindCondition is [Bind] for an expression that must be boolean.
func BindCondition(e *syntax.Expr, s batch.Schema) (*Expr, error) {
	b := newBinder(s)
	return b.finish(b.condition(e, "a condition"))
}

// A binder gathers mistakes. Its methods return nil for a part that holds one, and
// say nothing more about whatever is built on that part.
type binder struct {
	schema   batch.Schema
	bound    map[*syntax.Expr]*Expr
	mistakes diag.List

	constantBytes int
}

func newBinder(s batch.Schema) *binder {
	return &binder{schema: s, bound: map[*syntax.Expr]*Expr{}}
}

func (b *binder) finish(e *Expr) (*Expr, error) {
	if e != nil {
		b.mistakes.Add(e.failure)
	}
	if err := b.mistakes.Err(); err != nil {
		return nil, err
	}
	return e, nil
}

// check records err, if any, and then returns nil in place of e.
func (b *binder) check(e *Expr, err error) *Expr {
	if b.mistakes.Add(err) {
		return nil
	}
	return e
}

func (b *binder) refuse(pos diag.Pos, format string, args ...any) *Expr {
	b.mistakes.Addf(pos, format, args...)
	return nil
}

func (b *binder) bind(e *syntax.Expr) *Expr {
	bound, known := b.bound[e]
	if !known && b.constantBytes <= mostConstantBytes {
		if bound = b.bindNew(e); bound != nil {
			bound = b.limit(e.Pos, bound)
		}
		b.bound[e] = bound
	}
	return bound
}

// limit returns e, unless it takes the expression past a limit.
func (b *binder) limit(pos diag.Pos, e *Expr) *Expr {
	text, _ := constantOf[string](e)
	switch b.constantBytes += len(text); {
	case b.constantBytes > mostConstantBytes:
		return b.refuse(pos, "the expression's constant strings take more than %d MiB; make them shorter", mostConstantBytes>>20)
	case e.size > mostNodes:
		return b.refuse(pos, "the expression has more than %d parts; compute it in steps", mostNodes)
	}
	return e
}

func (b *binder) bindAll(list []*syntax.Expr) (args []*Expr, ok bool) {
	args = make([]*Expr, len(list))
	for i, e := range list {
		args[i] = b.bind(e)
	}
	return args, !slices.Contains(args, nil)
}

func (b *binder) bindNew(e *syntax.Expr) *Expr {
	switch e.Op {
	case syntax.Column:
		return b.check(reference(e, b.schema))
	case syntax.Star:
		return b.refuse(e.Pos, "* is not a value; name a column")
	case syntax.Null, syntax.Bool, syntax.Number, syntax.String, syntax.Interval:
		return b.check(literal(e))
	case syntax.Cast:
		return b.cast(e)
	case syntax.Call:
		return b.call(e)
	case syntax.Binary:
		return b.binary(e)
	case syntax.Not, syntax.And, syntax.Or:
		return b.logic(e)
	case syntax.Case:
		return b.cases(e)
	}
	args, ok := b.bindAll(e.Args)
	if !ok {
		return nil
	}
	switch e.Op {
	case syntax.Negate:
		return b.check(site{e.Pos, "-"}.apply(args...))
	case syntax.IsNull:
		return nullTest(e.Pos, args[0], true)
	case syntax.In:
		return b.check(among(e.Pos, args))
	case syntax.Field:
		return b.check(field(e.Pos, args[0], e.Text))
	case syntax.Element:
		return b.check(element(e.Pos, args[0], args[1]))
	}
	panic(fmt.Sprintf("expr: unknown syntax.Op %d", e.Op))
}

// condition binds e as a boolean, which role needs it to be.
func (b *binder) condition(e *syntax.Expr, role string) *Expr {
	bound := b.bind(e)
	switch {
	case bound == nil:
		return nil
	case bound.typ.Kind != batch.Bool && bound.typ.Kind != batch.Null && !bound.untyped:
		return b.refuse(e.Pos, "%s must be boolean, but %s is %s; compare it with something", role, e, bound.typ)
	}
	return b.check(coerce(bound, booleans.Type))
}

func (b *binder) cast(e *syntax.Expr) *Expr {
	arg := b.bind(e.Args[0])
	to, err := batch.ParseType(e.Text)
	if err != nil {
		return b.refuse(e.Pos, "%v", err)
	}
	if arg == nil {
		return nil
	}
	return b.check(cast(e.Pos, arg, to))
}

func (b *binder) call(e *syntax.Expr) *Expr {
	f := lookup(e.Text)
	switch {
	case e.Over != nil:
		return b.refuse(e.Pos, "%s(…) OVER cannot be used here; compute it in a select list first", e.Text)
	case f == nil:
		b.bindAll(slices.DeleteFunc(slices.Clone(e.Args), isStar))
		return b.check(nil, unknownFunction(e))
	case f.isAggregate():
		return b.refuse(e.Pos, "the aggregate %s cannot be used here; compute it in a select list over groups, and filter on it with HAVING", e.Text)
	}
	args, ok := b.bindAll(e.Args)
	if e.Distinct || e.Filter != nil {
		return b.refuse(e.Pos, "DISTINCT and FILTER are for aggregates, and %s is not one", e.Text)
	}
	if !ok {
		return nil
	}
	return b.check(site{e.Pos, e.Text}.apply(args...))
}

func isStar(e *syntax.Expr) bool { return e.Op == syntax.Star }

func (b *binder) binary(e *syntax.Expr) *Expr {
	if shifted, ok := b.calendarShift(e); ok {
		return shifted
	}
	args, ok := b.bindAll(e.Args)
	if !ok {
		return nil
	}
	if holds, ok := relations[e.Text]; ok {
		return b.check(compare(e.Pos, holds, args[0], args[1]))
	}
	if e.Text == "is distinct from" {
		return b.check(distinctFrom(e.Pos, args))
	}
	return b.check(site{e.Pos, e.Text}.apply(args...))
}

func (b *binder) logic(e *syntax.Expr) *Expr {
	role := map[syntax.Op]string{syntax.Not: "what follows NOT", syntax.And: "each side of AND", syntax.Or: "each side of OR"}[e.Op]
	parts := make([]*Expr, len(e.Args))
	for i, arg := range e.Args {
		parts[i] = b.condition(arg, role)
	}
	switch {
	case slices.Contains(parts, nil):
		return nil
	case e.Op == syntax.Not:
		return not(e.Pos, parts[0])
	}
	return connect(e.Pos, e.Op == syntax.Or, parts)
}

func (b *binder) cases(e *syntax.Expr) *Expr {
	var conditions, results []*Expr
	for i, arg := range e.Args {
		if i%2 == 0 && i < len(e.Args)-1 {
			conditions = append(conditions, b.condition(arg, "what follows WHEN"))
		} else {
			results = append(results, b.bind(arg))
		}
	}
	if slices.Contains(results, nil) {
		return nil
	}
	results, err := unify("CASE cannot mix", results)
	if b.mistakes.Add(err) || slices.Contains(conditions, nil) {
		return nil
	}
	return choose(e.Pos, conditions, results)
}

// literal binds a value that is written out.
func literal(e *syntax.Expr) (*Expr, error) {
	switch e.Op {
	case syntax.Bool:
		return constant(e.Pos, booleans.Type, e.Text == "true"), nil
	case syntax.Number:
		return number(e.Pos, e.Text)
	case syntax.String:
		text := constant(e.Pos, texts.Type, e.Text)
		text.untyped = true
		return text, nil
	case syntax.Interval:
		return coerce(constant(e.Pos, texts.Type, e.Text), intervals.Type)
	}
	return constant(e.Pos, batch.Null.Type(), nil), nil
}

// mostExponent is the largest exponent of a literal that stays exact. One such as
// 1e30 would leave a decimal no room for arithmetic.
const mostExponent = 18

// number binds a numeric literal as the first of integer, decimal and float that holds it.
func number(pos diag.Pos, text string) (*Expr, error) {
	if x, err := strconv.ParseInt(text, 10, 64); err == nil {
		return constant(pos, integers.Type, x), nil
	}
	digits, power, _ := strings.Cut(strings.ToLower(text), "e")
	_, fraction, _ := strings.Cut(digits, ".")
	exponent, _ := strconv.Atoi(power)
	if scale := max(0, len(fraction)-exponent); -mostExponent <= exponent && exponent <= mostExponent && scale <= batch.MaxDigits {
		if x, err := parseDecimal(text, scale); err == nil {
			return constant(pos, batch.DecimalOf(scale), x), nil
		}
	}
	x, err := parseFloat(text)
	if err != nil {
		return nil, diag.Errorf(pos, "cannot read the number %s: %v", text, err)
	}
	return constant(pos, floats.Type, x), nil
}
