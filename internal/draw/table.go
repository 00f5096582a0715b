package draw

import (
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/weir/weir/internal/prose"
	"github.com/weir/weir/internal/unit"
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

// shortGrid is a grid of no more than most rows, which counts the rest.
func shortGrid(most int, header []string, rows [][]string) string {
	if len(rows) <= most {
		return grid(header, rows)
	}
	return grid(header, rows[:most]) + "  and " + unit.Count(int64(len(rows)-most)) + " more\n"
}

func unless(empty bool, text string) string {
	if empty {
		return ""
	}
	return text
}

// These leave a cell empty for zero.

func some[N int | int64](n N) string { return unless(n == 0, unit.Count(int64(n))) }

func seconds(secs float64) string { return unless(secs == 0, unit.Seconds(secs)) }

func size(bytes float64) string { return unless(bytes == 0, unit.Size(bytes).String()) }
