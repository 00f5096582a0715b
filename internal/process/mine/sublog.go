package mine

import (
	"encoding/binary"
	"slices"

	"github.com/weir/weir/internal/process"
)

// A sublog is what a miner works on: distinct sequences with their counts, over activities that all occur.
type sublog struct {
	names    []string
	variants []process.Variant // none is empty
	empty    int               // cases with no steps
}

func wholeLog(l *process.Log) *sublog {
	g := newGatherer(l.Activities)
	for _, c := range l.Cases {
		g.add(c.Steps, 1)
	}
	return g.done()
}

func (l *sublog) cases() int {
	n := l.empty
	for _, v := range l.variants {
		n += v.Count
	}
	return n
}

// A gatherer makes a sublog of pieces of another's sequences.
type gatherer struct {
	sublog
	seen map[string]int
	key  []byte
}

func newGatherer(names []string) *gatherer {
	return &gatherer{sublog: sublog{names: names}, seen: map[string]int{}}
}

// add copies steps if it keeps them.
func (g *gatherer) add(steps []process.Activity, count int) {
	if len(steps) == 0 {
		g.empty += count
		return
	}
	g.key = g.key[:0]
	for _, step := range steps {
		g.key = binary.AppendUvarint(g.key, uint64(step))
	}
	if at, known := g.seen[string(g.key)]; known {
		g.variants[at].Count += count
		return
	}
	g.seen[string(g.key)] = len(g.variants)
	g.variants = append(g.variants, process.Variant{Steps: slices.Clone(steps), Count: count})
}

// done numbers the activities that occur, in the order that they had.
func (g *gatherer) done() *sublog {
	used := newSet(len(g.names))
	for _, v := range g.variants {
		for _, step := range v.Steps {
			used.add(int(step))
		}
	}
	l, number := &sublog{variants: g.variants, empty: g.empty}, make([]process.Activity, len(g.names))
	for a := range used.members() {
		number[a], l.names = process.Activity(len(l.names)), append(l.names, g.names[a])
	}
	for _, v := range l.variants {
		for i, step := range v.Steps {
			v.Steps[i] = number[step]
		}
	}
	return l
}

// A tally counts how often one activity comes right after another. One more number, edge, stands for both the
// start and the end of a case.
type tally struct {
	edge   int
	counts []int
}

func (l *sublog) tally() tally {
	n := len(l.names)
	t := tally{edge: n, counts: make([]int, (n+1)*(n+1))}
	for _, v := range l.variants {
		before := n
		for _, step := range v.Steps {
			t.after(before)[step] += v.Count
			before = int(step)
		}
		t.after(before)[n] += v.Count
	}
	return t
}

// after has the count of each activity right after a.
func (t tally) after(a int) []int { return t.counts[a*(t.edge+1):][:t.edge+1] }

// mostAfter leaves out repeats of a, beside which every way on would look rare.
func (t tally) mostAfter(a int) (most int) {
	for b, count := range t.after(a) {
		if b != a {
			most = max(most, count)
		}
	}
	return most
}

// A graph tells only whether one activity comes right after another.
type graph struct {
	all, starts, ends set
	out, in           []set
}

func newGraph(size int) *graph {
	return &graph{all: newSet(size), starts: newSet(size), ends: newSet(size), out: newSets(size), in: newSets(size)}
}

// link takes its numbers as a tally does.
func (g *graph) link(a, b int) {
	switch edge := len(g.out); {
	case a == edge && b == edge:
	case a == edge:
		g.starts.add(b)
	case b == edge:
		g.ends.add(a)
	default:
		g.out[a].add(b)
		g.in[b].add(a)
	}
}

// graph leaves out what follows an activity less often than the share noise of what else follows it most.
func (l *sublog) graph(noise float64) *graph {
	g := newGraph(len(l.names))
	for a := range l.names {
		g.all.add(a)
	}
	if noise == 0 {
		for _, v := range l.variants {
			before := len(l.names)
			for _, step := range v.Steps {
				g.link(before, int(step))
				before = int(step)
			}
			g.ends.add(before)
		}
		return g
	}
	t := l.tally()
	for a := range t.edge + 1 {
		most := t.mostAfter(a)
		for b, count := range t.after(a) {
			if common(count, most, noise) {
				g.link(a, b)
			}
		}
	}
	return g
}

// copyWithout makes g the graph of whole's log without an activity, where the bridges lead around it.
func (g *graph) copyWithout(whole *graph, a int, bridges [][2]int32) {
	copy(g.all, whole.all)
	copy(g.starts, whole.starts)
	copy(g.ends, whole.ends)
	for _, s := range []set{g.all, g.starts, g.ends} {
		s.remove(a)
	}
	for b := range whole.out {
		copy(g.out[b], whole.out[b])
		copy(g.in[b], whole.in[b])
		g.out[b].remove(a)
		g.in[b].remove(a)
	}
	for _, bridge := range bridges {
		g.link(int(bridge[0]), int(bridge[1]))
	}
}
