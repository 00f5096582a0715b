package aggregate

import (
	"cmp"
	"slices"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/operator/state"
)

// The notes of a key's latest window, and of a group. Only a key has notePane.
const (
	noteRows  = iota // how many it has
	noteLast         // the time of its last
	noteFirst        // the time of its first
	notePane         // the number that tells it from the key's other windows
)

// ordered aggregates over sessions and row counts. It takes rows in time order,
// so each key has one window that is still growing.
type ordered struct {
	*table
	finisher *finisher
	queue    *state.Queue  // nil when rows have no time, and count as they come
	latest   *state.Groups // by key
	windows  int64         // begun so far
	ids      []int32
}

func newOrdered(g *grouping) *ordered {
	o := &ordered{table: newTable(g, notePane), finisher: newFinisher(g), latest: state.NewGroups(operator.Types(g.keys), notePane+1, nil)}
	if g.time >= 0 {
		o.queue = state.NewQueue(g.in.Schema, g.time, state.Ascending(g.in.Schema, g.time))
	}
	return o
}

func (o *ordered) Push(_ int, b *batch.Batch, out operator.Emitter) error {
	if o.queue != nil {
		return o.queue.Add(b)
	}
	if err := o.take(b); err != nil {
		return err
	}
	return o.finish(operator.Dawn, out)
}

func (o *ordered) Advance(w int64, out operator.Emitter) (int64, error) {
	w = operator.Trusted(w, o.watermarked())
	if o.queue != nil {
		// A row at w may go: any that is still to come would follow it anyway.
		if err := o.queue.Release(operator.Shift(w, 1), batch.Size, o.take); err != nil {
			return 0, err
		}
	}
	return operator.Trusted(w, o.out.Watermarked), o.finish(w, out)
}

// take puts each row in its key's latest window, or begins a new one.
func (o *ordered) take(b *batch.Batch) error {
	keys, err := o.project.Eval(b)
	if err != nil {
		return err
	}
	timeOf := func(row int) int64 {
		if o.time < 0 {
			return 0
		}
		return b.Columns[o.time].Ints[row]
	}
	o.pane.Reset(b.Rows)
	for row, key := range o.latest.Assign(keys) {
		if notes := o.latest.Notes; notes[noteRows][key] == 0 || o.deadline(notes, key) < timeOf(row) {
			o.windows++
			notes[noteRows][key], notes[notePane][key] = 0, o.windows
		}
		note(o.latest.Notes, key, timeOf(row))
		o.pane.Ints[row] = o.latest.Notes[notePane][key]
	}
	ids, err := o.add(b, keys)
	for row, id := range ids {
		note(o.groups.Notes, id, timeOf(row))
	}
	o.reschedule(ids)
	return err
}

func note(notes [][]int64, id int32, t int64) {
	if notes[noteRows][id] == 0 {
		notes[noteFirst][id] = t
	}
	notes[noteRows][id]++
	notes[noteLast][id] = t
}

// deadline returns the last time at which a row could still join a window.
func (o *ordered) deadline(notes [][]int64, id int32) int64 {
	switch w := o.spec.Window; {
	case w.Gap > 0:
		return notes[noteLast][id] + w.Gap.Micros()
	case notes[noteRows][id] == int64(w.Rows):
		return operator.Dawn
	}
	return state.AtEnd
}

func (o *ordered) reschedule(ids []int32) {
	for o.due.Len() < o.groups.Len() {
		o.due.Append(state.AtEnd)
	}
	for _, id := range ids {
		o.due.Set(id, o.deadline(o.groups.Notes, id))
	}
}

// finish emits the windows that no row can join any more, in the order of their last rows.
func (o *ordered) finish(w int64, out operator.Emitter) error {
	if o.ids = o.due.Expire(o.ids[:0], max(w, operator.Dawn+1)); len(o.ids) == 0 {
		return nil
	}
	first, last := o.groups.Notes[noteFirst], o.groups.Notes[noteLast]
	slices.SortStableFunc(o.ids, func(a, b int32) int { return cmp.Compare(last[a], last[b]) })
	bounds := func(id int32) (int64, int64) { return first[id], last[id] + o.spec.Window.Gap.Micros() }
	if err := o.finisher.add(o.groups, o.ids, bounds, out); err != nil {
		return err
	}
	if err := o.finisher.flush(out); err != nil {
		return err
	}
	if state.Sparse(o.due.Live(), o.latest.Len()) {
		o.latest.Reset()
		o.remember(o.due.Survivors())
	}
	return o.compact()
}

// remember makes the given open groups their keys' latest windows.
func (o *ordered) remember(ids []int32) {
	keys := batch.New(operator.Types(o.keys))
	keys.AppendRows(o.groups.Keys().Pick(operator.Span(0, len(o.keys))), ids)
	for i, key := range o.latest.Assign(keys) {
		for n, notes := range o.groups.Notes {
			o.latest.Notes[n][key] = notes[ids[i]]
		}
		o.latest.Notes[notePane][key] = o.panes()[ids[i]]
		o.windows = max(o.windows, o.panes()[ids[i]])
	}
}

func (o *ordered) StateBytes() int64 {
	return o.table.StateBytes() + o.latest.Bytes() + o.queue.Bytes()
}

func (o *ordered) Save() ([]operator.Table, error) {
	return o.queue.SaveAfter(o.keys, o.groups.Save(o.due.Survivors(), len(o.keys)))
}

func (o *ordered) Restore(_ int64, tables []*batch.Batch) error {
	ids, err := o.groups.Import(tables[0])
	if err != nil {
		return err
	}
	o.reschedule(ids)
	o.remember(ids)
	return o.queue.Restore(tables)
}
