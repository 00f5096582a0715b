package mine

import (
	"context"
	"slices"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/process"
	"github.com/weir/weir/internal/process/petri"
)

// andThreshold is the AND measure from which two branches are taken to run together.
const andThreshold = 0.3

// maxChoiceArcs limits the arcs that join rivals to their places, which a log with no order in it makes by the million.
const maxChoiceArcs = 200_000

// A Dependency is an arc that the heuristics miner kept.
type Dependency struct {
	From  string `json:"from"`
	To    string `json:"to"`
	Count int    `json:"count"`
	// Measure nears 1 as the evidence grows. In a loop of one or two activities it is that loop's measure.
	Measure float64 `json:"measure"`
}

// Heuristics is the miner of Weijters and van der Aalst. It keeps the arcs whose measure reaches the threshold, unless
// they are rarer than the share noise at both ends, and enough others to put every activity on a path from start to end.
// The net need not be sound.
func Heuristics(ctx context.Context, l *process.Log, threshold, noise float64) (*petri.Net, []Dependency, error) {
	if err := Admit(l); err != nil {
		return nil, nil, err
	}
	whole := wholeLog(l)
	h := newHeuristics(whole)
	h.keepStrong(threshold, noise)
	h.connect(h.out, func(known, other int) (int, int) { return known, other })
	h.connect(h.in, func(known, other int) (int, int) { return other, known })
	net := h.net(ctx, whole.names)
	if !rare(whole.empty, whole.cases(), noise) {
		net.AddSilent([]int32{petri.Source}, []int32{petri.Sink})
	}
	if err := context.Cause(ctx); err != nil {
		return nil, nil, err
	} else if h.choiceArcs > maxChoiceArcs {
		return nil, nil, diag.Errorf(diag.Pos{}, "the heuristics miner stopped at its limit of %d arcs; raise dependency or noise", maxChoiceArcs)
	}
	net.Reduce()
	var arcs []Dependency
	for a, from := range whole.names {
		for b := range h.out[a].members() {
			if b != h.edge {
				arcs = append(arcs, Dependency{from, whole.names[b], h.after(a)[b], h.measure(a, b)})
			}
		}
	}
	return net, arcs, nil
}

type heuristics struct {
	tally
	// returns counts a b a, by a and b in rising order.
	returns map[[2]int]int
	// out and in are the arcs that are kept.
	out, in    []set
	choiceArcs int
}

func newHeuristics(l *sublog) *heuristics {
	h := &heuristics{tally: l.tally(), returns: map[[2]int]int{}, out: newSets(len(l.names) + 1), in: newSets(len(l.names) + 1)}
	for _, v := range l.variants {
		for i := 2; i < len(v.Steps); i++ {
			if a, b := int(v.Steps[i]), int(v.Steps[i-1]); a != b && v.Steps[i] == v.Steps[i-2] {
				h.returns[[2]int{min(a, b), max(a, b)}] += v.Count
			}
		}
	}
	return h
}

// measure is (|a>b| - |b>a|) / (|a>b| + |b>a| + 1), or n / (n + 1) for a short loop that was seen n times.
func (h *heuristics) measure(a, b int) float64 {
	ahead, back := float64(h.after(a)[b]), float64(h.after(b)[a])
	if a == b || a == h.edge || b == h.edge {
		back = 0
	}
	measure := (ahead - back) / (ahead + back + 1)
	// A branch that repeats beside another also gives a b a. But in a loop, most of the rarer direction is a return.
	if n := float64(h.returns[[2]int{min(a, b), max(a, b)}]); n > min(ahead, back)/2 {
		return max(measure, n/(n+1))
	}
	return measure
}

func (h *heuristics) keep(a, b int) {
	h.out[a].add(b)
	h.in[b].add(a)
}

func (h *heuristics) keepStrong(threshold, noise float64) {
	mostIn := make([]int, h.edge+1)
	for i, count := range h.counts {
		if a, b := i/len(mostIn), i%len(mostIn); a != b {
			mostIn[b] = max(mostIn[b], count)
		}
	}
	for a := range h.edge + 1 {
		mostOut := h.mostAfter(a)
		for b, count := range h.after(a) {
			if common(count, min(mostOut, mostIn[b]), noise) && h.measure(a, b) >= threshold {
				h.keep(a, b)
			}
		}
	}
}

// connect adds the best arc from what the edge of a case leads to, until that is everything. With the arcs turned
// about, everything leads to the edge.
func (h *heuristics) connect(arcs []set, turn func(known, other int) (from, to int)) {
	left, best := newSet(h.edge+1), make([]struct {
		known   int
		measure float64 // above -1, if there is any arc
	}, h.edge+1)
	for a := range best {
		left.add(a)
		best[a].measure = -1
	}
	for next := h.edge; ; h.keep(turn(best[next].known, next)) {
		found := relation(func(a, word int) uint64 { return arcs[a][word] }).reach(next, left)
		if next = left.drop(found).first(); next < 0 {
			return
		}
		for other := range left.members() {
			for known := range found.members() {
				if a, b := turn(known, other); h.after(a)[b] > 0 && h.measure(a, b) > best[other].measure {
					best[other].known, best[other].measure = known, h.measure(a, b)
				}
			}
			if best[other].measure > best[next].measure {
				next = other
			}
		}
	}
}

// together reports whether b and c, two neighbours on one side of a, both run. Their AND measure is how often they
// follow each other, over how often they are next to a. If one leads to the other, that explains it instead.
func (h *heuristics) together(a, b, c, besideA int) bool {
	if b == a || c == a || b == h.edge || c == h.edge || h.out[b].has(c) || h.out[c].has(b) {
		return false
	}
	return float64(h.after(b)[c]+h.after(c)[b])/float64(besideA+1) >= andThreshold
}

// choices covers a's neighbours on one side with sets of rivals. One of each set runs, so each is a place.
func (h *heuristics) choices(a int, neighbours set, count func(b int) int) (choices []set) {
	list := slices.Collect(neighbours.members())
	rivals, uncovered := newSets(len(list)), newSets(len(list))
	for i, b := range list {
		for j, c := range list {
			if i == j || !h.together(a, b, c, count(b)+count(c)) {
				rivals[i].add(j)
				uncovered[i].add(j)
			}
		}
	}
	for i := range list {
		for uncovered[i].first() >= 0 && h.choiceArcs <= maxChoiceArcs {
			clique := rivals[i].clone().keep(rivals[uncovered[i].first()])
			for j := range list {
				if clique.has(j) {
					clique.keep(rivals[j])
				}
			}
			choice := newSet(h.edge + 1)
			for j := range clique.members() {
				uncovered[j].drop(clique)
				choice.add(list[j])
			}
			choices, h.choiceArcs = append(choices, choice), h.choiceArcs+choice.size()
		}
	}
	return choices
}

// net gives each activity a place for each choice before and after it, and each arc a silent transition from the
// places in which it is a rival to those at its other end.
func (h *heuristics) net(ctx context.Context, names []string) *petri.Net {
	net := petri.NewWorkflow()
	takes, gives := map[[2]int][]int32{}, map[[2]int][]int32{} // by arc
	for a := 0; a <= h.edge && ctx.Err() == nil && h.choiceArcs <= maxChoiceArcs; a++ {
		var before, after []int32
		for _, choice := range h.choices(a, h.in[a], func(b int) int { return h.after(b)[a] }) {
			before = append(before, net.AddPlace())
			for b := range choice.members() {
				gives[[2]int{b, a}] = append(gives[[2]int{b, a}], before[len(before)-1])
			}
		}
		for _, choice := range h.choices(a, h.out[a], func(b int) int { return h.after(a)[b] }) {
			after = append(after, net.AddPlace())
			for b := range choice.members() {
				takes[[2]int{a, b}] = append(takes[[2]int{a, b}], after[len(after)-1])
			}
		}
		if a < h.edge {
			net.AddStep(names[a], before, after)
		} else if len(names) > 0 {
			net.AddSilent([]int32{petri.Source}, after)
			net.AddSilent(before, []int32{petri.Sink})
		}
	}
	for a := range h.out {
		for b := range h.out[a].members() {
			net.AddSilent(takes[[2]int{a, b}], gives[[2]int{a, b}])
		}
	}
	return net
}
