package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/disk"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/platform"
	"github.com/weir/weir/internal/platform/embedded"
	"github.com/weir/weir/internal/retry"
)

// These are in each job's folder, beside what the depot keeps there.
const (
	planFile = "plan.json"
	shedFile = "shed"
)

// An order is a job as it is sent and kept.
type order struct {
	plan.Packed
	// From is as in [platform.Legacy].
	From map[string][]string `json:"from,omitempty"`
}

// A Server is an agent's jobs.
type Server struct {
	folder string
	lock   *os.File
	host   *embedded.Depot
	log    *slog.Logger

	mu   sync.Mutex
	jobs map[string]*job
	// turns has a channel for each job that is being started, brought to rest or removed, which is closed after that.
	turns map[string]chan struct{}
}

// A job is known from before it runs.
type job struct {
	cancel context.CancelFunc
	// settled is closed once it runs, or will not. Until then, and in that case, report stands for the engine's.
	settled chan struct{}
	report  platform.Report
	err     error
}

func (j *job) isSettled() bool {
	select {
	case <-j.settled:
		return true
	default:
		return false
	}
}

// Open takes a folder for this process alone, and sets the jobs that it holds running again.
func Open(folder string, engine embedded.Platform, log *slog.Logger) (*Server, error) {
	s := &Server{folder: filepath.Join(folder, "jobs"), log: log, jobs: map[string]*job{}, turns: map[string]chan struct{}{}}
	s.host = &embedded.Depot{Host: embedded.Host{Platform: engine}, Folder: s.folder}
	err := disk.MakeFolder(s.folder)
	if err == nil {
		s.lock, err = disk.Lock(filepath.Join(folder, "lock"))
	}
	if errors.Is(err, disk.ErrLocked) {
		return nil, diag.Errorf(diag.Pos{}, "another agent is using %s; give this one its own folder with --data", folder)
	} else if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(s.folder)
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, entry := range entries {
		if _, err := os.Stat(filepath.Join(s.folder, entry.Name(), planFile)); errors.Is(err, fs.ErrNotExist) {
			_ = os.RemoveAll(filepath.Join(s.folder, entry.Name())) // it was on its way in or out
		} else if s.host.Resting(entry.Name()) {
			s.jobs[entry.Name()] = &job{cancel: func() {}, settled: make(chan struct{}), report: platform.Report{State: platform.Stopped}}
			close(s.jobs[entry.Name()].settled)
		} else {
			s.begin(entry.Name(), true)
		}
	}
	return s, err
}

// begin runs the job in a folder. A patient one waits for a broker that is out of reach.
func (s *Server) begin(name string, patient bool) *job {
	ctx, cancel := context.WithCancel(context.Background())
	j := &job{cancel: cancel, settled: make(chan struct{}), report: platform.Report{State: platform.Recovering, Trouble: "the agent has restarted"}}
	s.jobs[name] = j
	go func() {
		defer close(j.settled)
		for range retry.Every(time.Second).Tries(ctx) {
			if s.attempt(ctx, name, j, patient); !patient || !errors.Is(j.err, connector.ErrUnreachable) {
				break
			}
		}
	}()
	return j
}

func (s *Server) attempt(ctx context.Context, name string, j *job, patient bool) {
	err := s.run(ctx, name)
	s.mu.Lock()
	defer s.mu.Unlock()
	switch j.err = err; {
	case err == nil:
		s.log.Info("job runs", "job", name)
	case patient && errors.Is(err, connector.ErrUnreachable):
		j.report.Trouble = err.Error()
	default:
		j.report = platform.Report{State: platform.Failed, Trouble: err.Error(), BadInput: diag.IsBadInput(err)}
		s.log.Error("job cannot run", "job", name, "error", err)
	}
}

func (s *Server) run(ctx context.Context, name string) error {
	var kept order
	path := filepath.Join(s.folder, name, planFile)
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, &kept); err != nil && !kept.Later() {
		return fmt.Errorf("%s is damaged: %w", path, err)
	}
	if err := s.host.Keep(name, func() (*plan.Plan, error) { return kept.Unpack(ctx) }, kept.From); err != nil {
		return err
	}
	return s.shedAsBefore(ctx, name)
}

// turn waits until nothing else is being done to a job. The caller calls done when it has finished with it.
func (s *Server) turn(name string) (done func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for other := s.turns[name]; other != nil; other = s.turns[name] {
		s.mu.Unlock()
		<-other
		s.mu.Lock()
	}
	own := make(chan struct{})
	s.turns[name] = own
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.turns, name)
		close(own)
	}
}

// checkNames refuses any that could not be a job's, and so any that would lead out of the agent's folder.
func checkNames(names ...string) error {
	for _, name := range names {
		if name == "" || len(name) > 100 || strings.ContainsFunc(name, func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') && r != '-' }) {
			return diag.Errorf(diag.Pos{}, "a job's name has up to 100 small letters, digits and hyphens")
		}
	}
	return nil
}

// put saves a job and runs it, unless there is one of that name. That runs again if it has been stopped.
func (s *Server) put(name string, sent *order) error {
	if err := checkNames(slices.Collect(maps.Keys(sent.From))...); err != nil {
		return err
	}
	done := s.turn(name)
	j, err := s.admit(name, sent)
	done()
	if err != nil {
		return err
	}
	<-j.settled
	return j.err
}

func (s *Server) admit(name string, sent *order) (*job, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if j := s.jobs[name]; j != nil {
		if r, _ := s.host.Poll(context.Background(), name); j.isSettled() && (r.State == platform.Stopped || r.State == platform.Gone) {
			j.cancel()
			return s.begin(name, false), nil
		}
		return j, nil
	}
	err := disk.MakeFolder(filepath.Join(s.folder, name))
	if err == nil {
		err = disk.Replace(filepath.Join(s.folder, name, planFile), func(w io.Writer) error { return json.NewEncoder(w).Encode(sent) })
	}
	if err != nil {
		return nil, err
	}
	return s.begin(name, false), nil
}

func (s *Server) poll(ctx context.Context, name string) (platform.Report, error) {
	r, err := s.host.Poll(ctx, name)
	s.mu.Lock()
	defer s.mu.Unlock()
	if j := s.jobs[name]; j != nil && r.State == platform.Gone {
		return j.report, err
	}
	return r, err
}

// next is poll once the job's state has changed, or a while has passed, so that watching it takes little of a metered link.
func (s *Server) next(ctx context.Context, name string) (platform.Report, error) {
	const while = 3 * time.Second
	was, err := s.poll(ctx, name)
	now := was
	for began := time.Now(); err == nil && now.State == was.State && !now.State.Ended() && time.Since(began) < while && platform.Pause(ctx) == nil; {
		now, err = s.poll(ctx, name)
	}
	return now, err
}

// halt ends a job, and reports whether there is one.
func (s *Server) halt(name string) (known bool, err error) {
	s.mu.Lock()
	j := s.jobs[name]
	s.mu.Unlock()
	if j == nil {
		return false, nil
	}
	if !j.isSettled() {
		j.cancel()
		<-j.settled
	}
	defer j.cancel()
	return true, s.host.Halt(name)
}

// remove also deletes what was deposited for a job that never came.
func (s *Server) remove(ctx context.Context, name string) error {
	defer s.turn(name)()
	known, err := s.halt(name)
	s.mu.Lock()
	delete(s.jobs, name)
	if s.mu.Unlock(); known {
		s.log.Info("job removed", "job", name)
	}
	return errors.Join(err, os.RemoveAll(filepath.Join(s.folder, name, planFile)), s.host.Remove(ctx, name))
}

// Close ends the jobs, each with a checkpoint to go on from. No request may be under way.
func (s *Server) Close() (err error) {
	s.mu.Lock()
	names := slices.Collect(maps.Keys(s.jobs))
	s.mu.Unlock()
	for _, name := range names {
		_, halted := s.halt(name)
		err = errors.Join(err, halted)
	}
	return errors.Join(err, s.lock.Close())
}
