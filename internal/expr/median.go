package expr

import (
	"slices"

	"github.com/weir/weir/internal/batch"
)

func medianOf[T int64 | float64](s storage[T], between func(low, high T) T) overload {
	return planned(takes(s.Type), summaryPlan{result: s.Type, state: takes(batch.ListOf(s.Type)), keepsValues: true, start: func() summary {
		return &medians[T]{storage: s, between: between}
	}})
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

type medians[T int64 | float64] struct {
	cells[pile[T]]
	storage storage[T]
	between func(low, high T) T
	values  int64
}

func (m *medians[T]) add(args []*batch.Vector, rows, groups []int32) error {
	x := m.storage.of(args[0])
	for i, row := range rows {
		p := &m.of[groups[i]]
		p.values = append(p.values, x[row])
	}
	m.values += int64(len(rows))
	return nil
}

func (m *medians[T]) State(groups []int32, dst []*batch.Vector) {
	for _, group := range groups {
		list := batch.NewVector(m.storage.Type)
		list.Resize(len(m.of[group].values))
		copy(m.storage.of(list), m.of[group].values)
		appendList(dst[0], list)
	}
}

func (m *medians[T]) Merge(groups []int32, state []*batch.Vector) error {
	for i, group := range groups {
		if n := state[0].ListLen(i); n > 0 {
			m.of[group].values = append(m.of[group].values, m.storage.of(state[0].Lists[i])...)
			m.values += int64(n)
		}
	}
	return nil
}

func (m *medians[T]) Result(groups []int32, dst *batch.Vector) error {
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
		low, high := p.values[(nans+(n-1)/2)%n], p.values[(nans+n/2)%n]
		if low == high {
			return low, true
		}
		return m.between(low, high), true
	})
	return nil
}

func (m *medians[T]) Reset() {
	clear(m.of)
	m.of, m.values = m.of[:0], 0
}

func (m *medians[T]) Bytes() int64 { return m.cells.Bytes() + 8*m.values }
