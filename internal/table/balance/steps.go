package balance

import (
	"cmp"
	"slices"
)

// orderWork bounds the search for a safe order, in moves looked at.
const orderWork = 5_000_000

// order sorts moves so that none lands on a node without room for its bytes, and reports whether it could.
// As far as that allows, the busiest go first.
func (t *table) order(moves []shift, before []holding) (_ []shift, safe bool) {
	slices.SortStableFunc(moves, func(a, b shift) int { return cmp.Compare(t.size(b.span, load), t.size(a.span, load)) })
	o := ordering{table: t, room: make([]float64, len(before)), due: make([]float64, len(before))}
	for n, h := range before {
		o.room[n] = t.most[n][bytes] - h.vec[bytes]
	}
	for _, m := range moves {
		o.due[m.taker] += t.size(m.span, bytes)
	}
	if o.extend(moves) {
		return o.done, true
	}
	return o.best, false
}

type ordering struct {
	*table
	room, due []float64 // by node: the bytes that it can take now, and those still to come
	done      []shift
	best      []shift // the order that stayed safe for longest
	longest   int
	work      int
}

// extend adds the pending moves to those that are done, or changes nothing and returns false.
func (o *ordering) extend(pending []shift) bool {
	mark := len(o.done)
	pending = slices.Clone(pending)
	// A move to a node that has room for all that is due can stand in nobody's way.
	for count := -1; count != len(pending); {
		count = len(pending)
		o.work += count
		pending = slices.DeleteFunc(pending, func(m shift) bool {
			harmless := o.due[m.taker] <= o.room[m.taker] || o.size(m.span, bytes) == 0
			if harmless {
				o.push(m)
			}
			return harmless
		})
	}
	if len(pending) == 0 {
		return true
	}
	if o.best == nil || len(o.done) > o.longest {
		o.best, o.longest = slices.Concat(o.done, pending), len(o.done)
	}
	for i, m := range pending {
		if o.size(m.span, bytes) > o.room[m.taker] || o.work > orderWork {
			continue
		}
		o.push(m)
		if o.extend(slices.Concat(pending[:i], pending[i+1:])) {
			return true
		}
		o.pop()
	}
	for len(o.done) > mark {
		o.pop()
	}
	return false
}

func (o *ordering) push(m shift) {
	o.done = append(o.done, m)
	o.carry(m, o.size(m.span, bytes))
}

func (o *ordering) pop() {
	m := o.done[len(o.done)-1]
	o.done = o.done[:len(o.done)-1]
	o.carry(m, -o.size(m.span, bytes))
}

func (o *ordering) carry(m shift, size float64) {
	o.room[m.giver] += size
	o.room[m.taker] -= size
	o.due[m.taker] -= size
}

// byRegion says the moves in terms of regions.
func (t *table) byRegion(steps []shift) (splits []Split, moves []Move) {
	for _, s := range steps {
		for r := t.regionOf(s.from); t.first[r] < s.to; r++ {
			count := len(t.Regions[r].Pieces)
			m := Move{r, max(0, s.from-t.first[r]), min(count, s.to-t.first[r]), s.taker}
			moves = append(moves, m)
			for _, end := range [...]int{m.From, m.To} {
				if end > 0 && end < count {
					splits = append(splits, Split{r, end})
				}
			}
		}
	}
	slices.SortFunc(splits, func(a, b Split) int { return cmp.Or(a.Region-b.Region, a.Piece-b.Piece) })
	return slices.Compact(splits), moves
}

// mergedPart is the most of a live node's mean holding that a merged region may have.
const mergedPart = 0.1

// merges joins neighbours for as long as the whole stays small and quiet. It leaves a region that could
// have joined one that moves for the next proposal.
func (t *table) merges(moves []Move) (regions []int) {
	touched := make([]bool, len(t.Regions))
	for _, m := range moves {
		touched[m.Region] = true
	}
	small := t.Slight.vec().or(defaultSlight)
	for k := range small {
		small[k] = mergedPart * max(small[k], t.movable[k]/float64(max(1, len(t.takers))))
	}
	from := 0
	for r := 1; r < len(t.Regions); r++ {
		n := t.Regions[r].Node
		if n == t.Regions[r-1].Node && !t.Nodes[n].Down && !touched[r] && !touched[r-1] && t.weigh(span{from, t.first[r+1]}).within(small) {
			regions = append(regions, r)
		} else {
			from = t.first[r]
		}
	}
	return regions
}
