package weir_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/weir/weir"
)

func Example() {
	ctx := context.Background()
	var alerts strings.Builder
	workflow, err := weir.Load(ctx, "examples/ships/workflow.yaml", &weir.Options{Stdout: &alerts})
	if err != nil {
		log.Fatal(err)
	}
	defer workflow.Close()
	plan, err := workflow.Plan(ctx)
	if err != nil {
		log.Fatal(err)
	}
	report, err := plan.Run(ctx)
	if err != nil {
		log.Fatal(err)
	}
	header, _, _ := strings.Cut(alerts.String(), "\n")
	fmt.Println(report.Rows, "reports gave alerts with the columns", header)
	// Output: 40000 reports gave alerts with the columns mmsi,window_start,window_end,reports,spread,knots
}

func ExampleWorkflow_Plan() {
	ctx := context.Background()
	workflow, err := weir.Load(ctx, "testdata/hasty.yaml", nil)
	if err != nil {
		log.Fatal(err)
	}
	defer workflow.Close()
	_, err = workflow.Plan(ctx)
	fmt.Println(errors.Is(err, weir.ErrNoPlan), errors.Is(err, weir.ErrBadInput))
	// Output: true false
}

func TestMistakesAreBadInput(t *testing.T) {
	for selected, want := range map[string]string{"m + 1 AS x": `no column "m"`, "1 / n AS x": "division by zero"} {
		_, err := run(t, selected, "n\n1\n0\n")
		if !errors.Is(err, weir.ErrBadInput) || errors.Is(err, weir.ErrNoPlan) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", selected, err, want)
		}
	}
}

func TestAReportNamesAddedStepsAndHasJSON(t *testing.T) {
	workflow, err := weir.Load(t.Context(), "examples/ships/workflow.yaml", &weir.Options{Stdout: new(strings.Builder)})
	if err != nil {
		t.Fatal(err)
	}
	defer workflow.Close()
	plan, err := workflow.Plan(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	report, err := plan.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if strings.Count(report.String(), `"turning.partial" is a step that Weir added for "turning".`) != 1 {
		t.Errorf("the report does not explain its steps once:\n%s", report)
	}
	if text, err := json.Marshal(report); !strings.HasPrefix(string(text), `{"version":1,"rows":40000,`) {
		t.Errorf("got %.100s, %v", text, err)
	}
}

// run runs a map over the given CSV text, which is standard input.
func run(t *testing.T, selected, input string) (string, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "flow.yaml")
	text := `operators: [{name: in, type: source, from: "-"}, {name: m, type: map, input: in, select: "` + selected + `"}, {name: out, type: sink, input: m, to: "-"}]`
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	workflow, err := weir.Load(t.Context(), path, &weir.Options{Stdin: strings.NewReader(input), Stdout: &out})
	if err != nil {
		return "", err
	}
	defer workflow.Close()
	plan, err := workflow.Plan(t.Context())
	if err == nil {
		_, err = plan.Run(t.Context())
	}
	return out.String(), err
}

func TestRegisterFunction(t *testing.T) {
	name := fmt.Sprint("days_after_", time.Now().UnixNano()) // a name can be taken only once in a process
	err := weir.RegisterFunction(name, func(from time.Time, days int64) (time.Time, error) {
		if days < 0 {
			return from, errors.New("the past is closed")
		}
		return from.AddDate(0, 0, int(days)), nil
	})
	if err != nil {
		t.Fatal(err)
	}
	got, err := run(t, name+"(t, n) IS NULL OR day("+name+"(t, n)) = 2 AS ok", "t,n\n2026-01-31 12:00,2\n2026-01-31 12:00,\n2026-01-31 12:00,3\n")
	if want := "ok\ntrue\ntrue\nfalse\n"; got != want || err != nil {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	if _, err := run(t, name+"(t, n)", "t,n\n2026-01-31 12:00,-1\n"); err == nil || !strings.Contains(err.Error(), "the past is closed") {
		t.Errorf("got %v, want the function's error", err)
	}
	for bad, function := range map[string]any{"a": 5, "b": func(int) bool { return true }, "c": func() {}, "upper": strings.ToUpper} {
		if weir.RegisterFunction(bad, function) == nil {
			t.Errorf("%s: %T was accepted", bad, function)
		}
	}
}

func TestAHomeLetsTheNextPlanLearn(t *testing.T) {
	options := &weir.Options{Stdout: new(strings.Builder), Home: t.TempDir()}
	for run := range 2 {
		workflow, err := weir.Load(t.Context(), "examples/ships/workflow.yaml", options)
		if err != nil {
			t.Fatal(err)
		}
		plan, err := workflow.Plan(t.Context())
		if err == nil {
			_, err = plan.Run(t.Context())
		}
		if err = errors.Join(err, workflow.Close()); err != nil || strings.Contains(plan.String(), "learned") != (run > 0) {
			t.Fatalf("run %d: %v\n%v", run, err, plan)
		}
	}
}
