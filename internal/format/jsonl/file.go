// Package jsonl reads and writes JSON Lines. It also reads one array of objects, and
// objects that each span several lines. Objects within them are structs, and arrays lists.
package jsonl

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/valyala/fastjson"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/format"
	"github.com/weir/weir/internal/format/cell"
	"github.com/weir/weir/internal/format/text"
	"github.com/weir/weir/internal/prose"
)

type file struct {
	text    *text.File
	options format.ReadOptions
	framing framing
	body    int
	root    shape
}

// Looks reports whether head starts with an object, or an array of them.
func Looks(head []byte) bool {
	rest, inArray := bytes.CutPrefix(bytes.TrimLeft(head, spaces), []byte{'['})
	if rest = bytes.TrimLeft(rest, spaces); inArray && (len(rest) == 0 || rest[0] == ']') {
		return true
	}
	rest, inObject := bytes.CutPrefix(rest, []byte{'{'})
	rest = bytes.TrimLeft(rest, spaces)
	return inObject && (len(rest) == 0 || rest[0] == '"' || rest[0] == '}')
}

// HasRow reports whether head holds a whole record.
func HasRow(head []byte) bool {
	f, body := detectFraming(head)
	return len(bytes.TrimSpace(head[body:body+f.cut(head[body:], false)])) > 0
}

// Open infers the columns of in from the keys of its first objects.
func Open(in *text.File, options format.ReadOptions) (format.File, error) {
	f := &file{text: in, options: options}
	f.framing, f.body = detectFraming(in.Head)
	head := in.Head[f.body:]
	if !in.Whole {
		head = head[:f.framing.cut(head, false)]
	}
	firstFault := f.survey(head)
	for _, probe := range in.Probes {
		if f.framing == lines {
			_ = f.survey(probe) // its bad rows are reported when they are read
		}
	}
	switch {
	case len(f.root.keys) > format.MaxColumns:
		return nil, diag.Errorf(diag.Pos{File: in.Name}, "there are more keys than the limit of %d columns", format.MaxColumns)
	case len(f.root.keys) > 0:
		return f, nil
	case firstFault != nil:
		return nil, firstFault
	case len(head) == 0 && !in.Whole:
		return nil, text.RowTooLong(diag.Pos{File: in.Name, Line: 1})
	}
	return nil, format.Empty(in.Name, "one object with a key")
}

// survey adds the good records of data, which is a probe or starts at the body, and describes the first bad one.
func (f *file) survey(data []byte) (firstFault error) {
	var parser fastjson.Parser
	for offset, record := range f.framing.records(data) {
		value, err := parseRecord(&parser, record)
		if err == nil {
			f.root.add(value, format.MaxColumns)
		} else if firstFault == nil {
			line := 1 + bytes.Count(f.text.Head[:f.body], []byte{'\n'}) + bytes.Count(data[:offset], []byte{'\n'})
			firstFault = diag.Errorf(diag.Pos{File: f.text.Name, Line: line}, "%v", err)
		}
	}
	return firstFault
}

// parseRecord returns an object that is valid until the parser's next use.
func parseRecord(parser *fastjson.Parser, record []byte) (*fastjson.Value, error) {
	if nestsTooDeeply(record) {
		return nil, fmt.Errorf("the row nests deeper than the limit of %d levels", batch.MaxDepth)
	}
	value, err := parser.ParseBytes(record)
	if err != nil && bytes.Contains(record, []byte("Infinity")) { // Python writes NaN and Infinity bare
		value, err = parser.ParseBytes(replaceBare(record, "Infinity", "inf"))
	}
	// The parser alone lets bad escapes through.
	if err == nil && bytes.IndexByte(record, '\\') >= 0 && fastjson.ValidateBytes(record) != nil {
		err = fastjson.ValidateBytes(replaceBare(replaceBare(record, "Infinity", "0"), "NaN", "0"))
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("the row %s is not valid JSON: %s", cell.Quote(record), prose.Printable(innermost(err)))
	case value.Type() != fastjson.TypeObject:
		return nil, fmt.Errorf(`the row %s is not a JSON object, such as {"name": "value"}`, cell.Quote(record))
	}
	return value, nil
}

// replaceBare returns a copy of record with a word replaced wherever it is outside strings.
func replaceBare(record []byte, word, with string) (replaced []byte) {
	for len(record) > 0 {
		open := bytes.IndexByte(record, '"')
		if open < 0 {
			open = len(record)
		}
		end := min(stringEnd(record, open)+1, len(record))
		replaced = append(replaced, bytes.ReplaceAll(record[:open], []byte(word), []byte(with))...)
		replaced, record = append(replaced, record[open:end]...), record[end:]
	}
	return replaced
}

func nestsTooDeeply(record []byte) bool {
	if len(record) <= batch.MaxDepth || bytes.Count(record, []byte{'{'})+bytes.Count(record, []byte{'['}) <= batch.MaxDepth {
		return false
	}
	depth := 0
	for i := 0; i < len(record) && depth <= batch.MaxDepth; i++ {
		switch record[i] {
		case '"':
			i = stringEnd(record, i)
		case '{', '[':
			depth++
		case '}', ']':
			depth--
		}
	}
	return depth > batch.MaxDepth
}

// innermost keeps the cause from fastjson's chain of messages.
func innermost(err error) string {
	message, _, _ := strings.Cut(err.Error(), "; unparsed tail")
	for strings.HasPrefix(message, "cannot parse") && strings.Contains(message, ": ") {
		_, message, _ = strings.Cut(message, ": ")
	}
	return message
}

func (f *file) Schema() batch.Schema { return f.root.schema() }

func (f *file) Read(_ context.Context, request format.Request) (format.Reader, error) {
	stream, err := f.text.Read(f.body, f.framing.cut, request.Peek, request.Pace)
	return &reader{Stream: stream, file: f, request: request}, err
}

type reader struct {
	*text.Stream
	file    *file
	request format.Request
	closed  bool // the text so far ends with a closing square bracket
}

func (r *reader) see(rows []byte) {
	if trimmed := bytes.TrimRight(rows, spaces); len(trimmed) > 0 {
		r.closed = trimmed[len(trimmed)-1] == ']'
	}
}

func (r *reader) Skip(ctx context.Context, offset int64) error { return r.Skim(ctx, offset, r.see) }

func (r *reader) next(ctx context.Context, piece *text.Piece) error {
	err := r.Next(ctx, piece)
	if r.file.framing != array || r.request.Peek {
		return err
	}
	if err == nil {
		r.see(piece.Data)
	}
	if errors.Is(err, io.EOF) && !r.closed {
		return diag.Errorf(diag.Pos{File: r.file.text.Name}, "the JSON array lacks its closing bracket; the file may be truncated")
	}
	return err
}
