package flink

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/weir/weir/internal/connector/kafka"
	"github.com/weir/weir/internal/platform"
	"github.com/weir/weir/internal/retry"
	"github.com/weir/weir/internal/unit"
)

var _ platform.Mover = (*Host)(nil)

func (h *Host) tryCheckpoint(ctx context.Context, name string) error {
	path := jobPath(name) + "/checkpoints"
	return operate(ctx, h.client.JSON, path, struct{}{}, path)
}

// checkpoint takes one. Flink fails them while any task starts or ends, so it tries again for a while, if the job lives.
func (h *Host) checkpoint(ctx context.Context, name string) error {
	var err error
	for range retry.Backoff(100*time.Millisecond, time.Second).Within(30 * time.Second).Tries(ctx) {
		if err = h.tryCheckpoint(ctx, name); err == nil {
			return nil
		} else if !failed(err) {
			break
		} else if job, unread := h.details(ctx, name); unread != nil || job.state().Ended() {
			break
		}
	}
	return fmt.Errorf("a checkpoint failed: %w", err)
}

// A history tells of a job's checkpoints.
type history struct {
	Counts  struct{ Completed int }
	History []attempt
	Latest  struct {
		Completed struct{ ID int64 }
		Savepoint struct {
			Type  string `json:"checkpoint_type"`
			Path  string `json:"external_path"`
			Bytes int64  `json:"state_size"`
		}
	}
}

type attempt struct {
	Status string
	Type   string `json:"checkpoint_type"`
}

// finalSavepoint is the type of one with which a job stops.
const finalSavepoint = "SYNC_SAVEPOINT"

func (h *Host) history(ctx context.Context, name string) (past history, err error) {
	if err = h.client.JSON(ctx, http.MethodGet, jobPath(name)+"/checkpoints", nil, &past); status(err) == http.StatusNotFound {
		return history{}, nil // it has yet to be scheduled
	}
	return past, err
}

// stopped reports whether the job was stopped with a savepoint, if it has finished.
func (past history) stopped() bool { return past.Latest.Savepoint.Type == finalSavepoint }

func (past history) stopping() bool {
	return slices.Contains(past.History, attempt{"IN_PROGRESS", finalSavepoint})
}

func (job details) allRun() bool {
	return job.State == "RUNNING" && !slices.ContainsFunc(job.Vertices, func(v vertex) bool { return v.Tasks.Running < v.Parallelism })
}

func (job details) someEnded() bool {
	return slices.ContainsFunc(job.Vertices, func(v vertex) bool { return v.Tasks.Finished > 0 })
}

// savepoints returns the folder for a part's: where its checkpoints go, unless the cluster has one for the purpose.
func (h *Host) savepoints(ctx context.Context, s *script) (string, error) {
	if own := s.Settings["execution.checkpointing.dir"]; own != "" {
		return own, nil
	}
	var pairs []struct{ Key, Value string }
	if err := h.client.JSON(ctx, http.MethodGet, "/jobmanager/config", nil, &pairs); err != nil {
		return "", err
	}
	for _, key := range []string{"execution.checkpointing.savepoint-dir", "state.savepoints.dir", "execution.checkpointing.dir", "state.checkpoints.dir"} {
		for _, pair := range pairs {
			if pair.Key == key && pair.Value != "" {
				return pair.Value, nil
			}
		}
	}
	return "", errors.New("it has no folder for savepoints; name one that all its machines share with checkpoints: on the platform")
}

// errInputEnded is why a job stays as it is. Flink restores no savepoint with finished tasks into other chains.
var errInputEnded = errors.New("one of its inputs has ended, so Flink cannot restore it with other chains")

// CheckChange counts the slots that the going parts will give back, and checks that those can be stopped with a savepoint.
func (h *Host) CheckChange(ctx context.Context, coming, going []*platform.Part) error {
	returned := 0
	for _, part := range going {
		s := h.script(part.Name)
		job, err := h.details(ctx, part.Name)
		if err != nil {
			return err
		} else if job.someEnded() {
			return fmt.Errorf("%s: %w", part.Name, errInputEnded)
		}
		if _, err := h.savepoints(ctx, s); err != nil {
			return err
		}
		returned += s.slots()
	}
	for _, part := range coming { // to be undone, it must be saved too
		s, err := newScript(part)
		if err == nil {
			_, err = h.savepoints(ctx, s)
		}
		if err != nil {
			return err
		}
	}
	return h.check(ctx, coming, returned)
}

// Rest stops a job with a savepoint. It does not drain it in Flink's sense, which would close its windows.
func (h *Host) Rest(ctx context.Context, name string, drained []kafka.Link) (platform.Saved, error) {
	for {
		job, err := h.details(ctx, name)
		switch {
		case status(err) == http.StatusNotFound:
			return platform.Saved{Nothing: true}, nil
		case err != nil:
			return platform.Saved{}, err
		case job.state().Ended():
			return h.awaitStopped(ctx, name, nil)
		case job.allRun():
			return h.awaitStopped(ctx, name, h.suspend(ctx, name, drained))
		case job.State == "RUNNING" && job.someEnded():
			return h.awaitStopped(ctx, name, errInputEnded)
		}
		if platform.Pause(ctx) != nil {
			return platform.Saved{}, fmt.Errorf("not all of its tasks were running: %w", ctx.Err())
		}
	}
}

// cacheLife is more than the time for which Flink, by default, repeats an answer about a job or its checkpoints.
const cacheLife = 5 * time.Second

// awaitStopped tells what a job has left behind. Even if there was a refusal to stop it, it looks for a while,
// and for as long as a savepoint is under way: an earlier request, whose answer was lost, may have got there first.
func (h *Host) awaitStopped(ctx context.Context, name string, refusal error) (platform.Saved, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), startWithin)
	defer cancel()
	for began := time.Now(); ; {
		job, err := h.details(ctx, name)
		past, unread := h.history(ctx, name)
		fresh := time.Since(began) > cacheLife
		switch ended := job.state().Ended(); {
		case err != nil || unread != nil:
			return platform.Saved{}, cmp.Or(err, unread)
		case job.State == "FINISHED" && past.stopped():
			return platform.Saved{Savepoint: past.Latest.Savepoint.Path, Bytes: past.Latest.Savepoint.Bytes}, nil
		case !ended && (past.stopping() || past.stopped()):
			began = time.Now()
		case !fresh:
		case !ended && refusal != nil:
			return platform.Saved{}, refusal
		case ended && job.State != "FINISHED" && past.Counts.Completed == 0:
			return platform.Saved{Nothing: true}, nil
		case ended:
			return platform.Saved{}, fmt.Errorf("it is %s, with no savepoint", job.state())
		}
		if platform.Pause(ctx) != nil {
			return platform.Saved{}, fmt.Errorf("it did not stop within %s", unit.Duration(startWithin))
		}
	}
}

// suspend takes checkpoints until one has all that the links hold, and then asks for the savepoint. That cannot be called off.
func (h *Host) suspend(ctx context.Context, name string, drained []kafka.Link) error {
	for _, link := range drained {
		for {
			behind, err := link.Behind(ctx, name)
			if err == nil && behind == 0 {
				break
			} else if err == nil {
				err = h.checkpoint(ctx, name)
			}
			if err != nil {
				return fmt.Errorf("it did not catch up with its input: %w", err)
			}
		}
	}
	folder, err := h.savepoints(ctx, h.script(name))
	if err != nil {
		return err
	}
	if job, err := h.details(ctx, name); err != nil || job.someEnded() {
		return cmp.Or(err, errInputEnded)
	}
	request := map[string]any{"targetDirectory": folder, "drain": false}
	if err := operate(context.WithoutCancel(ctx), h.client.JSON, jobPath(name)+"/stop", request, jobPath(name)+"/savepoints"); err != nil {
		return fmt.Errorf("its savepoint failed: %w", err)
	}
	return nil
}

// awaitRestored waits for the first checkpoint of a job that goes on from a savepoint. That shows
// that it could restore, and frees the savepoint. A job that fails before then is cancelled.
func (h *Host) awaitRestored(ctx context.Context, part *platform.Part) error {
	if part.Legacy.Savepoint == "" {
		return nil
	}
	for began := time.Now(); ; {
		job, err := h.details(ctx, part.Name)
		r := platform.Report{State: platform.Recovering}
		if err = cmp.Or(err, h.explain(ctx, part.Name, &r)); err != nil {
			return err
		}
		switch past, err := h.history(ctx, part.Name); {
		case err != nil || past.Counts.Completed > 0 || job.State == "FINISHED":
			return err
		case r.Trouble != "" || job.state().Ended() || time.Since(began) > startWithin:
			why := cmp.Or(r.Trouble, "it took no checkpoint within "+unit.Duration(startWithin).String())
			return errors.Join(fmt.Errorf("its job could not go on from the savepoint: %s", why), h.cancel(ctx, part.Name))
		case job.allRun():
			_ = h.tryCheckpoint(ctx, part.Name) // the next round finds out
		}
		if err := platform.Pause(ctx); err != nil {
			return err
		}
	}
}

// Discard ends the job, and has the cluster delete its savepoint.
func (h *Host) Discard(ctx context.Context, name string, saved platform.Saved) error {
	if err := h.Remove(ctx, name); err != nil {
		return err
	}
	if saved.Savepoint == "" {
		past, err := h.history(ctx, name)
		if saved.Savepoint = past.Latest.Savepoint.Path; err != nil || !past.stopped() {
			return err
		}
	}
	err := operate(ctx, h.client.JSON, "/savepoint-disposal", map[string]string{"savepoint-path": saved.Savepoint}, "/savepoint-disposal")
	if err != nil && !strings.Contains(err.Error(), "FileNotFoundException") {
		return fmt.Errorf("delete %s: %w", saved.Savepoint, err)
	}
	return nil
}
