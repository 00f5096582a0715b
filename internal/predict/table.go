package predict

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/connector/file"
	"github.com/weir/weir/internal/diag"
)

// A table is an open file whose rows are read as numbers.
type table struct {
	*file.Source
	input file.Input
}

func openTable(ctx context.Context, in file.Input) (*table, error) {
	source, err := file.OpenSource(ctx, in)
	return &table{source, in}, err
}

// openAs opens a file that must have the wanted columns, and finds them. They are read
// as the examples' were, whatever this file's own values suggest.
func openAs(ctx context.Context, in file.Input, wanted batch.Schema) (t *table, columns []int, err error) {
	in.Columns = slices.Clone(wanted)
	for i, c := range wanted {
		if c.Type.Numeric() {
			in.Columns[i].Type = batch.Float.Type()
		}
	}
	if t, err = openTable(ctx, in); err != nil {
		for _, one := range diag.Split(err) {
			if mistake := (*diag.Error)(nil); errors.As(one, &mistake) {
				mistake.Message = strings.Replace(mistake.Message, " to declare a type for", ", which the model learned from", 1)
			}
		}
		return nil, nil, err
	}
	for _, c := range wanted {
		columns = append(columns, t.Schema().Find(c.Name))
	}
	return t, columns, nil
}

func (t *table) pos() diag.Pos {
	if t.input.Path == "-" {
		return diag.Pos{File: "stdin"}
	}
	return diag.Pos{File: t.input.Path}
}

// ordered reports whether a type's values lie on a line. Those of any other are categories, and NULL is one of them.
func ordered(t batch.Type) bool { return t.Numeric() || t.Temporal() || t.Kind == batch.Interval }

// each hands use some rows at a time: the given columns as they were read, and as finite numbers that use may keep.
func (t *table) each(ctx context.Context, columns []int, use func(vectors []*batch.Vector, rows [][]float64) error) error {
	request := connector.Request{Columns: slices.Compact(slices.Sorted(slices.Values(columns)))}
	schema := t.Schema()
	for _, c := range request.Columns {
		if ordered(schema[c].Type) {
			request.Required = append(request.Required, c)
		}
	}
	before := 0
	return connector.Each(ctx, t.Source, request, func(b, _ *batch.Batch) error {
		vectors := make([]*batch.Vector, len(columns))
		for d, c := range columns {
			vectors[d] = b.Columns[slices.Index(request.Columns, c)]
		}
		rows := make([][]float64, b.Rows)
		for i := range rows {
			rows[i] = make([]float64, len(columns))
			for d, v := range vectors {
				if rows[i][d] = number(v, i); math.IsNaN(rows[i][d]) || math.IsInf(rows[i][d], 0) {
					return t.mistake(ctx, before+i, columns[d], "%s is not a finite number; correct it or leave the row out", v.AppendText(nil, i))
				}
			}
		}
		before += b.Rows
		return use(vectors, rows)
	})
}

// number gives a value's place on its line, or a code for its category. The code is a hash, so no list of categories grows.
func number(v *batch.Vector, i int) float64 {
	switch {
	case v.Type.Kind == batch.Float:
		return v.Floats[i]
	case v.Type.Kind == batch.Decimal:
		x, _ := strconv.ParseFloat(string(v.AppendText(nil, i)), 64)
		return x
	case ordered(v.Type):
		return float64(v.Ints[i])
	}
	hash := fnv.New64a()
	hash.Write(v.AppendText(make([]byte, 0, 64), i))
	return float64(hash.Sum64() % (1 << 53))
}

// mistake reports a number that was read well but is of no use. Rows count from 0.
func (t *table) mistake(ctx context.Context, row, column int, format string, args ...any) error {
	message := fmt.Sprintf("column %q: ", t.Schema()[column].Name) + fmt.Sprintf(format, args...)
	if pos, ok := t.locate(ctx, row, column); ok {
		return diag.Errorf(pos, "%s", message)
	}
	return diag.Errorf(t.pos(), "row %d: %s", row+1, message)
}

// locate finds a row's line, unless the input can be read only once. A reader tells the lines of
// rejected rows alone, so this reads the file again with a column of numbers declared to hold dates.
func (t *table) locate(ctx context.Context, row, column int) (pos diag.Pos, ok bool) {
	if t.input.Path == "-" || t.Endless() {
		return pos, false
	}
	in := t.input
	in.Columns = batch.Schema{{Name: t.Schema()[column].Name, Type: batch.Date.Type()}}
	again, err := openTable(ctx, in)
	if err != nil {
		return pos, false
	}
	defer again.Close()
	_ = connector.Each(ctx, again.Source, connector.Request{Columns: []int{column}, Rejects: true}, func(rows, rejected *batch.Batch) error {
		switch {
		case rows.Rows > 0 || rejected == nil:
			return io.EOF // a number passed for a date, so the count is lost
		case row < rejected.Rows:
			pos, ok = diag.Pos{File: rejected.Columns[0].Strings[row], Line: int(rejected.Columns[1].Ints[row])}, true
			return io.EOF
		}
		row -= rejected.Rows
		return nil
	})
	return pos, ok
}
