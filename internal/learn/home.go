package learn

import (
	"cmp"
	"errors"
	"time"

	"github.com/weir/weir/internal/cost"
	"github.com/weir/weir/internal/network"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/process/events"
	"github.com/weir/weir/internal/store"
)

// A Home is the store, as planning and running use it. They can do without, so
// its faults stop nothing: it is left alone from the first, which [Home.Fault] returns.
type Home struct {
	// Knowledge is what the store held when it was opened.
	Knowledge *cost.Knowledge

	dir   string
	store *store.Store
	fault error
}

// Open opens the store in dir, and creates nothing yet. With no dir, nothing is known or kept.
func Open(dir string) *Home {
	h := &Home{dir: dir}
	if dir != "" {
		h.store, h.fault = store.OpenExisting(dir)
	}
	h.Knowledge = cost.Open(h.store)
	return h
}

// Dir is the store's folder, or empty if there is to be none.
func (h *Home) Dir() string { return h.dir }

// Fault returns what is wrong with the store, if anything.
func (h *Home) Fault() error { return cmp.Or(h.fault, h.Knowledge.Err()) }

// Learn keeps a run and its lesson, and says what came of that. It returns "" if there is no store to speak of.
func (h *Home) Learn(p *plan.Plan, o plan.Observation) string {
	h.remember(p, o)
	if h.dir == "" || h.Fault() != nil || o.Resumed || o.Replanned != nil || o.SourceRows() < leastRows && !p.Endless() { // a sample knows all of so little
		return ""
	}
	if o.ShedRows() > 0 { // it saw a thinned stream, whose groups and joins are not the whole one's
		return ""
	}
	if o.Rebalanced { // its times have the pauses and the copying in them
		return ""
	}
	lesson := From(p, o, h.Knowledge.Here().Profile)
	timed := FromEngines(p, o, func(t network.Target) float64 {
		secs, _ := h.Knowledge.Engine(t.Platform).Handoff()
		return secs
	})
	if lesson.Examples = append(lesson.Examples, timed...); len(timed) > 0 {
		lesson.Doubt = ""
	} else if o.Deployed {
		lesson.Doubt = "only Flink's and Spark's count in a deployment, and only over many rows"
	}
	if len(lesson.Examples) == 0 {
		return ""
	}
	switch err := h.write(func() error { return cost.Keep(h.store, cost.Learned, time.Now(), lesson.Examples) }); {
	case h.fault != nil:
		return ""
	case err != nil: // such as a home that is read-only, which is no mistake
		return "Nothing was learned: " + err.Error() + "."
	case lesson.Doubt != "":
		return "The next plan will learn from this run's rows, but not from its times: " + lesson.Doubt + "."
	}
	return "The next plan will learn from this run."
}

// remember adds the run of a workflow file to the history, however little it teaches.
func (h *Home) remember(p *plan.Plan, o plan.Observation) {
	if h.dir == "" || h.Fault() != nil || len(p.Workflow.Outline) == 0 {
		return
	}
	ending := map[plan.Ending]string{plan.Complete: "complete", plan.ReaderLeft: "complete", plan.Stopped: "stopped", plan.Interrupted: "interrupted"}[o.Ending]
	run := events.Run{Workflow: p.Workflow.Name, Outline: p.Workflow.Outline, Started: time.Now().Add(-o.Elapsed), Elapsed: o.Elapsed, Ending: cmp.Or(ending, "failed")}
	_ = h.write(func() error { return h.store.Add(time.Now(), run.Record()) }) // a home that is read-only keeps no history
}

// write creates the store if need be, and notes a fault of the store's own.
func (h *Home) write(add func() error) (err error) {
	if h.store == nil {
		h.store, err = store.Open(h.dir)
	}
	if err == nil {
		err = add()
	}
	if errors.Is(err, store.ErrDamaged) || errors.Is(err, store.ErrLocked) || errors.Is(err, store.ErrNewer) {
		h.fault = err
	}
	return err
}

// Close closes the store. All that was learned is in it already.
func (h *Home) Close() {
	if h.store != nil {
		_ = h.store.Close()
	}
}
