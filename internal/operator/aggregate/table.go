package aggregate

import (
	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/expr"
	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/operator/state"
)

// A table holds the unfinished groups. A group is one key in one pane: a span of time,
// or a session, or a run of rows, known by a number that follows the key's columns.
// Without any of those, a group is just a key.
type table struct {
	*grouping
	groups *state.Groups
	due    state.Deadlines // by group

	project *expr.Projection
	paned   bool
	pane    *batch.Vector
	keyed   batch.Batch
}

func newTable(g *grouping, notes int) *table {
	t := &table{grouping: g, project: expr.NewProjection(g.keys), paned: g.time >= 0 || g.spec.Window != nil}
	types := operator.Types(g.keys)
	if t.paned {
		t.pane = batch.NewVector(batch.Time.Type())
		types = append(types, t.pane.Type)
	}
	t.groups = state.NewGroups(types, notes, g.aggregates)
	return t
}

// panes returns each group's pane.
func (t *table) panes() []int64 { return t.groups.Keys().Columns[len(t.keys)].Ints }

// add adds b's rows, whose keys are given and whose panes are in t.pane, and returns their groups.
func (t *table) add(b, keys *batch.Batch) ([]int32, error) {
	t.keyed.Rows, t.keyed.Columns = b.Rows, append(t.keyed.Columns[:0], keys.Columns...)
	if t.paned {
		t.keyed.Columns = append(t.keyed.Columns, t.pane)
	}
	ids := t.groups.Assign(&t.keyed)
	return ids, t.groups.Add(ids, b)
}

// addByTime adds b's rows to the panes that their times fall in.
func (t *table) addByTime(b *batch.Batch) error {
	keys, err := t.project.Eval(b)
	if err != nil {
		return err
	}
	if t.paned {
		times, err := operator.TimesOf(b.Columns[t.time], t.in.Schema[t.time].Name)
		if err != nil {
			return err
		}
		t.pane.Reset(b.Rows)
		floorAll(t.pane.Ints, times, t.grid().Pane())
	}
	_, err = t.add(b, keys)
	t.schedule()
	return err
}

// floorAll rounds times down to multiples of step. It divides only when a time leaves the last one's pane.
func floorAll(dst, times []int64, step int64) {
	var pane int64
	for i, t := range times {
		if uint64(t-pane) >= uint64(step) {
			pane = operator.Floor(t, step)
		}
		dst[i] = pane
	}
}

// merge adds partial aggregates of panes of time.
func (t *table) merge(partials *batch.Batch) error {
	_, err := t.groups.Import(partials)
	t.schedule()
	return err
}

// schedule makes each new group due when the watermark passes its pane of time.
func (t *table) schedule() {
	if !t.paned {
		for t.due.Len() < t.groups.Len() {
			t.due.Append(state.AtEnd)
		}
		return
	}
	last := t.grid().Pane() - 1
	for _, pane := range t.panes()[t.due.Len():] {
		t.due.Append(pane + last)
	}
}

// compact drops expired groups once they are most of the table. It renumbers the rest.
func (t *table) compact() error {
	if !state.Sparse(t.due.Live(), t.due.Len()) {
		return nil
	}
	live := t.due.Survivors()
	t.due.Keep(live)
	return t.groups.Keep(live)
}

func (t *table) StateBytes() int64 { return t.groups.Bytes() + t.due.Bytes() }

// A finisher turns groups into output rows.
type finisher struct {
	*grouping
	rows    *batch.Batch // of the finished schema
	project *expr.Projection
}

func newFinisher(g *grouping) *finisher {
	return &finisher{grouping: g, rows: batch.New(g.finished.Types()), project: expr.NewProjection(g.results)}
}

// add finishes some groups, whose windows bounds gives. Call flush afterwards.
func (f *finisher) add(groups *state.Groups, ids []int32, bounds func(id int32) (start, end int64), out operator.Emitter) error {
	for len(ids) > 0 {
		some := ids[:min(len(ids), batch.Size-f.rows.Rows)]
		ids, f.rows.Rows = ids[len(some):], f.rows.Rows+len(some)
		for k := range f.keys {
			f.rows.Columns[k].AppendRows(groups.Keys().Columns[k], some)
		}
		rest := f.rows.Columns[len(f.keys):]
		if f.bounded {
			for _, id := range some {
				start, end := bounds(id)
				rest[0].Ints, rest[1].Ints = append(rest[0].Ints, start), append(rest[1].Ints, end)
			}
			rest = rest[2:]
		}
		for i, a := range groups.Accumulators {
			if err := a.Result(some, rest[i]); err != nil {
				return err
			}
		}
		if f.rows.Rows == batch.Size {
			if err := f.flush(out); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *finisher) flush(out operator.Emitter) error {
	if f.rows.Rows == 0 {
		return nil
	}
	defer f.rows.Reset()
	results, err := f.project.Eval(f.rows)
	if err != nil {
		return err
	}
	return out.Emit(operator.Main, results)
}
