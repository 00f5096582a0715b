package draw

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/weir/weir/internal/prose"
	"github.com/weir/weir/internal/quality"
	"github.com/weir/weir/internal/unit"
)

// Quality shows a report: its verdict, each anomaly, and its listings.
func Quality(r *quality.Report) string {
	var out strings.Builder
	fmt.Fprintf(&out, "%s: %s.\n", prose.Printable(QualitySubject(r.Inputs)), QualityVerdict(r))
	for column, a := range r.Anomalies.Each {
		if column == "" {
			column = "The data as a whole"
		}
		fmt.Fprintf(&out, "\n%s%s\n", prose.Printable(column), unless(a.Severity == quality.Error, " (a warning)"))
		for _, reason := range a.Reasons {
			fmt.Fprintf(&out, "  %s [%s]\n    %s\n", prose.Printable(reason.ShortDescription), reason.Type, prose.Printable(reason.Description))
		}
	}
	for _, l := range QualityListings(r) {
		fmt.Fprintf(&out, "\n%s\n%s", prose.Printable(l.Title), grid(printables(l.Header), l.Rows))
	}
	return out.String()
}

func printables(texts []string) []string {
	texts = slices.Clone(texts)
	for i, text := range texts {
		texts[i] = prose.Printable(text)
	}
	return texts
}

// QualitySubject says what was judged, and against what.
func QualitySubject(inputs []quality.Input) string {
	var parts []string
	for _, in := range slices.Backward(inputs) {
		parts = append(parts, fmt.Sprintf("%s (%s)", in.Name, unit.Plural(in.Rows, "row")))
	}
	return strings.Join(parts, " against ")
}

// QualityVerdict counts a report's anomalies in words.
func QualityVerdict(r *quality.Report) string {
	warnings := -r.Errors
	for range r.Anomalies.Each {
		warnings++
	}
	verdict := fmt.Sprint(r.Errors, " anomalies")
	if r.Errors < 2 {
		verdict = [...]string{"no anomalies", "1 anomaly"}[r.Errors]
	}
	return verdict + unless(warnings == 0, ", "+unit.Plural(int64(warnings), "warning"))
}

// QualityListings returns a report's own, after a table of any distances.
func QualityListings(r *quality.Report) []quality.Listing {
	distances := quality.Listing{Title: "Distances", Header: []string{"Column", ">L-infinity", ">Limit", ">Jensen-Shannon", ">Limit", "Verdict"}}
	for _, d := range r.Anomalies.DriftSkew {
		row := []string{strings.Join(d.Path.Steps, "."), "", "", "", "", ""}
		for _, m := range slices.Concat(d.Drift, d.Skew) {
			at := 1
			if m.Type == quality.JensenShannon {
				at = 3
			}
			if row[at], row[at+1] = fmt.Sprintf("%.4f", m.Value), fmt.Sprint(m.Threshold); m.Value > m.Threshold {
				row[5] = "too far"
			}
		}
		distances.Rows = append(distances.Rows, row)
	}
	return slices.DeleteFunc(append([]quality.Listing{distances}, r.Listings...), func(l quality.Listing) bool { return len(l.Rows) == 0 })
}

// QualityReports lists those that the store has.
func QualityReports(all []quality.Summary) string {
	if len(all) == 0 {
		return "The store has no reports. weir quality check and drift keep theirs there.\n"
	}
	var rows [][]string
	for _, s := range all {
		rows = append(rows, []string{strconv.FormatInt(s.ID, 10), s.At.Format(time.RFC3339), s.Kind, strconv.Itoa(s.Errors), QualitySubject(s.Inputs)})
	}
	return grid([]string{">Report", "Made", "By", ">Anomalies", "Of"}, rows)
}

type reportsJSON struct {
	Version int               `json:"version"`
	Reports []quality.Summary `json:"reports"`
}

// QualityReportsJSON is the same for programs.
func QualityReportsJSON(all []quality.Summary) ([]byte, error) {
	return indented(reportsJSON{1, all})
}
