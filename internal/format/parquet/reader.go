package parquet

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/format"
	"github.com/weir/weir/internal/format/cell"
)

// A reader passes over the row groups. Pages do not line up across columns, so all
// decoding but that of declared types happens in Claim.
type reader struct {
	file    *file
	request format.Request
	nodes   []*node // for each of the request's columns, or nil for one to skip
	leaves  []*leaf // for each of the file's, or nil for one that is not read

	group      int   // the next one
	left, done int64 // rows in the current group, and before this point in the file
}

func newReader(f *file, request format.Request, positions []int) (*reader, error) {
	columns, leaves, err := readSchema(f.parquet.Metadata().Schema)
	if err != nil {
		return nil, err
	}
	r := &reader{file: f, request: request, nodes: make([]*node, len(positions)), leaves: make([]*leaf, len(leaves))}
	for i, c := range request.Columns {
		if !c.Wanted && !request.CheckAll {
			continue
		}
		n := columns[positions[i]]
		if r.nodes[i] = n; n.unsigned64 && c.Type.Kind != batch.Int {
			n.Type, n.convert = batch.DecimalOf(0), convertWideUnsigned
		}
		for at := n.first; at < n.end; at++ {
			r.leaves[at] = newLeaf(leaves[at])
		}
	}
	return r, nil
}

func (r *reader) nextGroup() error {
	group := &r.file.parquet.Metadata().RowGroups[r.group]
	r.group++
	if r.left = group.NumRows; r.left <= 0 {
		return nil
	}
	for i, l := range r.leaves {
		if l == nil {
			continue
		}
		if err := l.open(r.file, &group.Columns[i].MetaData); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) Progress() float64 {
	return min(1, float64(r.done)/float64(max(1, r.file.parquet.NumRows())))
}

func (r *reader) Offset() int64 { return r.done }

// Skip reads only the row group that the offset falls in.
func (r *reader) Skip(ctx context.Context, offset int64) (err error) {
	for groups := r.file.parquet.RowGroups(); r.group < len(groups) && r.done+groups[r.group].NumRows() <= offset; r.group++ {
		r.done += max(0, groups[r.group].NumRows())
	}
	for c := r.NewCursor().(*cursor); err == nil && r.done < offset; {
		err = c.claim(ctx, min(offset-r.done, batch.Size))
	}
	return err
}

func (r *reader) Close() {}

type cursor struct {
	reader *reader
	out    *format.Rows
	// stored has each column as the file types it: the output's own vector, unless that differs.
	stored []*batch.Vector
	first  int64 // the number of rows before the piece
}

func (r *reader) NewCursor() format.Cursor {
	c := &cursor{reader: r, out: format.NewRows(r.request)}
	for i, v := range c.out.Vectors {
		if v != nil && !v.Type.Equal(r.nodes[i].Type) {
			v = batch.NewVector(r.nodes[i].Type)
		}
		c.stored = append(c.stored, v)
	}
	return c
}

func (c *cursor) Claim(ctx context.Context) error {
	return c.claim(ctx, int64(cmp.Or(c.reader.request.Pace.MostRows, batch.Size)))
}

func (c *cursor) claim(ctx context.Context, most int64) error {
	r := c.reader
	for r.left <= 0 {
		if r.group == len(r.file.parquet.RowGroups()) {
			return io.EOF
		}
		if err := r.file.guard(r.nextGroup); err != nil {
			return err
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	rows := min(r.left, most)
	c.first, r.left, r.done = r.done, r.left-rows, r.done+rows
	c.out.Reset(int(rows))
	return r.file.guard(func() error {
		for column, v := range c.stored {
			if v == nil {
				continue
			}
			if err := c.read(column, int(rows)); err != nil {
				return err
			}
		}
		return nil
	})
}

func (c *cursor) read(column, rows int) (err error) {
	n, v := c.reader.nodes[column], c.stored[column]
	v.Reset(0)
	if n.children == nil {
		return c.reader.leaves[n.first].read(v, rows, func(row int, err error) { c.out.FailValue(row, column, err) })
	}
	row := 0
	a := assembler{leaves: c.reader.leaves, fail: func(_ int, err error) { c.out.FailValue(row, column, err) }}
	for ; row < rows && err == nil; row++ {
		err = a.value(n, v)
	}
	return err
}

func (c *cursor) Decode() (*batch.Batch, []format.Fault) {
	for column, v := range c.out.Vectors {
		if v == c.stored[column] {
			continue
		}
		parser := new(cell.Survey).Parser(c.reader.file.options, cell.LikelyPoint)
		parser.Declared = true
		for row := range v.Len() {
			if err := cast(&parser, v, c.stored[column], row); err != nil {
				c.out.FailValue(row, column, err)
			}
		}
	}
	return c.out.Finish(func(row int) (int, string) { return int(c.first) + row + 1, c.text(row) })
}

// text shows a bad row as JSON.
func (c *cursor) text(row int) string {
	var schema batch.Schema
	var vectors []*batch.Vector
	for column, v := range c.stored {
		if v != nil {
			schema, vectors = append(schema, c.reader.nodes[column].Column), append(vectors, v)
		}
	}
	return string(batch.AppendJSONObject(nil, schema, vectors, row))
}

// cast stores a row of from in the same row of to, by way of its text.
func cast(parser *cell.Parser, to, from *batch.Vector, row int) error {
	switch kind := from.Type.Kind; {
	case from.IsNull(row):
		to.SetNull(row)
		return nil
	case kind == batch.List && to.Type.Kind == kind:
		list := batch.NewVector(*to.Type.Elem)
		list.Reset(from.ListLen(row))
		to.Lists[row] = list
		for i := range list.Len() {
			if err := cast(parser, list, from.Lists[row], i); err != nil {
				return fmt.Errorf("element %d: %w", i+1, err)
			}
		}
		return nil
	case kind == batch.Struct && to.Type.Kind == kind:
		return castFields(parser, to, from, row)
	case kind == batch.String || kind == batch.Bytes && to.Type.Kind != kind:
		return parser.Parse(to, row, []byte(from.Strings[row]))
	}
	exact := cell.Parser{Mark: cell.Point, Declared: true}
	return exact.Parse(to, row, from.AppendText(nil, row))
}

func castFields(parser *cell.Parser, to, from *batch.Vector, row int) error {
	for i, field := range to.Type.Fields {
		if at := from.Type.Fields.Index(field.Name); at < 0 {
			to.Fields[i].SetNull(row)
		} else if err := cast(parser, to.Fields[i], from.Fields[at], row); err != nil {
			return fmt.Errorf("field %q: %w", field.Name, err)
		}
	}
	for at, field := range from.Type.Fields {
		if to.Type.Fields.Index(field.Name) < 0 && !from.Fields[at].IsNull(row) {
			return fmt.Errorf("the field %q would be lost; declare the column as a struct that has it", field.Name)
		}
	}
	return nil
}
