package join

import (
	"cmp"
	"slices"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/expr"
	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/operator/state"
)

// A store holds one input's rows, listed by key in the order of the band's column.
type store struct {
	rows   *state.Buffer
	keys   *expr.Projection
	column int // of the band, or -1
	index  *batch.Index
	lists  []list // by key
	ids    []int32
}

type list struct {
	entries  []entry
	unsorted bool
}

type entry struct {
	at  int64
	row int32
}

func newStore(m *matching, side int) *store {
	s := &store{
		rows: state.NewBuffer(m.in[side].Schema), keys: expr.NewProjection(m.keys[side]),
		column: -1, index: batch.NewIndex(operator.Types(m.keys[side])),
	}
	if m.band != nil {
		s.column = m.band.columns[side]
	}
	return s
}

func (s *store) bytes() int64 {
	return s.rows.Bytes() + s.index.Bytes() + int64(24*s.rows.Len()+32*len(s.lists))
}

// add copies b into the store.
func (s *store) add(b *batch.Batch) error {
	first := s.rows.Len()
	s.rows.Append(b)
	return s.list(b, first)
}

// list enters b's rows, which the buffer holds from row first on.
func (s *store) list(b *batch.Batch, first int) error {
	keys, err := s.keys.Eval(b)
	if err != nil {
		return err
	}
	s.ids = s.index.Add(s.ids, keys)
	s.excludeNulls(s.ids, b, keys)
	old := len(s.lists)
	s.lists = batch.Resized(s.lists, s.index.Len())
	for i := old; i < len(s.lists); i++ {
		s.lists[i] = list{entries: s.lists[i].entries[:0]}
	}
	for row, id := range s.ids {
		if id >= 0 {
			s.lists[id].insert(entry{s.at(b, row), int32(first + row)})
		}
	}
	return nil
}

func (s *store) at(b *batch.Batch, row int) int64 {
	if s.column < 0 {
		return 0
	}
	return b.Columns[s.column].Ints[row]
}

// excludeNulls gives the id -1 to this side's rows that can match nothing, having a NULL key or band column.
func (s *store) excludeNulls(ids []int32, b, keys *batch.Batch) {
	columns := keys.Columns
	if s.column >= 0 {
		columns = append(slices.Clip(columns), b.Columns[s.column])
	}
	for _, v := range columns {
		for row, null := range v.Nulls {
			if null {
				ids[row] = -1
			}
		}
	}
}

// insert keeps the list sorted when e belongs near its end, and otherwise leaves that to the next search.
func (l *list) insert(e entry) {
	const near = 64
	i := len(l.entries)
	l.entries = append(l.entries, e)
	if l.unsorted = l.unsorted || i >= near && l.entries[i-near].at > e.at; l.unsorted {
		return
	}
	for ; i > 0 && l.entries[i-1].at > e.at; i-- {
		l.entries[i] = l.entries[i-1]
	}
	l.entries[i] = e
}

// between returns the entries whose band column is in [from, to].
func (l *list) between(from, to int64) []entry {
	if l.unsorted {
		slices.SortFunc(l.entries, func(a, b entry) int { return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.row, b.row)) })
		l.unsorted = false
	}
	first, past := 0, len(l.entries)
	for first < past {
		if middle := (first + past) / 2; l.entries[middle].at < from {
			first = middle + 1
		} else {
			past = middle
		}
	}
	for past < len(l.entries) && l.entries[past].at <= to {
		past++
	}
	return l.entries[first:past]
}

// keep renumbers the given rows as 0, 1, 2… and forgets the rest.
func (s *store) keep(rows []int32) error {
	s.rows.Keep(rows)
	s.index.Reset()
	s.lists = s.lists[:0]
	return s.list(s.rows.Batch, 0)
}
