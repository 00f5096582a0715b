// Package order holds the operators whose results depend on the order of rows:
// sort, top-k, dedupe and over. Rows that tie stay in the order they came.
package order

import (
	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/operator/state"
	"github.com/weir/weir/internal/syntax"
)

// Sort puts all rows in order.
type Sort struct {
	Order []syntax.Order `json:"order" doc:"The sort keys, as in SQL's ORDER BY. On an endless input the first must be an event-time column, rising."`
}

// Kind describes the operator.
func (*Sort) Kind() operator.Kind {
	return operator.Kind{
		Name: "sort", Summary: "Puts all rows in order.", LeastInputs: 1, MostInputs: 1, SameColumns: true,
		Example: `{name: sorted, type: sort, input: ais, order: [time, sog DESC]}`,
	}
}

func (s *Sort) String() string { return operator.List(s.Order) }

// Bind checks the sort keys.
func (s *Sort) Bind(inputs []operator.Input) (*operator.Step, error) {
	in := inputs[0].Stream
	ordering, err := state.BindOrdering(s.Order, in.Schema)
	if err != nil {
		return operator.NewStep(in), err
	}
	time := ordering.LeadingTime(in)
	if time < 0 && in.Endless {
		return nil, operator.NeverEnds(diag.Pos{}, "order by the event time or window_start first, or use top-k with a window")
	}
	step := operator.NewStep(in.HeldBy(time), operator.Implementation{Serial: true, New: func() operator.Operator {
		return &sorter{queue: state.NewQueue(in.Schema, time, ordering), timed: time >= 0}
	}})
	step.Growth.Span = spanIf(time >= 0)
	return step, nil
}

// spanIf is the Growth.Span of an operator that lets rows go as event time passes them, if it does.
func spanIf(timed bool) int64 {
	if timed {
		return 1
	}
	return 0
}

type sorter struct {
	queue *state.Queue
	timed bool
}

func (s *sorter) Push(_ int, b *batch.Batch, _ operator.Emitter) error { return s.queue.Add(b) }

func (s *sorter) Advance(w int64, out operator.Emitter) (int64, error) {
	w = operator.Trusted(w, s.timed)
	return w, s.queue.Release(w, batch.Size, func(b *batch.Batch) error { return out.Emit(operator.Main, b) })
}

func (s *sorter) StateBytes() int64 { return s.queue.Bytes() }

func (s *sorter) Save() ([]operator.Table, error) { return s.queue.SaveAfter(nil) }

func (s *sorter) Restore(_ int64, tables []*batch.Batch) error { return s.queue.Restore(tables) }
