package balance

import (
	"cmp"
	"math/rand/v2"
	"slices"
)

// A score says what is wrong with a plan, the gravest first. Its unit is a live node's mean holding.
type score struct {
	harm   float64 // over a limit, by the plan's own doing
	excess float64 // over a limit, or on a draining node
	uneven float64 // beyond the tolerance
	cost   float64 // the squared distances from even, and a little for what is copied
}

const (
	negligible = 1e-12
	// copyCost makes copying a third of a node as bad as leaving two nodes 3% off.
	copyCost = 0.005
)

func (s score) plus(o score) score {
	return score{s.harm + o.harm, s.excess + o.excess, s.uneven + o.uneven, s.cost + o.cost}
}

func (s score) minus(o score) score {
	return score{s.harm - o.harm, s.excess - o.excess, s.uneven - o.uneven, s.cost - o.cost}
}

func (s score) settled() bool { return s.excess == 0 && s.uneven == 0 }

// compareFaults compares all but the costs.
func (s score) compareFaults(o score) int {
	for _, difference := range [...]float64{s.harm - o.harm, s.excess - o.excess, s.uneven - o.uneven} {
		if difference < -negligible {
			return -1
		} else if difference > negligible {
			return 1
		}
	}
	return 0
}

func (s score) beats(o score) bool {
	c := s.compareFaults(o)
	return c < 0 || c == 0 && s.cost < o.cost-negligible
}

// A draft is a plan in the making, in which each piece moves at most once.
type draft struct {
	*table
	*goal
	start   []int // each piece's node before the moves
	moves   []shift
	held    []holding // by node, after the moves
	faults  []score   // of those holdings
	ceiling []vec     // by node: its limits, or what it began with if that is more
	// free has the longest spans that are on one node and have not moved: by measure and node, the largest first.
	// endOf and startOf find one by its other end.
	free           [2][][]span
	endOf, startOf map[int]int
	runs           int // how many there were at first

	// While modest is set, a move stops at the level that all nodes in trouble could reach together, as a multiple of their shares.
	modest bool
	level  float64

	journal []edit // since the last trial began
	random  *rand.Rand
	work    int // candidates weighed
}

// An edit is a move that was made or taken back, with the free span that holds it when it is not made.
type edit struct {
	shift
	around span
	made   bool
}

func newDraft(t *table, g *goal, start []int) *draft {
	d := &draft{
		table: t, goal: g, start: start, held: t.holdings(start), endOf: map[int]int{}, startOf: map[int]int{},
		random: rand.New(rand.NewPCG(1, 2)), //nolint:gosec // The same problem must give the same plan.
	}
	for n, h := range d.held {
		most := g.aims[n].most
		d.ceiling = append(d.ceiling, vec{max(most[0], h.vec[0]), max(most[1], h.vec[1])})
		d.faults = append(d.faults, d.fault(n, h))
	}
	d.free = [2][][]span{make([][]span, len(t.Nodes)), make([][]span, len(t.Nodes))}
	from := 0
	for i, n := range start {
		if i+1 < len(start) && start[i+1] == n {
			continue
		}
		if s := (span{from, i + 1}); !t.Nodes[n].Down {
			d.free[bytes][n], d.free[load][n] = append(d.free[bytes][n], s), append(d.free[load][n], s)
			d.endOf[s.from], d.startOf[s.to] = s.to, s.from
			d.runs++
		}
		from = i + 1
	}
	for k := range d.free {
		for _, spans := range d.free[k] {
			slices.SortFunc(spans, d.largestFirst(k))
		}
	}
	return d
}

func (d *draft) largestFirst(k int) func(a, b span) int {
	return func(a, b span) int { return cmp.Or(cmp.Compare(d.size(b, k), d.size(a, k)), a.from-b.from) }
}

func (d *draft) everyNode() []int {
	nodes := make([]int, len(d.Nodes))
	for n := range nodes {
		nodes[n] = n
	}
	return nodes
}

// fault scores one node as if it held h.
func (d *draft) fault(n int, h holding) (s score) {
	a := &d.aims[n]
	if a.leaving {
		s.excess = h.vec[0]*d.per[0] + h.vec[1]*d.per[1] + float64(h.pieces)/float64(len(d.start))
		return s
	}
	if !h.within(a.most) {
		for k, x := range h.vec {
			s.excess += positive(x-a.most[k]) * d.per[k]
			s.harm += positive(x-d.ceiling[n][k]) * d.per[k]
		}
	}
	off := h.vec[d.by] - a.share
	s.uneven, s.cost = d.outside(n, h)*d.per[d.by], off*off*a.stiffness
	return s
}

// copying is the cost of moving h. When bytes are evened it counts load, so as to disturb that the least.
func (d *draft) copying(h holding) float64 { return copyCost * h.vec[1-d.by] * d.per[1-d.by] }

// effect is the change in the score if h went from one node to another.
func (d *draft) effect(giver, taker int, h holding) score {
	d.work++
	s := d.fault(giver, d.held[giver].without(h)).minus(d.faults[giver])
	s = s.plus(d.fault(taker, d.held[taker].with(h)).minus(d.faults[taker]))
	s.cost += d.copying(h)
	return s
}

func (d *draft) score() (s score) {
	d.work += (len(d.faults) + len(d.moves)) / 4
	for _, f := range d.faults {
		s = s.plus(f)
	}
	for _, m := range d.moves {
		s.cost += d.copying(d.weigh(m.span))
	}
	return s
}

// move makes a move out of the free span around it.
func (d *draft) move(m shift, around span) {
	d.unlist(m.giver, around)
	d.list(m.giver, span{around.from, m.from})
	d.list(m.giver, span{m.to, around.to})
	d.transfer(m.giver, m.taker, m.span)
	d.moves, d.journal = append(d.moves, m), append(d.journal, edit{m, around, true})
}

// takeBack undoes a move, and returns the free span that it is then part of.
func (d *draft) takeBack(m shift) span {
	around := m.span
	if from, ok := d.startOf[m.from]; ok && d.start[from] == m.giver {
		around.from = from
		d.unlist(m.giver, span{from, m.from})
	}
	if to, ok := d.endOf[m.to]; ok && d.start[m.to] == m.giver {
		around.to = to
		d.unlist(m.giver, span{m.to, to})
	}
	d.list(m.giver, around)
	d.transfer(m.taker, m.giver, m.span)
	at, last := slices.Index(d.moves, m), len(d.moves)-1
	d.work += at / 32
	d.moves[at] = d.moves[last]
	d.moves, d.journal = d.moves[:last], append(d.journal, edit{m, around, false})
	return around
}

// try runs change, and undoes it unless it returns true. Trials do not nest.
func (d *draft) try(change func() bool) bool {
	d.journal = d.journal[:0]
	if change() {
		return true
	}
	for _, e := range slices.Backward(d.journal) {
		if e.made {
			d.takeBack(e.shift)
		} else {
			d.move(e.shift, e.around)
		}
	}
	return false
}

func (d *draft) transfer(from, to int, s span) {
	d.work += 30 // for the lists
	h := d.weigh(s)
	d.held[from], d.held[to] = d.held[from].without(h), d.held[to].with(h)
	d.faults[from], d.faults[to] = d.fault(from, d.held[from]), d.fault(to, d.held[to])
}

func (d *draft) list(n int, s span) {
	if s.from == s.to {
		return
	}
	d.endOf[s.from], d.startOf[s.to] = s.to, s.from
	for k := range d.free {
		at, _ := slices.BinarySearchFunc(d.free[k][n], s, d.largestFirst(k))
		d.free[k][n] = slices.Insert(d.free[k][n], at, s)
	}
}

func (d *draft) unlist(n int, s span) {
	delete(d.endOf, s.from)
	delete(d.startOf, s.to)
	for k := range d.free {
		at, _ := slices.BinarySearchFunc(d.free[k][n], s, d.largestFirst(k))
		d.free[k][n] = slices.Delete(d.free[k][n], at, at+1)
	}
}

// owners returns each piece's node after the moves.
func (d *draft) owners() []int {
	owner := slices.Clone(d.start)
	for _, m := range d.moves {
		m.assign(owner)
	}
	return owner
}
