package expr

import (
	"math"
	"slices"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
)

// ranking plans an aggregate that picks its result from a group's n values, of which nth gives each in rising order.
func ranking[T int64 | float64](s storage[T], pick func(n int, nth func(int) T) T) summaryPlan {
	return summaryPlan{result: s.Type, state: takes(batch.ListOf(s.Type)), keepsValues: true, start: func() summary {
		return &ranked[T]{storage: s, pick: pick}
	}}
}

func medianOf[T int64 | float64](s storage[T], between func(low, high T) T) overload {
	return planned(takes(s.Type), ranking(s, func(n int, nth func(int) T) T {
		low, high := nth((n-1)/2), nth(n/2)
		if low == high {
			return low
		}
		return between(low, high)
	}))
}

func percentileOf[T int64 | float64](s storage[T], pick func(q float64, n int, nth func(int) T) T) overload {
	return overload{params: takes(s.Type, floats.Type), result: s.Type, summarize: func(at site, args []*Expr) summaryPlan {
		q, known := constantOf[float64](args[1])
		plan := ranking(s, func(n int, nth func(int) T) T { return pick(q, n, nth) })
		if !known || checkShare("q", q) != nil {
			plan.fault = diag.Errorf(args[1].pos, "the share of %s must be a constant from 0 to 1, such as 0.95", at.name)
		}
		return plan
	}}
}

func discrete[T int64 | float64](q float64, n int, nth func(int) T) T {
	return nth(max(int(math.Ceil(q*float64(n)))-1, 0))
}

func continuous[T int64 | float64](between func(low, high T, part float64) T) func(float64, int, func(int) T) T {
	return func(q float64, n int, nth func(int) T) T {
		whole, part := math.Modf(q * float64(n-1))
		low := nth(int(whole))
		if part == 0 || low == nth(int(whole)+1) {
			return low
		}
		return between(low, nth(int(whole)+1), part)
	}
}

func partwayFloat(low, high, part float64) float64 {
	if gap := high - low; !math.IsInf(gap, 0) {
		return low + part*gap
	}
	return (1-part)*low + part*high
}

// partwayInt counts the gap without a sign, so that it fits whatever the two are.
func partwayInt(low, high int64, part float64) int64 {
	return low + int64(uint64(math.Round(part*float64(uint64(high-low)))))
}

func midFloat(low, high float64) float64 { return low/2 + high/2 }

func midInt(low, high int64) int64 { return low&high + (low^high)>>1 }

// A pile is one group's values, of which the first few are in order.
type pile[T int64 | float64] struct {
	values []T
	sorted int
}

// sort puts the values in order, NaNs first. A running median adds few between calls, and those are inserted.
func (p *pile[T]) sort() {
	const mostInserted = 16
	if len(p.values)-p.sorted > mostInserted {
		slices.Sort(p.values)
		p.sorted = len(p.values)
	}
	for ; p.sorted < len(p.values); p.sorted++ {
		x := p.values[p.sorted]
		at, _ := slices.BinarySearch(p.values[:p.sorted], x)
		copy(p.values[at+1:p.sorted+1], p.values[at:])
		p.values[at] = x
	}
}

type ranked[T int64 | float64] struct {
	cells[pile[T]]
	storage storage[T]
	pick    func(n int, nth func(int) T) T
	values  int64
}

func (m *ranked[T]) add(args []*batch.Vector, rows, groups []int32) error {
	x := m.storage.of(args[0])
	for i, row := range rows {
		p := &m.of[groups[i]]
		p.values = append(p.values, x[row])
	}
	m.values += int64(len(rows))
	return nil
}

func (m *ranked[T]) State(groups []int32, dst []*batch.Vector) {
	for _, group := range groups {
		list := batch.NewVector(m.storage.Type)
		list.Resize(len(m.of[group].values))
		copy(m.storage.of(list), m.of[group].values)
		appendList(dst[0], list)
	}
}

func (m *ranked[T]) Merge(groups []int32, state []*batch.Vector) error {
	for i, group := range groups {
		if n := state[0].ListLen(i); n > 0 {
			m.of[group].values = append(m.of[group].values, m.storage.of(state[0].Lists[i])...)
			m.values += int64(n)
		}
	}
	return nil
}

func (m *ranked[T]) Result(groups []int32, dst *batch.Vector) error {
	var values []T
	var first int
	nth := func(i int) T { return values[(first+i)%len(values)] }
	appendEach(dst, m.storage, m.of, groups, func(p *pile[T]) (T, bool) {
		n := len(p.values)
		if n == 0 {
			return 0, false
		}
		p.sort()
		nans := 0 // they sorted first, and count as last
		for nans < n && isNaN(p.values[nans]) {
			nans++
		}
		values, first = p.values, nans
		return m.pick(n, nth), true
	})
	return nil
}

func (m *ranked[T]) Reset() {
	clear(m.of)
	m.of, m.values = m.of[:0], 0
}

func (m *ranked[T]) Bytes() int64 { return m.cells.Bytes() + 8*m.values }
