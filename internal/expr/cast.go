package expr

import (
	"errors"
	"math"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
)

var errOutOfRange = errors.New("it is out of range")

// Convert returns e as the given type, as CAST does.
func Convert(e *Expr, to batch.Type) (*Expr, error) {
	converted, err := cast(e.pos, e, to)
	if err == nil && converted.failure != nil {
		return nil, converted.failure
	}
	return converted, err
}

func cast(pos diag.Pos, e *Expr, to batch.Type) (*Expr, error) {
	switch {
	case e.untyped && to.Kind == batch.String:
		return constant(pos, to, e.value.Strings[0]), nil
	case e.typ.Equal(to):
		return e, nil
	case e.typ.Kind == batch.Null:
		return constant(pos, to, nil), nil
	}
	c, ok := findConversion(e.typ, to)
	if !ok {
		return nil, diag.Errorf(pos, "cannot convert %s to %s%s", e.typ, to, conversionHint(e.typ, to))
	}
	return site{pos, castName}.callWithState(to, c.canFail, c.newKernel, e), nil
}

func conversionHint(from, to batch.Type) string {
	switch {
	case from.Numeric() && to.Temporal():
		return "; use to_timestamp for seconds since 1970, or epoch_ms for milliseconds"
	case (from.Temporal() || from.Kind == batch.Interval) && to.Numeric():
		return "; use epoch for seconds, or epoch_ms for milliseconds"
	case from.Numeric() && to.Kind == batch.Interval:
		return "; multiply it by a unit, such as INTERVAL '1 second'"
	}
	return ""
}

// A conversion turns values of one type into another.
type conversion struct {
	newKernel func() kernel
	canFail   bool
}

func convertBy(canFail bool, compute kernel) (conversion, bool) {
	return conversion{func() kernel { return compute }, canFail}, true
}

func findConversion(from, to batch.Type) (conversion, bool) {
	switch {
	case from.Kind == batch.Null:
		return convertBy(cannotFail, func(out *batch.Vector, _ []*batch.Vector, _ []int32) error {
			setNullExcept(out, nil)
			return nil
		})
	case from.Equal(to), from.Kind == batch.Date && to.Kind == batch.Time:
		return convertBy(cannotFail, func(out *batch.Vector, args []*batch.Vector, rows []int32) error {
			copyRows(out, rows, args[0], rows)
			return nil
		})
	case to.Kind == batch.String:
		return conversion{writeEach(writeTexts), cannotFail}, true
	case from.Kind == batch.String:
		return conversionFromString(to)
	case from.Numeric() && to.Numeric():
		return numericConversion(from, to)
	case from.Kind == batch.Time && to.Kind == batch.Date:
		return convertBy(cannotFail, floorTo(batch.Day))
	case from.Kind == batch.Bool && to.Kind == batch.Int:
		return convertBy(cannotFail, each1(booleans, integers, func(x bool) int64 { return int64(bit(x)) }))
	case from.Kind == batch.Int && to.Kind == batch.Bool:
		return convertBy(cannotFail, each1(integers, booleans, func(x int64) bool { return x != 0 }))
	case from.Kind == batch.List && to.Kind == batch.List:
		return listConversion(*from.Elem, *to.Elem)
	case from.Kind == batch.Struct && len(from.Fields) == len(to.Fields):
		return structConversion(from.Fields, to.Fields)
	}
	return conversion{}, false
}

func conversionFromString(to batch.Type) (conversion, bool) {
	switch to.Kind {
	case batch.Bool:
		return convertBy(mayFail, tryEach1(texts, booleans, parseBool))
	case batch.Int:
		return convertBy(mayFail, tryEach1(texts, integers, parseInt))
	case batch.Float:
		return convertBy(mayFail, tryEach1(texts, floats, parseFloat))
	case batch.Decimal:
		return convertBy(mayFail, tryEach1(texts, decimals, func(s string) (batch.Int128, error) { return parseDecimal(s, to.Scale) }))
	case batch.Bytes:
		return conversion{writeEach(writeBytes), mayFail}, true
	case batch.Time:
		return convertBy(mayFail, tryEach1(texts, times, parseTime))
	case batch.Date:
		return convertBy(mayFail, tryEach1(texts, dates, parseDate))
	case batch.Interval:
		return convertBy(mayFail, tryEach1(texts, intervals, parseFixedInterval))
	}
	return conversion{}, false
}

func numericConversion(from, to batch.Type) (conversion, bool) {
	switch [2]batch.Kind{from.Kind, to.Kind} {
	case [2]batch.Kind{batch.Int, batch.Float}:
		return convertBy(cannotFail, intsToFloats)
	case [2]batch.Kind{batch.Int, batch.Decimal}:
		if to.Scale <= mostWordDigits {
			return convertBy(cannotFail, intsToDecimals)
		}
		return convertBy(mayFail, tryEach1(integers, decimals, func(x int64) (batch.Int128, error) {
			return shift(batch.Int128Of(x), to.Scale, toNearest)
		}))
	case [2]batch.Kind{batch.Float, batch.Int}:
		return convertBy(mayFail, tryEach1(floats, integers, floatToInt))
	case [2]batch.Kind{batch.Float, batch.Decimal}:
		return convertBy(mayFail, tryEach1(floats, decimals, func(x float64) (batch.Int128, error) { return floatToDecimal(x, to.Scale) }))
	case [2]batch.Kind{batch.Decimal, batch.Int}:
		return convertBy(mayFail, tryEach1(decimals, integers, func(x batch.Int128) (int64, error) {
			return narrow(shift(x, -from.Scale, toNearest))
		}))
	case [2]batch.Kind{batch.Decimal, batch.Float}:
		return convertBy(cannotFail, each1(decimals, floats, func(x batch.Int128) float64 { return decimalToFloat(x, from.Scale) }))
	}
	return convertBy(to.Scale > from.Scale, tryEach1(decimals, decimals, func(x batch.Int128) (batch.Int128, error) {
		return shift(x, to.Scale-from.Scale, toNearest)
	}))
}

func intsToFloats(result *batch.Vector, args []*batch.Vector, _ []int32) error {
	out := result.Floats
	for i, x := range args[0].Ints[:len(out)] {
		out[i] = float64(x)
	}
	return nil
}

func intsToDecimals(result *batch.Vector, args []*batch.Vector, _ []int32) error {
	out, unit := result.Decimals, int64(powerOfTen(result.Type.Scale))
	for i, x := range args[0].Ints[:len(out)] {
		out[i] = wideProduct(x, unit)
	}
	return nil
}

// floatToInt rounds halves to even.
func floatToInt(x float64) (int64, error) {
	if x = math.RoundToEven(x); x >= -(1<<63) && x < 1<<63 {
		return int64(x), nil
	}
	return 0, errOutOfRange
}

// narrow turns the outcome of decimal arithmetic into an integer.
func narrow(x batch.Int128, err error) (int64, error) {
	if n, ok := x.Int64(); ok && err == nil {
		return n, nil
	}
	return 0, errOutOfRange
}

// A partConverter converts a list's elements or a struct's field, which have NULLs of their own.
type partConverter struct {
	compute kernel
	part    operands
}

func newPartConverter(c conversion) *partConverter {
	return &partConverter{compute: c.newKernel(), part: operands{values: make([]*batch.Vector, 1)}}
}

func (p *partConverter) convert(out, part *batch.Vector, rows []int32) error {
	p.part.values[0] = part
	return p.compute(out, p.part.values, p.part.prepare(out, part.Len(), rows))
}

func listConversion(from, to batch.Type) (conversion, bool) {
	c, ok := findConversion(from, to)
	return conversion{func() kernel {
		elements := newPartConverter(c)
		var all sequence
		return tryEach1(lists, lists, func(list *batch.Vector) (*batch.Vector, error) {
			if list == nil {
				return nil, nil
			}
			out := batch.NewVector(to)
			return out, elements.convert(out, list, all.first(list.Len()))
		})
	}, c.canFail}, ok
}

// structConversion converts fields by position.
func structConversion(from, to batch.Schema) (whole conversion, ok bool) {
	conversions := make([]conversion, len(from))
	for i := range from {
		if conversions[i], ok = findConversion(from[i].Type, to[i].Type); !ok {
			return whole, false
		}
		whole.canFail = whole.canFail || conversions[i].canFail
	}
	whole.newKernel = func() kernel {
		fields, converted := make([]*partConverter, len(to)), batch.New(to.Types()).Columns
		for i, c := range conversions {
			fields[i] = newPartConverter(c)
		}
		return func(out *batch.Vector, args []*batch.Vector, rows []int32) error {
			for i, f := range fields {
				if err := f.convert(converted[i], args[0].Fields[i], rows); err != nil {
					return err
				}
				copyRows(out.Fields[i], rows, converted[i], rows)
			}
			return nil
		}
	}
	return whole, true
}
