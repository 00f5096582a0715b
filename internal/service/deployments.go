package service

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/weir/weir/internal/optimizer"
	"github.com/weir/weir/internal/pilot"
	"github.com/weir/weir/internal/steer"
	"github.com/weir/weir/internal/store"
	"github.com/weir/weir/internal/workflow"
)

const (
	// startLimit and stopLimit allow for Flink and Spark.
	startLimit = 5 * time.Minute
	stopLimit  = 5 * time.Minute
	// shownDecisions is how many come with a deployment's status.
	shownDecisions = 200
)

// An Order tells a deployment's own process what to run, and what it may reach.
type Order struct {
	Submission Submission
	Reach      Reach
	TimeLimit  time.Duration
}

// Load opens the workflow's sources, and returns how to plan and to run it.
func (o Order) Load(ctx context.Context, options workflow.Options) (p *optimizer.Prepared, config optimizer.Config, asked Deploying, err error) {
	t, err := newTask(o.Submission, o.Reach, o.TimeLimit, nil, &asked)
	if err != nil {
		return nil, config, asked, err
	}
	w, err := t.load(ctx, options)
	if err != nil {
		return nil, config, asked, t.explain(err)
	}
	if p, err = t.prepare(w); err == nil {
		config, err = t.configure(&p.Workflow, nil)
	}
	if err != nil {
		return nil, config, asked, errors.Join(err, w.Close())
	}
	return p, config, asked, nil
}

// A Deployment is one with how it fares.
type Deployment struct {
	pilot.Summary
	// Live is a [draw.Live], once it has started.
	Live json.RawMessage `json:"live,omitempty"`
	// Decisions are the latest of its autopilot's.
	Decisions []store.Decision `json:"decisions"`
}

// Deploy starts a workflow in a process of its own, which outlives the service. It returns once that runs.
func (s *Service) Deploy(ctx context.Context, submission Submission) (Deployment, error) {
	if err := s.admit(); err != nil {
		return Deployment{}, err
	}
	defer s.leave()
	t, name, err := s.vet(ctx, submission)
	if err == nil {
		err = s.reserve()
	}
	if err != nil {
		return Deployment{}, err
	}
	defer s.reserved(-1)
	order, err := json.Marshal(Order{t.submission, s.config.Reach, s.config.TimeLimit})
	if err != nil {
		return Deployment{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, startLimit+3*s.config.TimeLimit)
	defer cancel()
	var log strings.Builder
	code, err := pilot.Detach(ctx, s.config.Home, name, s.config.DeployArgs, bytes.NewReader(order), &log)
	if err != nil {
		return Deployment{}, err
	}
	d, err := s.Deployment(name)
	if code != 0 && (err != nil || d.Started.IsZero()) {
		return d, failure(t.unplaced(log.String()))
	}
	s.config.Log.Info("deployed", "name", name)
	return d, err
}

// vet finds the mistakes that can be told by field, and names the deployment.
func (s *Service) vet(ctx context.Context, submission Submission) (t *task, name string, err error) {
	var asked Deploying
	if t, err = s.accept(ctx, submission, &asked); err != nil {
		return nil, "", err
	} else if asked.Window != 0 && !asked.Adapt {
		return nil, "", Mistakes{{Field: "window", Message: "window is for the autopilot; add adapt"}}
	}
	err = s.inspect(ctx, t, false, func(w *workflow.Workflow) error {
		p, err := t.prepare(w)
		if name = pilot.NewName(w.Name); err == nil {
			_, err = t.configure(&p.Workflow, nil)
		}
		return err
	})
	return t, name, err
}

func failure(log string) error {
	var lines []string
	for line := range strings.Lines(log) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "note:") {
			lines = append(lines, strings.TrimPrefix(line, "weir: "))
		}
	}
	if lines == nil {
		return refuse(Unworkable, "its process ended before it had started")
	}
	return refuse(Unworkable, "%s", strings.Join(lines, "\n"))
}

func (s *Service) reserve() error {
	s.deploying.Lock()
	defer s.deploying.Unlock()
	starting := s.reserved(0) // before the list, which a deployment joins before it stops counting here
	if live := slices.DeleteFunc(s.Deployments(), pilot.Record.Over); starting+len(live) >= s.config.Deployments {
		return refuse(Full, "the service runs its limit of %d deployments; stop one first", s.config.Deployments)
	}
	s.reserved(1)
	return nil
}

func (s *Service) reserved(change int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.starting += change
	return s.starting
}

// Deployments lists those in the home, whoever started them, oldest first.
func (s *Service) Deployments() []pilot.Record {
	all, err := pilot.List(s.config.Home)
	if err != nil {
		s.config.Log.Warn("a deployment cannot be read", "error", err)
	}
	return append([]pilot.Record{}, all...)
}

func (s *Service) record(name string) (pilot.Record, error) {
	record, err := pilot.Record{}, fs.ErrNotExist
	if name != "" && len(name) <= longestName && strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789-") == "" {
		record, err = pilot.Look(s.config.Home, name)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return record, refuse(Missing, "there is no deployment %q", name)
	}
	return record, err
}

// Live returns a deployment's latest [draw.Live], or nil.
func (s *Service) Live(record pilot.Record) json.RawMessage {
	if text, _ := os.ReadFile(filepath.Join(pilot.Folder(s.config.Home, record.Name), pilot.LiveFile)); json.Valid(text) {
		return text
	}
	return nil
}

// Deployment tells how one fares.
func (s *Service) Deployment(name string) (d Deployment, err error) {
	record, err := s.record(name)
	if err == nil {
		d.Summary, d.Live = record.Summary(), s.Live(record)
		d.Decisions, err = s.decisions(record, shownDecisions)
	}
	return d, err
}

// Decisions returns the latest of a deployment's autopilot, oldest first.
func (s *Service) Decisions(name string, most int) ([]store.Decision, error) {
	record, err := s.record(name)
	if err != nil {
		return nil, err
	}
	return s.decisions(record, most)
}

// decisions leaves out those of the workflow's other runs, which share its pilot's memory.
func (s *Service) decisions(record pilot.Record, most int) ([]store.Decision, error) {
	if record.Pilot == "" {
		return []store.Decision{}, nil
	}
	all, err := s.store.Decisions(record.Pilot, most)
	return slices.DeleteFunc(append([]store.Decision{}, all...), func(d store.Decision) bool {
		return d.Last.Before(record.Started) || !record.Ended.IsZero() && d.First.After(record.Ended)
	}), err
}

// Pilots returns the latest decisions about each job that has been steered from this home, by weir tune too.
func (s *Service) Pilots(most int) ([]steer.History, error) {
	all, err := steer.Histories(s.config.Home, most, func(store.Job) bool { return true })
	return append([]steer.History{}, all...), err
}

// Stop ends a deployment, and removes its jobs and topics. With forget, its record and files go too.
func (s *Service) Stop(ctx context.Context, name string, forget bool) (pilot.Record, error) {
	if _, err := s.record(name); err != nil {
		return pilot.Record{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, stopLimit)
	defer cancel()
	return pilot.Stop(ctx, s.config.Home, name, forget)
}

// Stream opens a deployment's [pilot.OutputFile] or [pilot.LogFile].
func (s *Service) Stream(name, file string) (io.ReadSeekCloser, error) {
	if _, err := s.record(name); err != nil {
		return nil, err
	}
	f, err := os.Open(filepath.Join(pilot.Folder(s.config.Home, name), file))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, refuse(Missing, "%s runs in the foreground, so its %s goes to its terminal", name, file)
	}
	return f, err
}
