package oddity

import (
	"bytes"
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/shared"
)

const (
	load = iota
	current
	heat
	flow
)

func pumpSchema() batch.Schema {
	float := batch.Float.Type()
	return batch.Schema{{Name: "load", Type: float}, {Name: "current", Type: float}, {Name: "heat", Type: float}, {Name: "flow", Type: float}}
}

// pump makes a series in which current follows load, heat rises steadily, and flow is one of two values, mostly the lower.
func pump(rows int) *batch.Batch {
	r, b := rand.New(rand.NewPCG(1, 0)), batch.New(pumpSchema().Types())
	for i := range rows {
		x := r.NormFloat64()
		b.AppendValues(x, 2*x+0.4*r.NormFloat64(), float64(i)/500+0.3*r.NormFloat64(), 32+math.Floor(r.Float64()+0.2))
	}
	return b
}

func TestSeriesShowsASlightFaultThatLasts(t *testing.T) {
	shared.Long(t)
	all := pump(2000)
	m := must(Learn(t.Context(), open(t, pumpSchema(), all.Slice(0, 800)), Options{Series: true}))
	if !m.Series.Wanders[heat] || m.Series.Wanders[current] {
		t.Errorf("only heat wanders, and the model has %v", m.Series.Wanders)
	}
	if got := m.Series.Deviations[flow] * m.Columns[flow].Scale; got > 0.45 {
		t.Errorf("it misses flow by %v, and the mean would miss by 0.4", got)
	}
	b, s := all.Slice(800, 2000).Clone(), must(m.Bind(pumpSchema()))
	for i := 500; i < 800; i++ {
		b.Columns[current].Floats[i]++ // half of its deviation
	}
	b.Columns[flow].Floats[1100] = 90
	var trail Trail
	whole := slices.Clone(s.Follow(b, &trail))
	alone := countOdd(slices.DeleteFunc(s.Score(b.Slice(500, 800)), func(v Verdict) bool { return v.Column == heat })) // which has left its range
	// Averaged, 800 examples are only a few dozen independent ones. So false alarms are a few in a hundred, and not the share asked for.
	if found, wrong := countOdd(whole[500:800]), countOdd(whole[:500])+countOdd(whole[850:1100]); found < 270 || alone > 150 || wrong > 750/20 {
		t.Errorf("it found %d of 300 rows, and %d of them one by one, with %d false alarms", found, alone, wrong)
	}
	if v := whole[1100]; v.Column != flow || math.Abs(v.Expected.(float64)-32.2) > 0.3 || whole[1130].Odd {
		t.Errorf("a spike gave %+v, and later %+v", v, whole[1130])
	}

	trail = nil
	for from := 0; from < b.Rows; from += 100 {
		saved := must(json.Marshal(trail))
		if trail = nil; json.Unmarshal(saved, &trail) != nil {
			t.Fatal("the trail cannot be read back")
		}
		if !slices.Equal(must(m.Bind(pumpSchema())).Follow(b.Slice(from, from+100), &trail), whole[from:from+100]) {
			t.Fatalf("the verdicts differ after the trail was restored at row %d", from)
		}
	}
}

// The weights were set so that the answers can be worked out: b is a, and kind is "high" where a is above 10.
func TestVersion1Opens(t *testing.T) {
	m, schema := must(Load("testdata/version1.json")), fixtureSchema()
	b, s := batch.New(schema.Types()), must(m.Bind(schema))
	b.AppendValues(11.0, 11.0, "high")
	b.AppendValues(11.0, 11.0, "low")
	b.AppendValues(11.0, 30.0, "high")
	var trail Trail
	if v := s.Score(b); v[0].Odd || v[1].Expected != "high" || v[2].Column != 1 || v[2].ExpectedText() != "11.0" {
		t.Errorf("%+v", v)
	}
	if v := s.Follow(b, &trail); v[0].Odd || v[2].Column != 1 {
		t.Errorf("%+v", v)
	}
}

func fixtureSchema() batch.Schema {
	return batch.Schema{{Name: "a", Type: batch.Float.Type()}, {Name: "b", Type: batch.Float.Type()}, {Name: "kind", Type: batch.String.Type()}}
}

func FuzzParse(f *testing.F) {
	text := must(os.ReadFile("testdata/version1.json"))
	f.Add(text)
	f.Add(bytes.ReplaceAll(text, []byte("-1,"), []byte("3e38,")))
	f.Fuzz(func(t *testing.T, text []byte) {
		m, err := Parse("model", text)
		if err != nil {
			return
		}
		s, err := m.Bind(fixtureSchema())
		if err != nil {
			return
		}
		b, trail := batch.New(fixtureSchema().Types()), Trail{}
		b.AppendValues(1e300, -3.0, "other")
		for _, v := range append(slices.Clone(s.Score(b)), s.Follow(b, &trail)...) {
			if math.IsNaN(v.Score) || v.Odd && s.Reason(b, 0, v) == "" {
				t.Errorf("%+v", v)
			}
		}
	})
}
