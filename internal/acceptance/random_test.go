package acceptance

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// disorder is the most by which a random row lags those before it.
const disorder = "40s"

// writeRandomFiles writes a.csv, b.csv and c.csv. Their floats are quarters, so that sums are exact in any order.
// In c.csv the columns come in another order, and x holds integers.
func writeRandomFiles(t *testing.T, dir string, seed uint64) {
	t.Helper()
	r := rand.New(rand.NewPCG(seed, 1))
	orNull := func(value any) any {
		if r.IntN(12) == 0 {
			return ""
		}
		return value
	}
	for i, name := range []string{"a", "b", "c"} {
		lines, now := []string{"t,k,s,v,x"}, time.Date(1969, 12, 31, 23, 40, 0, 0, time.UTC)
		if name == "c" {
			lines[0] = "k,t,s,v,x"
		}
		for range 1500 - 500*i {
			now = now.Add(time.Duration(r.IntN(4+2*i)) * time.Second)
			if r.IntN(200) == 0 {
				now = now.Add(5 * time.Minute)
			}
			fields := []any{
				now.Add(-time.Duration(r.IntN(4)*r.IntN(14)) * time.Second).Format(time.RFC3339), orNull(r.IntN(12)),
				orNull(pick(r, "red", "green", "blue", "grey")), orNull(r.IntN(41) - 10), orNull(fmt.Sprintf("%.2f", float64(r.IntN(400))/4)),
			}
			if name == "c" {
				fields[0], fields[1], fields[4] = fields[1], fields[0], r.IntN(100)
			}
			lines = append(lines, fmt.Sprintf("%v,%v,%v,%v,%v", fields...))
		}
		if err := os.WriteFile(filepath.Join(dir, name+".csv"), []byte(strings.Join(lines, "\n")+"\n"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// A randomStream has the columns t, k, s, v and x, so that any step can follow any other.
type randomStream struct {
	name string
	// inFileOrder marks a stream on which ties have a definite winner.
	inFileOrder bool
	weight      int // roughly, its rows over a file's
	read        bool
}

// A randomWorkflow writes the operators of a workflow whose rows are fully determined.
type randomWorkflow struct {
	r       *rand.Rand
	lines   []string
	streams []*randomStream
}

// lateMark stands where a source's lateness may go.
const lateMark = "<lateness>"

func newRandomWorkflow(seed uint64) string {
	w := &randomWorkflow{r: rand.New(rand.NewPCG(seed, 2))}
	for range 1 + w.r.IntN(3) {
		name := w.add("source", "", "from: %s.csv, time: t%s", pick(w.r, "a", "b", "c"), lateMark)
		w.streams = append(w.streams, &randomStream{name: name, inFileOrder: true, weight: 1})
	}
	for range 2 + w.r.IntN(7) {
		steps := []func(*randomStream) randomStream{
			w.filter, w.filter, w.filter, w.project, w.union, w.union, w.widen, w.guarded, w.aggregate, w.aggregate, w.byLabel,
			w.join, w.join, w.lookup, w.topK, w.dedupe, w.over, w.rank, w.sortOrLimit,
		}
		in := w.input()
		out := pick(w.r, steps...)(in)
		w.streams = append(w.streams, &out)
	}
	for _, s := range w.streams {
		if !s.read {
			columns := slices.DeleteFunc([]string{"t", "k", "s", "v", "x"}, func(string) bool { return w.r.IntN(3) == 0 })
			last := w.add("map", s.name, "select: [%s]", strings.Join(append(columns, "1 AS one"), ", "))
			w.add("sink", last, "to: out-%s.csv", s.name)
		}
	}
	return "operators:\n" + strings.Join(w.lines, "\n") + "\n"
}

// input takes a stream, usually the newest.
func (w *randomWorkflow) input() *randomStream {
	s := w.streams[len(w.streams)-1]
	if w.r.IntN(4) == 0 || s.weight > 8 {
		s = pick(w.r, slices.DeleteFunc(slices.Clone(w.streams), func(s *randomStream) bool { return s.weight > 8 })...)
	}
	s.read = true
	return s
}

func (w *randomWorkflow) other() *randomStream {
	s := pick(w.r, slices.DeleteFunc(slices.Clone(w.streams), func(s *randomStream) bool { return s.weight > 2 })...)
	s.read = true
	return s
}

func (w *randomWorkflow) add(kind, input, format string, args ...any) string {
	name := fmt.Sprint(strings.ReplaceAll(kind, "-", ""), len(w.lines))
	if input != "" {
		format = "input: [" + input + "], " + format
	}
	w.lines = append(w.lines, fmt.Sprintf("  - {name: %s, type: %s, %s}", name, kind, strings.TrimSuffix(fmt.Sprintf(format, args...), ", ")))
	return name
}

// shaped gives a step's output the usual five columns.
func (w *randomWorkflow) shaped(name string, weight int, t, k, s, v, x string) randomStream {
	return randomStream{weight: weight, name: w.add("map", name, `select: ["%s AS t", "%s AS k", "%s AS s", "%s AS v", "%s AS x"]`, t, k, s, v, x)}
}

func (w *randomWorkflow) condition() string {
	parts := make([]string, 1+w.r.IntN(3))
	for i := range parts {
		parts[i] = pick(w.r, "k < 9", "k IN (1, 2, 3, 5, 8, 11)", "(k IS NULL OR k > 1)", "s <> 'red'", "s LIKE '%e%'", "v > -5", "x < 90.5",
			"v <> 0 AND 100 / v < 40", "x / 2 < 40", "t > '1969-12-31 23:45:00'", "(v < 20 OR s = 'blue')", "x IS NOT NULL")
	}
	return strings.Join(parts, " AND ")
}

func (w *randomWorkflow) filter(in *randomStream) randomStream {
	return randomStream{name: w.add("filter", in.name, `where: "%s"`, w.condition()), inFileOrder: in.inFileOrder, weight: in.weight}
}

// guarded filters by a division that could move ahead of a map, behind a guard that cannot.
func (w *randomWorkflow) guarded(in *randomStream) randomStream {
	computed := w.shaped(in.name, in.weight, "t", "abs(v)", "s", "v", "x")
	return randomStream{name: w.add("filter", computed.name, "where: k > 0 AND 100 / v < 40"), inFileOrder: in.inFileOrder, weight: in.weight}
}

func (w *randomWorkflow) project(in *randomStream) randomStream {
	out := w.shaped(in.name, in.weight, "t", pick(w.r, "k", "v % 7", "coalesce(k, 0)"), pick(w.r, "s", "upper(s)"), pick(w.r, "v", "k"), pick(w.r, "x", "x + 0.5"))
	out.inFileOrder = in.inFileOrder
	return out
}

func (w *randomWorkflow) union(in *randomStream) randomStream {
	other := w.other()
	return randomStream{name: w.add("union", in.name+", "+other.name, ""), weight: in.weight + other.weight}
}

// widen filters a union in which c.csv's integers may become floats, by a condition that tells the two apart.
func (w *randomWorkflow) widen(in *randomStream) randomStream {
	both := w.add("union", in.name+", "+w.add("source", "", "from: c.csv, time: t%s", lateMark), "")
	return randomStream{name: w.add("filter", both, "where: x / 16 > 1"), weight: in.weight + 1}
}

func (w *randomWorkflow) aggregate(in *randomStream) randomStream {
	windows := [][2]string{
		{"window: {size: 1m, time: t}, ", "window_start"}, {"window: {size: 7s, time: t}, ", "window_end"},
		{"window: {size: 90s, slide: 1m, time: t}, ", "window_start"}, {"window: {size: 2m, slide: 30s, time: t}, ", "window_start"},
		{"window: {gap: 20s, time: t}, ", "window_end"}, {"window: {gap: 45s, time: t}, ", "window_start"}, {"", "latest"},
	}
	if in.inFileOrder {
		windows = append(windows, [2]string{"window: {rows: 3, time: t}, ", "window_end"})
	}
	window, keys := pick(w.r, windows...), pick(w.r, [3]string{"k", "k", "first"}, [3]string{"k, s", "k", "s"}, [3]string{"s", "n % 12", "s"}, [3]string{"", "n % 12", "first"})
	if window[0] == "" && keys[0] == "" {
		window[1] = "coalesce(latest, TIMESTAMP '1970-01-01')"
	}
	name := w.add("aggregate", in.name, `by: [%s], %sselect: ["count(*) AS n", "%s AS total", "max(x) - min(x) AS spread", "min(s) AS first", "max(t) AS latest"]`,
		keys[0], window[0], pick(w.r, "sum(v)", "count(DISTINCT v)", "sum(v) FILTER (WHERE x > 50)"))
	return w.shaped(name, in.weight, window[1], keys[1], keys[2], "total", "spread")
}

// byLabel groups by an event-time key instead of a window.
func (w *randomWorkflow) byLabel(in *randomStream) randomStream {
	labelled := w.add("window", in.name, "time: t, size: 1m%s", pick(w.r, "", ", slide: 20s"))
	name := w.add("aggregate", labelled, `by: [window_start, s], select: ["count(*) AS n", "sum(x) AS total", "min(k) AS least"]`)
	return w.shaped(name, in.weight, "window_start", "least", "s", "n", "total")
}

func (w *randomWorkflow) join(in *randomStream) randomStream {
	right := w.add("map", w.other().name, `select: [t, k, s AS rs, v AS rv]`)
	rt, lt := right+".t", in.name+".t"
	match := pick(w.r,
		"window: {size: 30s, time: t}", `window: {size: 20s, slide: 10s, time: t}, on: "rv > 0"`,
		fmt.Sprintf(`on: "%s BETWEEN %s - INTERVAL '10' SECOND AND %[2]s + INTERVAL '25' SECOND"`, rt, lt),
		fmt.Sprintf(`on: "%s > %s AND %[1]s - %[2]s < INTERVAL '40' SECOND AND v <> rv AND s <> 'blue'"`, rt, lt),
		fmt.Sprintf(`on: "%s + INTERVAL '5' SECOND <= %s AND %[2]s <= %[1]s + INTERVAL '30' SECOND"`, rt, lt),
		fmt.Sprintf(`on: "%s = %s"`, rt, lt))
	name := w.add("join", in.name+", "+right, "kind: %s, by: [k], %s", pick(w.r, "inner", "left"), match)
	return w.shaped(name, 3*in.weight, "t", "k", pick(w.r, "s", "rs"), "rv", "x")
}

func (w *randomWorkflow) lookup(in *randomStream) randomStream {
	table := w.add("aggregate", w.other().name, `by: [k], select: ["max(s) AS rs", "count(*) %% 30 AS rv"]`)
	name := w.add("join", in.name+", "+table, "kind: %s, by: [k]%s", pick(w.r, "inner", "left"), pick(w.r, "", `, on: "rv > 5"`, `, on: "v < rv"`))
	return w.shaped(name, in.weight, "t", "k", pick(w.r, "s", "rs"), pick(w.r, "v", "rv"), "x")
}

// order leaves ties only between equal rows, unless the file's order settles them.
func (w *randomWorkflow) order(in *randomStream, first string) string {
	if in.inFileOrder {
		return first
	}
	return first + ", t, k, s, v, x"
}

func (w *randomWorkflow) topK(in *randomStream) randomStream {
	name := w.add("top-k", in.name, "k: %d, by: [%s], order: [%s]%s", pick(w.r, 1, 3, 40), pick(w.r, "", "k", "s"),
		w.order(in, pick(w.r, "x DESC", "v NULLS FIRST", "s DESC NULLS LAST")), pick(w.r, "", ", window: {size: 2m, time: t}"))
	return w.shaped(name, in.weight, "t", "k", "s", "v", "x")
}

func (w *randomWorkflow) dedupe(in *randomStream) randomStream {
	name := w.add("dedupe", in.name, pick(w.r, "by: [k, s], time: t", "by: [k, s], time: t, within: 1m", "by: [k, s, t]"))
	if in.inFileOrder {
		return randomStream{name: name, weight: in.weight}
	}
	return w.shaped(name, in.weight, "t", "k", "s", "k + 1", "k * 0.25::float")
}

func (w *randomWorkflow) over(in *randomStream) randomStream {
	order := w.order(in, pick(w.r, "t", "t", "t DESC"))
	calls := []string{"lag(v)", "lag(v, 3, -1)", "lead(v)", "row_number()", "rank()", "dense_rank()", "sum(v)", "count(*) OVER (ROWS UNBOUNDED PRECEDING)", "max(v) OVER (ROWS 4 PRECEDING)"}
	if order == "t" {
		calls = append(calls, "sum(v) OVER (RANGE INTERVAL '1' MINUTE PRECEDING)", "count(v) OVER (RANGE INTERVAL '10' SECOND PRECEDING)")
	}
	name := w.add("over", in.name, `by: [%s], order: [%s], select: ["%s AS one", "coalesce(%s, 0) * 0.25::float AS two"]`, pick(w.r, "", "k", "k, s"), order, pick(w.r, calls...), pick(w.r, calls...))
	return w.shaped(name, in.weight, "t", "k", "s", "one", "two")
}

func (w *randomWorkflow) rank(in *randomStream) randomStream {
	name := w.add("over", in.name, `by: [k], order: [%s], select: ["row_number() AS place"]`, w.order(in, pick(w.r, "x DESC", "t")))
	return w.shaped(w.add("filter", name, "where: place <= 5 AND k > 0"), in.weight, "t", "k", "s", "place", "x")
}

func (w *randomWorkflow) sortOrLimit(in *randomStream) randomStream {
	name := in.name
	if !in.inFileOrder || w.r.IntN(2) == 0 {
		name = w.add("sort", in.name, "order: [%s]", w.order(in, pick(w.r, "t", "v DESC", "s")))
	}
	return randomStream{name: w.add("limit", name, "rows: %d, offset: %d", pick(w.r, 0, 10, 700), pick(w.r, 0, 33)), inFileOrder: true, weight: 1}
}
