package sample

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/weir/weir/internal/operator/endpoint"
	"github.com/weir/weir/internal/workflow"
)

const eventCount = 200_000

// events makes 100 rows a second, in which few has 10 values, some 20,000 and id one for each row.
func events() string {
	var out strings.Builder
	out.WriteString("t,id,few,some\n")
	random := rand.New(rand.NewPCG(1, 2))
	for i := range eventCount {
		at := time.UnixMilli(int64(10 * i)).UTC().Format("2006-01-02T15:04:05.000Z")
		fmt.Fprintf(&out, "%s,%d,%d,%d\n", at, 1e6+i, random.IntN(10), 1e5+random.IntN(20_000))
	}
	return out.String()
}

// sampled samples operators that end in one named z. The clock stands still, so no trial is cut short for time.
func sampled(t *testing.T, dir, stdin, operators string) (statistics Statistics) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		text := "operators: [{name: out, type: sink, input: z, to: out.csv}, " + operators + "]"
		w, err := workflow.Parse(t.Context(), filepath.Join(dir, "w.yaml"), []byte(text), workflow.Options{Streams: endpoint.Streams{Stdin: strings.NewReader(stdin)}})
		if err != nil {
			t.Fatal(err)
		}
		defer w.Close()
		if statistics, err = Workflow(w); err != nil {
			t.Fatal(err)
		}
	})
	return statistics
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance*want) {
		t.Errorf("%s: got %.6g, want %.6g within %v%%", what, got, want, 100*tolerance)
	}
}

func TestExtrapolationIsNearTheTrueCount(t *testing.T) {
	dir := t.TempDir()
	for name, content := range map[string]string{"events.csv": events(), "names.csv": "few,name\n1,one\n2,two\n2,deux\n"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	const source, count = "{name: e, type: source, from: events.csv, time: t}, ", "type: aggregate, input: e, select: [count(*) AS n], "
	for _, c := range []struct {
		operator        string
		rows, tolerance float64
	}{
		{"type: filter, input: e, where: few < 3", 60_000, 0.05},
		{count + "by: [few]", 10, 0.01},
		{count + "by: [some]", 20_000, 0.1},
		{count + "by: [id]", eventCount, 0.02},
		{count + "by: [few], window: {size: 10s}", 2000, 0.1},
		{count + "by: [few], window: {size: 1000s}", 20, 0.1},
		{count + "by: [few], window: {size: 1d}", 10, 0.1},
		{count + "by: [some], window: {size: 1000s}", 2 * 20_000 * (1 - math.Exp(-5)), 0.1},
		{"type: dedupe, input: e, by: [some]", 20_000, 0.1},
		{"type: top-k, input: e, k: 3, by: [few], order: [some]", 30, 0.01},
		{"type: limit, input: e, rows: 100", 100, 0.01},
		{"type: join, input: [e, names], by: [few]}, {name: names, type: source, from: names.csv", 60_000, 0.05},
		{"type: join, input: [e, twin], by: [id]}, {name: twin, type: filter, input: e, where: few < 5", 100_000, 0.1},
	} {
		s := sampled(t, dir, "", source+"{name: z, "+c.operator+"}")
		in := s["e"].Source.Rows
		if s["twin"] != nil {
			in *= 1 + s["twin"].Runs[0].Selectivity[0]
		}
		near(t, c.operator, in*s["z"].Runs[0].Selectivity[0], c.rows, c.tolerance)
	}

	s := sampled(t, dir, "", source+"{name: z, type: filter, input: e, where: few <> 0 AND some / few > 0}")
	near(t, "rows", s["e"].Source.Rows, eventCount, 0.02)
	near(t, "rate", s["e"].Source.RowsPerSec, 100, 0.01)
	near(t, "the guard", s["z"].Passing[0], 0.9, 0.02)
	near(t, "a condition that fails alone", s["z"].Passing[1], 1, 0)

	if s = sampled(t, dir, "", source+"{name: z, type: filter, input: e, where: some / few > 0}"); s["z"].Runs[0] != nil {
		t.Error("an operator that fails has statistics")
	}
}

func TestEndlessInputCountsForAnHour(t *testing.T) {
	text := events()
	for keys, want := range map[string]float64{"time: t": 100 * 3600, "rate: 5000/s": 5000 * 3600, "": DefaultRowsPerSec * 3600} {
		s := sampled(t, t.TempDir(), text, `{name: z, type: source, from: "-", `+keys+"}")
		near(t, keys, s["z"].Source.Rows, want, 0.01)
	}
}
