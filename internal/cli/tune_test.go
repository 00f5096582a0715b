package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/weir/weir/internal/simulate"
	"github.com/weir/weir/internal/steer"
	"github.com/weir/weir/internal/tune"
	"github.com/weir/weir/internal/vitals"
	"github.com/weir/weir/internal/workflow"
)

// A tuned job is a simulated one under weir tune. Ten of its seconds pass at each reading, and a task of "work" does 1,000 rows a second.
type tuned struct {
	*testing.T
	*simulate.Job
	flags     *tuning
	rate      float64
	out, errs strings.Builder
	// interrupt is Ctrl-C, which comes with any rescale.
	interrupt context.CancelFunc
}

func tunedJob(t *testing.T, tasks int, rate float64) *tuned {
	t.Setenv("WEIR_HOME", t.TempDir())
	j := &tuned{T: t, rate: rate, Job: simulate.New(simulate.Config{
		Quota: 100, Restart: time.Second, Limit: time.Minute, Start: time.Now(), Vertices: []simulate.Vertex{
			{Name: "read", Tasks: tasks, SecsPerRow: 1e-4, Selectivity: 1},
			{Name: "work", Tasks: tasks, SecsPerRow: 1e-3, Selectivity: 1, Route: vitals.Keyed, Parts: 128},
		},
	})}
	j.flags = &tuning{
		console: &console{stdout: &j.out, stderr: &j.errs}, steering: &steering{config: steer.Config{Window: onceWindow}},
		sizing:  tune.Config{Goal: &workflow.Goal{}},
		drawing: func(string, string, any) error { return nil }, rate: func(float64) float64 { return 0 },
	}
	return j
}

func (j *tuned) Vitals(ctx context.Context) (*vitals.Snapshot, error) {
	j.Advance(10*time.Second, j.rate)
	return j.Job.Vitals(ctx)
}

func (j *tuned) Rescale(ctx context.Context, parallelism map[string]int) error {
	defer j.interrupt()
	return j.Job.Rescale(ctx, parallelism)
}

// says runs the command, and expects these words in its output or its error.
func (j *tuned) says(words ...string) error {
	j.Helper()
	j.out.Reset()
	j.errs.Reset()
	ctx, interrupt := context.WithCancel(j.Context())
	defer interrupt()
	j.interrupt = interrupt
	err := j.flags.size(ctx, j)
	for _, want := range words {
		if all := fmt.Sprint(&j.out, &j.errs, err); !strings.Contains(all, want) {
			j.Errorf("no %q in:\n%s", want, all)
		}
	}
	return err
}

func TestAnIdleJobIsNotSizedForAPeak(t *testing.T) {
	j := tunedJob(t, 8, 0)
	_ = j.says("At 0/s,", "says nothing of what it needs under load")
	j.flags.apply, j.flags.rate = true, func(float64) float64 { return 5000 }
	if err := j.says("cannot be sized for 5,000/s: no rows arrived"); err == nil || j.Rescales > 0 {
		t.Errorf("got %v, and %d rescales", err, j.Rescales)
	}
}

func TestCtrlCTellsOfARescaleThatIsUnderWay(t *testing.T) {
	j := tunedJob(t, 1, 3000)
	j.flags.apply = true
	if err := j.says("is not verified"); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestWatchPrintsLinesOfJSONWhereItCannotRescale(t *testing.T) {
	j := tunedJob(t, 1, 3000)
	j.Tamper = func(s *vitals.Snapshot) { s.Obstacle = vitals.NoAdaptiveScheduler }
	j.flags.watch, j.flags.json = true, true
	err := j.says(`jobmanager.scheduler: "adaptive"`)
	var d steer.Decision
	if line, _, _ := strings.Cut(j.out.String(), "\n"); json.Unmarshal([]byte(line), &d) != nil || d.Cause != steer.Refused || err == nil {
		t.Errorf("got %v and %s", err, &j.out)
	}
}

func TestTheRemedyForNoCheckpointFitsItsCause(t *testing.T) {
	j, every := tunedJob(t, 1, 3000), vitals.Figure(60)
	j.Tamper = func(s *vitals.Snapshot) {
		s.Checkpoint = vitals.Checkpoint{EverySecs: every, AgeSecs: vitals.Unknown()}
	}
	_ = j.says("--apply would hold", "Wait for one to complete")
	every, j.flags.apply = vitals.Unknown(), true
	_ = j.says("Set execution.checkpointing.interval")

	j.flags.watch = true
	tamper, readings := j.Tamper, 0
	j.Tamper = func(s *vitals.Snapshot) {
		if tamper(s); readings > 0 {
			j.interrupt()
		}
		readings++
	}
	_ = j.says("warning: it will not be rescaled, since it has no checkpoint")
}

func TestAJobThatKeepsRestartingIsToldOfAtOnce(t *testing.T) {
	j, readings := tunedJob(t, 1, 100), 0
	j.Tamper = func(s *vitals.Snapshot) {
		if readings++; readings%2 == 1 {
			s.Trouble = "it is restarting"
		}
	}
	_ = j.says("note: it is restarting; waiting up to 2m", "cannot be sized: it is restarting")
}

func TestSkewIsToldOfWhereItMatters(t *testing.T) {
	j := tunedJob(t, 4, 150)
	j.Vertices[1].Hot = 0.2
	if _ = j.says("1.6×"); strings.Contains(j.out.String(), "- \"work\" ") {
		t.Error(&j.out)
	}
	j.flags.rate = func(present float64) float64 { return 10 * present }
	_ = j.says(`"work" is skewed`)
}

func TestASourceThatCannotBeSizedIsSaidToHoldTheSlots(t *testing.T) {
	j := tunedJob(t, 4, 100)
	j.Tamper = func(s *vitals.Snapshot) {
		for i := range s.Vertices[0].Tasks {
			s.Vertices[0].Tasks[i].BusySecs = vitals.Unknown()
		}
	}
	_ = j.says("not worth a restart", "It holds 4 slots, and the vertices that can be sized need 1")
}
