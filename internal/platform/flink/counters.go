package flink

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/weir/weir/internal/vitals"
)

// A gauge is a number as Flink writes it: bare or quoted, and perhaps "NaN".
type gauge float64

func (g *gauge) UnmarshalJSON(text []byte) error {
	value, err := strconv.ParseFloat(strings.Trim(string(text), `"`), 64)
	if *g = gauge(value); err != nil || value < 0 {
		*g = gauge(math.NaN())
	}
	return nil
}

func (g *gauge) figure() vitals.Figure {
	if g == nil {
		return vitals.Unknown()
	}
	return vitals.Figure(*g)
}

// A subtask is what Flink says of one task.
type subtask struct {
	Index   int `json:"subtask"`
	Status  string
	Started int64 `json:"start-time"`
	Metrics struct {
		In          *gauge `json:"read-records"`
		InComplete  bool   `json:"read-records-complete"`
		Out         *gauge `json:"write-records"`
		OutComplete bool   `json:"write-records-complete"`
		Busy        *gauge `json:"accumulated-busy-time"`
		Idle        *gauge `json:"accumulated-idle-time"`
		Blocked     *gauge `json:"accumulated-backpressured-time"`
	}
}

// timed returns a task with these times, which are in milliseconds. Flink takes busy time to be
// what is left of a task's life, so the three add up to its age at the moment that they were read.
func timed(busy, idle, blocked *gauge) vitals.Task {
	t := vitals.UnknownTask()
	t.BusySecs, t.BlockedSecs = busy.figure()/1000, blocked.figure()/1000
	t.Secs = t.BusySecs + t.BlockedSecs + idle.figure()/1000
	return t
}

func (s subtask) task() vitals.Task {
	m := s.Metrics
	if !m.InComplete || !m.OutComplete { // the times have no such flag, and are then zero as well
		return vitals.UnknownTask()
	}
	t := timed(m.Busy, m.Idle, m.Blocked)
	t.RowsIn, t.RowsOut = m.In.figure(), m.Out.figure()
	return t
}

// readTasks reads a few vertices at a time.
func (j *Foreign) readTasks(ctx context.Context, s *vitals.Snapshot) error {
	const atOnce = 4
	var (
		group sync.WaitGroup
		turns = make(chan struct{}, atOnce)
		lives = make([]life, len(s.Vertices))
		errs  = make([]error, len(s.Vertices))
	)
	for i := range s.Vertices {
		turns <- struct{}{}
		group.Go(func() {
			defer func() { <-turns }()
			lives[i], errs[i] = j.readVertex(ctx, &s.Vertices[i])
		})
	}
	group.Wait()
	for _, l := range lives {
		// The default scheduler may restart some tasks and leave the job's own time as it was.
		if s.Trouble = cmp.Or(s.Trouble, l.trouble); l.started.After(s.Since) {
			s.Since = l.started
		}
	}
	if s.Obstacle == vitals.BatchJob {
		s.Trouble = "" // its vertices take turns
	}
	return cmp.Or(errs...)
}

// A life tells when the last of a vertex's tasks started, and why not all of them run.
type life struct {
	started time.Time
	trouble string
}

func (j *Foreign) readVertex(ctx context.Context, v *vitals.Vertex) (l life, err error) {
	var answer struct {
		Now      int64
		Subtasks []subtask
	}
	if err := j.get(ctx, "/vertices/"+url.PathEscape(v.ID), &answer); err != nil {
		return l, err
	}
	tasks := answer.Subtasks
	slices.SortFunc(tasks, func(a, b subtask) int { return a.Index - b.Index })
	if len(tasks) != v.Parallelism {
		return life{trouble: "it is being rescaled"}, nil
	}
	for i, t := range tasks {
		if started := timeOf(t.Started); started.After(l.started) {
			l.started = started
		}
		if v.Tasks[i] = t.task(); t.Status != "RUNNING" && t.Status != "FINISHED" {
			l.trouble = fmt.Sprintf("one of its tasks is %s", strings.ToLower(t.Status))
		}
	}
	if len(v.Inputs) == 0 && !v.Finished && l.trouble == "" {
		if err := j.readSource(ctx, v); err != nil {
			return l, err
		}
	}
	for i, t := range tasks {
		// The answer's time is a little earlier than a source's readings.
		const slack = 5
		switch age := secsOf(answer.Now - t.Started); {
		case t.Status == "FINISHED":
			v.Tasks[i] = finished(t, age, len(v.Inputs) == 0)
		case t.Status != "RUNNING" || v.Tasks[i].Secs == 0 || v.Tasks[i].Secs > age+slack: // left over from before a restart
			v.Tasks[i] = vitals.UnknownTask()
		}
	}
	return l, nil
}

// finished returns a task that is idle from now on. Flink keeps its last counts, but not those of its operators.
func finished(s subtask, age vitals.Figure, source bool) vitals.Task {
	t := s.task()
	if t.Secs = age; source {
		t.RowsIn, t.Pending = t.RowsOut, 0
	}
	return t
}
