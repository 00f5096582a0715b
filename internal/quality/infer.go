package quality

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
)

// The environments of a schema that was inferred with labels.
const (
	Training = "TRAINING"
	Serving  = "SERVING"
)

const (
	// largestDomain is how many distinct values text may have and be limited to them. It is TFDV's default.
	largestDomain = 100
	// enoughValues is how many it takes to judge by a pattern among them.
	enoughValues = 20
)

// Infer returns a schema that the data keeps, with room for more of its kind. Labels are columns that serving data lacks.
// The schema's warnings tell of the stray values and broken rows that it does not allow for.
func Infer(ctx context.Context, in Opener, labels []string) (*Schema, error) {
	s, err := measure(ctx, in, nil)
	if err != nil {
		return nil, err
	}
	schema := &Schema{}
	if s.Rows == 0 {
		return nil, diag.Errorf(diag.Pos{File: s.Name}, "%s", strings.TrimSuffix("there are no rows to infer a schema from; "+s.brokenRows(), "; "))
	} else if s.unreadable.count > 0 {
		schema.Warnings = append(schema.Warnings, s.brokenRows())
	}
	for _, c := range s.columns {
		f := c.infer(s.Rows)
		if f.StringDomain != nil {
			schema.StringDomains, f.Domain, f.StringDomain = append(schema.StringDomains, *f.StringDomain), f.Name, nil
		}
		if strays := c.strays(&f); strays.count > 0 {
			schema.Warnings = append(schema.Warnings, fmt.Sprintf("column %q: %s", c.name, strays.sentence(c.values, "value", "not "+f.holds())))
		}
		schema.Features = append(schema.Features, f)
	}
	for _, label := range labels {
		c := s.byName[label]
		if c == nil {
			return nil, diag.Errorf(diag.Pos{File: s.Name}, "no column %q to take for the label%s", label, diag.Suggest(label, slices.Sorted(maps.Keys(s.byName))))
		}
		schema.DefaultEnvironments, schema.Features[c.position].NotInEnvironments = []string{Training, Serving}, []string{Serving}
	}
	return schema, schema.warnIfTooLarge()
}

// warnIfTooLarge tells of a schema that is past the limits on a file, which takes thousands of columns or of long values.
func (s *Schema) warnIfTooLarge() error {
	text, err := s.JSON()
	if len(text) > document.MaxBytes {
		s.Warnings = append(s.Warnings, fmt.Sprintf("the schema is larger than the limit of %d MiB, so Weir cannot read it back; remove some features or domains", document.MaxBytes>>20))
	}
	return err
}

// holds says what a value of the feature is.
func (f *Feature) holds() string {
	switch {
	case f.Type == Bytes && f.TimeDomain != nil:
		return "a date or a time"
	case f.Type == Bytes && f.BoolDomain != nil:
		return "true or false"
	}
	return map[Type]string{Int: "an integer", Float: "a number", Struct: "an object", Bytes: "text"}[f.Type]
}

// strays counts the values that do not fit the column's own feature, and gives one of the commonest kind.
func (c *column) strays(f *Feature) (all tally) {
	typeOnly, most := newRule(&Feature{Type: f.Type, BoolDomain: f.BoolDomain, TimeDomain: f.TimeDomain}), int64(0)
	for kind, t := range c.tallies[:sound] {
		if t.count > 0 && typeOnly.judge(t.text, trait(kind), 0, 0) != sound {
			if all.count += t.count; t.count > most {
				most, all.text, all.where = t.count, t.text, t.where
			}
		}
	}
	return all
}

func (c *column) infer(rows int64) Feature {
	f := c.own()
	if c.present() == 0 {
		f.Type = cmp.Or(f.Type, Bytes) // TFDV wants every feature to have one
		return f
	}
	f.Presence = &Presence{MinCount: 1, MinFraction: leastPresence(c.present(), rows)}
	if !c.listed {
		f.ValueCount = &Bounds{new(int64(1)), new(int64(1))}
	}
	switch {
	case f.BoolDomain != nil:
		for _, v := range c.seen {
			if word := strings.TrimSpace(v.text); strings.EqualFold(word, "true") {
				f.BoolDomain.True = cmp.Or(f.BoolDomain.True, word)
			} else if v.kind == boolean {
				f.BoolDomain.False = cmp.Or(f.BoolDomain.False, word)
			}
		}
	case f.spelled() && c.exact != nil && len(c.exact) > 0 && len(c.exact) <= largestDomain && !c.clipped && !c.identifies():
		f.StringDomain = &StringDomain{Name: c.name, Values: slices.Sorted(maps.Keys(c.exact))}
	case f.Type == Int && c.least <= c.greatest:
		least, most := c.limits(true)
		f.IntDomain = &IntDomain{Bounds: Bounds{wholeBound(least, math.Floor), wholeBound(most, math.Ceil)}}
	case f.Type == Float && c.least <= c.greatest:
		least, most := c.limits(false)
		f.FloatDomain = &FloatDomain{DisallowNaN: c.tallies[notNumber].count == 0, DisallowInf: c.tallies[infinite].count == 0}
		if f.FloatDomain.DisallowInf {
			f.FloatDomain.Min, f.FloatDomain.Max = floatBound(least), floatBound(most)
		}
	}
	return f
}

// leastPresence requires a value in every row if every row had one. Otherwise it lets the share fall by a tenth of the rows,
// and by three standard errors more.
func leastPresence(present, rows int64) float64 {
	if present == rows {
		return 1
	}
	p := share(present, rows)
	return max(0, math.Floor(100*(p-0.1-3*math.Sqrt(p*(1-p)/float64(rows))))/100)
}

// identifies reports whether nearly every value differs, as names and keys do.
func (c *column) identifies() bool {
	return c.values >= enoughValues && float64(c.distinct()) > 0.9*float64(c.values-c.tallies[blank].count)
}

// limits returns the range to allow, either end of which may be infinite. It is wide, since the next file's extremes
// are as likely as not to pass this one's: it is there to catch a wrong unit, a sentinel or a wrong sign.
func (c *column) limits(integers bool) (least, most float64) {
	all, span := c.points(), c.greatest-c.least
	median, bulk := all.quantile(0.5), all.quantile(0.95)-all.quantile(0.05)
	scale := integers && c.exact != nil && len(all) > 2 && len(all) <= largestDomain && c.fell
	// room is how far beyond an extreme to go.
	room := func(extreme point) float64 {
		switch {
		case span == 0:
			return math.Inf(1)
		case scale && extreme.weight >= enoughValues: // the end of a scale, such as hour 23
			return 0
		case all.weight() < enoughValues || math.Abs(extreme.x-median) > 2*bulk: // a long tail, whose next record may be far off
			return max(9*span, math.Abs(extreme.x)/10)
		}
		return max(span, math.Abs(extreme.x)/10)
	}
	below, above := room(point{c.least, all[0].weight}), room(point{c.greatest, all[len(all)-1].weight})
	least, most = -roundUp(below-c.least, below/2), roundUp(c.greatest+above, above/2)
	if c.least >= 0 {
		least = max(least, 0)
	}
	if counts := !c.fell || integers && c.identifies(); counts { // a key, a counter or a clock, which will go on rising
		most = math.Inf(1)
	}
	return least, most
}

// wholeBound leaves out one that 64 bits could not hold, or a float could not tell exactly.
func wholeBound(x float64, round func(float64) float64) *int64 {
	if !(math.Abs(x) < 1<<53) {
		return nil
	}
	return new(int64(round(x)))
}

// floatBound leaves out one that TFDV's 32 bits could not hold.
func floatBound(x float64) *float64 {
	if !(math.Abs(x) < math.MaxFloat32) {
		return nil
	} else if x == 0 {
		x = 0 // and not -0
	}
	return &x
}
