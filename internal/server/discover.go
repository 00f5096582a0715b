package server

import (
	"context"
	"net/http"

	"github.com/weir/weir/internal/service"
)

func (s *Server) discoveryRoutes() []route {
	return []route{{
		method: "POST", path: "/process/discover", summary: "Find a model of the process in a log", request: []any{service.LogRequest{}, service.Discovering{}},
		detail:  "It keeps nothing. The answer is what weir process discover --json prints, with the forms of the model that were asked for.",
		answers: ok("The model.", service.Discovered{}), serve: submitted(s.service.Discover),
	}, {
		method: "POST", path: "/process/generate", summary: "Make up a log by running a model at random", request: []any{service.Generating{}},
		detail: "It keeps nothing.", answers: ok("The log.", service.Generated{}), serve: submitted(s.service.Generate),
	}}
}

// submitted serves a request whose answer is what do makes of it.
func submitted[T any](do func(context.Context, service.Submission) (T, error)) func(*call) error {
	return func(c *call) error {
		submission, err := c.submission()
		if err != nil {
			return err
		}
		value, err := do(c.r.Context(), submission)
		return c.json(http.StatusOK, value, err)
	}
}
