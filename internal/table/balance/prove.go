package balance

import (
	"context"
	"math"
	"slices"
	"strconv"

	"github.com/weir/weir/internal/search"
)

// Which problems get an exact search, and how much of one.
const (
	mostArrangements      = 1 << 20   // up to so many are simply tried
	mostPieces, mostNodes = 40, 8     // beyond that, and up to these, the placement search is asked
	searchWork            = 5_000_000 // in its units: some tens of milliseconds
)

// findings are what an exact search has proven.
type findings struct {
	least            int
	noBalance, noFit bool
}

// prove searches for a plan that reaches the goal in fewer moves than the draft, or at all,
// and failing that for one that fits. It returns the better draft.
func (d *draft) prove(ctx context.Context) (*draft, findings) {
	var pieces []int
	for i := range d.start {
		if !d.stuck(i) {
			pieces = append(pieces, i)
		}
	}
	if len(d.takers) < 2 || len(pieces) > mostPieces || len(d.takers) > mostNodes {
		return d, findings{}
	}
	now, most := d.score(), len(pieces)
	if now.settled() {
		most = len(d.moves) - 1
	}
	better, status := d.solve(ctx, d.goal, pieces, most)
	switch {
	case better != nil && better.score().settled():
		if status != search.Optimal {
			return better, findings{}
		}
		return better, findings{least: len(better.moves)}
	case status != search.Infeasible:
		return d, findings{}
	case now.settled():
		return d, findings{least: len(d.moves)}
	case now.excess == 0:
		return d, findings{noBalance: true}
	}
	if better, status = d.solve(ctx, d.limitsOnly(), pieces, most); better != nil && better.score().excess == 0 {
		d = better
	}
	return d, findings{noBalance: true, noFit: status == search.Infeasible}
}

// solve returns a draft with the fewest moves that reach g, up to most, or nil. The placement search lets a
// limit be passed by a millionth, so the caller must check the draft.
func (d *draft) solve(ctx context.Context, g *goal, pieces []int, most int) (*draft, search.Status) {
	find := d.place
	if math.Pow(float64(len(d.takers)), float64(len(pieces))) <= mostArrangements {
		find = d.enumerate
	}
	owner, status := find(ctx, g, pieces, most)
	if owner == nil {
		return nil, status
	}
	solved := newDraft(d.table, d.goal, d.start)
	for _, m := range changes(d.start, owner) {
		around := m.span
		for solved.endOf[around.from] == 0 {
			around.from--
		}
		around.to = solved.endOf[around.from]
		solved.move(m, around)
	}
	return solved, status
}

// enumerate tries every live node for every piece, but for what cannot lead to a better plan.
func (d *draft) enumerate(_ context.Context, g *goal, pieces []int, most int) (best []int, _ search.Status) {
	owner, held := slices.Clone(d.start), make([]vec, len(d.Nodes))
	var extend func(rest []int, left float64, moves int)
	extend = func(rest []int, left float64, moves int) {
		lacking := 0.0
		for _, n := range d.takers {
			lacking += positive(g.aims[n].low - held[n][g.by])
		}
		if moves > most || lacking > left {
			return
		}
		if len(rest) == 0 {
			best, most = slices.Clone(owner), moves-1
			return
		}
		i, size := rest[0], d.piece(rest[0])
		for _, n := range d.takers {
			owner[i], held[n] = n, held[n].plus(size)
			count := moves
			if n != d.start[i] && (i == 0 || owner[i-1] != n || d.start[i-1] != d.start[i]) {
				count++
			}
			if held[n].within(g.top(n)) {
				extend(rest[1:], left-size[g.by], count)
			}
			held[n] = held[n].minus(size)
		}
	}
	if extend(pieces, d.movable[g.by], 0); best == nil {
		return nil, search.Infeasible
	}
	return best, search.Optimal
}

// place asks the placement search.
func (d *draft) place(ctx context.Context, g *goal, pieces []int, most int) (owner []int, _ search.Status) {
	p, places := d.placement(g, pieces)
	p.Limits = map[search.Objective]float64{search.Money: float64(most)}
	result, err := search.Solve(ctx, p, search.Config{Workers: 1, MostWork: searchWork})
	if err != nil { // Its numbers are beyond the search's range, so the doubt stays.
		return nil, search.Unknown
	}
	if result.Options != nil {
		owner = slices.Clone(d.start)
	}
	for _, option := range result.Options {
		places[option].assign(owner)
	}
	return owner, result.Status
}

// placement writes the goal as a placement problem, and tells what each option means. A piece is an operator
// that reads its neighbour on the same node, so a move is a chain, which costs 1. A node's bytes and load are
// resources. The search has only upper limits, so a floor under one node is a limit on all the others together.
func (d *draft) placement(g *goal, pieces []int) (*search.Problem, []shift) {
	p := &search.Problem{
		Targets: []search.Target{{Name: "table", Site: "table", CPU: 1}},
		Weights: map[search.Objective]float64{search.Money: 1},
	}
	// uses gives each resource's part of a holding on a node.
	var uses []func(n int, h holding) float64
	limit := func(k int, most float64, counts func(n int) bool) {
		if most >= d.movable[k] {
			return
		}
		p.Resources = append(p.Resources, search.Resource{Name: strconv.Itoa(len(uses)), Capacity: new(most * g.per[k])})
		uses = append(uses, func(n int, h holding) float64 {
			if !counts(n) {
				return 0
			}
			return h.vec[k] * g.per[k]
		})
	}
	for _, n := range d.takers {
		for k, most := range g.top(n) {
			limit(k, most, func(on int) bool { return on == n })
		}
		limit(g.by, d.movable[g.by]-g.aims[n].low, func(on int) bool { return on != n })
	}

	var places []shift
	var chain []string // the pieces so far of the current span
	for _, i := range pieces {
		if i > 0 && d.start[i-1] != d.start[i] {
			chain = nil
		}
		p.Operators = append(p.Operators, search.Operator{Name: strconv.Itoa(i), Inputs: chain[max(0, len(chain)-1):]})
		chain = append(chain, strconv.Itoa(i))
		for _, n := range d.takers {
			for length := 1; length <= len(chain) && (length == 1 || n != d.start[i]); length++ {
				m := shift{span{i + 1 - length, i + 1}, d.start[i], n}
				option := search.Option{Covers: chain[len(chain)-length:], Target: "table", Uses: map[string]float64{}}
				if m.giver != m.taker {
					option.Money = 1
				}
				for r, use := range uses {
					option.Uses[p.Resources[r].Name] = use(n, d.weigh(m.span))
				}
				p.Options, places = append(p.Options, option), append(places, m)
			}
		}
	}
	return p, places
}
