package expr

import (
	"errors"

	"github.com/weir/weir/internal/batch"
)

// This file lifts plain Go functions on single values into kernels and overloads.

// A storage ties a SQL type to the Go type that holds its values.
type storage[T any] struct {
	batch.Type
	of func(*batch.Vector) []T
}

var (
	booleans  = storage[bool]{batch.Bool.Type(), func(v *batch.Vector) []bool { return v.Bools }}
	integers  = storage[int64]{batch.Int.Type(), func(v *batch.Vector) []int64 { return v.Ints }}
	floats    = storage[float64]{batch.Float.Type(), func(v *batch.Vector) []float64 { return v.Floats }}
	decimals  = storage[batch.Int128]{anyDecimal, func(v *batch.Vector) []batch.Int128 { return v.Decimals }}
	texts     = storage[string]{batch.String.Type(), func(v *batch.Vector) []string { return v.Strings }}
	lists     = storage[*batch.Vector]{anyList, func(v *batch.Vector) []*batch.Vector { return v.Lists }}
	blobs     = storage[string]{batch.Bytes.Type(), texts.of}
	times     = storage[int64]{batch.Time.Type(), integers.of}
	dates     = storage[int64]{batch.Date.Type(), integers.of}
	intervals = storage[int64]{batch.Interval.Type(), integers.of}
)

// strict is the overload that runs one kernel, and gives NULL for any NULL argument.
func strict(params []batch.Type, result batch.Type, canFail bool, compute kernel) overload {
	return overload{params: params, result: result, bind: func(at site, args []*Expr) (*Expr, error) {
		return at.call(result, canFail, compute, args...), nil
	}}
}

// custom is the overload that looks at its arguments to choose a type or a kernel.
func custom(params []batch.Type, result batch.Type, bind func(site, []*Expr) (*Expr, error)) overload {
	return overload{params: params, result: result, bind: bind}
}

// repeated lets the last parameter repeat.
func (o overload) repeated() overload {
	o.variadic = true
	return o
}

// identity is the overload that leaves values of type t as they are.
func identity(t batch.Type) overload {
	return custom(takes(t), t, func(_ site, args []*Expr) (*Expr, error) { return args[0], nil })
}

func each1[A, R any](a storage[A], r storage[R], f func(A) R) kernel {
	return func(out *batch.Vector, args []*batch.Vector, rows []int32) error {
		x, result := a.of(args[0]), r.of(out)
		for _, row := range rows {
			result[row] = f(x[row])
		}
		return nil
	}
}

func tryEach1[A, R any](a storage[A], r storage[R], f func(A) (R, error)) kernel {
	return func(out *batch.Vector, args []*batch.Vector, rows []int32) (err error) {
		x, result := a.of(args[0]), r.of(out)
		for _, row := range rows {
			if result[row], err = f(x[row]); err != nil {
				return &rowError{row, err}
			}
		}
		return nil
	}
}

func tryEach2[A, B, R any](a storage[A], b storage[B], r storage[R], f func(A, B) (R, error)) kernel {
	return func(out *batch.Vector, args []*batch.Vector, rows []int32) (err error) {
		x, y, result := a.of(args[0]), b.of(args[1]), r.of(out)
		for _, row := range rows {
			if result[row], err = f(x[row], y[row]); err != nil {
				return &rowError{row, err}
			}
		}
		return nil
	}
}

// tryEachRow is for functions of more arguments, which read them from the vectors.
func tryEachRow[R any](r storage[R], f func(args []*batch.Vector, row int32) (R, error)) kernel {
	return func(out *batch.Vector, args []*batch.Vector, rows []int32) (err error) {
		result := r.of(out)
		for _, row := range rows {
			if result[row], err = f(args, row); err != nil {
				return &rowError{row, err}
			}
		}
		return nil
	}
}

func unary[A, R any](a storage[A], r storage[R], f func(A) R) overload {
	return strict(takes(a.Type), r.Type, cannotFail, each1(a, r, f))
}

func tryUnary[A, R any](a storage[A], r storage[R], f func(A) (R, error)) overload {
	return strict(takes(a.Type), r.Type, mayFail, tryEach1(a, r, f))
}

func binary[A, B, R any](a storage[A], b storage[B], r storage[R], f func(A, B) R) overload {
	return strict(takes(a.Type, b.Type), r.Type, cannotFail, func(out *batch.Vector, args []*batch.Vector, rows []int32) error {
		x, y, result := a.of(args[0]), b.of(args[1]), r.of(out)
		for _, row := range rows {
			result[row] = f(x[row], y[row])
		}
		return nil
	})
}

func tryBinary[A, B, R any](a storage[A], b storage[B], r storage[R], f func(A, B) (R, error)) overload {
	return strict(takes(a.Type, b.Type), r.Type, mayFail, tryEach2(a, b, r, f))
}

// Limits on the strings that a function makes.
const (
	longestString = 16 << 20
	largestBlock  = 256 << 20 // all of one batch together
)

var (
	errLongString = errors.New("the result would be longer than 16 MiB")
	errLargeBlock = errors.New("the results for one batch of rows would take more than 256 MiB")
)

// A writer appends one row's result to dst.
type writer func(dst []byte, args []*batch.Vector, row int32) ([]byte, error)

// writeEach returns a maker of kernels that put a batch's new strings in one block.
func writeEach(write writer) func() kernel {
	return func() kernel {
		var buffer []byte
		var ends []int
		return func(out *batch.Vector, args []*batch.Vector, rows []int32) (err error) {
			buffer, ends = buffer[:0], ends[:0]
			for _, row := range rows {
				start := len(buffer)
				buffer, err = write(buffer, args, row)
				switch {
				case err != nil:
					return &rowError{row, err}
				case len(buffer)-start > longestString:
					return &rowError{row, errLongString}
				case len(buffer) > largestBlock:
					return &rowError{row, errLargeBlock}
				}
				ends = append(ends, len(buffer))
			}
			block, start := string(buffer), 0
			for i, row := range rows {
				out.Strings[row], start = block[start:ends[i]], ends[i]
			}
			return nil
		}
	}
}

// written is the overload that makes new strings. The limits on their size do not
// count as a way to fail, unless the function is one that multiplies its input.
func written(params []batch.Type, canFail bool, write writer) overload {
	return custom(params, texts.Type, func(at site, args []*Expr) (*Expr, error) {
		return at.callWithState(texts.Type, canFail, writeEach(write), args...), nil
	})
}
