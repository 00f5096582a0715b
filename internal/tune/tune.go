// Package tune sizes a job that Weir did not start. It turns the job's vertices into a workflow whose options
// are their parallelisms, priced by what has been measured, so that the one optimizer and the one pilot serve it. Begin with [NewJob].
package tune

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/weir/weir/internal/cost"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/steer"
	"github.com/weir/weir/internal/vitals"
	"github.com/weir/weir/internal/workflow"
)

// An Engine runs one job.
type Engine interface {
	Vitals(ctx context.Context) (*vitals.Snapshot, error)
	// Checkpoint takes one, and waits for it.
	Checkpoint(ctx context.Context) error
	// Rescale asks for a parallelism by vertex id, and does not wait.
	Rescale(ctx context.Context, parallelism map[string]int) error
}

// Config says what is wanted of a job.
type Config struct {
	// Goal is by default the least money.
	Goal *workflow.Goal
	// Price is that of a slot for an hour, by default 1.
	Price float64
	// Slots, if set, is the most that the job may have. Otherwise it may have those that it holds and those that are free.
	Slots int
}

// A Job is a [steer.Job] that only its parallelism can be changed of.
type Job struct {
	engine Engine
	config Config
	latest *vitals.Snapshot
	graph  *graph
	// knowledge is empty, and only spares each search the making of it.
	knowledge *cost.Knowledge
}

// NewJob returns a job that is known through an engine.
func NewJob(engine Engine, config Config) *Job {
	goal := workflow.Goal{}
	if config.Goal != nil {
		goal = *config.Goal
	}
	if goal.Minimize == "" && goal.Maximize == "" && goal.Weights == nil {
		goal.Minimize = "money"
	}
	config.Goal, config.Price = &goal, cmp.Or(config.Price, 1)
	return &Job{engine: engine, config: config, knowledge: cost.Open(nil)}
}

// Pilot returns a pilot for the job's goal.
func (j *Job) Pilot(config steer.Config) (*steer.Pilot, error) {
	config.Goal, config.Frugal = j.config.Goal, j.frugal()
	money := j.config.Goal.Limits.Money
	config.MoneyIsSlots = money == nil || j.config.Slots > 0 && float64(j.config.Slots)*j.config.Price < *money
	return steer.New(j, config)
}

// frugal is as in [steer.Config].
func (j *Job) frugal() bool {
	weights, limits := j.config.Goal.AsWeights(), j.config.Goal.Limits
	return weights == workflow.Weights{Money: weights.Money} && limits.Latency == nil && limits.Throughput == nil
}

// Vitals asks the engine.
func (j *Job) Vitals(ctx context.Context) (*vitals.Snapshot, error) {
	s, err := j.engine.Vitals(ctx)
	if err == nil && len(s.Vertices) > 0 {
		j.take(s)
	}
	return s, err
}

func (j *Job) take(s *vitals.Snapshot) {
	if j.latest = s; j.graph == nil || !j.graph.fits(s) {
		j.graph = newGraph(s)
	}
}

// Placements has one for each group of vertices that must have the same parallelism.
func (j *Job) Placements(s *vitals.Snapshot) (running, wanted []plan.Placement) {
	j.take(s)
	for i, g := range j.graph.groups {
		v := &s.Vertices[g.members[0]]
		at := plan.Placement{Name: g.name, Site: site, Platform: platform, Parallelism: v.Parallelism, Chain: i}
		running = append(running, at)
		at.Parallelism = cmp.Or(v.Wanted, v.Parallelism)
		wanted = append(wanted, at)
	}
	return running, wanted
}

// Slots counts, for each set of vertices that share slots, the widest.
func (j *Job) Slots(placements []plan.Placement) (slots float64) {
	if j.graph == nil {
		return 0
	}
	widest := make([]int, len(j.graph.pools))
	for _, p := range placements {
		if g := j.graph.byName[p.Name]; g != nil {
			for _, pool := range g.pools {
				widest[pool] = max(widest[pool], p.Parallelism)
			}
		}
	}
	for _, tasks := range widest {
		slots += float64(tasks)
	}
	return slots
}

// Parallelism spells placements out by vertex id.
func (j *Job) Parallelism(placements []plan.Placement) map[string]int {
	tasks := map[string]int{}
	for _, p := range placements {
		if g := j.graph.byName[p.Name]; g != nil {
			for _, member := range g.members {
				tasks[j.graph.ids[member]] = p.Parallelism
			}
		}
	}
	return tasks
}

const (
	// checkpointPatience is how long a fresh checkpoint is waited for. Under back-pressure one can take many minutes.
	checkpointPatience = 20 * time.Second
	// mostReplay is the age of a checkpoint that will do when no fresh one can be had.
	mostReplay = 5 * time.Minute
)

// Change takes a checkpoint first, since the job goes back to its last one and must read again all that came after.
// Asking for the plan that is running restarts nothing, and needs none.
func (j *Job) Change(ctx context.Context, to []plan.Placement) error {
	if j.graph == nil {
		return errors.New("the job's vertices are not known yet")
	}
	running, _ := j.Placements(j.latest)
	if c := j.latest.Checkpoint; c.AgeSecs.Known() && j.latest.Trouble == "" && !maps.Equal(j.Parallelism(to), j.Parallelism(running)) {
		if err := j.checkpoint(ctx); err != nil && c.AgeSecs.Or(0) > mostReplay.Seconds() {
			return fmt.Errorf("it was not rescaled, for want of a fresh checkpoint: %w", err)
		}
	}
	if err := j.engine.Rescale(ctx, j.Parallelism(to)); err != nil {
		return fmt.Errorf("ask for the rescale: %w", err)
	}
	return nil
}

// Hasten is as in [steer.Hastener].
func (j *Job) Hasten(ctx context.Context) {
	_ = j.checkpoint(ctx) // a slow one goes on unwatched, and the rescale itself may cut one short
}

func (j *Job) checkpoint(ctx context.Context) error {
	brief, cancel := context.WithTimeout(ctx, checkpointPatience)
	defer cancel()
	return j.engine.Checkpoint(brief)
}
