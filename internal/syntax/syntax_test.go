package syntax

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/weir/weir/internal/diag"
)

// TestExamples runs testdata. The command "statement" reads its whole input; the others read each line by itself.
func TestExamples(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		if strings.Contains(path, "fuzz") {
			return
		}
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			if d.Cmd == "statement" {
				return example(t, d.Cmd, d.Input)
			}
			var out strings.Builder
			for line := range strings.SplitSeq(d.Input, "\n") {
				answer := strings.TrimSpace(example(t, d.Cmd, line))
				fmt.Fprintf(&out, "%s\n    %s\n", line, strings.ReplaceAll(answer, "\n", "\n    "))
			}
			return out.String()
		})
	})
}

func example(t *testing.T, command, text string) string {
	var answer string
	var err error
	switch command {
	case "print", "tree":
		var e Expr
		if err = e.ParseScalar(text, diag.Pos{}); err == nil {
			checkRoundTrip(t, &e)
			if answer = e.String(); command == "tree" {
				answer = shape(&e)
			}
		}
	case "item":
		var item Item
		if err = item.ParseScalar(text, diag.Pos{}); err == nil {
			answer = item.String()
		}
	case "order":
		var key Order
		if err = key.ParseScalar(text, diag.Pos{}); err == nil {
			answer = key.String()
		}
	case "statement", "statements":
		answer, err = outlineOf(text)
	default:
		t.Fatalf("unknown command %q", command)
	}
	if err != nil {
		checkMistake(t, err)
		return err.Error()
	}
	return answer
}

func outlineOf(text string) (string, error) {
	statement, err := ParseStatement(text, diag.Pos{})
	if err != nil {
		return "", err
	}
	var o outline
	if statement.Describe {
		o.line("describe")
	}
	o.query(statement.Query)
	return o.String(), nil
}

func checkRoundTrip(t *testing.T, e *Expr) {
	t.Helper()
	again, err := ParseExpr(e.String(), diag.Pos{})
	if err != nil && strings.Contains(err.Error(), "levels deep") {
		return // a chain of casts is flat as x::a::b, but nested as printed
	}
	if err != nil || shape(again) != shape(e) {
		t.Fatalf("%s\nprints as %s\nwhich reads as %s, %v", shape(e), e, shape(again), err)
	}
}

func checkMistake(t *testing.T, err error) {
	t.Helper()
	if !diag.IsBadInput(err) || !isDigit(rune(err.Error()[0])) {
		t.Fatalf("not a mistake with a position: %v", err)
	}
}

func TestPositionsCountCharactersFromWhereTheTextBegins(t *testing.T) {
	_, err := ParseExpr("größe == 1 AND\r\n\u00a0\u00a0tiefe == 2", diag.Pos{File: "ships.yaml", Line: 7, Column: 12})
	want := `ships.yaml:7:18: SQL compares with "=", not "=="` + "\n" + `ships.yaml:8:20: SQL compares with "=", not "=="`
	if err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestInvisibleCharactersAreHarmless(t *testing.T) {
	got, err := outlineOf("\uFEFFSELECT\u00a0a -- first\r\nFROM\u200b t;\r\n")
	if want := "select@1:1 [\"a\"]\n  path [\"t\"]@2:7\n"; err != nil || got != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestFewWordsAreReserved(t *testing.T) {
	for word := range strings.FieldsSeq(`time date timestamp interval value day year count rows range key condition exchange
		window_start session first last filter over partition end left right offset limit order group window desc table
		position cast row current escape like between e top values`) {
		query := strings.ReplaceAll("SELECT _, t._, max(_) AS _, _ FROM t WHERE _ > 1 AND 2 < _ GROUP BY _ ORDER BY _ DESC", "_", word)
		statement, err := ParseStatement(query, diag.Pos{})
		if err != nil {
			t.Errorf("%s: %v", query, err)
			continue
		}
		if got, want := shape(statement.Query.OrderBy[0].Expr), shape(Ref(word)); got != want {
			t.Errorf("%s sorts by %s, want %s", query, got, want)
		}
	}
}

func TestLimits(t *testing.T) {
	nested := func(before, core, after string, times int) string {
		return strings.Repeat(before, times) + core + strings.Repeat(after, times)
	}
	var windows strings.Builder
	for i := range 20000 {
		fmt.Fprintf(&windows, "w%d AS (), ", i)
	}
	for name, c := range map[string]struct{ text, refusal string }{
		"long":            {"'" + strings.Repeat("x", MaxLength) + "'", "the limit is 1048576"},
		"not UTF-8":       {"'\xff'", "not valid UTF-8"},
		"brackets":        {nested("(", "1", ")", 100000), "nested more than 200"},
		"fewer brackets":  {nested("(", "1", ")", 190), ""},
		"prefixes":        {nested("NOT ", "a", "", 100000), "nested more than 200"},
		"cases":           {nested("CASE WHEN a THEN ", "1", " END", 10000), "nested more than 200"},
		"subqueries":      {nested("* FROM (SELECT ", "1", ")", 150), "nested more than 200"},
		"table keywords":  {"* FROM " + nested("TABLE ", "t", "", 100000), "nested more than 200"},
		"chain":           {nested("", "1", "+1", 100000), "more than 2000 operators"},
		"shorter chain":   {nested("", "1", "+1", MaxDepth-1), ""},
		"casts":           {nested("", "1", "::int", 100000), "more than 2000 operators"},
		"joins":           {nested("", "* FROM t", ",t", 100000), "more than 2000 joins"},
		"shared BETWEEN":  {nested("(", "a", " BETWEEN 1 AND 2)", 60), "too large"},
		"shared CASE":     {nested("CASE ", "a", " WHEN 1 THEN 1 WHEN 2 THEN 2 END", 60), "too large"},
		"shared string":   {nested("(", "'"+strings.Repeat("x", 500000)+"'", " BETWEEN 1 AND 2)", 5), "too large"},
		"shared window":   {nested("f() OVER w,", "1", "", 5000) + " WINDOW w AS (ORDER BY " + nested("a,", "a)", "", 5000), "too large"},
		"many windows":    {nested("f() OVER x,", "1", "", 20000) + " WINDOW " + windows.String() + "w AS ()", `no window "x"`},
		"many mistakes":   {nested("a b c,", "1", "", 100000), `expected "," or FROM`},
		"many misspelt":   {nested("a annd b,", "1", "", 100000), "did you mean AND?"},
		"flat conditions": {nested("a=1 AND b=2 OR ", "c", "", 50000), ""},
		"flat IN":         {"a IN (" + nested("1,", "1)", "", 400000), ""},
		"flat unions":     {nested("", "1", " UNION ALL SELECT 1", 50000), ""},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := ParseStatement("SELECT "+c.text, diag.Pos{})
			switch {
			case c.refusal == "" && err != nil:
				t.Errorf("refused: %v", err)
			case c.refusal == "":
			case err == nil || !strings.Contains(err.Error(), c.refusal):
				t.Errorf("got %v, want a refusal with %q", err, c.refusal)
			case strings.Count(err.Error(), "\n") >= MaxErrors:
				t.Errorf("more than %d mistakes: %v", MaxErrors, err)
			}
		})
	}
}
