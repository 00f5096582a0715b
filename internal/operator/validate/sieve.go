package validate

import (
	"slices"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/operator"
)

// A judge tells of the bad rows in a batch, for one task. A row may be bad for several reasons.
type judge func(b *batch.Batch, bad func(row int, reason string))

// A sieve is the running operator.
type sieve struct {
	operator.Timeless
	schema   batch.Schema
	menders  []*enforcer
	judges   []judge
	rejected reasons
	repaired reasons
	rows     []int32
	good     *batch.Batch
	aside    *batch.Batch
}

func newSieve(rules []*rule, judges []func() judge, main, aside batch.Schema) *sieve {
	s := &sieve{schema: main, good: batch.New(main.Types()), aside: batch.New(aside.Types())}
	for _, r := range rules {
		e := newEnforcer(r)
		if s.judges = append(s.judges, e.judge); r.values != nil {
			s.menders = append(s.menders, e)
		}
	}
	for _, build := range judges {
		s.judges = append(s.judges, build())
	}
	return s
}

// reasons has a text for each row of a batch, which is empty for most.
type reasons struct {
	texts []string
	rows  int // that have one
}

func (r *reasons) reset(rows int) {
	if r.rows > 0 {
		clear(r.texts)
	}
	r.texts, r.rows = batch.Resized(r.texts, rows), 0
}

func (r *reasons) add(row int, reason string) {
	if r.texts[row] == "" {
		r.rows++
	} else {
		reason = r.texts[row] + "; " + reason
	}
	r.texts[row] = reason
}

func (s *sieve) Push(_ int, came *batch.Batch, out operator.Emitter) error {
	if came.Rows == 0 {
		return nil
	}
	s.rejected.reset(came.Rows)
	s.repaired.reset(came.Rows)
	b := s.widen(came)
	for _, e := range s.menders {
		b = e.mend(b, s.repaired.add, s.rejected.add)
	}
	for _, judge := range s.judges {
		judge(b, s.rejected.add)
	}
	if err := s.setAside(out, Rejected, came, &s.rejected, func(int) bool { return true }); err != nil {
		return err
	}
	passes := func(row int) bool { return s.rejected.texts[row] == "" }
	if err := s.setAside(out, Repaired, came, &s.repaired, passes); err != nil {
		return err
	}
	if s.rejected.rows == 0 {
		return out.Emit(operator.Main, b)
	}
	s.good.Reset()
	s.good.AppendRows(b, s.where(b.Rows, passes))
	return out.Emit(operator.Main, s.good)
}

// widen gives the columns that had no type theirs.
func (s *sieve) widen(b *batch.Batch) *batch.Batch {
	for c, column := range s.schema {
		if b.Columns[c].Type.Kind != column.Type.Kind {
			b = &batch.Batch{Rows: b.Rows, Columns: slices.Clone(b.Columns)}
			b.Columns[c] = batch.NewVector(column.Type)
			b.Columns[c].AppendNulls(b.Rows)
		}
	}
	return b
}

func (s *sieve) where(rows int, wanted func(row int) bool) []int32 {
	s.rows = slices.DeleteFunc(batch.Sequence(s.rows, rows), func(row int32) bool { return !wanted(int(row)) })
	return s.rows
}

// setAside emits the wanted rows that have a reason, each with it.
func (s *sieve) setAside(out operator.Emitter, output int, came *batch.Batch, why *reasons, wanted func(row int) bool) error {
	if why.rows == 0 {
		return nil
	}
	rows, last := s.where(came.Rows, func(row int) bool { return why.texts[row] != "" && wanted(row) }), len(came.Columns)
	s.aside.Reset()
	s.aside.AppendRows(&batch.Batch{Rows: came.Rows, Columns: append(came.Columns[:last:last], &batch.Vector{Type: batch.String.Type(), Strings: why.texts})}, rows)
	return out.Emit(output, s.aside)
}
