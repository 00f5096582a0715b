package exact

import (
	"math"
	"slices"

	"github.com/weir/weir/internal/search/model"
	"github.com/weir/weir/internal/search/simplex"
)

// maxProgramRows caps the dense program. Further rows keep the prices that they have.
const maxProgramRows = 200

// restricted is the [master]'s linear program. It has a column for each known draft and
// for each ceiling's rise, and takes in a row only once a blend violates it. Each row
// and each rise is measured in its unit.
type restricted struct {
	solver   *solver
	lp       simplex.Program
	columns  []column
	rows     []boxedRow // the program's, in order
	isRow    []bool     // by row of the ledger
	hasRise  []bool     // by ceiling
	usages   []usage    // one for each draft, then spares
	drafts   int
	costUnit float64

	entries []float64
	worst   []pick // by ceiling: its most violated row
}

// A column is a draft, or else the rise of a ceiling.
type column struct {
	draft   *draft
	usage   usage
	ceiling int32
}

// A boxedRow is a row of the ledger, or none for one that the program needs for itself.
type boxedRow struct {
	row    int32
	unit   float64
	center float64 // its price at the best bound
}

func (p *restricted) clear(s *solver) {
	if p.solver == nil {
		p.solver, p.hasRise, p.worst = s, make([]bool, len(s.ceilings)), make([]pick, len(s.ceilings))
	}
	for _, r := range p.rows {
		if r.row != none {
			p.isRow[r.row] = false
		}
	}
	clear(p.hasRise)
	p.rows, p.columns, p.drafts = p.rows[:0], p.columns[:0], 0
}

// nextUsage returns where to measure the next draft that will be added.
func (p *restricted) nextUsage() usage {
	if p.drafts == len(p.usages) {
		p.usages = append(p.usages, p.solver.newUsage())
	}
	return p.usages[p.drafts]
}

// start sets up the program with one draft, and the rows that have prices.
// Copy rows are many and mostly met, so they wait until they are violated.
func (p *restricted) start(first *draft, costUnit float64) {
	p.costUnit, p.rows = costUnit, append(p.rows, boxedRow{row: none})
	p.lp.Reset(p.draftCost(first, p.nextUsage()))
	p.columns, p.drafts = append(p.columns, column{first, p.usages[0], none}), 1
	for _, row := range p.solver.priced {
		if !p.solver.isCopy(row) {
			p.addRow(row)
		}
	}
}

func (p *restricted) has(row int32) bool { return int(row) < len(p.isRow) && p.isRow[row] }

// draftCost includes the charges of the priced rows that are outside the program.
func (p *restricted) draftCost(d *draft, u usage) float64 {
	s, cost := p.solver, u.cost()
	for _, row := range s.priced {
		if value := s.price[row]; value != 0 && !p.has(row) {
			cost += value * p.excess(row, column{d, u, none})
		}
	}
	return cost
}

// excess returns a column's part in a row, in the row's own terms.
func (p *restricted) excess(row int32, c column) float64 {
	switch s := p.solver; {
	case c.draft != nil && s.isCopy(row):
		return c.draft.copyExcess(row - s.copyRows)
	case c.draft != nil:
		return s.excess(row, c.usage)
	case row == s.totalRow(model.Money):
		return s.ceilings[c.ceiling].money * s.mixture.units[c.ceiling]
	case s.ceilingOf(row) == c.ceiling:
		return -s.mixture.units[c.ceiling]
	default:
		return 0
	}
}

// addDraft adds a draft that has been measured into nextUsage.
func (p *restricted) addDraft(d *draft) {
	u := p.nextUsage()
	p.drafts++
	p.addColumn(column{d, u, none}, p.draftCost(d, u), 1)
}

func (p *restricted) addColumn(c column, cost, blendEntry float64) {
	p.entries = append(p.entries[:0], blendEntry)
	for _, r := range p.rows[1:] {
		entry := 0.0
		if r.row != none {
			entry = p.excess(r.row, c) / r.unit
		}
		p.entries = append(p.entries, entry)
	}
	p.lp.AddColumn(cost, p.entries)
	p.columns = append(p.columns, c)
}

// addRise adds a ceiling's column, and the row that keeps it within its interval.
func (p *restricted) addRise(k int32) {
	s := p.solver
	unit := s.mixture.units[k]
	p.hasRise[k] = true
	p.addColumn(column{ceiling: k}, s.ceilings[k].weight*unit, 0)
	p.entries = append(append(p.entries[:0], make([]float64, len(p.columns)-1)...), 1)
	p.lp.AddRow(p.entries, s.node.intervals[k].width()/unit)
	p.lp.Confine(len(p.rows), 0, infinity())
	p.rows = append(p.rows, boxedRow{row: none})
}

func (p *restricted) addRow(row int32) {
	s := p.solver
	if p.has(row) || len(p.rows) >= maxProgramRows {
		return
	}
	if k := s.ceilingOf(row); k != none && !p.hasRise[k] && s.node.intervals[k].width() > 0 {
		p.addRise(k)
	}
	added := boxedRow{row, s.mixture.unit(row), s.price[row]}
	p.entries = p.entries[:0]
	for j, c := range p.columns {
		excess := p.excess(row, c)
		p.entries = append(p.entries, excess/added.unit)
		if c.draft != nil {
			p.lp.AddCost(j, -added.center*excess)
		}
	}
	p.lp.AddRow(p.entries, 0)
	if missing := len(s.price) - len(p.isRow); missing > 0 {
		p.isRow = append(p.isRow, make([]bool, missing)...)
	}
	p.rows, p.isRow[row] = append(p.rows, added), true
}

// solve finds the best blend, leaves it in the mixture, and returns its cost:
// the most that the bound can be at any prices in the box.
func (p *restricted) solve(radius float64) float64 {
	s := p.solver
	for {
		p.confine(radius)
		cost, rows := p.lp.Solve(1e-9*max(p.costUnit, 1e-3*radius)), len(p.rows)
		s.work, p.lp.Work = s.work+p.lp.Work/4+int64(rows*len(s.mixture.usage)/8), 0
		p.mix()
		if p.addViolatedRows(); len(p.rows) == rows || s.cancelled() {
			for k, c := range s.ceilings {
				cost += c.weight * s.node.intervals[k].low
			}
			return cost
		}
	}
}

func (p *restricted) confine(radius float64) {
	for i, r := range p.rows {
		if r.row == none {
			continue
		}
		center := r.center * r.unit
		reach := radius + 0.05*math.Abs(center)
		low := center - reach
		if low < 0 && !p.solver.isCopy(r.row) {
			low = 0
		}
		p.lp.Confine(i, low, center+reach)
	}
}

func (p *restricted) mix() {
	m := p.solver.mixture
	m.reset()
	for j, value := range p.lp.Basic {
		if c := p.columns[j]; c.draft == nil {
			m.rises[c.ceiling] = value * m.units[c.ceiling]
		} else if value > 1e-9 {
			m.add(c.draft, c.usage, value)
		}
	}
}

// addViolatedRows adds only the worst row under each ceiling, as lifting it often meets the rest.
func (p *restricted) addViolatedRows() {
	s := p.solver
	clear(p.worst)
	s.mixture.violations(func(row int32, amount float64) {
		switch k := s.ceilingOf(row); {
		case p.has(row):
		case k == none || k == latencyCeiling:
			p.addRow(row)
		case amount > p.worst[k].cost:
			p.worst[k] = pick{amount, row}
		}
	})
	for _, w := range p.worst {
		if w.cost > 0 {
			p.addRow(w.index)
		}
	}
}

// setPrices puts the ledger's prices the given part of the way from the center to the program's.
func (p *restricted) setPrices(reach float64) {
	for i, r := range p.rows {
		if r.row == none {
			continue
		}
		value := p.lp.Price(i)
		if math.Abs(value) < 1e-11*p.costUnit {
			value = 0 // rounding would otherwise keep the row priced for good
		}
		p.solver.set(r.row, (1-reach)*r.center+reach*value/r.unit)
	}
}

func (p *restricted) recenter() {
	for i, r := range p.rows {
		if r.row != none {
			p.rows[i].center = p.solver.price[r.row]
		}
	}
}

func (p *restricted) restoreCenter() {
	for _, r := range p.rows {
		if r.row != none {
			p.solver.set(r.row, r.center)
		}
	}
}

// retireDrafts stops pricing old drafts that are far from useful.
func (p *restricted) retireDrafts(radius float64) {
	if p.drafts%8 != 0 {
		return
	}
	for j, c := range p.columns[:max(0, len(p.columns)-len(p.rows)-spareDrafts)] {
		if c.draft != nil {
			p.lp.Retire(j, radius)
		}
	}
}

// dissent returns the weight of all drafts but the heaviest.
func (p *restricted) dissent() float64 {
	heaviest := 0.0
	for j, value := range p.lp.Basic {
		if p.columns[j].draft != nil {
			raise(&heaviest, value)
		}
	}
	return 1 - heaviest
}

// blend returns the program's solution, then some of the latest other drafts.
func (p *restricted) blend(spares int) []ingredient {
	blend := make([]ingredient, 0, min(p.drafts, len(p.rows)+spares))
	for j, value := range p.lp.Basic {
		if d := p.columns[j].draft; d != nil {
			blend = append(blend, ingredient{d, value})
		}
	}
	basic := blend
	for _, c := range slices.Backward(p.columns) {
		if len(blend) == len(basic)+spares {
			break
		}
		if c.draft != nil && !slices.ContainsFunc(basic, func(part ingredient) bool { return part.draft == c.draft }) {
			blend = append(blend, ingredient{c.draft, 0})
		}
	}
	return blend
}
