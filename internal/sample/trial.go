package sample

import (
	"errors"
	"slices"
	"time"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/operator"
)

const (
	// sliceRows is how many rows are timed together. The median slice counts, which a stall cannot move.
	sliceRows = 1024
	// mostRowsOut, mostWork and mostState cut a trial short, so that a join that explodes does not hold up its plan.
	mostRowsOut = 4 * Rows
	mostWork    = 100 * time.Millisecond
	mostState   = 64 << 20
	// leastTimedBytes is as good as leastTimed rows.
	leastTimedBytes = 256 << 10
)

var errEnough = errors.New("the sample has yielded enough")

// A trial is one run of an operator over its inputs' samples, with no watermark until their end.
type trial struct {
	operator.Collector
	// asides has the rows of the other outputs, by their number. They count for nothing else.
	asides          map[int][]*batch.Batch
	rowsIn, rowsOut float64
	// done is the part of the last input's rows that went in before the trial was cut short, or 1.
	done       float64
	secsPerRow float64
	stateBytes float64
	secs       float64
	collecting time.Duration
	// room stretches the limits for a larger sample.
	room float64
	// gathers is as in [operator.Implementation]. A smaller slice would only be put aside.
	gathers int
	op      operator.Operator
}

// Weigh is as in [operator.Weigher].
func (t *trial) Weigh() error {
	if t.op.(operator.Stateful).StateBytes() > mostState {
		return errEnough
	}
	return nil
}

func (t *trial) Emit(output int, b *batch.Batch) error {
	if start := time.Now(); output != operator.Main {
		if b.Rows > 0 {
			t.asides[output] = append(t.asides[output], b.Clone())
		}
		t.collecting += time.Since(start)
		return nil
	}
	if t.rowsOut += float64(b.Rows); t.rowsOut > 16*mostRowsOut*t.room {
		return errEnough
	}
	if start := time.Now(); t.rowsOut-float64(b.Rows) < mostRowsOut*t.room {
		t.Add(b)
		t.collecting += time.Since(start)
	}
	return nil
}

// aside returns what left by an output other than the main one.
func (t *trial) aside(output int) *stream {
	return &stream{batches: t.asides[output], rows: countRows(t.asides[output])}
}

// retime runs a quick trial again, and keeps its least time. The first run meets cold caches and fresh memory, and any may meet a pause.
func (t *trial) retime(impl operator.Implementation, inputs []*stream) {
	const mostRuns, patience = 4, 0.006
	for runs := 1; t.secsPerRow > 0 && runs < mostRuns && float64(runs)*t.secsPerRow*t.rowsIn < patience; runs++ {
		if again := try(impl, inputs, 1); again != nil && again.secsPerRow > 0 {
			t.secsPerRow = min(t.secsPerRow, again.secsPerRow)
		}
	}
}

// try runs impl over the given part of each input. It returns nil if the operator fails.
func try(impl operator.Implementation, inputs []*stream, part float64) *trial {
	return tryWithin(impl, inputs, part, max(1, combine(inputs).rows/(mostRowsOut/2)))
}

func tryWithin(impl operator.Implementation, inputs []*stream, part, room float64) *trial {
	op := impl.New()
	t := &trial{done: 1, room: room, gathers: impl.Gathers, op: op, asides: map[int][]*batch.Batch{}}
	if op == nil {
		return nil
	}
	order := operator.Span(0, len(inputs))
	_, learns := op.(operator.Learner)
	if !learns {
		slices.Reverse(order) // a join's right input goes first
	}
	secs := 0.0
	for _, input := range order {
		rows, took, err := t.feed(op, input, inputs[input], part, learns || input == order[len(order)-1])
		if watcher, ok := op.(operator.InputWatcher); ok && err == nil {
			err = watcher.EndInput(input, t)
		}
		if err != nil {
			return nil
		}
		t.rowsIn, secs = t.rowsIn+rows, secs+took
	}
	if stateful, ok := op.(operator.Stateful); ok {
		t.stateBytes = float64(stateful.StateBytes())
	}
	took, err := t.time(func() error { _, err := op.Advance(operator.End, t); return err })
	if err != nil && !errors.Is(err, errEnough) {
		return nil
	}
	if t.secs = secs + took; t.rowsIn >= leastTimed || t.done < 1 || t.rowsIn > 0 && weighs(inputs, leastTimedBytes) {
		t.secsPerRow = t.secs / t.rowsIn
	}
	return t
}

// weighs reports whether some samples take so much memory, as a few rows of long lists may.
func weighs(inputs []*stream, bytes int64) bool {
	for _, in := range inputs {
		for _, b := range in.batches {
			bytes -= b.Bytes()
		}
	}
	return bytes <= 0
}

// feed pushes part of an input, and returns its rows and the time that they took. With last, it may stop early.
func (t *trial) feed(op operator.Operator, input int, in *stream, part float64, last bool) (rows, secs float64, err error) {
	var perRow []float64
	began, wanted := time.Now(), in.rows*part
feeding:
	for _, b := range in.batches {
		for from := 0; from < b.Rows && rows < wanted; {
			// Slices start small, in case each row is dear.
			slice := b.Slice(from, min(b.Rows, from+min(max(min(sliceRows, 8+8*int(rows)), t.gathers), 1+int(wanted-rows))))
			took, err := t.time(func() error { return op.Push(input, slice, t) })
			if err != nil && !errors.Is(err, errEnough) {
				return 0, 0, err
			}
			from, rows, perRow = from+slice.Rows, rows+float64(slice.Rows), append(perRow, took/float64(slice.Rows))
			if last && rows < wanted && (err != nil || t.rowsOut > mostRowsOut*t.room || time.Since(began).Seconds() > mostWork.Seconds()*t.room) {
				t.done = rows / wanted
				break feeding
			}
		}
	}
	if len(perRow) == 0 {
		return 0, 0, nil
	}
	slices.Sort(perRow)
	return rows, rows * perRow[len(perRow)/2], nil
}

// time runs work, and returns the seconds that it took apart from collecting its output.
func (t *trial) time(work func() error) (float64, error) {
	t.collecting = 0
	start := time.Now()
	err := work()
	return (time.Since(start) - t.collecting).Seconds(), err
}
