package acceptance

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weir/weir/internal/engine/checkpoint"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/rewrite"
)

const visitsPerSite = 60_000

// visits writes each site's file, in which no user comes twice, and begins a workflow that reads them.
func visits(t *testing.T, limits string) (dir, text string) {
	dir = t.TempDir()
	for s, site := range []string{"north", "south"} {
		r, lines := rand.New(rand.NewPCG(uint64(s), 8)), []string{"user,page,wait"}
		for i := range visitsPerSite {
			lines = append(lines, fmt.Sprintf("%d,%d,%.4f", (2*i+s)*7919, int(1/r.Float64()), r.Float64()))
		}
		must(t, os.WriteFile(filepath.Join(dir, site+".csv"), []byte(strings.Join(lines, "\n")), 0o600))
	}
	return dir, `network:
  sites:
    - {name: north, platforms: [{type: embedded, cores: 2}]}
    - {name: south, platforms: [{type: embedded, cores: 2}]}
    - {name: centre, platforms: [{type: embedded, cores: 2}]}
  links: [{between: [north, centre], latency: 1ms, bandwidth: 1Gbit/s}, {between: [south, centre], latency: 1ms, bandwidth: 1Gbit/s}]
goal: {minimize: network, limits: {` + limits + `}}
operators:
  - {name: in, type: source, sites: [north, south], from: "{site}.csv"}
  - {name: out, type: sink, input: last, to: "-", format: jsonl, site: centre}
`
}

// chosen returns the bounds that the best plan states, and its error.
func chosen(t *testing.T, dir, text string) (bounds string, err float64) {
	t.Helper()
	stdout, stderr, _ := weir(t, "", "plan", inFolder(t, dir, text), "--json", "--no-store")
	var p struct {
		Operators []struct {
			Name, Site, Implementation string
			Bound                      string `json:"error_bound"`
		}
		Objectives map[string]float64
	}
	if err := json.Unmarshal([]byte(stdout), &p); err != nil {
		t.Fatal(err, stderr)
	}
	for _, op := range p.Operators {
		if op.Bound != "" || strings.Contains(op.Implementation, "%") {
			bounds += fmt.Sprintf("%s at %s: %s\n", op.Implementation, op.Site, op.Bound)
		}
	}
	return bounds, p.Objectives["error"]
}

func TestSketchesAreBuiltAtEachSiteOnlyWhenTheGoalAllowsError(t *testing.T) {
	for _, c := range []struct {
		call, promise string
		exact, within float64
	}{
		{"count(DISTINCT user)", "within 2% with 99% confidence", 2 * visitsPerSite, 0.02 * 2 * visitsPerSite},
		{"quantile(wait, 0.9)", "off by at most 2% of the rows", 0.9, 0.025},
		{"median(wait)", "off by at most 2% of the rows", 0.5, 0.025},
	} {
		t.Run(c.call, func(t *testing.T) {
			last := `  - {name: last, type: aggregate, input: in, select: ["` + c.call + ` AS x", "count(*) AS n"]}`
			dir, text := visits(t, "")
			if bounds, err := chosen(t, dir, text+last); bounds != "" || err != 0 {
				t.Errorf("with no error allowed, the plan has %v: %s", err, bounds)
			}
			dir, text = visits(t, "error: 0.02, confidence: 0.99")
			bounds, err := chosen(t, dir, text+last)
			for _, want := range []string{"combine-2% at north", "combine-2% at south", "merge-2% at", c.promise} {
				if !strings.Contains(bounds, want) || err != 0.02 {
					t.Errorf("the plan has an error of %v, and should have %q in:\n%s", err, want, bounds)
				}
			}
			row := rowsOf(t, dir, text+last).Rows[0]
			if x, _ := row[0].(json.Number).Float64(); math.Abs(x-c.exact) > c.within || fmt.Sprint(row[1]) != fmt.Sprint(2*visitsPerSite) {
				t.Errorf("got %v, want %v and every row counted", row, c.exact)
			}
		})
	}
}

func TestASketchThatWouldNotPayIsLeftAlone(t *testing.T) {
	dir, text := visits(t, "error: 0.02")
	if bounds, _ := chosen(t, dir, text+`  - {name: last, type: aggregate, input: in, select: ["count(DISTINCT page > 3) AS x"]}`); bounds != "" {
		t.Errorf("two values are sent as a sketch: %s", bounds)
	}
}

// The count is within 2% in both workflows, and what is left of it after a subtraction is not.
func TestTheLimitHoldsAtTheSink(t *testing.T) {
	const counted = `  - {name: counted, type: aggregate, input: in, select: ["count(DISTINCT user) AS users", "count(*) AS n"]}
  - {name: last, type: map, input: counted, select: `
	dir, text := visits(t, "error: 0.02")
	if bounds, err := chosen(t, dir, text+counted+`["users / 1000.0 AS thousands"]}`); bounds == "" || !(err > 0 && err <= 0.02) {
		t.Errorf("scaling a count keeps its error, but the plan has %v: %s", err, bounds)
	}
	if bounds, _ := chosen(t, dir, text+counted+`["n - users + 1 AS returns"]}`); bounds != "" {
		t.Errorf("the difference of two near counts is left to %s", bounds)
	}
	if got := fmt.Sprint(rowsOf(t, dir, text+counted+`["n - users + 1 AS returns"]}`).Rows); got != "[[1]]" {
		t.Errorf("got %s", got)
	}
}

// No count on the sample reaches the threshold, so the two runs agree only in having nothing to show.
func TestASinkThatTheSampleLeavesEmptyGetsNoSketch(t *testing.T) {
	dir, text := visits(t, "error: 0.02")
	if bounds, _ := chosen(t, dir, text+`  - {name: counted, type: aggregate, input: in, select: ["count(DISTINCT user) AS users"]}
  - {name: last, type: filter, input: counted, where: users > 1000000}`); bounds != "" {
		t.Errorf("a threshold that was never tried is left to %s", bounds)
	}
}

// TestChosenSketchesSurviveTheWayToAnAgent runs random plans, with sketches among their implementations, before and after JSON.
func TestChosenSketchesSurviveTheWayToAnAgent(t *testing.T) {
	const text = `goal: {limits: {error: 0.3}}
operators:
  - {name: a, type: source, from: a.csv, time: t` + lateMark + `}
  - {name: b, type: source, from: b.csv, time: t` + lateMark + `}
  - {name: tally, type: frequency, input: b, of: [x]}
  - {name: latest, type: asof, input: [a, tally], by: [k], within: 1m}
  - {name: rough, type: aggregate, input: a, by: [s], window: {size: 20m}, select: ["count(DISTINCT x) AS n"]}
  - {name: lines, type: series, input: a, by: [k], value: x, step: 30s, hold: 10m, window: {size: 5m, slide: 1m}}
  - {name: alike, type: correlate, input: lines, of: k, above: 0.5}
  - {name: o1, type: sink, input: latest, to: out-latest.csv}
  - {name: o2, type: sink, input: rough, to: out-rough.csv}
  - {name: o3, type: sink, input: alike, to: out-alike.csv}
`
	dir, plans := t.TempDir(), ""
	writeRandomFiles(t, dir, 1)
	t.Chdir(dir)
	for seed := range uint64(12) {
		want, p := trial{lateness: disorder, rewritten: true, batchRows: 4096, random: rand.New(rand.NewPCG(seed, 6))}.run(t, dir, text)
		plans += describePlan(p)
		checkAtAnAgent(t, dir, p, want)
	}
	for _, sketch := range []string{"/count-min-", "/hyperplanes-", "/merge-"} {
		if !strings.Contains(plans, sketch) {
			t.Errorf("no plan had %s", sketch)
		}
	}
}

func TestOnlyALikeSketchTakesOverAnothersState(t *testing.T) {
	dir := t.TempDir()
	writeRandomFiles(t, dir, 1)
	w, _, err := rewrite.Apply(trial{batchRows: 4096}.load(t, dir, `goal: {limits: {error: 0.1}}
operators:
  - {name: a, type: source, from: a.csv}
  - {name: half, type: aggregate, input: a, by: [k], select: ["quantile(x, 0.5) AS x"]}
  - {name: out, type: sink, input: half, to: out.csv}`))
	must(t, err)
	for _, c := range []struct {
		was, now string
		can      bool
	}{
		{"sketch-10%", "merge-10%", true}, {"sketch-10%", "sketch-5%", false}, {"", "sketch-10%", false}, {"merge-10%", "merge", false},
		{"sketch-3%", "sketch-10%", false}, {"sketch-3%", "", false}, // from a goal with another limit
	} {
		now, err := plan.Implement(w.Sinks[0].Inputs[0].Node, c.now)
		must(t, err)
		if why := checkpoint.Unreadable(c.was, now); (why == "") != c.can {
			t.Errorf("%+v: %q", c, why)
		}
	}
}
