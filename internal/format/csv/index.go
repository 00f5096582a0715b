package csv

import (
	"bytes"
	"math/bits"
	"slices"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/format/cell"
)

// An index finds the rows and fields of some CSV text.
//
// A quote matters only at the start of a field, spaces aside. If it is never closed, or
// more text follows its closing quote, the row is broken. A broken row ends with the line
// where that quote opened, so that it does not swallow the rows after it.
type index struct {
	delimiter byte
	data      []byte
	quoted    bool // data has a quote somewhere

	// Field f is data[starts[f]:starts[f+1]-1], and row r has the fields from rows[r] up to rows[r+1].
	starts, rows []uint32
	broken       []int // rows, ascending

	blocks []block
}

// build indexes data, whose last row needs no newline.
func (x *index) build(data []byte) {
	x.start(data)
	if x.quoted {
		if regular, open := maskQuoted(x.blocks, data); !regular || open {
			x.walk(true)
			return
		}
	}
	x.collect()
	if len(data) > 0 && data[len(data)-1] != '\n' {
		x.endRow(len(data))
	}
}

func (x *index) start(data []byte) {
	x.data, x.quoted = data, bytes.IndexByte(data, '"') >= 0
	x.starts, x.rows, x.broken = append(x.starts[:0], 0), append(x.rows[:0], 0), x.broken[:0]
	x.blocks = classify(x.blocks, data, x.delimiter)
}

// cut is a text.Cutter.
func (x *index) cut(data []byte, force bool) int {
	data = data[:bytes.LastIndexByte(data, '\n')+1]
	if bytes.IndexByte(data, '"') < 0 {
		return len(data)
	}
	x.start(data)
	if regular, _ := maskQuoted(x.blocks, data); !regular || force {
		if open := x.walk(false); force && x.len() == 0 {
			return open + lineLength(data[open:]) + 1
		}
		return x.offset(x.len())
	}
	for i, b := range slices.Backward(x.blocks) {
		if b.newlines != 0 {
			return i*blockBytes + bits.Len64(b.newlines)
		}
	}
	return 0
}

// collect turns the blocks' bits into offsets.
func (x *index) collect() {
	fields, rows := 1, 1
	for _, b := range x.blocks {
		fields += bits.OnesCount64(b.delimiters | b.newlines)
		rows += bits.OnesCount64(b.newlines)
	}
	x.starts, x.rows = batch.Resized(x.starts, fields+blockBytes), batch.Resized(x.rows, rows+blockBytes)
	collectBlocks(x.blocks, x.starts[1:], x.rows[1:])
	x.starts, x.rows = x.starts[:fields], x.rows[:rows]
}

// collectPortable writes the offset after each field to starts, and the number of fields up
// to the end of each row to rows. Both need 64 spare places.
func collectPortable(blocks []block, starts, rows []uint32) {
	field, row := 0, 0
	for i, b := range blocks {
		ends := b.delimiters | b.newlines
		for rest := b.newlines; rest != 0; rest &= rest - 1 {
			rows[row] = uint32(field + bits.OnesCount64(ends&(rest^(rest-1))))
			row++
		}
		for ; ends != 0; ends &= ends - 1 {
			starts[field] = uint32(i*blockBytes + bits.TrailingZeros64(ends) + 1)
			field++
		}
	}
}

// endLines reports whether data has the end of a line at each offset from base that is in the set.
func endLines(data []byte, base int, set uint64) bool {
	for ; set != 0; set &= set - 1 {
		if rest := data[base+bits.TrailingZeros64(set):]; len(rest) > 0 && (len(rest) < 2 || rest[0] != '\r' || rest[1] != '\n') {
			return false
		}
	}
	return true
}

// walk indexes the data byte by byte, whatever its quotes. Unless final, it stops at
// one that is not closed. It returns how far it got.
func (x *index) walk(final bool) int {
	data := x.data
	for at := 0; at < len(data) || len(x.starts)-1 > int(x.rows[x.len()]); at++ {
		if at = x.skipSpaces(at); at < len(data) && data[at] == '"' {
			closed := closingQuote(data, at)
			if closed < 0 && !final {
				return at
			}
			if end := x.skipSpaces(closed + 1); closed >= 0 && x.endsField(end) {
				at = end
			} else {
				at += lineLength(data[at:])
				x.broken = append(x.broken, x.len())
			}
		}
		for !x.endsField(at) {
			at++
		}
		if at < len(data) && data[at] == x.delimiter {
			x.starts = append(x.starts, uint32(at+1))
		} else {
			x.endRow(at)
		}
	}
	return len(data)
}

func (x *index) endsField(at int) bool {
	return at == len(x.data) || x.data[at] == x.delimiter || x.data[at] == '\n'
}

func (x *index) skipSpaces(at int) int {
	for !x.endsField(at) && (x.data[at] == ' ' || x.data[at] == '\t' || x.data[at] == '\r') {
		at++
	}
	return at
}

func (x *index) endRow(at int) {
	x.starts = append(x.starts, uint32(at+1))
	x.rows = append(x.rows, uint32(len(x.starts)-1))
}

// closingQuote finds the quote that closes the one at open, or returns -1.
func closingQuote(data []byte, open int) int {
	for at := open + 1; ; at += 2 {
		next := bytes.IndexByte(data[at:], '"')
		if next < 0 {
			return -1
		}
		if at += next; at+1 == len(data) || data[at+1] != '"' {
			return at
		}
	}
}

func lineLength(data []byte) int {
	if n := bytes.IndexByte(data, '\n'); n >= 0 {
		return n
	}
	return len(data)
}

// len counts the rows.
func (x *index) len() int { return len(x.rows) - 1 }

// width counts a row's fields.
func (x *index) width(row int) int { return int(x.rows[row+1] - x.rows[row]) }

// offset is where a row starts.
func (x *index) offset(row int) int { return min(int(x.starts[x.rows[row]]), len(x.data)) }

// text returns a row without its line end.
func (x *index) text(row int) []byte {
	return bytes.TrimSuffix(x.data[x.offset(row):x.starts[x.rows[row+1]]-1], []byte{'\r'})
}

func (x *index) isBroken(row int) bool {
	_, found := slices.BinarySearch(x.broken, row)
	return found
}

// field returns a field without the spaces and quotes round it. Quotes within it are still doubled.
func (x *index) field(row, column int) (text []byte, quoted bool) {
	f := int(x.rows[row]) + column
	raw := x.data[x.starts[f] : x.starts[f+1]-1]
	text = cell.Trim(raw)
	if n := len(text); n >= 2 && text[0] == '"' && text[n-1] == '"' && (raw[0] == '"' || x.data[x.skipSpaces(int(x.starts[f]))] == '"') {
		return text[1 : n-1], true
	}
	return text, false
}

// filled is a row's width without the empty fields at its end.
func (x *index) filled(row int) int {
	n := x.width(row)
	for ; n > 0; n-- {
		if text, _ := x.field(row, n-1); len(text) > 0 {
			break
		}
	}
	return n
}

// appendUnquoted appends the inside of a quoted field, with each doubled quote made single.
func appendUnquoted(dst, text []byte) []byte {
	for {
		at := bytes.IndexByte(text, '"')
		if at < 0 {
			return append(dst, text...)
		}
		dst, text = append(dst, text[:at+1]...), text[min(at+2, len(text)):]
	}
}
