package join

import (
	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/expr"
	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/syntax"
)

// A band says that a right column minus a left one lies in [least, most]. Both are
// times, or both integers. An open end is Dawn or End.
type band struct {
	columns     [2]int // in each input
	least, most int64
}

func (b band) closed() bool { return b.least != operator.Dawn && b.most != operator.End }

// reach returns the values on the other side that can match t on the given side.
func (b band) reach(side int, t int64) (from, to int64) {
	from, to = operator.Dawn, operator.End
	if side == Left {
		if b.least != operator.Dawn {
			from = operator.Shift(t, b.least)
		}
		if b.most != operator.End {
			to = operator.Shift(t, b.most)
		}
		return from, to
	}
	return operator.Shift(t, -b.most), operator.Shift(t, -b.least) // only closed bands are probed from the right
}

// bandOf reads a condition such as r.time <= l.time + INTERVAL '1' MINUTE, or
// abs(r.ms - l.ms) < 5, as a band that says exactly the same.
func bandOf(condition *syntax.Expr, pair batch.Schema, leftWidth int) (band, bool) {
	if condition.Op != syntax.Binary || len(condition.Args) != 2 {
		return band{}, false
	}
	a, comparison := condition.Args[0], condition.Text
	absolute := a.Op == syntax.Call && a.Text == "abs" && len(a.Args) == 1 && (comparison == "<" || comparison == "<=")
	if absolute {
		a = a.Args[0]
	}
	s := sum{pair: pair, leftWidth: leftWidth}
	if !s.add(a, 1) {
		return band{}, false
	}
	inner := s
	if !s.add(condition.Args[1], -1) || s.signs[Right] == 0 || s.signs[Left] != -s.signs[Right] ||
		absolute && (inner.constant != 0 || inner.signs != s.signs) {
		return band{}, false
	}
	// Now the condition is: sign·(right − left) + constant, compared with zero.
	b := band{columns: s.columns, least: operator.Dawn, most: operator.End}
	switch limit := -s.constant; comparison {
	case "=":
		b.least, b.most = limit, limit
	case "<":
		b.most = limit - 1
	case "<=":
		b.most = limit
	case ">":
		b.least = limit + 1
	case ">=":
		b.least = limit
	default:
		return band{}, false
	}
	if absolute {
		b.least = -b.most
	}
	if s.signs[Right] < 0 {
		b.least, b.most = mirror(b.most), mirror(b.least)
	}
	return b, true
}

func mirror(bound int64) int64 {
	if bound == operator.Dawn || bound == operator.End {
		return ^bound
	}
	return -bound
}

// A sum gathers one column from each side, with its sign, and a constant.
type sum struct {
	pair      batch.Schema
	leftWidth int

	columns, signs [2]int
	constant       int64
	times, numbers bool
}

func (s *sum) add(e *syntax.Expr, sign int) bool {
	if e.Op == syntax.Binary && e.Text == "+" {
		return s.add(e.Args[0], sign) && s.add(e.Args[1], sign)
	}
	if e.Op == syntax.Binary && e.Text == "-" {
		return s.add(e.Args[0], sign) && s.add(e.Args[1], -sign)
	}
	bound, err := expr.Bind(e, s.pair)
	if err != nil {
		return false // months, which have no fixed length, cannot stand alone
	}
	kind := bound.Type().Kind
	s.numbers, s.times = s.numbers || kind == batch.Int, s.times || kind != batch.Int
	if column, ok := bound.Column(); ok {
		side := Left
		if column >= s.leftWidth {
			side, column = Right, column-s.leftWidth
		}
		fresh := s.signs[side] == 0
		s.columns[side], s.signs[side] = column, sign
		return fresh && (kind == batch.Int || bound.Type().Temporal()) && s.numbers != s.times
	}
	const largest = 1 << 56 // so that sums cannot overflow
	value, _ := bound.Constant()
	x, ok := value.(int64)
	s.constant += int64(sign) * x
	return ok && (kind == batch.Int || kind == batch.Interval) && s.numbers != s.times && max(x, -x, s.constant, -s.constant) < largest
}
