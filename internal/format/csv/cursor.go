package csv

import (
	"bytes"
	"context"
	"unicode/utf8"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/format"
	"github.com/weir/weir/internal/format/cell"
	"github.com/weir/weir/internal/format/text"
)

type cursor struct {
	reader  *reader
	parsers []cell.Parser
	piece   text.Piece
	rows    *rowFinder
	out     *format.Rows

	spans []cell.Span
	rest  []int32
	block []byte
}

func (c *cursor) Claim(ctx context.Context) error { return c.reader.Next(ctx, &c.piece) }

func (c *cursor) Decode() (*batch.Batch, []format.Fault) {
	c.rows.find(c.piece.Data)
	c.out.Reset(len(c.rows.found))
	c.decodeFound()
	return c.out.Finish(func(place int) (int, string) {
		row := int(c.rows.found[place])
		return c.piece.Line(c.rows.offset(row)), string(c.rows.text(row))
	})
}

func (c *cursor) Line(row int) int {
	return c.piece.Line(c.rows.offset(int(c.rows.found[c.out.Place(row)])))
}

func (c *cursor) decodeFound() {
	for _, place := range c.rows.bad {
		c.out.Fail(int(place), c.rows.fault(int(c.rows.found[place])))
	}
	for i, v := range c.out.Vectors {
		switch {
		case v == nil:
		case v.Type.Kind == batch.String:
			c.decodeStrings(i, v)
		default:
			c.decodeValues(i, v)
		}
	}
}

func (c *cursor) decodeValues(column int, v *batch.Vector) {
	parser, position := &c.parsers[column], c.reader.positions[column]
	c.spans = c.rows.spans(c.spans, position)
	c.rest = parser.ParsePlain(v, c.piece.Data, c.spans, c.rest)
	for _, place := range c.rest {
		if !c.rows.isGood(int(place)) {
			continue
		}
		value, _ := c.rows.field(int(c.rows.found[place]), position)
		if err := parser.Parse(v, int(place), value); err != nil {
			c.out.FailValue(int(place), column, err)
		}
	}
}

// decodeStrings copies a column's values into one block, which its strings then share.
func (c *cursor) decodeStrings(column int, v *batch.Vector) {
	position, block := c.reader.positions[column], c.block[:0]
	c.spans = batch.Resized(c.spans, len(c.rows.found))
	for place, row := range c.rows.found {
		start := len(block)
		if c.rows.isGood(place) {
			switch value, quoted := c.rows.field(int(row), position); {
			case quoted:
				block = c.appendQuoted(block, value)
			case len(value) == 0:
				v.SetNull(place)
			default:
				block = append(block, value...)
			}
		}
		c.spans[place] = cell.Span{Start: uint32(start), End: uint32(len(block))}
	}
	c.block = block
	shared, valid := string(block), utf8.Valid(block)
	for place, s := range c.spans {
		v.Strings[place] = shared[s.Start:s.End]
		// Two values that are not valid can be so when joined, but then one starts within a character.
		valid = valid && (s.Start == s.End || utf8.RuneStart(block[s.Start]))
	}
	for place := 0; !valid && place < len(c.spans); place++ {
		if err := cell.CheckString(block[c.spans[place].Start:c.spans[place].End]); err != nil {
			c.out.FailValue(place, column, err)
		}
	}
}

func (c *cursor) appendQuoted(block, value []byte) []byte {
	if c.rows.layout.crlf && bytes.IndexByte(value, '\r') >= 0 {
		value = bytes.ReplaceAll(value, []byte("\r\n"), []byte("\n"))
	}
	return appendUnquoted(block, value)
}
