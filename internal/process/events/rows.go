// Package events makes event logs of rows, and of Weir's own runs.
package events

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/format/cell"
	"github.com/weir/weir/internal/process"
	"github.com/weir/weir/internal/process/xes"
)

// ofCase begins the name of a column that belongs to the case rather than the event, as PM4Py writes it.
const ofCase = "case:"

type reader struct {
	Columns // among those that are read
	log     *process.Builder
	schema  batch.Schema
	cases   map[string]int
	rows    int

	event process.Event
	text  []byte
	time  *batch.Vector
}

// Read adds a source's rows to a log, one event for each. The rows of a case need not be together.
func Read(ctx context.Context, log *process.Builder, source connector.Source) error {
	schema := source.Schema()
	found, err := Find(schema, log.Reading)
	if err != nil {
		return err
	}
	if found.Time >= 0 && isNumber(schema[found.Time].Type) {
		name := schema[found.Time].Name
		return diag.Errorf(diag.Pos{}, "the column %q has numbers, not times; convert them with weir sql, by to_timestamp(%s) for seconds or epoch_ms(%s)", name, name, name)
	}
	var request connector.Request
	for i := range schema {
		if log.Whole || slices.Contains([]int{found.Case, found.Activity, found.Time, found.Transition}, i) {
			request.Columns = append(request.Columns, i)
		}
	}
	request.Required = slices.Compact([]int{min(found.Case, found.Activity), max(found.Case, found.Activity)})
	at := func(column int) int { return slices.Index(request.Columns, column) }
	r := &reader{
		Columns: Columns{at(found.Case), at(found.Activity), at(found.Time), at(found.Transition)},
		log:     log, schema: schema.Pick(request.Columns), cases: map[string]int{}, time: batch.NewVector(batch.Time.Type()),
	}
	return connector.Each(ctx, source, request, func(rows, _ *batch.Batch) error {
		for row := range rows.Rows {
			if err := r.add(rows.Columns, row); err != nil {
				return err
			}
		}
		return nil
	})
}

// appendCell appends nothing for NULL, or for a column that is not there.
func appendCell(dst []byte, columns []*batch.Vector, column, row int) []byte {
	if column < 0 || columns[column].IsNull(row) {
		return dst
	}
	return columns[column].AppendText(dst, row)
}

func (r *reader) add(columns []*batch.Vector, row int) (err error) {
	e := &r.event
	r.rows++
	r.text = appendCell(r.text[:0], columns, r.Case, row)
	e.Activity, e.Transition = appendCell(e.Activity[:0], columns, r.Activity, row), appendCell(e.Transition[:0], columns, r.Transition, row)
	if len(r.text) == 0 || len(e.Activity) == 0 {
		return diag.Errorf(diag.Pos{}, "row %d needs both a %q and a %q to be an event; fill them in, or filter it out", r.rows, r.schema[r.Case].Name, r.schema[r.Activity].Name)
	}
	at, known := r.cases[string(r.text)]
	if !known {
		id := string(r.text)
		if at, err = r.log.AddCase(id); err != nil {
			return err
		}
		r.cases[id] = at
	}
	if e.Time, err = r.when(columns, row); err != nil {
		return err
	}
	if r.log.Whole {
		e.Attributes = r.details(columns, row, &r.log.Log.Cases[at])
	}
	return r.log.Add(at, e)
}

func (r *reader) when(columns []*batch.Vector, row int) (int64, error) {
	if r.Time < 0 || columns[r.Time].IsNull(row) {
		return process.NoTime, nil
	} else if columns[r.Time].Type.Temporal() {
		return columns[r.Time].Ints[row], nil
	}
	if r.text = cell.Trim(appendCell(r.text[:0], columns, r.Time, row)); len(r.text) == 0 {
		return process.NoTime, nil
	}
	r.time.Reset(1)
	parser := cell.Parser{Declared: true}
	if err := parser.Parse(r.time, 0, r.text); err != nil {
		return 0, diag.Errorf(diag.Pos{}, "row %d, column %q: %v", r.rows, r.schema[r.Time].Name, err)
	}
	return r.time.Ints[0], nil
}

// details makes attributes of a row's other columns. One of the case's goes to the case, unless that has another value for it.
func (r *reader) details(columns []*batch.Vector, row int, c *process.Case) (details []process.Attribute) {
	for i, v := range columns {
		if i == r.Case || i == r.Activity || i == r.Time || v.IsNull(row) {
			continue
		}
		a := attribute(r.schema[i].Name, v, row)
		if i == r.Transition {
			a.Key = process.TransitionKey
		} else if key, is := strings.CutPrefix(a.Key, ofCase); is {
			at := slices.IndexFunc(c.Attributes, func(b process.Attribute) bool { return b.Key == key })
			if at < 0 {
				c.Attributes = append(c.Attributes, process.Attribute{Type: a.Type, Key: key, Value: a.Value})
			}
			if at < 0 || c.Attributes[at].Value == a.Value {
				continue
			}
		}
		details = append(details, a)
	}
	return details
}

// attribute keeps as text what XES has no type for.
func attribute(key string, v *batch.Vector, row int) process.Attribute {
	if v.Type.Temporal() {
		return xes.Date(key, v.Ints[row])
	}
	a := process.Attribute{Type: "string", Key: key, Value: string(v.AppendText(nil, row))}
	switch v.Type.Kind {
	case batch.Int:
		a.Type = "int"
	case batch.Bool:
		a.Type = "boolean"
	case batch.Decimal:
		a.Type = "float"
	case batch.Float:
		if a.Type = "float"; math.IsInf(v.Floats[row], 1) {
			a.Value = "INF"
		} else if math.IsInf(v.Floats[row], -1) {
			a.Value = "-INF"
		}
	default:
	}
	return a
}
