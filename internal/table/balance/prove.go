package balance

import (
	"context"
	"math"
	"strconv"

	"github.com/weir/weir/internal/search"
)

// mostArrangements is the size of the largest problem that goes to the placement search, which has no limit on its time.
const mostArrangements = 1 << 20

// findings are what the placement search has proven.
type findings struct {
	least            int
	noBalance, noFit bool
}

// prove asks the placement search for a plan that reaches the goal in fewer moves than the draft, or at all,
// and failing that for one that fits. It returns the better draft.
func (d *draft) prove(ctx context.Context) (*draft, findings) {
	var pieces []int
	for i := range d.start {
		if !d.stuck(i) {
			pieces = append(pieces, i)
		}
	}
	if len(d.takers) < 2 || math.Pow(float64(len(d.takers)), float64(len(pieces))) > mostArrangements {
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

// solve returns a draft with the fewest moves that reach g, up to most, or nil. The search lets a limit be
// passed by a millionth, so the caller must check the draft.
func (d *draft) solve(ctx context.Context, g *goal, pieces []int, most int) (*draft, search.Status) {
	p, places := d.placement(g, pieces)
	p.Limits = map[search.Objective]float64{search.Money: float64(most)}
	result, err := search.Solve(ctx, p, search.Config{Workers: 1})
	if err != nil {
		return nil, search.Unknown
	}
	if result.Options == nil {
		return nil, result.Status
	}
	solved := newDraft(d.table, d.goal, d.start)
	var moves []shift
	for _, option := range result.Options {
		m, last := places[option], len(moves)-1
		if last >= 0 && moves[last].to == m.from && moves[last].giver == m.giver && moves[last].taker == m.taker {
			moves[last].to = m.to
		} else if m.giver != m.taker {
			moves = append(moves, m)
		}
	}
	for _, m := range moves {
		around := m.span
		for solved.endOf[around.from] == 0 {
			around.from--
		}
		around.to = solved.endOf[around.from]
		solved.move(m, around)
	}
	return solved, result.Status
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
		most := g.aims[n].most
		most[g.by] = min(most[g.by], g.aims[n].high)
		for k := range most {
			limit(k, most[k], func(on int) bool { return on == n })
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
