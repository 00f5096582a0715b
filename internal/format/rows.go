package format

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/weir/weir/internal/batch"
)

// ErrAmbiguous marks a value that could be read in two ways.
var ErrAmbiguous = errors.New("is ambiguous")

// Rows is where a cursor decodes a piece. Every row gets a place in every vector,
// and [Rows.Finish] takes the bad ones out.
type Rows struct {
	// Vectors has one vector for each of the request's columns, or nil for one to skip.
	Vectors []*batch.Vector

	columns      []Column
	wanted, good *batch.Batch
	bad          []badRow
	faults       []Fault
	kept         []int32
}

type badRow struct {
	row int
	err error
}

// NewRows returns empty vectors for what r asks.
func NewRows(r Request) *Rows {
	rows := &Rows{Vectors: make([]*batch.Vector, len(r.Columns)), columns: r.Columns, wanted: &batch.Batch{}}
	for i, c := range r.Columns {
		if c.Wanted || r.CheckAll {
			rows.Vectors[i] = batch.NewVector(c.Type)
		}
		if c.Wanted {
			rows.wanted.Columns = append(rows.wanted.Columns, rows.Vectors[i])
		}
	}
	rows.good = batch.New(rows.wanted.Types())
	return rows
}

// Reset starts a piece of n rows.
func (r *Rows) Reset(n int) {
	r.wanted.Rows, r.bad = n, r.bad[:0]
	for _, v := range r.Vectors {
		if v != nil {
			v.Reset(n)
		}
	}
}

// Fail marks a row as bad.
func (r *Rows) Fail(row int, err error) { r.bad = append(r.bad, badRow{row, err}) }

// FailValue marks a row as bad for its value in one column.
func (r *Rows) FailValue(row, column int, err error) {
	if c := r.columns[column]; c.Wanted || !errors.Is(err, ErrAmbiguous) {
		r.Fail(row, fmt.Errorf("column %q: %w", c.Name, err))
	}
}

// Finish returns the good rows and the bad. It calls locate for each bad row, in order.
func (r *Rows) Finish(locate func(row int) (line int, text string)) (*batch.Batch, []Fault) {
	r.checkRequired()
	if len(r.bad) == 0 {
		return r.wanted, nil
	}
	slices.SortStableFunc(r.bad, func(a, b badRow) int { return cmp.Compare(a.row, b.row) })
	bad := slices.CompactFunc(r.bad, func(a, b badRow) bool { return a.row == b.row })
	r.faults, r.kept = r.faults[:0], r.kept[:0]
	for row := range r.wanted.Rows {
		if len(bad) == 0 || bad[0].row != row {
			r.kept = append(r.kept, int32(row))
			continue
		}
		line, text := locate(row)
		r.faults = append(r.faults, Fault{Line: line, GoodBefore: len(r.kept), Reason: bad[0].err.Error(), Text: text, Fatal: errors.Is(bad[0].err, ErrAmbiguous)})
		bad = bad[1:]
	}
	r.good.Reset()
	r.good.AppendRows(r.wanted, r.kept)
	return r.good, r.faults
}

// Place returns where among all the piece's rows one of the good ones is, after [Rows.Finish].
func (r *Rows) Place(good int) int {
	if len(r.bad) == 0 {
		return good
	}
	return int(r.kept[good])
}

var errMissing = errors.New("the value is missing, and every row needs one")

func (r *Rows) checkRequired() {
	for i, c := range r.columns {
		if !c.Required {
			continue
		}
		for row, null := range r.Vectors[i].Nulls {
			if null {
				r.FailValue(row, i, errMissing)
			}
		}
	}
}
