package row

import (
	"fmt"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/operator"
)

// Limit passes on a run of rows and then ends.
type Limit struct {
	Rows   *int `json:"rows,omitempty" min:"0" doc:"How many rows to pass on. By default, all that follow the offset."`
	Offset int  `json:"offset,omitempty" min:"0" doc:"How many rows to skip first."`
}

// Kind describes the operator.
func (*Limit) Kind() operator.Kind {
	return operator.Kind{
		Name: "limit", Summary: "Passes on the first rows and then ends, even if its input is endless.", LeastInputs: 1, MostInputs: 1, SameColumns: true,
		Example: `{name: few, type: limit, input: ais, rows: 10}`,
	}
}

func (l *Limit) String() string {
	text := "all"
	if l.Rows != nil {
		text = fmt.Sprint(*l.Rows)
	}
	if l.Offset > 0 {
		text += fmt.Sprintf(" after %d", l.Offset)
	}
	return text
}

// Bind has nothing to check.
func (l *Limit) Bind(inputs []operator.Input) (*operator.Step, error) {
	out := inputs[0].Stream
	out.Endless = out.Endless && l.Rows == nil
	step := operator.NewStep(out, operator.Implementation{Serial: true, New: func() operator.Operator { return &limiter{Limit: l} }})
	step.Growth.Grouped = true
	return step, nil
}

type limiter struct {
	operator.Timeless
	*Limit
	seen int
}

func (l *limiter) Push(_ int, b *batch.Batch, out operator.Emitter) error {
	from, to := min(max(l.Offset-l.seen, 0), b.Rows), b.Rows
	if l.Rows != nil {
		to = from + min(to-from, max(*l.Rows-max(l.seen-l.Offset, 0), 0))
	}
	l.seen += b.Rows
	return operator.EmitAll(out, b.Slice(from, to))
}

func (l *limiter) Satisfied() bool { return l.Rows != nil && l.seen-l.Offset >= *l.Rows }

func (*limiter) StateBytes() int64 { return 0 }

func (l *limiter) Save() ([]operator.Table, error) {
	count := batch.New([]batch.Type{batch.Int.Type()})
	count.AppendValues(l.seen)
	return []operator.Table{{Rows: count, Keys: count.Pick(nil)}}, nil
}

func (l *limiter) Restore(_ int64, tables []*batch.Batch) error {
	for _, seen := range tables[0].Columns[0].Ints {
		l.seen += int(seen)
	}
	return nil
}
