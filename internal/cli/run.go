package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/draw"
	"github.com/weir/weir/internal/learn"
	"github.com/weir/weir/internal/operator/endpoint"
	"github.com/weir/weir/internal/optimizer"
	"github.com/weir/weir/internal/pilot"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/platform"
	"github.com/weir/weir/internal/platform/embedded"
	"github.com/weir/weir/internal/prose"
	"github.com/weir/weir/internal/steer"
	"github.com/weir/weir/internal/store"
	"github.com/weir/weir/internal/workflow"
)

func runCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "run WORKFLOW...", Short: "Plan a workflow, run or deploy it, and set predicted beside measured",
		Example: "  weir run workflow.yaml\n  weir run workflow.yaml --network cluster.yaml --detach --adapt",
	}
	planning, r := newPlanning(cmd, c), newRunning(cmd, c)
	quiet := cmd.Flags().BoolP("quiet", "q", false, "Print neither the plan nor the measurements.")
	detach := cmd.Flags().BoolP("detach", "d", false, "Return once it runs, and leave it running until its input ends or weir stop.")
	cmd.Flags().StringVar(&r.platform.Local.Checkpoints, "checkpoint", "", "Keep checkpoints in this `folder`, and go on from the one that it holds.")
	spoolFlag(cmd, &r.platform.Local.SpoolBytes)
	adapt := cmd.Flags().Bool("adapt", false, "Change the plan as the load and the costs change.")
	steering := newSteering(cmd, steer.DefaultWindow, "With --adapt, the time over which rates are measured.")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if err := onlyWith(cmd, "adapt", "window", "interval", "horizon"); err != nil {
			return err
		}
		if *adapt {
			if err := r.adapt(steering, &planning.config); err != nil {
				return err
			}
		}
		if r.platform.Name = os.Getenv(pilot.DetachedVariable); *detach && r.platform.Name == "" {
			return c.detach(cmd.Context(), args[0])
		}
		r.platform.Changeable = *adapt
		planning.config.Resumed = r.platform.Resumed
		if planning.config.Allow, err = pilot.Resuming(r.platform.Local.Checkpoints); err != nil {
			return err
		}
		return planning.with(cmd.Context(), args, func(p *plan.Plan, home *learn.Home) error { return r.run(cmd.Context(), p, home, !*quiet) })
	}
	return cmd
}

// running holds what weir run and weir sql share.
type running struct {
	*console
	platform pilot.Deployer
	// autopilot is nil without --adapt.
	autopilot *pilot.Autopilot
	report    saved
}

func memoryFlag(cmd *cobra.Command, bytes *int64) {
	sizeFlag(cmd, "memory", bytes, "", "The most state that operators may hold, such as 2GiB. By default, a third of this machine's memory.")
}

func spoolFlag(cmd *cobra.Command, bytes *int64) {
	sizeFlag(cmd, "spool", bytes, "1GiB", "The most that may wait on disk for each topic while its broker is out of reach.")
}

func newRunning(cmd *cobra.Command, c *console) *running {
	r := &running{console: c, platform: pilot.Deployer{Local: embedded.Platform{Streams: c.streams()}, Tell: c.tell, Describe: new(draw.Monitor).See}}
	r.platform.Home, _ = store.Home() // with none, a deployment goes unrecorded
	memoryFlag(cmd, &r.platform.Local.MemoryBytes)
	r.report = saved{what: "report", start: draw.ReportStart}
	r.report.flag(cmd, "report", "Save predicted beside measured in this file, as JSON.")
	return r
}

// adapt has an autopilot steer the plan that config will make.
func (r *running) adapt(s *steering, config *optimizer.Config) error {
	if err := s.settle(steer.DefaultWindow); err != nil {
		return err
	}
	r.autopilot = &pilot.Autopilot{Steer: s.config, Clock: s.clock(), Decided: r.decided}
	config.KeepSurveyor = func(s optimizer.Surveyor) { r.autopilot.Surveyor = s }
	config.Inherited = pilot.Deployer{Home: r.platform.Home, Changeable: true}.Inherited
	return nil
}

// awaitsTyping reports whether the plan reads the keyboard, where a progress line would erase what is being typed.
func (r *running) awaitsTyping(p *plan.Plan) bool {
	return isTerminal(r.stdin) && slices.ContainsFunc(p.Workflow.Nodes(), func(n *workflow.Node) bool {
		source, ok := n.Spec.(*endpoint.Source)
		return ok && source.From.IsStandard()
	})
}

// run runs a plan. With verbose, it prints the plan before and the measurements after.
func (r *running) run(ctx context.Context, p *plan.Plan, home *learn.Home, verbose bool) error {
	if verbose {
		fmt.Fprintln(r.stderr, draw.Text(p, false))
	}
	if note := embedded.StandIns(p); note != "" {
		fmt.Fprintf(r.stderr, "note: %s\n\n", prose.Printable(note))
	}
	r.warn(slices.Concat(p.Warnings, r.platform.Local.Withheld(p))...)
	var ticks <-chan time.Time
	if isTerminal(r.stderr) && !r.awaitsTyping(p) {
		ticks = time.Tick(200 * time.Millisecond)
	}
	var on platform.Platform = r.platform
	if a := r.autopilot; a != nil {
		a.Deployer, a.Store, on = r.platform, home.Dir(), a
	}
	o, err := pilot.Run(ctx, p, on, ticks, func(o plan.Observation) { r.progress(draw.Progress(o)) })
	if r.progress(""); o.Replanned != nil {
		if p = o.Replanned; verbose && err == nil {
			fmt.Fprint(r.stderr, "\nThe plan at the end:\n\n", draw.Text(p, false))
		}
	}
	if lesson := home.Learn(p, o); verbose && err == nil && o.Ending != plan.ReaderLeft {
		if fmt.Fprint(r.stderr, "\n", draw.Report(p, o)); lesson != "" {
			fmt.Fprint(r.stderr, "\n", prose.Printable(lesson), "\n")
		}
	}
	if r.report.path != "" && err == nil && o.Ending != plan.Interrupted {
		err = r.saveReport(p, o)
	}
	if o.Ending != plan.Failed && o.Ending != plan.Interrupted {
		r.warn(draw.SetAside(p, o)...)
	}
	r.warn(o.Warnings...)
	resume := ""
	if r.platform.Local.Checkpoints != "" {
		resume = ", until the same command goes on from the checkpoint"
	}
	switch o.Ending {
	case plan.Interrupted:
		fmt.Fprintln(r.stderr, "weir: interrupted; no file was written or replaced"+resume)
		return exit(exitInterrupted)
	case plan.Stopped:
		open := "windows"
		if slices.ContainsFunc(p.Operators(), func(op plan.Placed) bool { return op.Implementation.Gathers > 0 }) {
			open = "windows and mini-batches"
		}
		fmt.Fprintf(r.stderr, "weir: stopped; %s that were still open are left out%s\n", open, resume)
	}
	return err
}

func (r *running) saveReport(p *plan.Plan, o plan.Observation) error {
	text, err := draw.ReportJSON(p, o)
	if err != nil {
		return err
	}
	return r.report.write(text)
}
