package draw

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/prose"
	"github.com/weir/weir/internal/table"
	"github.com/weir/weir/internal/unit"
)

// StoredTable describes one.
func StoredTable(d table.Description) string {
	text := fmt.Sprintf("Table %s is a folder of files at %s.\n", d.Name, prose.Printable(d.Location))
	if d.LogVersion != nil {
		text = fmt.Sprintf("Table %s is a Delta table at %s, in version %d.\n", d.Name, prose.Printable(d.Location), *d.LogVersion)
	}
	if text += "It has "; d.Rows != nil {
		text += unit.Plural(*d.Rows, "row") + " in "
	}
	if text += fmt.Sprintf("%s of %s.\n", unit.Plural(int64(d.Files), "file"), unit.Size(d.Bytes)); d.FileRows > 0 {
		text += fmt.Sprintf("New files have up to %s, laid out by %s.\n", unit.Plural(int64(d.FileRows), "row"), prose.Printable(cmp.Or(d.Layout, "arrival")))
	}
	if t := d.Tier; t != nil {
		text += fmt.Sprintf("Its hot tier at %s has %s more, under the key %s. They may move once %s is %s old.\n",
			prose.Printable(t.Location), unit.Plural(t.Rows, "row"), prose.Printable(strings.Join(t.Key, ",")), prose.Printable(t.Time), unit.Duration(t.FreshSeconds*float64(time.Second)))
		if t.Moving > 0 {
			text += fmt.Sprintf("A move of %s is under way, or has stopped; weir table tier %s finishes it.\n", unit.Plural(t.Moving, "row"), d.Name)
		}
	}
	var columns, indexes [][]string
	for _, c := range d.Columns {
		columns = append(columns, []string{c.Name, c.Type.String(), map[bool]string{true: "partition"}[c.Partition]})
	}
	for _, index := range d.Indexes {
		indexes = append(indexes, []string{index.Index, fmt.Sprintf("%d of %d", index.Files, d.Files), unit.Size(index.Bytes).String()})
	}
	if text += "\n" + grid([]string{"column", "type", ""}, columns); indexes != nil {
		text += "\n" + grid([]string{"index", ">files", ">size"}, indexes)
	}
	return text
}

// Advice tells how a table might be laid out and indexed.
func Advice(a *table.Advice) string {
	text := fmt.Sprintf("The last %s read %s of the table's bytes on average.\n", map[bool]string{true: "query", false: fmt.Sprint(a.Queries, " queries")}[a.Queries == 1], unit.Percent(a.Now))
	if !a.Helps() {
		return text + "Nothing that was tried would read less.\n"
	}
	text += fmt.Sprintf("With the following they would read about %s, which saves %.0f%%.\n\n", unit.Percent(a.Predicted), 100*(1-a.Predicted/a.Now))
	if a.Layout != "" {
		text += "  layout   " + prose.Printable(a.Layout) + "\n"
	}
	return text + "  indexes  " + prose.Printable(cmp.Or(strings.Join(a.Indexes, ", "), "none")) + "\n"
}

// Usage tells how much of its files a run has read.
func Usage(u connector.Usage) string {
	text := fmt.Sprintf("Read %d of %s and %s of %s; skipped %d and %s.", u.FilesRead, unit.Plural(u.FilesTotal, "file"), unit.Size(u.BytesRead), unit.Size(u.BytesTotal),
		u.FilesTotal-u.FilesRead, unit.Size(u.BytesTotal-u.BytesRead))
	if u.Requests > 0 {
		text += fmt.Sprintf(" Made %s for %s, and found %s in the cache.", unit.Plural(u.Requests, "request"), unit.Size(u.BytesFetched), unit.Plural(u.CacheHits, "file"))
	}
	return text + "\n"
}
