package expr

import (
	"math/big"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/weir/weir/internal/batch"
)

// FuzzStrings covers the strings that are parsed while rows flow: values that are cast, and patterns.
func FuzzStrings(f *testing.F) {
	for _, seed := range [][2]string{
		{"2018-06-02T14:30:00.5+02:00", `FMDay, "the" DD Mon YYYY HH12:MI:SS.US`}, {"-12.3456e+2", `%1_.\%%`}, {"añb", `a_%b`},
		{"1 day -2.5 hours 01:30:00.25", `(\d+) (?i)(\w)|\2\&`}, {`\x00ff`, ""}, {"2147483647 hours", ""},
	} {
		f.Add(seed[0], seed[1])
	}
	schema := batch.Schema{{Name: "s", Type: batch.String.Type()}, {Name: "p", Type: batch.String.Type()}}
	var calls []*Expr
	for _, text := range []string{"to_char(TIMESTAMP '2018-06-02 14:30:00', p)", "regexp_replace(s, p, p, 'g')", "s ILIKE p"} {
		calls = append(calls, mustBind(f, text, schema))
	}
	casts := map[string][2]*Expr{}
	for _, to := range []string{"boolean", "integer", "float", "decimal(38,3)", "bytes", "timestamp", "date", "interval"} {
		casts[to] = [2]*Expr{mustBind(f, "s::"+to+"::string", schema), mustBind(f, "s::"+to+"::string::"+to+"::string", schema)}
	}
	f.Fuzz(func(t *testing.T, s, pattern string) {
		if !utf8.ValidString(s) || !utf8.ValidString(pattern) || len(s)+len(pattern) > 400 {
			return // readers let only UTF-8 in
		}
		row := batch.New(schema.Types())
		row.AppendValues(s, pattern)
		for _, call := range calls {
			if v, err := call.NewEvaluator().Eval(row); err == nil && !utf8.Valid(v.AppendText(nil, 0)) {
				t.Fatalf("%q and %q give %q", s, pattern, v.AppendText(nil, 0))
			}
		}
		for to, cast := range casts {
			if once, err := cast[0].NewEvaluator().Eval(row); err == nil {
				if twice, err := cast[1].NewEvaluator().Eval(row); err != nil || twice.Strings[0] != once.Strings[0] {
					t.Fatalf("%q as %s is %s, which does not read back: %v", s, to, once.Strings[0], err)
				}
			}
		}
		checkCastsAgainstTheLibrary(t, s)
		checkLike(t, s, pattern)
	})
}

func checkCastsAgainstTheLibrary(t *testing.T, s string) {
	if want, err := time.Parse(time.RFC3339Nano, s); err == nil {
		if got, err := parseTime(s); err == nil && got != want.UnixMicro() && got != want.UnixMicro()+1 { // we round, and it cuts
			t.Fatalf("%s is read as %v", s, time.UnixMicro(got).UTC())
		}
	}
	if got, err := parseDecimal(s, 3); err == nil {
		exact, _ := new(big.Rat).SetString(strings.TrimSpace(s))
		if want, _ := batch.ParseDecimal(exact.FloatString(3), 3); got != want {
			t.Fatalf("%s is read as %v, not %s", s, got, exact.FloatString(3))
		}
	}
}

func checkLike(t *testing.T, s, pattern string) {
	compiled, err := compileLike(pattern, "")
	must(t, err)
	same := regexp.MustCompile(`(?s)^` + strings.NewReplacer("%", ".*", "_", ".").Replace(regexp.QuoteMeta(pattern)) + "$")
	if got := compiled.tester()(s); got != same.MatchString(s) {
		t.Fatalf("%q LIKE %q is %v", s, pattern, got)
	}
}
