package balance

import (
	"context"
	"slices"
)

// The effort for one round. Work is counted in candidates weighed, never in time, so that results repeat.
const (
	shortenWork = 600_000
	polishWork  = 300_000
)

// shorten takes back a few moves at a time and repairs what that breaks, in search of a plan with fewer.
func (d *draft) shorten(ctx context.Context, least int) {
	now, limit := d.score(), d.work+shortenWork
	for tries := 300 + 30*len(d.moves); tries > 0 && d.work < limit && ctx.Err() == nil; tries-- {
		count := len(d.moves)
		if now.settled() && count <= least {
			return
		}
		d.try(func() bool {
			nodes := d.ruin()
			allowed := count - len(d.moves)
			if !now.settled() {
				allowed += 4
			}
			if !now.settled() || d.random.IntN(4) == 0 {
				nodes = d.kick(nodes)
			}
			d.repair(ctx, nodes, allowed)
			next := d.score()
			if !d.noWorse(next, now, len(d.moves)-count) {
				return false
			}
			now = next
			return true
		})
	}
}

// noWorse reports whether a plan with so many more moves is as good as another, whatever their costs.
func (d *draft) noWorse(next, now score, more int) bool {
	if next.settled() || now.settled() {
		return next.settled() && (more <= 0 || !now.settled())
	}
	// Where the goal is out of reach, a move must earn its keep: a hundredth of a share, or less if spans are smaller.
	next.uneven += float64(more) * min(0.01, 0.25*float64(len(d.takers))/float64(d.runs))
	return next.compareFaults(now) <= 0
}

// ruin takes back up to four moves, most of which have a node in common, and returns their nodes.
func (d *draft) ruin() (nodes []int) {
	for range min(len(d.moves), d.random.IntN(5)) {
		at := d.random.IntN(len(d.moves))
		if nodes != nil && d.random.IntN(4) > 0 {
			n := nodes[d.random.IntN(len(nodes))]
			for i := 0; i < len(d.moves) && d.moves[at].giver != n && d.moves[at].taker != n; i++ {
				at = (at + 1) % len(d.moves)
			}
			d.work += len(d.Nodes) / 8
		}
		m := d.moves[at]
		d.takeBack(m)
		nodes = append(nodes, m.giver, m.taker)
	}
	return nodes
}

// kick makes a move to or from a node in trouble, whether it helps or not, and adds its nodes to the list.
// That is how a swap begins, or how a full node sheds cold rows to make room for busy ones.
func (d *draft) kick(nodes []int) []int {
	troubled := slices.DeleteFunc(d.everyNode(), func(n int) bool { return d.faults[n].settled() })
	if len(troubled) == 0 || len(d.takers) == 0 {
		return nodes
	}
	giver, taker := troubled[d.random.IntN(len(troubled))], d.takers[d.random.IntN(len(d.takers))]
	nodes = append(nodes, giver, taker)
	if d.live(giver) && d.random.IntN(2) == 0 {
		giver, taker = taker, giver
	}
	spans := d.free[d.random.IntN(2)][giver]
	if giver == taker || len(spans) == 0 || d.random.IntN(4) == 0 {
		return nodes
	}
	around := spans[d.random.IntN(1+d.random.IntN(len(spans)))]
	s := around
	if d.random.IntN(2) == 0 {
		s.from += d.random.IntN(s.to - s.from)
	}
	if d.random.IntN(2) == 0 {
		s.to -= d.random.IntN(s.to - s.from)
	}
	d.move(shift{s, giver, taker}, around)
	return nodes
}

// polish drops the moves that are not needed, and chooses each of the others again, given the rest, so as to
// end nearer to even and to copy less.
func (d *draft) polish(ctx context.Context) {
	limit := d.work + polishWork
	for changed := true; changed; {
		changed = false
		for _, m := range slices.Clone(d.moves) {
			if d.work > limit || ctx.Err() != nil {
				return
			}
			changed = d.try(func() bool { return d.rechoose(m) }) || changed
		}
	}
}

func (d *draft) rechoose(m shift) bool {
	before := d.score()
	around := d.takeBack(m)
	without := d.score()
	if d.noWorse(without, before, -1) {
		return true
	}
	old := choice{m, around, d.effect(m.giver, m.taker, d.weigh(m.span))}
	best, t := old, d.newTrade(m.giver, m.taker, true)
	d.cut(t, around, &best)
	d.scan(t, &best)
	for _, n := range [...]int{m.giver, m.taker} {
		if d.faults[n].settled() {
			continue
		}
		if c, ok := d.step(n); ok && c.effect.beats(best.effect) {
			best = c
		}
	}
	if best == old {
		return false
	}
	d.move(best.shift, best.around)
	return d.noWorse(d.score(), before, 0)
}

// worthwhile reports whether the moves reach the goal, or gain more on it than noise would.
func (d *draft) worthwhile(start score) bool {
	end := d.score()
	if end.harm > 0 || end.excess > start.excess+negligible {
		return false
	}
	return end.settled() || start.excess > 0 && end.excess <= positive(start.excess-0.01) || end.uneven <= start.uneven-d.Tolerance/3
}
