package oddity

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/connector/file"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/shared"
)

// The columns of a ship's log, after its id.
const (
	speed = 1 + iota
	power
	fuel
	mode
	wind
)

func shipSchema() batch.Schema {
	float := batch.Float.Type()
	return batch.Schema{
		{Name: "id", Type: batch.Int.Type()}, {Name: "speed", Type: float}, {Name: "power", Type: float}, {Name: "fuel", Type: float},
		{Name: "mode", Type: batch.String.Type()}, {Name: "wind", Type: float},
	}
}

// ships makes rows in which power is the cube of speed, fuel follows power, mode follows speed, and wind follows nothing.
func ships(rows int, seed uint64) *batch.Batch {
	r, b := rand.New(rand.NewPCG(seed, 0)), batch.New(shipSchema().Types())
	for i := range rows {
		knots := 4 + 16*r.Float64()
		watts := knots * knots * knots
		b.AppendValues(i, knots+0.1*r.NormFloat64(), watts*(1+0.02*r.NormFloat64()), 50+watts/5+15*r.NormFloat64(),
			[]string{"harbour", "coast", "sea"}[int(knots-4)/6], 10+3*r.NormFloat64())
		if r.IntN(20) == 0 {
			b.Columns[1+r.IntN(5)].SetNull(i)
		}
	}
	return b
}

func open(t testing.TB, schema batch.Schema, b *batch.Batch) connector.Source {
	t.Helper()
	text := []byte(strings.Join(schema.Names(), ","))
	for i := range b.Rows {
		separator := byte('\n')
		for _, v := range b.Columns {
			text, separator = v.AppendText(append(text, separator), i), ','
		}
	}
	path := filepath.Join(t.TempDir(), "rows.csv")
	if err := os.WriteFile(path, text, 0o600); err != nil {
		t.Fatal(err)
	}
	source, err := file.OpenSource(t.Context(), file.Input{Path: path})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = source.Close() })
	return source
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var learnedShips struct {
	sync.Once
	*Model
}

func shipModel(t testing.TB) *Model {
	shared.Long(t)
	learnedShips.Do(func() {
		learnedShips.Model = must(Learn(t.Context(), open(t, shipSchema(), ships(8000, 1)), Options{FalseAlarms: 0.005}))
	})
	return learnedShips.Model
}

func countOdd(verdicts []Verdict) (n int) {
	for _, v := range verdicts {
		if v.Odd {
			n++
		}
	}
	return n
}

func TestCleanRowsAlarmAtTheRateAskedFor(t *testing.T) {
	small := must(Learn(t.Context(), open(t, shipSchema(), ships(400, 1)), Options{FalseAlarms: 0.005}))
	for _, m := range []*Model{shipModel(t), small} {
		odd := countOdd(must(m.Bind(shipSchema())).Score(ships(20000, 2)))
		if t.Log(m.Rows, m.Threshold, odd); odd < 25 || odd > 250 {
			t.Errorf("after %d rows, %d of 20000 clean ones are odd, and about 100 should be", m.Rows, odd)
		}
	}
}

// Each wrong value is another row's, so no check of one column could find it.
func TestSwappedValuesAreFoundAndNamed(t *testing.T) {
	s, clean := must(shipModel(t).Bind(shipSchema())), ships(1000, 3)
	for _, column := range []int{speed, power, fuel, mode} {
		bad, donors := clean.Clone(), ships(1000, 4)
		bad.Columns[column] = donors.Columns[column]
		wrong, named, near := 0, 0, 0
		for i, v := range s.Score(bad) {
			truth := clean.Columns[column].Value(i)
			if truth == nil || bad.Columns[column].IsNull(i) || math.Abs(clean.Columns[speed].Floats[i]-donors.Columns[speed].Floats[i]) < 7 {
				continue
			}
			if wrong++; v.Column == column {
				named++
				if x, is := v.Expected.(float64); v.Expected == truth || is && math.Abs(x-truth.(float64)) < 0.1*x+0.03*slices.Max(clean.Columns[column].Floats) {
					near++
				}
			}
		}
		if t.Log(wrong, named, near); named < wrong*9/10 || near < named*9/10 {
			t.Errorf("%s: of %d wrong values, %d were named, and %d put right", shipSchema()[column].Name, wrong, named, near)
		}
	}
}

func TestGradientMatchesDifferences(t *testing.T) {
	s := newShape([]Column{{Low: -9, High: 9}, {Categories: []string{"a", "b"}}, {Low: -9, High: 9}, {Low: -9, High: 9}}, 5)
	tr, row := newTrainer(s, nil, 1, 1), []float64{0.7, 1, math.NaN(), -1.2}
	for i := range tr.weights {
		tr.weights[i] = tr.random.NormFloat64() / 2
	}
	tr.learn(row)
	for i, w := range tr.weights {
		tr.weights[i] = w + 1e-6
		above := tr.rowLoss(row)
		tr.weights[i] = w - 1e-6
		want := (above - tr.rowLoss(row)) / 2e-6
		if tr.weights[i] = w; math.Abs(want-tr.gradient[i]) > 1e-5 {
			t.Errorf("weight %d has the gradient %v, and differences give %v", i, tr.gradient[i], want)
		}
	}
}

func TestSeedFixesTheModel(t *testing.T) {
	source := open(t, shipSchema(), ships(150, 1))
	text := func(seed int) []byte { return must(must(Learn(t.Context(), source, Options{Seed: seed})).Text()) }
	if first := text(1); !bytes.Equal(first, text(1)) || bytes.Equal(first, text(2)) || !bytes.HasPrefix(first, []byte(FileStart)) {
		t.Error("equal seeds, and only those, should give equal files")
	}
}

func TestVerdictIsTheRowsOwn(t *testing.T) {
	m, b := shipModel(t), ships(300, 5)
	b.Columns[fuel] = ships(300, 6).Columns[fuel]
	whole := must(m.Bind(shipSchema())).Score(b)
	s := must(must(Parse("copy", must(m.Text()))).Bind(shipSchema()))
	for i := b.Rows - 1; i >= 0; i-- {
		if alone := s.Score(b.Slice(i, i+1))[0]; alone != whole[i] {
			t.Fatalf("row %d is %+v alone and by the saved model, but %+v in its batch", i, alone, whole[i])
		}
	}
}

func TestStrangeValues(t *testing.T) {
	schema := shipSchema()
	schema[wind].Type = batch.String.Type()
	b, s := batch.New(schema.Types()), must(shipModel(t).Bind(schema))
	b.AppendValues(nil, 12.0, nil, nil, "", "")
	b.AppendValues(1, 12.0, math.NaN(), 395.0, "coast", " 9.5")
	b.AppendValues(1, 12.0, 1728.0, 395.0, "coast", "calm")
	b.AppendValues(1, 12.0, math.Inf(-1), 395.0, "coast", "9")
	b.AppendValues(1, 12.0, 1728.0, 1e300, "coast", "9")
	b.AppendValues(1, 12.0, 1728.0, 395.0, "flying", "9")
	for i, want := range []int{-1, -1, wind, power, fuel, mode} {
		if v := s.Score(b)[i]; v.Column != want || math.IsNaN(v.Score) || math.IsInf(v.Score, 0) {
			t.Errorf("row %d is %+v, and its suspect should be %d", i, v, want)
		}
	}
	if reason := s.Reason(b, 5, s.Score(b)[5]); !strings.HasPrefix(reason, `mode is "flying", where the other columns suggest "coast"`) {
		t.Error(reason)
	}
}

func TestColumnsThatTeachNothingAreLeftOut(t *testing.T) {
	shared.Long(t)
	schema, b := shipSchema(), ships(200, 1)
	for _, extra := range []struct {
		name  string
		kind  batch.Kind
		value func(int) any
	}{
		{"flag", batch.String, func(int) any { return "GR" }}, {"note", batch.String, func(i int) any { return fmt.Sprint("n", i) }},
		{"draught", batch.Float, func(int) any { return 7.5 }}, {"blank", batch.Float, func(int) any { return nil }},
		{"at", batch.Time, func(i int) any { return int64(i) * batch.Second }},
	} {
		v := batch.NewVector(extra.kind.Type())
		for i := range b.Rows {
			v.AppendValue(extra.value(i))
		}
		schema, b.Columns = append(schema, batch.Column{Name: extra.name, Type: v.Type}), append(b.Columns, v)
	}
	m := must(Learn(t.Context(), open(t, schema, b), Options{Ignore: []string{"Wind"}}))
	var got []string
	for _, c := range m.Columns {
		got = append(got, c.Name)
	}
	if !slices.Equal(got, []string{"speed", "power", "fuel", "mode"}) || len(m.Skipped) != 6 {
		t.Errorf("it learned %v, and left out %v", got, m.Skipped)
	}
}

func TestMistakes(t *testing.T) {
	learn := func(rows int, o Options) error {
		_, err := Learn(t.Context(), open(t, shipSchema(), ships(rows, 1)), o)
		return err
	}
	parse := func(old, replacement string) error {
		_, err := Parse("m.json", bytes.Replace(must(shipModel(t).Text()), []byte(old), []byte(replacement), 1))
		return err
	}
	_, unbound := shipModel(t).Bind(shipSchema()[:wind])
	for want, err := range map[string]error{
		"at least 100 rows":       learn(99, Options{}),
		`did you mean "wind"`:     learn(100, Options{Ignore: []string{"wnd"}}),
		"two columns":             learn(100, Options{Ignore: []string{"wind", "mode", "fuel", "power"}}),
		"at most 0.2":             learn(100, Options{FalseAlarms: 5}),
		`needs the column "wind"`: unbound,
		"has version 2":           parse(`"version":1`, `"version":2`),
		"damaged":                 parse(`"weights":[`, `"weights":[1,`),
		"m.json: this is not":     parse(`"weights":[`, ``),
	} {
		if !diag.IsBadInput(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, and wanted %s", err, want)
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := newTrainer(newShape(shipModel(t).Columns, 4), nil, 1, 0).train(ctx, 1); !errors.Is(err, context.Canceled) {
		t.Errorf("training went on after its context ended: %v", err)
	}
}

func TestSampleIsBoundedAndEven(t *testing.T) {
	for _, run := range []int{1, 256} {
		b, s := ships(4000, 1), newSample(shipSchema(), run, 1)
		for range 50 {
			s.add(b)
		}
		late := 0
		for i, origin := range s.origins {
			if late += int(origin / 100_000); s.columns[0].numbers[i] != float64(origin%4000) {
				t.Fatalf("place %d does not hold row %d", i, origin)
			}
		}
		if len(s.origins) != mostSampled || late < mostSampled*4/10 || late > mostSampled*6/10 {
			t.Errorf("in runs of %d it kept %d rows, %d of them from the second half", run, len(s.origins), late)
		}
	}
}
