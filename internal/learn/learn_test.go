package learn_test

import (
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/weir/weir/internal/cost"
	"github.com/weir/weir/internal/hardware"
	"github.com/weir/weir/internal/learn"
	"github.com/weir/weir/internal/operator/endpoint"
	"github.com/weir/weir/internal/optimizer"
	"github.com/weir/weir/internal/pilot"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/platform/embedded"
	"github.com/weir/weir/internal/workflow"
)

const rows = 100_000

// A trick is a file whose start misleads: only rows of the second half pass the filter, but for one in a hundred.
type trick struct {
	*testing.T
	folder string
}

func newTrick(t *testing.T) trick {
	text := []byte("id,late\n")
	for i := range rows {
		text = fmt.Appendf(text, "%d,%t\n", 1_000_000+i, i >= rows/2 || i%100 == 0)
	}
	tr := trick{t, t.TempDir()}
	tr.must(os.WriteFile(filepath.Join(tr.folder, "in.csv"), text, 0o600))
	return tr
}

func (t trick) must(err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// plan plans the filter and then another operator, with what the folder's store knows.
func (t trick) plan(then string) (*plan.Plan, *learn.Home) {
	t.Helper()
	w, err := workflow.Parse(t.Context(), filepath.Join(t.folder, "w.yaml"), []byte(`operators:
- {name: in, type: source, from: in.csv, parallelism: 1}
- {name: f, type: filter, input: in, where: late, parallelism: 1}
- {name: then, input: f, `+then+`}
- {name: out, type: sink, input: then, to: "-"}`), workflow.Options{})
	t.must(err)
	home := learn.Open(t.folder)
	t.Cleanup(func() { w.Close(); home.Close() })
	p, err := optimizer.Optimize(t.Context(), w, optimizer.Config{Knowledge: home.Knowledge})
	t.must(err)
	t.must(home.Fault())
	return p, home
}

func (t trick) run(p *plan.Plan, out io.Writer) plan.Observation {
	t.Helper()
	o, err := pilot.Run(t.Context(), p, embedded.Platform{Streams: endpoint.Streams{Stdout: out}}, nil, nil)
	t.must(err)
	return o
}

// timed gives a run made-up times: a second for each operator, of which it had a processor for some share.
func timed(o plan.Observation, fed float64) plan.Observation {
	for n, m := range o.Operators {
		m.Busy, m.Exchange = time.Second, 0
		o.Operators[n] = m
	}
	o.Elapsed, o.CPU = o.Working(), time.Duration(fed*float64(o.Working()))
	return o
}

func filter(p *plan.Plan) plan.Estimate {
	all := p.Operators()
	return all[slices.IndexFunc(all, func(op plan.Placed) bool { return op.Name == "f" })].Estimate
}

const doubling, sorting = `type: map, select: [id * 2 AS twice]`, `type: sort, order: [id DESC]`

func TestARunCorrectsTheNextPlan(t *testing.T) {
	tr := newTrick(t)
	first, home := tr.plan(sorting)
	if e := filter(first); e.Outputs[0].Rows > 2000 || e.Outputs[0].Origin != cost.Sampled {
		t.Fatalf("the sample was not misled: %+v", e.Outputs[0])
	}
	o := timed(tr.run(first, io.Discard), 1)
	if said := home.Learn(first, o); said != "The next plan will learn from this run." {
		t.Fatal(said)
	}
	second, _ := tr.plan(sorting)
	e := filter(second)
	if math.Abs(e.Outputs[0].Rows-50_500) > 1 || e.Outputs[0].Origin != cost.Learned || e.CostOrigin != cost.Learned {
		t.Errorf("got %+v", e)
	}
	if e.BusySecs < 0.3 || e.BusySecs > 1.1 { // the sample, a thousand times quicker, still has a say
		t.Errorf("the filter took a second, and is now expected to take %v", e.BusySecs)
	}
	if state := second.Objectives["memory_mb"] - first.Objectives["memory_mb"]; state < 0.2 {
		t.Errorf("the sort's state is expected to be only %v MB more", state)
	}
}

func TestAnotherWorkflowLearnsFromTheSubWorkflowThatItShares(t *testing.T) {
	tr := newTrick(t)
	first, home := tr.plan(doubling)
	home.Learn(first, timed(tr.run(first, io.Discard), 1))
	if other, _ := tr.plan(`type: map, select: [id + 1 AS next]`); math.Abs(filter(other).Outputs[0].Rows-50_500) > 1 {
		t.Errorf("got %+v", filter(other))
	}
}

func TestAWholeWorkflowThatRunsLongerThanItsPartsIsExpectedTo(t *testing.T) {
	throughput := func(stretch time.Duration) float64 {
		tr := newTrick(t)
		p, home := tr.plan(doubling)
		o := timed(tr.run(p, io.Discard), 1)
		o.Elapsed = o.Elapsed * stretch / 2
		home.Learn(p, o)
		p, _ = tr.plan(doubling)
		return p.Throughput()
	}
	if tight, loose := throughput(1), throughput(10); tight < 2*loose {
		t.Errorf("the throughputs are %v and %v", tight, loose)
	}
}

func TestAStarvedRunTeachesRowsButNoTimes(t *testing.T) {
	tr := newTrick(t)
	p, home := tr.plan(doubling)
	if said := home.Learn(p, timed(tr.run(p, io.Discard), 0.5)); !strings.Contains(said, "a processor for only 50% of the time") {
		t.Fatal(said)
	}
	if p, _ = tr.plan(doubling); filter(p).CostOrigin != cost.Sampled || filter(p).Outputs[0].Origin != cost.Learned {
		t.Errorf("got %+v", filter(p))
	}
}

func TestAnIdleStreamTeachesNoTimes(t *testing.T) {
	tr := trick{t, ""}
	w, err := workflow.Parse(t.Context(), "w.yaml", []byte(`operators: [{name: in, type: source, from: "-"}, {name: out, type: sink, input: in, to: "-"}]`),
		workflow.Options{Streams: endpoint.Streams{Stdin: strings.NewReader("n\n" + strings.Repeat("1\n", 5000))}})
	tr.must(err)
	defer w.Close()
	p, err := optimizer.Optimize(t.Context(), w, optimizer.Config{})
	tr.must(err)
	o := timed(tr.run(p, io.Discard), 1)
	if o.Elapsed = time.Hour; learn.From(p, o, hardware.Typical()).Doubt != "it was mostly waiting for input" {
		t.Errorf("got %+v", learn.From(p, o, hardware.Typical()))
	}
}

func TestASampleOfTheWholeInputOverrulesAnEarlierRun(t *testing.T) {
	tr := newTrick(t)
	p, home := tr.plan(doubling)
	home.Learn(p, tr.run(p, io.Discard))
	tr.must(os.WriteFile(filepath.Join(tr.folder, "in.csv"), []byte("id,late\n"+strings.Repeat("1,true\n2,false\n", 900)), 0o600))
	if p, _ = tr.plan(doubling); filter(p).Outputs[0].Rows != 900 {
		t.Errorf("got %+v", filter(p))
	}
}

// A dawdler makes the run wait, once, for ten times as long as it has had a processor.
type dawdler struct{ since time.Duration }

func (d *dawdler) Write(p []byte) (int, error) {
	if d.since > 0 {
		time.Sleep(10*(hardware.Used()-d.since) + 500*time.Millisecond)
		d.since = 0
	}
	return len(p), nil
}

func TestASlowReaderOfTheOutputIsNoticed(t *testing.T) {
	tr := newTrick(t)
	p, _ := tr.plan(sorting)
	lesson := learn.From(p, tr.run(p, &dawdler{hardware.Used()}), hardware.Typical())
	if !lesson.Disturbed || slices.ContainsFunc(lesson.Examples, func(e cost.Example) bool { return e.Secs > 0 || e.Stretch > 0 }) {
		t.Errorf("got %+v", lesson)
	}
}

func TestARunThatSawOnlyPartOfItsInputTeachesNoRows(t *testing.T) {
	tr := newTrick(t)
	p, _ := tr.plan(`type: limit, rows: 1, parallelism: 1`)
	p.Pace.MostRows = 100 // so that the source cannot reach the end before it is told to stop
	o := tr.run(p, io.Discard)
	if o.Whole || slices.ContainsFunc(learn.From(p, o, hardware.Typical()).Examples, func(e cost.Example) bool { return e.Measured.Rows >= 0 }) {
		t.Errorf("got %+v", o)
	}
	if o.Ending = plan.Failed; learn.From(p, o, hardware.Typical()).Examples != nil {
		t.Error("a run that failed left examples")
	}
}

func TestARunWhoseTableWasRebalancedTeachesNothing(t *testing.T) {
	tr := newTrick(t)
	p, home := tr.plan(doubling)
	o := timed(tr.run(p, io.Discard), 1)
	o.Rebalanced = true
	home.Learn(p, o)
	if p, _ = tr.plan(doubling); filter(p).CostOrigin == cost.Learned {
		t.Errorf("got %+v", filter(p))
	}
}

func TestARunThatDroppedRowsTeachesNothing(t *testing.T) {
	tr := newTrick(t)
	p, home := tr.plan(doubling)
	o, source := tr.run(p, io.Discard), p.Chains[0].Head().Node
	m := o.Operators[source]
	m.Shed = 1
	o.Operators[source] = m
	home.Learn(p, o)
	if p, _ = tr.plan(doubling); filter(p).Outputs[0].Origin == cost.Learned {
		t.Errorf("got %+v", filter(p))
	}
}
