package jsonl

import (
	"bytes"
	"iter"

	"github.com/weir/weir/internal/format/text"
)

// A framing says how a file's objects are set apart.
type framing uint8

const (
	lines    framing = iota // one on each line
	array                   // the elements of one array
	indented                // one after another, each over several lines
)

const spaces = " \t\r\n"

// detectFraming also returns the offset from which the records follow.
func detectFraming(head []byte) (_ framing, body int) {
	trimmed := bytes.TrimLeft(head, spaces)
	if bytes.HasPrefix(trimmed, []byte{'['}) {
		return array, len(head) - len(trimmed) + 1
	}
	first, rest, _ := bytes.Cut(trimmed, []byte{'\n'})
	if len(first) > 0 && valueLength(first) < 0 && !bytes.HasPrefix(rest, []byte{'{'}) {
		return indented, 0
	}
	return lines, 0
}

// records yields the offset and text of each record. The last may be unfinished.
func (f framing) records(data []byte) iter.Seq2[int, []byte] {
	between := spaces + "\ufeff"
	if f != lines {
		between += ",]"
	}
	return func(yield func(int, []byte) bool) {
		for rest := data; ; {
			if len(rest) > 0 && rest[0] == '\n' {
				rest = rest[1:]
			}
			if len(rest) == 0 || rest[0] != '{' {
				rest = bytes.TrimLeft(rest, between)
			}
			n := f.recordLength(rest)
			if n < 0 {
				n = len(rest)
			}
			if n == 0 || !yield(len(data)-len(rest), bytes.TrimSuffix(rest[:n], []byte{'\r'})) {
				return
			}
			rest = rest[n:]
		}
	}
}

func (f framing) recordLength(data []byte) int {
	if f == lines {
		return bytes.IndexByte(data, '\n')
	}
	return valueLength(data)
}

// cut is a text.Cutter.
func (f framing) cut(data []byte, force bool) (end int) {
	if f == lines {
		return text.CutLines(data, force)
	}
	for offset, record := range f.records(data) {
		if next := offset + len(record); next < len(data)-1 || valueLength(record) > 0 {
			end = next
		}
	}
	return end
}

// valueLength measures the value that data starts with, by its brackets alone. It is -1 if that is unfinished.
func valueLength(data []byte) int {
	depth := 0
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '"':
			i = stringEnd(data, i)
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth == 0 {
				return i + 1
			} else if depth < 0 {
				return max(i, 1)
			}
		case ',', '\n':
			if depth == 0 {
				return i
			}
		}
	}
	return -1
}

// stringEnd finds the quote that closes the one at open, or else the end of the line.
func stringEnd(data []byte, open int) int {
	i := open + 1
	for ; i < len(data) && data[i] != '"' && data[i] != '\n'; i++ {
		if data[i] == '\\' {
			i++
		}
	}
	return i
}
