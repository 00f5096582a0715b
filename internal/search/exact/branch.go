package exact

import (
	"cmp"
	"slices"

	"github.com/weir/weir/internal/search/model"
)

// traceWeight is the least weight in a blend that is more than rounding.
const traceWeight = 1e-6

// A brancher chooses how to split nodes. It proposes the splits that cut through a node's
// blend, ranks them by what similar ones gained before, and tries the most promising.
type brancher struct {
	*solver
	histories histories
	lessons   []lesson // those that it has added to its histories

	parent       *node
	unit         float64 // a typical cost
	proposals    []split
	targetWeight []float64
}

// branch returns the tightened sides of the best of up to trials splits.
// A side is nil if it holds no better plan.
func (b *brancher) branch(n *node, trials int) (sides [2]*node) {
	b.propose(n)
	best, shortlist := -1.0, b.shortlist(trials)
	for i := range shortlist {
		s := &shortlist[i]
		if known := b.histories.of(s.question).moved[0] >= 1; i > 0 && (b.cancelled() || known && s.score < best) {
			continue
		}
		tried, score := b.try(s)
		if tried[0] == nil || tried[1] == nil || s.score == infinity() {
			return tried
		}
		if score > best {
			best, sides = score, tried
		}
	}
	return sides
}

// shortlist returns the first proposals, without those that divide the blend
// at the same operator and in the same way as an earlier one.
func (b *brancher) shortlist(length int) []split {
	list := b.proposals[:0]
	for _, s := range b.proposals {
		repeats := func(other split) bool {
			return other.subject == s.subject && (other.moved == s.moved || other.moved == [2]float64{s.moved[1], s.moved[0]})
		}
		if len(list) < length && !slices.ContainsFunc(list, repeats) {
			list = append(list, s)
		}
	}
	return list
}

func (b *brancher) try(s *split) (sides [2]*node, score float64) {
	l, score := lesson{s.question, history{moved: s.moved}, s.stake}, 1.0
	for side := range sides {
		n, reached := b.apply(s, side, b.parent), 0.0
		if b.tighten(n) {
			sides[side], reached = n, n.bound
		} else {
			reached = b.cutoff()
		}
		gain := max(0, min((reached-b.parent.bound)/b.unit, 0.05))
		score *= max(gain, 1e-6)
		l.gained[side] = gain
	}
	b.histories.learn(l)
	b.lessons = append(b.lessons, l)
	return sides, score
}

// propose lists splits of n, the best first. It lists none only if n is settled.
func (b *brancher) propose(n *node) {
	if b.targetWeight == nil {
		b.targetWeight = make([]float64, len(b.Targets))
	}
	if b.parent, b.proposals, b.unit = n, b.proposals[:0], n.bound; b.unit == 0 {
		b.unit = b.cutoff()
	}
	if b.node != n {
		b.enter(n)
	}
	b.adopt()
	b.update()
	heaviest := slices.MaxFunc(n.blend, func(x, y ingredient) int { return cmp.Compare(x.weight, y.weight) })
	for v, option := range heaviest.plan {
		if slices.ContainsFunc(n.blend, func(p ingredient) bool { return p.weight > traceWeight && p.plan[v] != option }) {
			b.proposeForOperator(int32(v), heaviest.plan)
		}
	}
	for v := range int32(len(b.Operators)) {
		if b.isWide(v) {
			b.proposeForPushes(v)
		}
	}
	for k := range n.intervals {
		b.proposeForCeiling(int32(k))
	}
	if len(b.proposals) == 0 {
		b.proposeAnything(heaviest.draft)
	}
	slices.SortStableFunc(b.proposals, func(x, y split) int { return cmp.Compare(y.score, x.score) })
	b.work += int64(20 * len(b.proposals) * len(n.blend))
}

// proposeForOperator proposes splits for an operator on which the blend disagrees.
func (b *brancher) proposeForOperator(v int32, plan model.Plan) {
	favorite := plan[v]
	clear(b.targetWeight)
	parallelism, before := 0.0, len(b.proposals)
	for _, part := range b.parent.blend {
		option := &b.Options[part.plan[v]]
		b.targetWeight[option.Target] += part.weight
		parallelism += part.weight * float64(option.Parallelism)
	}
	first, second := b.takeHeaviestTarget(), b.takeHeaviestTarget()
	if second != none {
		stake := b.stakeOfMove(v, plan, first, second)
		b.proposeIfDivisive(split{question: question{nearerTo, v, first}, other: second, stake: stake})
		b.proposeIfDivisive(split{question: question{onTarget, v, first}, stake: stake})
	}
	b.proposeIfDivisive(split{question: question{endsOption, v, 0}})
	b.proposeIfDivisive(split{question: question{narrowerThan, v, 0}, threshold: parallelism})
	b.proposeIfDivisive(split{question: question{sameVariant, v, favorite}})
	sameCover := func(p ingredient) bool {
		return p.weight <= traceWeight || b.choices[p.plan[v]].cover == b.choices[favorite].cover
	}
	if len(b.proposals) == before && b.choices[favorite].last == v && all(b.parent.blend, sameCover) {
		b.proposeIfDivisive(split{question: question{isOption, v, favorite}})
	}
}

// stakeOfMove prices sending an operator's streams between two targets, and the time that this takes.
func (b *brancher) stakeOfMove(v int32, plan model.Plan, from, to int32) float64 {
	mbPerSec := b.Options[plan[v]].OutputMBPerSec
	for _, edge := range b.Operators[v].In {
		mbPerSec += b.Options[plan[b.Edges[edge].Producer]].OutputMBPerSec
	}
	tile, lane := b.transfers.At(from, to)
	cost := mbPerSec*tile.Cost[lane] + 2*b.perMs[b.latencyOf(v)]*min(tile.Delay[lane], unlimited)
	return 0.1 + min(cost/b.unit, 1)*float64(len(b.Operators))
}

func (b *brancher) takeHeaviestTarget() int32 {
	heaviest := slices.Max(b.targetWeight)
	if heaviest <= traceWeight {
		return none
	}
	target := slices.Index(b.targetWeight, heaviest)
	b.targetWeight[target] = 0
	return int32(target)
}

func (b *brancher) proposeIfDivisive(s split) {
	for _, part := range b.parent.blend {
		if part.weight > 0 {
			s.moved[1-b.side(&s, part.plan[s.subject])] += part.weight
		}
	}
	if s.moved[0] > traceWeight && s.moved[1] > traceWeight {
		s.score = b.histories.predict(&s)
		b.proposals = append(b.proposals, s)
	}
}

// proposeForCeiling proposes a split if the blend pays for less than its drafts' peaks,
// as it does when they peak in different rows.
func (b *brancher) proposeForCeiling(k int32) {
	span := b.parent.intervals[k]
	level, unpaid := max(b.parent.levels[k], span.low), 0.0
	for _, part := range b.parent.blend {
		unpaid += part.weight * max(0, min(part.peaks[k], span.high)-level)
	}
	s := split{question: question{ceilingBelow, k, 0}, threshold: level + unpaid/2}
	if k == latencyCeiling {
		s.threshold = level + unpaid/4
	}
	if unpaid <= 1e-4*level || s.threshold <= span.low || s.threshold >= span.high {
		return
	}
	// Thin slices of a continuous interval each need a proof of their own, so they are a last resort.
	gap := min(b.cutoff()-b.parent.bound, 0.5*b.unit)
	thin := k < sharedCeilings && b.ceilings[k].weight*unpaid < 0.15*gap
	if thin && len(b.proposals) > 0 {
		return
	}
	moved := unpaid / (level + unpaid)
	s.moved = [2]float64{moved, moved}
	// A narrow interval for utilization sharpens every peak row and every capacity at once.
	if s.score = b.histories.predict(&s); k == utilizationCeiling && !thin && moved > 0.02 {
		s.score = infinity()
	}
	b.proposals = append(b.proposals, s)
}
