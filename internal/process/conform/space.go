package conform

import (
	"encoding/binary"
)

// A marking is a number that a [space] gave to some tokens.
type marking = int32

// A space is the part of a net's reachability graph that one goroutine has needed so far. It only saves work:
// no result depends on what it holds.
type space struct {
	*model
	numbers  map[string]marking
	packed   []string // each marking's marked places and their tokens
	outlooks []outlook
	known    map[question][]step

	scratch tokens
	key     []byte
	chosen  []bool // by transition
	work    []int32
	reached []bool  // by place
	waiting []int32 // by transition
}

// An outlook bounds what may follow a marking.
type outlook struct {
	// possible has every label that could still fire, and owed only labels that have to.
	possible, owed set
	// hopeless proves that the final marking is out of reach.
	hopeless bool
}

type question struct {
	from marking
	goal label
	// loud is 1 if any transition may fire on the way, and 0 if only silent ones may. As a bool it would slow the map.
	loud int32
}

// A step fires a transition.
type step struct {
	transition int32
	to         marking
}

func newSpace(m *model) *space {
	return &space{
		model: m, numbers: map[string]marking{}, known: map[question][]step{},
		scratch: make(tokens, len(m.Places)), reached: make([]bool, len(m.Places)),
		chosen: make([]bool, len(m.Transitions)), waiting: make([]int32, len(m.Transitions)),
	}
}

func (s *space) number(k tokens) marking {
	s.key = s.key[:0]
	for p, n := range k {
		if n != 0 {
			s.key = binary.AppendUvarint(binary.AppendUvarint(s.key, uint64(p)), uint64(n))
		}
	}
	m, ok := s.numbers[string(s.key)]
	if !ok {
		m = marking(len(s.packed))
		s.packed, s.outlooks = append(s.packed, string(s.key)), append(s.outlooks, outlook{})
		s.numbers[s.packed[m]] = m
	}
	return m
}

// unpack returns a marking's tokens, which hold until the space is next used.
func (s *space) unpack(m marking) tokens {
	clear(s.scratch)
	s.key = append(s.key[:0], s.packed[m]...)
	for rest := s.key; len(rest) > 0; {
		place, i := binary.Uvarint(rest)
		n, j := binary.Uvarint(rest[i:])
		s.scratch[place], rest = int64(n), rest[i+j:]
	}
	return s.scratch
}

// after returns the marking that t makes of k, and leaves k as it was.
func (s *space) after(k tokens, t int32) marking {
	k.fire(&s.Transitions[t], 1)
	to := s.number(k)
	k.fire(&s.Transitions[t], -1)
	return to
}

// steps lists the firings worth trying on the way to a transition with the goal's label, or to the final marking.
//
// They are the enabled part of a stubborn set: the goal's transitions; for each member that is disabled, the givers
// of one place that it waits for; and for each that is enabled, its rivals for tokens. Any run to the goal can be
// reordered to begin with one of them, at the same cost. So branches that run side by side are not interleaved.
func (s *space) steps(q question) []step {
	steps, ok := s.known[q]
	if ok {
		return steps
	}
	k := s.unpack(q.from)
	s.work = s.work[:0]
	if q.goal == finish {
		s.choose(s.finishers(k, q), q)
	} else {
		s.choose(s.bearers[q.goal], q)
	}
	for i := 0; i < len(s.work); i++ {
		t := s.work[i]
		var needed []int32
		fewest := -1
		for _, a := range s.Transitions[t].In {
			if k[a.Place] < int64(a.Weight) {
				if n := s.unchosen(s.givers[a.Place], q); fewest < 0 || n < fewest {
					needed, fewest = s.givers[a.Place], n
				}
			}
		}
		if fewest >= 0 {
			s.choose(needed, q)
			continue
		}
		steps = append(steps, step{t, s.after(k, t)})
		for _, a := range s.Transitions[t].In {
			s.choose(s.takers[a.Place], q)
		}
	}
	for _, t := range s.work {
		s.chosen[t] = false
	}
	s.known[q] = steps
	return steps
}

// finishers returns transitions of which one has to fire before k can be final.
func (s *space) finishers(k tokens, q question) (best []int32) {
	fewest := -1
	for p, n := range k {
		if n == s.final[p] {
			continue
		}
		needed := s.givers[p]
		if n > s.final[p] {
			needed = s.takers[p]
		}
		if n := s.unchosen(needed, q); fewest < 0 || n < fewest {
			best, fewest = needed, n
		}
	}
	return best
}

func (s *space) eligible(t int32, q question) bool {
	return !s.chosen[t] && (q.loud == 1 || s.labels[t] == silent || s.labels[t] == q.goal)
}

func (s *space) unchosen(transitions []int32, q question) (n int) {
	for _, t := range transitions {
		if s.eligible(t, q) {
			n++
		}
	}
	return n
}

func (s *space) choose(transitions []int32, q question) {
	for _, t := range transitions {
		if s.eligible(t, q) {
			s.chosen[t], s.work = true, append(s.work, t)
		}
	}
}

// outlook finds what is possible by playing the net as if firing used no token up.
func (s *space) outlook(m marking) outlook {
	if s.outlooks[m].possible != nil {
		return s.outlooks[m]
	}
	o := outlook{possible: newSet(len(s.names)), owed: newSet(len(s.names))}
	s.work = s.work[:0]
	for t := range s.Transitions {
		if s.waiting[t] = int32(len(s.Transitions[t].In)); s.waiting[t] == 0 {
			s.work = append(s.work, int32(t))
		}
	}
	clear(s.reached)
	for p, n := range s.unpack(m) {
		if n > 0 {
			s.reach(int32(p))
		}
		if n > s.final[p] {
			o.hopeless = o.hopeless || s.owed[p] == nil
			o.owed.join(s.owed[p])
		}
	}
	for i := 0; i < len(s.work); i++ {
		t := s.work[i]
		if s.labels[t] != silent {
			o.possible.add(s.labels[t])
		}
		for _, a := range s.Transitions[t].Out {
			s.reach(a.Place)
		}
	}
	for p, n := range s.final {
		o.hopeless = o.hopeless || n > 0 && !s.reached[p]
	}
	for range o.owed.except(o.possible) {
		o.hopeless = true
	}
	s.outlooks[m] = o
	return o
}

func (s *space) reach(place int32) {
	if s.reached[place] {
		return
	}
	s.reached[place] = true
	for _, t := range s.takers[place] {
		if s.waiting[t]--; s.waiting[t] == 0 {
			s.work = append(s.work, t)
		}
	}
}
