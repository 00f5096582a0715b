package batch

import (
	"cmp"
	"math/big"
	"math/bits"
	"strconv"
	"strings"
)

// MaxDigits is the number of digits that a decimal holds.
const MaxDigits = 38

// An Int128 is a signed integer in two's complement: a decimal's digits without the point.
type Int128 struct {
	Hi int64
	Lo uint64
}

// Int128Of widens x.
func Int128Of(x int64) Int128 { return Int128{Hi: x >> 63, Lo: uint64(x)} }

// Int64 narrows x, and reports whether it fits.
func (x Int128) Int64() (int64, bool) { return int64(x.Lo), x.Hi == int64(x.Lo)>>63 }

// Cmp orders x against y.
func (x Int128) Cmp(y Int128) int { return cmp.Or(cmp.Compare(x.Hi, y.Hi), cmp.Compare(x.Lo, y.Lo)) }

// Add returns x+y, and whether that fits 128 bits.
func (x Int128) Add(y Int128) (Int128, bool) {
	lo, carry := bits.Add64(x.Lo, y.Lo, 0)
	hi := x.Hi + y.Hi + int64(carry)
	return Int128{Hi: hi, Lo: lo}, (x.Hi^hi)&(y.Hi^hi) >= 0
}

// Neg returns -x.
func (x Int128) Neg() Int128 {
	sum, _ := Int128{Hi: ^x.Hi, Lo: ^x.Lo}.Add(Int128{Lo: 1})
	return sum
}

// Big returns x as a big integer.
func (x Int128) Big() *big.Int {
	b := big.NewInt(x.Hi)
	return b.Lsh(b, 64).Add(b, new(big.Int).SetUint64(x.Lo))
}

// Fits reports whether x has at most [MaxDigits] digits.
func (x Int128) Fits() bool {
	limit := Int128{Hi: 0x4b3b4ca85a86c47a, Lo: 0x098a224000000000} // 10^38
	return x.Cmp(limit) < 0 && x.Cmp(limit.Neg()) > 0
}

// Int128FromBig narrows b, and reports whether it has at most [MaxDigits] digits.
func Int128FromBig(b *big.Int) (Int128, bool) {
	if b.BitLen() > 127 {
		return Int128{}, false
	}
	size := new(big.Int).Abs(b)
	hi := new(big.Int).Rsh(size, 64)
	x := Int128{Hi: hi.Int64(), Lo: size.Sub(size, hi.Lsh(hi, 64)).Uint64()}
	if b.Sign() < 0 {
		x = x.Neg()
	}
	return x, x.Fits()
}

// ParseDecimal reads digits with an optional sign and point as a decimal of the
// given scale. It fails rather than lose a digit.
func ParseDecimal(text string, scale int) (Int128, bool) {
	unsigned := strings.TrimLeft(text, "+-")
	whole, fraction, _ := strings.Cut(unsigned, ".")
	if len(text)-len(unsigned) > 1 || whole+fraction == "" || strings.Trim(whole+fraction, "0123456789") != "" {
		return Int128{}, false
	}
	whole, fraction = strings.TrimLeft(whole, "0"), strings.TrimRight(fraction, "0")
	if len(fraction) > scale || len(whole)+scale > MaxDigits {
		return Int128{}, false
	}
	var x Int128
	for _, digit := range []byte(whole + fraction + strings.Repeat("0", scale-len(fraction))) {
		carry, lo := bits.Mul64(x.Lo, 10)
		x, _ = Int128{Hi: x.Hi*10 + int64(carry), Lo: lo}.Add(Int128{Lo: uint64(digit - '0')})
	}
	if text[0] == '-' {
		x = x.Neg()
	}
	return x, true
}

// AppendDecimal appends x with scale digits after the point.
func AppendDecimal(dst []byte, x Int128, scale int) []byte {
	if x.Hi < 0 {
		dst, x = append(dst, '-'), x.Neg()
	}
	digits := strconv.FormatUint(x.Lo, 10)
	if x.Hi != 0 {
		digits = x.Big().String()
	}
	if scale == 0 {
		return append(dst, digits...)
	}
	digits = strings.Repeat("0", max(0, scale+1-len(digits))) + digits
	point := len(digits) - scale
	return append(append(append(dst, digits[:point]...), '.'), digits[point:]...)
}
