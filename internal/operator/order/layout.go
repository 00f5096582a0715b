package order

import (
	"sort"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/expr"
	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/operator/state"
)

// A layout is rows arranged by partition, and within each in order. Its methods
// append one result for each fresh row, run by run.
type layout struct {
	rows, keys *batch.Batch // keys holds the rows' sort keys
	ordering   state.Ordering
	runs       []run
	resultOf   []int32 // by row of the batch that was laid out
}

// A run is one partition's rows: [start, fresh) were emitted before, and [fresh, end) are new.
type run struct {
	partition         int32
	start, fresh, end int
}

// peersEnd returns the first row after i that does not tie with it.
func (l *layout) peersEnd(r run, i int) int {
	end := i + 1
	for end < r.end && l.ordering.Compare(l.keys, int32(i), l.keys, int32(end)) == 0 {
		end++
	}
	return end
}

// frameEnd returns the end of row i's frame, which the rows up to there share.
func (l *layout) frameEnd(f *function, r run, i int) int {
	if f.byRows {
		return i + 1
	}
	return l.peersEnd(r, i)
}

// rangeStart returns the first row whose key is within distance before row i's. NULL is near only NULL.
func (l *layout) rangeStart(r run, i int, distance int64) int {
	key := l.keys.Columns[0]
	return r.start + sort.Search(i-r.start, func(j int) bool {
		if j += r.start; key.IsNull(i) || key.IsNull(j) {
			return key.IsNull(i) && key.IsNull(j)
		}
		return key.Ints[j] >= operator.Shift(key.Ints[i], -distance)
	})
}

// number computes row_number, rank and dense_rank.
func (l *layout) number(f *function, notes [][]int64, dst *batch.Vector) {
	for _, r := range l.runs {
		before, peers := notes[noteRows][r.partition]-int64(r.fresh), notes[notePeers][r.partition]
		for i := r.fresh; i < r.end; {
			end, value := i+1, before+int64(i)+1
			if f.name != "row_number" {
				end = l.peersEnd(r, i)
			}
			if peers++; f.name == "dense_rank" {
				value = peers
			}
			for ; i < end; i++ {
				dst.Ints = append(dst.Ints, value)
			}
		}
	}
}

// shift computes lag and lead.
func (l *layout) shift(f *function, dst *batch.Vector) error {
	values, err := expr.NewProjection(f.values).Eval(l.rows)
	if err != nil {
		return err
	}
	choices := batch.NewVector(f.result) // every row's value, then every row's default
	choices.Append(values.Columns[0])
	choices.Append(values.Columns[1])
	step := -f.offset
	if f.name == "lead" {
		step = f.offset
	}
	picks := make([]int32, 0, len(l.resultOf))
	for _, r := range l.runs {
		for i := r.fresh; i < r.end; i++ {
			pick := i + step
			if pick < r.start || pick >= r.end {
				pick = l.rows.Rows + i
			}
			picks = append(picks, int32(pick))
		}
	}
	dst.AppendRows(choices, picks)
	return nil
}

// running computes an aggregate from the partition's start. sums holds it so far, by partition.
func (l *layout) running(f *function, sums expr.Accumulator, dst *batch.Vector) error {
	if err := sums.Load(l.rows); err != nil {
		return err
	}
	var rows, groups []int32
	for _, r := range l.runs {
		for i := r.fresh; i < r.end; {
			rows, groups = rows[:0], groups[:0]
			for end := l.frameEnd(f, r, i); i < end; i++ {
				rows, groups = append(rows, int32(i)), append(groups, r.partition)
			}
			if err := sums.Add(rows, groups); err != nil {
				return err
			}
			if err := sums.Result(groups, dst); err != nil {
				return err
			}
		}
	}
	return nil
}

// moving computes an aggregate afresh over each row's frame.
func (l *layout) moving(f *function, dst *batch.Vector) error {
	sums := f.aggregate.New()
	if err := sums.Load(l.rows); err != nil {
		return err
	}
	all, first := batch.Sequence(nil, l.rows.Rows), make([]int32, l.rows.Rows)
	for _, r := range l.runs {
		for i := r.fresh; i < r.end; {
			start, end := max(r.start, i-int(f.preceding)), l.frameEnd(f, r, i)
			if !f.byRows {
				start = l.rangeStart(r, i, f.preceding)
			}
			sums.Reset()
			sums.Grow(1)
			if err := sums.Add(all[start:end], first[start:end]); err != nil {
				return err
			}
			if err := sums.Result(first[i:end], dst); err != nil {
				return err
			}
			i = end
		}
	}
	return nil
}
