package expr

import (
	"maps"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/syntax"
)

// columnValues has awkward values for each column of a random input.
var columnValues = map[string][]string{
	"i integer":         {"NULL", "0", "1", "-1", "7", "-12", "9223372036854775807", "-9223372036854775808"},
	"j integer":         {"NULL", "0", "1", "2", "3", "-2", "40"},
	"f float":           {"NULL", "0", "-0.5", "2.5", "7", "NaN", "Infinity"},
	"g float":           {"NULL", "1", "2.5", "-3.25", "100", "359"},
	"d decimal(10,2)":   {"NULL", "0", "2.5", "-0.05", "7", "12345678.99"},
	"s string":          {"NULL", "''", "a", "Ab_c", "12", "añb%", "' 7 '"},
	"t time":            {"NULL", "2018-06-02 14:35:47.25", "2020-02-29", "1969-12-31 23:59:59"},
	"p boolean":         {"NULL", "true", "false"},
	"l list(integer)":   {"NULL", "[]", "[1; NULL; 3]"},
	"r struct(x float)": {"NULL", "[NULL]", "[2.5]"},
}

func drawInput(t *rapid.T) input {
	columns := slices.Sorted(maps.Keys(columnValues))
	lines := []string{strings.Join(columns, ", ")}
	for range rapid.IntRange(1, 30).Draw(t, "rows") {
		var cells []string
		for _, c := range columns {
			cells = append(cells, rapid.SampledFrom(columnValues[c]).Draw(t, c))
		}
		lines = append(lines, strings.Join(cells, "|"))
	}
	return readInput(t, strings.Join(lines, "\n"))
}

// grammar gives the ways to write an integer, float, decimal, string, time and
// boolean. A # and a letter stand for another expression, and the first two have none.
var grammar = map[string][]string{
	"I": {"i", "j", "0", "2", "-1", "l[#I]", "#I + #I", "#I - #I", "#I * #I", "#I / #I", "#I % #I", "- #I", "#F::integer", "#S::integer",
		"length(#S)", "coalesce(#I, #I, #I)", "nullif(#I, #I)", "least(#I, #I, #I)", "CASE WHEN #B THEN #I WHEN #B THEN #I END", "round(#I, #I)"},
	"F": {"f", "r.x", "2.5::float", "NULL::float", "#F + #I", "#F * #D", "#F - #F", "#F / #F", "#D / #I", "sqrt(#F)", "greatest(#F, #F)",
		"round(#F, #I)", "epoch(#T)", "(CASE WHEN #B THEN r END).x", "CASE WHEN #B THEN #F ELSE #I END"},
	"D": {"d", "1.5", "#D + #I", "#D * d", "#D % #D", "round(#D, 1)", "floor(#D)", "#F::decimal(10,3)", "coalesce(#D, #I)"},
	"S": {"s", "'a_%'::text", "#S || #I", "upper(#S)", "concat(#S, #D)", "concat_ws(#S, #S, #B)", "substr(#S, #I, #I)", "right(#S, #I)",
		"lpad(#S, j, #S)", "split_part(#S, #S, #I)", "replace(#S, #S, #S)", "coalesce(#S, #S)", "regexp_replace(#S, #S, #S, 'g')"},
	"T": {"t", "TIMESTAMP '2020-01-31'", "#T + INTERVAL '1 month'", "#T - #I * INTERVAL '1 hour'", "date_trunc('week', #T)", "time_bucket('7 minutes', #T)"},
	"B": {"p", "j > 0", "true", "false", "#B AND #B", "#B OR #B", "#B AND #B AND #B", "#B OR #B OR #B", "NOT #B", "#I < #I", "#I >= #F", "#F = #F", "#F <> #F",
		"#D <= #I", "#S > #S", "#T < #T", "#B = #B", "#I IS NULL", "#F IS DISTINCT FROM #F", "#I IN (#I, 1, 2, 7)", "#S LIKE #S", "#S ILIKE '%B_'"},
}

var hole = regexp.MustCompile(`#.`)

func drawExpr(t *rapid.T, kind string, depth int) string {
	forms := grammar[kind]
	if depth == 0 {
		forms = forms[:2]
	}
	return hole.ReplaceAllStringFunc(rapid.SampledFrom(forms).Draw(t, kind), func(inner string) string {
		return "(" + drawExpr(t, inner[1:], depth-1) + ")"
	})
}

func TestABatchGivesWhatItsRowsGive(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		in := drawInput(t)
		for _, kind := range slices.Sorted(maps.Keys(grammar)) {
			text := drawExpr(t, kind, 4)
			e, err := Bind(parse(t, text), in.schema)
			if err != nil && strings.Contains(err.Error(), "cannot co") {
				continue // a constant fails
			} else if err != nil {
				t.Fatalf("%s: %v", text, err)
			}
			t.Log(text)
			_, _ = checkEval(t, e, in.rows)
		}
	})
}

func TestLikeAgreesWithARegularExpression(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pattern := rapid.StringOfN(rapid.RuneFrom([]rune("añ%_")), 0, 7, -1).Draw(t, "pattern")
		compiled, _ := compileLike(pattern, "")
		re := regexp.MustCompile("^" + strings.NewReplacer("%", ".*", "_", ".").Replace(pattern) + "$")
		for _, s := range rapid.SliceOfN(rapid.StringOfN(rapid.RuneFrom([]rune("añb")), 0, 7, -1), 20, 20).Draw(t, "strings") {
			if got := compiled.tester()(s); got != re.MatchString(s) {
				t.Fatalf("%q LIKE %q gave %v", s, pattern, got)
			}
		}
	})
}

func TestDecimalsAgreeWithBigNumbers(t *testing.T) {
	digits := rapid.StringMatching(`-?[0-9]{1,38}`)
	rapid.Check(t, func(t *rapid.T) {
		x, _ := batch.ParseDecimal(digits.Draw(t, "x"), 0)
		y, _ := batch.ParseDecimal(digits.Draw(t, "y"), 0)
		want, fits := batch.Int128FromBig(new(big.Int).Mul(x.Big(), y.Big()))
		if got, err := multiplyDecimals(x, y); (err == nil) != fits || fits && got != want {
			t.Fatalf("%v * %v gave %v, %v", x.Big(), y.Big(), got.Big(), err)
		}
		dropped := rapid.IntRange(1, batch.MaxDigits).Draw(t, "dropped")
		text := string(batch.AppendDecimal(nil, x, dropped))
		exact, _ := new(big.Rat).SetString(text)
		want, _ = batch.ParseDecimal(exact.FloatString(0), 0)
		if parsed, err := parseDecimal(text, 0); err != nil || parsed != want || dropDigits(x, dropped, toNearest) != want {
			t.Fatalf("%s rounds to %v and is read as %v, %v", text, dropDigits(x, dropped, toNearest).Big(), parsed.Big(), err)
		}
	})
}

func TestCompassAgreesWithTheLibrary(t *testing.T) {
	for degrees := -720.0; degrees < 720; degrees += 0.37 {
		sin, cos := theCompass().sincos(degrees)
		wantSin, wantCos := math.Sincos(degrees * radiansPerDegree)
		if math.Hypot(sin-wantSin, cos-wantCos) > 4e-15 {
			t.Fatalf("%v° gave %v, %v rather than %v, %v", degrees, sin, cos, wantSin, wantCos)
		}
	}
}

var aggregateCalls = strings.Split("count(*); count(s); sum(j); sum(f); sum(d); avg(i); avg(g); avg(d); avg(t - '2020-01-01'); min(i); max(f); min(f); "+
	"max(d); min(s); max(s); bool_and(p); bool_or(p); median(f); median(t); var_samp(g); stddev_pop(f); covar_samp(g, j); corr(g, d); "+
	"circular_var(g); circular_mean(g + 5); count(l); count(r)", "; ")

const groupCount = 3

func drawAggregate(t *rapid.T, call string, s batch.Schema) *Aggregate {
	if call != "count(*)" && rapid.Bool().Draw(t, "distinct") {
		call = strings.Replace(call, "(", "(DISTINCT ", 1)
	}
	if rapid.Bool().Draw(t, "filter") {
		call += " FILTER (WHERE j <> 0 AND 6 / j < 5)"
	}
	t.Log(call)
	return mustBindAggregate(t, call, s)
}

func TestPartialResultsMergeToTheWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		in := drawInput(t)
		groups := rapid.SliceOfN(rapid.Int32Range(0, groupCount-1), in.rows.Rows, in.rows.Rows).Draw(t, "groups")
		for _, call := range aggregateCalls {
			a := drawAggregate(t, call, in.schema)
			want, err := aggregateWhole(a, in.rows, groups, groupCount)
			must(t, err)
			if got := aggregateInParts(t, a, in.rows, groups); !slices.EqualFunc(got, want, closeEnough) {
				t.Fatalf("in parts it gave %v, and whole %v", got, want)
			}
		}
	})
}

// aggregateInParts cuts b at random, and either adds each part a row at a time or merges its state.
func aggregateInParts(t *rapid.T, a *Aggregate, b *batch.Batch, groups []int32) []string {
	whole, part, all := a.New(), a.New(), batch.Sequence(nil, groupCount)
	whole.Grow(groupCount)
	result := batch.NewVector(a.Type())
	for from, to := 0, 0; from < b.Rows; from = to {
		to = rapid.IntRange(from+1, b.Rows).Draw(t, "end")
		if rapid.Bool().Draw(t, "merged") {
			part.Reset()
			part.Grow(groupCount)
			must(t, part.Load(b.Slice(from, to)))
			must(t, part.Add(nil, groups[from:to]))
			state := batch.New(a.StateTypes())
			part.State(all, state.Columns)
			part.State(all, state.Columns)
			state.Rows = 2 * groupCount
			must(t, whole.Merge(all, withGarbage(state.Slice(groupCount, state.Rows)).Columns))
		} else {
			must(t, whole.Load(b))
			for row := from; row < to; row++ {
				must(t, whole.Add([]int32{int32(row)}, groups[row:row+1]))
			}
		}
		must(t, whole.Result(all, result))
	}
	return show(result)[result.Len()-groupCount:]
}

func must(t tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

func closeEnough(a, b string) bool {
	x, errX := strconv.ParseFloat(a, 64)
	y, errY := strconv.ParseFloat(b, 64)
	return a == b || errX == nil && errY == nil && math.Abs(x-y) <= 1e-9*max(1, math.Abs(x))
}

func FuzzBind(f *testing.F) {
	in := readInput(f, "i integer, f float, d decimal(10,2), s string, t time, l list(string)\n"+
		"-9223372036854775808 | NaN | 1.25 | añb | 2018-06-02 | [1; x]\n3 | -2.5 | 0 | '' | 0001-01-01 | []\nNULL | NULL | NULL | NULL | NULL | NULL")
	for _, doc := range Reference() {
		for _, args := range []string{"i", "d, i", "s, s, i", "s, i, s", "t, i", "'day', t", "NULL, NULL", "f, f, f, i"} {
			f.Add(doc.Name + "(" + args + ")")
		}
	}
	f.Add("CASE WHEN l[i] LIKE s OR d / f IN (1, 2e3) THEN t - INTERVAL '1 year 01:00' ELSE s::timestamp END")
	f.Fuzz(func(t *testing.T, text string) {
		tree, err := syntax.ParseExpr(text, diag.Pos{})
		if err != nil {
			return
		}
		if a, err := BindAggregate(tree, in.schema); err == nil {
			_, _ = aggregateWhole(a, in.rows, []int32{0, 0, 1}, 2)
		}
		if e, err := Bind(tree, in.schema); err == nil {
			_, _ = checkEval(t, e, in.rows)
		} else if !diag.IsBadInput(err) {
			t.Fatalf("%v is not a diag error", err)
		}
	})
}
