package acceptance

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weir/weir/internal/shared"
)

var exampleDir = filepath.Join(packageDir, "../../examples/ships")

// zigzagInSQL is the example's logic, written for DuckDB.
func zigzagInSQL(files string) string {
	return `SELECT mmsi, time_bucket(INTERVAL 10 MINUTE, time) AS window_start, window_start + INTERVAL 10 MINUTE AS window_end, count(*) AS reports,
		1 - sqrt(avg(sin(radians(cog))) ^ 2 + avg(cos(radians(cog))) ^ 2) AS spread, max(sog) AS knots
		FROM read_csv(` + quoted(files) + `) WHERE sog > 2 AND cog < 360 GROUP BY 1, 2 HAVING reports >= 10 AND spread > 0.4`
}

// alerts runs the example, and returns its alerts and what it said.
func alerts(t *testing.T, flags ...string) (answer, string) {
	t.Helper()
	stdout, stderr, code := weir(t, "", append([]string{"run", filepath.Join(exampleDir, "workflow.yaml")}, flags...)...)
	if code != 0 || strings.Contains(stderr, "warning") {
		t.Fatalf("exit %d: %s", code, stderr)
	}
	path := filepath.Join(t.TempDir(), "alerts.csv")
	must(t, os.WriteFile(path, []byte(stdout), 0o600))
	asJSON, _, _ := weir(t, "", "sql", "--format", "jsonl", "SELECT * FROM "+quoted(path))
	return readJSONL(t, asJSON), stderr
}

func TestExampleShowsItsPlanAndMeasurements(t *testing.T) {
	found, said := alerts(t)
	for _, want := range []string{"Proven best", "everything at cloud", "stands in for flink at cloud", "measured rows", "measured bytes", "Read 40,000 rows"} {
		if !strings.Contains(said, want) {
			t.Errorf("the run does not say %q:\n%s", want, said)
		}
	}
	ships := map[any]bool{}
	for _, row := range found.Rows {
		ships[row[0]] = true
	}
	if len(ships) != 4 { // the generator makes two ships zigzag at each harbour
		t.Errorf("alerts are for %v, not four ships", ships)
	}
}

func TestExampleCombinesAtTheHarbours(t *testing.T) {
	stdout, stderr, _ := weir(t, "", "plan", filepath.Join(exampleDir, "workflow.yaml"), "--json")
	var p struct {
		Operators  []struct{ Name, Site, Implementation string }
		Objectives map[string]float64
		Baseline   struct{ Objectives map[string]float64 }
	}
	if err := json.Unmarshal([]byte(stdout), &p); err != nil {
		t.Fatal(err, stderr)
	}
	placed := fmt.Sprint(p.Operators)
	for _, want := range []string{"{moving@north north }", "{turning.partial@north north combine}", "{turning.partial@south south combine}", "{alerts cloud }"} {
		if !strings.Contains(placed, want) {
			t.Errorf("%s is not in %s", want, placed)
		}
	}
	if ours, central := p.Objectives["network_mb_s"], p.Baseline.Objectives["network_mb_s"]; ours > central/50 {
		t.Errorf("the plan sends %v MB/s, and everything at the cloud %v", ours, central)
	}
}

func TestExampleAgreesWithDuckDB(t *testing.T) {
	made, _ := alerts(t)
	checkAnswer(t, made, duckdb(t, zigzagInSQL(filepath.Join(exampleDir, "data", "*.csv.gz")))[0], false)

	recorded, dir := shared.Path(t, "data/ais/santa_barbara_2018_0601-0604.csv.gz"), t.TempDir()
	want := duckdb(t, zigzagInSQL(recorded))[0]
	if len(want.Rows) < 50 {
		t.Fatalf("DuckDB finds only %d alerts in the real data", len(want.Rows))
	}
	whole, _ := alerts(t, "--from", "ais="+recorded)
	checkAnswer(t, whole, want, false)

	// Each harbour gets every other second's reports, so each window needs both of them.
	for parity, site := range []string{"north", "south"} {
		query := fmt.Sprintf("SELECT * FROM %s WHERE second(time) %% 2 = %d", quoted(recorded), parity)
		if _, stderr, code := weir(t, "", "sql", "--output", filepath.Join(dir, site+".csv"), query); code != 0 {
			t.Fatal(stderr)
		}
	}
	split, _ := alerts(t, "--from", "ais="+filepath.Join(dir, "{site}.csv"))
	checkAnswer(t, split, want, false)
}
