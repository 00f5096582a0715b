// Package weir finds the best way to run a streaming workflow, and runs it.
//
// [Load] a workflow file, [Workflow.Plan] it, and [Plan.Run] the plan. A program that calls
// [RegisterFunction], [RegisterOperator], [RegisterSkipRule] or [RegisterIndex], and then [Main], is a
// whole weir command with additions of its own, its agent and its service included.
//
// Register before the first call of Load or Main. A name can be registered once, and not if Weir has it.
// Later releases add names of their own, but none that begins with x_.
package weir

import (
	"cmp"
	"context"
	"embed"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/weir/weir/internal/cli"
	"github.com/weir/weir/internal/draw"
	"github.com/weir/weir/internal/learn"
	"github.com/weir/weir/internal/operator/endpoint"
	"github.com/weir/weir/internal/optimizer"
	"github.com/weir/weir/internal/pilot"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/platform/agent"
	"github.com/weir/weir/internal/platform/embedded"
	"github.com/weir/weir/internal/workflow"
)

// Main runs the weir command on the process's arguments, and exits.
func Main() {
	cli.Examples, _ = fs.Sub(examples, "examples") // the name is valid
	os.Exit(cli.Main())
}

//go:embed examples/ships/workflow.yaml examples/ships/live.yaml examples/ships/network.yaml examples/ships/data
//go:embed examples/stocks/workflow.yaml examples/stocks/network.yaml examples/stocks/data
//go:embed examples/cells/workflow.yaml examples/cells/data examples/lasso/workflow.yaml examples/lasso/data
//go:embed examples/piracy/workflow.yaml examples/piracy/network.yaml examples/piracy/data
//go:embed examples/pumps/workflow.yaml examples/pumps/schema.json examples/pumps/data
var examples embed.FS

// Options change how a workflow is loaded, planned and run. A nil *Options is the default.
type Options struct {
	_ [0]func() // keeps out unkeyed literals and ==, which a new field would break

	// Stdin and Stdout are what "-" stands for. By default they are the process's own.
	Stdin  io.Reader
	Stdout io.Writer
	// Home is the folder of a store, such as the weir command's. Plans then use its calibrations and
	// earlier runs, and runs add to it. By default there is none. A fault in it is an error of Plan's.
	Home string
}

// A Workflow is a checked workflow whose sources are open.
type Workflow struct {
	workflow *workflow.Workflow
	streams  endpoint.Streams
	home     string
}

// Load reads a workflow file and the files that it names. An error that is [ErrBadInput] lists every mistake, one on each line.
func Load(ctx context.Context, path string, options *Options) (*Workflow, error) {
	options = cmp.Or(options, &Options{})
	streams := endpoint.Streams{Stdin: options.Stdin, Stdout: options.Stdout}
	if streams.Stdin == nil {
		streams.Stdin = os.Stdin
	}
	if streams.Stdout == nil {
		streams.Stdout = os.Stdout
	}
	w, err := workflow.Load(ctx, path, workflow.Options{Streams: streams, Survey: agent.Survey})
	if err != nil {
		return nil, classify(err)
	}
	return &Workflow{workflow: w, streams: streams, home: options.Home}, nil
}

// Close closes the sources. The workflow's plans cannot run afterwards.
func (w *Workflow) Close() error { return w.workflow.Close() }

// A Plan says where and how each operator runs.
type Plan struct {
	plan    *plan.Plan
	streams endpoint.Streams
	home    string
}

// Plan finds the best plan for the workflow's goal. If none keeps its limits, the error is [ErrNoPlan], and says what would.
func (w *Workflow) Plan(ctx context.Context) (*Plan, error) {
	home := learn.Open(w.home)
	defer home.Close()
	p, err := optimizer.Optimize(ctx, w.workflow, optimizer.Config{Knowledge: home.Knowledge})
	if err = cmp.Or(home.Fault(), err); err != nil {
		return nil, classify(err)
	}
	return &Plan{plan: p, streams: w.streams, home: w.home}, nil
}

// String shows the plan to people. Its wording may change.
func (p *Plan) String() string { return draw.Text(p.plan, false) }

// MarshalJSON gives what weir plan --json prints.
func (p *Plan) MarshalJSON() ([]byte, error) { return draw.JSON(p.plan) }

// A Report tells what a run did.
type Report struct {
	// Rows counts the rows read. Late and Rejected count those of them that sources set aside.
	Rows, Late, Rejected int64

	text string
	json func() ([]byte, error)
}

// String sets predicted beside measured, for people. Its wording may change.
func (r *Report) String() string { return r.text }

// MarshalJSON gives what weir run --report saves.
func (r *Report) MarshalJSON() ([]byte, error) {
	if r.json == nil {
		return nil, errors.New("weir: only a report that Run returned has JSON")
	}
	return r.json()
}

// Run runs the plan, at its platforms' endpoints or in this process, until its inputs end or ctx does.
// Ending ctx is the way to stop on an endless input. On finite ones it is an error, and no file is replaced.
func (p *Plan) Run(ctx context.Context) (*Report, error) {
	o, err := pilot.Run(ctx, p.plan, pilot.Deployer{Local: embedded.Platform{Streams: p.streams}, Home: p.home}, nil, nil)
	if err != nil {
		return nil, classify(err)
	}
	if o.Ending == plan.Interrupted {
		return nil, ctx.Err()
	}
	home := learn.Open(p.home)
	defer home.Close()
	home.Learn(p.plan, o) // the results are written, whatever comes of this
	r := &Report{Rows: o.SourceRows(), text: draw.Report(p.plan, o), json: func() ([]byte, error) { return draw.ReportJSON(p.plan, o) }}
	for n, m := range o.Operators {
		if len(n.Inputs) == 0 {
			r.Late, r.Rejected = r.Late+m.RowsOut[endpoint.Late], r.Rejected+m.RowsOut[endpoint.Rejected]
		}
	}
	return r, nil
}
