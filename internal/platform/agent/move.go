package agent

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"time"

	"github.com/weir/weir/internal/connector/kafka"
	"github.com/weir/weir/internal/disk"
	"github.com/weir/weir/internal/network"
	"github.com/weir/weir/internal/platform"
	"github.com/weir/weir/internal/platform/embedded"
	"github.com/weir/weir/internal/unit"
)

const bytesType = "application/octet-stream"

var _ platform.Carrier = (*Host)(nil)

type restRequest struct {
	Drained []kafka.Link `json:"drained"`
	// Within is how long the agent may try. It gives up before its caller does, who then knows the outcome.
	Within time.Duration `json:"within_ns"`
}

type stateRequest struct {
	Operators []string `json:"operators"`
}

type shedRequest struct {
	Source string  `json:"source"`
	Share  float64 `json:"share"`
}

// CheckChange also checks that the state will fit.
func (h *Host) CheckChange(ctx context.Context, coming, _ []*platform.Part) error {
	var has network.AgentCapacity
	if err := h.call(ctx, http.MethodGet, "/capacity", nil, &has); err != nil {
		return err
	}
	return errors.Join(embedded.Fits(coming, has.MemoryBytes), h.Check(ctx, coming))
}

// Attach has nothing to do, since the agent knows all about its jobs.
func (*Host) Attach(context.Context, *platform.Part) error { return nil }

// Rest brings a job to rest, where it stays even if the agent restarts.
func (h *Host) Rest(ctx context.Context, name string, drained []kafka.Link) (saved platform.Saved, err error) {
	request := restRequest{Drained: drained, Within: time.Minute}
	if deadline, ok := ctx.Deadline(); ok {
		request.Within = time.Until(deadline) * 9 / 10
	}
	h.running.Delete(name)
	err = h.call(ctx, http.MethodPost, "/jobs/"+name+"/rest", request, &saved)
	return saved, err
}

// Discard is Remove.
func (h *Host) Discard(ctx context.Context, name string, _ platform.Saved) error {
	return h.Remove(ctx, name)
}

// Fetch gets state from the agent.
func (h *Host) Fetch(ctx context.Context, name string, operators []string) ([]byte, error) {
	request, _ := json.Marshal(stateRequest{operators})
	return h.exchange(ctx, http.MethodPost, "/jobs/"+name+"/state", "application/json", request)
}

// Deposit sends state to the agent.
func (h *Host) Deposit(ctx context.Context, heir, from string, state []byte) error {
	_, err := h.exchange(ctx, http.MethodPut, "/jobs/"+heir+"/deposits/"+from, bytesType, state)
	return err
}

func (h *Host) exchange(ctx context.Context, method, path, contentType string, body []byte) ([]byte, error) {
	response, err := h.client.Do(ctx, method, protocol+path, contentType, bytes.NewReader(body))
	if err != nil {
		return nil, explain(err)
	}
	defer response.Body.Close()
	return io.ReadAll(response.Body)
}

// Shed sets a source's share, which outlasts a restart of the agent.
func (h *Host) Shed(ctx context.Context, name, source string, share float64) error {
	return h.call(ctx, http.MethodPost, "/jobs/"+name+"/shed", shedRequest{source, share}, nil)
}

func (s *Server) routeMoves(routes *http.ServeMux) {
	route(routes, "POST /v1/jobs/{name}/rest", func(ctx context.Context, name string, r restRequest) (any, error) { return s.rest(ctx, name, r) })
	route(routes, "POST /v1/jobs/{name}/shed", func(ctx context.Context, name string, r shedRequest) (any, error) { return nil, s.shed(ctx, name, r) })
	route(routes, "POST /v1/jobs/{name}/state", func(ctx context.Context, name string, r stateRequest) (any, error) {
		return s.host.Fetch(ctx, name, r.Operators)
	})
	routes.HandleFunc("PUT /v1/jobs/{name}/deposits/{from}", func(w http.ResponseWriter, r *http.Request) { reply(w, nil, s.deposit(w, r)) })
}

func (s *Server) rest(ctx context.Context, name string, r restRequest) (platform.Saved, error) {
	defer s.turn(name)()
	ctx, cancel := context.WithTimeout(ctx, r.Within)
	defer cancel()
	s.mu.Lock()
	j := s.jobs[name]
	if s.mu.Unlock(); j != nil {
		select {
		case <-j.settled:
		case <-ctx.Done():
			return platform.Saved{}, errors.New("it has yet to start")
		}
	}
	saved, err := s.host.Rest(ctx, name, r.Drained)
	if err == nil {
		s.log.Info("job rests", "job", name)
	}
	return saved, err
}

func (s *Server) deposit(w http.ResponseWriter, r *http.Request) error {
	heir, from := r.PathValue("name"), r.PathValue("from")
	if err := checkNames(heir, from); err != nil {
		return err
	}
	most := 2 * s.host.Platform.StateBytes() // a checkpoint has each row's key beside it
	state, err := io.ReadAll(http.MaxBytesReader(w, r.Body, most+largestRequest))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return fmt.Errorf("the state is more than the %s that a job here may hold", unit.Size(most/2))
	} else if err != nil {
		return err
	}
	defer s.turn(heir)()
	return s.host.Deposit(r.Context(), heir, from, state)
}

func (s *Server) shed(ctx context.Context, name string, r shedRequest) error {
	defer s.turn(name)()
	path, shares := filepath.Join(s.folder, name, shedFile), map[string]float64{}
	if err := errors.Join(s.host.Shed(ctx, name, r.Source, r.Share), disk.Load(path, &shares)); err != nil {
		return err
	}
	shares[r.Source] = r.Share
	return disk.Save(path, shares)
}

func (s *Server) shedAsBefore(ctx context.Context, name string) error {
	var shares map[string]float64
	err := disk.Load(filepath.Join(s.folder, name, shedFile), &shares)
	for source, share := range shares {
		err = errors.Join(err, s.host.Shed(ctx, name, source, share))
	}
	return err
}
