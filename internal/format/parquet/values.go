package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/format/cell"
)

// values are those of one page or dictionary, without its NULLs.
type values struct {
	*batch.Vector
	bad map[int32]error // those that Weir's type cannot hold
}

func (v *values) fail(i int, err error) {
	if v.bad == nil {
		v.bad = map[int32]error{}
	}
	v.bad[int32(i)] = err
}

// A converter fills out, which has the right length, from the file's values.
type converter func(out *values, in encoding.Values)

// leafType chooses Weir's type for a leaf, by its logical type or else its physical one.
func leafType(e *meta.SchemaElement) (batch.Type, converter) {
	switch t := logicalType(e).(type) {
	case *meta.StringType, *meta.EnumType, *meta.JsonType:
		return batch.String.Type(), convertStrings
	case *meta.UUIDType:
		return batch.String.Type(), convertUUIDs
	case *meta.Float16Type:
		return batch.Float.Type(), convertHalves
	case *meta.DecimalType:
		if t.Scale < 0 || t.Scale > batch.MaxDigits {
			return batch.String.Type(), refuse(fmt.Errorf("a decimal may have at most %d digits after the point, not %d", batch.MaxDigits, t.Scale))
		}
		return batch.DecimalOf(int(t.Scale)), convertDecimals
	case *meta.DateType:
		return batch.Date.Type(), scaled(batch.Day)
	case *meta.TimestampType:
		return batch.Time.Type(), inUnit(t.Unit)
	case *meta.TimeType:
		return batch.Interval.Type(), inUnit(t.Unit)
	case *meta.IntType:
		if !t.IsSigned {
			return batch.Int.Type(), convertUnsigned
		}
	case *meta.NullType:
		return batch.String.Type(), func(*values, encoding.Values) {}
	}
	switch e.Type.V {
	case meta.Boolean:
		return batch.Bool.Type(), convertBools
	case meta.Int32, meta.Int64:
		return batch.Int.Type(), scaled(1)
	case meta.Int96:
		return batch.Time.Type(), convertInt96
	case meta.Float, meta.Double:
		return batch.Float.Type(), convertFloats
	}
	if isConverted(e, deprecated.Interval) {
		return batch.Interval.Type(), convertIntervals
	}
	return batch.Bytes.Type(), convertBytes
}

// logicalType also understands the annotations of older files.
func logicalType(e *meta.SchemaElement) meta.LogicalTypeValue {
	if e.LogicalType.Value != nil || !e.ConvertedType.Valid {
		return e.LogicalType.Value
	}
	millis, micros := meta.TimeUnit{Value: &meta.MilliSeconds{}}, meta.TimeUnit{Value: &meta.MicroSeconds{}}
	switch e.ConvertedType.V {
	case deprecated.UTF8, deprecated.Enum, deprecated.Json:
		return &meta.StringType{}
	case deprecated.Decimal:
		return &meta.DecimalType{Scale: e.Scale.V}
	case deprecated.Date:
		return &meta.DateType{}
	case deprecated.TimeMillis:
		return &meta.TimeType{Unit: millis}
	case deprecated.TimeMicros:
		return &meta.TimeType{Unit: micros}
	case deprecated.TimestampMillis:
		return &meta.TimestampType{Unit: millis}
	case deprecated.TimestampMicros:
		return &meta.TimestampType{Unit: micros}
	case deprecated.Uint8, deprecated.Uint16, deprecated.Uint32, deprecated.Uint64:
		return &meta.IntType{}
	}
	return nil
}

func refuse(err error) converter {
	return func(out *values, _ encoding.Values) {
		for i := range out.Len() {
			out.fail(i, err)
		}
	}
}

func convertBools(out *values, in encoding.Values) {
	bits := in.Boolean()
	for i := range out.Bools {
		out.Bools[i] = bits[i/8]>>(i%8)&1 != 0
	}
}

func readInts(out []int64, in encoding.Values) {
	if in.Kind() == encoding.Int64 {
		copy(out, in.Int64()[:len(out)])
		return
	}
	for i, x := range in.Int32()[:len(out)] {
		out[i] = int64(x)
	}
}

var errOutOfRange = errors.New("the time is out of range")

func scaled(factor int64) converter {
	return func(out *values, in encoding.Values) {
		if readInts(out.Ints, in); factor == 1 {
			return
		}
		limit := math.MaxInt64 / factor
		for i, x := range out.Ints {
			if out.Ints[i] = x * factor; x > limit || x < -limit {
				out.fail(i, errOutOfRange)
			}
		}
	}
}

func inUnit(unit meta.TimeUnit) converter {
	switch unit.Value.(type) {
	case *meta.MilliSeconds:
		return scaled(1000)
	case *meta.MicroSeconds:
		return scaled(1)
	}
	return func(out *values, in encoding.Values) {
		for i, nanos := range in.Int64()[:len(out.Ints)] {
			out.Ints[i] = nanos/1000 + nanos%1000>>63 // rounds down before 1970 too
		}
	}
}

func convertUnsigned(out *values, in encoding.Values) {
	readInts(out.Ints, in)
	for i, x := range out.Ints {
		if in.Kind() == encoding.Int32 {
			out.Ints[i] = int64(uint32(x))
		} else if x < 0 {
			out.fail(i, fmt.Errorf("%d is too large for a 64-bit integer; declare the column as decimal(20,0) or string", uint64(x)))
		}
	}
}

// convertWideUnsigned is for unsigned 64-bit integers that are declared as some other type.
func convertWideUnsigned(out *values, in encoding.Values) {
	for i, x := range in.Int64()[:len(out.Decimals)] {
		out.Decimals[i] = batch.Int128{Lo: uint64(x)}
	}
}

// convertInt96 reads nanoseconds within a day, and then that day's Julian number.
func convertInt96(out *values, in encoding.Values) {
	const julianEpoch = 2440588
	for i, x := range in.Int96()[:len(out.Ints)] {
		days := int64(int32(x[2])) - julianEpoch
		if out.Ints[i] = days*batch.Day + int64(uint64(x[1])<<32|uint64(x[0]))/1000; max(days, -days) >= math.MaxInt64/batch.Day {
			out.fail(i, errOutOfRange)
		}
	}
}

func convertFloats(out *values, in encoding.Values) {
	if in.Kind() == encoding.Double {
		copy(out.Floats, in.Double()[:len(out.Floats)])
		return
	}
	for i, x := range in.Float()[:len(out.Floats)] {
		out.Floats[i] = float64(x)
	}
}

func convertHalves(out *values, in encoding.Values) {
	data, _ := in.FixedLenByteArray()
	for i := range out.Floats {
		bits := binary.LittleEndian.Uint16(data[2*i:])
		exponent, fraction := int(bits>>10&31), float64(bits&1023)
		x := math.Ldexp(1024+fraction, exponent-25)
		switch {
		case exponent == 0:
			x = math.Ldexp(fraction, -24)
		case exponent == 31 && fraction == 0:
			x = math.Inf(1)
		case exponent == 31:
			x = math.NaN()
		}
		out.Floats[i] = math.Copysign(x, float64(int16(bits)))
	}
}

// byteArrays returns some values' bytes, and a function that finds one value among them.
func byteArrays(in encoding.Values) (data []byte, bounds func(i int) (start, end int)) {
	if in.Kind() == encoding.FixedLenByteArray {
		data, size := in.FixedLenByteArray()
		return data, func(i int) (int, int) { return i * size, (i + 1) * size }
	}
	data, offsets := in.ByteArray()
	return data, func(i int) (int, int) { return int(offsets[i]), int(offsets[i+1]) }
}

func convertBytes(out *values, in encoding.Values) {
	data, bounds := byteArrays(in)
	block := string(data)
	for i := range out.Strings {
		start, end := bounds(i)
		out.Strings[i] = block[start:end]
	}
}

func convertStrings(out *values, in encoding.Values) {
	convertBytes(out, in)
	for i, s := range out.Strings {
		if !utf8.ValidString(s) {
			out.fail(i, fmt.Errorf("%s is not valid UTF-8", cell.Quote([]byte(s))))
		}
	}
}

func convertUUIDs(out *values, in encoding.Values) {
	convertBytes(out, in)
	for i, s := range out.Strings {
		out.Strings[i] = fmt.Sprintf("%x-%x-%x-%x-%x", s[:4], s[4:6], s[6:8], s[8:10], s[10:])
	}
}

// convertIntervals reads months, days and milliseconds.
func convertIntervals(out *values, in encoding.Values) {
	data, _ := in.FixedLenByteArray()
	for i := range out.Ints {
		part := func(n int) int64 { return int64(int32(binary.LittleEndian.Uint32(data[12*i+4*n:]))) }
		if out.Ints[i] = part(1)*batch.Day + part(2)*1000; part(0) != 0 {
			out.fail(i, errors.New("an interval of months has no fixed length"))
		} else if max(part(1), -part(1)) >= math.MaxInt64/batch.Day/2 {
			out.fail(i, errOutOfRange)
		}
	}
}

func convertDecimals(out *values, in encoding.Values) {
	if in.Kind() == encoding.Int32 || in.Kind() == encoding.Int64 {
		narrow := make([]int64, len(out.Decimals))
		readInts(narrow, in)
		for i, x := range narrow {
			out.Decimals[i] = batch.Int128Of(x)
		}
		return
	}
	data, bounds := byteArrays(in)
	for i := range out.Decimals {
		start, end := bounds(i)
		var fits bool
		if out.Decimals[i], fits = bigEndian(data[start:end]); !fits {
			out.fail(i, fmt.Errorf("the decimal has more than %d digits", batch.MaxDigits))
		}
	}
}

// bigEndian reads an integer in two's complement.
func bigEndian(data []byte) (x batch.Int128, fits bool) {
	if len(data) > 0 && data[0] >= 0x80 {
		x = batch.Int128Of(-1)
	}
	for _, c := range data {
		if x.Hi<<8>>8 != x.Hi {
			return x, false
		}
		x = batch.Int128{Hi: x.Hi<<8 | int64(x.Lo>>56), Lo: x.Lo<<8 | uint64(c)}
	}
	return x, x.Fits()
}
