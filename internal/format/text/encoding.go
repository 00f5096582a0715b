package text

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

// detectUTF16 goes by the option, the byte order mark, or the zero half of each ASCII character.
func detectUTF16(first []byte, encoding string) (order unicode.Endianness, wide bool) {
	switch {
	case IsParquet(first):
		return order, false
	case encoding == "utf-16le", encoding == "" && bytes.HasPrefix(first, []byte("\xff\xfe")):
		return unicode.LittleEndian, true
	case encoding == "utf-16be", encoding == "" && bytes.HasPrefix(first, []byte("\xfe\xff")):
		return unicode.BigEndian, true
	case encoding != "":
		return order, false
	}
	var zeros [2]int
	for i, c := range first {
		if c == 0 {
			zeros[i%2]++
		}
	}
	if zeros[0] > zeros[1] {
		return unicode.BigEndian, zeros[0] > 4*zeros[1] && 10*zeros[0] > len(first)
	}
	return unicode.LittleEndian, zeros[1] > 4*zeros[0] && 10*zeros[1] > len(first)
}

// A recoding is the changes to text that go byte by byte, and so can be chosen after reading its head.
type recoding struct {
	windows1252 bool
	macLines    bool // a carriage return alone ends each line
}

func detectRecoding(head []byte, whole bool, probes [][]byte, encoding string) (r recoding) {
	if IsParquet(head) {
		return r
	}
	if end := bytes.IndexAny(head, "\r\n"); end >= 0 && head[end] == '\r' {
		rest := head[:len(head)-1] // a last \r may yet be followed by \n
		r.macLines = !bytes.HasPrefix(bytes.TrimLeft(head[end:], "\r"), []byte{'\n'}) &&
			bytes.Count(rest, []byte{'\r'}) > 2*bytes.Count(head, []byte("\r\n")) &&
			2*bytes.Count(head, []byte{'\r'}) > bytes.Count(head, []byte{'\n'})
	}
	if r.windows1252 = encoding == "windows-1252"; encoding != "" {
		return r
	}
	if !whole {
		head = head[:bytes.LastIndexAny(head, "\r\n")+1]
	}
	runs := [][]byte{head}
	for _, probe := range probes {
		runs = append(runs, wholeLines(probe))
	}
	// One valid sequence shows that the text is UTF-8, and that any invalid ones are damage.
	r.windows1252 = slices.ContainsFunc(runs, func(run []byte) bool { return !utf8.Valid(run) }) && !slices.ContainsFunc(runs, hasUTF8Sequence)
	return r
}

// wholeLines drops what comes before the first line end and after the last.
func wholeLines(data []byte) []byte {
	data = data[bytes.IndexByte(data, '\n')+1:]
	return data[:bytes.LastIndexByte(data, '\n')+1]
}

func hasUTF8Sequence(data []byte) bool {
	return bytes.ContainsFunc(data, func(r rune) bool { return r >= utf8.RuneSelf && r != utf8.RuneError })
}

// apply recodes data from an offset onwards, in place if it can.
func (r recoding) apply(data []byte, from int) []byte {
	if r.macLines {
		for i, c := range data[from:] {
			if c == '\r' {
				data[from+i] = '\n'
			}
		}
	}
	if !r.windows1252 {
		return data
	}
	raw := bytes.Clone(data[from:])
	data = data[:from]
	for _, c := range raw {
		if c < utf8.RuneSelf {
			data = append(data, c)
		} else {
			data = utf8.AppendRune(data, charmap.Windows1252.DecodeByte(c))
		}
	}
	return data
}
