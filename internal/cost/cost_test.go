package cost

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/weir/weir/internal/hardware"
	"github.com/weir/weir/internal/store"
)

var now = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func grouping(stateBytes float64) Work {
	return Work{Kind: "aggregate", Tasks: 1, Columns: 4, RowBytes: 20, Load: Load{Rows: 1e9, Selectivity: 0.01, StateBytes: stateBytes}}
}

// known returns a store with the given examples.
func known(t *testing.T, origin Origin, examples ...Example) *store.Store {
	t.Helper()
	s, err := store.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Close() })
	for i, e := range examples {
		if err := Keep(s, origin, now.Add(time.Duration(i)*time.Second), []Example{e}); err != nil {
			t.Fatal(err)
		}
	}
	return s
}

func near(t *testing.T, what string, got, want, factor float64) {
	t.Helper()
	if !(got < want*factor && want < got*factor) {
		t.Errorf("%s is %g, want %g to within a factor of %g", what, got, want, factor)
	}
}

func TestAnalyticCostGrowsAsCachesRunOut(t *testing.T) {
	p, last := hardware.Typical(), 0.0
	for _, bytes := range []float64{10e3, 200e3, 4e6, 60e6, 1e9} {
		secs := Analytic(p, grouping(bytes))
		if secs <= last {
			t.Errorf("%g bytes of state take %g, and less took %g", bytes, secs, last)
		}
		last = secs
	}
	split := grouping(8e6)
	if split.Tasks = 4; Analytic(p, split) >= Analytic(p, grouping(8e6)) {
		t.Error("partitioning left each task a smaller state, and saved nothing by it")
	}
}

func TestASampleScalesTheRowsButNotTheWaking(t *testing.T) {
	w := grouping(0)
	w.Kind = "filter"
	w.Sample, w.SampledSecs = w.Load, 50*Analytic(hardware.Typical(), w)
	m := Open(nil).Here()
	flatOut := m.Price(w)
	near(t, "the price", flatOut.Secs, w.SampledSecs, 1.000001)
	if flatOut.Origin != Sampled || m.Price(grouping(1e6)).Origin != Default {
		t.Errorf("the origin is %v", flatOut.Origin)
	}
	w.BatchRows = 1
	near(t, "a waking", m.Price(w).Secs-flatOut.Secs, coldCaches*hardware.Typical().WakeSecs, 1.000001)
}

// The truth here is twice the analytic cost in cache, and more outside it.
func TestMicroBenchmarksCorrectTheAnalyticModel(t *testing.T) {
	truth := func(w Work) float64 { return Analytic(hardware.Typical(), w) * 2 * math.Pow(w.StateBytes/1e6, 0.15) }
	var examples []Example
	for random := rand.New(rand.NewPCG(1, 1)); len(examples) < 20; {
		w := grouping(1e6 * math.Pow(1000, random.Float64()))
		examples = append(examples, Example{Work: w, Secs: truth(w) * math.Exp(0.03*random.NormFloat64())})
	}
	m := Open(known(t, Calibrated, examples...)).Here()
	for _, bytes := range []float64{3e6, 30e6, 300e6} {
		price := m.Price(grouping(bytes))
		if near(t, "the price", price.Secs, truth(grouping(bytes)), 1.1); price.Origin != Calibrated || price.Spread >= analyticSpread {
			t.Errorf("got %+v", price)
		}
	}
	if s := m.Summaries(); len(s) != 1 || s[0].Calibrated != 20 || s[0].Error < 1 || s[0].Error > 1.1 {
		t.Errorf("got %+v", s)
	}
}

func ran(lineage, chain string, secs float64) Example {
	w := grouping(1e6)
	w.Subject, w.Lineage, w.Chain = "subject", lineage, chain
	return Example{Work: w, Secs: secs}
}

func TestRunsOfAnOperatorCountMostInTheirOwnChain(t *testing.T) {
	m := Open(known(t, Learned, ran("a", "alone", 1e-6), ran("b", "alone", 1.5e-6))).Here()
	same, rechained, elsewhere := m.Price(ran("a", "alone", 0).Work), m.Price(ran("a", "chained", 0).Work), m.Price(ran("c", "alone", 0).Work)
	near(t, "the same chain", same.Secs, 1e-6, 1.06)
	near(t, "another chain", rechained.Secs, 1e-6, 1.1)
	near(t, "another workflow", elsewhere.Secs, 1.2e-6, 1.6)
	if same.Origin != Learned || same.Spread >= rechained.Spread || rechained.Spread >= elsewhere.Spread {
		t.Errorf("got %+v, %+v and %+v", same, rechained, elsewhere)
	}
}

func TestOneSlowRunDoesNotPoisonButALastingChangeIsLearned(t *testing.T) {
	quick, slow := ran("a", "alone", 1e-6), ran("a", "alone", 5e-6)
	near(t, "after one slow run", Open(known(t, Learned, quick, slow)).Here().Price(quick.Work).Secs, 1e-6, 1.1)
	near(t, "after many", Open(known(t, Learned, quick, quick, quick, quick, slow, slow, slow, slow, slow, slow, slow)).Here().Price(quick.Work).Secs, 5e-6, 1.1)
}

func TestRecallFollowsTheExpectationWhileTheDataIsAlike(t *testing.T) {
	e := ran("a", "alone", 0)
	e.Measured, e.Expected = Yield{Rows: 500, StateBytes: Unknown}, Yield{Rows: 100}
	m, rows := Open(known(t, Learned, e)).Here(), func(y Yield) float64 { return y.Rows }
	for expected, want := range map[float64]float64{100: 500, 200: 1000, 1000: 0, 0: 0} {
		if got, ok := m.Recall(e.Work, "", rows, expected); got.Value != want || ok != (want > 0) {
			t.Errorf("expecting %v: got %v, want %v", expected, got, want)
		}
	}
	if _, ok := m.Recall(ran("b", "", 0).Work, "", rows, 100); ok {
		t.Error("recalled another sub-workflow's rows")
	}
	if _, ok := m.Recall(e.Work, "", func(y Yield) float64 { return y.StateBytes }, 0); ok {
		t.Error("recalled what was not measured")
	}
}

func TestASampleCarriesOverToOtherHardware(t *testing.T) {
	s, slow := known(t, Calibrated), hardware.Typical()
	slow.ClockHz, slow.BytesPerSec = slow.ClockHz/3, slow.BytesPerSec/3
	text, _ := json.Marshal(slow)
	if err := s.SaveMachine(store.Machine{ID: "small-board", At: now, Profile: text}); err != nil {
		t.Fatal(err)
	}
	k, w := Open(s), Work{Kind: "filter", Tasks: 1, SampledSecs: 1e-6}
	board, err := k.Machine("small-board")
	if err != nil {
		t.Fatal(err)
	}
	near(t, "the board's price", board.Price(w).Secs, 3e-6, 1.000001)
	if _, err := k.Machine("small-bord"); err == nil || !strings.Contains(err.Error(), `did you mean "small-board"`) {
		t.Errorf("got %v", err)
	}
}

func TestNonsenseIsNotImported(t *testing.T) {
	const record = `{"type":"record","machine":"m","platform":"p","kind":"k","subject":"","name":"","origin":"learned","labels":{},"at":"%d-01-01T00:00:00Z","numbers":{%s}}`
	for want, line := range map[string]string{
		`"s" is -1`:         fmt.Sprintf(record, 2030, `"s":-1`),
		`needs "tasks"`:     fmt.Sprintf(record, 2030, `"s":1e-6`),
		`"state" is 1e+300`: fmt.Sprintf(record, 2030, `"state":1e300`),
		"in the future":     fmt.Sprintf(record, 2031, ""),
		"speedup is 0":      `{"type":"machine","id":"m","at":"2030-01-01T00:00:00Z","profile":{"cores":2}}`,
	} {
		text := `{"type":"weir-export","version":1}` + "\n" + line + "\n" + `{"type":"end"}`
		if _, err := Import(known(t, Learned), "x", strings.NewReader(text), now); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestTheCostOfWakingSaysNothingOfFullBatches(t *testing.T) {
	var examples []Example
	for _, lineage := range []string{"a", "b", "c", "d"} {
		e := ran(lineage, "alone", 1e-3)
		e.BatchRows = 1
		examples = append(examples, e)
	}
	m, w := Open(known(t, Learned, examples...)).Here(), ran("a", "alone", 0).Work
	near(t, "flat out", m.Price(w).Secs, Analytic(m.Profile, w), 1.000001)
	w.BatchRows = 400
	near(t, "in large batches", m.Price(w).Secs, Analytic(m.Profile, w), 1.000001)
	w.BatchRows = 1
	near(t, "a row at a time", m.Price(w).Secs, 1e-3, 1.2)
}
