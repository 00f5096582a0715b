package exact

import (
	"math"
	"slices"

	"github.com/weir/weir/internal/search/model"
)

// maxPrice keeps the product of a price and any excess finite.
const maxPrice = 1e150

// A ledger holds the price of every row. Rows are numbered in three runs:
//
//   - those of the [formulation];
//   - a copy row for each inlet: a reader uses the inlet exactly when its producer serves
//     it. These are equations, so their prices may be negative. The forest itself
//     enforces them for each producer's first edge;
//   - a path row for each path that the node prices, or that has been found too slow since.
//
// A row's excess is its sum less its base, and a price is a cost for each unit of excess.
type ledger struct {
	*scope
	price    []float64
	strides  []float64 // see [climb]; 0 where none is known
	priced   []int32   // includes every row whose price is not 0
	isPriced []bool
	bases    []float64 // of the formulation's rows, for the current node

	copyRows, pathRows int32 // where those runs begin
	paths              []*path
	pathIndex          map[uint64]int32 // by hash
}

// A path is a row that holds a sum of latencies and delays under a deadline,
// or else under the latency ceiling.
type path struct {
	steps    []int32 // indices into a [usage]
	deadline float64
	hash     uint64
}

func newLedger(s *scope) *ledger {
	n := len(s.rows) + len(s.inlets)
	return &ledger{
		scope:     s,
		price:     make([]float64, n, n+32),
		strides:   make([]float64, n, n+32),
		isPriced:  make([]bool, n, n+32),
		bases:     make([]float64, len(s.rows)),
		pathIndex: map[uint64]int32{},
		copyRows:  int32(len(s.rows)),
		pathRows:  int32(n),
	}
}

func (l *ledger) isCopy(row int32) bool { return row >= l.copyRows && row < l.pathRows }

// set changes a price. A bound holds only for prices that are finite and of the right
// sign, so any other becomes 0 here, whatever went wrong in the method that proposed it.
func (l *ledger) set(row int32, value float64) {
	if sane := math.Abs(value) < maxPrice; !sane || value < 0 && !l.isCopy(row) {
		value = 0
	}
	l.price[row] = value
	if !l.isPriced[row] {
		l.isPriced[row], l.priced = true, append(l.priced, row)
	}
}

// adopt takes the prices and bases of the current node.
func (l *ledger) adopt() {
	for _, row := range l.priced {
		l.price[row], l.strides[row], l.isPriced[row] = 0, 0, false
	}
	l.priced, l.paths, l.price, l.isPriced = l.priced[:0], l.paths[:0], l.price[:l.pathRows], l.isPriced[:l.pathRows]
	l.strides = l.strides[:l.pathRows]
	clear(l.pathIndex)
	for _, p := range l.node.prices {
		if p.path != nil {
			p.row = l.addPath(p.path)
		}
		if !l.isCopy(p.row) || l.inletLive[p.row-l.copyRows] {
			l.set(p.row, p.value)
			l.strides[p.row] = p.stride
		}
	}
	// A peak row keeps a base of 0: its sum counts only what lies above the interval's
	// low end. That is a tighter row, since a blend cannot offset it with lesser loads.
	for r, row := range l.rows[:l.peak] {
		if l.bases[r] = row.limit; row.ceiling != none {
			l.bases[r] = l.node.intervals[row.ceiling].low
		}
	}
	for k, c := range l.ceilings {
		l.bases[l.totalRow(model.Money)] -= c.money * l.node.intervals[k].low
	}
}

// snapshot returns the prices that are not 0.
func (l *ledger) snapshot() []price {
	prices := make([]price, 0, len(l.priced))
	for _, row := range l.priced {
		if value := l.price[row]; value != 0 {
			p := price{row: row, value: value, stride: l.strides[row]}
			if row >= l.pathRows {
				p.path = l.paths[row-l.pathRows]
			}
			prices = append(prices, p)
		}
	}
	return prices
}

// ceilingOf returns the ceiling that a row lies under, or none.
func (l *ledger) ceilingOf(row int32) int32 {
	switch {
	case row < l.copyRows:
		return l.rows[row].ceiling
	case row >= l.pathRows && l.paths[row-l.pathRows].deadline == unlimited:
		return latencyCeiling
	default:
		return none
	}
}

// base returns the row's limit, or the low end of its ceiling's interval.
func (l *ledger) base(row int32) float64 {
	switch {
	case row < l.copyRows:
		return l.bases[row]
	case row < l.pathRows:
		return 0
	case l.paths[row-l.pathRows].deadline == unlimited:
		return l.node.intervals[latencyCeiling].low
	default:
		return l.paths[row-l.pathRows].deadline
	}
}

// excess evaluates any row but a copy row.
func (l *ledger) excess(row int32, u usage) float64 {
	if row < l.copyRows {
		return u[row]
	}
	sum := 0.0
	for _, step := range l.paths[row-l.pathRows].steps {
		sum += u[step]
	}
	return sum - l.base(row)
}

// pathRow finds or adds the row of a path. Should two paths have the same hash, one goes
// unpriced, which leaves the bound true.
func (l *ledger) pathRow(steps []int32, deadline float64) int32 {
	hash := math.Float64bits(deadline)
	for _, step := range steps {
		hash = (hash ^ hash>>29 ^ uint64(step)) * 0x9e3779b97f4a7c15
	}
	if row, ok := l.pathIndex[hash]; ok {
		return row
	}
	return l.addPath(&path{slices.Clone(steps), deadline, hash})
}

func (l *ledger) addPath(p *path) int32 {
	row := int32(len(l.price))
	l.pathIndex[p.hash], l.paths = row, append(l.paths, p)
	l.price, l.strides, l.isPriced = append(l.price, 0), append(l.strides, 0), append(l.isPriced, false)
	return row
}
