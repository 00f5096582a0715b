package exact

import (
	"cmp"
	"slices"

	"github.com/weir/weir/internal/search/model"
)

// hints are what the relaxation of a node, at its prices, suggests to a scout.
type hints struct {
	from      *node
	draft     model.Plan
	favorites [][]int32 // by operator: the targets that it can run on, the most promising first
	rates     []rate

	targets int
	options []int32 // by last operator, then target
	starts  []int32 // of each such group, and one more
}

func (h *hints) optionsOn(v, target int32) []int32 {
	group := int(v)*h.targets + int(target)
	return h.options[h.starts[group]:h.starts[group+1]]
}

// consult returns the hints of one node, with the options of another that contains it. It changes neither.
func (s *solver) consult(guide, root *node) *hints {
	h := &hints{from: guide, draft: guide.blend[0].plan, favorites: make([][]int32, len(s.Operators)), targets: len(s.Targets)}
	h.index(s.space, root.options)
	n := guide.child()
	s.enter(n)
	s.adopt()
	s.work += 8 * s.size
	if s.solve() < infinity() {
		h.draft = s.trace().plan
		s.eliminate(s.worstCost)
	} else {
		n.options = nil
	}
	least := s.targetCosts(n)
	h.rates = slices.Clone(s.rates)
	for v := range int32(len(s.Operators)) {
		costs := least[int(v)*len(s.Targets):][:len(s.Targets)]
		for t := range int32(len(costs)) {
			if costs[t] < infinity() || len(h.optionsOn(v, t)) > 0 {
				h.favorites[v] = append(h.favorites[v], t)
			}
		}
		slices.SortFunc(h.favorites[v], func(a, b int32) int { return cmp.Or(cmp.Compare(costs[a], costs[b]), int(a-b)) })
	}
	return h
}

// targetCosts bounds the plans that put each operator on each target. It follows the elimination of n.
func (s *solver) targetCosts(n *node) []float64 {
	least := make([]float64, len(s.Operators)*len(s.Targets))
	fill(least, infinity())
	for at, i := range n.options {
		c := &s.choices[i]
		for _, v := range s.Covers[c.cover].Operators {
			lower(&least[int(v)*len(s.Targets)+int(c.target)], s.termCost[at])
		}
	}
	return least
}

func (h *hints) index(sp *space, options []int32) {
	h.options, h.starts = make([]int32, len(options)), make([]int32, len(sp.Operators)*h.targets+2)
	group := func(i int32) int { return int(sp.choices[i].last)*h.targets + int(sp.choices[i].target) }
	for _, i := range options {
		h.starts[group(i)+2]++
	}
	for g := 2; g < len(h.starts); g++ {
		h.starts[g] += h.starts[g-1]
	}
	for _, i := range options {
		next := &h.starts[group(i)+1]
		h.options[*next] = i
		*next++
	}
}
