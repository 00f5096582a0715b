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

var stocksDir = filepath.Join(packageDir, "../../examples/stocks")

// pairsInSQL is the example's series and correlations, written for DuckDB. A step's price is its last, and the greatest of several at once.
func pairsInSQL(trades string) string {
	return `WITH prices AS (SELECT symbol, 1381118400000 + ms AS at, max(price_e4) AS price FROM read_csv(` + quoted(trades) + `) GROUP BY ALL),
		steps AS (SELECT symbol, 1381118400000 + 1800000 * w AS start, start + 30000 * s AS stop FROM (SELECT DISTINCT symbol FROM prices), range(48) w(w), range(1, 121) s(s)),
		points AS (SELECT s.*, price FROM steps s ASOF JOIN prices p ON s.symbol = p.symbol AND stop > p.at WHERE p.at >= stop - 600000)
		SELECT epoch_ms(a.start + 3600000) AS window_end, a.symbol || ' ' || b.symbol AS what, round(corr(a.price, b.price), 4) AS value
		FROM points a JOIN points b ON a.start = b.start AND a.stop = b.stop AND a.symbol < b.symbol GROUP BY ALL HAVING count(*) = 120 AND value > 0.9 AND isfinite(value)`
}

// busyInSQL has, for each hour, the stocks that traded, their trades, and the bids between each one's first and last trade.
func busyInSQL(trades, quotes string) string {
	return `WITH bids AS (SELECT 'IBM' AS symbol, ms, sum(count(*)) OVER (ORDER BY ms) AS bids FROM read_csv(` + quoted(quotes) + `) WHERE bid_size > 0 GROUP BY ms),
		busy AS (SELECT t.ms // 3600000 + 1 AS hour, count(*) AS trades, coalesce(max(bids) - min(bids), 0) AS bids
			FROM read_csv(` + quoted(trades) + `) t ASOF LEFT JOIN bids b ON t.symbol = b.symbol AND t.ms >= b.ms GROUP BY hour, t.symbol)
		SELECT epoch_ms(1381118400000 + 3600000 * hour) AS window_end, count(*) AS stocks, sum(trades)::BIGINT AS trades, sum(bids)::BIGINT AS bids FROM busy GROUP BY 1`
}

func TestStocksAgreeWithDuckDB(t *testing.T) {
	check := func(t *testing.T, trades, quotes string) {
		stdout, stderr, code := weir(t, "", "run", filepath.Join(stocksDir, "workflow.yaml"), "--from", "trades="+trades, "--from", "quotes="+quotes)
		if code != 0 || strings.Contains(stderr, "warning") {
			t.Fatalf("exit %d: %s", code, stderr)
		}
		path := filepath.Join(t.TempDir(), "found.csv")
		must(t, os.WriteFile(path, []byte(stdout), 0o600))
		// The clusters' centers, weighted by their sizes, add up to all the points.
		found := duckdb(t, "SELECT window_end, what, value FROM read_csv("+quoted(path)+") WHERE finding = 'pair'",
			`SELECT window_end, sum(value)::BIGINT AS stocks, sum(value * (what::DOUBLE[])[1])::BIGINT AS trades, sum(value * (what::DOUBLE[])[2])::BIGINT AS bids FROM read_csv(`+quoted(path)+`) WHERE finding = 'cluster' GROUP BY 1`)
		for i, want := range duckdb(t, pairsInSQL(trades), busyInSQL(trades, quotes)) {
			if checkAnswer(t, found[i], want, false); len(want.Rows) < 3 {
				t.Errorf("DuckDB finds only %v", want.Rows)
			}
		}
	}
	t.Run("made up", func(t *testing.T) {
		check(t, filepath.Join(stocksDir, "data/trades.csv.gz"), filepath.Join(stocksDir, "data/quotes.csv.gz"))
	})
	t.Run("real", func(t *testing.T) {
		check(t, shared.Path(t, realFiles["trades"]), shared.Path(t, realFiles["quotes"]))
	})
}

// inFolder writes a workflow, and returns its path.
func inFolder(t *testing.T, dir, text string) string {
	t.Helper()
	path := filepath.Join(dir, "workflow.yaml")
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// rowsOf runs a workflow that prints JSON lines.
func rowsOf(t *testing.T, dir, text string) answer {
	t.Helper()
	stdout, stderr, code := weir(t, "", "run", "-q", inFolder(t, dir, text))
	if code != 0 {
		t.Fatalf("exit %d: %s", code, stderr)
	}
	return readJSONL(t, stdout)
}

func TestPrunedPairsOfRealClosingPricesAreTheExactOnes(t *testing.T) {
	dir := t.TempDir()
	long := filepath.Join(dir, "closes.csv")
	want := duckdb(t, `COPY (UNPIVOT (FROM read_csv(`+quoted(shared.Path(t, realFiles["closes"]))+`))
		ON COLUMNS(* EXCLUDE day) INTO NAME symbol VALUE close) TO `+quoted(long),
		`WITH s AS (SELECT symbol, list((close - mean) / spread ORDER BY day) AS z FROM (SELECT *, avg(close) OVER w AS mean, stddev_pop(close) OVER w AS spread FROM read_csv(`+quoted(long)+`)
		WINDOW w AS (PARTITION BY symbol)) GROUP BY 1)
		SELECT x.symbol AS a, y.symbol AS b, list_dot_product(x.z, y.z) / len(x.z) AS correlation FROM s x JOIN s y ON x.symbol < y.symbol WHERE correlation > 0.9`,
		"SELECT count(DISTINCT symbol) FROM read_csv("+quoted(long)+")")
	if stocks := want[2].Rows[0][0]; stocks != json.Number("452") || len(want[1].Rows) < 500 {
		t.Fatalf("DuckDB finds %d pairs among %v stocks", len(want[1].Rows), stocks)
	}
	for _, settings := range []string{"strategy: dft, parallelism: 1", "strategy: dft, parallelism: 3", "strategy: every-pair, parallelism: 2"} {
		checkAnswer(t, rowsOf(t, dir, fmt.Sprintf(twoSites+`operators:
  - {name: closes, type: source, from: closes.csv}
  - {name: lines, type: aggregate, input: closes, by: [symbol], select: ["series(close, day) AS series"]}
  - {name: alike, type: correlate, input: lines, of: symbol, above: 0.9, %s}
  - {name: out, type: sink, input: alike, to: "-", format: jsonl}`, settings)), want[1], false)
	}
}

// TestTrajectoriesCanBeDrawnAgainWithinTheirError deduces each real position from the two that were kept before it, in DuckDB.
func TestTrajectoriesCanBeDrawnAgainWithinTheirError(t *testing.T) {
	dir := t.TempDir()
	all, kept := quoted(filepath.Join(dir, "ais.csv")), quoted(filepath.Join(dir, "kept.csv"))
	duckdb(t, "COPY (SELECT DISTINCT ON (mmsi, time) mmsi, time, lat, lon FROM read_csv("+quoted(shared.Path(t, realFiles["ais"]))+") WHERE abs(lat) <= 90 AND abs(lon) <= 180 ORDER BY time) TO "+all)
	if _, stderr, code := weir(t, "", "run", inFolder(t, dir, `operators:
  - {name: ais, type: source, from: ais.csv, time: time, lateness: 0s}
  - {name: turns, type: trajectory, input: ais, by: [mmsi], lat: lat, lon: lon, error: 100m}
  - {name: out, type: sink, input: turns, to: kept.csv}`)); code != 0 {
		t.Fatal(stderr)
	}
	got := duckdb(t, haversine, `WITH k AS (SELECT *, epoch(time) - lag(epoch(time)) OVER w AS s, coalesce((lat - lag(lat) OVER w) / s, 0) AS north, coalesce((lon - lag(lon) OVER w - 360 * round((lon - lag(lon) OVER w) / 360)) / s, 0) AS east
		FROM read_csv(`+kept+`) WINDOW w AS (PARTITION BY mmsi ORDER BY time))
		SELECT count(*) - count(k.time), avg((a.time = k.time)::INT) < 0.3, round(max(metres(k.lat + north * epoch(a.time - k.time), k.lon + east * epoch(a.time - k.time), a.lat, a.lon)), 1)
		FROM read_csv(`+all+`) a ASOF LEFT JOIN k ON a.mmsi = k.mmsi AND a.time >= k.time`)[1].Rows[0]
	if fmt.Sprint(got) != "[0 true 100.0]" {
		t.Errorf("want no row before its track, under 30%% kept, and the worst off by 100 m: %v", got)
	}
}
