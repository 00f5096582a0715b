package server

import (
	"net/http"

	"github.com/weir/weir/internal/process/next"
	"github.com/weir/weir/internal/service"
)

func (s *Server) predictionRoutes() []route {
	return []route{{
		method: "POST", path: "/process/predict", summary: "Predict the next step of a case", request: []any{service.LogRequest{}, service.Predicting{}},
		detail:  "It learns from the log's cases, and keeps nothing. The answer is what weir process predict --json prints.",
		answers: ok("What may come next, the likeliest first.", next.Forecast{}),
		serve: func(c *call) error {
			submission, err := c.submission()
			if err != nil {
				return err
			}
			forecast, err := s.service.Predict(c.r.Context(), submission)
			return c.json(http.StatusOK, forecast, err)
		},
	}}
}
