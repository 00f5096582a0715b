package health

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/format"
	"github.com/weir/weir/internal/format/cell"
	"github.com/weir/weir/internal/quality"
	"github.com/weir/weir/internal/unit"
)

// A reader gives a monitor its rows. It reads the numbers of a text itself, since a failing source may well write ERR,
// which the file's own reader would stop at.
type reader struct {
	*Monitor
	// spellings is nil unless the source is text.
	spellings []connector.Spelling
	strays    map[int]*strays
	// unwatched are the columns of text that began with mostly numbers.
	unwatched []string
	scratch   []byte
}

// strays counts a column's values that are not of its type, and keeps the first.
type strays struct {
	count int64
	text  string
	at    diag.Pos
}

func (r *reader) each(ctx context.Context, source connector.Source, use func(rows *batch.Batch) error) error {
	if speller, ok := source.(connector.Speller); ok {
		written, spellings, err := speller.AsWritten(ctx)
		if err != nil {
			return err
		} else if written != nil {
			source, r.spellings, r.strays = written, spellings, map[int]*strays{}
		}
	}
	parsed, types := slices.Clone(r.columns), slices.Repeat([]batch.Type{batch.Float.Type()}, len(r.columns))
	if r.Timed() {
		parsed, types = append(parsed, r.time), append(types, batch.Time.Type())
	}
	values, undecided := batch.New(types), slices.Clone(r.texts)
	return connector.EachAt(ctx, source, connector.Request{Columns: r.schema.Positions()}, func(at connector.Cursor, rows, _ *batch.Batch) error {
		if r.spellings == nil || rows.Rows == 0 {
			return use(rows)
		}
		undecided = slices.DeleteFunc(undecided, func(c int) bool { return r.decide(rows.Columns[c], c) })
		typed := &batch.Batch{Rows: rows.Rows, Columns: slices.Clone(rows.Columns)}
		for i, c := range parsed {
			if err := r.parse(values.Columns[i], rows, c, at); err != nil {
				return err
			}
			typed.Columns[c] = values.Columns[i]
		}
		return use(typed)
	})
}

// parse fills a vector of floats or times from column c, with NULL for what is neither.
func (r *reader) parse(to *batch.Vector, rows *batch.Batch, c int, at connector.Cursor) error {
	to.Reset(rows.Rows)
	parser, from := &r.spellings[c].Parser, rows.Columns[c]
	parser.Declared = true
	for row := range rows.Rows {
		if from.IsNull(row) {
			to.SetNull(row)
			continue
		}
		r.scratch = append(r.scratch[:0], from.Strings[row]...)
		err := parser.Parse(to, row, r.scratch)
		if err == nil {
			continue
		} else if errors.Is(err, format.ErrAmbiguous) {
			return diag.Errorf(connector.Locate(at, row), "column %q: %v", r.schema[c].Name, err)
		}
		if to.SetNull(row); r.strays[c] == nil {
			r.strays[c] = &strays{text: cell.Quote(r.scratch), at: connector.Locate(at, row)}
		}
		r.strays[c].count++
	}
	return nil
}

// decide notes a column of text whose first values are mostly numbers, and reports whether there were any values.
func (r *reader) decide(v *batch.Vector, c int) bool {
	parser, numbers, others := r.spellings[c].Parser, 0, 0
	for row, text := range v.Strings {
		if v.IsNull(row) {
			continue
		} else if _, form, err := parser.Number(cell.Trim([]byte(text))); err == nil && form != cell.Code {
			numbers++
		} else {
			others++
		}
	}
	if numbers > others && !parser.Declared {
		r.unwatched = append(r.unwatched, r.schema[c].Name)
	}
	return numbers+others > 0
}

// tell adds what could not be read to a report.
func (r *reader) tell(report *quality.Report) {
	for _, name := range r.unwatched {
		report.Notes = append(report.Notes, fmt.Sprintf("column %q is mostly numbers, but was read as text and not watched; declare it, as in --columns %[1]s=float", name))
	}
	for c, s := range r.strays {
		what := map[bool]string{false: "number", true: "time"}[c == r.time]
		report.Add(r.schema[c].Name, quality.Warning, quality.Reason{
			Type: "UNEXPECTED_DATA_TYPE", ShortDescription: "Unreadable values",
			Description: fmt.Sprintf("%s could not be read as a %s, and counted as missing; the first is %s, at %s.",
				unit.Plural(s.count, "value"), what, s.text, s.at),
		})
	}
}
