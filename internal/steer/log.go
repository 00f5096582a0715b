package steer

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/weir/weir/internal/disk"
	"github.com/weir/weir/internal/retry"
	"github.com/weir/weir/internal/store"
)

// A Log is the [Journal] in a user's store. While it is open, no other process with that store can steer its job.
type Log struct {
	store *store.Store
	job   store.Job
	lock  *os.File
	// begun keeps this pilot's first hold apart from the last pilot's.
	begun bool
}

// ErrSteered is the error of a job that has a pilot already.
var ErrSteered = errors.New("another pilot is steering it")

// lockJob tries a few times, since a look at whether a job is steered holds its lock for a moment.
func lockJob(home, id string, tries int) (*os.File, error) {
	path := filepath.Join(home, "pilots", fmt.Sprintf("%.16x.lock", sha256.Sum256([]byte(id))))
	if err := disk.MakeFolder(filepath.Dir(path)); err != nil {
		return nil, err
	}
	lock, err := disk.AwaitLock(context.Background(), path, retry.Every(20*time.Millisecond).Times(tries))
	if errors.Is(err, disk.ErrLocked) {
		err = ErrSteered
	}
	return lock, err
}

// OpenLog takes a job for this process, or fails with [ErrSteered].
func OpenLog(home string, job store.Job) (*Log, error) {
	s, err := store.Open(home)
	if err != nil {
		return nil, err
	}
	lock, err := lockJob(home, job.ID, 10)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("job %q: %w", job.Name, err), s.Close())
	}
	return &Log{store: s, job: job, lock: lock}, nil
}

// ID is the job's in the store.
func (l *Log) ID() string { return l.job.ID }

// Close lets the job go.
func (l *Log) Close() error { return errors.Join(l.store.Close(), l.lock.Close()) }

// Recall refuses the memory of a newer Weir, whose change in hand it might not understand.
func (l *Log) Recall() (m Memory, err error) {
	text, err := l.store.Memory(l.job.ID)
	if text == nil || err != nil {
		return m, err
	}
	if err = json.Unmarshal(text, &m); m.Version > memoryVersion {
		return Memory{}, fmt.Errorf("job %q was last steered by a newer Weir; upgrade this one", l.job.Name)
	} else if err != nil {
		return Memory{}, fmt.Errorf("read what is remembered of job %q: %w", l.job.Name, err)
	}
	return m, nil
}

// Record counts a hold into the one before it, if they have the same cause.
func (l *Log) Record(d Decision, m *Memory) error {
	evidence, err := json.Marshal(d.Evidence)
	var memory []byte
	if err == nil && m != nil {
		memory, err = json.Marshal(m)
	}
	if err == nil {
		kept := store.Decision{Last: d.At, Action: string(d.Action), Cause: string(d.Cause), Reason: d.Reason, Evidence: evidence}
		err = l.store.Decide(l.job, kept, d.Action == Hold && l.begun, memory)
	}
	l.begun = l.begun || err == nil
	return err
}

// A History is what has been decided about one job.
type History struct {
	store.Job
	// Steered reports that a pilot has it now.
	Steered   bool             `json:"steered"`
	Decisions []store.Decision `json:"decisions"`
}

// Histories returns the last so many decisions of each job in a store, or all if most is negative.
func Histories(home string, most int, wanted func(store.Job) bool) (all []History, err error) {
	s, err := store.OpenExisting(home)
	if s == nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	jobs, err := s.Jobs()
	for _, job := range jobs {
		if !wanted(job) {
			continue
		}
		decisions, err := s.Decisions(job.ID, most)
		if err != nil {
			return nil, err
		}
		h := History{Job: job, Decisions: append([]store.Decision{}, decisions...)}
		lock, locking := lockJob(home, job.ID, 1)
		if h.Steered = errors.Is(locking, ErrSteered); lock != nil {
			_ = lock.Close() // nothing was written
		}
		all = append(all, h)
	}
	return all, err
}
