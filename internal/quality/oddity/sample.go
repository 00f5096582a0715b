package oddity

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/weir/weir/internal/batch"
)

const (
	mostSampled = 1 << 15
	// longestCategory is in bytes. A longer text counts as a rare one.
	longestCategory = 100
	// These stand for NULL and for a text that cannot be a category. Neither is UTF-8, as a category is.
	noText, rareText = "\xff", "\xfe"
)

// A sample holds some of an input's rows, in runs of consecutive ones. Each run is as likely to be in it as any other.
type sample struct {
	columns []*sampled
	run     int
	random  *rand.Rand
	rows    int64
	// origins has each kept row's number in the input. at is the place of the next, or -1 in a run that is passed over.
	origins []int64
	at      int
	places  []int
	numbers []float64
}

// sampled is one column of a sample.
type sampled struct {
	batch.Column
	numbers []float64
	texts   []string
	// rising says that the column holds integers, and that each was greater than the last.
	rising bool
	last   int64
}

func newSample(schema batch.Schema, run int, seed uint64) *sample {
	s := &sample{run: run, random: rand.New(rand.NewPCG(seed, 1))}
	for _, c := range schema {
		s.columns = append(s.columns, &sampled{Column: c, rising: c.Type.Kind == batch.Int, last: math.MinInt64})
	}
	return s
}

func put[T any](values []T, at int, value T) []T {
	if at == len(values) {
		return append(values, value)
	}
	values[at] = value
	return values
}

func (s *sample) add(b *batch.Batch) {
	s.places = s.places[:0]
	for range b.Rows {
		if run := int64(s.run); s.rows >= mostSampled && s.rows%run == 0 {
			if s.at = -1; s.random.Int64N(s.rows+run) < mostSampled {
				s.at = s.random.IntN(mostSampled/s.run) * s.run
			}
		}
		if s.places = append(s.places, s.at); s.at >= 0 {
			s.origins = put(s.origins, s.at, s.rows)
			s.at++
		}
		s.rows++
	}
	for j, c := range s.columns {
		v := b.Columns[j]
		for i := 0; c.rising && i < b.Rows; i++ {
			c.rising, c.last = !v.IsNull(i) && v.Ints[i] > c.last, v.Ints[i]
		}
		if c.Type.Numeric() {
			s.numbers = v.Numbers(s.numbers, math.NaN())
		}
		for i, at := range s.places {
			switch {
			case at < 0:
			case c.Type.Numeric():
				c.numbers = put(c.numbers, at, s.numbers[i])
			default:
				c.texts = put(c.texts, at, categoryOf(v, i))
			}
		}
	}
}

// absent counts an empty text as NULL, which it is in a file that quotes every field.
func absent(v *batch.Vector, row int) bool {
	return v.IsNull(row) || v.Type.Kind == batch.String && v.Strings[row] == ""
}

func categoryOf(v *batch.Vector, row int) string {
	if absent(v, row) {
		return noText
	}
	text := textOf(v, row)
	if len(text) > longestCategory || !utf8.ValidString(text) {
		return rareText
	}
	return strings.Clone(text)
}

func textOf(v *batch.Vector, row int) string {
	if v.Type.Kind == batch.String {
		return v.Strings[row]
	}
	return string(v.AppendText(nil, row))
}

// describe returns how the column is encoded and its values so encoded, or why it is left out.
func (c *sampled) describe() (column Column, values []float64, reason string) {
	if c.rising {
		return Column{}, nil, isCounter
	}
	if c.Type.Numeric() {
		if column, reason = describeNumbers(c.Name, c.numbers); reason == "" {
			for _, x := range c.numbers {
				values = append(values, column.scale(x))
			}
		}
		return column, values, reason
	}
	counts := map[string]int{}
	for _, text := range c.texts {
		counts[text]++
	}
	total := len(c.texts) - counts[noText]
	delete(counts, noText)
	delete(counts, rareText)
	column, reason = describeCategories(c.Name, counts, total)
	positions := column.positions()
	positions[noText] = math.NaN()
	for _, text := range c.texts {
		x, known := positions[text]
		if !known {
			x = float64(len(column.Categories))
		}
		values = append(values, x)
	}
	return column, values, reason
}

// encode gives the model its columns, and returns the rows as the network takes them, in the input's order.
func (s *sample) encode(m *Model) [][]float64 {
	order := batch.Sequence(nil, len(s.origins))
	slices.SortFunc(order, func(a, b int32) int { return cmp.Compare(s.origins[a], s.origins[b]) })
	rows := make([][]float64, len(order))
	for _, c := range s.columns {
		column, values, reason := c.describe()
		if reason != "" {
			m.Skipped = append(m.Skipped, Skipped{c.Name, reason})
			continue
		}
		m.Columns = append(m.Columns, column)
		for i, at := range order {
			rows[i] = append(rows[i], values[at])
		}
	}
	return rows
}
