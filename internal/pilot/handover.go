package pilot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/connector/kafka"
	"github.com/weir/weir/internal/network"
	"github.com/weir/weir/internal/platform"
	"github.com/weir/weir/internal/retry"
)

// A phase is a step of a change. Each may be done again from its start, which is how another process goes on.
//
//	steady → resting → starting ───────────────────────→ steady
//	            │          └──→ retreating → returning ─→ steady
//	            └──→ waking ───────────────────────────→ steady
type phase string

const (
	steady phase = ""
	// resting brings to rest the jobs that the next plan does not share, and starting starts those that replace them.
	resting  phase = "resting"
	starting phase = "starting"
	// waking sets the old jobs going again, on their old links, if one would not come to rest.
	waking phase = "waking"
	// If a new job would not start, others may have written results by then, and the old state is out of date.
	// So retreating brings those to rest, and returning starts the old plan from each operator's latest state.
	retreating phase = "retreating"
	returning  phase = "returning"
)

const (
	// restWithin is how long one job gets to work off its links and save itself.
	restWithin = 2 * time.Minute
	// mostTries is how often a step of undoing may fail, other than for a host that is out of reach.
	mostTries = 3
)

// carryOut takes a change from its phase to its end, and returns why it was undone, if it was. Ending wanted gives up the
// wait for rest, and ending life the wait for a host. If it cannot be undone either, the deployment is stranded.
func (r *deployment) carryOut(wanted, life context.Context) error {
	next := r.attempts[0]
	staying, _ := r.split(next)
	r.watch(staying)
	if r.Phase == resting {
		err := next.createTopics(wanted)
		if err == nil {
			err = r.restAll(wanted, next)
		}
		r.enter(starting, waking, err)
	}
	if r.Phase == starting {
		err := r.startAll(context.WithoutCancel(life), next)
		if err == nil {
			r.commit(next)
			return nil
		}
		r.enter(steady, retreating, err)
	}
	failure := errors.New(r.Why)
	back, err := r.undo(life)
	if err != nil {
		r.stranded = fmt.Errorf("a change of plan failed: %w; and it could not be undone: %w", failure, err)
		return r.stranded
	}
	if r.commit(back); back.plan == next.plan {
		return nil
	}
	return fmt.Errorf("%w; the old plan runs on", failure)
}

// enter goes on to one phase, or after an error to another.
func (r *deployment) enter(onward, otherwise phase, err error) {
	r.update(func() {
		if r.Phase = onward; err != nil {
			r.Phase, r.Why = otherwise, err.Error()
		}
	})
	r.note()
}

// restAll brings to rest the jobs that the next stage does not share, writers first.
func (r *deployment) restAll(ctx context.Context, next *stage) error {
	_, going := r.split(next)
	for _, j := range going {
		if err := r.rest(ctx, j, next.lacks(j)); err != nil {
			return err
		} else if j.Saved.Nothing {
			r.update(func() { j.AtRest = false })
			return at(j.Target, fmt.Errorf("it no longer knows the job %s", j.Name))
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return next.inherit(r.stage) // now with the savepoints
}

// lacks returns the links that a job of another stage reads, and this one does not have.
func (s *stage) lacks(j *job) (links []kafka.Link) {
	for _, link := range j.In {
		if !s.has(link) {
			links = append(links, link.Link)
		}
	}
	return links
}

// rest brings a job to rest, once it has read all of some links.
func (r *deployment) rest(ctx context.Context, j *job, drained []kafka.Link) error {
	if j.AtRest {
		return nil
	}
	r.update(func() { j.Runs, j.Saved = false, &platform.Saved{} })
	r.note()
	ctx, cancel := context.WithTimeout(ctx, restWithin)
	defer cancel()
	saved, err := j.host.(platform.Mover).Rest(ctx, j.Name, drained)
	for outOfReach(err) && platform.Pause(ctx) == nil {
		saved, err = j.host.(platform.Mover).Rest(ctx, j.Name, drained)
	}
	if err != nil {
		return at(j.Target, fmt.Errorf("%s did not come to rest: %w", j.Name, err))
	}
	last, err := j.host.Poll(ctx, j.Name)
	r.update(func() {
		if j.Saved, j.AtRest = &saved, true; err == nil && last.Operators != nil {
			j.report = last
		}
		j.report.State = platform.Stopped
	})
	r.note()
	return nil
}

func outOfReach(err error) bool {
	return errors.Is(err, network.ErrNoAnswer) || errors.Is(err, network.ErrRefused) || errors.Is(err, connector.ErrUnreachable)
}

// insist does a step until it works. It waits for a host that is out of reach, since the jobs there may be running.
func (r *deployment) insist(life context.Context, step func(context.Context) error) (err error) {
	tries, told := 0, false
	for range retry.Every(time.Second).Tries(life) {
		if err = step(context.WithoutCancel(life)); !outOfReach(err) {
			tries++
		} else if !told {
			told = true
			r.tell(fmt.Sprintf("a change of plan waits to be undone: %v", err))
		}
		if err == nil || tries == mostTries {
			break
		}
	}
	return err
}

// undo returns the stage that runs in place of one that failed.
func (r *deployment) undo(life context.Context) (*stage, error) {
	if r.Phase == retreating {
		if err := r.insist(life, r.retreat); err != nil {
			return nil, err
		}
		r.enter(returning, steady, nil)
	}
	back := r.stage
	if r.Phase == returning {
		back = r.attempts[1]
	}
	return back, r.insist(life, func(ctx context.Context) error {
		for _, j := range back.jobs {
			if err := r.revive(ctx, j); err != nil {
				return at(j.Target, err)
			}
		}
		return r.startAll(ctx, back)
	})
}

// retreat ends the jobs of the stage that failed, and lays out the one that goes on from them.
func (r *deployment) retreat(ctx context.Context) error {
	old, failed := r.stage, r.attempts[0]
	_, own := failed.split(old)
	for _, j := range own {
		if !j.AtRest && !failed.mayHaveRead(j, old) {
			r.update(func() { j.progress = progress{Saved: &platform.Saved{Nothing: true}, AtRest: true} })
		} else if err := r.rest(ctx, j, old.lacks(j)); err != nil {
			return err
		}
	}
	r.note()
	for _, j := range own {
		if j.Saved.Nothing && j.begun { // it may hold slots
			if err := j.host.Remove(ctx, j.Name); err != nil {
				return at(j.Target, err)
			}
		}
	}
	back, err := r.again(old)
	if err != nil { // the new jobs hold what the old plan cannot take over, so the only way is forward
		back, err = r.again(failed)
	}
	if err == nil {
		r.update(func() { r.attempts = []*stage{failed, back} })
	}
	return err
}

// mayHaveRead reports whether a new job can have had any row, once those before it are at rest.
func (s *stage) mayHaveRead(j *job, old *stage) bool {
	return j.begun && (j.hasSource() || slices.ContainsFunc(j.In, func(link *platform.Link) bool { return old.has(link) || !s.ends(link)[0].Saved.Nothing }))
}

// again returns a stage like one of the two in a failed change, which shares only what both of those do.
func (r *deployment) again(model *stage) (*stage, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	old, failed := r.stage, r.attempts[0]
	s, err := r.lay(model.plan, r.nextName())
	if err != nil {
		return nil, err
	}
	for i, link := range model.layout.Links {
		if old.has(link) && failed.has(link) {
			reuse(s.layout.Links[i], link)
		}
	}
	for i, j := range model.jobs {
		if old.job(j.Name) != nil && failed.job(j.Name) != nil {
			s.jobs[i].continues(j)
		}
	}
	return s, s.inherit(old, failed)
}

// revive readies for its start a job that may have run before. Flink takes a name only once, so there it gets another.
func (r *deployment) revive(ctx context.Context, j *job) error {
	if j.Runs || !j.begun {
		return nil
	}
	if !j.AtRest {
		now, err := j.host.Poll(ctx, j.Name)
		switch {
		case err != nil:
			return err
		case j.Saved != nil && now.State != platform.Stopped: // it would not rest, and watching it will tell how it is
			r.update(func() { j.progress = progress{Runs: true} })
			return nil
		case now.State != platform.Stopped && now.State != platform.Failed:
			return nil
		}
	}
	if _, wakes := j.host.(platform.Carrier); wakes {
		r.update(func() { j.AtRest = false })
	} else if err := r.rest(ctx, j, nil); err != nil {
		return err
	} else {
		r.update(func() {
			r.retire(j)
			r.Litter.Jobs = append(r.Litter.Jobs, j.record(true))
			j.Name, j.Legacy.Savepoint = r.nextName(), cmp.Or(j.Saved.Savepoint, j.Legacy.Savepoint)
			j.progress, j.report, j.busyBefore = progress{}, platform.Report{}, nil
		})
	}
	r.note()
	return nil
}

// commit makes a stage whose jobs all run the current one, and deletes what the others leave.
func (r *deployment) commit(s *stage) {
	r.settled = time.Now()
	r.unwatch()
	r.update(func() { r.leave(s) })
	r.note()
	r.watch(r.jobs)
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	if err := r.sweep(ctx); err != nil {
		r.tell(fmt.Sprintf("something of the last plan is left, and will be removed later: %v", err))
	}
	r.note()
}
