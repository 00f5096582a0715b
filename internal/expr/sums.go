package expr

import (
	"math"
	"math/bits"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
)

func counting(params ...batch.Type) overload {
	return planned(params, summaryPlan{result: integers.Type, state: takes(integers.Type), start: func() summary { return &counter{} }})
}

type counter struct{ cells[int64] }

func (c *counter) add(_ []*batch.Vector, _, groups []int32) error {
	counts := c.of
	for _, group := range groups {
		counts[group]++
	}
	return nil
}

func (c *counter) State(groups []int32, dst []*batch.Vector) { _ = c.Result(groups, dst[0]) }

func (c *counter) Merge(groups []int32, state []*batch.Vector) error {
	for i, group := range groups {
		c.of[group] += state[0].Ints[i]
	}
	return nil
}

func (c *counter) Result(groups []int32, dst *batch.Vector) error {
	appendEach(dst, integers, c.of, groups, func(n *int64) (int64, bool) { return *n, true })
	return nil
}

// A total is a sum, and how many values went into it. A partial result carries the
// count only for a mean: for a sum, a NULL says all there is to say about it.
type total[T any] struct {
	sum   T
	count int64
}

type totals[T any] struct {
	cells[total[T]]
	storage storage[T]
	mean    bool
}

func totalState(sum batch.Type, mean bool) []batch.Type {
	if mean {
		return takes(sum, integers.Type)
	}
	return takes(sum)
}

func (t *totals[T]) State(groups []int32, dst []*batch.Vector) {
	appendEach(dst[0], t.storage, t.of, groups, func(c *total[T]) (T, bool) { return c.sum, c.count > 0 })
	if t.mean {
		appendEach(dst[1], integers, t.of, groups, func(c *total[T]) (int64, bool) { return c.count, true })
	}
}

// countIn returns the count to take from row i of some partial results.
func (t *totals[T]) countIn(state []*batch.Vector, i int) int64 {
	if t.mean {
		return state[1].Ints[i]
	}
	return int64(bit(!state[0].IsNull(i)))
}

func floatSumOf(mean bool) overload {
	return planned(takes(floats.Type), summaryPlan{result: floats.Type, state: totalState(floats.Type, mean), start: func() summary {
		return &floatSums{totals[float64]{storage: floats, mean: mean}}
	}})
}

type floatSums struct{ totals[float64] }

func (s *floatSums) add(args []*batch.Vector, rows, groups []int32) error {
	cells, x, groups := s.of, args[0].Floats, groups[:len(rows)]
	for i, row := range rows {
		c := &cells[groups[i]]
		c.sum += x[row]
		c.count++
	}
	return nil
}

func (s *floatSums) Merge(groups []int32, state []*batch.Vector) error {
	for i, group := range groups {
		if count := s.countIn(state, i); count > 0 {
			s.of[group].sum += state[0].Floats[i]
			s.of[group].count += count
		}
	}
	return nil
}

func (s *floatSums) Result(groups []int32, dst *batch.Vector) error {
	appendEach(dst, floats, s.of, groups, func(c *total[float64]) (float64, bool) {
		if s.mean {
			return c.sum / float64(c.count), c.count > 0
		}
		return c.sum, c.count > 0
	})
	return nil
}

func exactSumOf(t batch.Type) overload {
	return overload{params: takes(t), result: t, summarize: func(at site, args []*Expr) summaryPlan {
		return exactPlan(at, args[0].typ, args[0].typ, false)
	}}
}

func exactMeanOf(t, result batch.Type) overload {
	return overload{params: takes(t), result: result, summarize: func(at site, args []*Expr) summaryPlan {
		return exactPlan(at, args[0].typ, result, true)
	}}
}

func exactPlan(at site, input, result batch.Type, mean bool) summaryPlan {
	return summaryPlan{result: result, state: totalState(batch.DecimalOf(input.Scale), mean), start: func() summary {
		return &exactSums{totals: totals[batch.Int128]{storage: decimals, mean: mean}, at: at, input: input}
	}}
}

// exactSums adds in 128 bits, which no number of integers can overflow, so that
// their order does not decide whether there is an error.
type exactSums struct {
	totals[batch.Int128]
	at    site
	input batch.Type
}

func (s *exactSums) add(args []*batch.Vector, rows, groups []int32) error {
	cells, groups := s.of, groups[:len(rows)]
	if s.input.Kind == batch.Decimal {
		for i, row := range rows {
			if err := s.addTo(&cells[groups[i]], args[0].Decimals[row], 1); err != nil {
				return err
			}
		}
		return nil
	}
	x := args[0].Ints
	for i, row := range rows {
		c := &cells[groups[i]]
		low, carry := bits.Add64(c.sum.Lo, uint64(x[row]), 0)
		c.sum.Lo, c.sum.Hi = low, c.sum.Hi+x[row]>>63+int64(carry)
		c.count++
	}
	return nil
}

func (s *exactSums) addTo(c *total[batch.Int128], x batch.Int128, count int64) error {
	sum, ok := c.sum.Add(x)
	if !ok {
		return s.overflow(c.sum)
	}
	c.sum, c.count = sum, c.count+count
	return nil
}

func (s *exactSums) overflow(sum batch.Int128) error {
	return diag.Errorf(s.at.pos, "cannot compute %s: the total reaches %s and overflows %s; CAST the values to float",
		s.at.name, batch.AppendDecimal(nil, sum, s.input.Scale), s.input)
}

func (s *exactSums) Merge(groups []int32, state []*batch.Vector) error {
	for i, group := range groups {
		if count := s.countIn(state, i); count > 0 {
			if err := s.addTo(&s.of[group], state[0].Decimals[i], count); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *exactSums) Result(groups []int32, dst *batch.Vector) (err error) {
	switch {
	case s.mean && s.input.Kind == batch.Interval:
		appendEach(dst, intervals, s.of, groups, meanInterval)
	case s.mean:
		appendEach(dst, floats, s.of, groups, func(c *total[batch.Int128]) (float64, bool) {
			return decimalToFloat(c.sum, 0) / (float64(c.count) * math.Pow10(s.input.Scale)), c.count > 0
		})
	case s.input.Kind == batch.Decimal:
		appendEach(dst, decimals, s.of, groups, func(c *total[batch.Int128]) (batch.Int128, bool) {
			if !c.sum.Fits() {
				err = s.overflow(c.sum)
			}
			return c.sum, c.count > 0
		})
	default:
		appendEach(dst, integers, s.of, groups, func(c *total[batch.Int128]) (int64, bool) {
			sum, fits := c.sum.Int64()
			if !fits {
				err = s.overflow(c.sum)
			}
			return sum, c.count > 0
		})
	}
	return err
}

func meanInterval(c *total[batch.Int128]) (int64, bool) {
	if c.count == 0 {
		return 0, false
	}
	size, _ := absDecimal(c.sum).Add(batch.Int128Of(c.count / 2))
	mean, _ := bits.Div64(uint64(size.Hi), size.Lo, uint64(c.count))
	return int64(negateIf(c.sum.Hi < 0, batch.Int128{Lo: mean}).Lo), true
}
