package acceptance

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/shared"
	"github.com/weir/weir/internal/syntax"
)

// realFiles are what {ais} and the like stand for in a query.
var realFiles = map[string]string{
	"ais":     "data/ais/santa_barbara_2018_0601-0604.csv.gz",
	"trades":  "data/stocks/trades_20131007.csv.gz",
	"quotes":  "data/stocks/quotes_ibm_20131007.csv.gz",
	"closes":  "data/stocks/sp500_close_2003-2008.csv.gz",
	"sectors": "data/stocks/sp500_sectors_2003-2008.csv",
	"taxi":    "data/quality/taxi_train.csv",
	"taxi2":   "data/quality/taxi_eval.csv",
}

// haversine is DuckDB's stand-in for st_distance.
const haversine = `CREATE MACRO metres(lat1, lon1, lat2, lon2) AS 2 * 6371008.8 * asin(sqrt(
	pow(sin(radians(lat2 - lat1) / 2), 2) + cos(radians(lat1)) * cos(radians(lat2)) * pow(sin(radians(lon2 - lon1) / 2), 2)))`

// A comparison is one entry in testdata/queries. It is a paragraph that begins with
// "-- its name", may go on with these lines, and then has the query:
//
//	-- lateness: 3m   it also runs with this lateness, under which no row is late
//	-- stream: ais    and again with that file as endless standard input
//	-- empty          it has no rows
//
// If DuckDB needs another spelling, that follows the line "-- duckdb".
type comparison struct {
	name, query, reference string
	lateness, stream       string
	empty                  bool
}

func readComparisons(t *testing.T) (all []comparison) {
	paths, err := filepath.Glob("testdata/queries/*.sql")
	if err != nil {
		t.Fatal(err)
	}
	for _, path := range paths {
		for paragraph := range strings.SplitSeq(readFile(t, path), "\n\n") {
			all = append(all, parseComparison(paragraph))
		}
	}
	return all
}

func parseComparison(paragraph string) (c comparison) {
	name, rest, _ := strings.Cut(paragraph, "\n")
	query, reference, differs := strings.Cut(rest, "\n-- duckdb\n")
	if c.name, c.query, c.reference = strings.TrimPrefix(name, "-- "), query, reference; !differs {
		c.reference = query
	}
	for line := range strings.SplitSeq(query, "\n") {
		switch key, value, _ := strings.Cut(line, ": "); key {
		case "-- lateness":
			c.lateness = value
		case "-- stream":
			c.stream = value
		case "-- empty":
			c.empty = true
		}
	}
	return c
}

func readFile(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestQueriesAgreeWithDuckDB(t *testing.T) {
	statements := []string{haversine}
	var asPaths, asTables []string
	for name, file := range realFiles {
		path := quoted(shared.Path(t, file))
		statements = append(statements, fmt.Sprintf("CREATE TABLE %s AS FROM %s", name, path))
		asPaths, asTables = append(asPaths, "{"+name+"}", path), append(asTables, "{"+name+"}", name)
	}
	setUp, comparisons := len(statements), readComparisons(t)
	for _, c := range comparisons {
		statements = append(statements, strings.NewReplacer(asTables...).Replace(c.reference))
	}
	withPaths := strings.NewReplacer(asPaths...).Replace
	for i, want := range duckdb(t, statements...)[setUp:] {
		c := comparisons[i]
		t.Run(c.name, func(t *testing.T) {
			if i%6 != 0 {
				shared.Long(t)
			}
			t.Parallel()
			if (len(want.Rows) == 0) != c.empty {
				t.Fatalf("DuckDB has %d rows; a query must have none exactly if it says so", len(want.Rows))
			}
			checkQuery(t, want, "", withPaths(c.query))
			if c.lateness != "" {
				t.Run("with lateness", func(t *testing.T) { checkQuery(t, want, "", withPaths(c.query), "--lateness", c.lateness) })
			}
			if c.stream != "" {
				query, stdin := strings.ReplaceAll(c.query, "{"+c.stream+"}", "'-'"), readFile(t, shared.Path(t, realFiles[c.stream]))
				t.Run("as a stream", func(t *testing.T) { checkQuery(t, want, stdin, withPaths(query), "--lateness", c.lateness) })
			}
		})
	}
}

// checkQuery runs a query in Weir, and compares the rows in order if it ends in ORDER BY.
func checkQuery(t *testing.T, want answer, stdin, query string, flags ...string) {
	t.Helper()
	stdout, stderr, code := weir(t, stdin, append(append([]string{"sql", "--format", "jsonl"}, flags...), "--", query)...)
	if code != 0 {
		t.Fatalf("exit %d: %s", code, stderr)
	}
	statement, err := syntax.ParseStatement(query, diag.Pos{})
	if err != nil {
		t.Fatal(err)
	}
	checkAnswer(t, readJSONL(t, stdout), want, len(statement.Query.OrderBy) > 0)
}
