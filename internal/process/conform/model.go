package conform

import (
	"iter"
	"math/bits"
	"slices"

	"github.com/weir/weir/internal/process/petri"
)

// A label is an activity of the log, or a higher number for one that only the net has.
type label = int32

const (
	silent label = -1
	// finish stands where a label is asked for, once a trace has no event left.
	finish label = -2
)

// A model is a net indexed for one log. It does not change, so goroutines share it.
type model struct {
	*petri.Net
	names   []string  // of each label
	labels  []label   // of each transition
	bearers [][]int32 // each label's transitions
	// takers are the transitions that need a place's tokens, and givers those that leave it more than they found.
	takers, givers [][]int32
	initial, final tokens
	// owed has the labels that fire in every run that gets rid of a place's token. It is nil if no run does.
	owed []set
	// bulk is how many states one state counts as, since time and memory for each grow with the net.
	bulk int
}

// bulkyNet is the number of places, transitions and arcs at which a state begins to count twice.
const bulkyNet = 1000

func newModel(net *petri.Net, activities []string) *model {
	m := &model{Net: net, names: slices.Clone(activities), initial: widen(net.Initial), final: widen(net.Final)}
	m.takers, m.givers = make([][]int32, len(net.Places)), make([][]int32, len(net.Places))
	m.bearers = make([][]int32, len(activities))
	known := map[string]label{}
	for a, name := range activities {
		known[name] = label(a)
	}
	taken := make([]int32, len(net.Places))
	for i, t := range net.Transitions {
		l, ok := known[t.Label]
		if t.Silent {
			l = silent
		} else {
			if !ok {
				l = label(len(m.names))
				known[t.Label], m.names, m.bearers = l, append(m.names, t.Label), append(m.bearers, nil)
			}
			m.bearers[l] = append(m.bearers[l], int32(i))
		}
		m.labels = append(m.labels, l)
		for _, a := range t.In {
			m.takers[a.Place], taken[a.Place] = append(m.takers[a.Place], int32(i)), a.Weight
		}
		for _, a := range t.Out {
			if a.Weight > taken[a.Place] {
				m.givers[a.Place] = append(m.givers[a.Place], int32(i))
			}
		}
		for _, a := range t.In {
			taken[a.Place] = 0
		}
	}
	m.bulk = 1 + (len(net.Places)+len(net.Transitions)+m.arcs()+len(m.names)/8)/bulkyNet
	m.findOwed()
	return m
}

func (m *model) arcs() (n int) {
	for _, t := range m.Transitions {
		n += len(t.In) + len(t.Out)
	}
	return n
}

// simplicity is 1 while places and transitions have two arcs each or fewer on average, and falls as they have more.
func (m *model) simplicity() float64 {
	degree := 2 * float64(m.arcs()) / float64(max(1, len(m.Places)+len(m.Transitions)))
	return 1 / (1 + max(0, degree-2))
}

// findOwed works backwards from the final marking. A token leaves by one of its takers, whose own tokens must
// leave in turn, so it owes what all its takers have in common.
func (m *model) findOwed() {
	m.owed = make([]set, len(m.Places))
	var queue []int32
	queued := make([]bool, len(m.Transitions))
	for t := range m.Transitions {
		queue, queued[t] = append(queue, int32(t)), true
	}
	for ; len(queue) > 0; queue = queue[1:] {
		t := queue[0]
		queued[t] = false
		owed := m.owedAfter(t)
		if owed == nil {
			continue
		}
		for _, a := range m.Transitions[t].In {
			if m.owed[a.Place] == nil {
				m.owed[a.Place] = slices.Clone(owed)
			} else if !m.owed[a.Place].keep(owed) {
				continue
			}
			for _, giver := range m.givers[a.Place] {
				if !queued[giver] {
					queue, queued[giver] = append(queue, giver), true
				}
			}
		}
	}
}

// owedAfter returns the labels of every run that starts with t, or nil while none is known to end well.
func (m *model) owedAfter(t int32) set {
	owed := newSet(len(m.names))
	if m.labels[t] != silent {
		owed.add(m.labels[t])
	}
	for _, a := range m.Transitions[t].Out {
		if _, gives := slices.BinarySearch(m.givers[a.Place], t); !gives || m.final[a.Place] > 0 {
			continue
		}
		if m.owed[a.Place] == nil {
			return nil
		}
		owed.join(m.owed[a.Place])
	}
	return owed
}

// tokens is a marking with room for what an unbounded net with heavy arcs piles up.
type tokens []int64

func widen(marking petri.Marking) tokens {
	wide := make(tokens, len(marking))
	for p, n := range marking {
		wide[p] = int64(n)
	}
	return wide
}

// lack counts the tokens that arcs need and do not find.
func (k tokens) lack(arcs []petri.Arc) (n int64) {
	for _, a := range arcs {
		n += max(0, int64(a.Weight)-k[a.Place])
	}
	return n
}

// fire fires t so many times. -1 undoes it.
func (k tokens) fire(t *petri.Transition, times int64) {
	for _, a := range t.In {
		k[a.Place] -= times * int64(a.Weight)
	}
	for _, a := range t.Out {
		k[a.Place] += times * int64(a.Weight)
	}
}

// A set has a bit for each label.
type set []uint64

func newSet(labels int) set    { return make(set, labels/64+1) }
func (s set) add(l label)      { s[l/64] |= 1 << (l % 64) }
func (s set) has(l label) bool { return s[l/64]&(1<<(l%64)) != 0 }

func (s set) join(other set) {
	for i, word := range other {
		s[i] |= word
	}
}

// keep removes what other lacks, and reports whether there was any.
func (s set) keep(other set) (changed bool) {
	for i, word := range other {
		changed = changed || s[i]&^word != 0
		s[i] &= word
	}
	return changed
}

func (s set) size() (n int) {
	for _, word := range s {
		n += bits.OnesCount64(word)
	}
	return n
}

// except yields the labels that other lacks. It may be nil.
func (s set) except(other set) iter.Seq[label] {
	return func(yield func(label) bool) {
		for i, word := range s {
			if other != nil {
				word &^= other[i]
			}
			for ; word != 0; word &= word - 1 {
				if !yield(label(i*64 + bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}
