package server

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"mime"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/weir/weir/internal/page"
	"github.com/weir/weir/internal/service"
	"github.com/weir/weir/internal/workflow"
)

// A route is served and described from one entry.
type route struct {
	method, path, tag, summary, detail string
	query                              []parameter
	// request has the structs whose keys the body or the query may have. sent describes a body of another kind.
	request []any
	sent    string
	// answers are by status. Errors that any route may give are left out.
	answers map[int]answer
	// public routes need no token, and another site may link to one that is linkable.
	public, linkable bool
	// internal routes serve only the page, and may change in any release.
	internal bool
	room     room
	serve    func(*call) error
}

// An answer's body is an example of its Go type, a media type, or nil.
type answer struct {
	doc  string
	body any
}

type media string

func ok(doc string, body any) map[int]answer { return map[int]answer{http.StatusOK: {doc, body}} }

const defaultListed = 50

var most = parameter{name: "limit", kind: "integer", doc: fmt.Sprintf("How many of the latest to list. By default %d.", defaultListed)}

func (s *Server) routes() []route {
	return slices.Concat(
		tagged("Optimizations", s.optimizationRoutes()),
		tagged("Dictionaries", s.documentRoutes(service.Dictionary, "dictionary", "operators/filter")),
		tagged("Networks", s.documentRoutes(service.Network, "network", "sites/north")),
		tagged("Configurations", s.documentRoutes(service.Optcfg, "configuration", "limits/latency")),
		tagged("Deployments", s.deploymentRoutes()),
		tagged("Data quality", s.qualityRoutes()),
		tagged("Schemas of data", s.documentRoutes(service.DataSchema, "schema", "feature/fare/presence")),
		tagged("Process mining", s.discoveryRoutes()),
		tagged("Process mining", s.predictionRoutes()),
		tagged("Process mining", s.conformanceRoutes()),
		tagged("Editing", s.editingRoutes()),
		tagged("The service", s.ownRoutes()),
	)
}

func tagged(tag string, routes []route) []route {
	for i := range routes {
		routes[i].tag = tag
	}
	return routes
}

type optimizationList struct {
	Optimizations []service.Progress `json:"optimizations"`
}

func (s *Server) optimizationRoutes() []route {
	id := []parameter{{name: "id", kind: "string", doc: "The optimization's id.", required: true}}
	control := func(path, summary, detail string, do func(string) (service.Progress, error)) route {
		return route{
			method: "POST", path: path, summary: summary, detail: detail, query: id, answers: ok("Where it stands.", service.Progress{}),
			serve: func(c *call) error {
				p, err := do(c.id)
				return c.json(http.StatusOK, p, err)
			},
		}
	}
	return []route{{
		method: "POST", path: "/workflow", summary: "Optimize a workflow", request: []any{service.Request{}, service.Optimizing{}},
		detail: "The body is a workflow of Weir's or INFORE's, or a request with these keys, as JSON or YAML. A key with a single value may be in the query instead.",
		answers: map[int]answer{
			http.StatusOK:                  {"It is done, or was killed.", service.Answer{}},
			http.StatusAccepted:            {"It has not ended, and is in the store.", service.Answer{}},
			http.StatusUnprocessableEntity: {"It has failed, as when no plan keeps the limits.", failure{}},
		},
		serve: s.submit,
	},
		control("/start", "Start or resume an optimization", "A paused one goes on from where it was. After a restart of the service, it searches afresh.", s.service.Start),
		control("/pause", "Pause an optimization", "It frees its worker, and the time does not count toward its limit.", s.service.Pause),
		control("/kill", "End an optimization", "It keeps its best plan so far.", s.service.Kill),
		{
			method: "GET", path: "/progress", summary: "Tell how far optimizations have come", detail: "Without an id, it lists those that are open and the latest that have ended.",
			query:   []parameter{{name: "id", kind: "string", doc: id[0].doc}, most},
			answers: ok("One, or the list.", either{service.Progress{}, optimizationList{}}),
			serve: func(c *call) error {
				if c.query.Has("id") {
					p, err := s.service.Progress(c.id)
					return c.json(http.StatusOK, p, err)
				}
				all, err := s.service.Optimizations(c.most())
				return c.json(http.StatusOK, optimizationList{all}, err)
			},
		}, {
			method: "GET", path: "/plan", summary: "Get the best plan so far", query: id, answers: ok("The plan, with its gap.", service.Answer{}),
			detail: "No plan is cheaper by more than the share gap. Once it is done, plan is what weir plan --json prints.",
			serve: func(c *call) error {
				r, err := s.service.Plan(c.id)
				if err == nil {
					c.send(http.StatusOK, "application/json", append(r.JSON, '\n'))
				}
				return err
			},
		}}
}

func (s *Server) submit(c *call) error {
	submission, err := c.submission()
	if err != nil {
		return err
	}
	r, err := s.service.Submit(c.r.Context(), submission)
	if err != nil {
		return err
	}
	status := http.StatusOK
	if c.id = r.ID; r.State == service.Failed {
		status = http.StatusUnprocessableEntity
	} else if !r.State.Ended() {
		status = http.StatusAccepted
	}
	c.w.Header().Set("Location", "plan?id="+r.ID)
	c.send(status, "application/json", append(r.JSON, '\n'))
	return nil
}

type fileList struct {
	Files []service.File `json:"files"`
}

func (s *Server) editingRoutes() []route {
	return []route{{
		method: "POST", path: "/check", internal: true, summary: "Edit a workflow, and find its mistakes", request: []any{service.Request{}, service.Editing{}},
		detail: "It plans nothing and changes no file.", answers: ok("Its text and its mistakes.", service.Checked{}),
		serve: func(c *call) error {
			submission, err := c.submission()
			if err != nil {
				return err
			}
			checked, err := s.service.Check(c.r.Context(), submission)
			return c.json(http.StatusOK, checked, err)
		},
	}, {
		method: "GET", path: "/files", internal: true, summary: "List the examples, and the workflows in the allowed folders", answers: ok("The list.", fileList{}),
		serve: func(c *call) error {
			all, err := s.service.Files()
			return c.json(http.StatusOK, fileList{all}, err)
		},
	}, {
		method: "GET", path: "/schema/{kind}", summary: "Get the JSON Schema of a kind of file", answers: ok("The schema.", media("application/schema+json")),
		detail: "The kinds are " + strings.Join(workflow.FileKinds(), ", ") + ".",
		serve: func(c *call) error {
			kind := c.r.PathValue("kind")
			if !slices.Contains(workflow.FileKinds(), kind) {
				return &refusal{http.StatusNotFound, fmt.Sprintf("no kind of file %q; there are %s", kind, strings.Join(workflow.FileKinds(), ", "))}
			}
			text, err := workflow.Schema(kind)
			if err == nil {
				c.send(http.StatusOK, "application/schema+json", text)
			}
			return err
		},
	}}
}

type health struct {
	Status string `json:"status"`
}

func (s *Server) ownRoutes() []route {
	html, metrics := media("text/html"), s.metrics.handler()
	index := func(c *call) error { return c.asset("index.html") }
	return []route{
		{method: "GET", path: "/{$}", summary: "The page", public: true, linkable: true, answers: ok("The page.", html), serve: index},
		{method: "GET", path: "/docs", summary: "This reference", public: true, linkable: true, answers: ok("The page.", html), serve: index},
		{
			method: "GET", path: "/page/{file}", internal: true, summary: "The page's scripts and styles", public: true, answers: ok("The file.", media("*/*")),
			serve: func(c *call) error { return c.asset(c.r.PathValue("file")) },
		}, {
			method: "GET", path: "/openapi.json", summary: "The OpenAPI document", public: true, answers: ok("The document.", json.RawMessage{}),
			serve: func(c *call) error {
				described, err := describe(s.routes())
				return c.json(http.StatusOK, described, err)
			},
		}, {
			method: "GET", path: "/healthz", summary: "Tell whether it can serve", public: true, room: watchmen,
			answers: map[int]answer{http.StatusOK: {"It can.", health{}}, http.StatusServiceUnavailable: {"It is shutting down, or cannot read its store.", failure{}}},
			serve: func(c *call) error {
				if err := s.service.Health(); err != nil {
					s.log.Warn("unhealthy", "error", err)
					return &refusal{http.StatusServiceUnavailable, "it is shutting down, or cannot read its store; its log says which"}
				}
				return c.json(http.StatusOK, health{"ok"}, nil)
			},
		}, {
			method: "GET", path: "/metrics", summary: "Metrics for Prometheus", room: watchmen, answers: ok("Prometheus's text format.", media("text/plain")),
			serve: func(c *call) error {
				metrics.ServeHTTP(c.w, c.r)
				return nil
			},
		},
	}
}

func (c *call) asset(name string) error {
	text, err := fs.ReadFile(page.Files(), name)
	if err != nil {
		return &refusal{http.StatusNotFound, fmt.Sprintf("the page has no file %q", name)}
	}
	c.send(http.StatusOK, mime.TypeByExtension(path.Ext(name)), text)
	return nil
}
