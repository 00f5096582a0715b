// Package vitals is what an autopilot knows of a running job, whatever runs it: its graph, and counters for each task.
// A [Snapshot] is one reading, and [Between] turns two into rates.
package vitals

import (
	"encoding/json"
	"errors"
	"math"
	"strings"
	"time"
)

// ErrEnded means that a job has finished, been cancelled or failed, or that its cluster does not know it.
var ErrEnded = errors.New("the job has ended")

// A Snapshot is a job at one moment. It holds no address and no secret.
type Snapshot struct {
	// ID lasts as long as the job does, and Engine is as in "Flink 2.2.1".
	ID     string `json:"id"`
	Name   string `json:"name"`
	Engine string `json:"engine"`

	At time.Time `json:"at"`
	// Trouble says why the job is not running, as in "it is restarting". Its counters then mean nothing.
	Trouble string `json:"trouble,omitempty"`
	// Since is when its counters last began at zero, by its engine's clock. It changes with every restart.
	Since time.Time `json:"since"`
	// Downtime is what its last change took, if its engine can tell.
	Downtime time.Duration `json:"-"`

	Vertices []Vertex `json:"vertices"` // each after its inputs
	// FreeSlots is how many more the job could have now.
	FreeSlots  Figure     `json:"free_slots"`
	Checkpoint Checkpoint `json:"checkpoint"`
	// Obstacle is why the job cannot be rescaled in place, if so.
	Obstacle Obstacle `json:"obstacle,omitempty"`
	// Kubernetes names the job's FlinkDeployment, if it shows signs of having one.
	Kubernetes *Resource `json:"kubernetes,omitempty"`
}

// A Resource is an object in Kubernetes. What is not known of it is empty.
type Resource struct {
	Name      string `json:"name,omitempty"`
	Namespace string `json:"namespace,omitempty"`
}

// An Obstacle keeps a job from being rescaled in place.
type Obstacle string

// The obstacles.
const (
	NoAdaptiveScheduler Obstacle = "no-adaptive-scheduler"
	ReactiveMode        Obstacle = "reactive-mode"       // it takes every slot that there is
	OperatorAutoscaler  Obstacle = "operator-autoscaler" // which would undo any change
	BatchJob            Obstacle = "batch"
)

// Explain puts it in words.
func (o Obstacle) Explain() string {
	switch o {
	case NoAdaptiveScheduler:
		return "its cluster does not use the adaptive scheduler"
	case ReactiveMode:
		return "its cluster is in reactive mode"
	case OperatorAutoscaler:
		return "the Kubernetes operator's autoscaler is on"
	case BatchJob:
		return "it is a batch job"
	}
	return string(o)
}

// A Checkpoint tells how safe a job's state is.
type Checkpoint struct {
	// Own reports that a change saves the state itself, so that no earlier checkpoint is needed.
	Own bool `json:"own,omitempty"`
	// EverySecs is unknown if the job takes none by itself, and AgeSecs if it has none to restore.
	EverySecs Figure `json:"every_s"`
	AgeSecs   Figure `json:"age_s"`
	Bytes     int64  `json:"bytes"`
}

// A Vertex is a chain of operators.
type Vertex struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Operators names those in the chain, in order.
	Operators []string `json:"operators,omitempty"`
	Inputs    []Input  `json:"inputs,omitempty"`

	// Parallelism is how many tasks it has, and Wanted how many were last asked for, or 0 if that is unknown.
	Parallelism int `json:"parallelism"`
	Wanted      int `json:"wanted,omitempty"`
	// MaxParallelism bounds it, and is the number of its key groups.
	MaxParallelism int `json:"max_parallelism"`
	// Partitions is how many a source shares out among its tasks, or 0 if that is unknown.
	Partitions int `json:"partitions,omitempty"`
	// SlotGroup is equal for vertices whose tasks share slots.
	SlotGroup string `json:"slot_group,omitempty"`
	// Finished reports that its input has ended, so that it has no more work.
	Finished bool `json:"finished,omitempty"`
	// Shed counts the rows that a source has read and dropped.
	Shed float64 `json:"shed,omitempty"`

	// Tasks has one for each of Parallelism.
	Tasks []Task `json:"tasks"`
}

// An Input is an edge from another vertex.
type Input struct {
	From  string `json:"from"`
	Route Route  `json:"route"`
}

// A Route is how rows find their task.
type Route string

// The routes.
const (
	Dealt     Route = "dealt"     // any task may take any row
	Keyed     Route = "keyed"     // by key group, or by the job's own rule
	Forward   Route = "forward"   // to the task of the same number, so both vertices need the same parallelism
	Broadcast Route = "broadcast" // to all
	Global    Route = "global"    // to the first
)

// A Task has counters that run from [Snapshot.Since].
type Task struct {
	// Secs is how long they had run when they were read. An engine may serve old readings, which is how that shows.
	Secs Figure `json:"secs"`
	// RowsIn is, for a source, the rows that it has read.
	RowsIn  Figure `json:"rows_in"`
	RowsOut Figure `json:"rows_out"`
	// BusySecs is unknown for some sources. BlockedSecs is the time that it has waited for its readers.
	BusySecs    Figure `json:"busy_s"`
	BlockedSecs Figure `json:"blocked_s"`
	// Pending is no counter, but the rows that now wait outside the job for a source.
	Pending Figure `json:"pending"`
}

// A Figure is a number that may be unknown, which is not the same as zero. It is then NaN, and null in JSON.
type Figure float64

// Unknown returns the figure that is.
func Unknown() Figure { return Figure(math.NaN()) }

// UnknownTask returns a task of which nothing is known.
func UnknownTask() Task {
	u := Unknown()
	return Task{u, u, u, u, u, u}
}

// Known reports whether it is a number.
func (f Figure) Known() bool { return !math.IsNaN(float64(f)) && !math.IsInf(float64(f), 0) }

// Or returns the figure, or a stand-in if it is unknown.
func (f Figure) Or(otherwise float64) float64 {
	if f.Known() {
		return float64(f)
	}
	return otherwise
}

// MarshalJSON writes a number or null.
func (f Figure) MarshalJSON() ([]byte, error) {
	if !f.Known() {
		return []byte("null"), nil
	}
	return json.Marshal(float64(f))
}

// UnmarshalJSON reads a number or null.
func (f *Figure) UnmarshalJSON(text []byte) error {
	*f = Unknown()
	return json.Unmarshal(text, (*float64)(f))
}

// IsNamed reports whether a user's word means the job with this id and name: it is the name, the id, or four or more of the id's first characters.
func IsNamed(id, name, word string) bool {
	return word == name || word == id || len(word) >= 4 && strings.HasPrefix(id, strings.ToLower(word))
}
