// Package draw shows plans and runs: as text for people, as JSON, and as Mermaid.
package draw

import (
	"strconv"
	"strings"
	"unicode"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"
)

// grid lays out rows under a header, indented and without borders. A heading
// that begins with ">" aligns its column to the right. Empty columns are left out.
func grid(header []string, rows [][]string) string {
	t := table.NewWriter()
	t.SetStyle(table.Style{Box: table.BoxStyle{PaddingLeft: "  "}})
	t.SuppressEmptyColumns()
	t.SuppressTrailingSpaces()
	var configs []table.ColumnConfig
	headings := make(table.Row, len(header))
	for i, h := range header {
		name, right := strings.CutPrefix(h, ">")
		if headings[i] = name; right {
			configs = append(configs, table.ColumnConfig{Number: i + 1, Align: text.AlignRight, AlignHeader: text.AlignRight})
		}
	}
	t.SetColumnConfigs(configs)
	t.AppendHeader(headings)
	for _, row := range rows {
		cells := make(table.Row, len(row))
		for i, cell := range row {
			cells[i] = Printable(cell)
		}
		t.AppendRow(cells)
	}
	return t.Render() + "\n"
}

// Printable spells out control characters, so that a user's text cannot drive the terminal.
func Printable(s string) string {
	if !strings.ContainsFunc(s, unicode.IsControl) {
		return s
	}
	var out strings.Builder
	for _, r := range s {
		if unicode.IsControl(r) {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}
