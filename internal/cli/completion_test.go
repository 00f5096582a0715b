package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/weir/weir/internal/cli"
)

func weir(t *testing.T, args ...string) string {
	t.Helper()
	var out, errs strings.Builder
	if code := cli.Run(t.Context(), args, nil, &out, &errs); code != 0 {
		t.Fatalf("%q: exit %d: %s", args, code, &errs)
	}
	return out.String()
}

// completes compares what a shell is offered at the end of each line. The number after a colon tells it what else
// to do: 0 offer any file, 4 no file, 6 no file and no space, 8 files with those endings, 16 folders.
func completes(t *testing.T, cases map[string]string) {
	t.Helper()
	for line, want := range cases {
		offered := weir(t, append([]string{"__completeNoDesc"}, strings.Split(line, " ")...)...)
		if got := strings.Join(strings.Fields(offered), " "); got != want {
			t.Errorf("weir %s: got %q, want %q", line, got, want)
		}
	}
}

func TestCompletionLeavesNoTrace(t *testing.T) {
	home := filepath.Join(t.TempDir(), "home")
	t.Setenv("WEIR_HOME", home)
	completes(t, map[string]string{
		"s":                               "schema serve solve sql status stop :4",
		"ru":                              "run :4",
		"table nodes s":                   "set show split :4",
		"help table l":                    "layout load :4",
		"completion ":                     "bash zsh fish :4",
		"schema w":                        "workflow :4",
		"run a.yaml ":                     "yaml yml json :8",
		"run --ada":                       "--adapt :4",
		"run --checkpoint ":               ":16",
		"run --time-limit ":               ":4",
		"solve --algorithm gr":            "greedy greedy+ :4",
		"plan --html ":                    "html :8",
		"plan --pareto=money,m":           "money,memory :4",
		"sql ":                            ":4",
		"sql --format js":                 "jsonl json :4",
		"sql --output ":                   ":0",
		"sql --stats=":                    "text json :4",
		"process check --input-format ":   "csv tsv jsonl parquet xes :4",
		"quality infer a --input-format ": "csv tsv jsonl parquet :4",
		"quality drift a.csv ":            ":0",
		"quality drift a.csv b.csv ":      ":4",
		"tune --limit b":                  "backlog= :6",
		"calibrate --operator joi":        "join :4",
		"init ":                           ":16",
		"table show ":                     ":4",
		"stop ":                           ":4",
	})
	if _, err := os.Stat(home); err == nil {
		t.Error("completion made a home folder")
	}
}

func TestCompletionKnowsNames(t *testing.T) {
	t.Setenv("WEIR_HOME", t.TempDir())
	for _, name := range []string{"ais", "marks"} {
		weir(t, "table", "create", name, "--columns", "id=integer")
	}
	completes(t, map[string]string{
		"table drop ":                   "ais marks :4",
		"table nodes add m":             "marks :4",
		"table nodes add marks ":        ":4",
		"table create ":                 ":4",
		"table load ais --from table:m": "table:marks :4",
		"quality infer table:":          "table:ais table:marks :4",
		"serve --allow-change a":        "ais :4",
	})
}
