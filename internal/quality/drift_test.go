package quality

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
)

func repeated(header string, counts map[string]int) string {
	for value, n := range counts {
		header += strings.Repeat("\n"+value, n)
	}
	return header + "\n"
}

func TestThresholds(t *testing.T) {
	a, b := repeated("v", map[string]int{"x": 3000, "y": 7000}), repeated("v", map[string]int{"x": 4000, "y": 6000})
	const both = "feature: [{name: v, type: BYTES, skewComparator: {infinityNorm: {threshold: 0.01}}, driftComparator: {jensenShannonDivergence: {threshold: 0.001}}}]"
	for _, c := range []struct {
		schema *Schema
		how    Comparing
		want   string
	}{
		{nil, Comparing{}, ""}, // 0.1 is not above 0.1
		{nil, Comparing{LInfinity: new(0.09)}, "v:COMPARATOR_L_INFTY_HIGH"},
		{nil, Comparing{JensenShannon: new(0.0)}, "v:COMPARATOR_JENSEN_SHANNON_DIVERGENCE_HIGH"},
		{must(parseSchema(both)), Comparing{LInfinity: new(0.0)}, "v:COMPARATOR_JENSEN_SHANNON_DIVERGENCE_HIGH"},
		{must(parseSchema(both)), Comparing{Skew: true}, "v:COMPARATOR_L_INFTY_HIGH"},
	} {
		r := must(Drift(t.Context(), piped(t, a), piped(t, b), c.schema, c.how))
		if info := r.Anomalies.DriftSkew[0]; codes(r) != c.want || (info.Skew != nil) != c.how.Skew || (info.Drift != nil) == c.how.Skew {
			t.Errorf("%+v: got %q and %v, want %q", c.how, codes(r), info, c.want)
		}
	}
}

func TestChanceRaisesFewAlarmsAndAShiftIsFound(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	sample := func(rows int, shift float64) Opener {
		return piped(t, lines("x,kind", rows, func(int) any {
			return fmt.Sprintf("%.4f,%c", random.NormFloat64()+shift, 'a'+random.IntN(8))
		}))
	}
	alarms := 0
	for i := range 100 {
		alarms += must(Drift(t.Context(), sample(300, 0), sample(30+3*i, 0), nil, Comparing{})).Errors
	}
	if alarms > 2 {
		t.Errorf("%d of 200 columns drifted by chance", alarms)
	}
	if r := must(Drift(t.Context(), sample(300, 0), sample(300, 1), nil, Comparing{})); r.Errors != 1 || r.Anomalies.ByColumn["x"] == nil {
		t.Error(codes(r))
	}
}

func TestManyRareLabels(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	sample := func(prefix string, rows, labels int) Opener {
		return piped(t, lines("user", rows, func(int) any { return fmt.Sprint(prefix, random.IntN(labels)) }))
	}
	for _, c := range []struct{ earlier, later, labels int }{{1000, 1000, 900}, {3000, 3000, 2000}, {3000, 300, 500}} {
		for range 10 {
			if r := must(Drift(t.Context(), sample("u", c.earlier, c.labels), sample("u", c.later, c.labels), nil, Comparing{})); r.Errors > 0 {
				t.Fatalf("%v drifted by chance: %s", c, descriptions(r))
			}
		}
		r := must(Drift(t.Context(), sample("u", c.earlier, c.labels), sample("v", c.later, c.labels), nil, Comparing{}))
		if got := r.Anomalies.DriftSkew[0].Drift[1].Value; got != 1 || r.Errors != 1 {
			t.Errorf("%v with no label in common: a divergence of %v, and %q", c, got, codes(r))
		}
	}
}

func TestARisingKeyIsComparedOnlyOnRequest(t *testing.T) {
	day := func(first int) Opener { return piped(t, lines("id", 200, func(i int) any { return first + i })) }
	if r := must(Drift(t.Context(), day(0), day(200), nil, Comparing{})); r.Errors > 0 || !strings.Contains(fmt.Sprint(r.Listings), "like a key") {
		t.Error(codes(r), r.Listings)
	}
	schema := must(parseSchema("feature: [{name: id, type: INT, driftComparator: {infinityNorm: {threshold: 0.1}}}]"))
	if r := must(Drift(t.Context(), day(0), day(200), schema, Comparing{})); codes(r) != "id:COMPARATOR_L_INFTY_HIGH" {
		t.Error(codes(r))
	}
}

func TestWhatHasNoDistance(t *testing.T) {
	a := lines("id,at,size,sparse,gone", 200, func(i int) any { return fmt.Sprintf("a%d,2024-01-01,%d,1,1", i, i) })
	b := lines("id,at,size,sparse,fresh", 200, func(i int) any { return fmt.Sprintf("b%d,2024-01-02,%dkg,%s,1", i, i, []string{"", "1"}[i%2]) })
	r := must(Drift(t.Context(), piped(t, a), piped(t, b), nil, Comparing{}))
	if want := "fresh:SCHEMA_NEW_COLUMN gone:SCHEMA_MISSING_COLUMN size:UNEXPECTED_DATA_TYPE sparse:FEATURE_TYPE_LOW_FRACTION_PRESENT"; codes(r) != want {
		t.Error(codes(r))
	}
	mentions(t, descriptions(r)+fmt.Sprint(r.Listings), `"0kg", at stdin:2`, "from 100% to 50%", "[id nearly all its values differ]", "[at it holds times]")
	if r := must(Drift(t.Context(), piped(t, a), piped(t, "id,at,size,sparse,gone\n"), nil, Comparing{})); codes(r) != ":DATASET_LOW_NUM_EXAMPLES" {
		t.Error(codes(r))
	}
}

func TestSketchesKeepTheDistances(t *testing.T) {
	const rows = 3 * mostExact
	// x is uniform, and shifts by a half. A share of the labels are one word, and the rest all differ.
	side := func(shift float64, common int) Opener {
		return piped(t, lines("x,label", rows, func(i int) any {
			label := fmt.Sprint("v", shift, i)
			if i%8 < common {
				label = "common"
			}
			return fmt.Sprintf("%.7f,%s", shift+float64(i*7919%rows)/rows, label)
		}))
	}
	r := must(Drift(t.Context(), side(0, 1), side(0.5, 3), nil, Comparing{}))
	// The first three bins of x have the shares 0.2 and 0, 0.2 and 0, and 0.15 and 0.05. Four are even, and the last three mirror the first.
	mixed := 0.15*math.Log2(1.5) + 0.05*math.Log2(0.5)
	for _, c := range [][2]float64{
		{r.Anomalies.DriftSkew[0].Drift[0].Value, 0.2}, {r.Anomalies.DriftSkew[0].Drift[1].Value, 0.4 + mixed}, {r.Anomalies.DriftSkew[1].Drift[0].Value, 0.25},
	} {
		if math.Abs(c[0]-c[1]) > 0.015 {
			t.Errorf("got %v, want %v", c[0], c[1])
		}
	}
}
