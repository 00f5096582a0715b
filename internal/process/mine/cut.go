package mine

import (
	"slices"

	"github.com/weir/weir/internal/process/tree"
)

// A cut parts a graph's activities among the children of one operator.
type cut struct {
	operator tree.Operator
	parts    []set
}

// findCut tries the four cuts of Leemans, Fahland and van der Aalst, in their order.
func (g *graph) findCut() (cut, bool) {
	for _, kind := range []struct {
		operator tree.Operator
		find     func() []set
	}{{tree.Choice, g.choiceCut}, {tree.Sequence, g.sequenceCut}, {tree.Parallel, g.parallelCut}, {tree.Loop, g.loopCut}} {
		if parts := kind.find(); len(parts) > 1 {
			return cut{kind.operator, parts}, true
		}
	}
	return cut{}, false
}

func (g *graph) adjacent(a, word int) uint64 { return g.out[a][word] | g.in[a][word] }

// choiceCut finds parts with no edge between them.
func (g *graph) choiceCut() []set { return relation(g.adjacent).components(g.all) }

// sequenceCut finds parts of which each leads to all of the later ones, and to none of the earlier.
func (g *graph) sequenceCut() []set {
	later, earlier := make([]set, len(g.out)), make([]set, len(g.out))
	for a := range g.all.members() {
		if later[a] == nil {
			after, before := closure(a, g.out, later), closure(a, g.in, earlier)
			for b := range after.clone().keep(before).members() {
				later[b], earlier[b] = after, before
			}
		}
	}
	parts := relation(func(a, word int) uint64 { return ^(later[a][word] ^ earlier[a][word]) }).components(g.all)
	slices.SortFunc(parts, func(a, b set) int { return later[b.first()].size() - later[a.first()].size() })
	return g.joinOptional(parts)
}

// closure returns an activity and all that edges lead to from it. It takes the closures that are known whole.
func closure(from int, edges, known []set) set {
	found, pending := newSet(len(edges)), newSet(len(edges))
	for a := from; a >= 0; a = pending.first() {
		if found.add(a); known[a] != nil {
			found.unite(known[a])
		} else {
			pending.unite(edges[a])
		}
		pending.drop(found)
	}
	return found
}

// joinOptional keeps with a part that can be skipped the neighbours that never run without it. Cut apart, each would
// be optional alone: a (b c?)? would become a b? c?, which allows a c.
func (g *graph) joinOptional(parts []set) []set {
	if len(parts) < 3 {
		return parts
	}
	// Each part's edges come from no further back than earliest, and go no further on than latest.
	partOf, earliest, latest := cut{parts: parts}.partOf(len(g.out)), make([]int, len(parts)), make([]int, len(parts))
	for i, part := range parts {
		earliest[i], latest[i] = i, i
		for a := range part.members() {
			for b := range g.in[a].members() {
				earliest[i] = min(earliest[i], partOf[b])
			}
			for b := range g.out[a].members() {
				latest[i] = max(latest[i], partOf[b])
			}
		}
		if part.meets(g.starts) {
			earliest[i] = -1
		}
		if part.meets(g.ends) {
			latest[i] = len(parts)
		}
	}
	var runs [][2]int
	for i := range parts {
		from, to := i, i
		for from > 0 && latest[from-1] <= i {
			from--
		}
		for to+1 < len(parts) && earliest[to+1] >= i {
			to++
		}
		if from > 0 || to+1 < len(parts) { // something leads past it
			runs = append(runs, [2]int{from, to})
		}
	}
	slices.SortStableFunc(runs, func(a, b [2]int) int { return (b[1] - b[0]) - (a[1] - a[0]) })
	taken := make([]bool, len(parts))
	for _, run := range runs {
		if from, to := run[0], run[1]; !slices.Contains(taken[from:to+1], true) {
			for taken[from] = true; to > from; to-- {
				parts[from].unite(parts[to])
				parts[to], taken[to] = nil, true
			}
		}
	}
	return slices.DeleteFunc(parts, func(part set) bool { return part == nil })
}

// parallelCut finds parts with every edge between them, both ways, and each with a start and an end.
func (g *graph) parallelCut() (parts []set) {
	var open set // what does not make a part yet
	for _, part := range relation(func(a, word int) uint64 { return ^(g.out[a][word] & g.in[a][word]) }).components(g.all) {
		if !part.meets(g.starts) || !part.meets(g.ends) {
			if open != nil {
				part.unite(open)
			}
			if open = part; !open.meets(g.starts) || !open.meets(g.ends) {
				continue
			}
			open = nil
		}
		parts = append(parts, part)
	}
	if open != nil && len(parts) > 0 {
		parts[0].unite(open)
	}
	return parts
}

// loopCut finds a body with the starts and ends, and then ways back: each is entered from all the ends, and left
// for all the starts, and has no other edge to the body.
func (g *graph) loopCut() []set {
	if g.starts.first() < 0 || g.ends.first() < 0 {
		return nil
	}
	rim := g.starts.clone().unite(g.ends)
	allOrNone := func(neighbours, wanted set) bool {
		n := neighbours.common(rim)
		return n == 0 || n == wanted.size() && n == neighbours.common(wanted)
	}
	parts := []set{rim.clone()}
	for _, part := range relation(g.adjacent).components(g.all.clone().drop(rim)) {
		back := true
		for a := range part.members() {
			if back = allOrNone(g.in[a], g.ends) && allOrNone(g.out[a], g.starts); !back {
				break
			}
		}
		if back {
			parts = append(parts, part)
		} else {
			parts[0].unite(part)
		}
	}
	return parts
}

func (c cut) partOf(activities int) []int {
	partOf := make([]int, activities)
	for i, part := range c.parts {
		for a := range part.members() {
			partOf[a] = i
		}
	}
	return partOf
}
