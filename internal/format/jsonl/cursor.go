package jsonl

import (
	"context"
	"fmt"
	"strings"

	"github.com/valyala/fastjson"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/format"
	"github.com/weir/weir/internal/format/cell"
	"github.com/weir/weir/internal/format/text"
)

type cursor struct {
	reader *reader
	piece  text.Piece
	out    *format.Rows
	root   *slot

	parser  fastjson.Parser
	records []record
	block   strings.Builder // the piece's strings
	scratch []byte

	keys  []string      // each column's, with its quotes and colon
	spans [][]cell.Span // by column and row
	rest  []int32
}

type record struct {
	offset int
	text   []byte
	flat   bool
}

// A slot says how to decode the values at one path.
type slot struct {
	quoted, bare cell.Parser // for strings, and for numbers, whose spelling JSON fixes
	element      *slot

	names  []string
	fields []*slot
	byName map[string]int
	seen   []bool // in the object at hand
	lax    bool   // an unknown key is not an error
}

func (r *reader) NewCursor() format.Cursor { return r.newCursor() }

func (r *reader) newCursor() *cursor {
	c := &cursor{reader: r, out: format.NewRows(r.request), spans: make([][]cell.Span, len(r.request.Columns))}
	c.root = r.file.newSlot(batch.StructOf(r.request.Schema()), &r.file.root, false)
	for i, column := range r.request.Columns {
		field := r.file.newSlot(column.Type, r.file.root.fields[column.Name], column.Declared)
		field.quoted.Column, field.bare.Column = column.Name, column.Name
		c.keys = append(c.keys, string(batch.AppendJSONString(nil, column.Name))+":")
		c.root.fields[i], c.root.lax = field, c.root.lax || !column.Wanted
	}
	return c
}

// newSlot prepares for values of type t. Their shape is nil if the file's start had none.
func (f *file) newSlot(t batch.Type, seen *shape, declared bool) *slot {
	if seen == nil {
		seen = &shape{}
	}
	s := &slot{quoted: seen.survey.Parser(f.options, cell.LikelyPoint), bare: cell.Parser{Mark: cell.Point, Declared: declared}}
	if s.quoted.Declared = declared; t.Kind == batch.List {
		s.element = f.newSlot(*t.Elem, seen.element, declared)
	}
	s.names, s.byName, s.seen = t.Fields.Names(), make(map[string]int, len(t.Fields)), make([]bool, len(t.Fields))
	for i, field := range t.Fields {
		s.fields, s.byName[field.Name] = append(s.fields, f.newSlot(field.Type, seen.fields[field.Name], declared)), i
	}
	s.lax = declared // a declared struct picks the fields it wants
	return s
}

// find returns the position of a key, or -1. Keys mostly come in order, so it tries a guess first.
func (s *slot) find(key []byte, guess int) int {
	if guess < len(s.names) && s.names[guess] == string(key) {
		return guess
	}
	if i, ok := s.byName[string(key)]; ok {
		return i
	}
	return -1
}

func (c *cursor) Claim(ctx context.Context) error { return c.reader.next(ctx, &c.piece) }

func (c *cursor) Decode() (*batch.Batch, []format.Fault) {
	c.records = c.records[:0]
	for offset, text := range c.reader.file.framing.records(c.piece.Data) {
		c.records = append(c.records, record{offset: offset, text: text})
	}
	c.decodeRecords()
	return c.out.Finish(func(row int) (int, string) {
		return c.piece.Line(c.records[row].offset), string(c.records[row].text)
	})
}

func (c *cursor) Line(row int) int { return c.piece.Line(c.records[c.out.Place(row)].offset) }

func (c *cursor) decodeRecords() {
	c.out.Reset(len(c.records))
	expected := min(c.block.Len()*9/8, len(c.piece.Data))
	c.block.Reset()
	c.block.Grow(expected)
	c.decodeFlatRecords()
	for row, r := range c.records {
		if r.flat {
			continue
		}
		value, err := parseRecord(&c.parser, r.text)
		column := -1
		if err == nil {
			column, err = c.storeFields(c.root, c.out.Vectors, row, value)
		}
		if column >= 0 {
			c.out.FailValue(row, column, err)
		} else if err != nil {
			c.out.Fail(row, err)
		}
	}
}

// storeFields stores an object's values, skipping nil vectors. With an error it returns the field at fault, or -1.
func (c *cursor) storeFields(s *slot, vectors []*batch.Vector, row int, object *fastjson.Value) (field int, err error) {
	clear(s.seen)
	field, next := -1, 0
	object.GetObject().Visit(func(key []byte, value *fastjson.Value) {
		i := s.find(key, next)
		switch {
		case i < 0 && !s.lax && err == nil && value.Type() != fastjson.TypeNull:
			err = c.unknownKey(s, key)
		case i < 0 || vectors[i] == nil:
		case s.seen[i] && err == nil:
			err = fmt.Errorf("the key %s appears twice", cell.Quote(key))
		default:
			s.seen[i] = true
			if failure := c.store(s.fields[i], vectors[i], row, value); failure != nil && err == nil {
				field, err = i, failure
			}
		}
		next = i + 1
	})
	for i, v := range vectors {
		if v != nil && !s.seen[i] {
			v.SetNull(row)
		}
	}
	return field, err
}

func (c *cursor) unknownKey(s *slot, key []byte) error {
	if s != c.root {
		return fmt.Errorf("the key %s is not in the rows that the type was inferred from; declare the column as a struct with the fields you need, or as a string", cell.Quote(key))
	}
	return fmt.Errorf("the key %s is not in the rows that the columns were inferred from; declare it (`columns: {%[2]s: string}` on the source, or --columns %[2]s=string)",
		cell.Quote(key), strings.Trim(cell.Quote(key), `"`))
}

func (c *cursor) store(s *slot, v *batch.Vector, row int, value *fastjson.Value) error {
	kind, nested := value.Type(), v.Type.Kind == batch.List || v.Type.Kind == batch.Struct
	switch {
	case kind == fastjson.TypeNull:
		v.SetNull(row)
		return nil
	case kind == fastjson.TypeString && v.Type.Kind == batch.String:
		return c.storeString(v, row, value.GetStringBytes())
	case kind == fastjson.TypeString && !nested:
		return s.quoted.Parse(v, row, value.GetStringBytes())
	case kind == fastjson.TypeArray && v.Type.Kind == batch.List:
		return c.storeList(s, v, row, value.GetArray())
	case kind == fastjson.TypeObject && v.Type.Kind == batch.Struct:
		field, err := c.storeFields(s, v.Fields, row, value)
		if field >= 0 {
			return fmt.Errorf("field %q: %w", s.names[field], err)
		}
		return err
	}
	c.scratch = value.MarshalTo(c.scratch[:0])
	switch {
	case v.Type.Kind == batch.String:
		return c.storeString(v, row, c.scratch)
	case nested:
		return s.bare.Misfit(v.Type, c.scratch)
	}
	return s.bare.Parse(v, row, c.scratch)
}

func (c *cursor) storeString(v *batch.Vector, row int, value []byte) error {
	start := c.block.Len()
	c.block.Write(value)
	v.Strings[row] = c.block.String()[start:]
	return cell.CheckString(value)
}

func (c *cursor) storeList(s *slot, v *batch.Vector, row int, items []*fastjson.Value) error {
	list := batch.NewVector(*v.Type.Elem)
	list.Reset(len(items))
	v.Lists[row] = list
	for i, item := range items {
		if err := c.store(s.element, list, i, item); err != nil {
			return fmt.Errorf("element %d: %w", i+1, err)
		}
	}
	return nil
}
