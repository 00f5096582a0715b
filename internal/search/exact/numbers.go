package exact

import (
	"math"
	"slices"

	"github.com/weir/weir/internal/search/model"
)

const (
	// none stands for an absent index.
	none = -1
	// unlimited stands for an absent limit. It is finite so that it can be averaged,
	// and far above anything that a valid problem can reach.
	unlimited = 1e200
)

func infinity() float64 { return math.Inf(1) }

// relaxed widens a limit a little past what the evaluator allows, so that summing
// in another order never rules out a feasible plan.
func relaxed(limit float64) float64 {
	return min(model.Allowance(limit)*(1+1e-11), unlimited)
}

// raise and lower are max and min without their costly care for NaN.
func raise(x *float64, to float64) {
	if to > *x {
		*x = to
	}
}

func lower(x *float64, to float64) {
	if to < *x {
		*x = to
	}
}

// A pick is a least cost and what achieves it.
type pick struct {
	cost  float64
	index int32
}

func fill[T any](values []T, value T) {
	for i := range values {
		values[i] = value
	}
}

func all[T any](values []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(values, func(value T) bool { return !holds(value) })
}

// A numbering gives consecutive numbers to the distinct values of each of a series
// of groups. Most groups have one value on each target, which needs no map.
type numbering[T comparable] struct {
	values     []T
	groupStart int32
	firstOn    []int32 // by target; below groupStart if the group has none there
	others     map[T]int32
}

func newNumbering[T comparable](targets int) *numbering[T] {
	n := &numbering[T]{firstOn: make([]int32, targets)}
	fill(n.firstOn, none)
	return n
}

func (n *numbering[T]) startGroup() {
	n.groupStart = int32(len(n.values))
	clear(n.others)
}

// reset forgets every value, and numbers from 0 again.
func (n *numbering[T]) reset() {
	n.values = n.values[:0]
	fill(n.firstOn, none)
	n.startGroup()
}

func (n *numbering[T]) number(value T, target int32) int32 {
	next, first := int32(len(n.values)), n.firstOn[target]
	switch {
	case first < n.groupStart:
		n.firstOn[target] = next
	case n.values[first] == value:
		return first
	case n.others == nil:
		n.others = map[T]int32{value: next}
	default:
		if known, ok := n.others[value]; ok {
			return known
		}
		n.others[value] = next
	}
	n.values = append(n.values, value)
	return next
}
