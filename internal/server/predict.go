package server

import (
	"github.com/weir/weir/internal/process/next"
	"github.com/weir/weir/internal/service"
)

func (s *Server) predictionRoutes() []route {
	return []route{{
		method: "POST", path: "/process/predict", summary: "Predict the next step of a case", request: []any{service.LogRequest{}, service.Predicting{}},
		detail:  "It learns from the log's cases, and keeps nothing. The answer is what weir process predict --json prints.",
		answers: ok("What may come next, the likeliest first.", next.Forecast{}),
		serve:   submitted(s.service.Predict),
	}}
}
