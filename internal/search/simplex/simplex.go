// Package simplex solves the small, dense linear programs of column generation.
//
// A [Program] mixes non-negative columns at the least cost. Its rows are elastic:
// each may be missed at a price, so every basis stays feasible as rows, columns and
// prices change, and each solve continues from the last. The basis is never
// refactorized. Keep programs short-lived, and treat their answers as advice.
package simplex

import (
	"math"
	"slices"
)

const (
	smallestPivot = 1e-8
	// looseness is how far the ratio test may overshoot to find a larger pivot.
	// Right-hand sides are perturbed on the same scale, against cycling.
	looseness = 1e-10
)

// A Program is a linear program and its current basis. Row 0 is rigid: it makes
// the columns' coefficients there, weighted by their values, sum to 1.
type Program struct {
	Work int64 // multiplications so far, roughly

	columns   []column
	rows      []row
	basis     []variable  // by row
	inverse   [][]float64 // of the basis
	values    []float64   // of the basic variables
	duals     []float64   // the negated prices
	direction []float64
}

type column struct {
	cost           float64
	entries        []float64
	basic, retired bool
}

// A row pays high for each unit above its right-hand side and earns low for each
// unit below, which holds its price between the two.
type row struct{ low, high float64 }

// A variable is a column's index or, when negative, a row's shortfall or overshoot.
type variable int

func shortfall(row int) variable { return variable(-1 - 2*row) }
func overshoot(row int) variable { return variable(-2 - 2*row) }

// slack returns the row of a negative variable, and its coefficient there.
func (v variable) slack() (row int, sign float64) {
	n := int(-1 - v)
	return n / 2, float64(1 - 2*(n%2))
}

// Reset leaves row 0, and column 0 with the given cost and a value of 1.
func (p *Program) Reset(cost float64) {
	p.columns, p.rows = p.columns[:0], append(p.rows[:0], row{math.Inf(-1), math.Inf(1)})
	p.AddColumn(cost, []float64{1})
	p.columns[0].basic = true
	p.basis, p.values = append(p.basis[:0], 0), append(p.values[:0], 1)
	p.inverse = extend(p.inverse[:0])
	p.inverse[0] = append(p.inverse[0][:0], 1)
}

// extend lengthens a list by one element, keeping whatever buffers an earlier use left there.
func extend[T any](list []T) []T {
	return slices.Grow(list, 1)[:len(list)+1]
}

// AddColumn adds a column with the given entry in each row, at a value of 0.
func (p *Program) AddColumn(cost float64, entries []float64) {
	p.columns = extend(p.columns)
	c := &p.columns[len(p.columns)-1]
	*c = column{cost: cost, entries: append(c.entries[:0], entries...)}
}

// AddRow adds a row with the given entry in each column. Its price is 0 until [Program.Confine].
func (p *Program) AddRow(entries []float64, rightHandSide float64) {
	n := len(p.rows)
	for j := range p.columns {
		p.columns[j].entries = append(p.columns[j].entries, entries[j])
	}
	p.inverse = extend(p.inverse)
	added := slices.Grow(p.inverse[n][:0], n+1)[:n+1]
	clear(added)
	excess := -rightHandSide - looseness*float64(1+n*37%64)
	for i, v := range p.basis {
		if v >= 0 && entries[v] != 0 {
			excess += entries[v] * p.values[i]
			addScaled(added, p.inverse[i], entries[v])
		}
		p.inverse[i] = append(p.inverse[i], 0)
	}
	added[n] = -1
	slack := overshoot(n)
	if excess <= 0 {
		slack = shortfall(n)
		scale(added, -1)
	}
	p.inverse[n], p.rows = added, append(p.rows, row{})
	p.basis, p.values = append(p.basis, slack), append(p.values, math.Abs(excess))
}

// Confine holds a row's price between low and high. High may be +Inf for a row that is met.
func (p *Program) Confine(i int, low, high float64) { p.rows[i] = row{low, high} }

// AddCost changes a column's cost.
func (p *Program) AddCost(column int, change float64) { p.columns[column].cost += change }

// Price returns what one more unit in a row would cost, as of the last solve.
func (p *Program) Price(row int) float64 { return -p.duals[row] }

// Basic yields each basic column and its value.
func (p *Program) Basic(yield func(column int, value float64) bool) {
	for i, v := range p.basis {
		if v >= 0 && !yield(int(v), p.values[i]) {
			return
		}
	}
}

// Strain sums the amounts by which rows are missed at a price other than 0.
// When it is 0, the confinement of prices did not affect the solution.
func (p *Program) Strain() (total float64) {
	for i, v := range p.basis {
		if v < 0 && p.cost(v) != 0 {
			total += p.values[i]
		}
	}
	return total
}

// Retire stops a column from entering the basis if its reduced cost is above threshold.
func (p *Program) Retire(column int, threshold float64) {
	if c := &p.columns[column]; !c.basic && !c.retired {
		c.retired = c.cost-dot(c.entries, p.duals) > threshold
	}
}

// Solve pivots until no reduced cost is below -tolerance, and returns the cost.
// It gives up early if it stalls.
func (p *Program) Solve(tolerance float64) (cost float64) {
	n := len(p.rows)
	p.duals, p.direction = slices.Grow(p.duals[:0], n)[:n], slices.Grow(p.direction[:0], n)[:n]
	clear(p.duals)
	for i, v := range p.basis {
		if c := p.cost(v); c != 0 {
			addScaled(p.duals, p.inverse[i], c)
		}
	}
	for range 50 + 20*n {
		p.Work += int64(n * (2*n + len(p.columns)/2))
		v, reducedCost := p.entering(tolerance)
		if reducedCost >= -tolerance || !p.enter(v, reducedCost) {
			break
		}
	}
	for i, v := range p.basis {
		cost += p.values[i] * p.cost(v)
	}
	return cost
}

func (p *Program) cost(v variable) float64 {
	if v >= 0 {
		return p.columns[v].cost
	}
	i, sign := v.slack()
	if sign > 0 {
		return -p.rows[i].low
	}
	return p.rows[i].high
}

// entering picks the variable of least reduced cost. Slacks go first, as they are cheap to check.
func (p *Program) entering(tolerance float64) (best variable, least float64) {
	for i, r := range p.rows {
		if c := -r.low - p.duals[i]; c < least {
			best, least = shortfall(i), c
		}
		if c := r.high + p.duals[i]; c < least {
			best, least = overshoot(i), c
		}
	}
	if least < -tolerance {
		return best, least
	}
	for j := range p.columns {
		if c := &p.columns[j]; !c.basic && !c.retired {
			if reduced := c.cost - dot(c.entries, p.duals); reduced < least {
				best, least = variable(j), reduced
			}
		}
	}
	return best, least
}

// enter brings a variable into the basis, and reports whether there was a sound pivot.
func (p *Program) enter(v variable, reducedCost float64) bool {
	if v >= 0 {
		for i, inverseRow := range p.inverse {
			p.direction[i] = dot(p.columns[v].entries, inverseRow)
		}
	} else {
		j, sign := v.slack()
		for i, inverseRow := range p.inverse {
			p.direction[i] = sign * inverseRow[j]
		}
	}
	out := p.leaving()
	if out < 0 {
		return false
	}
	p.pivot(out)
	addScaled(p.duals, p.inverse[out], reducedCost)
	if old := p.basis[out]; old >= 0 {
		p.columns[old].basic = false
	}
	if p.basis[out] = v; v >= 0 {
		p.columns[v].basic = true
	}
	return true
}

// leaving is Harris's ratio test: of the rows that block nearly first, it takes the largest pivot.
func (p *Program) leaving() int {
	reach := math.Inf(1)
	for i, d := range p.direction {
		if d > smallestPivot && p.values[i]+looseness < reach*d {
			reach = (p.values[i] + looseness) / d
		}
	}
	out, largest := -1, smallestPivot
	for i, d := range p.direction {
		if d > largest && p.values[i] <= reach*d {
			out, largest = i, d
		}
	}
	return out
}

func (p *Program) pivot(out int) {
	step := p.values[out] / p.direction[out]
	scale(p.inverse[out], 1/p.direction[out])
	for i, d := range p.direction {
		if i != out && math.Abs(d) > 1e-14 {
			addScaled(p.inverse[i], p.inverse[out], -d)
			p.values[i] = max(0, p.values[i]-step*d)
		}
	}
	p.values[out] = step
}

func dot(a, b []float64) (sum float64) {
	b = b[:len(a)]
	for i, x := range a {
		sum += x * b[i]
	}
	return sum
}

func addScaled(to, from []float64, factor float64) {
	to = to[:len(from)]
	for i, x := range from {
		to[i] += factor * x
	}
}

func scale(values []float64, factor float64) {
	for i := range values {
		values[i] *= factor
	}
}
