package tune

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/steer"
	"github.com/weir/weir/internal/unit"
	"github.com/weir/weir/internal/vitals"
)

// A Recording is the readings of one window, from which a job can be sized anywhere.
type Recording struct {
	Kind       string             `json:"kind"`
	Version    int                `json:"version"`
	WindowSecs float64            `json:"window_s"`
	Readings   []*vitals.Snapshot `json:"readings"`
}

const (
	recordingKind, recordingVersion = "weir-snapshot", 1
	// RecordingStart is how every saved recording begins.
	RecordingStart = `{"kind":"` + recordingKind + `"`

	mostRecordingBytes = 64 << 20
	mostVertices       = 2000
)

// Measure reads the job by the clock, until the pilot has a whole window. It gives up with the reason after patience.
// hindered gets the first reason why a reading was of no use.
func (j *Job) Measure(ctx context.Context, p *steer.Pilot, clock steer.Clock, patience time.Duration, hindered func(error)) (*Recording, error) {
	r := &Recording{Kind: recordingKind, Version: recordingVersion, WindowSecs: p.Window().Seconds()}
	var began time.Time
	var hindrance error
	for {
		if _, err := clock(ctx); err != nil {
			return nil, err
		}
		s, err := j.Vitals(ctx)
		if err != nil {
			return nil, err
		}
		if began.IsZero() {
			began = s.At
		}
		if err = p.See(s); err != nil && !steer.Pending(err) {
			if hindrance == nil {
				hindered(err)
			}
			hindrance = err
		}
		switch {
		case err == nil:
			r.Readings = append(r.Readings, s)
			return r, nil
		case s.At.Sub(began) > patience:
			return nil, fmt.Errorf("job %q cannot be sized: %w", s.Name, cmp.Or(hindrance, err))
		case !steer.Pending(err):
			r.Readings = nil
		default:
			r.Readings = append(r.Readings, s)
		}
	}
}

// Window is that of the pilot that made it.
func (r *Recording) Window() time.Duration { return time.Duration(r.WindowSecs * float64(time.Second)) }

// Replay shows the readings to a pilot that has the recording's window, as [Job.Measure] did.
func (r *Recording) Replay(p *steer.Pilot) (err error) {
	for _, s := range r.Readings {
		err = p.See(s)
	}
	return err
}

// ReadRecording reads one that was saved as JSON.
func ReadRecording(path string) (*Recording, error) {
	whole, err := document.ReadText(path, "snapshot", mostRecordingBytes)
	if err != nil {
		return nil, err
	}
	at, text := diag.Pos{File: path}, []byte(whole)
	var r Recording
	err = json.Unmarshal(text, &r)
	if fault, ok := errors.AsType[*json.SyntaxError](err); ok && bytes.Contains(text, []byte(recordingKind)) {
		before := text[:min(int(fault.Offset), len(text))]
		at.Line, at.Column = 1+bytes.Count(before, []byte("\n")), len(before)-bytes.LastIndexByte(before, '\n')-1
		return nil, diag.Errorf(at, "the snapshot is damaged or cut short: %v", err)
	}
	switch {
	case r.Kind != recordingKind:
		return nil, diag.Errorf(at, "this is not a snapshot; save one with weir tune FLINK_URL --snapshot FILE")
	case r.Version > recordingVersion:
		return nil, diag.Errorf(at, "the snapshot has version %d, and this Weir reads version %d; upgrade Weir", r.Version, recordingVersion)
	case err != nil:
		return nil, diag.Errorf(at, "the snapshot is damaged: %v", err)
	case r.Version < 1:
		return nil, diag.Errorf(at, "the snapshot is damaged: it has no version")
	case !(r.WindowSecs > 0 && r.WindowSecs < 1e6):
		return nil, diag.Errorf(at, "the snapshot is damaged: its window_s is %v", r.WindowSecs)
	case len(r.Readings) < 2:
		return nil, diag.Errorf(at, "the snapshot has %s, and rates take two", unit.Plural(int64(len(r.Readings)), "reading"))
	}
	for i, s := range r.Readings {
		if err := check(s); err != nil {
			return nil, diag.Errorf(at, "reading %d: %v", i+1, err)
		} else if i > 0 && !s.At.After(r.Readings[i-1].At) {
			return nil, diag.Errorf(at, "reading %d is no later than the one before it", i+1)
		}
	}
	return &r, nil
}

// check refuses what no engine would report.
func check(s *vitals.Snapshot) error {
	if s == nil || len(s.Vertices) == 0 {
		return errors.New("it has no vertices")
	} else if len(s.Vertices) > mostVertices {
		return fmt.Errorf("it has more than the limit of %d vertices", mostVertices)
	}
	seen := map[string]bool{}
	for _, v := range s.Vertices {
		for _, in := range v.Inputs {
			if !seen[in.From] {
				return fmt.Errorf("vertex %q reads %q, which does not come before it", Brief(v.Name), in.From)
			}
		}
		switch {
		case seen[v.ID]:
			return fmt.Errorf("two vertices have the id %q", v.ID)
		case v.Parallelism < 1 || len(v.Tasks) != v.Parallelism:
			return fmt.Errorf("vertex %q has a parallelism of %d and %s", Brief(v.Name), v.Parallelism, unit.Plural(int64(len(v.Tasks)), "task"))
		case v.MaxParallelism < 0 || v.MaxParallelism > math.MaxInt32 || v.Partitions < 0 || v.Partitions > math.MaxInt32:
			return fmt.Errorf("vertex %q has an impossible number of key groups or partitions", Brief(v.Name))
		}
		seen[v.ID] = true
	}
	return nil
}
