package jsonl

import (
	"bytes"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/format/cell"
)

// This file is a short cut for the commonest records: objects with known keys, no nesting and
// no escapes. It finds their values where they lie and parses them column by column, as in
// CSV. Any other record is left to the general parser, which also words every complaint.

func (c *cursor) decodeFlatRecords() {
	for column, v := range c.out.Vectors {
		if v != nil {
			c.spans[column] = batch.Resized(c.spans[column], len(c.records))
			clear(c.spans[column])
		}
	}
	for row, r := range c.records {
		c.records[row].flat = c.findFlat(row, r)
	}
	for column, v := range c.out.Vectors {
		if v != nil {
			c.decodeFlat(column, v)
		}
	}
}

// findFlat notes the spans of a flat record's values, and reports whether it is one. The span of a NULL stays zero.
func (c *cursor) findFlat(row int, r record) bool {
	text, column := r.text, -1
	if len(text) == 0 || text[0] != '{' || bytes.IndexByte(text, '\\') >= 0 {
		return false
	}
	for at := 1; ; at++ {
		if column, at = c.flatKey(text, skipSpace(text, at), column+1); column < 0 {
			return false
		}
		start := skipSpace(text, at)
		if at = flatValueEnd(text, start); at < 0 {
			return false
		}
		if v := c.out.Vectors[column]; v != nil && text[start] != 'n' {
			quotes := 0
			if text[start] == '"' {
				quotes = 1
			}
			if !isFlat(v.Type.Kind, quotes == 1) {
				return false
			}
			c.spans[column][row] = cell.Span{Start: uint32(r.offset + start + quotes), End: uint32(r.offset + at - quotes)}
		}
		if at == len(text) || text[at] != ',' {
			return at == len(text)-1 && text[at] == '}'
		}
	}
}

func isFlat(kind batch.Kind, quoted bool) bool {
	if quoted {
		return kind == batch.String || kind == batch.Time || kind == batch.Date
	}
	return kind == batch.Int || kind == batch.Float || kind == batch.Bool || kind == batch.Decimal
}

// flatKey reads the key and colon at an offset. It looks only among the columns from first, so no key is taken twice.
func (c *cursor) flatKey(text []byte, at, first int) (column, end int) {
	for column = first; column < len(c.keys); column++ {
		if key := c.keys[column]; len(text)-at > len(key) && string(text[at:at+len(key)]) == key {
			return column, at + len(key)
		}
	}
	return -1, at
}

func skipSpace(text []byte, at int) int {
	if at < len(text) && text[at] == ' ' {
		return at + 1
	}
	return at
}

// flatValueEnd returns the offset after a string, word or plain number, or else -1.
func flatValueEnd(text []byte, start int) int {
	rest := text[start:]
	if len(rest) > 0 && rest[0] == '"' {
		if n := bytes.IndexByte(rest[1:], '"'); n >= 0 {
			return start + n + 2
		}
		return -1
	}
	n := 0
	for n < len(rest) && rest[n]-'-' <= '9'-'-' && rest[n] != '/' {
		n++
	}
	if n > 0 && rest[n-1] >= '0' {
		return start + n
	}
	for _, word := range [...]string{"null", "true", "false"} {
		if len(rest) >= len(word) && string(rest[:len(word)]) == word {
			return start + len(word)
		}
	}
	return -1
}

// decodeFlat stores one column of the flat records. It leaves a record with a bad value to the general parser.
func (c *cursor) decodeFlat(column int, v *batch.Vector) {
	parser, spans := &c.root.fields[column].bare, c.spans[column]
	if v.Type.Temporal() {
		parser = &c.root.fields[column].quoted
	}
	c.rest = parser.ParsePlain(v, c.piece.Data, spans, c.rest)
	for _, row := range c.rest {
		span, r := spans[row], &c.records[row]
		switch value := c.piece.Data[span.Start:span.End]; {
		case !r.flat:
		case span.End == 0:
			v.SetNull(int(row))
		case v.Type.Kind == batch.String:
			r.flat = c.storeString(v, int(row), value) == nil
		default:
			r.flat = parser.Parse(v, int(row), value) == nil
		}
	}
}
