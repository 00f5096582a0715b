package conform

import (
	"math"
	"slices"
)

// An equation bounds the cost of finishing an alignment by the marking equation: the cheapest numbers of moves, in
// any order and in fractions, that use up the events left and turn a marking into the final one. It sees what piled
// up tokens will cost, which matters in unsound nets.
//
// That is a linear program with a row for each place and label. States differ only in its right-hand side, so the
// dual simplex method goes on from the last state's basis. Every basis on the way gives a true bound.
type equation struct {
	*model
	// Columns are moves on the model, moves on both, and moves on the log. After them comes the inverse of the basis.
	columns int
	rows    [][]float64
	reduced []float64 // each column's reduced cost, and after them each row's price, negated
	basic   []int     // each row's column, or -1 for a slack that has to be 0
	// wanted is the right-hand side, and values what it makes of the basic columns.
	wanted, values []float64
	nonzero        []int
	pivots         int
}

const (
	// Beyond these, the tableau would be too slow or too inexact.
	maxTableau, maxWeight, maxTokens = 1 << 20, 64, 1 << 16
	// A tableau is rebuilt after so many pivots, before rounding errors add up.
	freshPivots = 2000
	tolerance   = 1e-6
)

// newEquation returns nil for a net that does not suit one.
func newEquation(m *model) *equation {
	height, columns := len(m.Places)+len(m.names), 2*len(m.Transitions)+len(m.names)
	if height*(columns+height) > maxTableau || slices.ContainsFunc(slices.Concat(m.initial, m.final), func(n int64) bool { return n > maxTokens }) {
		return nil
	}
	for _, t := range m.Transitions {
		for _, a := range slices.Concat(t.In, t.Out) {
			if a.Weight > maxWeight {
				return nil
			}
		}
	}
	e := &equation{
		model: m, columns: columns, reduced: make([]float64, columns+height),
		basic: make([]int, height), wanted: make([]float64, height), values: make([]float64, height),
	}
	for range height {
		e.rows = append(e.rows, make([]float64, columns+height))
	}
	return e
}

func (e *equation) reset() {
	e.pivots = 0
	clear(e.reduced)
	clear(e.wanted)
	clear(e.values)
	for i, row := range e.rows {
		clear(row)
		row[e.columns+i], e.basic[i] = 1, -1
	}
	for t, l := range e.labels {
		columns := []int{t}
		if l != silent {
			columns = append(columns, len(e.labels)+t)
			e.reduced[t], e.rows[len(e.Places)+int(l)][columns[1]] = 1, 1
		}
		for _, column := range columns {
			for _, a := range e.Transitions[t].In {
				e.rows[a.Place][column] -= float64(a.Weight)
			}
			for _, a := range e.Transitions[t].Out {
				e.rows[a.Place][column] += float64(a.Weight)
			}
		}
	}
	for l := range e.names {
		column := 2*len(e.labels) + l
		e.reduced[column], e.rows[len(e.Places)+l][column] = 1, 1
	}
}

// bound returns the least cost from a marking, given how many events of each label are left, and how many pivots
// that took. It is +Inf if no moves add up.
func (e *equation) bound(k tokens, left func(label) int) (cost float64, pivots int) {
	if e.pivots > freshPivots {
		e.reset()
	}
	for p, n := range k {
		e.want(p, float64(e.final[p]-n))
	}
	for l := range e.names {
		e.want(len(k)+l, float64(left(label(l))))
	}
	for ; pivots < 4*len(e.rows); pivots++ { // the limit ends a cycle
		row := e.leaving()
		if row < 0 {
			break
		}
		column := e.entering(row)
		if column < 0 {
			return math.Inf(1), pivots
		}
		e.pivot(row, column)
	}
	for i, n := range e.wanted {
		cost -= e.reduced[e.columns+i] * n
	}
	return cost, pivots
}

// extra is at least how much a move adds to the cost so far and the last bound together.
func (e *equation) extra(m move, next label) float64 {
	switch {
	case m.transition < 0:
		return e.reduced[2*len(e.labels)+int(next)]
	case m.event:
		return e.reduced[len(e.labels)+int(m.transition)]
	}
	return e.reduced[m.transition]
}

func (e *equation) want(i int, n float64) {
	if change := n - e.wanted[i]; change != 0 {
		e.wanted[i] = n
		for r, row := range e.rows {
			e.values[r] += change * row[e.columns+i]
		}
	}
}

// leaving returns the row whose value is furthest from what it may be, or -1.
func (e *equation) leaving() int {
	row, worst := -1, 100*tolerance
	for i, v := range e.values {
		if e.basic[i] < 0 {
			v = -math.Abs(v)
		}
		if -v > worst {
			row, worst = i, -v
		}
	}
	return row
}

// entering returns the column that mends a row and keeps every reduced cost from falling below 0, or -1.
func (e *equation) entering(row int) int {
	column, least, largest, sign := -1, math.Inf(1), 0.0, math.Copysign(1, e.values[row])
	for j, entry := range e.rows[row][:e.columns] {
		if entry *= sign; entry > tolerance {
			if ratio := e.reduced[j] / entry; ratio < least-1e-9 || ratio < least+1e-9 && entry > largest {
				column, least, largest = j, ratio, entry
			}
		}
	}
	return column
}

func (e *equation) pivot(row, column int) {
	from, scale := e.rows[row], 1/e.rows[row][column]
	e.nonzero = e.nonzero[:0]
	for j, entry := range from {
		if math.Abs(entry) > 1e-11 {
			from[j], e.nonzero = entry*scale, append(e.nonzero, j)
		} else {
			from[j] = 0
		}
	}
	e.values[row] *= scale
	eliminate := func(to []float64) (factor float64) {
		if factor = to[column]; factor != 0 {
			for _, j := range e.nonzero {
				to[j] -= factor * from[j]
			}
			to[column] = 0
		}
		return factor
	}
	for i, to := range e.rows {
		if i != row {
			e.values[i] -= eliminate(to) * e.values[row]
		}
	}
	eliminate(e.reduced)
	e.basic[row], e.pivots = column, e.pivots+1
}

// roundUp returns the least whole cost that a bound allows, despite its rounding errors.
func roundUp(bound float64) int32 { return int32(min(math.Ceil(bound-1e-3), math.MaxInt32/2)) }
