package join

import (
	"slices"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/operator/state"
)

// symmetric matches each row with the other input's stored rows as it comes, and
// stores it until the watermark shows that no match can follow.
type symmetric struct {
	*prober
	due     [2]state.Deadlines // by stored row: the last time on the other side that matches it
	matched []bool             // by stored left row
	expired []int32
}

func newSymmetric(m *matching) *symmetric { return &symmetric{prober: newProber(m)} }

func (s *symmetric) Push(side int, b *batch.Batch, out operator.Emitter) error {
	firstLeft, sources := 0, [2]*batch.Batch{s.stores[Left].rows.Batch, s.stores[Right].rows.Batch}
	if side == Left {
		firstLeft = s.stores[Left].rows.Len()
	}
	if err := s.hold(side, b); err != nil {
		return err
	}
	sources[side] = b
	return s.probe(side, b, func(pairs [2][]int32) error {
		for _, row := range pairs[Left] {
			s.matched[firstLeft+int(row)] = true
		}
		return s.emit(sources[Left], sources[Right], pairs, out)
	})
}

func (s *symmetric) hold(side int, b *batch.Batch) error {
	for _, t := range b.Columns[s.band.columns[side]].Ints {
		_, last := s.band.reach(side, t)
		s.due[side].Append(last)
	}
	if side == Left {
		s.matched = append(s.matched, make([]bool, b.Rows)...)
	}
	return s.stores[side].add(b)
}

func (s *symmetric) Advance(w int64, out operator.Emitter) (int64, error) {
	s.expired = s.due[Right].Expire(s.expired[:0], w)
	s.expired = s.due[Left].Expire(s.expired[:0], w)
	if s.outer {
		unmatched := slices.DeleteFunc(s.expired, func(row int32) bool { return s.matched[row] })
		pairs := [2][]int32{unmatched, slices.Repeat([]int32{none}, len(unmatched))}
		if err := s.emit(s.stores[Left].rows.Batch, s.stores[Right].rows.Batch, pairs, out); err != nil {
			return 0, err
		}
	}
	for side := range s.stores {
		if err := s.compact(side); err != nil {
			return 0, err
		}
	}
	// Any left row that is still held may yet be part of a result.
	return min(w, operator.Shift(s.due[Left].Earliest(), -s.band.most)), nil
}

func (s *symmetric) compact(side int) error {
	if !state.Sparse(s.due[side].Live(), s.due[side].Len()) {
		return nil
	}
	live := s.due[side].Survivors()
	s.due[side].Keep(live)
	if side == Left {
		for i, row := range live {
			s.matched[i] = s.matched[row]
		}
		s.matched = s.matched[:len(live)]
	}
	return s.stores[side].keep(live)
}

func (s *symmetric) StateBytes() int64 {
	return s.stores[Left].bytes() + s.stores[Right].bytes() + s.due[Left].Bytes() + s.due[Right].Bytes()
}

// Save adds to the left rows a last column: whether each has matched.
func (s *symmetric) Save() ([]operator.Table, error) {
	tables := make([]operator.Table, 2)
	for side, stored := range s.stores {
		var err error
		if tables[side], err = stored.rows.Save(s.due[side].Survivors(), s.keys[side]); err != nil {
			return nil, err
		}
	}
	matched := batch.NewVector(batch.Bool.Type())
	matched.AppendRows(&batch.Vector{Bools: s.matched}, s.due[Left].Survivors())
	tables[Left].Rows.Columns = append(tables[Left].Rows.Columns, matched)
	return tables, nil
}

func (s *symmetric) Restore(_ int64, tables []*batch.Batch) error {
	width, first := len(s.in[Left].Schema), len(s.matched)
	if err := s.hold(Left, tables[Left].Pick(operator.Span(0, width))); err != nil {
		return err
	}
	copy(s.matched[first:], tables[Left].Columns[width].Bools)
	return s.hold(Right, tables[Right])
}
