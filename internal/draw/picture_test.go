package draw_test

import (
	"encoding/xml"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/draw"
	"github.com/weir/weir/internal/process"
	"github.com/weir/weir/internal/process/discover"
	"github.com/weir/weir/internal/prose"
)

func discovered(t *testing.T, miner string, traces ...[]string) *discover.Result {
	t.Helper()
	r, err := discover.Run(t.Context(), process.Of(traces...), discover.Options{Miner: miner})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestActivitiesStayText(t *testing.T) {
	names := []string{`</text><b>"bold" & so`, "\x1b[31mred", `"]; n0 --> n1`, strings.Repeat("長い名前", 100)}
	for _, miner := range []string{"", discover.DFG, discover.Alpha, discover.Heuristics, discover.Inductive} {
		r := discovered(t, miner, names, append(names, names[3]))
		picture := draw.ProcessPicture(&r.Model)
		svg, err := picture.SVG()
		if err != nil {
			t.Fatal(err)
		}
		var parsed struct {
			Titles []string `xml:"g>g>title"`
		}
		if err := xml.Unmarshal(svg, &parsed); err != nil || strings.Contains(string(svg), "NaN") {
			t.Fatalf("%s: %v in %s", miner, err, svg)
		}
		for _, name := range names {
			if !slices.Contains(parsed.Titles, prose.Printable(name)) {
				t.Errorf("%s: %q is not among %q", miner, name, parsed.Titles)
			}
		}
		if chart := picture.Mermaid(); strings.Contains(chart, "<b>") || strings.Contains(chart, `"];`) || strings.Contains(chart+draw.Discovery(r), "\x1b") {
			t.Errorf("%s: a name has got out:\n%s%s", miner, chart, draw.Discovery(r))
		}
	}
}

func TestTooLargeAModelIsNotDrawn(t *testing.T) {
	var trace []string
	for i := range 2000 {
		trace = append(trace, fmt.Sprint(i))
	}
	if _, err := draw.ProcessPicture(&discovered(t, discover.DFG, trace).Model).SVG(); !diag.IsBadInput(err) {
		t.Error(err)
	}
}
