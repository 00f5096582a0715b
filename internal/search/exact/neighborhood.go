package exact

import (
	"cmp"
	"math/rand/v2"
	"slices"

	"github.com/weir/weir/internal/search/excerpt"
	"github.com/weir/weir/internal/search/model"
)

// A neighborhood is some operators of the plan on a sheet that are free to move.
type neighborhood struct {
	*excerpt.Sheet
	random *rand.Rand
	hints  *hints

	freed   []int32
	isFreed []bool
	isOpen  []bool // by target
	options []int32
	slack   []float64 // by operator
}

func newNeighborhood(s *excerpt.Sheet, seed uint64) neighborhood {
	return neighborhood{
		Sheet: s, random: rand.New(rand.NewPCG(seed, 2)),
		isFreed: make([]bool, len(s.Operators)), isOpen: make([]bool, len(s.Targets)), slack: make([]float64, len(s.Operators)),
	}
}

func (h *neighborhood) reset() {
	clear(h.isFreed)
	h.freed = h.freed[:0]
}

func (h *neighborhood) anyOperator() int32 { return h.random.Int32N(int32(len(h.Operators))) }

// free frees an operator and those that share its option.
func (h *neighborhood) free(v int32) {
	if !h.isFreed[v] {
		for _, u := range h.Covers[h.Options[h.Plan[v]].Cover].Operators {
			h.isFreed[u], h.freed = true, append(h.freed, u)
		}
	}
}

// freeAround frees an operator, and then connected ones until count are free.
func (h *neighborhood) freeAround(v int32, count int) {
	from := len(h.freed)
	h.free(v)
	h.spread(from, count)
}

// freeFew frees an operator and up to a few around it.
func (h *neighborhood) freeFew(v int32) { h.freeAround(v, len(h.freed)+1+h.random.IntN(4)) }

// spread frees neighbors of the free operators from the given one on, until count are free.
func (h *neighborhood) spread(from, count int) {
	for tries := 20 * (count - len(h.freed)); len(h.freed) > from && len(h.freed) < count && tries > 0; tries-- {
		op := &h.Operators[h.freed[from+h.random.IntN(len(h.freed)-from)]]
		if i := h.random.IntN(1 + len(op.In) + len(op.Out)); i < len(op.In) {
			h.free(h.Edges[op.In[i]].Producer)
		} else if i -= len(op.In); i < len(op.Out) {
			h.free(h.Edges[op.Out[i]].Reader)
		}
	}
}

// freeWhere frees a few around some of the operators that are wanted, until count are free.
func (h *neighborhood) freeWhere(count int, wanted func(v int32) bool) {
	for _, v := range h.random.Perm(len(h.Operators)) {
		if len(h.freed) >= count {
			return
		}
		if wanted(int32(v)) {
			h.freeFew(int32(v))
		}
	}
}

// freeRegions frees connected operators until count are free, starting anew when it is hemmed in.
func (h *neighborhood) freeRegions(count int) {
	for tries := 0; len(h.freed) < count && tries < 10; tries++ {
		h.freeAround(h.anyOperator(), count)
	}
}

// evict frees operators that are where free ones are or would like to be, until count are free.
func (h *neighborhood) evict(count int) {
	clear(h.isOpen)
	for _, v := range h.freed {
		h.isOpen[h.TargetOf(v)], h.isOpen[h.favorite(v, 3)] = true, true
	}
	h.freeWhere(count, func(v int32) bool { return h.isOpen[h.TargetOf(v)] })
}

// favorite returns one of an operator's best few targets, the better ones more often.
func (h *neighborhood) favorite(v int32, few int) int32 {
	if targets := h.hints.favorites[v]; len(targets) > 0 {
		return targets[h.random.IntN(1+h.random.IntN(min(few, len(targets))))]
	}
	return h.TargetOf(v)
}

// freeRivals frees operators that are on a target or would like to be.
func (h *neighborhood) freeRivals(count int) {
	for v, tries := h.anyOperator(), 0; len(h.freed) < count && tries < 5; tries++ {
		target := h.TargetOf(v)
		h.freeWhere(count, func(u int32) bool {
			best := h.hints.favorites[u]
			return h.TargetOf(u) == target || len(best) > 1 && slices.Contains(best[:2], target)
		})
		v = h.freed[h.random.IntN(len(h.freed))]
	}
}

// freeLate frees the operators on the slowest paths to one, the slowest first, as long as they are within
// lateMs of its finish and few enough. Paths that are all but as slow as the slowest
// are always freed, and then a quarter as many operators again. It returns how much sooner the paths that are still fixed arrive.
func (h *neighborhood) freeLate(end int32, lateMs float64, count int) float64 {
	fill(h.slack, infinity())
	h.slack[end] = 0
	var late []int32
	for v := end; v >= 0; v-- {
		if h.slack[v] < lateMs {
			late = append(late, v)
			for _, edge := range h.Operators[v].In {
				producer := h.Edges[edge].Producer
				lower(&h.slack[producer], h.slack[v]+h.FinishMs[v]-h.Stage(edge)-h.FinishMs[producer])
			}
		}
	}
	slices.SortStableFunc(late, func(a, b int32) int { return cmp.Compare(h.slack[a], h.slack[b]) })
	for _, v := range late {
		if h.slack[v] <= lateMs/50 {
			count = max(count, len(h.freed)*5/4+2)
		} else if len(h.freed) >= count {
			return h.slack[v]
		}
		h.free(v)
	}
	return lateMs
}

// freeStretch frees up to count operators in a row on the slowest path to one.
func (h *neighborhood) freeStretch(end int32, count int) {
	path := []int32{end}
	for v := end; len(h.Operators[v].In) > 0; path = append(path, v) {
		arrival := func(edge int32) float64 { return h.FinishMs[h.Edges[edge].Producer] + h.Stage(edge) }
		v = h.Edges[slices.MaxFunc(h.Operators[v].In, func(a, b int32) int { return cmp.Compare(arrival(a), arrival(b)) })].Producer
	}
	length := min(len(path), 1+count)
	for _, v := range path[min(len(path)-length, max(0, h.random.IntN(len(path))-length/2)):][:length] {
		h.free(v)
	}
}

// freeUsers frees some of the operators that load a line, which is not a time.
func (h *neighborhood) freeUsers(l excerpt.Line, count int) {
	uses := func(v int32) bool {
		switch o := &h.Options[h.Plan[v]]; l.Kind {
		case excerpt.Resource:
			return slices.ContainsFunc(o.Uses, func(u model.Use) bool { return u.Resource == l.Index })
		case excerpt.Total:
			return l.Index != model.Error || o.Error > 0
		default:
			return o.Target == l.Index
		}
	}
	switch l.Kind {
	case excerpt.Busy:
		h.freeFew(l.Index)
	case excerpt.Break:
		h.freeEnds(h.Edges[l.Index].Producer)
	case excerpt.Channel:
		for _, i := range h.random.Perm(len(h.Streams)) {
			if s := h.Streams[i]; len(h.freed) < count && h.Fabric.Crosses(&h.Fabric.From(s.From)[s.To], l.Index) {
				h.freeEnds(h.Edges[s.Edge].Producer)
			}
		}
	default:
		h.freeWhere(count, uses)
	}
}

// freeEnds frees a few around a producer and around each of its readers.
func (h *neighborhood) freeEnds(producer int32) {
	h.freeFew(producer)
	for _, edge := range h.Operators[producer].Out {
		h.freeFew(h.Edges[edge].Reader)
	}
}
