// Package health tells when a source of readings is failing: stuck, drifting, noisy or silent. A source is one
// column of numbers, for one key. It is judged by its own past, in one pass and in under a kilobyte.
//
// Begin with [Watch]. It reads no clock: time is the rows' own, or else their numbers.
package health

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/matrix"
	"github.com/weir/weir/internal/unit"
)

// Options say what to watch.
type Options struct {
	Time     string   `json:"time,omitempty" doc:"The column of times. By default the first, and without one the rows' numbers."`
	By       []string `json:"by,omitempty" doc:"The columns that tell sources apart, such as a sensor's id."`
	Ignore   []string `json:"ignore,omitempty" doc:"Columns to leave out, such as a label."`
	Baseline int      `json:"baseline,omitempty" min:"100" doc:"How many of each source's first readings show its usual level and noise. By default, 400."`
}

const (
	defaultBaseline = 400
	// MostSources bounds the keys times the columns.
	MostSources = 500_000
)

// A Kind is a way to fail.
type Kind string

// The kinds.
const (
	Stuck    Kind = "stuck"
	Drifting Kind = "drifting"
	Noisy    Kind = "noisy"
	Silent   Kind = "silent"
)

// A Fault is one spell of failure.
type Fault struct {
	Kind   Kind   `json:"kind"`
	Key    string `json:"key,omitempty"`
	Column string `json:"column"`
	// Since is when it seems to have begun, Noticed when that became clear, and Until when it ended. See [Monitor.Moment].
	Since   int64 `json:"since"`
	Noticed int64 `json:"noticed"`
	Until   int64 `json:"until,omitempty"`
	Ended   bool  `json:"ended,omitempty"`
	// Seen is the worst of the spell, and Usual the same measure in health. They are equal readings in a row,
	// a level, the size of the noise, or a gap.
	Seen  float64 `json:"seen"`
	Usual float64 `json:"usual"`
	// Value is what a stuck source repeats.
	Value float64 `json:"value,omitempty"`
}

// State is all that a monitor remembers. Its JSON saves it, and it may be split by key.
type State struct {
	Rows int64 `json:"rows"`
	// Unordered counts the rows that came after a later one of their key, and Timeless those that had no time and were passed over.
	Unordered int64 `json:"unordered,omitempty"`
	Timeless  int64 `json:"timeless,omitempty"`
	// Keys has the sources of each key, one for each column.
	Keys map[string]*Keyed `json:"keys"`
}

// Keyed is the state of one key.
type Keyed struct {
	Last    int64    `json:"last"`
	Sources []Source `json:"sources"`
}

// A Monitor watches the rows of one schema. It belongs to one goroutine.
type Monitor struct {
	State

	schema      batch.Schema
	time        int // or -1
	by, columns []int
	texts       []int // the columns of text that have no use
	blocks      int   // of a baseline

	values [][]float64
	key    []byte
}

// Watch returns a monitor of each column of numbers that the options do not put to another use.
func Watch(schema batch.Schema, o Options) (*Monitor, error) {
	m := &Monitor{
		State: State{Keys: map[string]*Keyed{}}, schema: schema,
		blocks: (cmp.Or(o.Baseline, defaultBaseline) + blockSize - 1) / blockSize,
	}
	var mistakes diag.List
	used := map[int]bool{}
	find := func(name string) int {
		at := schema.Find(name)
		if used[at] = true; at < 0 {
			mistakes.Addf(diag.Pos{}, "there is no column %q%s", name, diag.Suggest(name, schema.Names()))
		}
		return at
	}
	for _, name := range o.By {
		m.by = append(m.by, find(name))
	}
	for _, name := range o.Ignore {
		find(name)
	}
	m.time = slices.IndexFunc(schema, func(c batch.Column) bool { return c.Type.Temporal() && !used[schema.Index(c.Name)] })
	if o.Time != "" {
		if m.time = find(o.Time); m.time >= 0 && !schema[m.time].Type.Temporal() {
			mistakes.Addf(diag.Pos{}, "the column %q has the type %s, and not time; declare its type, or convert it in a query", o.Time, schema[m.time].Type)
		}
	}
	for i, c := range schema {
		if c.Type.Numeric() && !used[i] {
			m.columns, m.values = append(m.columns, i), append(m.values, nil)
		} else if c.Type.Kind == batch.String && !used[i] {
			m.texts = append(m.texts, i)
		}
	}
	if len(m.columns) == 0 {
		mistakes.Addf(diag.Pos{}, "there is no column of numbers to watch; declare one that has text among them, as in --columns flow=float")
	}
	if err := mistakes.Err(); err != nil {
		return nil, err
	}
	return m, nil
}

// Add takes in the next rows, and returns the faults that they end. A value that is NULL, infinite or not a number is no reading.
func (m *Monitor) Add(b *batch.Batch) (ended []Fault, _ error) {
	for j, at := range m.columns {
		m.values[j] = b.Columns[at].Numbers(m.values[j], math.NaN())
	}
	for i := range b.Rows {
		m.Rows++
		at := m.Rows
		if m.time >= 0 {
			if b.Columns[m.time].IsNull(i) {
				m.Timeless++
				continue
			}
			at = b.Columns[m.time].Ints[i]
		}
		k, err := m.keyed(b, i, at)
		if err != nil {
			return ended, err
		}
		for j, values := range m.values {
			if s, x := &k.Sources[j], values[i]; math.Abs(x) <= matrix.Largest {
				s.add(at, x, m.blocks)
				for _, f := range s.ended {
					ended = append(ended, m.named(f, string(m.key), j))
				}
				s.ended = nil
			}
		}
	}
	return ended, nil
}

// keyed returns the state of a row's key, whose text it leaves in m.key.
func (m *Monitor) keyed(b *batch.Batch, row int, at int64) (*Keyed, error) {
	m.key = m.key[:0]
	for n, column := range m.by {
		if n > 0 {
			m.key = append(m.key, ',')
		}
		if v := b.Columns[column]; len(m.by) > 1 || v.IsNull(row) {
			m.key = v.AppendJSON(m.key, row) // whose quotes keep the parts apart
		} else {
			m.key = v.AppendText(m.key, row)
		}
	}
	k := m.Keys[string(m.key)]
	switch {
	case k == nil && (len(m.Keys)+1)*len(m.columns) > MostSources:
		return nil, diag.Errorf(diag.Pos{}, "there are more than %s sources, counting each column of each key; ignore some columns, or choose a key with fewer values", unit.Count(MostSources))
	case k == nil || len(k.Sources) != len(m.columns):
		k = &Keyed{Sources: make([]Source, len(m.columns))}
		m.Keys[string(m.key)] = k
	case at < k.Last:
		m.Unordered++
	}
	k.Last = at
	return k, nil
}

func (m *Monitor) named(f Fault, key string, j int) Fault {
	f.Key, f.Column = key, m.schema[m.columns[j]].Name
	return f
}

// Lasting returns the faults that have not ended, earliest first. A source is silent by the time that the others have reached.
func (m *Monitor) Lasting() (lasting []Fault) {
	now := int64(math.MinInt64)
	for _, k := range m.Keys {
		now = max(now, k.Last)
	}
	for key, k := range m.Keys {
		for j := range k.Sources {
			s := &k.Sources[j]
			for _, f := range []*Fault{s.silence(now), s.Repeats.Fault, s.Level.Fault, s.Noise.Fault} {
				if f != nil {
					lasting = append(lasting, m.named(*f, key, j))
				}
			}
		}
	}
	slices.SortFunc(lasting, earlier)
	return lasting
}

func earlier(a, b Fault) int {
	return cmp.Or(cmp.Compare(a.Since, b.Since), cmp.Compare(a.Key, b.Key), cmp.Compare(a.Column, b.Column), cmp.Compare(a.Kind, b.Kind))
}

// Timed reports whether moments are times, in microseconds, rather than rows' numbers from 1.
func (m *Monitor) Timed() bool { return m.time >= 0 }

// Moment spells a time, or a row's number.
func (m *Monitor) Moment(at int64) string {
	if !m.Timed() {
		return fmt.Sprint("row ", at)
	}
	return string((&batch.Vector{Type: batch.Time.Type(), Ints: []int64{at}}).AppendText(nil, 0))
}

// Evidence says in words what shows a fault.
func (m *Monitor) Evidence(f Fault) string {
	switch {
	case f.Kind == Stuck:
		return fmt.Sprintf("it read %v, %s in a row, and before that no value more than %s",
			f.Value, unit.Plural(int64(f.Seen), "time"), unit.Plural(int64(f.Usual), "time"))
	case f.Kind == Drifting:
		return fmt.Sprintf("its level reached %.6g, and had not been beyond %.6g", f.Seen, f.Usual)
	case f.Kind == Noisy:
		return fmt.Sprintf("its noise reached %.3g, and is usually %.3g", f.Seen, f.Usual)
	case m.Timed():
		second := float64(batch.Second)
		return fmt.Sprintf("it gave no reading for %s, and usually gives one every %s", unit.Seconds(f.Seen/second), unit.Seconds(f.Usual/second))
	}
	return fmt.Sprintf("it gave no reading for %s, and usually gives one in %.3g", unit.Plural(int64(f.Seen), "row"), f.Usual)
}
