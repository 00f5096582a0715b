package process

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/weir/weir/internal/diag"
)

// The keys of XES's standard attributes.
const (
	NameKey       = "concept:name"
	TimeKey       = "time:timestamp"
	TransitionKey = "lifecycle:transition"
)

// The most that a log may have. It is held in memory.
const (
	MaxCases      = 10_000_000
	MaxEvents     = 100_000_000
	MaxActivities = 100_000
)

// A Reading says how events become steps. Its keys are a request's, and commands have flags of the same names.
type Reading struct {
	Case      string `json:"case,omitempty" doc:"The column, or the attribute of a trace, that names the case. By default it is found by its name."`
	Activity  string `json:"activity,omitempty" doc:"The column or attribute that names the activity. By default it is found by its name."`
	Time      string `json:"time,omitempty" doc:"The column or attribute that has the time of an event. By default it is found by its name."`
	Lifecycle string `json:"lifecycle,omitempty" enum:"all,complete,distinct" doc:"Which events are steps: all, the default; only those that complete an activity; or all, with distinct names such as pay+start."`
	// Whole keeps every attribute, for a log that is to be written again.
	Whole bool `json:"-"`
}

// An Event is what a reader found. The builder copies its bytes, and keeps its attributes.
type Event struct {
	Activity []byte
	// Transition is its place in the activity's lifecycle. An event with none completes its activity.
	Transition []byte
	Time       int64
	Attributes []Attribute
}

// A Builder makes a log of events, whatever they were read from.
type Builder struct {
	Reading
	// Log has the cases so far, with their events in the order given.
	Log Log

	ids         map[string]Activity
	name        []byte
	events      int
	transitions map[string]bool // those other than complete
	doubts      []*doubt
}

// A doubt is one kind of warning, and where it first arose.
type doubt struct {
	message string
	first   diag.Pos
	count   int
}

// NewBuilder starts an empty log.
func NewBuilder(how Reading) *Builder {
	return &Builder{Reading: how, ids: map[string]Activity{}, transitions: map[string]bool{}}
}

// Doubt counts one more reason for a warning, whose message is a plural that a count can follow. It asks for the place only the first time.
func (b *Builder) Doubt(message string, where func() diag.Pos) {
	at := slices.IndexFunc(b.doubts, func(d *doubt) bool { return d.message == message })
	if at < 0 {
		at, b.doubts = len(b.doubts), append(b.doubts, &doubt{message: message, first: where()})
	}
	b.doubts[at].count++
}

// AddCase returns the position of a new case.
func (b *Builder) AddCase(id string) (int, error) {
	if len(b.Log.Cases) == MaxCases {
		return 0, tooMany(MaxCases, "cases", "split it")
	}
	b.Log.Cases = append(b.Log.Cases, Case{ID: id})
	return len(b.Log.Cases) - 1, nil
}

func tooMany(limit int, what, advice string) error {
	return diag.Errorf(diag.Pos{}, "the log has more than the limit of %d %s; %s", limit, what, advice)
}

// Add gives a case an event, unless the reading leaves it out.
func (b *Builder) Add(to int, e *Event) error {
	name := e.Activity
	switch completes := len(e.Transition) == 0 || strings.EqualFold(string(e.Transition), "complete"); {
	case b.Lifecycle == "complete" && !completes:
		return nil
	case b.Lifecycle == "distinct" && len(e.Transition) > 0:
		b.name = append(append(append(b.name[:0], name...), '+'), e.Transition...)
		name = b.name
	case b.Lifecycle == "" && !completes && len(b.transitions) < 5 && !b.transitions[string(e.Transition)]:
		b.transitions[string(e.Transition)] = true
	}
	step, known := b.ids[string(name)]
	if !known {
		if len(b.ids) == MaxActivities {
			return tooMany(MaxActivities, "activities", "check what names them")
		}
		step = Activity(len(b.ids))
		b.ids[string(name)] = step
	}
	if b.events++; b.events > MaxEvents {
		return tooMany(MaxEvents, "events", "split it")
	}
	c := &b.Log.Cases[to]
	if c.Steps, c.Times = append(c.Steps, step), append(c.Times, e.Time); b.Whole {
		c.Details = append(c.Details, e.Attributes)
	}
	return nil
}

// Finish puts each case in order of time. Events of one instant stay as they were given, and one with no time stays
// behind the event that was given before it.
func (b *Builder) Finish() *Log {
	l := &b.Log
	l.Activities = slices.Sorted(maps.Keys(b.ids))
	sorted := make([]Activity, len(b.ids))
	for i, name := range l.Activities {
		sorted[b.ids[name]] = Activity(i)
	}
	var due []int64
	var untimed, shuffled tally
	for i := range l.Cases {
		c := &l.Cases[i]
		due = due[:0]
		for j, t := range c.Times {
			if c.Steps[j] = sorted[c.Steps[j]]; t == NoTime {
				if untimed.add(c.ID); j > 0 {
					t = due[j-1]
				}
			}
			due = append(due, t)
		}
		if !slices.IsSorted(due) {
			shuffled.add(c.ID)
			c.sort(due)
		}
	}
	b.warn(untimed, shuffled)
	return l
}

// A tally counts something, and remembers the case that had the first.
type tally struct {
	count int
	first string
}

func (t *tally) add(id string) {
	if t.count++; t.count == 1 {
		t.first = id
	}
}

func (b *Builder) warn(untimed, shuffled tally) {
	warnf := func(format string, args ...any) {
		b.Log.Warnings = append(b.Log.Warnings, fmt.Sprintf(format, args...))
	}
	for _, d := range b.doubts {
		warnf("%v", diag.Errorf(d.first, "%s (%d in all)", d.message, d.count))
	}
	if untimed.count > 0 && untimed.count == b.events {
		warnf("no event has a time, so events are in the order given")
	} else if untimed.count > 0 {
		warnf("events with no time stay behind the event that was given before them (%d in all, the first in case %.60q)", untimed.count, untimed.first)
	}
	if shuffled.count > 0 {
		warnf("cases whose events were not in order of time have been sorted (%d in all, the first is %.60q)", shuffled.count, shuffled.first)
	}
	if len(b.transitions) > 0 && !b.Whole {
		warnf("events such as %.60q count as steps, like those that complete an activity; set lifecycle to complete or distinct to tell them apart, or to all",
			slices.Min(slices.Collect(maps.Keys(b.transitions))))
	}
}

func (c *Case) sort(due []int64) {
	order := make([]int, len(due))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(due[a], due[b]), a-b) })
	c.Steps, c.Times, c.Details = reorder(c.Steps, order), reorder(c.Times, order), reorder(c.Details, order)
}

func reorder[T any](items []T, order []int) []T {
	moved := slices.Clone(items)
	for i := range moved {
		moved[i] = items[order[i]]
	}
	return moved
}
