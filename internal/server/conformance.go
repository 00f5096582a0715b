package server

import (
	"github.com/weir/weir/internal/service"
)

func (s *Server) conformanceRoutes() []route {
	return []route{{
		method: "POST", path: "/process/check", summary: "Check a log against a model", request: []any{service.LogRequest{}, service.Conforming{}},
		detail:  "It keeps nothing. The answer is what weir process check --json prints.",
		answers: ok("The scores and the deviations. The log conforms if deviating and undecided are 0.", service.Conformance{}),
		serve:   submitted(s.service.Conform),
	}}
}
