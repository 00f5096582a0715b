package anneal

import (
	"math"
	"math/rand/v2"
	"slices"
)

// Of the moves, these many take a whole group of connected operators along, and these many try a random option.
const floodPercent, wildPercent = 40, 15

// A mover tries moves. One takes a few neighboring operators to a target, and covers them anew,
// together with those that they were chained to or could now be.
type mover struct {
	clock
	random    *rand.PCG
	favorites [][]int32 // see [Hints.Targets]
	timed     bool

	set       []int32 // whole covers
	inSet     []bool
	targets   []int32 // by operator in the set: where it is to go
	old       []*item // by operator in the set
	best      []*item // by operator in the set: the item that ends there, if one does
	scores    []float64
	producers []int32
}

func newMover(b *books, seed uint64) mover {
	n := len(b.Operators)
	return mover{
		clock: newClock(b), random: rand.NewPCG(seed, 1), inSet: make([]bool, n), targets: make([]int32, n),
		old: make([]*item, n), best: make([]*item, n), scores: make([]float64, n),
	}
}

// below returns a random number from 0 to n-1.
func (m *mover) below(n int) int { return int((m.random.Uint64() >> 32) * uint64(n) >> 32) }

func (m *mover) fraction() float64 { return (float64(m.random.Uint64()>>11) + 0.5) / (1 << 53) }

func (m *mover) neighbor(v int32) int32 {
	op := &m.Operators[v]
	switch i := m.below(len(op.In) + len(op.Out)); {
	case i < len(op.In):
		return m.Edges[op.In[i]].Producer
	case len(op.Out) > 0:
		return m.Edges[op.Out[i-len(op.In)]].Reader
	}
	return v
}

// destination picks a target for an operator.
func (m *mover) destination(v int32) int32 {
	switch dice, favorites := m.below(100), m.favorites[v]; {
	case dice < 30:
		return m.items[m.neighbor(v)].target
	case dice < 40:
		return m.items[m.neighbor(m.neighbor(m.neighbor(v)))].target
	case dice < 45 || len(favorites) == 0:
		return int32(m.below(len(m.Targets)))
	default:
		return favorites[m.below(1+m.below(len(favorites)))]
	}
}

// open adds an operator's cover to the set, to stay where it is.
func (m *mover) open(v int32) {
	if it := m.items[v]; !m.inSet[v] {
		for _, u := range m.Covers[it.cover].Operators {
			m.set, m.inSet[u], m.old[u], m.targets[u] = append(m.set, u), true, it, it.target
		}
	}
}

// gather chooses the set and its targets, starting with an operator that is to go to a target.
func (m *mover) gather(v, target int32) {
	m.open(v)
	m.targets[v] = target
	from := m.items[v].target
	if from == target {
		m.open(m.neighbor(v))
		return
	}
	if m.below(100) < floodPercent {
		m.flood(from, target)
		return
	}
	for at, steps := v, [...]int{0, 0, 1, 2, 3, 5, 8, 14}[m.below(8)]; steps > 0; steps-- {
		if next := m.neighbor(at); m.items[next].target == from && len(m.on(next, target)) > 0 {
			m.open(next)
			m.targets[next], at = target, next
		}
	}
	for _, u := range m.set {
		if op := &m.Operators[u]; m.targets[u] == target && m.old[u].target != target {
			if len(op.In) > 0 {
				m.join(m.Edges[op.In[m.below(len(op.In))]].Producer, target)
			}
			if len(op.Out) == 1 {
				m.join(m.Edges[op.Out[0]].Reader, target)
			}
		}
	}
}

// flood takes along the operators that are connected to the set on its target: those after it, before it, or both.
func (m *mover) flood(from, target int32) {
	most, side, first := 4<<m.below(6), m.below(3), m.set[0]
	take := func(u int32) {
		if m.items[u].target == from && (side == 0 || side == 1 == (u > first)) && len(m.set) < most {
			m.open(u)
		}
	}
	for i := 0; i < len(m.set); i++ {
		u := m.set[i]
		if len(m.on(u, target)) == 0 {
			continue
		}
		m.targets[u] = target
		for _, edge := range m.Operators[u].In {
			take(m.Edges[edge].Producer)
		}
		for _, edge := range m.Operators[u].Out {
			take(m.Edges[edge].Reader)
		}
	}
}

// join opens an operator if it is on a target already.
func (m *mover) join(v, target int32) {
	if m.items[v].target == target {
		m.open(v)
	}
}

// postSet posts the set's options, and every stream that they send or read.
func (m *mover) postSet(sign float64) {
	for _, v := range m.set {
		if it := m.items[v]; m.Covers[it.cover].Last == v {
			m.postItem(v, it, sign)
			m.postOutput(v, sign)
		}
	}
	for _, producer := range m.producers {
		m.postOutput(producer, sign)
	}
}

func (m *mover) seatSet(items []*item) {
	for _, v := range m.set {
		if it := items[v]; m.Covers[it.cover].Last == v {
			m.seat(it)
		}
	}
}

// shrink leaves in the set only what changes, and lists the producers outside it that feed it.
func (m *mover) shrink() {
	m.set = slices.DeleteFunc(m.set, func(v int32) bool {
		m.inSet[v] = m.best[v] != m.old[v]
		return !m.inSet[v]
	})
	m.producers = m.producers[:0]
	for _, v := range m.set {
		for _, edge := range m.Operators[v].In {
			if producer := m.Edges[edge].Producer; !m.inSet[producer] && !slices.Contains(m.producers, producer) {
				m.producers = append(m.producers, producer)
			}
		}
	}
}

// try proposes a move of an operator, and makes it if it costs little enough for the temperature.
func (m *mover) try(v int32, temperature float64) {
	target, wild := m.destination(v), int32(-1)
	if len(m.on(v, target)) == 0 {
		return
	}
	if m.below(100) < wildPercent {
		wild = v
	}
	m.gather(v, target)
	if slices.Sort(m.set); m.cover(wild) {
		m.shrink()
		m.judge(-temperature * math.Log(m.fraction()))
	}
	for _, u := range m.set {
		m.inSet[u] = false
	}
	m.set = m.set[:0]
}

func (m *mover) judge(allowance float64) {
	if m.timed && slices.ContainsFunc(m.set, func(v int32) bool { return m.finish[v]+m.tail[v] > 0 }) {
		allowance += m.fined(m.set, m.inSet)
	}
	m.postSet(-1)
	m.seatSet(m.best)
	m.postSet(1)
	if m.timed {
		allowance -= m.fined(m.set, m.inSet)
	}
	if !m.settle(allowance) {
		m.seatSet(m.old)
	} else if m.timed {
		m.retime(m.set)
	}
}
