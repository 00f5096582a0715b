package table

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/syntax"
)

// A Scan is a view as a [connector.Source], less the files that its condition rules out.
type Scan struct {
	*scans
	where *syntax.Expr
	kept  func() []*File
}

// scans is what the scans of one view share.
type scans struct {
	view *View

	mu     sync.Mutex
	narrow map[string]*Scan
	opened map[string]int64 // the sizes of the files that were, by key
}

// Scan returns all the view's rows.
func (v *View) Scan() *Scan {
	return &Scan{scans: &scans{view: v, narrow: map[string]*Scan{}, opened: map[string]int64{}}, kept: func() []*File { return v.Files }}
}

// Where is as in [connector.Skipper].
func (s *Scan) Where(condition *syntax.Expr) connector.Source {
	s.mu.Lock()
	defer s.mu.Unlock()
	text := condition.String()
	if s.narrow[text] == nil {
		s.narrow[text] = &Scan{s.scans, condition, sync.OnceValue(func() []*File { return s.view.Keep(condition) })}
	}
	return s.narrow[text]
}

// Schema gives the table's columns.
func (s *Scan) Schema() batch.Schema { return s.view.Schema }

// Format takes a folder's files to cost what Parquet does, until a sample tells.
func (*Scan) Format() string { return "parquet" }

// Endless is false: a scan has the rows of one moment.
func (*Scan) Endless() bool { return false }

// Splittable is false, since a reader decodes several files at once by itself.
func (*Scan) Splittable() bool { return false }

// Digest differs once the table's rows may.
func (s *Scan) Digest() (string, error) {
	if s.view.Snapshot != nil {
		return fmt.Sprint(s.view.digest(), " ", s.view.Snapshot.Version), nil
	}
	return s.view.digest(), nil
}

// Close has nothing to release.
func (*Scan) Close() error { return nil }

// Usage counts for all the scans of the view.
func (s *Scan) Usage() connector.Usage {
	s.mu.Lock()
	defer s.mu.Unlock()
	u := connector.Usage{FilesRead: int64(len(s.opened)), FilesTotal: int64(len(s.view.Files))}
	for _, size := range s.opened {
		u.BytesRead += size
	}
	for _, f := range s.view.Files {
		u.BytesTotal += f.Size
	}
	if traffic := s.view.store.Traffic(); traffic != nil {
		u.Requests, u.BytesFetched, u.CacheHits = traffic.Requests.Load(), traffic.Bytes.Load(), traffic.CacheHits.Load()
	}
	return u
}

// read is [View.read]. Rows of which no column is wanted are counted by the log, if it can.
func (s *scans) read(ctx context.Context, v *View, f *File, request connector.Request, use func(rows, rejected *batch.Batch) error) (err error) {
	if len(request.Columns) == 0 && !request.Rejects {
		if left := v.inspector().load(f).rows; left >= 0 {
			for ; left > 0 && err == nil; left -= batch.Size {
				err = use(&batch.Batch{Rows: int(min(left, batch.Size))}, nil)
			}
			return err
		}
	}
	s.mu.Lock()
	s.opened[f.Key] = f.Size
	s.mu.Unlock()
	return v.blame(v.read(ctx, f, request, use))
}

var errEnough = errors.New("the sample has enough rows")

// Sample takes the first rows of the files that are kept.
func (s *Scan) Sample(columns []int, rows int) (connector.Sample, error) {
	sample, files, taken, began := connector.Sample{Share: 1}, s.kept(), 0, time.Now()
	for i, f := range files {
		err := s.read(context.Background(), s.view, f, connector.Request{Columns: columns, Rejects: s.view.Folder != nil}, func(b, _ *batch.Batch) error {
			if taken >= rows {
				return errEnough
			}
			sample.Batches, taken = append(sample.Batches, b.Clone()), taken+b.Rows
			return nil
		})
		if err != nil && !errors.Is(err, errEnough) {
			return sample, err
		} else if err == nil && (taken < rows || i == len(files)-1) {
			continue
		}
		begun, _ := s.view.Measure(files[:i+1])
		if bytes, all := s.view.Measure(files); all > 0 {
			sample.Share = float64(taken) / float64(all)
		} else {
			sample.Share = min(float64(begun)/float64(bytes), 0.999)
		}
		break
	}
	if s.view.store.Traffic() == nil && taken > 0 { // or else most of it was waiting
		sample.SecondsPerRow = time.Since(began).Seconds() / float64(taken)
		sample.SerialSecondsPerRow = sample.SecondsPerRow
	}
	return sample, nil
}

// A mark is a place in a scan: after so many rows of one of its files.
type mark struct {
	// Version is the log's, and Files a digest of a folder's list.
	Version int64  `json:"table_version"`
	Files   string `json:"files,omitempty"`
	// Next is among all the view's files, since another run may skip others.
	Next     int `json:"file"`
	Rows     int `json:"rows"`
	Rejected int `json:"rejected,omitempty"`
}

func (v *View) digest() string {
	if v.Snapshot != nil {
		return v.Snapshot.ID()
	}
	sum := sha256.New()
	for _, f := range v.Files {
		_, _ = io.WriteString(sum, versionOf(f.Object)) // a hash takes all
	}
	return fmt.Sprintf("%.8x", sum.Sum(nil))
}

// Open starts reading. From a mark, it goes on in the version that was being read.
func (s *Scan) Open(request connector.Request) (connector.Reader, error) {
	v, at := s.view, mark{Files: s.view.digest()}
	if v.Snapshot != nil {
		at.Version = v.Snapshot.Version
	}
	if request.From == nil {
		v.remember(s.where)
		return s.newReader(v, s.kept(), request, at), nil
	}
	var from mark
	if json.Unmarshal(request.From, &from) != nil || from.Files != at.Files {
		return nil, v.blame(diag.Errorf(diag.Pos{}, "its files are not those that the checkpoint was taken of; put them back, or start with an empty checkpoint folder"))
	}
	if from.Version != at.Version {
		var err error
		if v, err = v.View(context.Background(), from.Version); err != nil {
			return nil, err
		} else if !batch.StructOf(v.Schema).Equal(batch.StructOf(s.view.Schema)) {
			return nil, v.blame(diag.Errorf(diag.Pos{}, "its columns have changed since the checkpoint; start with an empty checkpoint folder"))
		}
	}
	return s.newReader(v, v.Keep(s.where), request, from), nil
}
