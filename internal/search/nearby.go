package search

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/weir/weir/internal/search/model"
)

// nearbyTargets is how many targets a piece of a plan is tried at.
const nearbyTargets = 6

// nearbyMoves returns, by operator, the cheapest plan that moves it to another site and disturbs only its
// own option: a piece of that goes to one of the nearest targets, and the rest stays. It is nil where none fits.
func (c *Compiled) nearbyMoves(ctx context.Context, plan model.Plan) [][]int {
	m := c.model
	pieces := c.pieces(plan)
	moves, costs := make([][]int, len(plan)), slices.Repeat([]float64{math.Inf(1)}, len(plan))
	e, trial := model.NewEvaluator(m), slices.Clone(plan)
	for v, whole := range plan {
		if int(m.Options[whole].Last) != v || ctx.Err() != nil {
			continue
		}
		staying, leaving := c.nearest(pieces[v], m.Options[whole].Target)
		for _, piece := range leaving {
			if c.splice(trial, whole, piece, staying) {
				cost := e.Price(trial)
				for _, u := range m.Covers[m.Options[piece].Cover].Operators {
					if cost < costs[u] {
						moves[u], costs[u] = newResult(model.Outcome{Plan: trial}).Options, cost
					}
				}
			}
			m.Choose(trial, whole)
		}
	}
	return moves
}

// pieces lists, by the last operator of each of a plan's options, the options that cover only operators of that one.
func (c *Compiled) pieces(plan model.Plan) [][]int32 {
	m := c.model
	inside := make([]bool, len(m.Covers))
	for i, cover := range m.Covers {
		inside[i] = !slices.ContainsFunc(cover.Operators, func(v int32) bool { return plan[v] != plan[cover.Last] })
	}
	pieces := make([][]int32, len(plan))
	for i := range int32(len(m.Options)) {
		if o := &m.Options[i]; inside[o.Cover] && m.Allows(i) {
			last := m.Options[plan[o.Last]].Last
			pieces[last] = append(pieces[last], i)
		}
	}
	return pieces
}

// nearest picks the options on a target, and those on the targets nearest to it at other sites.
func (c *Compiled) nearest(options []int32, home int32) (staying, leaving []int32) {
	m := c.model
	routes, near := m.Fabric.From(home), make([]bool, len(m.Targets))
	var others []int32
	for _, i := range options {
		if t := m.Options[i].Target; !near[t] && m.Targets[t].Site != m.Targets[home].Site {
			near[t], others = true, append(others, t)
		}
	}
	slices.SortStableFunc(others, func(a, b int32) int { return cmp.Compare(routes[a].DelayMs, routes[b].DelayMs) })
	for _, t := range others[min(len(others), nearbyTargets):] {
		near[t] = false
	}
	for _, i := range options {
		if t := m.Options[i].Target; t == home {
			staying = append(staying, i)
		} else if near[t] {
			leaving = append(leaving, i)
		}
	}
	return staying, leaving
}

// targetsAround marks a plan's targets, and the few at other sites that are nearest to each.
func (c *Compiled) targetsAround(plan model.Plan) []bool {
	m := c.model
	near, seen, all := make([]bool, len(m.Targets)), make([]bool, len(m.Targets)), make([]int32, len(m.Targets))
	for t := range all {
		all[t] = int32(t)
	}
	for _, i := range plan {
		home := m.Options[i].Target
		if seen[home] {
			continue
		}
		routes, left := m.Fabric.From(home), nearbyTargets
		seen[home] = true
		slices.SortFunc(all, func(a, b int32) int { return cmp.Or(cmp.Compare(routes[a].DelayMs, routes[b].DelayMs), int(a-b)) })
		for _, t := range all {
			if near[t] = true; m.Targets[t].Site != m.Targets[home].Site {
				if left--; left == 0 {
					break
				}
			}
		}
	}
	return near
}

// splice replaces the option whole by piece and by as few of the staying options as cover the rest, readers first.
func (c *Compiled) splice(plan model.Plan, whole, piece int32, staying []int32) bool {
	m := c.model
	operators := slices.Sorted(slices.Values(m.Covers[m.Options[whole].Cover].Operators))
	for _, v := range operators {
		plan[v] = -1
	}
	m.Choose(plan, piece)
	for _, v := range slices.Backward(operators) {
		if plan[v] >= 0 {
			continue
		}
		best, most := int32(-1), 0
		for _, i := range staying {
			o := &m.Options[i]
			covers := m.Covers[o.Cover].Operators
			merit := 2 * len(covers)
			if o.Parallelism == m.Options[whole].Parallelism {
				merit++
			}
			if o.Last == v && merit > most && !slices.ContainsFunc(covers, func(u int32) bool { return plan[u] >= 0 }) && c.agrees(plan, o) {
				best, most = i, merit
			}
		}
		if best < 0 {
			return false
		}
		m.Choose(plan, best)
	}
	return true
}

// agrees reports whether an option's forms suit the neighbours that a partial plan has chosen.
func (c *Compiled) agrees(plan model.Plan, o *model.Option) bool {
	m := c.model
	for i, edge := range m.Covers[o.Cover].Inputs {
		if producer := plan[m.Edges[edge].Producer]; producer >= 0 && m.Options[producer].Emits != o.Intakes[i].Form {
			return false
		}
	}
	for _, edge := range m.Operators[o.Last].Out {
		reader := &m.Options[plan[m.Edges[edge].Reader]]
		if reader.Intakes[slices.Index(m.Covers[reader.Cover].Inputs, edge)].Form != o.Emits {
			return false
		}
	}
	return true
}
