package row

import (
	"slices"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/operator"
)

// Window labels each row with the windows it falls in.
type Window struct {
	operator.TimeWindow
	// Start and End name the added columns. Bind chooses them when they are empty.
	Start, End string
}

// Kind describes the operator.
func (*Window) Kind() operator.Kind {
	return operator.Kind{
		Name: "window",
		Summary: "Adds window_start and window_end to each row, once for each window that it falls in. " +
			"Later operators that group or join by window_start finish each window as event time passes it.",
		Example: `{name: hourly, type: window, input: ais, size: 1h, slide: 30m}`, LeastInputs: 1, MostInputs: 1,
	}
}

func (w *Window) String() string {
	if w.Start == "" || w.Start == operator.WindowStart && w.End == operator.WindowEnd {
		return w.TimeWindow.String()
	}
	return w.TimeWindow.String() + " as " + w.Start + ", " + w.End
}

// Explicit checks the window against its input, and names its time column and the columns it adds.
func (w *Window) Explicit(in operator.Stream) (explicit *Window, time int, err error) {
	explicit = &Window{Start: w.Start, End: w.End}
	if w.Start == "" {
		explicit.Start, explicit.End = in.Schema.Unused(operator.WindowStart), in.Schema.Unused(operator.WindowEnd)
	}
	explicit.TimeWindow, time, err = w.TimeWindow.Bind(in)
	return explicit, time, err
}

// Bind checks the window.
func (w *Window) Bind(inputs []operator.Input) (*operator.Step, error) {
	in := inputs[0].Stream
	explicit, time, err := w.Explicit(in)
	if err != nil {
		return nil, err
	}
	out, width := in, len(in.Schema)
	out.Schema = append(slices.Clip(in.Schema), batch.Column{Name: explicit.Start, Type: batch.Time.Type()}, batch.Column{Name: explicit.End, Type: batch.Time.Type()})
	out.Times = []int{width, time, width + 1}
	out.Watermarked = in.Watermarked && slices.Contains(in.Times, time)
	step := operator.NewStep(out, operator.Implementation{New: func() operator.Operator {
		return &labeller{grid: w.Grid(), time: time, name: in.Schema[time].Name, watermarked: out.Watermarked, labelled: batch.New(out.Schema.Types())}
	}})
	step.Spec = explicit
	return step, nil
}

type labeller struct {
	grid        operator.Grid
	time        int
	name        string
	watermarked bool

	rows     []int32
	labelled *batch.Batch
}

func (l *labeller) Push(_ int, b *batch.Batch, out operator.Emitter) error {
	times, err := operator.TimesOf(b.Columns[l.time], l.name)
	if err != nil {
		return err
	}
	starts, ends := l.labelled.Columns[len(b.Columns)], l.labelled.Columns[len(b.Columns)+1]
	for row, t := range times {
		for start := l.grid.First(t); start <= t; start += l.grid.Slide {
			l.rows, starts.Ints, ends.Ints = append(l.rows, int32(row)), append(starts.Ints, start), append(ends.Ints, start+l.grid.Size)
		}
		if len(l.rows) < batch.Size && row < len(times)-1 {
			continue
		}
		l.labelled.Rows = len(l.rows)
		for c, v := range b.Columns {
			l.labelled.Columns[c].AppendRows(v, l.rows)
		}
		if err := out.Emit(operator.Main, l.labelled); err != nil {
			return err
		}
		l.rows = l.rows[:0]
		l.labelled.Reset()
	}
	return nil
}

func (l *labeller) Advance(w int64, _ operator.Emitter) (int64, error) {
	return l.grid.First(operator.Trusted(w, l.watermarked)), nil
}
