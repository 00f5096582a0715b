package events

import (
	"slices"
	"strings"
	"unicode"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/process"
)

// The usual names of columns, the likeliest first, in lower case and with only their letters.
const (
	caseNames       = "caseconceptname caseid case casename casekey traceid trace processinstanceid instanceid"
	activityNames   = "conceptname activity activityname eventname task taskname event action eventtype step"
	timeNames       = "timetimestamp timestamp completetimestamp completetime endtimestamp endtime enddate eventtime datetime time date starttimestamp starttime startdate ts"
	transitionNames = "lifecycletransition lifecycle"
)

// Columns are the positions of those that make an event. The last two are -1 if there are none.
type Columns struct{ Case, Activity, Time, Transition int }

// Find picks the columns that a reading names, or else those with the usual names.
func Find(schema batch.Schema, how process.Reading) (Columns, error) {
	var mistakes diag.List
	find := func(role, given, usual string, needed bool) int {
		at := schema.Find(given)
		if given == "" {
			at = byUsualName(schema, usual, how)
		}
		if at < 0 && given != "" {
			mistakes.Addf(diag.Pos{}, "no column %q for the %s%s", given, role, diag.Suggest(given, schema.Names()))
		} else if at < 0 && needed {
			mistakes.Addf(diag.Pos{}, "no column is named like the %s of an event; set %s (--%s) to one of %.200s", role, role, role, strings.Join(schema.Names(), ", "))
		}
		return at
	}
	return Columns{
		Case: find("case", how.Case, caseNames, true), Activity: find("activity", how.Activity, activityNames, true),
		Time: find("time", how.Time, timeNames, false), Transition: find("lifecycle", "", transitionNames, false),
	}, mistakes.Err()
}

// byUsualName passes over the columns that the reading has other uses for.
func byUsualName(schema batch.Schema, usual string, how process.Reading) int {
	names := schema.Names()
	for i, name := range names {
		if names[i] = letters(name); slices.Contains([]string{how.Case, how.Activity, how.Time}, name) {
			names[i] = ""
		}
	}
	for name := range strings.FieldsSeq(usual) {
		if at := slices.Index(names, name); at >= 0 {
			return at
		}
	}
	return -1
}

func letters(name string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

// Types are those to read a file of text with, so that the cases 1.1 and 1.10 stay apart, and a bad time is an error at its line.
func (c Columns) Types(schema batch.Schema) (types batch.Schema) {
	for _, at := range []int{c.Case, c.Activity, c.Transition} {
		if at >= 0 {
			types = append(types, batch.Column{Name: schema[at].Name, Type: batch.String.Type()})
		}
	}
	if c.Time >= 0 && !isNumber(schema[c.Time].Type) {
		types = append(types, batch.Column{Name: schema[c.Time].Name, Type: batch.Time.Type()})
	}
	return types
}

func isNumber(t batch.Type) bool { return t.Kind == batch.Int || t.Kind == batch.Float }
