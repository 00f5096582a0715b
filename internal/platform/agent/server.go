package agent

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/hardware"
	"github.com/weir/weir/internal/network"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/remote"
)

// largestRequest is far above the plan of a workflow file of the largest size.
const largestRequest = 32 << 20

// Handler serves the agent's routes. With a token, every request must bear it. Without one, only those
// addressed to this machine by a program are served, and none that a web page makes a browser send.
func (s *Server) Handler(token string) http.Handler {
	routes := http.NewServeMux()
	route(routes, "GET /v1/capacity", func(context.Context, string, struct{}) (any, error) {
		return network.AgentCapacity{Cores: hardware.Cores(), MemoryBytes: s.host.Platform.StateBytes()}, nil
	})
	route(routes, "POST /v1/survey", func(ctx context.Context, _ string, q question) (any, error) { return q.answer(ctx) })
	route(routes, "POST /v1/probe", func(ctx context.Context, _ string, p probe) (any, error) { return p.Broker.Probe(ctx) })
	route(routes, "POST /v1/check", func(ctx context.Context, _ string, p plan.Packed) (any, error) { return nil, check(ctx, &p) })
	route(routes, "PUT /v1/jobs/{name}", func(_ context.Context, name string, o order) (any, error) { return nil, s.put(name, &o) })
	route(routes, "GET /v1/jobs/{name}", func(ctx context.Context, name string, _ struct{}) (any, error) { return s.poll(ctx, name) })
	route(routes, "GET /v1/jobs/{name}/next", func(ctx context.Context, name string, _ struct{}) (any, error) { return s.next(ctx, name) })
	route(routes, "POST /v1/jobs/{name}/stop", func(ctx context.Context, name string, _ struct{}) (any, error) { return nil, s.host.Stop(ctx, name) })
	route(routes, "DELETE /v1/jobs/{name}", func(ctx context.Context, name string, _ struct{}) (any, error) { return nil, s.remove(ctx, name) })
	s.routeMoves(routes)
	routes.HandleFunc("/", unknownRoute)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case token != "" && !remote.Bears(r, token):
			http.Error(w, "the token is missing or wrong", http.StatusUnauthorized)
		case token == "" && (r.Header.Get("Origin") != "" || !remote.Loopback(r.Host)):
			http.Error(w, "without a token, the agent answers only programs that call it by a loopback address", http.StatusForbidden)
		default:
			routes.ServeHTTP(w, r)
		}
	})
}

// route serves JSON for JSON. A mistake of the user's is status 400, and any other error 500.
func route[Request any](routes *http.ServeMux, pattern string, serve func(ctx context.Context, name string, request Request) (any, error)) {
	routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		var request Request
		var answer any
		var err error
		if r.Method == http.MethodPost || r.Method == http.MethodPut {
			err = decode(http.MaxBytesReader(w, r.Body, largestRequest), &request)
		}
		if name := r.PathValue("name"); err == nil && name != "" {
			err = checkNames(name)
		}
		if err == nil {
			answer, err = serve(r.Context(), r.PathValue("name"), request)
		}
		reply(w, answer, err)
	})
}

// reply sends bytes as they are, and any other answer as JSON. A failure to send means that the caller has gone.
func reply(w http.ResponseWriter, answer any, err error) {
	if data, ok := answer.([]byte); ok && err == nil {
		w.Header().Set("Content-Type", bytesType)
		_, _ = w.Write(data)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	if err != nil {
		var told fault
		for _, one := range diag.Split(err) {
			told.Errors = append(told.Errors, one.Error())
		}
		answer = told
		w.WriteHeader(map[bool]int{true: http.StatusBadRequest, false: http.StatusInternalServerError}[diag.IsBadInput(err)])
	}
	_ = json.NewEncoder(w).Encode(answer)
}
