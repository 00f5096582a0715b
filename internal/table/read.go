package table

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/connector/file"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/format"
	"github.com/weir/weir/internal/object"
)

// openFile opens an object with the types of some columns, which it need not have.
func (t *Table) openFile(ctx context.Context, o object.Object, options format.ReadOptions, columns batch.Schema) (*file.Source, func(), error) {
	name := strings.TrimSuffix(t.Where(), "/") + "/" + o.Key
	path, release, err := t.store.Fetch(ctx, o)
	var source *file.Source
	if err == nil {
		in := file.Input{Path: path, Exact: true, Show: func(string) string { return name }, Options: options, Expected: columns}
		if source, err = file.OpenSource(ctx, in); err != nil {
			release()
		}
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil, diag.Errorf(diag.Pos{}, "%s is gone; if that happened during this query, run it again", name)
	case err != nil:
		return nil, nil, err
	}
	return source, func() {
		_ = source.Close() // it was only read
		release()
	}, nil
}

// isStranger reports whether a file shares no column with a table. JSON is not judged, since it leaves out NULLs.
func isStranger(source *file.Source, columns batch.Schema) bool {
	shared := func(c batch.Column) bool { return columns.Find(c.Name) >= 0 }
	return !strings.Contains(source.Format(), "jsonl") && len(source.Schema()) > 0 && !slices.ContainsFunc(source.Schema(), shared)
}

func (v *View) everyColumn() []int {
	columns := make([]int, len(v.Schema))
	for i := range columns {
		columns[i] = i
	}
	return columns
}

// read gives use the pieces of one file, as a cursor does. A column that the file lacks is NULL, as one that was added later is.
func (v *View) read(ctx context.Context, f *File, request connector.Request, use func(rows, rejected *batch.Batch) error) error {
	options, declared := format.ReadOptions{Format: "parquet"}, batch.Schema{}
	if v.Folder != nil {
		options = v.Folder.Options
	}
	for c, column := range v.Schema {
		if !v.partitioned[c] {
			declared = append(declared, column)
		}
	}
	source, release, err := v.openFile(ctx, f.Object, options, declared)
	if err != nil {
		return err
	}
	defer release()
	if v.Folder != nil && isStranger(source, v.Schema) {
		return diag.Errorf(diag.Pos{}, "%s has none of its columns; move that file away, or begin its name with _", f.Key)
	}
	own, places := connector.Request{Rejects: request.Rejects, Pace: request.Pace}, make([]int, len(request.Columns))
	for i, c := range request.Columns {
		if places[i] = source.Schema().Find(v.Schema[c].Name); v.partitioned[c] || places[i] < 0 || !source.Schema()[places[i]].Type.Equal(v.Schema[c].Type) {
			places[i] = -1
		} else if own.Columns = append(own.Columns, places[i]); slices.Contains(request.Required, c) {
			own.Required = append(own.Required, places[i])
		}
	}
	slices.Sort(own.Columns)
	own.Columns = slices.Compact(own.Columns)
	return connector.Each(ctx, source, own, func(decoded, rejected *batch.Batch) error {
		rows := &batch.Batch{Rows: decoded.Rows}
		for i, c := range request.Columns {
			if places[i] >= 0 {
				rows.Columns = append(rows.Columns, decoded.Columns[slices.Index(own.Columns, places[i])])
			} else {
				rows.Columns = append(rows.Columns, v.constant(f, c, rows.Rows))
			}
		}
		return use(rows, rejected)
	})
}

// constant returns a column that is not in a file.
func (v *View) constant(f *File, column, rows int) *batch.Vector {
	one, all := batch.NewVector(v.Schema[column].Type), batch.NewVector(v.Schema[column].Type)
	if v.partitioned[column] {
		one.AppendValue(f.partition[column])
	} else {
		one.AppendNulls(1)
	}
	all.AppendRows(one, make([]int32, rows))
	return all
}
