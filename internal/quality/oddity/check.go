package oddity

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/quality"
	"github.com/weir/weir/internal/unit"
)

const (
	// A score of so many thresholds is no false alarm.
	gross      = 2
	mostListed = 20
)

// ScoredSchema is that of rows with their verdicts after them.
func ScoredSchema(schema batch.Schema) batch.Schema {
	text := batch.String.Type()
	scored := slices.Clone(schema)
	for _, c := range (batch.Schema{
		{Name: "score", Type: batch.Float.Type()}, {Name: "odd", Type: batch.Bool.Type()}, {Name: "suspect", Type: text}, {Name: "expected", Type: text},
	}) {
		scored = append(scored, batch.Column{Name: scored.Unused(c.Name), Type: c.Type})
	}
	return scored
}

// Check scores every row of a source, and reports on the odd ones. write, unless nil, gets all rows in their [ScoredSchema].
func (m *Model) Check(ctx context.Context, name string, source connector.Source, write func(*batch.Batch) error) (*quality.Report, error) {
	schema := source.Schema()
	s, err := m.Bind(schema)
	if err != nil {
		return nil, err
	}
	var trail Trail
	t := tally{scorer: s, columns: make([]suspicion, len(schema))}
	added := batch.New(ScoredSchema(schema)[len(schema):].Types())
	err = connector.Each(ctx, source, connector.Request{Columns: schema.Positions()}, func(rows, _ *batch.Batch) error {
		verdicts := s.Follow(rows, &trail)
		if t.add(rows, verdicts); write == nil {
			return nil
		}
		added.Reset()
		for _, v := range verdicts {
			var suspect, expected any
			if v.Odd {
				suspect = schema[v.Column].Name
			}
			if v.Expected != nil {
				expected = v.ExpectedText()
			}
			added.AppendValues(math.Round(v.Score*1000)/1000, v.Odd, suspect, expected)
		}
		return write(&batch.Batch{Rows: rows.Rows, Columns: slices.Concat(rows.Columns, added.Columns)})
	})
	if err != nil {
		return nil, err
	}
	return t.report(name), nil
}

// Limit is the threshold of [Scorer.Follow].
func (m *Model) Limit() float64 {
	if m.Series != nil {
		return m.Series.Threshold
	}
	return m.Threshold
}

// A tally keeps what a report says of the odd rows.
type tally struct {
	scorer    *Scorer
	rows, odd int64
	columns   []suspicion
	oddest    []oddRow // oddest first
}

// A suspicion sums up the rows that one column is blamed for.
type suspicion struct {
	rows, first int64
	worst       oddRow
	reason      string
}

type oddRow struct {
	Verdict
	number int64
	value  string
}

func (t *tally) add(b *batch.Batch, verdicts []Verdict) {
	for i, v := range verdicts {
		if t.rows++; !v.Odd {
			continue
		}
		c, row := &t.columns[v.Column], oddRow{Verdict: v, number: t.rows}
		t.odd, c.rows, c.first = t.odd+1, c.rows+1, cmp.Or(c.first, t.rows)
		if v.Score > c.worst.Score {
			c.worst, c.reason = row, t.scorer.Reason(b, i, v)
		}
		if at, _ := slices.BinarySearchFunc(t.oddest, v.Score, func(r oddRow, score float64) int { return cmp.Or(cmp.Compare(score, r.Score), -1) }); at < mostListed {
			row.value = shownValue(b.Columns[v.Column], i)
			t.oddest = slices.Insert(t.oddest, at, row)[:min(len(t.oddest)+1, mostListed)]
		}
	}
}

// report fails the data for a gross score, or for more odd rows than chance explains. Others are warnings.
func (t *tally) report(name string) *quality.Report {
	m, schema := t.scorer.model, t.scorer.schema
	r := quality.NewReport("score", quality.Input{Name: name, Rows: t.rows})
	chance := m.FalseAlarms * float64(t.rows)
	allowed := 3*chance + 4*math.Sqrt(3*chance) + 1 // the threshold is an estimate too
	for j, c := range t.columns {
		if c.rows == 0 {
			continue
		}
		severity := quality.Warning
		if c.worst.Score > gross*m.Limit() || float64(t.odd) > allowed && float64(c.rows) > allowed/float64(len(m.Columns)) {
			severity = quality.Error
		}
		r.Add(schema[j].Name, severity, quality.Reason{Type: quality.Custom, ShortDescription: "Odd in context", Description: fmt.Sprintf(
			"It is the suspect in %s, first in row %d. In the oddest, row %d, %s.", unit.Plural(c.rows, "row"), c.first, c.worst.number, c.reason)})
	}
	listing := quality.Listing{
		Title:  fmt.Sprintf("The oddest of %s above %.1f, where clean data would have about %.0f", unit.Plural(t.odd, "row"), m.Limit(), chance),
		Header: []string{">Row", ">Score", "Suspect", "Value", "Expected"},
	}
	for _, row := range t.oddest {
		listing.Rows = append(listing.Rows, []string{fmt.Sprint(row.number), fmt.Sprintf("%.1f", row.Score), schema[row.Column].Name, row.value, row.ExpectedText()})
	}
	if t.odd > 0 {
		r.Listings = append(r.Listings, listing)
	}
	return r
}
