package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/draw"
	"github.com/weir/weir/internal/network"
	"github.com/weir/weir/internal/platform/flink"
	"github.com/weir/weir/internal/prose"
	"github.com/weir/weir/internal/steer"
	"github.com/weir/weir/internal/store"
	"github.com/weir/weir/internal/tune"
	"github.com/weir/weir/internal/unit"
	"github.com/weir/weir/internal/vitals"
)

const (
	// onceWindow spans two of Flink's fetches of its metrics.
	onceWindow = 20 * time.Second
	// onceUtilization is the margin of a job that no pilot will watch.
	onceUtilization = 0.8
)

// tuning holds the flags of weir tune.
type tuning struct {
	*console
	*steering
	cluster            network.Platform
	sizing             tune.Config
	name               string
	apply, watch, json bool
	save               saved
	drawing            func(view, title string, data any) error
	rate               func(present float64) float64
}

func tuneCommand(c *console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "tune FLINK_URL|SNAPSHOT", Short: "Size a running Flink job, and keep it at its goal",
		Example: `  weir tune http://localhost:8081
  weir tune http://localhost:8081 --job orders --rate 3x --price 0.04
  weir tune http://localhost:8081 --job orders --apply
  weir tune https://proxy.example/flink --token '${FLINK_TOKEN}' --watch --limit backlog=5m`,
	}
	t := &tuning{console: c, rate: rateFlag(cmd), drawing: htmlFlag(cmd), save: saved{what: "snapshot", start: tune.RecordingStart}}
	t.steering = newSteering(cmd, 0, fmt.Sprintf("The time over which rates are measured. By default, %s, or %s with --watch.", unit.Duration(onceWindow), unit.Duration(steer.DefaultWindow)))
	goal, flags := goalFlags(cmd), cmd.Flags()
	flags.StringVar(&t.name, "job", "", "The job's `name` or id, if the cluster runs several.")
	flags.BoolVar(&t.apply, "apply", false, "Rescale the job in place, and verify the result.")
	flags.BoolVar(&t.watch, "watch", false, "Keep rescaling it as its load changes.")
	flags.BoolVar(&t.config.Stateless, "stateless", false, "Rescale it even without a recent checkpoint. Any state that it has is then lost.")
	flags.BoolVar(&t.json, "json", false, "Print JSON: with --watch, a line for each decision.")
	t.save.flag(cmd, "snapshot", "Save a snapshot in this file, for weir tune to read elsewhere.")
	numberFlag(cmd, "price", &t.sizing.Price, "", func(x float64) bool { return x >= 1e-6 && x <= 1e6 }, "a plain number above 0, and at most 1,000,000",
		"The price of a slot for an hour.")
	countFlag(cmd, "slots", &t.sizing.Slots, 0, 1, 1e6, "The most slots that the job may have. By default, those that it holds and those that are free.")
	keyFlag(cmd, "token", "variable", &t.cluster, "token", "The environment variable, as '${VAR}', that holds a bearer token for a proxy before Flink.")
	keyFlag(cmd, "ca", "file", &t.cluster, "ca", "")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if t.sizing.Goal, err = goal(); err != nil {
			return err
		}
		live := strings.Contains(args[0], "://")
		if err := t.check(cmd, args[0], live); err != nil {
			return err
		} else if !live {
			return t.replay(cmd.Context(), args[0])
		}
		address, id := flink.SplitAddress(args[0])
		t.name = cmp.Or(t.name, id)
		if err := t.cluster.Endpoint.ParseScalar(address, diag.Pos{}); err != nil {
			return diag.Errorf(diag.Pos{}, "Flink's address: %v", err)
		}
		return t.connect(cmd.Context())
	}
	return cmd
}

func (t *tuning) check(cmd *cobra.Command, arg string, live bool) error {
	for _, flag := range []string{"apply", "watch", "snapshot", "job", "window", "interval"} {
		if given(cmd, flag) && !live {
			return diag.Errorf(diag.Pos{}, "--%s needs a running job, and %q would be a snapshot; write Flink's address as http://HOST:PORT", flag, arg)
		}
	}
	for _, flag := range []string{"rate", "snapshot", "html"} {
		if given(cmd, flag) && t.watch {
			return diag.Errorf(diag.Pos{}, "--%s is for one look at a job, and --watch follows its load; leave one out", flag)
		}
	}
	if t.sizing.Goal.Limits.Money != nil && !given(cmd, "price") {
		return diag.Errorf(diag.Pos{}, "a limit on money needs the price of a slot; give --price, or limit the slots with --slots")
	}
	if token := t.cluster.Token.Text; token != "" && !document.IsVariable(token) {
		return diag.Errorf(diag.Pos{}, "other users can see a token among the arguments; put it in an environment variable, and write --token '${FLINK_TOKEN}' with the quotes")
	}
	if t.watch {
		return t.settle(steer.DefaultWindow)
	}
	if t.sizing.Goal.Limits.Utilization == nil {
		t.sizing.Goal.Limits.Utilization = new(onceUtilization)
	}
	return t.settle(onceWindow)
}

func (t *tuning) replay(ctx context.Context, path string) error {
	recording, err := tune.ReadRecording(path)
	if host, _, port := strings.Cut(path, ":"); err != nil && port && !strings.ContainsAny(host, `/\`) && len(host) > 1 {
		return diag.Errorf(diag.Pos{}, "no file %q; for Flink's address, write http://%s", path, path)
	} else if err != nil {
		return err
	}
	job := tune.NewJob(nil, t.sizing)
	t.config.Window = recording.Window()
	p, err := job.Pilot(t.config)
	if err != nil {
		return err
	}
	if err := recording.Replay(p); err != nil {
		return diag.Errorf(diag.Pos{File: path}, "its job cannot be sized: %v", err)
	}
	return t.advise(ctx, job, p, nil)
}

func (t *tuning) connect(ctx context.Context) error {
	client, err := t.cluster.Client()
	if err != nil {
		return err
	}
	defer client.Close()
	cluster := flink.NewCluster(client)
	listed, err := cluster.Find(ctx, t.name)
	if err != nil {
		return err
	}
	return t.size(ctx, cluster.Job(listed.ID))
}

// size measures a running job, and does with it what was asked.
func (t *tuning) size(ctx context.Context, engine tune.Engine) error {
	job := tune.NewJob(engine, t.sizing)
	s, err := job.Vitals(ctx)
	if err != nil {
		return err
	}
	if t.apply || t.watch {
		log, err := t.take(s)
		if err != nil {
			return err
		}
		defer log.Close()
		t.config.Journal = log
	}
	p, err := job.Pilot(t.config)
	if err != nil {
		return err
	}
	if t.watch && s.Obstacle == "" {
		if s.Trouble == "" && !s.Checkpoint.EverySecs.Known() && !t.config.Stateless && steer.Unsaved(s.Checkpoint) != "" {
			t.warn("it will not be rescaled, since " + steer.Unsaved(s.Checkpoint) + ". " + remedy(s.Checkpoint))
		}
		return t.keep(ctx, p)
	}
	clock := t.clock()
	if err := p.Finish(ctx, clock, t.decided); err != nil {
		return t.unfinished(p, err)
	}
	if isTerminal(t.stderr) {
		t.progress(fmt.Sprintf("measuring %s for %s", prose.Printable(s.Name), unit.Duration(t.config.Window)))
	}
	patience := 3*t.config.Window + time.Minute
	recording, err := job.Measure(ctx, p, clock, patience, func(why error) {
		t.tell(fmt.Sprintf("%v; waiting up to %s for a whole window", why, unit.Duration(patience)))
	})
	if t.progress(""); err != nil {
		return err
	}
	if t.save.path != "" {
		text, err := json.Marshal(recording)
		if err = errors.Join(err, t.save.write(append(text, '\n'))); err != nil {
			return err
		}
	}
	return t.advise(ctx, job, p, clock)
}

// take makes this process the job's one pilot.
func (t *tuning) take(s *vitals.Snapshot) (*steer.Log, error) {
	home, err := store.Home()
	if err != nil {
		return nil, err
	}
	id := s.ID
	if strings.Trim(id, "0") == "" { // as in every application cluster of some setups
		id += " at " + t.cluster.Endpoint.String()
	}
	return steer.OpenLog(home, store.Job{ID: id, Name: s.Name, Engine: s.Engine})
}

// keep is --watch, which ends well when it is stopped or its job ends.
func (t *tuning) keep(ctx context.Context, p *steer.Pilot) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	err := p.Watch(ctx, t.clock(), func(d steer.Decision, fault error) {
		if fault != nil {
			t.warn(fault.Error())
		}
		if err := t.printDecision(d); err != nil {
			stop(err)
		}
	})
	if errors.Is(err, vitals.ErrEnded) {
		t.tell(err.Error())
		return nil
	} else if err = context.Cause(ctx); errors.Is(err, context.Canceled) {
		if p.Busy() {
			t.tell(unverified)
		}
		return nil
	}
	return err
}

func (t *tuning) printDecision(d steer.Decision) error {
	if t.json {
		return t.printJSON(draw.DecisionJSON(d))
	}
	return t.print(draw.Decision(d))
}

const unverified = "the rescale may go on, and is not verified; the next --apply or --watch will keep or undo it"

// unfinished says what an interruption has left behind. It returns err.
func (t *tuning) unfinished(p *steer.Pilot, err error) error {
	if errors.Is(err, context.Canceled) && p.Busy() {
		t.tell(unverified)
	}
	return err
}

// advise prints the report and, with --apply, carries it out.
func (t *tuning) advise(ctx context.Context, job *tune.Job, p *steer.Pilot, clock steer.Clock) error {
	a, err := p.Assess(ctx, t.rate(p.Rate()))
	if err != nil {
		return err
	}
	r, acting := job.Report(a), t.apply || t.watch
	r.Advice = flink.Advice(a.Model.Snapshot, job.Parallelism(a.Best))
	if err := t.drawing("tune", r.Name, r); err != nil {
		return err
	}
	if !t.json {
		if err := t.print(draw.Tuning(r, t.sizing.Price > 0) + prospect(r.Decision, a.Model.Snapshot.Checkpoint, acting, clock != nil)); err != nil {
			return err
		}
	}
	if acting {
		r.Applied, err = p.Apply(ctx, a, clock, t.decided)
		if err = t.unfinished(p, err); r.Decision.Cause == steer.Unsafe {
			t.tell(remedy(a.Model.Snapshot.Checkpoint))
		}
	}
	if t.json && t.watch { // its reader takes a line at a time
		fmt.Fprint(t.stderr, draw.TuningAdvice(r))
		for _, d := range r.Applied {
			err = errors.Join(err, t.printDecision(d))
		}
	} else if t.json {
		err = errors.Join(err, t.printJSON(draw.TuningJSON(r)))
	}
	switch {
	case err != nil:
		return err
	case acting && (steer.Thwarted(r.Applied) || t.watch):
		return exit(exitFailure)
	case !r.Fits:
		return exit(exitNoPlan)
	}
	return nil
}

// prospect says what --apply would do.
func prospect(d steer.Decision, c vitals.Checkpoint, acting, live bool) string {
	switch {
	case acting:
		return "\n"
	case d.Action == steer.Change && live:
		return "\nNothing was changed. --apply makes this change, and --watch keeps the job at its goal.\n"
	case d.Cause == steer.Unsafe:
		return fmt.Sprintf("\n--apply would hold: %s. %s\n", prose.Printable(d.Reason), remedy(c))
	case d.Cause == steer.NotWorth || d.Cause == steer.Draining:
		return fmt.Sprintf("\n--apply would hold: %s.\n", prose.Printable(d.Reason))
	}
	return ""
}

// remedy says what to do about a job that has no recent checkpoint.
func remedy(c vitals.Checkpoint) string {
	if c.EverySecs.Known() {
		return "Wait for one to complete: under back-pressure that may take execution.checkpointing.unaligned.enabled. If the job has no state, say --stateless."
	}
	return "Set execution.checkpointing.interval or, if the job has no state, say --stateless."
}
