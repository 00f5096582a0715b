package page

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/weir/weir/internal/draw"
	"github.com/weir/weir/internal/quality"
	"github.com/weir/weir/internal/unit"
)

// ReportStart is how every [Report] begins.
const ReportStart = "<!doctype html>\n<!-- A report by Weir. -->\n"

// markup is a page on its way. Its format strings are ours, and every string put into one is a text.
type markup struct{ bytes.Buffer }

func (m *markup) add(format string, args ...any) {
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = escape(text)
		}
	}
	fmt.Fprintf(m, format, args...)
}

// Report returns a report on data as a page that needs no other file and no script, and that page's Content-Security-Policy.
func Report(r *quality.Report) (text []byte, policy string) {
	m, subject := &markup{}, draw.QualitySubject(r.Inputs)
	text, policy = head(ReportStart, subject, "report.css", nil)
	m.Write(text)
	m.add(`<main>
<header><h1>Data quality <span class="chip %s">%s</span></h1><p>%s</p><p class="note">weir quality %s`,
		map[bool]string{true: "good", false: "bad"}[r.Errors == 0], draw.QualityVerdict(r), subject, r.Kind)
	if r.ID > 0 {
		m.add(` · report %d · %s`, r.ID, r.At.Format(time.RFC3339))
	}
	m.add("</p></header>\n")
	for _, note := range r.Notes {
		m.add("<p class=\"why\">%s</p>\n", note)
	}
	m.anomalies(r)
	m.columns(r)
	for _, l := range draw.QualityListings(r) {
		m.listing(l)
	}
	m.add("</main>\n</html>\n")
	return m.Bytes(), policy
}

func tone(a *quality.Anomaly) string {
	if a.Severity == quality.Error {
		return "bad"
	}
	return "warn"
}

func (m *markup) anomalies(r *quality.Report) {
	if r.Anomalies.Dataset == nil && len(r.Anomalies.ByColumn) == 0 {
		return
	}
	m.add("<section><h3>Anomalies</h3><div class=\"sheet\"><table><thead><tr><th>Column<th>Fault<th>Detail<tbody>\n")
	for column, a := range r.Anomalies.Each {
		for _, reason := range a.Reasons {
			m.add("<tr><td class=\"name\"><bdi>%s</bdi><td><span class=\"chip %s\">%s</span><small>%s</small><td>%s\n",
				cmp.Or(column, "The data as a whole"), tone(a), reason.ShortDescription, reason.Type, reason.Description)
		}
	}
	m.add("</table></div></section>\n")
}

func (m *markup) listing(l quality.Listing) {
	class := func(i int) string {
		if i < len(l.Header) && strings.HasPrefix(l.Header[i], ">") {
			return "right"
		}
		return "left"
	}
	m.add("<section><h3>%s</h3><div class=\"sheet\"><table><thead><tr>", l.Title)
	for i, heading := range l.Header {
		m.add(`<th class="%s">%s`, class(i), strings.TrimPrefix(heading, ">"))
	}
	m.add("<tbody>")
	for _, row := range l.Rows {
		m.add("\n<tr>")
		for i, cell := range row {
			m.add(`<td class="%s">%s`, class(i), cell)
		}
	}
	m.add("\n</table></div></section>\n")
}

// columns draws those with an anomaly first.
func (m *markup) columns(r *quality.Report) {
	if len(r.Columns) == 0 {
		return
	}
	m.add(`<section><h3>Distributions</h3><p class="legend">`)
	for i, in := range r.Inputs {
		m.add(`<span class="key side%d"></span><bdi>%s</bdi> `, len(r.Inputs)-i, in.Name)
	}
	m.add("<span class=\"note\">Each bar is a share of the values. Numbers are cut at their deciles.</span></p><div class=\"columns\">\n")
	for _, faulty := range []bool{true, false} {
		for _, c := range r.Columns {
			if a := r.Anomalies.ByColumn[c.Name]; (a != nil) == faulty {
				m.column(c, a)
			}
		}
	}
	m.add("</div></section>\n")
}

func (m *markup) column(c quality.Column, a *quality.Anomaly) {
	m.add(`<article class="sheet"><h2><bdi>%s</bdi>`, c.Name)
	if a != nil {
		m.add(` <span class="chip %s">%s</span>`, tone(a), a.ShortDescription)
	}
	m.add("</h2>")
	tallest := 0.0
	for i, s := range c.Sides {
		m.add(`<p class="note"><span class="key side%d"></span>`, len(c.Sides)-i)
		if s.Type == "" {
			m.add("no values</p>")
			continue
		}
		m.add("%s · %s present · %s distinct", string(s.Type), quality.Percent(s.Present), unit.Count(s.Distinct))
		if len(s.Range) == 3 {
			m.add(" · %s to %s, median %s", quality.Numeral(s.Range[0]), quality.Numeral(s.Range[2]), quality.Numeral(s.Range[1]))
		}
		m.add("</p>")
		tallest = max(tallest, slices.Max(append([]float64{0}, s.Shares...)))
	}
	m.add(`<table class="bars">`)
	for bin, label := range c.Bins {
		m.add("\n<tr><th title=\"%s\"><bdi>%s</bdi>", label, label)
		for i, s := range c.Sides {
			share := 0.0
			if bin < len(s.Shares) {
				share = s.Shares[bin]
			}
			width := 0.0
			if share > 0 {
				width = max(1, 100*share/tallest)
			}
			m.add(`<td class="right">%s<td><svg aria-hidden="true"><rect class="side%d" width="%.1f%%" height="100%%" rx="2"/></svg>`, quality.Percent(share), len(c.Sides)-i, width)
		}
	}
	m.add("\n</table></article>\n")
}
