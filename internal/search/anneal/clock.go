package anneal

import (
	"math"
	"math/bits"

	"github.com/weir/weir/internal/search/model"
)

// A clock keeps the times of the plan in the books. An operator's finish plus its tail is
// how late the slowest path through it is, so a move is priced without looking further.
type clock struct {
	*books
	level  float64   // of latency
	finish []float64 // by operator
	tail   []float64 // by operator: from its finish to the most pressing end, less when that is due
	own    []float64 // by operator: its option's latency if it is the last, or else 0
	fines  []float64 // by operator, for each millisecond late
	trial  []float64 // finish, for the operators of a move
	dirty  []uint64
}

func newClock(b *books) clock {
	n := len(b.Operators)
	return clock{
		books: b, finish: make([]float64, n), tail: make([]float64, n), own: make([]float64, n),
		fines: make([]float64, n), trial: make([]float64, n), dirty: make([]uint64, (n+63)/64),
	}
}

func (c *clock) delay(from, to int32) float64 {
	if delay := c.Fabric.From(c.items[from].target)[c.items[to].target].DelayMs; delay <= math.MaxFloat64 {
		return delay
	}
	return 0 // the books fine it
}

func (c *clock) latency(v int32) float64 {
	if it := c.items[v]; c.Covers[it.cover].Last == v {
		return it.latency
	}
	return 0
}

// due returns when an operator must finish for its own sake.
func (c *clock) due(v int32) float64 {
	op := &c.Operators[v]
	if len(op.Out) == 0 && c.level < op.DeadlineMs {
		return c.level
	}
	return op.DeadlineMs
}

// fined returns the fines on the paths that leave a set of operators, which is in ascending order.
func (c *clock) fined(set []int32, inSet []bool) (total float64) {
	for _, v := range set {
		op, start := &c.Operators[v], 0.0
		for _, edge := range op.In {
			producer := c.Edges[edge].Producer
			ready := c.finish[producer]
			if inSet[producer] {
				ready = c.trial[producer]
			}
			start = max(start, ready+c.delay(producer, v))
		}
		c.trial[v] = start + c.latency(v)
		tail := -c.due(v)
		for _, edge := range op.Out {
			if reader := c.Edges[edge].Reader; !inSet[reader] {
				tail = max(tail, c.delay(v, reader)+c.own[reader]+c.tail[reader])
			}
		}
		if late := c.trial[v] + tail; late > 0 {
			total += c.fines[v] * late
		}
	}
	return total
}

// hardDues returns when each operator must finish to keep the deadlines and the limit, whatever the level.
// It is valid until the next move.
func (c *clock) hardDues() []float64 {
	dues := c.trial
	for v := int32(len(dues)) - 1; v >= 0; v-- {
		dues[v] = min(c.Operators[v].DeadlineMs, c.Limits[model.Latency])
		for _, edge := range c.Operators[v].Out {
			reader := c.Edges[edge].Reader
			dues[v] = min(dues[v], dues[reader]-c.own[reader]-c.delay(v, reader))
		}
	}
	return dues
}

func (c *clock) mark(v int32) { c.dirty[v/64] |= 1 << (v % 64) }

// retime brings the times up to date after the given operators have moved.
func (c *clock) retime(moved []int32) {
	for _, v := range moved {
		c.own[v] = c.latency(v)
		c.mark(v)
		for _, edge := range c.Operators[v].Out {
			c.mark(c.Edges[edge].Reader)
		}
	}
	for w := range c.dirty {
		for ; c.dirty[w] != 0; c.dirty[w] &= c.dirty[w] - 1 {
			c.refinish(int32(64*w + bits.TrailingZeros64(c.dirty[w])))
		}
	}
	for _, v := range moved {
		c.mark(v)
		for _, edge := range c.Operators[v].In {
			c.mark(c.Edges[edge].Producer)
		}
	}
	for w := len(c.dirty) - 1; w >= 0; w-- {
		for c.dirty[w] != 0 {
			bit := bits.Len64(c.dirty[w]) - 1
			c.dirty[w] &^= 1 << bit
			c.retail(int32(64*w + bit))
		}
	}
}

func (c *clock) refinish(v int32) {
	op, start := &c.Operators[v], 0.0
	for _, edge := range op.In {
		producer := c.Edges[edge].Producer
		start = max(start, c.finish[producer]+c.delay(producer, v))
	}
	if finish := start + c.own[v]; finish != c.finish[v] {
		c.finish[v] = finish
		for _, edge := range op.Out {
			c.mark(c.Edges[edge].Reader)
		}
	}
}

func (c *clock) retail(v int32) {
	op, tail := &c.Operators[v], -c.due(v)
	for _, edge := range op.Out {
		reader := c.Edges[edge].Reader
		tail = max(tail, c.delay(v, reader)+c.own[reader]+c.tail[reader])
	}
	if tail != c.tail[v] {
		c.tail[v] = tail
		for _, edge := range op.In {
			c.mark(c.Edges[edge].Producer)
		}
	}
}
