package exact

import (
	"slices"

	"github.com/weir/weir/internal/search/model"
)

// several stands for more than one target.
const several = -2

// needs finds what every plan in a node must use. From that it lifts the ceilings'
// intervals, and drops the options that do not fit beside the rest.
type needs struct {
	*space
	byCover, byOperator []need
	byTarget            []need    // of the operators that can run nowhere else
	error               float64   // of all operators
	slotLeast           []float64 // by slot: the least load of its cover's options
	slotOptions         []int32   // by slot: how many of those options load it
	peakLeast           []float64 // by peak row
	peakOptions         []int32   // by peak row: how many options load it
}

// A need is the least that any of some options uses.
type need struct {
	options            int32
	target             int32 // none, the only one, or several
	cpu, memory, error float64
}

func (a *need) include(b need) {
	if a.options == 0 {
		*a = b
		return
	}
	if a.options += b.options; a.target != b.target {
		a.target = several
	}
	lower(&a.cpu, b.cpu)
	lower(&a.memory, b.memory)
	lower(&a.error, b.error)
}

func (a *need) add(b need) {
	a.cpu, a.memory = a.cpu+b.cpu, a.memory+b.memory
}

func newNeeds(sp *space) *needs {
	return &needs{
		space:       sp,
		byCover:     make([]need, len(sp.Covers)),
		byOperator:  make([]need, len(sp.Operators)),
		byTarget:    make([]need, len(sp.Targets)),
		slotLeast:   make([]float64, len(sp.slots)),
		slotOptions: make([]int32, len(sp.slots)),
		peakLeast:   make([]float64, len(sp.rows)-int(sp.peak)),
		peakOptions: make([]int32, len(sp.rows)-int(sp.peak)),
	}
}

// narrow reports whether n may still hold a plan.
func (s *needs) narrow(n *node) bool {
	s.surveyCovers(n)
	s.surveyOperators()
	if !s.surveyTargets(n) {
		return false
	}
	s.liftToLoads(n)
	for _, span := range n.intervals {
		if span.low > span.high {
			return false
		}
	}
	s.creditCovers()
	n.options = slices.DeleteFunc(n.options, func(i int32) bool { return !s.fits(n, &s.choices[i]) })
	return true
}

func (s *needs) surveyCovers(n *node) {
	clear(s.byCover)
	clear(s.slotOptions)
	fill(s.slotLeast, infinity())
	for _, i := range n.options {
		c := &s.choices[i]
		s.byCover[c.cover].include(need{1, c.target, c.cpu, c.memory, c.error})
		for _, l := range c.loads {
			s.slotOptions[l.slot]++
			lower(&s.slotLeast[l.slot], l.amount)
		}
	}
}

// surveyOperators divides each cover's need equally among its operators.
func (s *needs) surveyOperators() {
	clear(s.byOperator)
	for c, whole := range s.byCover {
		if whole.options > 0 {
			operators := s.Covers[c].Operators
			part := 1 / float64(len(operators))
			for _, v := range operators {
				s.byOperator[v].include(need{whole.options, whole.target, part * whole.cpu, part * whole.memory, part * whole.error})
			}
		}
	}
}

// surveyTargets reports whether every operator has an option.
func (s *needs) surveyTargets(n *node) bool {
	clear(s.byTarget)
	s.error = 0
	for _, least := range s.byOperator {
		if least.options == 0 {
			return false
		}
		if s.error += least.error; least.target != several {
			s.byTarget[least.target].add(least)
		}
	}
	for t, least := range s.byTarget {
		raise(&n.intervals[utilizationCeiling].low, least.cpu*s.rows[t].factor)
	}
	return true
}

// liftToLoads lifts a ceiling when all of some operator's options load it.
func (s *needs) liftToLoads(n *node) {
	clear(s.peakOptions)
	fill(s.peakLeast, infinity())
	for c, slots := range s.slotsOf {
		for _, slot := range slots {
			if s.slotOptions[slot] == 0 {
				continue
			}
			for i, row := range s.slots[slot].rows {
				p := row - s.peak
				lower(&s.peakLeast[p], s.slotLeast[slot])
				if s.peakOptions[p] += s.slotOptions[slot]; s.peakOptions[p] == s.byOperator[s.Covers[c].Operators[i]].options {
					raise(&n.intervals[s.slots[slot].ceiling].low, s.peakLeast[p])
				}
			}
		}
	}
}

// creditCovers turns byCover into what each cover's own operators contribute to the totals.
func (s *needs) creditCovers() {
	for c := range s.byCover {
		if s.byCover[c].options == 0 {
			continue
		}
		var own need
		for _, v := range s.Covers[c].Operators {
			least := s.byOperator[v]
			if own.error += least.error; least.target != several {
				own.add(least)
			}
		}
		s.byCover[c] = own
	}
}

func (s *needs) fits(n *node, c *choice) bool {
	for _, l := range c.loads {
		if l.amount > n.intervals[l.ceiling].high {
			return false
		}
	}
	own, there := &s.byCover[c.cover], &s.byTarget[c.target]
	return (there.cpu-own.cpu+c.cpu)*s.rows[c.target].factor <= n.intervals[utilizationCeiling].high &&
		there.memory-own.memory+c.memory <= s.rows[s.memoryRows+c.target].limit &&
		s.error-own.error+c.error <= s.rows[s.totalRow(model.Error)].limit
}
