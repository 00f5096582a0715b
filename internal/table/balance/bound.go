package balance

import (
	"math"
	"slices"
)

// least is a lower bound on the moves that reach the goal, for a draft that has none yet. A move has one giver
// and one taker, so it is enough to count what each node must give, or what each must take.
func (d *draft) least() int {
	var largest vec // that one move can carry, since it has to stay where it lands
	for _, n := range d.takers {
		for k := range largest {
			largest[k] = max(largest[k], d.top(n)[k])
		}
	}
	gives, takes := 0, 0
	var lacking float64
	var all []float64
	for n := range d.Nodes {
		gives += d.mustGive(n, largest)
		lacking += positive(d.aims[n].low - d.held[n].vec[d.by])
		all = append(all, d.sizes(n, d.by)...)
	}
	slices.Sort(all)
	slices.Reverse(all)
	for _, n := range d.takers {
		takes += cover(all, d.aims[n].low-d.held[n].vec[d.by], math.Inf(1))
	}
	return max(gives, takes, cover(all, lacking, largest[d.by]))
}

func (d *draft) sizes(n, k int) []float64 {
	sizes := make([]float64, len(d.free[k][n]))
	for i, s := range d.free[k][n] {
		sizes[i] = d.size(s, k)
	}
	return sizes
}

func (d *draft) mustGive(n int, largest vec) (moves int) {
	if !d.aims[n].leaving {
		for k := range largest {
			moves = max(moves, cover(d.sizes(n, k), d.held[n].vec[k]-d.top(n)[k], largest[k]))
		}
		return moves
	}
	for _, s := range d.free[0][n] {
		for ; s.from < s.to; moves++ {
			s.from = max(s.from+1, d.reach(s, largest))
		}
	}
	return moves
}

// cover counts the fewest parts that add up to need, if they are cut from the given sizes, which fall, and none
// is above largest.
func cover(sizes []float64, need, largest float64) (parts int) {
	if need <= 0 || largest <= 0 {
		return 0
	}
	need *= 1 - 1e-9 // so that rounding never adds a part
	var rests []float64
	for len(sizes) > 0 && sizes[0] > largest {
		whole := math.Floor(sizes[0] / largest)
		if whole*largest >= need {
			return parts + int(min(math.Ceil(need/largest), math.MaxInt32))
		}
		parts, need = parts+int(min(whole, math.MaxInt32)), need-whole*largest
		rests, sizes = append(rests, sizes[0]-whole*largest), sizes[1:]
	}
	slices.Sort(rests)
	for ; need > 0 && len(sizes)+len(rests) > 0; parts++ {
		if last := len(rests) - 1; last >= 0 && (len(sizes) == 0 || rests[last] > sizes[0]) {
			need, rests = need-rests[last], rests[:last]
		} else {
			need, sizes = need-sizes[0], sizes[1:]
		}
	}
	return parts
}
