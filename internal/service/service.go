// Package service is what weir serve does, free of HTTP: it keeps documents, runs many optimizations at once,
// and starts deployments. Whatever it has acknowledged is in the store. Begin with [Open].
package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"github.com/weir/weir/internal/disk"
	"github.com/weir/weir/internal/retry"
	"github.com/weir/weir/internal/store"
)

// The defaults of a [Config].
const (
	DefaultQueue       = 64
	DefaultDeployments = 16
	DefaultTimeLimit   = time.Minute
)

// DefaultWorkers lets a short search pass some long ones, even on a small machine.
func DefaultWorkers() int { return max(4, runtime.GOMAXPROCS(0)) }

// Config says how a service runs. A limit of 0 is the default.
type Config struct {
	// Home has the store and the deployments.
	Home  string
	Reach Reach
	// Workers is how many optimizations search at once, and Queue how many more may be unfinished.
	Workers, Queue int
	// Deployments is how many may run at once.
	Deployments int
	// TimeLimit is the most that a request may ask for.
	TimeLimit time.Duration
	// Examples, if set, are files that every request may read.
	Examples fs.FS
	// DeployArgs make this program call [Order.Load] on its standard input, and run the result.
	DeployArgs []string
	Log        *slog.Logger
	// Ended, if set, is told of each optimization that ends.
	Ended func(Progress)
}

// A Service may be called from any goroutine.
type Service struct {
	config   Config
	store    *store.Store
	lock     *os.File
	keeper   *keeper
	prepared cache
	homes    homes
	habits   habits
	loading  chan struct{} // has an entry for each workflow that is being read

	editing, deploying sync.Mutex
	searches           sync.WaitGroup

	mu       sync.Mutex
	closing  bool
	admitted int // requests in hand, and optimizations that have not ended
	starting int // deployments
	running  int
	open     map[string]*optimization
	queue    []*optimization
}

// A Refusal is an error that is no mistake in what was sent.
type Refusal struct {
	Cause   Cause
	Message string
}

func (r *Refusal) Error() string { return r.Message }

// A Cause is the kind of a [Refusal].
type Cause int

// The causes.
const (
	Missing Cause = iota
	Conflict
	Full
	Closing
	Unworkable // a sound workflow that cannot be deployed
)

func refuse(cause Cause, format string, args ...any) error {
	return &Refusal{cause, fmt.Sprintf(format, args...)}
}

// Open takes a home for this process, and goes on with the optimizations that the last service there left open.
func Open(config Config) (_ *Service, err error) {
	config.Workers, config.Queue = cmp.Or(config.Workers, DefaultWorkers()), cmp.Or(config.Queue, DefaultQueue)
	config.Deployments, config.TimeLimit = cmp.Or(config.Deployments, DefaultDeployments), cmp.Or(config.TimeLimit, DefaultTimeLimit)
	s := &Service{config: config, open: map[string]*optimization{}, loading: make(chan struct{}, config.Workers), homes: homes{dir: config.Home}}
	if s.store, err = store.Open(config.Home); err != nil {
		return nil, err
	}
	s.keeper = newKeeper(s.store)
	if s.lock, err = lock(config.Home); err == nil {
		s.config.Reach, err = config.Reach.settled(config.Home, config.Examples)
	}
	if err == nil {
		err = s.restore()
	}
	if err != nil {
		return nil, errors.Join(err, s.release())
	}
	return s, nil
}

func lock(home string) (*os.File, error) {
	f, err := disk.Lock(filepath.Join(home, "serve.lock"))
	if errors.Is(err, disk.ErrLocked) {
		err = fmt.Errorf("another weir serve uses %s; stop it, or set WEIR_HOME to another folder", home)
	}
	return f, err
}

// Capacity is the most requests that can be in hand at once.
func (s *Service) Capacity() int { return s.config.Workers + s.config.Queue }

// admit takes a place in the queue, which leave gives back.
func (s *Service) admit() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case s.closing:
		return errClosing
	case s.admitted >= s.Capacity():
		return refuse(Full, "the queue is full, with %d requests in hand; try again shortly, or kill optimizations that are held or paused", s.admitted)
	}
	s.admitted++
	return nil
}

var errClosing = refuse(Closing, "the service is shutting down")

func (s *Service) leave() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.admitted--
}

// reading waits for a turn at parsing or loading, which take memory in proportion to their text, and runs read within the limit on time.
func (s *Service) reading(ctx context.Context, read func(context.Context) error) error {
	select {
	case s.loading <- struct{}{}:
		defer func() { <-s.loading }()
	case <-ctx.Done():
		return ctx.Err()
	}
	ctx, cancel := context.WithTimeout(ctx, loadLimit)
	defer cancel()
	err := read(ctx)
	if errors.Is(ctx.Err(), context.DeadlineExceeded) && err != nil {
		return refuse(Unworkable, "it and its sources could not be read within %v", loadLimit)
	}
	return err
}

// Health says what is wrong with the service, if anything.
func (s *Service) Health() error {
	s.mu.Lock()
	closing := s.closing
	s.mu.Unlock()
	if closing {
		return errClosing
	}
	_, err := s.store.EndedOptimizations(1)
	return err
}

// Drain refuses new work, and lets the optimizations that run go on until ctx ends. It leaves the rest for the next service.
func (s *Service) Drain(ctx context.Context) error {
	s.mu.Lock()
	s.closing = true
	s.mu.Unlock()
	for range retry.Every(10 * time.Millisecond).Tries(ctx) {
		if counts := s.Counts(); counts[Running]+counts[Queued] == 0 {
			break
		}
	}
	err := s.shelve()
	s.searches.Wait()
	return err
}

// Close follows [Service.Drain], once no call is in hand.
func (s *Service) Close() error {
	s.homes.close()
	return s.release()
}

func (s *Service) release() error {
	s.keeper.close()
	err := s.store.Close()
	if s.lock != nil {
		err = errors.Join(err, s.lock.Close())
	}
	return err
}
