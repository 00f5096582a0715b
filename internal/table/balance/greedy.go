package balance

import (
	"context"
	"slices"
	"sort"
)

// How widely one step looks.
const (
	fewPartners  = 3  // it stops after so many if one will do
	mostPartners = 10 // and after so many in any case
	fewSpans     = 3  // of each size that is of interest
	mostStarts   = 32 // in one span
)

// greedy returns the better of two first plans. In one, each move carries all that it may, which is best when
// spans are small. In the other it carries its part, which is best when each node needs only a move or two.
func (d *draft) greedy(ctx context.Context, least int) *draft {
	d.modest = true
	d.repair(ctx, d.everyNode(), len(d.start))
	d.modest = false
	d.repair(ctx, d.everyNode(), len(d.start))
	if d.score().settled() && len(d.moves) <= least {
		return d
	}
	bold := newDraft(d.table, d.goal, d.start)
	bold.repair(ctx, d.everyNode(), len(d.start))
	if d.noWorse(d.score(), bold.score(), len(d.moves)-len(bold.moves)) {
		return d
	}
	return bold
}

func (d *draft) commonLevel() float64 {
	var held, shares float64
	for n, f := range d.faults {
		if !f.settled() {
			held, shares = held+d.held[n].vec[d.by], shares+d.aims[n].share
		}
	}
	if shares == 0 {
		return 1
	}
	return min(max(held/shares, 1-d.Tolerance/2), 1+d.Tolerance)
}

// repair makes up to so many moves, each the best for the worst of the given nodes, until none helps.
func (d *draft) repair(ctx context.Context, nodes []int, moves int) {
	for moves > 0 && ctx.Err() == nil {
		d.work += len(nodes) / 4
		worst := -1
		for i, n := range nodes {
			if !d.faults[n].settled() && (worst < 0 || d.faults[nodes[worst]].beats(d.faults[n])) {
				worst = i
			}
		}
		if worst < 0 {
			return
		}
		if d.modest {
			d.level = d.commonLevel()
		}
		c, ok := d.step(nodes[worst])
		if room, made := d.makeRoom(nodes[worst], c); made {
			c, ok = room, true
		}
		if !ok {
			nodes = slices.Delete(nodes, worst, worst+1)
			continue
		}
		d.move(c.shift, c.around)
		moves--
		for _, n := range [...]int{c.giver, c.taker} {
			if !slices.Contains(nodes, n) {
				nodes = append(nodes, n)
			}
		}
	}
}

// A choice is the best move seen so far. Its zero value is to make none.
type choice struct {
	shift
	around span
	effect score
}

func (c *choice) helps() bool { return c.to > c.from && c.effect.compareFaults(score{}) < 0 }

// step finds a move that helps a node. If it can, it finds one that puts the other node in no trouble.
func (d *draft) step(n int) (best choice, ok bool) {
	partners := d.partners(n)
	for _, loose := range [...]bool{false, true} {
		for i, p := range partners {
			if i >= fewPartners && best.helps() {
				break
			}
			d.scan(d.newTrade(p.giver, p.taker, loose), &best)
		}
		if best.helps() {
			return best, true
		}
	}
	return best, false
}

// makeRoom finds a move for a node that lacks load and is so full that the best step brings it a mere sliver.
// It sends cold bytes away, which is no gain until the next step. Likewise with the measures exchanged.
func (d *draft) makeRoom(n int, step choice) (best choice, ok bool) {
	other, a := 1-d.by, &d.aims[n]
	lack, room := a.low-d.held[n].vec[d.by], a.most[other]-d.held[n].vec[other]
	if lack <= 0 || room*d.per[other] >= lack*d.per[d.by] ||
		step.helps() && (step.giver == n || d.size(step.span, d.by) > min(lack, d.size(step.around, d.by))/2) {
		return best, false
	}
	taker, most := -1, vec{}
	for _, m := range d.takers {
		free := d.top(m).minus(d.held[m].vec)
		if m != n && d.held[m].vec[d.by] >= d.aims[m].low && free[d.by] > 0 && free[other] > most[other] {
			taker, most = m, free
		}
	}
	if taker < 0 {
		return best, false
	}
	most[other] = min(most[other], lack*d.per[d.by]/d.per[other])
	gain, spans := room*d.per[other]/2, d.free[other][n]
	d.work += len(d.takers)/2 + min(len(spans), mostStarts)
	for _, s := range spans[:min(len(spans), mostStarts)] {
		part := span{s.from, d.reach(s, most)}
		if g := d.size(part, other)*d.per[other] - d.size(part, d.by)*d.per[d.by]; g > positive(gain) {
			gain, best, ok = g, choice{shift: shift{part, n, taker}, around: s}, true
		}
	}
	return best, ok
}

// partners lists the most promising pairs for a node, judged as if the giver's largest span could be cut anywhere.
func (d *draft) partners(n int) []choice {
	gives := d.faults[n].excess > 0 || d.held[n].vec[d.by] > d.aims[n].share
	pairs := make([]choice, 0, mostPartners+1)
	for other := range d.Nodes {
		giver, taker := other, n
		if gives {
			giver, taker = n, other
		}
		if other == n || !d.live(taker) || len(d.free[0][giver]) == 0 {
			continue
		}
		t := d.newTrade(giver, taker, false)
		h, part := d.weigh(d.free[t.measure][giver][0]), 1.0
		for k, x := range h.vec {
			if x*part > t.room[k] {
				part = t.room[k] / x
			}
		}
		d.work += 2
		effect := d.effect(giver, taker, holding{vec: vec{h.vec[0] * part, h.vec[1] * part}})
		at := len(pairs)
		for at > 0 && effect.beats(pairs[at-1].effect) {
			at--
		}
		if at < mostPartners {
			pairs = slices.Insert(pairs, at, choice{shift: shift{giver: giver, taker: taker}, effect: effect})
			pairs = pairs[:min(len(pairs), mostPartners)]
		}
	}
	return pairs
}

// A trade says how much should go from one node to another.
type trade struct {
	giver, taker int
	want         vec  // enough to settle both and to leave them equally far from their shares
	room         vec  // the most that puts neither in trouble
	limit        vec  // the most that the taker may take
	measure      int  // the one that presses
	loose        bool // whether to try more than there is room for
	fromStart    bool // more must go later, so a cut from the middle of a span would leave scraps that add moves
}

func (d *draft) newTrade(giver, taker int, loose bool) trade {
	t := trade{giver: giver, taker: taker, measure: d.by, loose: loose}
	from, to := &d.aims[giver], &d.aims[taker]
	has, other := d.held[giver].vec, d.held[taker].vec
	for k := range t.want {
		t.want[k], t.limit[k] = positive(has[k]-from.most[k]), positive(to.most[k]-other[k])
	}
	x, y := has[d.by], other[d.by]
	t.room = t.limit
	t.room[d.by] = positive(min(t.limit[d.by], to.high-y, x-from.low))
	if d.modest && y < to.low && !from.leaving {
		t.room[d.by] = min(t.room[d.by], d.level*to.share-y)
	}
	if d.modest && x > from.high {
		t.room[d.by] = min(t.room[d.by], positive(x-min(d.level, 1+d.Tolerance/2)*from.share))
	}
	t.fromStart = from.leaving || d.modest && x-from.high > t.room[d.by]
	if from.leaving {
		t.want = unlimited
		return t
	}
	if t.want[1-d.by] > 0 {
		t.measure = 1 - d.by
	}
	even := ((x-from.share)*from.stiffness - (y-to.share)*to.stiffness) / (from.stiffness + to.stiffness)
	t.want[d.by] = max(t.want[d.by], even, x-from.high, to.low-y)
	return t
}

// scan looks for a better choice among the giver's spans: the largest, those near the right size, and some others.
func (d *draft) scan(t trade, best *choice) {
	spans := d.free[t.measure][t.giver]
	if len(spans) <= 5*fewSpans {
		for _, s := range spans {
			d.cut(t, s, best)
		}
		return
	}
	right := min(t.want[t.measure], t.room[t.measure])
	at := sort.Search(len(spans), func(i int) bool { return d.size(spans[i], t.measure) <= right })
	for _, s := range spans[:fewSpans] {
		d.cut(t, s, best)
	}
	for _, s := range spans[max(fewSpans, at-fewSpans):min(len(spans), at+fewSpans)] {
		d.cut(t, s, best)
	}
	for range fewSpans {
		d.cut(t, spans[d.random.IntN(len(spans))], best)
	}
}

// cut looks for a better choice among the parts of one free span.
func (d *draft) cut(t trade, s span, best *choice) {
	offer := func(from, to int) {
		if from >= to || to > s.to {
			return
		}
		h := d.weigh(span{from, to})
		if !h.within(t.limit) {
			return
		}
		if effect := d.effect(t.giver, t.taker, h); effect.beats(best.effect) {
			*best = choice{shift{span{from, to}, t.giver, t.taker}, s, effect}
		}
	}
	stride := 1 + (s.to-s.from-1)/mostStarts
	for from := s.from; from < s.to; from += stride {
		d.work += 2
		end := d.reach(span{from, s.to}, t.room)
		enough := from + 1 + sort.Search(end-from, func(i int) bool { return t.want.within(d.weigh(span{from, from + 1 + i}).vec) })
		offer(from, min(enough, end))
		if enough <= end {
			offer(from, enough-1)
		}
		if t.loose {
			offer(from, end+1)
			offer(from, d.reach(span{from, s.to}, t.limit))
		}
		if end > from && t.fromStart {
			return
		}
		// Later starts only give less of what is already too little.
		if end == s.to && d.size(span{from, min(from+stride, end)}, t.measure) > 0 && enough > end && !t.loose {
			return
		}
	}
}
