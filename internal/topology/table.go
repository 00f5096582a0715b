package topology

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/format"
	"github.com/weir/weir/internal/format/csv"
	"github.com/weir/weir/internal/format/text"
)

// The names that each column may have, the most wanted first.
var (
	fromColumns  = []string{"src", "source", "from"}
	toColumns    = []string{"dst", "destination", "target", "to"}
	timeColumns  = []string{"avg_ms", "rtt_ms", "mean_ms", "median_ms", "rtt", "avg", "min_ms"}
	priceColumns = []string{"cost", "price"}
)

// A measure is one row of a table: a number for the way from one site to another.
type measure struct {
	from, to string
	amount   float64
	blank    bool
}

// roundTrips links each pair of sites that has a time, by half the mean of its times in both directions.
func (f *file) roundTrips(ctx context.Context) (g graph, err error) {
	measures, err := f.measures(ctx, timeColumns, "round-trip times in milliseconds")
	if err != nil {
		return g, err
	}
	named, times := map[string]bool{}, map[pair][]float64{}
	for _, m := range measures {
		for _, name := range []string{m.from, m.to} {
			if !named[name] {
				named[name], g.nodes = true, append(g.nodes, node{name: name})
			}
		}
		if p := pairOf(m.from, m.to); m.from != m.to && !m.blank {
			if times[p] = append(times[p], m.amount); len(times[p]) == 1 {
				g.edges = append(g.edges, edge{a: m.from, b: m.to, unrated: 1})
			}
		}
	}
	for i, e := range g.edges {
		all, sum := times[pairOf(e.a, e.b)], 0.0
		for _, ms := range all {
			sum += ms
		}
		g.edges[i].latency = new(milliseconds(sum / float64(len(all)) / 2))
	}
	return g, nil
}

// readPrices gives each pair of sites the price of its dearer direction, since a link has one for both.
func readPrices(ctx context.Context, from document.Location) (map[pair]float64, error) {
	f, err := read(ctx, from)
	if err != nil {
		return nil, err
	}
	measures, err := f.measures(ctx, priceColumns, "prices for one GB")
	if err != nil {
		return nil, err
	}
	prices := map[pair]float64{}
	for _, m := range measures {
		if p := pairOf(m.from, m.to); !m.blank {
			prices[p] = max(prices[p], m.amount)
		}
	}
	return prices, nil
}

// measures reads a table with columns for two sites and a number.
func (f *file) measures(ctx context.Context, amountColumns []string, what string) ([]measure, error) {
	in, err := text.Open(ctx, text.Input{Name: f.name, File: io.NewSectionReader(bytes.NewReader(f.text), 0, int64(len(f.text)))}, "utf-8", nil)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	table, err := csv.Open(in, format.ReadOptions{})
	if err != nil {
		return nil, err
	}
	schema := table.Schema()
	at := [3]int{find(schema, fromColumns), find(schema, toColumns), find(schema, amountColumns)}
	switch header := (diag.Pos{File: f.name, Line: 1, Column: 1}); {
	case at[2] < 0 && find(schema, priceColumns) >= 0:
		return nil, diag.Errorf(header, "these are prices, not %s; in a network file, name them with prices and the times with from", what)
	case slices.Contains(at[:], -1):
		return nil, diag.Errorf(header, "a table of %s needs the columns src, dst and %s; this has %s", what, amountColumns[0], strings.Join(schema.Names(), ", "))
	}
	request := format.Request{Columns: make([]format.Column, len(schema))}
	for i, c := range schema {
		request.Columns[i].Column = c
	}
	for i, kind := range []batch.Kind{batch.String, batch.String, batch.Float} {
		request.Columns[at[i]] = format.Column{Column: batch.Column{Name: schema[at[i]].Name, Type: kind.Type()}, Wanted: true, Declared: true, Required: kind == batch.String}
	}
	reader, err := table.Read(ctx, request)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	measures, err := f.decode(ctx, reader.NewCursor(), at)
	if err != nil {
		return nil, err
	}
	return measures, f.check(measures, schema[at[2]].Name)
}

// find returns the column with the first of the names that any has, however its words are joined, or -1.
func find(schema batch.Schema, names []string) int {
	bare := strings.NewReplacer("_", "", " ", "", "-", "", "(", "", ")", "").Replace
	for _, name := range names {
		if i := slices.IndexFunc(schema, func(c batch.Column) bool { return strings.EqualFold(bare(c.Name), bare(name)) }); i >= 0 {
			return i
		}
	}
	return -1
}

func (f *file) decode(ctx context.Context, cursor format.Cursor, at [3]int) (measures []measure, err error) {
	var errs diag.List
	wanted := slices.Sorted(slices.Values(at[:]))
	for errs.Len() == 0 {
		if err := cursor.Claim(ctx); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		rows, faults := cursor.Decode()
		for _, fault := range faults[:min(len(faults), mostMistakes)] {
			errs.Addf(diag.Pos{File: f.name, Line: fault.Line}, "%s", fault.Reason)
		}
		column := func(i int) *batch.Vector { return rows.Columns[slices.Index(wanted, at[i])] }
		for row := range rows.Rows {
			measures = append(measures, measure{siteName(column(0).Strings[row]), siteName(column(1).Strings[row]), column(2).Floats[row], column(2).IsNull(row)})
		}
	}
	return measures, errs.Err()
}

// check reports the numbers that are out of range. Good rows do not come with their lines,
// so it finds each by its sites, from the end of the file, where no title or header can be mistaken for one.
func (f *file) check(measures []measure, column string) error {
	if len(measures) == 0 {
		return diag.Errorf(diag.Pos{File: f.name}, "the table has no rows; it needs one for each pair of sites")
	}
	if slices.ContainsFunc(measures, func(m measure) bool { return m.from == "" || m.to == "" }) {
		return diag.Errorf(diag.Pos{File: f.name}, "a row has only spaces for a site's name; name both sites, or remove the row")
	}
	wrong := func(m measure) bool { return !m.blank && !(m.amount >= 0 && m.amount <= longestMs) }
	if !slices.ContainsFunc(measures, wrong) {
		return nil
	}
	var errs diag.List
	lines := strings.Split(string(f.text), "\n")
	for _, m := range slices.Backward(measures) {
		line := len(lines)
		for line > 0 && (!strings.Contains(siteName(lines[line-1]), m.from) || !strings.Contains(siteName(lines[line-1]), m.to)) {
			line--
		}
		if lines = lines[:max(0, line-1)]; wrong(m) && errs.Len() < mostMistakes {
			errs.Addf(diag.Pos{File: f.name, Line: line}, "%s from %s to %s must be a number from 0 to 1e12, not %v; leave it empty if it is unknown", column, m.from, m.to, m.amount)
		}
	}
	return errs.Err()
}
