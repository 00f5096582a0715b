package quality

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/format/cell"
)

// An Inspector holds single rows to a schema, by the rules of [Check]. What only many rows can
// break, such as a share of missing values below 1, it passes over. It belongs to one goroutine.
type Inspector struct{ columns []inspected }

type inspected struct {
	position int
	rule     rule
	classifier
	text []byte
}

// Inspect returns an inspector of rows with some columns, which must include those that the environment expects.
func (s *Schema) Inspect(environment string, columns batch.Schema) (*Inspector, error) {
	features, err := s.In(environment)
	if err != nil {
		return nil, err
	}
	var errs diag.List
	in := &Inspector{}
	for _, f := range features {
		c := slices.IndexFunc(columns, func(c batch.Column) bool { return featureName(c.Name) == f.Name })
		if c < 0 {
			if f.Expected() {
				errs.Addf(diag.Pos{}, "the schema expects a column %q, which the input lacks%s", f.Name, diag.Suggest(f.Name, columns.Names()))
			}
			continue
		}
		if f.Distribution != nil && f.Distribution.MinDomainMass < 1 {
			f.StringDomain = nil
		}
		t := columns[c].Type
		if t.Kind == batch.List {
			t = *t.Elem
		}
		column := inspected{position: c, rule: newRule(&f), classifier: newClassifier(cell.Parser{Mark: cell.Point, Declared: true}, t)}
		column.respell(t)
		in.columns = append(in.columns, column)
	}
	return in, errs.Err()
}

// respell also allows each value of a string domain as a column of type t would have it. A source that has read 1.10
// as a number, or TRUE as a boolean, no longer knows how it was written.
func (c *inspected) respell(t batch.Type) {
	if c.rule.StringDomain == nil || !t.Numeric() && !t.Temporal() && t.Kind != batch.Bool {
		return
	}
	v := batch.NewVector(t)
	for _, text := range c.rule.StringDomain.Values {
		if v.Reset(1); c.parser.Parse(v, 0, []byte(text)) != nil || v.IsNull(0) {
			continue
		} else if spelled := c.spell(v, 0); t.Kind != batch.Bool || strings.EqualFold(spelled, text) { // 1 is no true
			c.rule.allowed[spelled] = true
		}
	}
}

// Judge tells bad of each fault in each row.
func (in *Inspector) Judge(b *batch.Batch, bad func(row int, reason string)) {
	for i := range in.columns {
		c := &in.columns[i]
		for row := range b.Rows {
			if fault := c.cellFault(b.Columns[c.position], row); fault != "" {
				bad(row, c.rule.Name+" "+fault)
			}
		}
	}
}

// cellFault returns the end of a sentence about what a row has in the column, or nothing if that is sound.
func (c *inspected) cellFault(v *batch.Vector, row int) string {
	switch missing := v.IsNull(row) || v.Type.Kind == batch.Null; {
	case missing && c.rule.Required():
		return "is missing"
	case missing:
		return ""
	case v.Type.Kind != batch.List:
		return c.valueFault(v, row)
	case c.rule.ValueCount != nil && !c.rule.ValueCount.Holds(int64(v.ListLen(row))):
		return fmt.Sprintf("has a list of %d, which is outside its valueCount", v.ListLen(row))
	}
	for i, items := 0, v.Lists[row]; i < v.ListLen(row); i++ {
		if items.IsNull(i) {
			continue
		} else if fault := c.valueFault(items, i); fault != "" {
			return fault
		}
	}
	return ""
}

func (c *inspected) spell(v *batch.Vector, row int) string {
	if v.Type.Kind == batch.String {
		return v.Strings[row]
	}
	c.text = v.AppendText(c.text[:0], row)
	return string(c.text)
}

// sort is [classifier.classify], which a number or a word is spared where its feature has no use for that.
func (c *inspected) sort(v *batch.Vector, row int) (text string, kind trait, x float64, n int64) {
	switch numeric := c.rule.Type == Int || c.rule.Type == Float; {
	case numeric && v.Type.Kind == batch.Int:
		return "", integer, float64(v.Ints[row]), v.Ints[row]
	case c.rule.Type == Float && v.Type.Kind == batch.Float && math.Abs(v.Floats[row]) <= math.MaxFloat64:
		return "", fraction, v.Floats[row], 0
	case c.rule.spelled() && v.Type.Kind == batch.String:
		return v.Strings[row], words, 0, 0
	}
	text = c.spell(v, row)
	kind, x, n = c.classify(text)
	return text, kind, x, n
}

func (c *inspected) valueFault(v *batch.Vector, row int) string {
	text, kind, x, n := c.sort(v, row)
	var fault string
	switch floats := c.rule.FloatDomain; c.rule.judge(text, kind, x, n) {
	case misfit:
		fault = "of the wrong type: the schema has " + c.rule.holds()
	case unexpected:
		fault = "not in its domain"
	case tooLow:
		fault = "below its range"
	case tooHigh:
		fault = "above its range"
	default:
		if kind == blank && !c.rule.spelled() && c.rule.Required() {
			return "is missing"
		} else if floats == nil || (kind != notNumber || !floats.DisallowNaN) && (kind != infinite || !floats.DisallowInf) {
			return ""
		}
		fault = "not finite"
	}
	if text = c.spell(v, row); v.Type.Kind == batch.String {
		text = quoted(text)
	}
	return "has " + text + ", which is " + fault
}
