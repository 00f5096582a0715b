package pilot

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/weir/weir/internal/optimizer"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/platform"
	"github.com/weir/weir/internal/steer"
	"github.com/weir/weir/internal/store"
)

// An Autopilot is a [Deployer] whose jobs change their plan as their load and their costs change.
type Autopilot struct {
	Deployer
	// Surveyor is that of the optimizer which made the plan.
	Surveyor optimizer.Surveyor
	Steer    steer.Config
	Clock    steer.Clock
	// Store, if set, is the folder of the store that keeps the decisions.
	Store string
	// Decided is as in [steer.Pilot.Watch].
	Decided func(steer.Decision, error)
}

// adaptGrain is coarse, since tasks come in powers of two and each search is of the whole placement.
const adaptGrain = 1.15

// Start starts the plan, and steers it until it ends.
func (a Autopilot) Start(ctx context.Context, p *plan.Plan) (platform.Job, error) {
	a.Changeable, a.Steer.Goal, a.Steer.Grain = true, p.Workflow.Goal, adaptGrain
	release := func() error { return nil }
	if a.Store != "" {
		log, err := openLog(a.Store, p)
		if err != nil {
			return nil, fmt.Errorf("%w; --adapt keeps its decisions there, unless you say --no-store", err)
		}
		a.Steer.Journal, release, a.pilot = log, log.Close, log.ID()
	}
	own := &ownJob{surveyor: a.Surveyor, tables: watchTables(p.Workflow)}
	steering, err := steer.New(own, a.Steer)
	var job platform.Job
	if err == nil {
		job, err = a.Deployer.Start(ctx, p)
	}
	if err != nil {
		return nil, errors.Join(err, release())
	}
	own.begin(ctx, job.(platform.Changer))
	ctx, stop := context.WithCancel(ctx)
	s := &steered{Changer: own.job, rebalanced: &own.rebalanced, stop: stop, done: make(chan struct{})}
	go func() {
		defer close(s.done)
		_ = steering.Watch(ctx, a.Clock, a.Decided) // it ends only with the job, whose own error says why
		_ = release()                               // every decision has been committed
	}()
	return s, nil
}

// openLog lets a run go on from what the last run of its workflow learned. One that runs beside another starts afresh.
func openLog(home string, p *plan.Plan) (*steer.Log, error) {
	job := store.Job{ID: Slug(p.Workflow.Name) + "-" + p.Subject, Name: p.Workflow.Name, Engine: "Weir"}
	log, err := steer.OpenLog(home, job)
	if errors.Is(err, steer.ErrSteered) {
		job.ID = NewName(p.Workflow.Name)
		return steer.OpenLog(home, job)
	}
	return log, err
}

// A steered job has ended once its pilot has too.
type steered struct {
	platform.Changer
	rebalanced *atomic.Bool
	stop       func()
	done       chan struct{}
}

func (s *steered) Observe() plan.Observation {
	o := s.Changer.Observe()
	o.Rebalanced = s.rebalanced.Load()
	return o
}

func (s *steered) Wait() error {
	err := s.Changer.Wait()
	s.stop()
	<-s.done
	return err
}
