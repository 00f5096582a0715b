package document

import (
	"strings"
	"unicode"

	"github.com/weir/weir/internal/diag"
)

// A multiline [Parser] reads a language in which a line break is a space, as in SQL. It gets a value
// of several lines as the file has it, not as YAML folds it. So its mistakes are placed on the right
// line, and a comment in it ends with its own line.
type multiline interface{ SpansLines() }

// asWritten returns a scalar with the file's own line breaks and indentation, from the start of its first line.
// It returns "" if that could mean something else: the value has escapes, or a string that spans lines.
func (t *tree) asWritten(n *Node) string {
	if n.Pos.Line < 1 || n.Pos.Line > len(t.lines) {
		return ""
	}
	var written strings.Builder
	rest := []rune(strings.Join(strings.Fields(n.Text), ""))
	for i, line := range t.lines[n.Pos.Line-1:] {
		start := written.Len()
		for column, r := range []rune(line) {
			switch {
			case len(rest) == 0:
			case i == 0 && column < n.Pos.Column-1:
				written.WriteByte(' ')
			case unicode.IsSpace(r):
				written.WriteRune(r)
			case r == rest[0]:
				written.WriteRune(r)
				rest = rest[1:]
			default:
				return ""
			}
		}
		if code, _, _ := strings.Cut(written.String()[start:], "--"); strings.Count(code, "'")%2+strings.Count(code, `"`)%2 > 0 {
			return ""
		}
		if len(rest) == 0 {
			return written.String()
		}
		written.WriteByte('\n')
	}
	return ""
}

// textFor returns the scalar as target should read it, and where that text begins.
func (n *Node) textFor(target any) (string, diag.Pos) {
	if _, ok := target.(multiline); ok && n.written != "" {
		return n.written, diag.Pos{File: n.Pos.File, Line: n.Pos.Line, Column: 1}
	}
	return n.Text, n.Pos
}
