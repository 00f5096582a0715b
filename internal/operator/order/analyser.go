package order

import (
	"math"
	"slices"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/expr"
	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/operator/state"
)

// A partition's notes.
const (
	noteRows  = iota // how many rows it has had
	notePeers        // how many runs of rows that tie
	noteCount
)

// An analyser runs an Over. It takes the rows that the watermark releases, lays each
// partition's out after the few earlier ones that it remembers, and computes over that.
type analyser struct {
	*analysis
	queue                   *state.Queue
	project, sortKeys, emit *expr.Projection

	partitions *state.Groups // with the aggregates that run from a partition's start
	history    *state.Buffer
	recent     [][]int32 // by partition: its rows in history that later rows may look back to
	remembered int       // the sum of those

	// Later rows look back at most this many rows, or this far in the order's key if that is not negative.
	backRows  int
	backRange int64
	// eager reports that a row can be computed before those that tie with it have come.
	eager bool
}

func newAnalyser(a *analysis) *analyser {
	z := &analyser{
		analysis: a, queue: state.NewQueue(a.in.Schema, a.time, a.ordering), history: state.NewBuffer(a.in.Schema),
		project: expr.NewProjection(a.keys), sortKeys: expr.NewProjection(a.ordering.Keys), emit: expr.NewProjection(a.results),
		backRange: -1, eager: a.running && len(a.ordering.Keys) == 1,
	}
	var running []*expr.Aggregate
	for _, f := range a.functions {
		switch z.eager = z.eager && !f.needsPeers(); {
		case f.moving && f.byRows:
			z.backRows = max(z.backRows, int(f.preceding))
		case f.moving:
			z.backRange = max(z.backRange, f.preceding)
		case f.aggregate != nil:
			running = append(running, f.aggregate)
		default:
			z.backRows = max(z.backRows, f.offset)
		}
	}
	z.partitions = state.NewGroups(operator.Types(a.keys), noteCount, running)
	return z
}

func (z *analyser) Push(_ int, b *batch.Batch, _ operator.Emitter) error { return z.queue.Add(b) }

func (z *analyser) Advance(w int64, out operator.Emitter) (int64, error) {
	w = operator.Trusted(w, z.time >= 0)
	until := w
	if z.eager {
		until = operator.Shift(w, 1)
	}
	return w, z.queue.Release(until, math.MaxInt, func(b *batch.Batch) error { return z.analyse(b, out) })
}

// analyse emits b, which is in order, with the new columns.
func (z *analyser) analyse(b *batch.Batch, out operator.Emitter) error {
	l, err := z.layOut(b)
	if err != nil {
		return err
	}
	computed := &batch.Batch{Rows: b.Rows, Columns: slices.Clip(b.Columns)}
	running := z.partitions.Accumulators
	for _, f := range z.functions {
		values := batch.NewVector(f.result)
		switch {
		case f.moving:
			err = l.moving(f, values)
		case f.aggregate != nil:
			err, running = l.running(f, running[0], values), running[1:]
		case f.values != nil:
			err = l.shift(f, values)
		default:
			l.number(f, z.partitions.Notes, values)
		}
		if err != nil {
			return err
		}
		column := batch.NewVector(f.result)
		column.AppendRows(values, l.resultOf)
		computed.Columns = append(computed.Columns, column)
	}
	z.remember(l)
	for from := 0; from < b.Rows; from += batch.Size {
		results, err := z.emit.Eval(computed.Slice(from, min(from+batch.Size, b.Rows)))
		if err == nil {
			err = out.Emit(operator.Main, results)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (z *analyser) layOut(b *batch.Batch) (*layout, error) {
	keys, err := z.project.Eval(b)
	if err != nil {
		return nil, err
	}
	partitionOf := z.partitions.Assign(keys)
	z.recent = append(z.recent, make([][]int32, z.partitions.Len()-len(z.recent))...)
	// Number the partitions that b touches apart from the rest, which may be far more.
	touched, local := map[int32]int32{}, make([]int32, b.Rows)
	for row, partition := range partitionOf {
		if _, ok := touched[partition]; !ok {
			touched[partition] = int32(len(touched))
		}
		local[row] = touched[partition]
	}
	l := &layout{rows: batch.New(b.Types()), ordering: z.ordering, resultOf: make([]int32, b.Rows)}
	results := int32(0)
	for _, rows := range byGroup(local, len(touched)) {
		r := run{partition: partitionOf[rows[0]], start: l.rows.Rows}
		l.rows.AppendRows(z.history.Batch, z.recent[r.partition])
		r.fresh = l.rows.Rows
		l.rows.AppendRows(b, rows)
		r.end = l.rows.Rows
		l.runs = append(l.runs, r)
		for _, row := range rows {
			l.resultOf[row], results = results, results+1
		}
	}
	l.keys, err = z.sortKeys.Eval(l.rows)
	return l, err
}

// remember keeps what the partitions' later rows will need.
func (z *analyser) remember(l *layout) {
	if !z.running {
		z.partitions.Reset()
		z.recent = z.recent[:0]
		return
	}
	var fresh []int32
	for _, r := range l.runs {
		z.partitions.Notes[noteRows][r.partition] += int64(r.end - r.fresh)
		for i := r.fresh; i < r.end; i = l.peersEnd(r, i) {
			z.partitions.Notes[notePeers][r.partition]++
		}
		from := max(r.start, r.end-z.backRows)
		if z.backRange >= 0 {
			from = min(from, l.rangeStart(r, r.end-1, z.backRange))
		}
		recent := z.recent[r.partition][min(from, r.fresh)-r.start:]
		for i := max(from, r.fresh); i < r.end; i++ {
			recent, fresh = append(recent, int32(z.history.Len()+len(fresh))), append(fresh, int32(i))
		}
		z.remembered += len(recent) - len(z.recent[r.partition])
		z.recent[r.partition] = recent
	}
	z.history.AppendRows(l.rows, fresh)
	if state.Sparse(z.remembered, z.history.Len()) {
		z.history.Keep(slices.Concat(z.recent...))
		next := int32(0)
		for _, rows := range z.recent {
			for i := range rows {
				rows[i], next = next, next+1
			}
		}
	}
}

func (z *analyser) StateBytes() int64 {
	return z.queue.Bytes() + z.partitions.Bytes() + z.history.Bytes() + int64(24*len(z.recent)+4*z.remembered)
}

func (z *analyser) Save() ([]operator.Table, error) {
	history, err := z.history.Save(slices.Concat(z.recent...), z.keys)
	if err != nil {
		return nil, err
	}
	return z.queue.SaveAfter(z.keys, z.partitions.Save(batch.Sequence(nil, z.partitions.Len()), len(z.keys)), history)
}

func (z *analyser) Restore(_ int64, tables []*batch.Batch) error {
	if _, err := z.partitions.Import(tables[0]); err != nil {
		return err
	}
	z.recent = append(z.recent, make([][]int32, z.partitions.Len()-len(z.recent))...)
	keys, err := z.project.Eval(tables[1])
	if err != nil {
		return err
	}
	for row, partition := range z.partitions.Assign(keys) {
		z.recent[partition] = append(z.recent[partition], int32(z.history.Len()+row))
	}
	z.history.Append(tables[1])
	z.remembered += tables[1].Rows
	return z.queue.Restore(tables)
}
