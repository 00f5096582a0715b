package expr

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
)

// CommonType returns the type in which values of a and b meet, as in a UNION, a
// CASE or a comparison.
func CommonType(a, b batch.Type) (batch.Type, bool) {
	switch {
	case a.Kind == batch.Null:
		return b, true
	case b.Kind == batch.Null || a.Equal(b):
		return a, true
	case a.Numeric() && b.Numeric():
		if a.Kind == batch.Float || b.Kind == batch.Float {
			return floats.Type, true
		}
		return batch.DecimalOf(max(a.Scale, b.Scale)), true
	case a.Temporal() && b.Temporal():
		return times.Type, true
	case a.Kind == batch.List && b.Kind == batch.List:
		elem, ok := CommonType(*a.Elem, *b.Elem)
		return batch.ListOf(elem), ok
	case a.Kind == batch.Struct && slices.Equal(a.Fields.Names(), b.Fields.Names()):
		return commonStruct(slices.Clone(a.Fields), b.Fields)
	}
	return batch.Type{}, false
}

func commonStruct(fields, others batch.Schema) (_ batch.Type, ok bool) {
	for i := range fields {
		if fields[i].Type, ok = CommonType(fields[i].Type, others[i].Type); !ok {
			return batch.Type{}, false
		}
	}
	return batch.StructOf(fields), true
}

// unify converts args to their common type. A complaint starts the message for those that have none.
func unify(complaint string, args []*Expr) ([]*Expr, error) {
	var common batch.Type
	var mistakes diag.List
	for _, arg := range args {
		if arg.untyped {
			continue
		}
		if t, ok := CommonType(common, arg.typ); ok {
			common = t
		} else {
			mistakes.Addf(arg.pos, "%s %s with %s%s", complaint, common, arg.typ, castHint(common, arg.typ))
		}
	}
	if mistakes.Len() > 0 {
		return nil, mistakes.Err()
	}
	for _, arg := range args {
		if arg.untyped {
			common = widenForLiteral(common, arg)
		}
	}
	unified := make([]*Expr, len(args))
	for i, arg := range args {
		var err error
		unified[i], err = coerce(arg, common)
		mistakes.Add(err)
	}
	return unified, mistakes.Err()
}

// widenForLiteral returns the type to read a string literal as beside values of
// type t, so that none of its digits are rounded away.
func widenForLiteral(t batch.Type, literal *Expr) batch.Type {
	switch t.Kind {
	case batch.Null:
		return texts.Type
	case batch.Decimal:
		if n, err := number(literal.pos, strings.TrimSpace(literal.value.Strings[0])); err == nil {
			t, _ = CommonType(t, n.typ)
		}
	}
	return t
}

// castHint ends a message about types that do not go together.
func castHint(types ...batch.Type) string {
	isOther := func(t batch.Type) bool { return t.Kind != batch.String && t.Kind != batch.Null }
	hasNumber := slices.ContainsFunc(types, batch.Type.Numeric)
	switch other := slices.IndexFunc(types, isOther); {
	case slices.ContainsFunc(types, texts.Equal):
		to := floats.Type
		if other >= 0 {
			to = types[other]
		}
		return stringHint(to)
	case hasNumber && slices.ContainsFunc(types, batch.Type.Temporal):
		return "; write a time as '2018-06-02 14:30' or to_timestamp(seconds), and a duration as INTERVAL '1 hour'"
	case hasNumber && slices.ContainsFunc(types, intervals.Equal):
		return "; write a duration as INTERVAL '1 hour', or take its seconds with epoch"
	}
	return "; convert with CAST"
}

func stringHint(to batch.Type) string {
	return fmt.Sprintf("; convert the string with CAST(… AS %s), or declare its column's type", to)
}

// coerce makes a conversion that nobody wrote. Unlike a CAST, which may lie in a
// branch never taken, a literal that does not fit its place is a mistake at once.
func coerce(e *Expr, to batch.Type) (*Expr, error) {
	converted, err := cast(e.pos, e, to)
	if err == nil && e.value != nil && e.typ.Kind == batch.String && converted.failure != nil {
		return nil, converted.failure
	}
	return converted, err
}

// The costs of passing an argument as another type. The overload with the least
// total wins, so integer + decimal is exact, while sqrt(integer) takes a float.
const (
	costNone = iota
	costWiden
	costToDecimal
	costInexact
	costReadLiteral
	costAnything
	costBadLiteral = 100 // chosen only to report what is wrong with the literal
)

// coercionCost reports whether e may be passed for a parameter, and at what cost.
func coercionCost(e *Expr, param batch.Type) (int, bool) {
	from, to := e.typ.Kind, param.Kind
	switch {
	case param.Equal(anything):
		return costAnything, true
	case e.typ.Equal(param) || from == to && isPattern(param):
		return costNone, true
	case from == batch.Null, from == batch.Int && to == batch.Float, from == batch.Date && to == batch.Time:
		return costWiden, true
	case from == batch.Int && to == batch.Decimal, from == batch.Decimal && to == batch.Decimal:
		return costToDecimal, true
	case from == batch.Decimal && to == batch.Float:
		return costInexact, true
	case e.untyped && to != batch.List && to != batch.Struct:
		if _, err := pass(e, param); err != nil {
			return costBadLiteral, true
		}
		return costReadLiteral, true
	}
	common, ok := CommonType(e.typ, param)
	return costInexact, ok && from == to && common.Equal(param)
}

// Parameter types that stand for many types.
var (
	anything   = batch.Null.Type()
	anyList    = batch.ListOf(anything)
	anyDecimal = batch.DecimalOf(-1)
)

func isPattern(t batch.Type) bool {
	return t.Equal(anything) || t.Equal(anyList) || t.Equal(anyDecimal)
}

// pass converts e for a parameter that [coercionCost] allows.
func pass(e *Expr, param batch.Type) (*Expr, error) {
	switch {
	case param.Equal(anything), isPattern(param) && e.typ.Kind == param.Kind:
		return e, nil
	case param.Equal(anyDecimal) && e.untyped:
		return coerce(e, widenForLiteral(batch.DecimalOf(0), e))
	case param.Equal(anyDecimal):
		return coerce(e, batch.DecimalOf(0))
	}
	return coerce(e, param)
}
