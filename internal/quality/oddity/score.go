package oddity

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
)

// A Verdict is the judgement of one row.
type Verdict struct {
	// Score is about how many deviations the row's worst value is from what the others predict.
	Score float64
	// Odd says that the score is above the threshold.
	Odd bool
	// Column is the suspect's position in the schema that was bound. It is -1 unless the row is odd.
	Column int
	// Expected is the suspect's likeliest value: a float64, a category as a string, or nil for some rare category.
	Expected any
}

// ExpectedText spells the expected value, or is empty.
func (v Verdict) ExpectedText() string {
	if x, ok := v.Expected.(float64); ok {
		return string((&batch.Vector{Type: batch.Float.Type(), Floats: []float64{x}}).AppendText(nil, 0))
	}
	text, _ := v.Expected.(string)
	return text
}

// A Scorer judges rows of one schema, each by itself. It belongs to one goroutine.
type Scorer struct {
	model  *Model
	schema batch.Schema
	pass   *pass
	// places has the position in the schema of each of the model's columns.
	places     []int
	categories []map[string]float64

	values          [][]float64 // by column
	row             []float64
	guesses, others []guess
	verdicts        []Verdict
}

// Bind returns a scorer for rows that have the model's columns, among any others.
func (m *Model) Bind(schema batch.Schema) (*Scorer, error) {
	weights, n := make([]float64, len(m.Weights)), len(m.Columns)
	for i, w := range m.Weights {
		weights[i] = float64(w)
	}
	s := &Scorer{
		model: m, schema: schema, pass: newPass(newShape(m.Columns, m.Units), weights),
		values: make([][]float64, n), row: make([]float64, n), guesses: make([]guess, n), others: make([]guess, n),
	}
	var mistakes diag.List
	for _, c := range m.Columns {
		at := schema.Find(c.Name)
		if at < 0 {
			mistakes.Addf(diag.Pos{}, "the model needs the column %q, which the input lacks%s", c.Name, diag.Suggest(c.Name, schema.Names()))
		} else if t := schema[at].Type; c.numeric() && !t.Numeric() && t.Kind != batch.String && t.Kind != batch.Null {
			mistakes.Addf(diag.Pos{}, "the model learned numbers in the column %q, whose type in the input is %s", c.Name, t)
		}
		s.places, s.categories = append(s.places, at), append(s.categories, c.positions())
	}
	if err := mistakes.Err(); err != nil {
		return nil, err
	}
	return s, nil
}

// Score judges each row. The next call reuses the verdicts. A NULL is never odd, and text in place of a number always is.
func (s *Scorer) Score(b *batch.Batch) []Verdict {
	s.encode(b)
	for i := range s.verdicts {
		s.guess(i)
		score, j := worst(s.guesses)
		if s.verdicts[i] = (Verdict{Score: score, Column: -1}); score > s.model.Threshold {
			j = s.suspect(j, func(j int) bool { return math.Abs(s.guesses[j].surprise) > s.model.Threshold/2 })
			s.verdicts[i] = s.blame(score, j, s.guesses[j].expected)
		}
	}
	return s.verdicts
}

// Reason says in words why a row of b is odd.
func (s *Scorer) Reason(b *batch.Batch, row int, v Verdict) string {
	value, expected := shownValue(b.Columns[v.Column], row), "about "+v.ExpectedText()
	switch v.Expected.(type) {
	case string:
		value, expected = strconv.Quote(value), strconv.Quote(v.ExpectedText())
	case nil:
		value, expected = strconv.Quote(value), "a rarer value"
	}
	return fmt.Sprintf("%s is %s, where the other columns suggest %s (score %.1f)", s.schema[v.Column].Name, value, expected, v.Score)
}

func shownValue(v *batch.Vector, row int) string {
	text := textOf(v, row)
	if shown := fmt.Sprintf("%.*s", longestCategory, text); len(shown) < len(text) {
		return shown + "…"
	}
	return strings.Clone(text)
}

func (s *Scorer) encode(b *batch.Batch) {
	s.verdicts = batch.Resized(s.verdicts, b.Rows)
	for j, at := range s.places {
		c, v := &s.model.Columns[j], b.Columns[at]
		if c.numeric() {
			s.values[j] = v.Numbers(s.values[j], math.Inf(1))
			for i, x := range s.values[j] {
				s.values[j][i] = c.scale(x)
			}
			continue
		}
		s.values[j] = batch.Resized(s.values[j], b.Rows)
		for i := range s.values[j] {
			if absent(v, i) {
				s.values[j][i] = math.NaN()
			} else if x, known := s.categories[j][textOf(v, i)]; known {
				s.values[j][i] = x
			} else {
				s.values[j][i] = float64(len(c.Categories))
			}
		}
	}
}

// guess takes one of the encoded rows through the network.
func (s *Scorer) guess(row int) {
	for j, values := range s.values {
		s.row[j] = values[row]
	}
	s.pass.guess(s.guesses, s.row)
}

// worst returns the size of the largest surprise, and its column.
func worst(guesses []guess) (score float64, column int) {
	for j, g := range guesses {
		if size := math.Abs(g.surprise); size > score {
			score, column = size, j
		}
	}
	return score, column
}

// suspect picks the column to blame among some candidates. One wrong value also spoils the predictions that lean on it, so
// the largest surprise may be a victim's. The culprit is the one without which the rest look most ordinary.
func (s *Scorer) suspect(largest int, candidate func(j int) bool) int {
	culprit, least := largest, math.Inf(1)
	for j, g := range s.guesses {
		if !candidate(j) {
			continue
		}
		x := s.row[j]
		s.row[j] = math.NaN()
		s.pass.guess(s.others, s.row)
		s.row[j] = x
		left := -math.Log1p(math.Abs(g.surprise)) // which settles a tie
		for _, other := range s.others {
			if z := other.surprise; !math.IsNaN(z) {
				left += z * z
			}
		}
		if left < least {
			culprit, least = j, left
		}
	}
	return culprit
}

func (s *Scorer) blame(score float64, j int, expected float64) Verdict {
	v, c := Verdict{Score: score, Odd: true, Column: s.places[j]}, &s.model.Columns[j]
	if c.numeric() {
		v.Expected = c.round(c.unscale(expected))
	} else if int(expected) < len(c.Categories) {
		v.Expected = c.Categories[int(expected)]
	}
	return v
}
