package server

import (
	"encoding/json"
	"net/http"

	failing "github.com/weir/weir/internal/quality/health"
	"github.com/weir/weir/internal/quality/oddity"
	"github.com/weir/weir/internal/service"
)

func (s *Server) detectorRoutes() []route {
	return []route{
		{
			method: "POST", path: "/quality/learn", summary: "Learn how the columns of clean rows go together",
			request: []any{service.Data{}, oddity.Options{}}, answers: ok("The model, for /quality/score or a workflow. The service does not keep it, and its keys are Weir's own.", json.RawMessage{}),
			serve: func(c *call) error {
				submission, err := c.submission()
				if err != nil {
					return err
				}
				model, err := s.service.LearnOddity(c.r.Context(), submission)
				return c.json(http.StatusOK, model, err)
			},
		},
		reportRoute("/quality/score", "Find the values that do not fit the rest of their row", "", s.service.Score, service.Data{}, service.Scoring{}),
		reportRoute("/quality/health", "Find the sources that are stuck, drifting, noisy or silent", "", s.service.SourceHealth, service.Data{}, failing.Options{}),
	}
}
