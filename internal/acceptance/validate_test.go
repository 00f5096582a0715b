package acceptance

import (
	"errors"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/weir/weir/internal/shared"
)

const validating = `operators:
  - {name: a, type: source, from: a.csv, time: t, site: here` + lateMark + `}
  - {name: b, type: source, from: b.csv, time: t, site: there` + lateMark + `}
  - {name: both, type: union, input: [a, b]}
  - {name: o1, type: sink, input: good, to: out-good.csv}
  - {name: totals, type: aggregate, input: good, by: [s], window: {size: 10m}, select: ["sum(v) AS total"]}
  - {name: o2, type: sink, input: totals, to: out-totals.csv}
  - {name: o3, type: sink, input: bad, to: out-bad.csv}
  - {name: o4, type: sink, input: mended, to: out-mended.csv}
`

const byRules = validating + `
  - {name: good, type: validate, input: both, rejects: reasons.csv, rules: [
      {check: v >= 0, repair: [-v AS v]}, {check: s IS NOT NULL, repair: ["'red' AS s", 0 AS k]}, {check: x / v < 20}, {check: k < 11}]}
  - {name: bad, type: map, input: good.rejected, select: [t, k, s, v, x]}
  - {name: mended, type: map, input: good.repaired, select: [t, k, s, v, x]}
`

const byFilters = validating + `
  - {name: judged, type: map, input: both, select: ["*",
      "coalesce(CASE WHEN v = 0 THEN x IS NOT NULL ELSE x / abs(v) >= 20 END OR k >= 11 AND s IS NOT NULL, false) AS wrong"]}
  - {name: right, type: filter, input: judged, where: NOT wrong}
  - {name: good, type: map, input: right, select: [t, "CASE WHEN s IS NULL THEN 0 ELSE k END AS k", "coalesce(s, 'red') AS s", abs(v) AS v, x]}
  - {name: wrong, type: filter, input: judged, where: wrong}
  - {name: bad, type: map, input: wrong, select: [t, k, s, v, x]}
  - {name: changed, type: filter, input: right, where: v < 0 OR s IS NULL}
  - {name: mended, type: map, input: changed, select: [t, k, s, v, x]}
`

func TestValidatingEqualsFiltersAndMapsUnderAnyPlan(t *testing.T) {
	for seed := range uint64(6) {
		dir := t.TempDir()
		writeRandomFiles(t, dir, seed)
		t.Chdir(dir)
		want, _ := trial{batchRows: 4096}.run(t, dir, byFilters)
		if good, bad := len(want["out-good.csv"])-1, len(want["out-bad.csv"])-1; good+bad != 2500 || bad < 100 || len(want["out-mended.csv"]) < 100 {
			t.Fatalf("%d good rows and %d bad ones, of 2500", good, bad)
		}
		tried := trial{lateness: disorder, rewritten: true, batchRows: []int{1, 25, 4096}[seed%3], random: rand.New(rand.NewPCG(seed, 5))}
		got, p := tried.run(t, dir, byRules)
		if !maps.EqualFunc(got, want, slices.Equal) {
			t.Fatalf("other rows under\n%s", describePlan(p))
		}
		checkAtAnAgent(t, dir, p, want)
	}
}

func TestPumpsLoseNoRowToASchemaOrAModel(t *testing.T) {
	shared.Long(t)
	example, dir := filepath.Join(packageDir, "../../examples/pumps"), t.TempDir()
	rejected, said, _ := weir(t, "", "run", "-q", filepath.Join(example, "workflow.yaml"))
	for _, want := range []string{`mode has ""tset"", which is not in its domain`, "flow has -1.0, which is below its range", "06:40:00Z,west"} {
		if !strings.Contains(rejected, want) || strings.Count(rejected, "\n") != 1+3 || !strings.Contains(said, "1 repaired row") {
			t.Fatalf("no %q among three rows in\n%s%s", want, rejected, said)
		}
	}

	t.Chdir(dir)
	weir(t, "", "quality", "learn", filepath.Join(example, "data/monday.csv.gz"), "--output", "model.json")
	weir(t, "", "quality", "infer", filepath.Join(example, "data/monday.csv.gz"), "--output", "schema.json")
	got, p := trial{rewritten: true, batchRows: 100, random: rand.New(rand.NewPCG(1, 5))}.run(t, dir, `operators:
  - {name: readings, type: source, from: `+filepath.Join(example, "data/tuesday.csv.gz")+`}
  - {name: clean, type: validate, input: readings, schema: schema.json, model: model.json, rejects: out-bad.csv}
  - {name: out, type: sink, input: clean, to: out-good.csv}`)
	bad := strings.Join(got["out-bad.csv"], "\n")
	if rows := len(got["out-good.csv"]) + len(got["out-bad.csv"]) - 2; rows != 3*24*60 || len(got["out-bad.csv"]) > 25 ||
		!regexp.MustCompile(`06:40:00Z,west.*,"?flow`).MatchString(bad) || !strings.Contains(bad, "mode is missing") {
		t.Fatalf("%d rows in all, and these rejected:\n%s", rows, bad)
	}
	must(t, errors.Join(os.Remove("schema.json"), os.Remove("model.json")))
	checkAtAnAgent(t, dir, p, got)
}
