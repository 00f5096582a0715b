// Package csv reads and writes delimited text. [Open] detects a file's layout and types;
// its cursors then index each piece 64 bytes at a time and parse it column by column.
package csv

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/format"
	"github.com/weir/weir/internal/format/cell"
	"github.com/weir/weir/internal/format/text"
)

type file struct {
	layout
	text    *text.File
	options format.ReadOptions
	surveys []cell.Survey
	schema  batch.Schema
	mark    cell.Mark // for columns that do not show their own
}

// HasRow reports whether head holds a whole row of data, after any title and header.
func HasRow(head []byte, options format.ReadOptions) bool {
	l, err := detectLayout("", head, false, options)
	if err != nil {
		_, _, badOption := candidateDelimiters(head, options)
		return badOption != nil
	}
	return len(readLines(head, false, l.body, l.delimiter)) > 0
}

// Open detects the layout and the types of in.
func Open(in *text.File, options format.ReadOptions) (format.File, error) {
	l, err := detectLayout(in.Name, in.Head, in.Whole, options)
	if err != nil {
		return nil, err
	}
	f := &file{layout: l, text: in, options: options, surveys: make([]cell.Survey, l.width)}
	used := f.survey()
	for f.width > max(used, 1) && (f.header == nil || f.header[f.width-1] == "") {
		f.width-- // every line ends in a delimiter
	}
	f.surveys = f.surveys[:f.width]
	f.mark = cell.SharedMark(f.surveys, f.delimiter == ';' && f.width > 1)
	for i, name := range f.names() {
		f.schema = append(f.schema, batch.Column{Name: name, Type: f.typeOf(&f.surveys[i])})
	}
	return f, nil
}

func (f *file) typeOf(s *cell.Survey) batch.Type {
	mark := f.parser(s).Mark
	t := s.Type(mark)
	if t.Numeric() && mark == cell.Comma && f.mark == cell.Point && f.options.Decimal == "" {
		return batch.String.Type() // beside numbers such as 1.5, "1,2" is more likely a list
	}
	return t
}

// survey looks at the head and the probes, and returns how many columns have something in them.
func (f *file) survey() (used int) {
	rows := newRowFinder(&f.layout)
	body := f.text.Head[f.body:]
	if !f.text.Whole {
		body = body[:rows.cut(body, false)]
	}
	for i, data := range append([][]byte{body}, f.text.Probes...) {
		if rows.find(data); i > 0 && rows.quoted && len(rows.bad) > 0 {
			continue // the probe may have begun between quotes
		}
		for column := range f.surveys {
			if rows.survey(column, &f.surveys[column]) {
				used = max(used, column+1)
			}
		}
	}
	return used
}

func (f *file) parser(s *cell.Survey) cell.Parser { return s.Parser(f.options, f.mark) }

func (f *file) Schema() batch.Schema { return f.schema }

func (f *file) Read(ctx context.Context, request format.Request) (format.Reader, error) {
	positions, err := format.Locate(request.Schema(), f.text.Name, f.schema)
	if err != nil {
		return nil, err
	}
	r := &reader{file: f, request: request, positions: positions}
	for i, c := range request.Columns {
		if c.Type.Kind == batch.List || c.Type.Kind == batch.Struct {
			return nil, diag.Errorf(diag.Pos{File: f.text.Name}, "column %q cannot be a %v in CSV; read it as a string", c.Name, c.Type.Kind)
		}
		p, err := f.settledParser(ctx, c, positions[i])
		if err != nil {
			return nil, err
		}
		p.Column, p.Declared = c.Name, c.Declared
		r.parsers = append(r.parsers, p)
	}
	r.Stream, err = f.text.Read(f.body, (&index{delimiter: f.delimiter}).cut, request.Peek, request.Pace)
	return r, err
}

// Parser returns the one that [file.Read] would use for a column, which is at a position in the file.
func (f *file) Parser(ctx context.Context, c format.Column, position int) (cell.Parser, error) {
	c.Wanted = true
	return f.settledParser(ctx, c, position)
}

// settledParser returns a column's parser. If the values seen so far could be read in
// two ways, it first reads on until one shows which is meant.
func (f *file) settledParser(ctx context.Context, c format.Column, position int) (cell.Parser, error) {
	survey := f.surveys[position]
	p := f.parser(&survey)
	if !c.Wanted || !survey.Unsettled(c.Type, &p) || f.text.Whole || !f.text.Rereadable() {
		return p, nil
	}
	rows := newRowFinder(&f.layout)
	stream, err := f.text.Read(f.body, rows.cut, false, batch.Pace{})
	if err != nil {
		return p, err
	}
	defer stream.Close()
	for piece := new(text.Piece); survey.Unsettled(c.Type, &p); p = f.parser(&survey) {
		if err := stream.Next(ctx, piece); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return p, err
		}
		rows.find(piece.Data)
		rows.survey(position, &survey)
	}
	return p, nil
}

type reader struct {
	*text.Stream
	file      *file
	request   format.Request
	positions []int // in the file, of each of the request's columns
	parsers   []cell.Parser
}

func (r *reader) NewCursor() format.Cursor {
	return &cursor{reader: r, parsers: slices.Clone(r.parsers), rows: newRowFinder(&r.file.layout), out: format.NewRows(r.request)}
}
