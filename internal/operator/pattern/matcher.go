package pattern

import (
	"cmp"
	"slices"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/expr"
	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/operator/automaton"
	"github.com/weir/weir/internal/operator/state"
)

// An event is a row that a key holds.
type event struct {
	time int64
	row  int32
	can  automaton.Set
	// tried and hopeless have a bit for each state in which a run has met the row: in this attempt, and in those that failed.
	tried, hopeless uint64
}

// A key holds the rows from which its runs follow.
type key struct {
	events []event
	// dropped counts the rows before those, and fed all that the runs have met.
	dropped, fed int64
	runs         []int64
	// floor is the time until which no match may begin.
	floor int64
	// Under skip, start is the row that the runs began with, and best the match that is preferred so far, if any.
	start int64
	best  run
	// stale reports that a row has come which the runs should have met before, and touched that one has come at all.
	stale, touched bool
}

func (k *key) event(row int64) *event { return &k.events[row-k.dropped-1] }
func (k *key) rows() int64            { return k.dropped + int64(len(k.events)) }

// A matcher is one task's operator.
type matcher struct {
	*program
	// pulled reports that rows may come from as far as one window behind the watermark.
	pulled bool
	// sighted is set for a scout, which gives it the end of each match and reports none. See [scouted].
	sighted func(end int64)
	// done is the watermark before which every match has left.
	done int64

	waiting  *state.Queue
	classify Classifier
	computed *expr.Projection
	rows     *state.Buffer
	index    *batch.Index
	keys     []key
	// oldest has the time of the first row that matters to each key.
	oldest state.Deadlines
	// held counts the keys' events, and slots those of their runs.
	held, slots int
	// rewound counts the events that have been gone over again.
	rewound int64

	conditions      []*sheet // by event
	whole, matches  *sheet
	next, blank     []int64
	ids, busy, ripe []int32
	out             operator.Emitter
}

func newMatcher(p *program, pulled bool) *matcher {
	m := &matcher{
		program: p, pulled: pulled, done: operator.Dawn, waiting: state.NewQueue(p.in.Schema, p.Time, p.Ordering), classify: p.NewClassifier(),
		computed: expr.NewProjection(p.values), rows: state.NewBuffer(p.kept), index: batch.NewIndex(p.in.Schema.Pick(p.Keys).Types()),
		whole: newSheet(p.having), matches: newSheet(p.output), blank: make([]int64, p.width),
	}
	for _, f := range p.across {
		m.conditions = append(m.conditions, newSheet(f))
	}
	return m
}

func (m *matcher) Push(_ int, b *batch.Batch, _ operator.Emitter) error { return m.waiting.Add(b) }

func (m *matcher) Advance(w int64, out operator.Emitter) (int64, error) {
	if w, m.out = operator.Trusted(w, m.Trusted), out; w > m.done {
		if err := m.advance(w); err != nil {
			return 0, err
		}
	}
	if m.spec.Skip != "" { // a match that waits for a better one may have ended long ago
		return min(m.done, m.oldest.Least()), nil
	}
	return m.done, nil
}

func (m *matcher) advance(w int64) error {
	err := m.waiting.Release(w, batch.Size, func(b *batch.Batch) error {
		if err := m.admit(b); err != nil || m.pulled { // what was pulled for a match may be in a later batch
			return err
		}
		err := m.serve(operator.Dawn)
		m.compact()
		return err
	})
	if err != nil {
		return err
	}
	m.ripe = m.oldest.Expire(m.ripe[:0], operator.Shift(w, -m.within))
	for _, id := range m.ripe {
		m.touch(id)
	}
	if err := m.serve(w); err != nil {
		return err
	}
	m.done = w
	m.compact()
	return m.flush()
}

func (m *matcher) touch(id int32) {
	if k := &m.keys[id]; !k.touched {
		k.touched, m.busy = true, append(m.busy, id)
	}
}

// admit gives each key its rows of b. Unless rows are pulled, they come in order.
func (m *matcher) admit(b *batch.Batch) error {
	sets, err := m.classify(b)
	if err != nil {
		return err
	}
	values, err := m.computed.Eval(b)
	if err != nil {
		return err
	}
	base := int32(m.rows.Len())
	m.rows.Append(&batch.Batch{Rows: b.Rows, Columns: slices.Concat(b.Columns, values.Columns)})
	m.ids = m.index.Add(m.ids, b.Pick(m.Keys))
	for len(m.keys) < m.index.Len() {
		m.keys = append(m.keys, key{floor: operator.Dawn, start: 1})
		m.oldest.Append(operator.Dawn)
	}
	times := b.Columns[m.Time].Ints
	for i, id := range m.ids {
		k := &m.keys[id]
		// A scout's rows come in any order. Of another's, only those from behind the watermark have not waited their turn.
		if m.pulled && (m.sighted != nil || times[i] < m.done) && len(k.events) > 0 && times[i] <= k.events[len(k.events)-1].time {
			k.stale = true
		}
		k.events = append(k.events, event{time: times[i], row: base + int32(i), can: sets[i]})
		m.touch(id)
	}
	m.held += b.Rows
	return nil
}

// serve has the keys that were touched meet their new rows, and then closes their windows that end before w.
func (m *matcher) serve(w int64) (err error) {
	for _, id := range m.busy {
		k := &m.keys[id]
		m.held, m.slots = m.held-len(k.events), m.slots-len(k.runs)
		if k.stale {
			if err := m.rewind(k); err != nil {
				return err
			}
		}
		var since int64
		if m.spec.Skip == "" {
			since, err = m.findAll(k, w)
		} else {
			since, err = m.findPreferred(k, w)
		}
		if err != nil {
			return err
		}
		if m.oldest.Drop(id); since != operator.End {
			m.oldest.Set(id, since)
		}
		k.touched, m.held, m.slots = false, m.held+len(k.events), m.slots+len(k.runs)
	}
	m.busy = m.busy[:0]
	return nil
}

// rewind puts a key's rows in order, for new runs to meet them all.
func (m *matcher) rewind(k *key) error {
	rows := make([]int32, len(k.events))
	for i, e := range k.events {
		rows[i] = e.row
	}
	keys, err := expr.NewProjection(m.Ordering.Keys).Eval(m.rows.Copy(rows))
	if err != nil {
		return err
	}
	events := slices.Clone(k.events)
	rows = batch.Sequence(rows, len(rows))
	m.Ordering.Sort(rows, keys)
	for i, from := range rows {
		k.events[i] = events[from]
	}
	k.fed, k.runs, k.stale = k.dropped, k.runs[:0], false
	m.rewound += int64(len(k.events))
	return nil
}

// forget drops a key's rows before the given one.
func (k *key) forget(before int64) {
	switch n := before - 1 - k.dropped; {
	case n <= 0:
	case n == int64(len(k.events)) && cap(k.events) <= 64:
		k.events, k.dropped = k.events[:0], before-1
	default:
		k.events, k.dropped = k.events[n:], before-1
	}
}

// extend appends to m.next the run that r becomes by taking a row along an edge. It is nil if the row is not that event.
func (m *matcher) extend(r run, edge automaton.Edge, k *key, row int64) (run, error) {
	m.next = append(m.next, r...)
	longer := run(m.next[len(m.next)-m.width:])
	longer[at] = int64(edge.To)
	if err := m.take(longer, edge.Event, k, row); err != nil {
		return nil, err
	}
	holds, err := m.conditions[edge.Event].holds(longer, k, m.rows.Batch)
	if !holds {
		m.retract()
		return nil, err
	}
	return longer, nil
}

// retract takes the last run off m.next. It stays readable until the next is added.
func (m *matcher) retract() { m.next = m.next[:len(m.next)-m.width] }

// adopt makes m.next a key's runs.
func (m *matcher) adopt(k *key) error {
	if limit := cmp.Or(m.spec.Limit, DefaultLimit); len(m.next) > limit*m.width {
		whose, e := "the input", k.event(k.fed)
		if columns := m.rows.Batch.Columns; len(m.Keys) > 0 {
			whose = "the key " + string(batch.AppendJSONObject(nil, m.in.Schema.Pick(m.Keys), m.rows.Batch.Pick(m.Keys).Columns, int(e.row))) +
				" at " + string(columns[m.Time].AppendText(nil, int(e.row)))
		}
		return diag.Errorf(m.spec.Match.Pos, "%s has more than the limit of %d partial matches; shorten within, narrow the events, use a stricter selection, or raise partial_matches", whose, limit)
	}
	k.runs, m.next = append(k.runs[:0], m.next...), m.next[:0]
	return nil
}

// report adds a match to the output.
func (m *matcher) report(r run, k *key) error {
	if m.matches.add(r, k, m.rows.Batch); m.matches.rows.Rows < batch.Size {
		return nil
	}
	return m.flush()
}

func (m *matcher) flush() error {
	if m.matches.rows.Rows == 0 {
		return nil
	}
	defer m.matches.rows.Reset()
	b, err := m.matches.projection.Eval(m.matches.rows)
	if err != nil {
		return err
	}
	return m.out.Emit(operator.Main, b)
}

// compact frees the rows and the keys that are no longer held, once they are most.
func (m *matcher) compact() {
	if !state.Sparse(m.held+len(m.keys)/4, m.rows.Len()) && !state.Sparse(m.held, len(m.keys)) {
		return
	}
	var rows, firsts []int32
	var oldest state.Deadlines
	keys := m.keys[:0]
	for id, k := range m.keys {
		if len(k.events) == 0 {
			continue
		}
		keys, firsts = append(keys, k), append(firsts, k.events[0].row)
		if oldest.Append(m.oldest.Time(int32(id))); m.oldest.Expired(int32(id)) {
			oldest.Drop(int32(len(keys) - 1))
		}
		for i := range k.events {
			rows, k.events[i].row = append(rows, k.events[i].row), int32(len(rows))
		}
	}
	clear(m.keys[len(keys):])
	m.index.Reset()
	m.ids = m.index.Add(m.ids, m.rows.Copy(firsts).Pick(m.Keys))
	m.rows.Keep(rows)
	m.keys, m.oldest = keys, oldest
}

func (m *matcher) StateBytes() int64 {
	const keyBytes, eventBytes = 128, 40
	return m.waiting.Bytes() + m.rows.Bytes() + m.index.Bytes() + int64(keyBytes*len(m.keys)+eventBytes*m.held+8*m.slots)
}

// Save gives the rows that the keys hold, each with its key's floor and whether it is only context, and then the rows that wait.
func (m *matcher) Save() ([]operator.Table, error) {
	var rows []int32
	floors, context := batch.NewVector(batch.Int.Type()), batch.NewVector(batch.Bool.Type())
	for _, k := range m.keys {
		for i, e := range k.events {
			rows, floors.Ints, context.Bools = append(rows, e.row), append(floors.Ints, k.floor), append(context.Bools, k.dropped+int64(i)+1 < k.start)
		}
	}
	held := m.rows.Copy(rows)
	held.Columns = append(held.Columns[:len(m.in.Schema)], floors, context)
	return m.waiting.SaveAfter(operator.Columns(m.in.Schema, m.Keys...), operator.Table{Rows: held, Keys: held.Pick(m.Keys)})
}

// Restore runs over the rows again. Whatever matches among them has left already.
func (m *matcher) Restore(w int64, tables []*batch.Batch) error {
	held, width := tables[0], len(m.in.Schema)
	if err := m.admit(held.Pick(operator.Span(0, width))); err != nil {
		return err
	}
	for i, id := range m.ids {
		if m.keys[id].floor = held.Columns[width].Ints[i]; held.Columns[width+1].Bools[i] {
			m.keys[id].start++
			m.keys[id].fed++
		}
	}
	m.done = operator.Trusted(w, m.Trusted)
	return cmp.Or(m.serve(m.done), m.waiting.Restore(tables))
}
