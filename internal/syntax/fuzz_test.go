package syntax

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/weir/weir/internal/diag"
)

// seed adds each line of the worked examples in these files.
func seed(f *testing.F, files ...string) {
	for _, file := range files {
		text, err := os.ReadFile(filepath.Join("testdata", file))
		if err != nil {
			f.Fatal(err)
		}
		for example := range strings.SplitSeq(string(text), "\n\n") {
			input, _, _ := strings.Cut(example, "\n----")
			for line := range strings.SplitSeq(input, "\n") {
				f.Add(line)
			}
		}
	}
}

func FuzzParseExpr(f *testing.F) {
	seed(f, "expressions", "expression_errors")
	f.Fuzz(func(t *testing.T, text string) { example(t, "print", text) })
}

func FuzzParseStatement(f *testing.F) {
	seed(f, "statements", "statement_errors")
	f.Fuzz(func(t *testing.T, text string) { example(t, "statement", text) })
}

// TestGeneratedExpressionsRoundTrip nests every form inside every other, which a fuzzer of bytes seldom does.
func TestGeneratedExpressionsRoundTrip(t *testing.T) {
	leaves := rapid.SampledFrom([]string{
		"a", "t.b", "1", "-2.5", "'x'", "NULL", "TRUE", "interval", "date", "day", "unbounded", "current", "rows",
		"escape", "nulls", "symmetric", "at", "e", `"end"`, `"select"`, "INTERVAL '1' DAY", "DATE '2024-01-31'", "count(*)",
	})
	forms := rapid.SampledFrom([]string{
		"? OR ?", "? AND ?", "NOT ?", "? IS NULL", "? IS NOT TRUE", "? IS DISTINCT FROM ?", "? = ?", "? < ?", "? IN (?, ?)",
		"? NOT IN (?)", "? BETWEEN ? AND ?", "? NOT LIKE ? ESCAPE ?", "? || ?", "? !~ ?", "? + ?", "? - ?", "? * ?", "? ^ ?",
		"-?", "?::date", "?[?]", "?.f", "CASE ? WHEN ? THEN ? END", "left(?, ?)", "substring(? FROM ?)", "trim(? FROM ?)",
		"f(DISTINCT ?) FILTER (WHERE ?)", "f() OVER (PARTITION BY ? ORDER BY ? NULLS FIRST ROWS ? PRECEDING)",
	})
	var generate func(r *rapid.T, depth int) string
	generate = func(r *rapid.T, depth int) string {
		if rapid.IntRange(0, depth).Draw(r, "depth") == 0 {
			return leaves.Draw(r, "leaf")
		}
		parts := strings.Split(forms.Draw(r, "form"), "?")
		for i := range len(parts) - 1 {
			parts[i] += "(" + generate(r, depth-1) + ")"
		}
		return strings.Join(parts, "")
	}
	rapid.Check(t, func(r *rapid.T) {
		for range 20 {
			text := generate(r, 4)
			e, err := ParseExpr(text, diag.Pos{})
			if err != nil {
				r.Fatalf("%s: %v", text, err)
			}
			if again, err := ParseExpr(e.String(), diag.Pos{}); err != nil || shape(again) != shape(e) {
				r.Fatalf("%s prints as %s, which reads as %s, %v", text, e, shape(again), err)
			}
		}
	})
}
