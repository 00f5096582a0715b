package order

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/expr"
	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/operator/row"
	"github.com/weir/weir/internal/operator/state"
	"github.com/weir/weir/internal/syntax"
)

// TopK keeps the first rows of each group.
type TopK struct {
	K      int                  `json:"k" min:"1" doc:"How many rows to keep in each group."`
	Order  []syntax.Order       `json:"order" doc:"Which rows come first, as in SQL's ORDER BY."`
	By     []*syntax.Expr       `json:"by,omitempty" doc:"The grouping keys. To rank the results of a windowed aggregate, use window_start."`
	Window *operator.TimeWindow `json:"window,omitempty" doc:"Ranks each window's rows apart. Adds window_start and window_end."`
}

// Kind describes the operator.
func (*TopK) Kind() operator.Kind {
	return operator.Kind{
		Name: "top-k", Summary: "Keeps the first k rows of each group, in order.", LeastInputs: 1, MostInputs: 1,
		Example: `{name: fastest, type: top-k, input: ais, k: 3, order: [sog DESC], window: {size: 1m}}`,
	}
}

func (t *TopK) String() string {
	return fmt.Sprint(t.K) + operator.Clause("in order of", t.Order) + operator.Clause("by", t.By)
}

// Expand labels rows with their windows, and ranks them by window_start.
func (t *TopK) Expand(inputs []operator.Input) (first, rest operator.Spec, err error) {
	if t.Window == nil {
		return nil, t, nil
	}
	window, _, err := (&row.Window{TimeWindow: *t.Window}).Explicit(inputs[0].Stream)
	return window, &TopK{K: t.K, Order: t.Order, By: append([]*syntax.Expr{syntax.Ref(window.Start)}, t.By...)}, err
}

// timeKey returns the first event-time column that is among the keys, or -1.
func timeKey(in operator.Stream, keys []*expr.Expr) int {
	for _, time := range in.Times {
		if slices.ContainsFunc(keys, func(key *expr.Expr) bool { c, ok := key.Column(); return ok && c == time }) {
			return time
		}
	}
	return -1
}

// bindKeysAndOrder binds what top-k and over have in common.
func bindKeysAndOrder(by []*syntax.Expr, order []syntax.Order, schema batch.Schema) ([]*expr.Expr, state.Ordering, error) {
	var errs diag.List
	keys, err := operator.BindAll(by, schema)
	errs.Add(err)
	ordering, err := state.BindOrdering(order, schema)
	errs.Add(err)
	return keys, ordering, errs.Err()
}

// Bind checks the keys and the order.
func (t *TopK) Bind(inputs []operator.Input) (*operator.Step, error) {
	in := inputs[0].Stream
	keys, ordering, err := bindKeysAndOrder(t.By, t.Order, in.Schema)
	if err != nil {
		return operator.NewStep(in), err
	}
	time := timeKey(in, keys)
	if time < 0 && in.Endless {
		return nil, operator.NeverEnds(diag.Pos{}, "add a window, such as window: {size: 1m}")
	}
	step := operator.NewStep(in.HeldBy(time), operator.Keyed("", 1, keys, func() operator.Operator {
		return &ranker{
			k: t.K, time: time, by: keys, ordering: ordering, keys: expr.NewProjection(keys), sortKeys: expr.NewProjection(ordering.Keys),
			rows: state.NewBuffer(in.Schema), groups: batch.NewIndex(operator.Types(keys)), earliest: operator.End,
		}
	}))
	step.Growth = operator.Growth{Grouped: time < 0, Span: spanIf(time >= 0)}
	return step, nil
}

// A ranker gathers candidates, and now and then sorts them and keeps each group's
// best k. The last of those is the bar that the group's later rows must beat, so
// most rows cost one comparison and are never copied.
type ranker struct {
	k, time        int
	by             []*expr.Expr
	ordering       state.Ordering
	keys, sortKeys *expr.Projection

	rows     *state.Buffer
	groupOf  []int32 // by row
	groups   *batch.Index
	bars     *batch.Batch // sort keys
	barOf    []int32      // by group: its row in bars, or -1 while it has fewer than k
	kept     int          // rows left by the last pruning
	earliest int64        // among the rows' times

	ids, chosen []int32
}

func (r *ranker) Push(_ int, b *batch.Batch, _ operator.Emitter) error {
	if err := r.offer(b); err != nil || r.rows.Len() < 2*r.kept+batch.Size/8 {
		return err
	}
	_, err := r.prune(operator.Dawn)
	return err
}

func (r *ranker) offer(b *batch.Batch) error {
	keys, err := r.keys.Eval(b)
	if err != nil {
		return err
	}
	sortKeys, err := r.sortKeys.Eval(b)
	if err != nil {
		return err
	}
	r.ids, r.chosen = r.groups.Add(r.ids, keys), r.chosen[:0]
	for i, group := range r.ids {
		if int(group) < len(r.barOf) && r.barOf[group] >= 0 && r.ordering.Compare(sortKeys, int32(i), r.bars, r.barOf[group]) >= 0 {
			continue
		}
		r.chosen, r.groupOf = append(r.chosen, int32(i)), append(r.groupOf, group)
		if r.time >= 0 {
			r.earliest = min(r.earliest, b.Columns[r.time].Ints[i])
		}
	}
	r.rows.AppendRows(b, r.chosen)
	return nil
}

// prune keeps each group's best rows, and takes out and returns those of the groups that end before w.
func (r *ranker) prune(w int64) (*batch.Batch, error) {
	all := r.rows.Batch
	sortKeys, err := r.sortKeys.Eval(all)
	if err != nil {
		return nil, err
	}
	var leaving, staying, last []int32
	for _, rows := range byGroup(r.groupOf, r.groups.Len()) {
		best := r.best(rows, sortKeys)
		if w == operator.End || r.time >= 0 && all.Columns[r.time].Ints[best[0]] < w {
			leaving = append(leaving, best...)
			continue
		}
		if staying = append(staying, best...); len(best) == r.k {
			last = append(last, int32(len(staying)-1))
		}
	}
	if r.time >= 0 {
		times := all.Columns[r.time].Ints
		slices.SortStableFunc(leaving, func(a, b int32) int { return cmp.Compare(times[a], times[b]) })
	}
	done, rest := r.rows.Copy(leaving), r.rows.Copy(staying)
	r.rows.Keep(nil)
	r.groups.Reset()
	r.groupOf, r.barOf, r.earliest, r.kept = r.groupOf[:0], r.barOf[:0], operator.End, rest.Rows
	if err := r.offer(rest); err != nil {
		return nil, err
	}
	return done, r.raiseBars(last)
}

// best returns the first k of rows, in order. Once it has k, a row that does not beat the last costs one comparison.
func (r *ranker) best(rows []int32, sortKeys *batch.Batch) []int32 {
	kept, barred := rows[:0], false
	for _, row := range rows {
		if barred && r.ordering.Compare(sortKeys, row, sortKeys, kept[r.k-1]) >= 0 {
			continue
		}
		if kept = append(kept, row); len(kept)/2 >= r.k {
			r.ordering.Sort(kept, sortKeys)
			kept, barred = kept[:r.k], true
		}
	}
	r.ordering.Sort(kept, sortKeys)
	return kept[:min(r.k, len(kept))]
}

// raiseBars makes each of the given rows the bar of its group.
func (r *ranker) raiseBars(rows []int32) error {
	bars, err := r.sortKeys.Eval(r.rows.Copy(rows))
	if err != nil {
		return err
	}
	r.bars, r.barOf = bars.Clone(), slices.Repeat([]int32{-1}, r.groups.Len())
	for i, row := range rows {
		r.barOf[r.groupOf[row]] = int32(i)
	}
	return nil
}

// byGroup lists, for each group that has any, its rows in ascending order.
func byGroup(groupOf []int32, groups int) [][]int32 {
	sizes := make([]int32, groups)
	for _, group := range groupOf {
		sizes[group]++
	}
	lists, free := make([][]int32, groups), make([]int32, len(groupOf))
	for group, size := range sizes {
		lists[group], free = free[:0:size], free[size:]
	}
	for row, group := range groupOf {
		lists[group] = append(lists[group], int32(row))
	}
	return slices.DeleteFunc(lists, func(rows []int32) bool { return len(rows) == 0 })
}

func (r *ranker) Advance(w int64, out operator.Emitter) (int64, error) {
	if w = operator.Trusted(w, r.time >= 0); w <= r.earliest && w != operator.End {
		return w, nil
	}
	done, err := r.prune(w)
	if err != nil {
		return 0, err
	}
	return w, operator.EmitAll(out, done)
}

func (r *ranker) StateBytes() int64 {
	return r.rows.Bytes() + r.groups.Bytes() + 4*int64(len(r.groupOf))
}

func (r *ranker) Save() ([]operator.Table, error) {
	candidates, err := r.rows.Save(batch.Sequence(nil, r.rows.Len()), r.by)
	return []operator.Table{candidates}, err
}

func (r *ranker) Restore(_ int64, tables []*batch.Batch) error { return r.offer(tables[0]) }
