// Package table writes rows as an aligned table for a person to read.
package table

import (
	"io"
	"strconv"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/format"
	"github.com/weir/weir/internal/format/cell"
	"github.com/weir/weir/internal/prose"
)

const (
	// sizingRows is how many rows are held back to size the columns. A later
	// value that is wider widens its column from then on.
	sizingRows = 1000
	// widest is the most that a column is padded to. A longer value is still shown whole.
	widest = 60
	gap    = "  "
	null   = "NULL"
)

type writer struct {
	format.Buffer
	live    bool
	columns []column
	held    [][]string
	started bool
	scratch []byte
}

type column struct {
	name    string
	width   int
	right   bool
	printer cell.Printer
}

// NewWriter returns a writer of a table. If live, Flush shows the rows so far, however few.
func NewWriter(out io.Writer, schema batch.Schema, live bool) format.Writer {
	w := &writer{Buffer: format.Buffer{Out: out}, live: live}
	for _, c := range schema {
		name := prose.Printable(c.Name)
		w.columns = append(w.columns, column{name: name, width: width(name), right: c.Type.Numeric()})
	}
	return w
}

func (w *writer) Write(b *batch.Batch) error {
	for row := range b.Rows {
		cells := make([]string, len(w.columns))
		for i, v := range b.Columns {
			c := &w.columns[i]
			cells[i] = w.show(c, v, row)
			c.width = max(c.width, min(width(cells[i]), widest))
		}
		if w.held = append(w.held, cells); len(w.held) >= sizingRows {
			if err := w.release(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *writer) show(c *column, v *batch.Vector, row int) string {
	if v.IsNull(row) || v.Type.Kind == batch.Null {
		return null
	}
	w.scratch = c.printer.Append(w.scratch[:0], v, row)
	if string(w.scratch) == null {
		return strconv.Quote(null)
	}
	return prose.Printable(string(w.scratch))
}

// release lays out the rows that are held, after the header if they are the first.
func (w *writer) release() error {
	if !w.started {
		names, rules := make([]string, len(w.columns)), make([]string, len(w.columns))
		for i, c := range w.columns {
			names[i], rules[i] = c.name, strings.Repeat("─", c.width)
		}
		w.held, w.started = append([][]string{names, rules}, w.held...), true
	}
	rows := w.held
	w.held = w.held[:0]
	for _, cells := range rows {
		w.appendRow(cells)
		if err := w.EndRow(); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) appendRow(cells []string) {
	padding := "" // written only when something follows it
	for i, text := range cells {
		spaces := strings.Repeat(" ", max(0, w.columns[i].width-width(text)))
		if w.columns[i].right {
			padding, spaces = padding+spaces, ""
		}
		if text != "" {
			w.Data, padding = append(append(w.Data, padding...), text...), ""
		}
		padding += spaces + gap
	}
}

func (w *writer) Flush() error {
	if w.started || w.live && len(w.held) > 0 {
		return w.Close()
	}
	return nil
}

func (w *writer) Close() error {
	if err := w.release(); err != nil {
		return err
	}
	return w.Buffer.Flush()
}

func (*writer) Warnings() []string { return nil }

func width(text string) int {
	if prose.IsPlain(text) {
		return len(text)
	}
	return uniseg.StringWidth(text)
}
