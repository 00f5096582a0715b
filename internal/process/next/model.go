// Package next predicts the next step of a case. Its model is a Markov chain of variable order, whose
// orders are blended by interpolated Kneser-Ney smoothing. Begin with [Learn].
package next

import (
	"context"
	"slices"

	"github.com/weir/weir/internal/process"
)

const (
	// Order is the most steps that a prediction looks back. The start of a case counts as one.
	Order = 12
	// discount is what each outcome that a context has had gives up to the next shorter context.
	discount = 0.75
	// mostContexts bounds memory. Beyond it, only contexts of one step are added.
	mostContexts = 1 << 21
)

// A Model does not change, so goroutines may share it.
type Model struct {
	// Activities are the log's. The outcomes are their positions and, after those, [Model.End].
	Activities []string
	// contexts are a tree, whose root is the empty one. Each child looks one step further back.
	contexts []history
	children map[link]int32
}

// A history is a context: some last steps, and what came after them.
type history struct {
	outcomes []outcome
	total    float64
}

type outcome struct {
	step  process.Activity
	count float64
}

type link struct {
	context int32
	step    process.Activity
}

// End is the outcome that the case is over. Among earlier steps, the same number stands for its start.
func (m *Model) End() process.Activity { return process.Activity(len(m.Activities)) }

// Learn takes every case of a log to be complete.
func Learn(ctx context.Context, log *process.Log) (*Model, error) {
	m := &Model{Activities: log.Activities, contexts: make([]history, 1), children: map[link]int32{}}
	slots := map[link]int{}
	var chain []int32
	for _, v := range log.Variants() {
		for i := 0; i <= len(v.Steps); i++ {
			if i%4096 == 0 && ctx.Err() != nil {
				return nil, ctx.Err()
			}
			step := m.End()
			if i < len(v.Steps) {
				step = v.Steps[i]
			}
			chain = m.chain(chain[:0], v.Steps[:i], true)
			m.count(slots, chain, step, float64(v.Count))
		}
	}
	return m, nil
}

// count credits the longest context with all the cases. A shorter one counts only the distinct contexts that
// lead to the step, since it decides just where the longer ones know little.
func (m *Model) count(slots map[link]int, chain []int32, step process.Activity, cases float64) {
	for _, at := range slices.Backward(chain) {
		h := &m.contexts[at]
		slot, seen := slots[link{at, step}]
		if !seen {
			slot, slots[link{at, step}] = len(h.outcomes), len(h.outcomes)
			h.outcomes = append(h.outcomes, outcome{step: step})
		}
		h.outcomes[slot].count += cases
		if h.total += cases; seen {
			return
		}
		cases = 1
	}
}

// chain appends the contexts that some steps end in, the shortest first. With grow, it makes those that are missing.
func (m *Model) chain(chain []int32, steps []process.Activity, grow bool) []int32 {
	chain = append(chain, 0)
	for back := 1; back <= min(Order, len(steps)+1); back++ {
		l := link{chain[len(chain)-1], m.End()}
		if back <= len(steps) {
			l.step = steps[len(steps)-back]
		}
		child, known := m.children[l]
		if !known && (!grow || back > 1 && len(m.contexts) >= mostContexts) {
			break
		} else if !known {
			child, m.contexts = int32(len(m.contexts)), append(m.contexts, history{})
			m.children[l] = child
		}
		chain = append(chain, child)
	}
	return chain
}

// Unknown is the step of an activity that the model has never seen. Only the steps after it count.
const Unknown process.Activity = -1

// Step returns the step of an activity's name, or [Unknown].
func (m *Model) Step(name string) process.Activity {
	if at, found := slices.BinarySearch(m.Activities, name); found {
		return process.Activity(at)
	}
	return Unknown
}

// Probabilities gives each outcome's after the first steps of a case. All are above 0, and they sum to 1.
func (m *Model) Probabilities(steps []process.Activity) []float64 {
	p := make([]float64, m.End()+1)
	left := 1.0
	for _, at := range slices.Backward(m.chain(make([]int32, 0, Order+1), steps, false)) {
		if h := m.contexts[at]; h.total > 0 {
			for _, o := range h.outcomes {
				p[o.step] += left * (o.count - discount) / h.total
			}
			left *= discount * float64(len(h.outcomes)) / h.total
		}
	}
	for i := range p {
		p[i] += left / float64(len(p))
	}
	return p
}
