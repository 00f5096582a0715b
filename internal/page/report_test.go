package page

import (
	"strings"
	"testing"

	"github.com/weir/weir/internal/draw"
	"github.com/weir/weir/internal/quality"
)

func TestUsersTextInAReportStaysText(t *testing.T) {
	report := func(text string) *quality.Report {
		r := quality.NewReport(text, quality.Input{Name: text}, quality.Input{Name: text})
		r.Add(text, quality.Error, quality.Reason{Type: quality.Custom, ShortDescription: text, Description: text})
		r.Notes, r.Listings = []string{text}, []quality.Listing{{Title: text, Header: []string{text}, Rows: [][]string{{text}}}}
		r.Anomalies.DriftSkew = []quality.DriftSkew{{Path: quality.Path{Steps: []string{text}}}}
		r.Columns = []quality.Column{{Name: text, Bins: []string{text}, Sides: []quality.Side{{Type: quality.Bytes, Shares: []float64{1}}, {}}}}
		return r
	}
	const hostile = "\"'</title></style><script>alert(1)</script>%s\x1b[2J"
	plain, _ := Report(report("plain"))
	page, _ := Report(report(hostile))
	for _, mark := range []string{"<", ">", `"`, "'", "\x1b", "%!"} {
		if got, want := strings.Count(string(page), mark), strings.Count(string(plain), mark); got != want {
			t.Errorf("the page has %d of %q, and %d with plain text", got, mark, want)
		}
	}
	if text := draw.Quality(report(hostile)); strings.Contains(text, "\x1b") || !strings.Contains(text, `\x1b[2J`) {
		t.Errorf("%q", text)
	}
}
