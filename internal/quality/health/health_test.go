package health

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/connector/file"
	"github.com/weir/weir/internal/shared"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func sensorSchema() batch.Schema {
	return batch.Schema{{Name: "time", Type: batch.Time.Type()}, {Name: "sensor", Type: batch.String.Type()}, {Name: "value", Type: batch.Float.Type()}}
}

// A sensor gives the time of its next reading, in seconds, and the value.
type sensor func(r *rand.Rand, t, last float64) (float64, float64)

func healthySensors() map[string]sensor {
	regular := func(value func(r *rand.Rand, t, last float64) float64) sensor {
		return func(r *rand.Rand, t, last float64) (float64, float64) { return t + 1, value(r, t, last) }
	}
	return map[string]sensor{
		"white":     regular(func(r *rand.Rand, _, _ float64) float64 { return 20 + r.NormFloat64() }),
		"quantised": regular(func(r *rand.Rand, _, _ float64) float64 { return math.Round(20 + 0.8*r.NormFloat64()) }),
		"trend":     regular(func(r *rand.Rand, t, _ float64) float64 { return t/100 + r.NormFloat64() }),
		"cycle":     regular(func(r *rand.Rand, t, _ float64) float64 { return 2*math.Sin(t/40) + r.NormFloat64() }),
		"sluggish":  regular(func(r *rand.Rand, _, last float64) float64 { return 0.8*last + r.NormFloat64() }),
		"walk":      regular(func(r *rand.Rand, _, last float64) float64 { return last + r.NormFloat64() }),
		"constant":  regular(func(*rand.Rand, float64, float64) float64 { return 7 }),
		"ramp":      regular(func(_ *rand.Rand, t, _ float64) float64 { return 0.1 * t }),
		"coarse wave": regular(func(r *rand.Rand, t, _ float64) float64 {
			return math.Round(10*math.Sin(t/300) + 0.1*r.NormFloat64())
		}),
		"spiky": regular(func(r *rand.Rand, _, _ float64) float64 { return r.NormFloat64() + 50*math.Floor(r.Float64()+0.005) }),
		"switch": regular(func(r *rand.Rand, _, last float64) float64 {
			return math.Abs(last - math.Floor(r.Float64()+0.02))
		}),
		"irregular": func(r *rand.Rand, t, _ float64) (float64, float64) {
			t += r.ExpFloat64()
			return t, t/100 + r.NormFloat64()
		},
		"bursts": func(r *rand.Rand, t, _ float64) (float64, float64) {
			return t + 0.1 + 60*math.Floor(r.Float64()+0.1), r.NormFloat64()
		},
	}
}

func (s sensor) readings(n int, seed uint64) []Reading {
	r, all := rand.New(rand.NewPCG(seed, 0)), make([]Reading, n)
	var t, x float64
	for i := range all {
		t, x = s(r, t, x)
		all[i] = Reading{int64(t * 1e6), x}
	}
	return all
}

func rowsOf(key string, readings []Reading) *batch.Batch {
	b := batch.New(sensorSchema().Types())
	b.Rows, b.Columns[1].Strings = len(readings), slices.Repeat([]string{key}, len(readings))
	for _, r := range readings {
		b.Columns[0].Ints, b.Columns[2].Floats = append(b.Columns[0].Ints, r.At), append(b.Columns[2].Floats, r.Value)
	}
	return b
}

func faultsOf(readings []Reading) []Fault {
	m := must(Watch(sensorSchema(), Options{}))
	return append(must(m.Add(rowsOf("", readings))), m.Lasting()...)
}

// inject spoils 600 readings. The drift reaches 15 deviations of the 400 readings before it, and the noise is 5.
func inject(kind Kind, readings []Reading, from int) []Reading {
	readings = slices.Clone(readings)
	var before []float64
	for _, r := range readings[from-400 : from] {
		before = append(before, r.Value)
	}
	r, deviation := rand.New(rand.NewPCG(uint64(from), 1)), stat.StdDev(before, nil)
	for i := range 600 {
		switch x := &readings[from+i].Value; kind {
		case Stuck:
			*x = readings[from].Value
		case Drifting:
			*x += 15 * deviation * float64(i) / 600
		case Noisy:
			*x += 5 * deviation * r.NormFloat64()
		case Silent:
			*x = math.NaN()
		}
	}
	return readings
}

// found returns the fault of a kind that was noticed while the injected one lasted.
func found(kind Kind, readings []Reading, from int) (Fault, bool) {
	for _, f := range faultsOf(inject(kind, readings, from)) {
		if f.Kind == kind && f.Noticed >= readings[from].At && f.Noticed <= readings[from+600].At {
			return f, true
		}
	}
	return Fault{}, false
}

func TestHealthySourcesHardlyAlarm(t *testing.T) {
	const seeds, readings = 20, 10_000
	for name, s := range healthySensors() {
		alarms := map[Kind]int{}
		for seed := range uint64(seeds) {
			for _, f := range faultsOf(s.readings(readings, seed)) {
				alarms[f.Kind]++
			}
		}
		most := map[string]int{"walk": seeds / 2, "switch": 2, "bursts": 4}[name] // a walk does drift, and the others have rare long spells
		if t.Log(name, alarms); alarms[Stuck]+alarms[Drifting]+alarms[Noisy]+alarms[Silent] > most {
			t.Errorf("%d %s sources of %d readings gave the alarms %v", seeds, name, readings, alarms)
		}
	}
}

func TestInjectedFaultsAreFoundAndDated(t *testing.T) {
	for _, name := range []string{"white", "quantised", "trend", "cycle", "sluggish", "irregular"} {
		for _, kind := range []Kind{Stuck, Drifting, Noisy, Silent} {
			hits := 0
			for seed := range uint64(10) {
				readings, from := healthySensors()[name].readings(3000, seed), 1000+37*int(seed)
				f, ok := found(kind, readings, from)
				late := map[Kind]int{Stuck: 0, Drifting: 400, Noisy: blockSize, Silent: 0}[kind]
				if ok && f.Since >= readings[from-2*blockSize].At && f.Since <= readings[from+late].At && f.Ended && f.Until <= readings[from+600+3*blockSize].At {
					hits++
				}
			}
			if hits < 9 {
				t.Errorf("%s %s: %d of 10 were found, with their beginning and end", kind, name, hits)
			}
		}
	}
}

func TestOneFaultIsNotTakenForAnother(t *testing.T) {
	for _, kind := range []Kind{Stuck, Drifting, Noisy, Silent} {
		if faults := faultsOf(inject(kind, healthySensors()["white"].readings(3000, 1), 1000)); len(faults) != 1 || faults[0].Kind != kind {
			t.Errorf("a source that was %s gave %+v", kind, faults)
		}
	}
}

func TestHabitsStopAlarming(t *testing.T) {
	var resting, absent []Reading
	for i, r := range healthySensors()["white"].readings(20_000, 1) {
		if i%1000 < 700 || i > 17_000 && i < 17_900 {
			resting, absent = append(resting, r), append(absent, r)
		} else {
			resting = append(resting, Reading{r.At, 20})
		}
	}
	if stuck, silent := faultsOf(resting), faultsOf(absent); len(stuck) != habitual || len(silent) != habitual {
		t.Errorf("twenty nights gave %d and %d alarms", len(stuck), len(silent))
	}
}

func TestKeysAreApartAndStateIsSaved(t *testing.T) {
	all, order := batch.New(sensorSchema().Types()), []int32{}
	for i, kind := range []Kind{Stuck, Drifting, Noisy, Silent, "healthy"} {
		readings := inject(kind, healthySensors()["white"].readings(1600, uint64(i)), 1000)
		all.Append(rowsOf(string(kind), readings))
	}
	for i := range int32(all.Rows) {
		order = append(order, i%5*1600+i/5)
	}
	mixed := batch.New(all.Types())
	mixed.AppendRows(all, order)
	watch := func() *Monitor { return must(Watch(sensorSchema(), Options{By: []string{"sensor"}})) }
	whole, pieces := watch(), watch()
	must(whole.Add(all))
	for from := 0; from < mixed.Rows; from += 77 {
		saved := must(json.Marshal(pieces.State))
		if pieces = watch(); json.Unmarshal(saved, &pieces.State) != nil {
			t.Fatal("the state cannot be read back")
		}
		must(pieces.Add(mixed.Slice(from, min(from+77, mixed.Rows))))
	}
	got := pieces.Lasting()
	if len(got) != 4 || slices.ContainsFunc(got, func(f Fault) bool { return f.Key != string(f.Kind) }) || !reflect.DeepEqual(got, whole.Lasting()) {
		t.Errorf("interleaved and restored, it found %+v, and key by key %+v", got, whole.Lasting())
	}
}

func TestRealPump(t *testing.T) {
	source := must(file.OpenSource(t.Context(), file.Input{Path: shared.Path(t, "data/sensors/skab/anomaly-free.csv")}))
	defer source.Close()
	schema := source.Schema()
	rows := batch.New(schema.Types())
	err := connector.Each(t.Context(), source, connector.Request{Columns: schema.Positions()}, func(b, _ *batch.Batch) error {
		rows.Append(b)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	alarms, hits := 0, map[Kind]int{}
	for j, column := range rows.Columns[1:] {
		var readings []Reading
		for i, x := range column.Floats {
			readings = append(readings, Reading{rows.Columns[0].Ints[i], x})
		}
		untouched := faultsOf(readings)
		alarms += len(untouched)
		here := map[Kind]int{}
		for _, kind := range []Kind{Stuck, Drifting, Noisy, Silent} {
			for from := 1000; from <= 8000; from += 1000 {
				if _, ok := found(kind, readings, from); ok {
					hits[kind]++
					here[kind]++
				}
			}
		}
		t.Log(schema[j+1].Name, here, len(untouched))
	}
	if t.Log(alarms, hits); alarms > 4 || hits[Stuck] < 64 || hits[Silent] < 64 || hits[Noisy] < 56 || hits[Drifting] < 48 {
		t.Errorf("the untouched run gave %d alarms, and of 64 faults of each kind it found %v", alarms, hits)
	}
}

// live is an input that has no known end.
type live struct{ connector.Source }

func (live) Endless() bool { return true }

func TestLiveInputAlertsAndReportsWhenStopped(t *testing.T) {
	text := "level\n"
	for _, r := range inject(Stuck, healthySensors()["white"].readings(1100, 1), 500) {
		text += fmt.Sprintln(r.Value)
	}
	source := must(file.OpenSource(t.Context(), file.Input{Path: "-", Stdin: strings.NewReader(text)}))
	defer source.Close()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var alerts []string
	r := must(must(Watch(source.Schema(), Options{})).Check(ctx, "-", live{source}, nil, func(news ...string) {
		alerts = append(alerts, news...)
		stop()
	}))
	if len(alerts) != 1 || !strings.HasPrefix(alerts[0], "level has been stuck since row 501") || r.Errors != 1 {
		t.Errorf("it told %q, and reported %d errors", alerts, r.Errors)
	}
}
