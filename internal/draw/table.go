// Package draw shows plans and runs: as text for people, as JSON, and as Mermaid.
package draw

import (
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/weir/weir/internal/prose"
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
			cells[i] = prose.Printable(cell)
		}
		t.AppendRow(cells)
	}
	return t.Render() + "\n"
}
