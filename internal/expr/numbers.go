package expr

import (
	"errors"
	"math"
	"slices"

	"github.com/weir/weir/internal/batch"
)

var (
	errNegativeRoot = errors.New("a negative number has no such root")
	errLogDomain    = errors.New("only a positive number has a logarithm")
	errUnitRange    = errors.New("the argument must be from -1 to 1")
	errInfinite     = errors.New("the argument must be finite")
	errBuckets      = errors.New("it needs a number, two different finite bounds and a positive count")
)

func numberFunctions() []*function {
	return []*function{
		define("abs", "The size, without the sign.",
			tryUnary(integers, integers, absInt), unary(floats, floats, math.Abs), keepingScale(absDecimal), tryUnary(intervals, intervals, absInt)),
		define("sign", "-1, 0 or 1.", unary(integers, integers, sign), unary(floats, floats, sign), unary(decimals, integers, decimalSign)),
		define("round", "The nearest whole number, or the nearest with that many digits after the point. Halves go away from zero, except that `round(float)` takes them to the even number.",
			identity(integers.Type), unary(floats, floats, math.RoundToEven), wholeDecimals(toNearest),
			roundedInts(toNearest), roundedFloats(math.Round), roundedDecimals(toNearest)),
		define("trunc", "Rounds toward zero, to a whole number or to that many digits.",
			identity(integers.Type), unary(floats, floats, math.Trunc), wholeDecimals(toZero),
			roundedInts(toZero), roundedFloats(truncScaled), roundedDecimals(toZero)),
		define("floor", "Rounds down.", identity(integers.Type), unary(floats, floats, math.Floor), wholeDecimals(toFloor)),
		define("ceil ceiling", "Rounds up.", identity(integers.Type), unary(floats, floats, math.Ceil), wholeDecimals(toCeiling)),
		define("mod", "The remainder, with the sign of the first argument, as `%` gives.", remainders()...),
		define("sqrt", "The square root.", partial(math.Sqrt, errNegativeRoot, func(x float64) bool { return x < 0 })),
		define("cbrt", "The cube root.", unary(floats, floats, math.Cbrt)),
		define("power pow", "The first to the power of the second, as `^` gives.", tryBinary(floats, floats, floats, power)),
		define("exp", "e to that power.", unary(floats, floats, math.Exp)),
		define("ln", "The natural logarithm.", partial(math.Log, errLogDomain, notPositive)),
		define("log", "The logarithm to base 10, or `log(base, x)`.", partial(log10, errLogDomain, notPositive), tryBinary(floats, floats, floats, logToBase)),
		define("log10", "The logarithm to base 10.", partial(log10, errLogDomain, notPositive)),
		define("log2", "The logarithm to base 2.", partial(math.Log2, errLogDomain, notPositive)),
		define("pi", "π.", custom(nil, floats.Type, func(at site, _ []*Expr) (*Expr, error) { return constant(at.pos, floats.Type, math.Pi), nil })),
		define("sin", "The sine of an angle in radians.", partial(math.Sin, errInfinite, isInfinite)),
		define("cos", "The cosine.", partial(math.Cos, errInfinite, isInfinite)),
		define("tan", "The tangent.", partial(math.Tan, errInfinite, isInfinite)),
		define("cot", "The cotangent.", partial(func(x float64) float64 { return 1 / math.Tan(x) }, errInfinite, isInfinite)),
		define("asin", "The inverse sine, in radians.", partial(math.Asin, errUnitRange, beyondUnit)),
		define("acos", "The inverse cosine.", partial(math.Acos, errUnitRange, beyondUnit)),
		define("atan", "The inverse tangent.", unary(floats, floats, math.Atan)),
		define("atan2", "`atan2(y, x)` is the angle of the point (x, y).", binary(floats, floats, floats, math.Atan2)),
		define("sinh", "The hyperbolic sine.", unary(floats, floats, math.Sinh)),
		define("cosh", "The hyperbolic cosine.", unary(floats, floats, math.Cosh)),
		define("tanh", "The hyperbolic tangent.", unary(floats, floats, math.Tanh)),
		define("degrees", "Radians as degrees.", unary(floats, floats, func(x float64) float64 { return x / radiansPerDegree })),
		define("radians", "Degrees as radians.", unary(floats, floats, func(x float64) float64 { return x * radiansPerDegree })),
		define("isnan", "Whether it is NaN.", unary(floats, booleans, math.IsNaN)),
		define("width_bucket", "`width_bucket(x, low, high, n)` is which of n equal buckets holds x: 0 below them, and n + 1 above.",
			strict(takes(floats.Type, floats.Type, floats.Type, integers.Type), integers.Type, mayFail, tryEachRow(integers, widthBucket))),
		define("st_distance", "`st_distance(lat1, lon1, lat2, lon2)` is the metres between two points given in degrees, on a sphere of radius 6,371,008.8 m.",
			strict(slices.Repeat(takes(floats.Type), 4), floats.Type, cannotFail, greatCircles)),
	}
}

// partial is the overload for a function of a float that has no value outside some domain.
func partial(f func(float64) float64, reason error, outside func(float64) bool) overload {
	return tryUnary(floats, floats, func(x float64) (float64, error) {
		if outside(x) {
			return 0, reason
		}
		return f(x), nil
	})
}

func notPositive(x float64) bool { return x <= 0 }
func isInfinite(x float64) bool  { return math.IsInf(x, 0) }
func beyondUnit(x float64) bool  { return math.Abs(x) > 1 }

func sign[T int64 | float64](x T) T { return T(bit(x > 0) - bit(x < 0)) }

func absInt(x int64) (int64, error) {
	if x == math.MinInt64 {
		return 0, errOverflow
	}
	return max(x, -x), nil
}

func power(x, y float64) (float64, error) {
	switch {
	case y == 2:
		return x * x, nil
	case x == 0 && y < 0:
		return 0, errDivisionByZero
	case x < 0 && y != math.Trunc(y) && !math.IsNaN(y):
		return 0, errNegativeRoot
	}
	return math.Pow(x, y), nil
}

// log10 is exact at the powers of ten, so that floor(log10(1000)) is 3.
func log10(x float64) float64 { return exactLog(math.Log10(x), 10, x) }

func logToBase(base, x float64) (float64, error) {
	switch {
	case base <= 0 || x <= 0:
		return 0, errLogDomain
	case base == 1:
		return 0, errDivisionByZero
	}
	return exactLog(math.Log(x)/math.Log(base), base, x), nil
}

func exactLog(estimate, base, x float64) float64 {
	if whole := math.Round(estimate); math.Abs(estimate-whole) < 1e-9 && math.Pow(base, whole) == x {
		return whole
	}
	return estimate
}

func roundedInts(mode rounding) overload {
	return tryBinary(integers, integers, integers, func(x, digits int64) (int64, error) {
		return narrow(roundDecimal(batch.Int128Of(x), 0, digits, mode, 0))
	})
}

func roundedFloats(whole func(float64) float64) overload {
	return binary(floats, integers, floats, func(x float64, digits int64) float64 {
		const mostDigits, allWhole = 308, 1 << 52
		switch {
		case digits < -mostDigits:
			return x * 0
		case digits < 0:
			unit := math.Pow10(int(-digits))
			return whole(x/unit) * unit
		}
		scale := math.Pow10(int(min(digits, mostDigits)))
		if !(math.Abs(x*scale) < allWhole) {
			return x
		}
		return whole(x*scale) / scale
	})
}

// truncScaled truncates a product that rounding may have left just short of a whole
// number, as it leaves 0.29 * 100.
func truncScaled(x float64) float64 { return math.Trunc(math.Nextafter(x, 2*x)) }

func widthBucket(args []*batch.Vector, row int32) (int64, error) {
	x, low, high, count := args[0].Floats[row], args[1].Floats[row], args[2].Floats[row], args[3].Ints[row]
	if low > high {
		x, low, high = -x, -low, -high
	}
	switch width := high - low; {
	case count <= 0 || math.IsNaN(x) || !(width > 0) || isInfinite(width):
		return 0, errBuckets
	case x < low:
		return 0, nil
	case x >= high:
		return addInts(count, 1)
	default:
		bucket, err := floatToInt(math.Floor(float64(count) * (x - low) / width))
		return min(bucket, count-1) + 1, err
	}
}
