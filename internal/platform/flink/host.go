// Package flink runs a nest as one job on a Flink session cluster, through its REST API. The nest
// becomes SQL, which the launcher, an embedded jar, runs with the planned parallelism and chains.
package flink

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/weir/weir/internal/network"
	"github.com/weir/weir/internal/platform"
	"github.com/weir/weir/internal/retry"
	"github.com/weir/weir/internal/unit"
)

// release is the Flink that the launcher is built for. It uses classes that may change with any other.
const release = "2.2"

// startWithin is how long a job gets to find slots, and then to restore its state.
const startWithin = 3 * time.Minute

// A Host is one cluster.
type Host struct {
	client *network.Client

	mu      sync.Mutex
	scripts map[string]*script
}

// New returns the host of a target with an endpoint.
func New(target network.Target) (*Host, error) {
	client, err := target.Client()
	return &Host{client: client, scripts: map[string]*script{}}, err
}

// jobID follows from a part's name, so Flink itself refuses to run the part twice.
func jobID(name string) string {
	sum := sha256.Sum256([]byte(name))
	return hex.EncodeToString(sum[:16])
}

func jobPath(name string) string { return "/jobs/" + jobID(name) }

func status(err error) int {
	if failure, ok := errors.AsType[*network.EndpointError](err); ok {
		return failure.Status
	}
	return 0
}

// Check asks the cluster for its release and its free slots, and has the launcher look for the connector, the variables and the brokers.
func (h *Host) Check(ctx context.Context, parts []*platform.Part) error {
	return h.check(ctx, parts, 0)
}

// A census is what the cluster says of itself.
type census struct {
	Free    int    `json:"slots-available"`
	Total   int    `json:"slots-total"`
	Version string `json:"flink-version"`
}

func (h *Host) census(ctx context.Context) (c census, err error) {
	err = h.client.JSON(ctx, http.MethodGet, "/overview", nil, &c)
	return c, err
}

// fits refuses more slots than are free, or will be once some are given back.
func (c census) fits(slots, returned int) error {
	if free := min(c.Free+returned, c.Total); slots > free {
		return fmt.Errorf("the plan needs %s, and %d of its %d are free; add a task manager, stop a job, or lower the parallelism", unit.Plural(int64(slots), "slot"), free, c.Total)
	}
	return nil
}

func (h *Host) check(ctx context.Context, parts []*platform.Part, returned int) error {
	overview, err := h.census(ctx)
	if err != nil {
		return err
	}
	if !strings.HasPrefix(overview.Version, release+".") {
		return fmt.Errorf("it is Flink %q, and Weir deploys to Flink %s", overview.Version, release)
	}
	slots, all := 0, needs{Variables: []string{}}
	for _, part := range parts {
		s, err := newScript(part)
		if err != nil {
			return err
		}
		slots += s.slots()
		all.add(s.needs)
	}
	if err := overview.fits(slots, returned); err != nil {
		return err
	}
	return h.launch(ctx, "plan", all, map[string]any{})
}

// Attach lets Poll and Stop know a job's operators.
func (h *Host) Attach(_ context.Context, part *platform.Part) error {
	s, err := newScript(part)
	if err == nil {
		h.mu.Lock()
		defer h.mu.Unlock()
		h.scripts[part.Name] = s
	}
	return err
}

func (h *Host) script(name string) *script {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.scripts[name]
}

// Start submits the job, waits until it runs, and checks that it does so as planned.
func (h *Host) Start(ctx context.Context, part *platform.Part) error {
	if err := h.Attach(ctx, part); err != nil {
		return err
	}
	s := h.script(part.Name)
	if err := h.submit(ctx, s); err != nil {
		return err
	}
	for began := time.Now(); time.Since(began) < startWithin; {
		job, err := h.details(ctx, part.Name)
		switch {
		case err != nil:
			return err
		case job.State == "RUNNING" || job.State == "FINISHED":
			return cmp.Or(h.awaitRestored(ctx, part), s.verify(job))
		case job.State == "FAILED" && part.Legacy.Savepoint == "":
			return h.whyNotStarted(ctx, part)
		case job.State != "INITIALIZING" && job.State != "CREATED":
			return h.awaitRestored(ctx, part) // Poll tells what became of any other
		}
		if err := platform.Pause(ctx); err != nil {
			return err
		}
	}
	return errors.Join(fmt.Errorf("its job got no slots within %s", unit.Duration(startWithin)), h.cancel(ctx, part.Name))
}

// whyNotStarted names the folder for checkpoints if that is at fault, since Flink's innermost cause may not.
func (h *Host) whyNotStarted(ctx context.Context, part *platform.Part) error {
	trace, err := h.lastFailure(ctx, part.Name, true)
	if strings.Contains(trace, "Failed to create checkpoint storage") {
		return fmt.Errorf("it cannot keep checkpoints in %s: %s", cmp.Or(part.Target.Checkpoints.Text, "its execution.checkpointing.dir"), rootCause(trace))
	}
	return cmp.Or(err, fmt.Errorf("its job failed as it started: %s", cmp.Or(rootCause(trace), "see the job manager's log")))
}

// submit tries again where an answer was lost, but only once Flink has said that it has no such job.
func (h *Host) submit(ctx context.Context, s *script) (err error) {
	for range retry.Every(time.Second).Times(3).Tries(ctx) {
		if _, known := h.details(ctx, s.Name); known == nil {
			return nil
		} else if status(known) != http.StatusNotFound {
			err = known
			continue
		}
		if err := h.awaitSlots(ctx, s.slots()); err != nil {
			return err
		}
		request := map[string]any{"jobId": jobID(s.Name)}
		if savepoint := s.part.Legacy.Savepoint; savepoint != "" { // which may also hold the places in links that are gone
			request["savepointPath"], request["allowNonRestoredState"], request["claimMode"] = savepoint, true, "NO_CLAIM"
		}
		err = h.launch(ctx, "run", s, request)
		if err == nil || errors.Is(err, errSubmitted) {
			return nil
		} else if !errors.Is(err, network.ErrNoAnswer) && status(err) < http.StatusBadGateway {
			return err
		}
	}
	return err
}

// awaitSlots allows for those of a job that has just ended, which come free a moment later.
func (h *Host) awaitSlots(ctx context.Context, slots int) error {
	const moment = 20 * time.Second
	for began := time.Now(); ; {
		overview, err := h.census(ctx)
		if err != nil {
			return err
		}
		if err = overview.fits(slots, 0); err == nil || time.Since(began) > moment || platform.Pause(ctx) != nil {
			return err
		}
	}
}

// Stop takes checkpoints until the job has read all that its links hold, which also commits its output, and then cancels it.
func (h *Host) Stop(ctx context.Context, name string) error {
	s := h.script(name)
	var err error
	for settled := 0; s != nil && settled < 3 && err == nil; settled++ { // one finds it caught up, one flushes, and one sees that committed
		err = h.checkpoint(ctx, name)
		for _, link := range s.part.In {
			if behind, asked := link.Behind(ctx, name); behind > 0 || asked != nil {
				settled, err = -1, errors.Join(err, asked)
			}
		}
	}
	if job, _ := h.details(ctx, name); job.State == "FINISHED" {
		return nil
	}
	return errors.Join(err, h.cancel(context.WithoutCancel(ctx), name))
}

// cancel waits until the job has ended.
func (h *Host) cancel(ctx context.Context, name string) error {
	ctx, giveUp := context.WithTimeout(ctx, time.Minute)
	defer giveUp()
	for {
		job, err := h.details(ctx, name)
		if status(err) == http.StatusNotFound || err == nil && job.state().Ended() {
			return nil
		} else if err != nil {
			return err
		}
		if job.State != "CANCELLING" {
			if err := h.client.JSON(ctx, http.MethodPatch, jobPath(name)+"?mode=cancel", nil, nil); err != nil && status(err) == 0 {
				return err // a refusal means that the job has just ended, or has yet to begin
			}
		}
		if err := platform.Pause(ctx); err != nil {
			return err
		}
	}
}

// Remove cancels the job. Flink keeps it in its list of those that have ended.
func (h *Host) Remove(ctx context.Context, name string) error {
	err := h.cancel(ctx, name)
	if err == nil {
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.scripts, name)
	}
	return err
}
