// Package store keeps what Weir has measured in one SQLite file.
package store

import (
	"encoding/json"
	"errors"
	"io"
	"time"
)

var (
	ErrDamaged = errors.New("the store is damaged")
	ErrLocked  = errors.New("the store is locked")
	ErrNewer   = errors.New("the store is from a newer Weir")
)

const (
	Calibrated = "calibrated"
	Learned    = "learned"
)

type Store struct{ path string }
type Machine struct {
	ID      string
	At      time.Time
	Profile json.RawMessage
}
type Record struct {
	Machine, Platform, Kind, Subject, Name, Origin string
	At                                             time.Time
	Labels                                         map[string]string
	Numbers                                        map[string]float64
}
type Filter struct {
	Machine, Platform, Kind, Subject, Origin string
	Newest                                   int
}
type Counts struct{ Machines, Records, Skipped int }

func Open(dir string) (*Store, error)           { return &Store{dir}, nil }
func OpenExisting(string) (*Store, error)       { return nil, nil }
func (*Store) Close() error                     { return nil }
func (s *Store) Path() string                   { return s.path }
func (*Store) SaveMachine(Machine) error        { return nil }
func (*Store) Machines() ([]Machine, error)     { return nil, nil }
func (*Store) Add(time.Time, ...Record) error   { return nil }
func (*Store) Records(Filter) ([]Record, error) { return nil, nil }
func (*Store) Forget(Filter) (int, error)       { return 0, nil }
func (*Store) Export(io.Writer) (Counts, error) { return Counts{}, nil }
func (*Store) Import(string, io.Reader, time.Time, func(Record) error, func(Machine) error) (Counts, error) {
	return Counts{}, nil
}
