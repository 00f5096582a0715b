package optimizer

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"

	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/search"
	"github.com/weir/weir/internal/workflow"
)

// TestPlans plans workflows whose costs are declared. "base" sets a workflow, and "plan"
// adds its input to that, after replacing each of its lines of the form OLD => NEW.
// "pace" does the same, and tells of the batches instead of the places.
func TestPlans(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		var base string
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			if d.Cmd == "base" {
				base = d.Input
				return ""
			}
			text := base
			for line := range strings.SplitSeq(d.Input, "\n") {
				if old, replacement, ok := strings.Cut(line, " => "); ok {
					text = strings.Replace(text, old, replacement, 1)
				} else {
					text += "\n" + line
				}
			}
			w, err := workflow.Parse(t.Context(), "w.yaml", []byte(text), workflow.Options{PlanOnly: true})
			must(t, err)
			if d.Cmd == "pace" {
				return paced(t, w)
			}
			return optimize(t, w)
		})
	})
}

// optimize describes the plan, and checks that an exhaustive search of the saved problem finds the same cost.
func optimize(t *testing.T, w *workflow.Workflow) string {
	t.Helper()
	var saved bytes.Buffer
	p, err := Optimize(t.Context(), w, Config{TimeLimit: time.Hour, SaveProblem: func(p *search.Problem) error { return p.Write(&saved) }})
	if _, infeasible := errors.AsType[*Infeasible](err); infeasible {
		return err.Error()
	}
	must(t, err)
	problem, err := search.Read(saved.Bytes())
	must(t, err)
	result, err := search.Solve(t.Context(), problem, search.Config{Algorithm: "exhaustive", TimeLimit: time.Hour})
	must(t, err)
	score, err := problem.Score(result.Options)
	must(t, err)
	if p.Proof.Status != search.Optimal || math.Abs(score.Cost-p.Proof.Cost) > 2e-6*score.Cost {
		t.Errorf("the plan is %v at %v, but the least cost is %v", p.Proof.Status, p.Proof.Cost, score.Cost)
	}
	return describe(p)
}

func describe(p *plan.Plan) string {
	var out strings.Builder
	for _, op := range p.Operators() {
		name := strings.TrimSpace(op.Name + " " + op.Implementation.Name)
		fmt.Fprintf(&out, "%s at %s ×%d: %s\n", name, op.Chain.Target.Name(), op.Chain.Parallelism, cmp.Or(op.Why, "-"))
	}
	fmt.Fprintf(&out, "cost %.3g: %s\n", p.Proof.Cost, summary(p.Outcome))
	if b := p.Baseline; b != nil {
		fmt.Fprintf(&out, "all at %s: %s, breaks %v\n", b.Site, summary(b.Outcome), b.Breaks)
	}
	for _, warning := range p.Warnings {
		fmt.Fprintln(&out, "warning:", warning)
	}
	return out.String()
}

func summary(o plan.Outcome) string {
	var values []string
	for _, objective := range []search.Objective{search.Money, search.Latency, search.Network, search.Utilization} {
		values = append(values, plan.Name(objective)+" "+plan.Value(objective, o.Objectives[objective]))
	}
	return strings.Join(values, ", ")
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func paced(t *testing.T, w *workflow.Workflow) string {
	p, err := Optimize(t.Context(), w, Config{})
	if err != nil {
		return err.Error()
	}
	return fmt.Sprintf("wait %v, %.3g rows, at most %d: latency %.3g ms, cpu %.3g (%.3g to %.3g)", p.Pace.Wait, p.BatchRows(), p.Pace.MostRows,
		p.Objectives[search.Latency], p.Objectives[search.CPU], p.Least.Objectives[search.CPU], p.Most.Objectives[search.CPU])
}
