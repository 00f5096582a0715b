package stored

import (
	"encoding/json"
	"log"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	library "github.com/weir/weir"
	"github.com/weir/weir/internal/engine"
	"github.com/weir/weir/internal/engine/checkpoint"
	"github.com/weir/weir/internal/expr"
	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/optimizer"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/workflow"
)

func TestMain(m *testing.M) {
	type settings struct{ Gap float64 }
	type state struct {
		Best   *float64
		Beaten []float64
	}
	type out struct{ Beaten int }
	err := library.RegisterOperator("records", "Keeps the rows that set a record.", settings{}, func(s settings, kept *state, in struct{ X float64 }, emit func(out)) error {
		if kept.Best != nil && in.X <= *kept.Best+s.Gap {
			return nil
		}
		kept.Best, kept.Beaten = &in.X, append(kept.Beaten, in.X)
		emit(out{len(kept.Beaten) - 1})
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	m.Run()
}

// eachCheckpoint calls test in the folder of each job that was stopped halfway.
func eachCheckpoint(t *testing.T, test func(*testing.T)) {
	paths, _ := filepath.Glob(filepath.Join(testdata, "checkpoints", "*.yaml"))
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".yaml")
		t.Run(name, func(t *testing.T) {
			unpack(t, "checkpoints/"+name+".zip", func() []string {
				must(t, os.WriteFile("workflow.yaml", []byte(read(t, path)), 0o600))
				return writeCheckpoint(t, optimizer.Config{})
			})
			must(t, os.WriteFile("workflow.yaml", []byte(read(t, path)), 0o600))
			test(t)
		})
	}
}

func wantOutputs(t *testing.T) {
	t.Helper()
	for name, want := range files(t, "want") {
		sameLines(t, path.Base(name), read(t, path.Base(name)), string(want.Data))
	}
}

func keptPlan(t *testing.T) *plan.Plan {
	t.Helper()
	var packed plan.Packed
	must(t, json.Unmarshal([]byte(read(t, "plan.json")), &packed))
	p, err := packed.Unpack(t.Context())
	must(t, err)
	t.Cleanup(func() { must(t, p.Workflow.Close()) })
	return p
}

func TestAStoredCheckpointResumesToTheRowsOfAnUnbrokenRun(t *testing.T) {
	eachCheckpoint(t, func(t *testing.T) {
		weir(t, "run", "workflow.yaml", "--checkpoint", "state", "--no-store")
		wantOutputs(t)
	})
}

// An agent does not plan. It has the checkpoint, and the plan that it was sent.
func TestAnAgentsStoredPlanResumes(t *testing.T) {
	eachCheckpoint(t, func(t *testing.T) {
		job, err := engine.Start(t.Context(), keptPlan(t), engine.Config{Checkpoints: "state"})
		must(t, err)
		if must(t, job.Wait()); !job.Observe().Resumed {
			t.Error("it began afresh")
		}
		wantOutputs(t)
	})
}

const filtered = `operators:
  - {name: a, type: source, from: a-*.csv, time: t, lateness: 20s}
  - {name: totals, type: aggregate, input: a, by: [k], window: {size: 5m}, select: ["sum(v) AS total"]}
  - {name: some, type: filter, input: totals, where: k > 0}
  - {name: out, type: sink, input: some, to: out-some.csv}
`

func TestAJobResumesUnderTheRewritesThatItBeganWith(t *testing.T) {
	for name, c := range map[string]struct {
		began   workflow.Rewrites
		network string
	}{
		"a Weir that had none of the rules": {began: workflow.Rewrites{}},
		"a network of one site": {network: `network:
  sites: [{name: local, platforms: [{type: embedded, cores: 1}]}, {name: far, platforms: [{type: embedded, cores: 1}]}]
  links: [{between: [local, far], latency: 1s, bandwidth: 1Mbit/s}]
`},
	} {
		t.Run(name, func(t *testing.T) {
			enter(t)
			text := filtered + "  - {name: all, type: sink, input: a, to: out-all.csv}\n"
			must(t, os.WriteFile("workflow.yaml", []byte(text), 0o600))
			writeCheckpoint(t, optimizer.Config{Resumed: func(string) workflow.Rewrites { return c.began }})
			must(t, os.WriteFile("workflow.yaml", []byte(c.network+text), 0o600))
			saved, err := checkpoint.Load("state")
			if must(t, err); saved.Difference(planOf(t, optimizer.Config{})) == "" {
				t.Fatal("a fresh plan has the same operators, so this shows nothing")
			}
			weir(t, "run", "workflow.yaml", "--checkpoint", "state", "--no-store")
			wantOutputs(t)
		})
	}
}

func TestAPatternThatBeganOverTwoSitesResumesAtOne(t *testing.T) {
	const operators = `operators:
  - {name: a, type: source, from: a-*.csv, time: t, lateness: 20s, site: local}
  - {name: rises, type: pattern, input: a, by: [k], match: "SEQ(x, y)", events: {x: k > 0, y: v > x.v}, within: 5m}
  - {name: out, type: sink, input: rises, to: out-rises.csv}
network:
  defaults: {platforms: [{type: embedded, cores: 1}]}
`
	enter(t)
	must(t, os.WriteFile("workflow.yaml", []byte(operators+`  sites: [{name: local}, {name: far}]
  links: [{between: [local, far], latency: 1s, bandwidth: 1Mbit/s}]
`), 0o600))
	writeCheckpoint(t, optimizer.Config{})
	must(t, os.WriteFile("workflow.yaml", []byte(operators+"  sites: [{name: local}]\n"), 0o600))
	saved, err := checkpoint.Load("state")
	if must(t, err); saved.Difference(planOf(t, optimizer.Config{})) == "" {
		t.Fatal("a fresh plan has the same operators, so this shows nothing")
	}
	weir(t, "run", "workflow.yaml", "--checkpoint", "state", "--no-store")
	wantOutputs(t)
}

// TestAllStateHasAFixture fails for a new type of operator, way of keeping state or aggregate function, until a workflow in testdata/checkpoints has it.
func TestAllStateHasAFixture(t *testing.T) {
	kinds, savers, definitions := map[string]bool{}, map[string]bool{}, ""
	eachCheckpoint(t, func(t *testing.T) {
		saved, err := checkpoint.Load("state")
		must(t, err)
		for _, op := range keptPlan(t).Operators() {
			was := saved.Operator(op.Name)
			if op.Implementation.New == nil {
				kinds[op.Type()] = true
				continue
			}
			running := op.Implementation.New()
			if _, stateful := running.(operator.Stateful); !stateful || holdsRows(was) {
				kinds[op.Type()], definitions = true, definitions+" "+was.Definition
				noteTypes(savers, reflect.ValueOf(running), 6)
			}
		}
	})
	for _, spec := range workflow.Catalog() {
		if !kinds[spec.Kind().Name] {
			t.Errorf("no fixture has an operator of the type %s, with its state", spec.Kind().Name)
		}
	}
	root := filepath.Join(testdata, "..", "..", "..", "..")
	sources, _ := filepath.Glob(filepath.Join(root, "internal", "operator", "*", "*.go"))
	save, found := regexp.MustCompile(`func \(\w+ \*?(\w+)\S*\) Save\(\) \([\w ]*\[\]operator\.Table`), 0
	for _, source := range sources {
		for _, method := range save.FindAllStringSubmatch(read(t, source), -1) {
			if name := filepath.Base(filepath.Dir(source)) + "." + method[1]; !strings.HasSuffix(source, "_test.go") && !savers[name] {
				t.Errorf("no fixture has state that %s saved", name)
			}
			found++
		}
	}
	functions := 0
	for _, word := range regexp.MustCompile("`(\\w+)`").FindAllStringSubmatch(read(t, filepath.Join(root, "docs", "functions.md")), -1) {
		if name := word[1]; expr.IsAggregate(name) {
			if functions++; !regexp.MustCompile(`\b` + name + `\(`).MatchString(definitions) {
				t.Errorf("no fixture has the state of the function %s", name)
			}
		}
	}
	if found == 0 || functions == 0 {
		t.Errorf("it found %d ways to save and %d functions", found, functions)
	}
}

func holdsRows(op *checkpoint.Operator) bool {
	return slices.ContainsFunc(op.Tasks, func(task *checkpoint.Task) bool {
		return slices.ContainsFunc(task.Tables, func(table operator.Table) bool { return table.Rows.Rows > 0 })
	})
}

// noteTypes names the structs that an operator is made of, as in order.deduper.
func noteTypes(names map[string]bool, v reflect.Value, depth int) {
	switch {
	case depth == 0:
	case v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface:
		noteTypes(names, v.Elem(), depth-1)
	case v.Kind() == reflect.Struct:
		name, _, _ := strings.Cut(v.Type().String(), "[")
		names[name] = true
		for _, field := range v.Fields() {
			noteTypes(names, field, depth-1)
		}
	}
}
