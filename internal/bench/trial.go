// Package bench measures this machine and its operators: micro-benchmarks, and the calibration that
// chooses among them. A micro-benchmark is a small workflow that takes the same path as any other, from
// the optimizer through a platform to [learn.From]. Begin with [Calibrate].
package bench

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"runtime/debug"
	"slices"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/hardware"
	"github.com/weir/weir/internal/learn"
	"github.com/weir/weir/internal/optimizer"
	"github.com/weir/weir/internal/pilot"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/platform"
	"github.com/weir/weir/internal/sample"
)

// The limits of a trial.
const (
	LeastRowBytes       = fixedBytes
	MostRowBytes        = 16 << 10
	mostRows, mostBytes = 3e6, 300e6
	MostKeys            = 5_000_000
)

// A Trial is one micro-benchmark.
type Trial struct {
	// RowsPerSec is 0 for as fast as the rows are taken.
	RowsPerSec     float64
	Parallelism    int
	RowBytes, Keys int
	Source, Sink   string
	// Watermarked lets windows close while a finite input is read.
	Watermarked bool

	subject *Subject
	form    form
	// expected is about how many rows a second it will take flat out, or 0 if that is unknown.
	expected float64
}

// Operator names the subject.
func (t Trial) Operator() string { return t.subject.Name }

// Entry is the operator as a workflow file would have it.
func (t Trial) Entry() string { return "{" + t.form.entry + "}" }

// A Result is what a trial measured, of the whole job.
type Result struct {
	Trial
	// Sustained is the rows each second that it keeps up with. Under a rate, that is the rate over how busy it was.
	Sustained float64
	// LatencySecs is 0 unless there was a rate.
	LatencySecs, SecsPerRow, StateBytes float64
	learn.Lesson

	plan     *plan.Plan
	observed plan.Observation
}

// A rig runs trials.
type rig struct {
	platform platform.Platform
	folder   string
	files    map[stored]string
}

type stored struct {
	generated
	format string
}

// pacedSecs is how long a trial with a rate lasts, if that brings a dozen rows.
const pacedSecs = 0.2

// flatOutSecs is about how long a trial with no rate lasts, unless its keys need longer.
const flatOutSecs = 0.07

// rows is the trial's main input. A file's size is the same for all its trials, so that it is written once.
func (t Trial) rows() generated {
	g := generated{keys: t.Keys, perMinute: max(t.Keys*t.form.perKey, 64), textBytes: max(t.RowBytes-fixedBytes, 1)}
	switch {
	case t.Source != Sources[0]:
		g.rows = 16_000_000 / (t.RowBytes + 40)
	case t.RowsPerSec > 0:
		g.rows = max(sample.Rows, int(min(t.RowsPerSec*pacedSecs, mostRows)))
	default:
		g.rows = int(min(max(cmp.Or(t.expected, 2e6)*flatOutSecs, 3*sample.Rows), mostRows, mostBytes/float64(t.RowBytes)))
	}
	g.rows = max(g.rows, 2*t.Keys)
	return g
}

// run fails with bad input if the subject cannot run as the trial asks. adjust, if set, may change the plan.
func (r *rig) run(ctx context.Context, t Trial, adjust func(*plan.Plan)) (Result, error) {
	w, err := r.workflow(ctx, t)
	if err != nil {
		return Result{}, err
	}
	defer w.Close()
	debug.FreeOSMemory() // a real run pays for fresh pages
	p, err := optimizer.Optimize(ctx, w, optimizer.Config{Allow: t.allows})
	if errors.As(err, new(*optimizer.Infeasible)) {
		return Result{}, diag.Errorf(diag.Pos{}, "it cannot run as %d tasks", t.Parallelism)
	} else if err != nil {
		return Result{}, err
	}
	if adjust != nil {
		adjust(p)
	}
	if t.RowsPerSec > 0 {
		runtime.GC() // what planning left would be much of a light load
	}
	o, err := pilot.Run(ctx, p, r.platform, nil, nil)
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return Result{}, err
	}
	rows := float64(o.SourceRows())
	if rows == 0 {
		return Result{}, diag.Errorf(diag.Pos{}, "it reads no rows, so there is nothing to measure")
	}
	result := Result{
		Trial: t, Sustained: rows / o.Elapsed.Seconds(), LatencySecs: o.Latency.Seconds(), SecsPerRow: o.Overhead() * o.Working().Seconds() / rows,
		StateBytes: float64(o.StateBytes()), Lesson: learn.From(p, o, hardware.Typical()), plan: p, observed: o,
	}
	if t.RowsPerSec > 0 {
		result.Sustained /= min(1, max(o.Utilization(p), o.CPU.Seconds()/o.Elapsed.Seconds()/hardware.Cores()))
	}
	return result, nil
}

// allows leaves the optimizer only the trial's implementation and parallelism.
func (t Trial) allows(c *plan.Chain) bool {
	return !slices.ContainsFunc(c.Operators, func(op *plan.Operator) bool {
		return op.Type() == "partial" && op.Implementation.Idle == t.subject.split ||
			op.Name == subjectName && c.Parallelism != t.Parallelism ||
			len(op.Inputs) == 0 && t.subject.apart && len(c.Operators) > 1
	})
}
