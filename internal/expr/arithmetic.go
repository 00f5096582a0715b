package expr

import (
	"errors"
	"math"
	"math/bits"

	"github.com/weir/weir/internal/batch"
)

var (
	errDivisionByZero = errors.New("division by zero")
	errOverflow       = errors.New("the result overflows its type")
)

func operators() []*function {
	return []*function{
		define("+", "Adds.",
			sumOf(integers, integers, integers), floatArithmetic('+'), alignedDecimals(addDecimals),
			sumOf(intervals, intervals, intervals), sumOf(times, intervals, times), sumOf(intervals, times, times),
			tryBinary(dates, integers, dates, addDays),
			tryBinary(integers, dates, dates, func(days, date int64) (int64, error) { return addDays(date, days) })),
		define("-", "Subtracts or negates.",
			differenceOf(integers, integers, integers), floatArithmetic('-'), alignedDecimals(subtractDecimals),
			differenceOf(intervals, intervals, intervals), differenceOf(times, times, intervals), differenceOf(times, intervals, times),
			binary(dates, dates, integers, func(x, y int64) int64 { return x/batch.Day - y/batch.Day }),
			tryBinary(dates, integers, dates, func(date, days int64) (int64, error) { return addDays(date, -days) }),
			tryUnary(integers, integers, negateInt), unary(floats, floats, func(x float64) float64 { return -x }),
			keepingScale(batch.Int128.Neg), tryUnary(intervals, intervals, negateInt)),
		define("*", "Multiplies.",
			productOf(integers, integers, integers), floatArithmetic('*'),
			custom(takes(anyDecimal, anyDecimal), anyDecimal, decimalProduct),
			productOf(intervals, integers, intervals), productOf(integers, intervals, intervals),
			tryBinary(intervals, floats, intervals, func(x int64, y float64) (int64, error) { return floatToInt(float64(x) * y) }),
			tryBinary(floats, intervals, intervals, func(x float64, y int64) (int64, error) { return floatToInt(x * float64(y)) })),
		define("/", "Divides.",
			custom(takes(integers.Type, integers.Type), integers.Type, intQuotient),
			custom(takes(floats.Type, floats.Type), floats.Type, floatQuotient),
			tryBinary(intervals, floats, intervals, divideInterval)),
		define("%", "Takes the remainder.", remainders()...),
		define("^", "Raises to a power.", tryBinary(floats, floats, floats, power)),
		define("||", "Joins strings.",
			joined(writeBlobs, texts.Type, texts.Type, texts.Type), joined(writeBlobs, blobs.Type, blobs.Type, blobs.Type),
			joined(writeTexts, texts.Type, texts.Type, anything), joined(writeTexts, texts.Type, anything, texts.Type)),
		define("like", "Matches a pattern.", likeOverloads(false)...),
		define("ilike", "Matches a pattern in either case.", likeOverloads(true)...),
	}
}

func addInts(x, y int64) (int64, error) {
	if sum := x + y; (x^sum)&(y^sum) >= 0 {
		return sum, nil
	}
	return 0, errOverflow
}

func subtractInts(x, y int64) (int64, error) {
	if difference := x - y; (x^y)&(x^difference) >= 0 {
		return difference, nil
	}
	return 0, errOverflow
}

func multiplyInts(x, y int64) (int64, error) {
	if product, fits := wideProduct(x, y).Int64(); fits {
		return product, nil
	}
	return 0, errOverflow
}

// wideProduct always has few enough digits for a decimal.
func wideProduct(x, y int64) batch.Int128 {
	high, low := bits.Mul64(uint64(x), uint64(y))
	return batch.Int128{Hi: int64(high) - x>>63&y - y>>63&x, Lo: low}
}

func negateInt(x int64) (int64, error) { return subtractInts(0, x) }

func divideInts(x, y int64) (int64, error) {
	switch y {
	case 0:
		return 0, errDivisionByZero
	case -1:
		return negateInt(x)
	}
	return x / y, nil
}

// optimistic is the overload for integer arithmetic that seldom overflows. It runs
// quick over every row, and turns to careful only if that may have overflowed somewhere.
func optimistic(a, b, r storage[int64], quick func(out, x, y []int64) bool, careful func(x, y int64) (int64, error)) overload {
	checked := tryEach2(a, b, r, careful)
	return strict(takes(a.Type, b.Type), r.Type, mayFail, func(out *batch.Vector, args []*batch.Vector, rows []int32) error {
		if n := len(out.Ints); quick(out.Ints, args[0].Ints[:n], args[1].Ints[:n]) {
			return nil
		}
		return checked(out, args, rows)
	})
}

func sumOf(a, b, r storage[int64]) overload {
	return optimistic(a, b, r, func(out, x, y []int64) bool {
		var signs int64
		for i := range out {
			sum := x[i] + y[i]
			signs |= (x[i] ^ sum) & (y[i] ^ sum)
			out[i] = sum
		}
		return signs >= 0
	}, addInts)
}

func differenceOf(a, b, r storage[int64]) overload {
	return optimistic(a, b, r, func(out, x, y []int64) bool {
		var signs int64
		for i := range out {
			difference := x[i] - y[i]
			signs |= (x[i] ^ y[i]) & (x[i] ^ difference)
			out[i] = difference
		}
		return signs >= 0
	}, subtractInts)
}

func productOf(a, b, r storage[int64]) overload {
	return optimistic(a, b, r, func(out, x, y []int64) bool {
		var left, right int64 // as many bits as the largest of each side
		for i := range out {
			left |= x[i] ^ x[i]>>63
			right |= y[i] ^ y[i]>>63
			out[i] = x[i] * y[i]
		}
		return bits.Len64(uint64(left))+bits.Len64(uint64(right)) < 63
	}, multiplyInts)
}

func intQuotient(at site, args []*Expr) (*Expr, error) {
	divisor, _ := constantOf[int64](args[1])
	if divisor == 0 || divisor == -1 {
		return at.call(integers.Type, mayFail, tryEach2(integers, integers, integers, divideInts), args...), nil
	}
	return at.call(integers.Type, cannotFail, func(out *batch.Vector, args []*batch.Vector, rows []int32) error {
		for _, row := range rows {
			out.Ints[row] = args[0].Ints[row] / divisor
		}
		return nil
	}, args[0]), nil
}

func remainders() []overload {
	return []overload{
		remainderOf(integers, func(x, y int64) int64 { return x % y }),
		remainderOf(floats, math.Mod),
		alignedDecimals(decimalRemainder),
	}
}

func remainderOf[T int64 | float64](s storage[T], remainder func(x, y T) T) overload {
	return custom(takes(s.Type, s.Type), s.Type, func(at site, args []*Expr) (*Expr, error) {
		if divisor, _ := constantOf[T](args[1]); divisor != 0 {
			return binary(s, s, s, remainder).bind(at, args)
		}
		return at.call(s.Type, mayFail, tryEach2(s, s, s, func(x, y T) (T, error) {
			if y == 0 {
				return 0, errDivisionByZero
			}
			return remainder(x, y), nil
		}), args...), nil
	})
}

// floatArithmetic is the overload for +, - or * on floats, which cannot fail.
func floatArithmetic(op byte) overload {
	return custom(takes(floats.Type, floats.Type), floats.Type, func(at site, args []*Expr) (*Expr, error) {
		if op != '-' && args[0].value != nil {
			args = []*Expr{args[1], args[0]}
		}
		if y, ok := constantOf[float64](args[1]); ok {
			return at.call(floats.Type, cannotFail, floatsWithConstant(op, y), args[0]), nil
		}
		return at.call(floats.Type, cannotFail, floatsWithFloats(op), args...), nil
	})
}

func floatsWithConstant(op byte, y float64) kernel {
	return func(result *batch.Vector, args []*batch.Vector, _ []int32) error {
		out, y := result.Floats, y
		switch x := args[0].Floats[:len(out)]; op {
		case '+':
			for i := range out {
				out[i] = x[i] + y
			}
		case '-':
			for i := range out {
				out[i] = x[i] - y
			}
		case '*':
			for i := range out {
				out[i] = x[i] * y
			}
		case '/':
			for i := range out {
				out[i] = x[i] / y
			}
		}
		return nil
	}
}

func floatsWithFloats(op byte) kernel {
	return func(result *batch.Vector, args []*batch.Vector, _ []int32) error {
		out := result.Floats
		switch x, y := args[0].Floats[:len(out)], args[1].Floats[:len(out)]; op {
		case '+':
			for i := range out {
				out[i] = x[i] + y[i]
			}
		case '-':
			for i := range out {
				out[i] = x[i] - y[i]
			}
		case '*':
			for i := range out {
				out[i] = x[i] * y[i]
			}
		}
		return nil
	}
}

func floatQuotient(at site, args []*Expr) (*Expr, error) {
	if divisor, _ := constantOf[float64](args[1]); divisor != 0 {
		return at.call(floats.Type, cannotFail, floatsWithConstant('/', divisor), args[0]), nil
	}
	return at.call(floats.Type, mayFail, func(result *batch.Vector, args []*batch.Vector, rows []int32) error {
		out, x, y := result.Floats, args[0].Floats, args[1].Floats
		for _, row := range rows {
			if y[row] == 0 && !math.IsNaN(x[row]) {
				return &rowError{row, errDivisionByZero}
			}
			out[row] = x[row] / y[row]
		}
		return nil
	}, args...), nil
}

func divideInterval(micros int64, divisor float64) (int64, error) {
	if divisor == 0 {
		return 0, errDivisionByZero
	}
	return floatToInt(float64(micros) / divisor)
}

func addDays(date, days int64) (int64, error) {
	micros, err := multiplyInts(days, batch.Day)
	if err != nil {
		return 0, err
	}
	return addInts(date, micros)
}
