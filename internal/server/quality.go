package server

import (
	"context"
	"net/http"
	"slices"
	"strconv"

	"github.com/weir/weir/internal/draw"
	"github.com/weir/weir/internal/page"
	"github.com/weir/weir/internal/quality"
	"github.com/weir/weir/internal/service"
)

type reportList struct {
	Reports []quality.Summary `json:"reports"`
}

func (s *Server) qualityRoutes() []route {
	return slices.Concat(
		s.dataSchemaRoutes(),
		s.detectorRoutes(),
		s.keptReportRoutes(),
	)
}

// reportRoute serves a request whose answer is a new report. request has the structs of its keys.
func reportRoute(path, summary, detail string, do func(context.Context, service.Submission) (*quality.Report, error), request ...any) route {
	return route{
		method: "POST", path: path, summary: summary, detail: detail, request: request,
		answers: ok("The report, which the store now has. The data passes if errors is 0.", quality.Report{}),
		serve: func(c *call) error {
			submission, err := c.submission()
			if err != nil {
				return err
			}
			r, err := do(c.r.Context(), submission)
			if err == nil {
				c.w.Header().Set("Location", "reports/"+strconv.FormatInt(r.ID, 10))
			}
			return c.json(http.StatusOK, r, err)
		},
	}
}

func (s *Server) dataSchemaRoutes() []route {
	return []route{
		{
			method: "POST", path: "/quality/infer", summary: "Infer a schema from data", request: []any{service.Data{}, service.Inferring{}},
			answers: ok("The schema, as weir quality infer prints it.", service.Inferred{}),
			serve: func(c *call) error {
				submission, err := c.submission()
				if err != nil {
					return err
				}
				inferred, err := s.service.InferSchema(c.r.Context(), submission)
				return c.json(http.StatusOK, inferred, err)
			},
		},
		reportRoute("/quality/check", "Check data against a schema", "The report's anomalies are what weir quality check --json prints.",
			s.service.CheckData, service.Data{}, service.Checking{}),
		reportRoute("/quality/drift", "Compare data with earlier data", "The report's anomalies are what weir quality drift --json prints.",
			s.service.Drift, service.Data{}, service.Drifting{}),
	}
}

func (s *Server) keptReportRoutes() []route {
	recall := func(suffix, summary string, body any, send func(*call, *quality.Report) error) route {
		return route{
			method: "GET", path: "/quality/reports/{id}" + suffix, summary: summary, answers: ok("The report.", body),
			serve: func(c *call) error {
				r, err := s.service.Report(c.r.PathValue("id"))
				if err != nil {
					return err
				}
				return send(c, r)
			},
		}
	}
	return []route{
		{
			method: "GET", path: "/quality/reports", summary: "List the reports", query: []parameter{most}, answers: ok("The latest, newest first.", reportList{}),
			serve: func(c *call) error {
				all, err := s.service.Reports(c.most())
				return c.json(http.StatusOK, reportList{all}, err)
			},
		},
		recall("", "Get a report", quality.Report{}, func(c *call, r *quality.Report) error { return c.json(http.StatusOK, r, nil) }),
		recall("/text", "Get a report as text", media("text/plain"), func(c *call, r *quality.Report) error {
			c.send(http.StatusOK, "text/plain; charset=utf-8", []byte(draw.Quality(r)))
			return nil
		}),
		recall("/html", "Get a report as one web page", media("text/html"), func(c *call, r *quality.Report) error {
			text, policy := page.Report(r)
			c.w.Header().Set("Content-Security-Policy", policy+"; frame-ancestors 'none'")
			c.send(http.StatusOK, "text/html; charset=utf-8", text)
			return nil
		}),
	}
}
