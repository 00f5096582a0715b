// Package agent runs the embedded engine at another site. A [Server] there keeps its jobs on disk, and runs them
// again after a restart; a [Host] here sends it parts of plans, and asks it about the sources that only it can reach.
package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/network"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/platform"
	"github.com/weir/weir/internal/retry"
)

// A Host is one agent.
type Host struct {
	client *network.Client
	// running has the jobs that were doing well when last asked.
	running sync.Map
}

// New returns the host of a target with an endpoint.
func New(target network.Target) (*Host, error) {
	client, err := target.Client()
	return &Host{client: client}, err
}

// A fault is an error as the agent sends it.
type fault struct {
	Errors []string `json:"errors"`
}

func (h *Host) call(ctx context.Context, method, path string, in, out any) error {
	return explain(h.client.JSON(ctx, method, protocol+path, in, out))
}

// explain gives the agent's own words for an error, if it sent any.
func explain(err error) error {
	var told fault
	failure, ok := errors.AsType[*network.EndpointError](err)
	if !ok || json.Unmarshal([]byte(failure.Body), &told) != nil || told.Errors == nil {
		return err
	}
	var errs []error
	for _, text := range told.Errors {
		if failure.Status == http.StatusBadRequest {
			errs = append(errs, diag.Errorf(diag.Pos{}, "%s", text))
		} else {
			errs = append(errs, errors.New(text))
		}
	}
	return errors.Join(errs...)
}

func pack(part *platform.Part) (*plan.Packed, error) {
	p, err := part.Plan()
	if err != nil {
		return nil, err
	}
	return plan.Pack(p)
}

// Check has the agent open each part's sources, bind its operators and reach its brokers.
func (h *Host) Check(ctx context.Context, parts []*platform.Part) error {
	for _, part := range parts {
		packed, err := pack(part)
		if err == nil {
			err = h.call(ctx, http.MethodPost, "/check", packed, nil)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Start sends the part. The agent takes a name only once, so it is safe to try again.
func (h *Host) Start(ctx context.Context, part *platform.Part) error {
	packed, err := pack(part)
	if err != nil {
		return err
	}
	for range retry.Every(time.Second).Times(5).Tries(ctx) {
		err = h.call(ctx, http.MethodPut, "/jobs/"+part.Name, order{*packed, part.Legacy.From}, nil)
		if !errors.Is(err, network.ErrNoAnswer) && !errors.Is(err, network.ErrRefused) {
			return err
		}
	}
	return cmp.Or(ctx.Err(), err)
}

// Poll tells how a job is doing. For one that was doing well, it waits a few seconds for news.
func (h *Host) Poll(ctx context.Context, name string) (r platform.Report, err error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	path := "/jobs/" + name
	if _, well := h.running.LoadAndDelete(name); well {
		path += "/next"
	}
	if err = h.call(ctx, http.MethodGet, path, nil, &r); err == nil && r.State == platform.Running {
		h.running.Store(name, true)
	}
	return r, err
}

// Stop stops a job once it has caught up.
func (h *Host) Stop(ctx context.Context, name string) error {
	return h.call(ctx, http.MethodPost, "/jobs/"+name+"/stop", struct{}{}, nil)
}

// Remove ends a job, and deletes its checkpoint and its spools.
func (h *Host) Remove(ctx context.Context, name string) error {
	return h.call(ctx, http.MethodDelete, "/jobs/"+name, nil, nil)
}
