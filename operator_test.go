package weir_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/weir/weir"
	"github.com/weir/weir/internal/cli"
)

func ExampleRegisterOperator() {
	type settings struct {
		Gap float64 `doc:"How far a value must rise above the last record."`
	}
	type state struct{ Best float64 }
	type in struct{ Value float64 }
	type out struct{ Beat float64 }
	err := weir.RegisterOperator("records", "Keeps the rows that set a new record.", settings{Gap: 1},
		func(s settings, st *state, row in, emit func(out)) error {
			if row.Value >= st.Best+s.Gap {
				emit(out{Beat: st.Best}) // a copy of the row, with this column added
				st.Best = row.Value
			}
			return nil
		})
	if err != nil {
		log.Fatal(err)
	}

	ctx := context.Background()
	workflow, err := weir.Load(ctx, "testdata/records.yaml", &weir.Options{Stdin: strings.NewReader("ship,knots\nada,10\nbo,4\nada,11\nada,14\n")})
	if err != nil {
		log.Fatal(err)
	}
	defer workflow.Close()
	plan, err := workflow.Plan(ctx)
	if err == nil {
		_, err = plan.Run(ctx)
	}
	if err != nil {
		log.Fatal(err)
	}
	// Unordered output:
	// ship,knots,beat
	// ada,10,0.0
	// bo,4,0.0
	// ada,14,10.0
}

func ExampleRegisterFunction() {
	if err := weir.RegisterFunction("kmh", func(knots float64) float64 { return knots * 1.852 }); err != nil {
		log.Fatal(err)
	}

	ctx := context.Background()
	workflow, err := weir.Load(ctx, "testdata/speeds.yaml", &weir.Options{Stdin: strings.NewReader("ship,knots\nada,10\n")})
	if err != nil {
		log.Fatal(err)
	}
	defer workflow.Close()
	plan, err := workflow.Plan(ctx)
	if err == nil {
		_, err = plan.Run(ctx)
	}
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// ship,speed
	// ada,18.52
}

// tally is a running sum, which fails above a limit.
var registerTally = sync.OnceValue(func() error {
	type settings struct{ Most float64 }
	type sum struct{ Total float64 }
	return weir.RegisterOperator("tally", "Sums.", settings{Most: 1e18}, func(s settings, st *sum, in struct{ Value float64 }, emit func(sum)) error {
		if st.Total += in.Value; st.Total > s.Most {
			return errors.New("too much")
		}
		emit(*st)
		return nil
	})
})

// command runs weir, with FLOW for a workflow that has the given entry between a source and a sink.
func command(t *testing.T, entry string, args ...string) (out string, code int) {
	t.Helper()
	if err := registerTally(); err != nil {
		t.Fatal(err)
	}
	data, _ := filepath.Abs("examples/ships/data/north.csv.gz")
	path := filepath.Join(t.TempDir(), "flow.yaml")
	text := fmt.Sprintf("operators:\n- {name: all, type: source, from: %q, time: time}\n- {name: it, input: all, %s}\n- {name: out, type: sink, input: it, to: '-'}\n", data, entry)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	if i := slices.Index(args, "FLOW"); i >= 0 {
		args[i] = path
	}
	var stdout, stderr strings.Builder
	if code = cli.Run(t.Context(), args, nil, &stdout, &stderr); code != 0 {
		return stderr.String(), code
	}
	return stdout.String(), code
}

func TestARegisteredOperatorEqualsItsSQLAtAnyParallelism(t *testing.T) {
	t.Setenv("WEIR_HOME", t.TempDir())
	// Ties in time may be summed in any order, so only the keys and the totals are compared.
	rows := func(entry string) (all []string) {
		out, code := command(t, entry, "run", "-q", "FLOW")
		for line := range strings.Lines(out) {
			fields := strings.Split(line, ",")
			all = append(all, fields[0]+" "+strings.TrimSuffix(strings.TrimSpace(fields[len(fields)-1]), ".0"))
		}
		if slices.Sort(all); code != 0 || len(all) < 20000 {
			t.Fatal(out)
		}
		return all
	}
	want := rows(`type: over, by: [mmsi], order: [time], select: ["row_number() AS total"]`)
	for _, tasks := range []string{"1", "2"} {
		if !slices.Equal(rows("type: tally, by: [mmsi], with: {value: 1}, parallelism: "+tasks), want) {
			t.Errorf("%s tasks count otherwise than row_number", tasks)
		}
	}
}

func TestARegisteredOperatorHoldsOnlyWhatTheWatermarkHasNotPassed(t *testing.T) {
	t.Setenv("WEIR_HOME", t.TempDir())
	data, _ := filepath.Abs("examples/ships/data/north.csv.gz")
	path := filepath.Join(t.TempDir(), "live.yaml")
	text := fmt.Sprintf("operators:\n- {name: all, type: source, from: %q, time: time, lateness: 3m, replay: true, rate: 2000/s}\n"+
		"- {name: it, type: tally, input: all, by: [mmsi], with: {value: sog}}\n- {name: out, type: sink, input: it, to: '-'}", data)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	var plan struct {
		Operators []struct {
			State float64 `json:"state_bytes"`
		}
	}
	out, _ := command(t, "", "plan", path, "--json")
	if err := json.Unmarshal([]byte(out), &plan); err != nil || plan.Operators[1].State > 2e6 {
		t.Errorf("a few dozen sums are to take too much: %s", out)
	}
}

func TestARegisteredOperatorsMistakesAreTold(t *testing.T) {
	t.Setenv("WEIR_HOME", t.TempDir())
	for entry, want := range map[string]string{
		"type: tally":                                    `reads a column "value", which its input lacks`,
		"type: tally, with: {value: time}":               "convert it with CAST",
		"type: tally, with: {value: 1}, mots: 3":         `did you mean "most"?`,
		"type: tally, with: {value: 1}, most: 5":         "too much",
		"type: tally, with: {value: 'nullif(sog, sog)'}": "NULL",
	} {
		if out, code := command(t, entry, "run", "-q", "FLOW"); code == 0 || !strings.Contains(out, want) {
			t.Errorf("%s: got %.200s", entry, out)
		}
	}
	type none = struct{}
	pass := func(none, *none, none, func(none)) error { return nil }
	for name, err := range map[string]error{
		"a built-in name": weir.RegisterOperator("filter", "", none{}, pass),
		"a bad name":      weir.RegisterOperator("My op", "", none{}, pass),
		"a taken key":     weir.RegisterOperator("x", "", struct{ Site string }{}, func(struct{ Site string }, *none, none, func(none)) error { return nil }),
		"a map":           weir.RegisterOperator("x", "", none{}, func(none, *struct{ M map[int]int }, none, func(none)) error { return nil }),
	} {
		if err == nil {
			t.Errorf("%s was accepted", name)
		}
	}
}
