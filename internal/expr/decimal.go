package expr

import (
	"errors"
	"math"
	"math/big"
	"math/bits"
	"strconv"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
)

var errDecimalOverflow = errors.New("a decimal holds at most 38 digits")

// mostWordDigits is the largest power of ten that fits an int64.
const mostWordDigits = 18

// powerOfTen needs n <= mostWordDigits. Floats hold those powers exactly.
func powerOfTen(n int) uint64 { return uint64(int64(math.Pow10(n))) }

func decimalLess(x, y batch.Int128) bool {
	return bit(x.Hi < y.Hi)|bit(x.Hi == y.Hi)&bit(x.Lo < y.Lo) != 0
}

func decimalSign(x batch.Int128) int64 { return int64(x.Cmp(batch.Int128{})) }

func absDecimal(x batch.Int128) batch.Int128 { return negateIf(x.Hi < 0, x) }

func negateIf(negative bool, x batch.Int128) batch.Int128 {
	if negative {
		return x.Neg()
	}
	return x
}

// checked returns x if it came without overflow and has few enough digits.
func checked(x batch.Int128, ok bool) (batch.Int128, error) {
	if _, small := x.Int64(); !ok || !small && !x.Fits() {
		return batch.Int128{}, errDecimalOverflow
	}
	return x, nil
}

func addDecimals(x, y batch.Int128) (batch.Int128, error) { return checked(x.Add(y)) }

func subtractDecimals(x, y batch.Int128) (batch.Int128, error) { return checked(x.Add(y.Neg())) }

func multiplyDecimals(x, y batch.Int128) (batch.Int128, error) {
	if a, ok := x.Int64(); ok {
		if b, ok := y.Int64(); ok {
			return wideProduct(a, b), nil
		}
	}
	large, small := absDecimal(x), absDecimal(y)
	if small.Hi != 0 {
		large, small = small, large
	}
	carried, low := bits.Mul64(large.Lo, small.Lo)
	beyond, high := bits.Mul64(uint64(large.Hi), small.Lo)
	high, carry := bits.Add64(high, carried, 0)
	product := batch.Int128{Hi: int64(high), Lo: low}
	return checked(negateIf(x.Hi^y.Hi < 0, product), small.Hi == 0 && beyond|carry == 0 && product.Hi >= 0)
}

func decimalRemainder(x, y batch.Int128) (batch.Int128, error) {
	if y == (batch.Int128{}) {
		return y, errDivisionByZero
	}
	if size, divisor := absDecimal(x), absDecimal(y); divisor.Hi == 0 {
		return negateIf(x.Hi < 0, batch.Int128{Lo: bits.Rem64(uint64(size.Hi), size.Lo, divisor.Lo)}), nil
	}
	return checked(batch.Int128FromBig(new(big.Int).Rem(x.Big(), y.Big())))
}

// A rounding says what to do about the digits that a number loses.
type rounding uint8

const (
	toNearest rounding = iota // halves away from zero
	toZero
	toFloor
	toCeiling
)

// shift multiplies x by ten to the power of digits, which may be negative.
func shift(x batch.Int128, digits int, mode rounding) (_ batch.Int128, err error) {
	if digits < 0 {
		return dropDigits(x, -digits, mode), nil
	}
	for ; digits > 0 && err == nil; digits -= mostWordDigits {
		x, err = multiplyDecimals(x, batch.Int128{Lo: powerOfTen(min(digits, mostWordDigits))})
	}
	return x, err
}

func dropDigits(x batch.Int128, digits int, mode rounding) batch.Int128 {
	size, negative := absDecimal(x), x.Hi < 0
	var divisor, rest, lost uint64
	for ; digits > 0; digits -= mostWordDigits {
		divisor = powerOfTen(min(digits, mostWordDigits))
		high := uint64(size.Hi)
		size.Lo, rest = bits.Div64(high%divisor, size.Lo, divisor)
		size.Hi = int64(high / divisor)
		lost |= rest
	}
	if mode == toNearest && rest >= divisor/2 || lost != 0 && (mode == toFloor && negative || mode == toCeiling && !negative) {
		size, _ = size.Add(batch.Int128{Lo: 1})
	}
	return negateIf(negative, size)
}

// decimalToFloat returns the float nearest to x.
func decimalToFloat(x batch.Int128, scale int) float64 {
	const exactInts, exactPowers = 1 << 53, 22
	if n, ok := x.Int64(); ok && -exactInts <= n && n <= exactInts && scale <= exactPowers {
		return float64(n) / math.Pow10(scale)
	}
	f, _ := strconv.ParseFloat(string(batch.AppendDecimal(nil, x, scale)), 64)
	return f
}

// floatToDecimal rounds the shortest digits that spell x, so that 2.675 becomes 2.68.
func floatToDecimal(x float64, scale int) (batch.Int128, error) {
	if math.IsNaN(x) || math.IsInf(x, 0) {
		return batch.Int128{}, errors.New("a decimal must be finite")
	}
	const doubt = 1e-15 // more than the relative error of the product
	scaled := x * math.Pow10(scale)
	if nearest := math.RoundToEven(scaled); math.Abs(scaled-nearest)+math.Abs(scaled)*doubt < 0.5 {
		return batch.Int128Of(int64(nearest)), nil
	}
	return parseDecimal(strconv.FormatFloat(x, 'e', -1, 64), scale)
}

// alignedDecimals is the overload for an operator that works on two decimals of one scale.
func alignedDecimals(f func(x, y batch.Int128) (batch.Int128, error)) overload {
	return custom(takes(anyDecimal, anyDecimal), anyDecimal, func(at site, args []*Expr) (*Expr, error) {
		args, err := unify("cannot mix", args)
		if err != nil {
			return nil, err
		}
		return at.call(args[0].typ, mayFail, tryEach2(decimals, decimals, decimals, f), args...), nil
	})
}

func keepingScale(f func(batch.Int128) batch.Int128) overload {
	return custom(takes(anyDecimal), anyDecimal, func(at site, args []*Expr) (*Expr, error) {
		return at.call(args[0].typ, cannotFail, each1(decimals, decimals, f), args...), nil
	})
}

func decimalProduct(at site, args []*Expr) (*Expr, error) {
	scale := args[0].typ.Scale + args[1].typ.Scale
	if scale > batch.MaxDigits {
		return nil, diag.Errorf(at.pos, "the product would have %d digits after the point, and %v; round a side, or CAST it to float", scale, errDecimalOverflow)
	}
	return at.call(batch.DecimalOf(scale), mayFail, tryEach2(decimals, decimals, decimals, multiplyDecimals), args...), nil
}

// roundDecimal rounds x to some digits after the point, or before it if they are negative.
func roundDecimal(x batch.Int128, scale int, digits int64, mode rounding, resultScale int) (batch.Int128, error) {
	kept := int(max(-batch.MaxDigits-1, min(digits, int64(scale))))
	x, _ = shift(x, kept-scale, mode)
	return shift(x, resultScale-kept, mode)
}

// wholeDecimals is the overload that rounds a decimal to a whole number.
func wholeDecimals(mode rounding) overload {
	return custom(takes(anyDecimal), anyDecimal, func(at site, args []*Expr) (*Expr, error) {
		scale := args[0].typ.Scale
		return at.call(batch.DecimalOf(0), cannotFail, tryEach1(decimals, decimals, func(x batch.Int128) (batch.Int128, error) {
			return shift(x, -scale, mode)
		}), args...), nil
	})
}

// roundedDecimals is the overload that rounds a decimal to some digits. If they are
// constant they become the result's scale.
func roundedDecimals(mode rounding) overload {
	return custom(takes(anyDecimal, integers.Type), anyDecimal, func(at site, args []*Expr) (*Expr, error) {
		scale, result := args[0].typ.Scale, args[0].typ
		digits, known := constantOf[int64](args[1])
		if known {
			result.Scale = int(max(0, min(digits, batch.MaxDigits)))
		}
		canFail := !known || digits < 0 || result.Scale > scale
		return at.call(result, canFail, tryEach2(decimals, integers, decimals, func(x batch.Int128, digits int64) (batch.Int128, error) {
			return roundDecimal(x, scale, digits, mode, result.Scale)
		}), args...), nil
	})
}
