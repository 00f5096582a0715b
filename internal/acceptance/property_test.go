package acceptance

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weir/weir/internal/estimate"
	"github.com/weir/weir/internal/operator/endpoint"
	"github.com/weir/weir/internal/optimizer"
	"github.com/weir/weir/internal/pilot"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/platform/embedded"
	"github.com/weir/weir/internal/rewrite"
	"github.com/weir/weir/internal/sample"
	"github.com/weir/weir/internal/search"
	"github.com/weir/weir/internal/shared"
	"github.com/weir/weir/internal/workflow"
)

var seeds = shared.Cases("seeds", 150, 25, "how many random workflows to try")

const twoSites = `network:
  sites:
    - {name: here, platforms: [{type: embedded, cores: 3}]}
    - {name: there, platforms: [{type: embedded, cores: 4}]}
  links: [{between: [here, there], latency: 1ms, bandwidth: 1Gbit/s}]
`

// A trial is one way to run a random workflow.
type trial struct {
	lateness  string
	rewritten bool
	batchRows int
	// random picks the plan. If nil, each operator runs alone as one task.
	random *rand.Rand
}

// TestEveryPlanGivesTheSameRows runs each random workflow untouched, and then rewritten
// under random sites, implementations, chains, parallelism and batch sizes. With a
// lateness that covers the disorder, watermarks must not change the rows either. With one
// that does not, the same rows must be late under every plan.
func TestEveryPlanGivesTheSameRows(t *testing.T) {
	fired, rows := map[string]bool{}, 0
	for seed := range seeds() {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			dir, text, random := t.TempDir(), newRandomWorkflow(seed), rand.New(rand.NewPCG(seed, 3))
			writeRandomFiles(t, dir, seed)
			latenesses := []string{"", disorder}
			if seed%4 == 0 {
				latenesses = []string{"10s", "10s"}
			}
			want, _ := trial{lateness: latenesses[0], batchRows: 4096}.run(t, dir, text)
			for i, batchRows := range []int{4096, 300, 1 + random.IntN(40), 1 + random.IntN(3), 64} {
				tried := trial{lateness: latenesses[min(i, 1)], rewritten: i < 4, batchRows: batchRows, random: random}
				got, p := tried.run(t, dir, text)
				for _, rule := range p.Rewrites {
					fired[rule] = true
				}
				for name := range want {
					if rows += len(want[name]); !slices.Equal(got[name], want[name]) {
						t.Fatalf("%s differs with %+v: %s\n%s\nran as\n%s", name, tried, difference(got[name], want[name]), text, describePlan(p))
					}
				}
			}
		})
	}
	if someSeeds() || testing.Short() {
		return
	}
	if rules := slices.Sorted(maps.Keys(fired)); len(rules) != 15 || rows < 1000*int(seeds()) {
		t.Errorf("the workflows are too tame: they gave %d rows, and fired only %v", rows, rules)
	}
}

// someSeeds reports whether only some seeds may have run.
func someSeeds() bool { return flag.Lookup("test.run").Value.String() != "" }

// run returns each output's lines, sorted.
func (tr trial) run(t *testing.T, dir, text string) (map[string][]string, *plan.Plan) {
	t.Helper()
	p := tr.planner(t, dir, text)(nil)
	return runPlan(t, dir, p), p
}

func runPlan(t *testing.T, dir string, p *plan.Plan) map[string][]string {
	t.Helper()
	if _, err := pilot.Run(t.Context(), p, embedded.Platform{}, nil, nil); err != nil {
		t.Fatalf("%v\nin\n%s", err, describePlan(p))
	}
	return takeOutputs(t, dir)
}

// planner loads a workflow. Each call of the result is another plan of it, with only chains that allow accepts, unless that is nil.
func (tr trial) planner(t *testing.T, dir, text string) func(allow func(*plan.Chain) bool) *plan.Plan {
	t.Helper()
	w := tr.load(t, dir, text)
	var changes []rewrite.Change
	if tr.rewritten {
		w, changes = tr.rewriteFully(t, w)
	}
	space, err := estimate.Options(w, nil, estimate.Config{})
	must(t, err)
	return func(allow func(*plan.Chain) bool) *plan.Plan {
		p := optimizer.Assemble(w, space, tr.choose(t, space.Problem, func(option int) bool { return allow != nil && !allow(space.Chain(option)) }))
		for _, change := range changes {
			p.Rewrites = append(p.Rewrites, change.Rule)
		}
		return p
	}
}

// takeOutputs removes the outputs, and returns the lines of each, sorted.
func takeOutputs(t *testing.T, dir string) map[string][]string {
	t.Helper()
	outputs := map[string][]string{}
	paths, _ := filepath.Glob(filepath.Join(dir, "out-*"))
	for _, path := range paths {
		outputs[filepath.Base(path)] = slices.Sorted(strings.Lines(readFile(t, path)))
		must(t, os.Remove(path))
	}
	return outputs
}

func (tr trial) load(t *testing.T, dir, text string) *workflow.Workflow {
	t.Helper()
	lateness := ""
	if tr.lateness != "" {
		lateness = ", lateness: " + tr.lateness
	}
	text = twoSites + strings.ReplaceAll(text, lateMark, lateness)
	w, err := workflow.Parse(t.Context(), filepath.Join(dir, "random.yaml"), []byte(text), workflow.Options{})
	if err != nil {
		t.Fatalf("%v\nin\n%s", err, text)
	}
	t.Cleanup(func() { must(t, w.Close()) })
	for _, n := range w.Nodes() {
		if source, ok := n.Spec.(*endpoint.Source); ok {
			source.Input.Rows = recut{source.Input.Rows, tr.batchRows}
			n.Step.Implementations[0].Serial = false
		}
	}
	return w
}

// rewriteFully orders conditions by random shares. Sampled ones would put a condition that fails last anyway, guard or no guard.
func (tr trial) rewriteFully(t *testing.T, w *workflow.Workflow) (*workflow.Workflow, []rewrite.Change) {
	t.Helper()
	rewritten, changes, err := rewrite.Apply(w)
	if err != nil {
		t.Fatalf("%v\nin\n%s", err, w)
	}
	_, err = sample.Workflow(rewritten) // it must cope with any workflow
	must(t, err)
	rewritten, ordered, err := rewrite.OrderConditions(rewritten, func(string, int) (float64, bool) { return tr.random.Float64(), true })
	must(t, err)
	return rewritten, append(changes, ordered...)
}

// choose has the search pick a plan, at prices that make it the plainest one or a random one.
func (tr trial) choose(t *testing.T, p *search.Problem, barred func(option int) bool) []int {
	t.Helper()
	p.Weights, p.Limits = map[search.Objective]float64{search.Money: 1}, map[search.Objective]float64{search.Utilization: 1e9}
	for i := range p.Options {
		o := &p.Options[i]
		if barred(i) {
			o.Money = 1e4
		} else if tr.random != nil {
			o.Money = tr.random.Float64() * float64(len(o.Covers))
		} else if len(o.Covers) > 1 || o.Parallelism > 1 || o.Target != "here/embedded" {
			o.Money = 1
		}
	}
	result, err := search.Solve(t.Context(), p, search.Config{})
	must(t, err)
	return result.Options
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func difference(got, want []string) string {
	i := 0
	for i < min(len(got), len(want)) && got[i] == want[i] {
		i++
	}
	return fmt.Sprintf("%d lines for %d, parting at %q for %q", len(got), len(want), got[i:min(i+2, len(got))], want[i:min(i+2, len(want))])
}

func describePlan(p *plan.Plan) string {
	text := p.Workflow.String()
	for _, c := range p.Chains {
		text += fmt.Sprintf("%s ×%d:", c.Target.Site, c.Parallelism)
		for _, op := range c.Operators {
			text += " " + op.Name + "/" + op.Implementation.Name
		}
		text += "\n"
	}
	return text
}
