package quality

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/unit"
)

// Check reads a source, and reports where it departs from a schema in an environment.
func Check(ctx context.Context, in Opener, schema *Schema, environment string) (*Report, error) {
	features, err := schema.In(environment)
	if err != nil {
		return nil, err
	}
	s, err := measure(ctx, in, features)
	if err != nil {
		return nil, err
	}
	r := NewReport("check", s.Input)
	r.Notes = slices.Clone(schema.Warnings)
	if slices.ContainsFunc(features, func(f Feature) bool { return f.Skew != nil || f.Drift != nil }) {
		r.Notes = append(r.Notes, "the schema's comparators need two inputs, so a check passes them over; weir quality drift enforces them")
	}
	r.checkRows(s, cmp.Or(schema.Dataset, &DatasetConstraints{}))
	var absent []string
	for _, f := range features {
		if s.byName[f.Name] != nil {
			continue
		} else if absent = append(absent, f.Name); !f.Expected() {
			continue
		}
		hint := ""
		if environment == "" && len(f.NotInEnvironments) > 0 {
			hint = fmt.Sprintf(" It is not expected in the environment %s.", f.NotInEnvironments[0])
		}
		r.Add(f.Name, Error, Reason{"SCHEMA_MISSING_COLUMN", "Column dropped", "The column is missing altogether." + hint})
	}
	listed := schema.byName()
	for _, c := range s.columns {
		switch f := listed[c.name]; {
		case f == nil:
			hint := ""
			if near, ok := diag.Closest(c.name, absent[:min(len(absent), 100)]); ok {
				hint = fmt.Sprintf(" It may be %s under another name.", quoted(near))
			}
			r.Add(c.name, Error, Reason{"SCHEMA_NEW_COLUMN", "New column", "The column is in the data, and not in the schema." + hint})
		case f.Deprecated:
		case c.rule.Feature == nil && c.present() > 0:
			r.Add(c.name, Error, Reason{"SCHEMA_NEW_COLUMN", "Column missing in environment", fmt.Sprintf("The column is in the data, and the schema leaves it out of the environment %s.", environment)})
		case c.rule.Feature != nil && s.Rows > 0:
			r.checkColumn(c, s.Rows)
		}
		r.Columns = append(r.Columns, describe(bin(c), []*statistics{s}, c))
	}
	return r, nil
}

func (s *Schema) byName() map[string]*Feature {
	all := map[string]*Feature{}
	for i := range s.Features {
		all[s.Features[i].Name] = &s.Features[i]
	}
	return all
}

func (r *Report) checkRows(s *statistics, limits *DatasetConstraints) {
	if s.unreadable.count > 0 {
		r.Add("", Error, Reason{Custom, "Unreadable rows", s.brokenRows()})
	}
	least := cmp.Or(limits.MinRows, new(int64(1)))
	switch has := fmt.Sprintf("%s has %s", s.Name, unit.Plural(s.Rows, "row")); outside(s.Rows, least, limits.MaxRows) {
	case tooLow:
		r.Add("", Error, Reason{"DATASET_LOW_NUM_EXAMPLES", "Too few rows", fmt.Sprintf("%s, and needs at least %s.", has, unit.Count(*least))})
	case tooHigh:
		r.Add("", Error, Reason{"DATASET_HIGH_NUM_EXAMPLES", "Too many rows", fmt.Sprintf("%s, and may have %s.", has, unit.Count(*limits.MaxRows))})
	}
}

// A finding is a way to fault one column.
type finding struct {
	*column
	report *Report
}

func (f finding) fault(code, short, format string, args ...any) {
	f.report.Add(f.name, Error, Reason{code, short, fmt.Sprintf(format, args...)})
}

// faultValues reports the values that have a trait, if there are any.
func (f finding) faultValues(t trait, code, short, what string) {
	if f.tallies[t].count > 0 {
		f.fault(code, short, "%s", f.tallies[t].sentence(f.values, "value", what))
	}
}

func (r *Report) checkColumn(c *column, rows int64) {
	f := finding{c, r}
	f.checkPresence(rows)
	f.checkType()
	f.checkDomain()
	f.checkCounts()
}

func (f finding) checkPresence(rows int64) {
	want, present := cmp.Or(f.rule.Presence, &Presence{}), f.present()
	if share(present, rows) < want.MinFraction {
		f.fault("FEATURE_TYPE_LOW_FRACTION_PRESENT", "Column dropped", "The value is missing in %s of %s, so %s have one; the schema asks for %s.",
			unit.Count(rows-present), unit.Plural(rows, "row"), Percent(share(present, rows)), Percent(want.MinFraction))
	}
	if present < want.MinCount {
		f.fault("FEATURE_TYPE_LOW_NUMBER_PRESENT", "Column dropped", "There is a value in %s; the schema asks for %s.", unit.Plural(present, "row"), unit.Count(want.MinCount))
	}
}

func (f finding) checkType() {
	const code = "UNEXPECTED_DATA_TYPE"
	want, got := f.rule.Type, f.own().Type
	if first := f.tallies[misfit]; got == want || got == "" || want == Float && got == Int {
		switch kind, _, _ := f.classify(first.text); {
		case kind == object:
			got = Struct
		case kind.numeric():
			got = Float
		default:
			got = Bytes
		}
	}
	short := fmt.Sprintf("Expected data of type: %s but got %s", want, got)
	if want == Bytes && f.rule.TimeDomain != nil {
		short = "Expected times"
	}
	f.faultValues(misfit, code, short, "not "+f.rule.holds())

	// Any number is text too, so a column of them is at fault only if its domain has none of them. Optional text with no domain
	// is what a column with no values is inferred as, and may turn out to be anything.
	if got = f.own().Type; f.rule.spelled() && (got == Int || got == Float) && f.values > 0 {
		reason := Reason{code, fmt.Sprintf("Expected data of type: %s but got %s", want, got), "The column holds numbers, where the schema has text."}
		if f.rule.StringDomain == nil && f.rule.Expected() {
			f.report.Add(f.name, Warning, reason)
		} else if f.tallies[unexpected].count == f.values {
			f.report.Add(f.name, Error, reason)
		}
	}
}

func (f finding) checkDomain() {
	const outOfRange = "Out-of-range values"
	ends := func(low, high, least, most string) {
		f.faultValues(tooLow, low, outOfRange, "below "+least)
		f.faultValues(tooHigh, high, outOfRange, "above "+most)
	}
	switch r := f.rule; {
	case r.StringDomain != nil:
		least := cmp.Or(r.Distribution, &Distribution{1}).MinDomainMass
		if outsiders := f.tallies[unexpected].count; outsiders > 0 && share(f.values-outsiders, f.values) < least {
			f.fault("ENUM_TYPE_UNEXPECTED_STRING_VALUES", "Unexpected string values", "%s", f.strangersInWords())
		}
	case r.BoolDomain != nil:
		yes, no := r.BoolDomain.Words()
		if r.Type == Bytes {
			f.faultValues(unexpected, "BOOL_TYPE_UNEXPECTED_STRING", "Non-boolean values", fmt.Sprintf("neither %s nor %s", quoted(yes), quoted(no)))
		} else {
			f.faultValues(unexpected, "BOOL_TYPE_UNEXPECTED_FLOAT", "Non-boolean values", "neither 0 nor 1")
		}
		ends("BOOL_TYPE_SMALL_INT", "BOOL_TYPE_BIG_INT", "0", "1")
	case r.IntDomain != nil:
		ends("INT_TYPE_SMALL_INT", "INT_TYPE_BIG_INT", fmt.Sprint(*cmp.Or(r.IntDomain.Min, new(int64))), fmt.Sprint(*cmp.Or(r.IntDomain.Max, new(int64))))
	case r.FloatDomain != nil:
		ends("FLOAT_TYPE_SMALL_FLOAT", "FLOAT_TYPE_BIG_FLOAT", exactly(*cmp.Or(r.FloatDomain.Min, new(float64))), exactly(*cmp.Or(r.FloatDomain.Max, new(float64))))
		if r.FloatDomain.DisallowNaN {
			f.faultValues(notNumber, "FLOAT_TYPE_HAS_NAN", "Invalid values", "NaN")
		}
		if r.FloatDomain.DisallowInf {
			f.faultValues(infinite, "FLOAT_TYPE_HAS_INF", "Invalid values", "infinite")
		}
	}
}

func (f finding) strangersInWords() string {
	var named []string
	for _, text := range slices.SortedFunc(maps.Keys(f.strangers), func(a, b string) int {
		return cmp.Or(cmp.Compare(f.strangers[b], f.strangers[a]), cmp.Compare(a, b))
	}) {
		named = append(named, fmt.Sprintf("%s (%s)", quoted(text), unit.Count(f.strangers[text])))
	}
	if f.moreStrangers {
		named = append(named, "and more")
	}
	first := f.tallies[unexpected]
	return fmt.Sprintf("The schema's domain lacks %s of %s: %s. The first is at %s.", unit.Count(first.count), unit.Plural(f.values, "value"), strings.Join(named, ", "), first.where)
}

func (f finding) checkCounts() {
	if f.few.count > 0 {
		f.fault("FEATURE_TYPE_LOW_NUMBER_VALUES", "Missing values", "%s", f.few.sentence(f.cells, "list", "shorter than "+unit.Count(*f.rule.ValueCount.Min)))
	}
	if f.many.count > 0 {
		f.fault("FEATURE_TYPE_HIGH_NUMBER_VALUES", "Superfluous values", "%s", f.many.sentence(f.cells, "list", "longer than "+unit.Count(*f.rule.ValueCount.Max)))
	}
	if f.rule.Unique == nil {
		return
	}
	n, about, slack := f.distinct(), "", int64(0)
	if f.exact == nil { // an estimate fails only by more than it could be out
		about, slack = "about ", int64(2*distinctError*float64(n))
	}
	has := "The column has " + about + unit.Plural(n, "distinct value")
	if outside(n+slack, f.rule.Unique.Min, nil) == tooLow {
		f.fault("FEATURE_TYPE_LOW_UNIQUE", "Low number of unique values", "%s, and needs at least %s.", has, unit.Count(*f.rule.Unique.Min))
	} else if outside(n-slack, nil, f.rule.Unique.Max) == tooHigh {
		f.fault("FEATURE_TYPE_HIGH_UNIQUE", "High number of unique values", "%s, and may have %s.", has, unit.Count(*f.rule.Unique.Max))
	}
}
