package server

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/weir/weir/internal/pilot"
	"github.com/weir/weir/internal/service"
	"github.com/weir/weir/internal/steer"
	"github.com/weir/weir/internal/store"
)

const (
	lookEvery = 250 * time.Millisecond
	// quietLimit is how long a stream goes without a sign of life, which also finds a client that has gone.
	quietLimit = 15 * time.Second
)

type deploymentList struct {
	Deployments []pilot.Summary `json:"deployments"`
}

type decisionList struct {
	Decisions []store.Decision `json:"decisions"`
}

type pilotList struct {
	Pilots []steer.History `json:"pilots"`
}

func (s *Server) deploymentRoutes() []route {
	const one = "/deployments/{name}"
	stream := func(file, summary string) route {
		return route{
			method: "GET", path: one + "/" + file, summary: summary, detail: "Range: bytes=-4096 asks for the end.",
			answers: map[int]answer{http.StatusOK: {"All of it.", media("text/plain")}, http.StatusPartialContent: {"The range.", media("text/plain")}},
			serve: func(c *call) error {
				f, err := s.service.Stream(c.r.PathValue("name"), file)
				if err != nil {
					return err
				}
				c.w.Header().Set("Content-Type", "text/plain; charset=utf-8")
				http.ServeContent(c.w, c.r, "", time.Time{}, f)
				_ = f.Close() // it was only read
				return nil
			},
		}
	}
	stop := func(forget bool) func(*call) error {
		return func(c *call) error {
			record, err := s.service.Stop(c.r.Context(), c.r.PathValue("name"), forget)
			return c.json(http.StatusOK, record.Summary(), err)
		}
	}
	return []route{{
		method: "POST", path: "/deployments", summary: "Start a deployment", request: []any{service.Request{}, service.Deploying{}},
		detail:  "The body is as for /workflow. It runs in a process of its own, which outlives the service.",
		answers: map[int]answer{http.StatusCreated: {"It has started.", service.Deployment{}}, http.StatusUnprocessableEntity: {"It has no plan, or could not start.", failure{}}},
		serve: func(c *call) error {
			submission, err := c.submission()
			if err != nil {
				return err
			}
			d, err := s.service.Deploy(c.r.Context(), submission)
			if err == nil {
				c.w.Header().Set("Location", "deployments/"+d.Name)
			}
			return c.json(http.StatusCreated, d, err)
		},
	}, {
		method: "GET", path: "/deployments", summary: "List the deployments", detail: "Those of weir run are among them.", answers: ok("The list, oldest first.", deploymentList{}),
		serve: func(c *call) error {
			return c.json(http.StatusOK, deploymentList{pilot.Summaries(s.service.Deployments())}, nil)
		},
	}, {
		method: "GET", path: one, summary: "Tell how a deployment fares", answers: ok("Its jobs, plan, rates and latest decisions.", service.Deployment{}),
		serve: func(c *call) error {
			d, err := s.service.Deployment(c.r.PathValue("name"))
			return c.json(http.StatusOK, d, err)
		},
	}, {
		method: "GET", path: one + "/events", summary: "Follow a deployment", room: streams, answers: ok("Server-sent events.", media("text/event-stream")),
		detail: "Each event is called status, and its data is what GET " + one + " gives. One comes about each second, and the last when it has ended.",
		serve:  s.follow,
	}, {
		method: "GET", path: one + "/decisions", summary: "List its autopilot's decisions", query: []parameter{most}, answers: ok("Each with its evidence, oldest first.", decisionList{}),
		serve: func(c *call) error {
			all, err := s.service.Decisions(c.r.PathValue("name"), c.most())
			return c.json(http.StatusOK, decisionList{all}, err)
		},
	},
		stream(pilot.OutputFile, "Get what it has written to standard output"),
		stream(pilot.LogFile, "Get its log"),
		{method: "POST", path: one + "/stop", summary: "Stop a deployment", detail: "Its jobs and topics are removed.", answers: ok("It has ended.", pilot.Summary{}), serve: stop(false)},
		{method: "DELETE", path: one, summary: "Stop a deployment, and forget it", detail: "Its record, log and output are deleted.", answers: ok("It is gone.", pilot.Summary{}), serve: stop(true)},
		{
			method: "GET", path: "/pilots", summary: "List the decisions about every job", detail: "Those of weir tune are among them.",
			query: []parameter{most}, answers: ok("The jobs.", pilotList{}),
			serve: func(c *call) error {
				all, err := s.service.Pilots(c.most())
				return c.json(http.StatusOK, pilotList{all}, err)
			},
		}}
}

func (s *Server) follow(c *call) error {
	name := c.r.PathValue("name")
	d, err := s.service.Deployment(name)
	if err != nil {
		return err
	}
	c.w.Header().Set("Content-Type", "text/event-stream")
	c.w.Header().Set("X-Accel-Buffering", "no") // for nginx
	var last []byte
	for tick, spoke := time.Tick(lookEvery), time.Now(); ; {
		if text, _ := json.Marshal(d); !bytes.Equal(text, last) { // it came from JSON
			fmt.Fprintf(c.w, "event: status\ndata: %s\n\n", text)
			last, spoke = text, time.Now()
		} else if time.Since(spoke) > quietLimit {
			fmt.Fprint(c.w, ":\n\n")
			spoke = time.Now()
		}
		if http.NewResponseController(c.w).Flush() != nil || d.Over() {
			return nil
		}
		select {
		case <-tick:
		case <-s.closing:
			return nil
		case <-c.r.Context().Done():
			return nil
		}
		if d, err = s.service.Deployment(name); err != nil {
			return nil // the client learns why when it asks again
		}
	}
}
