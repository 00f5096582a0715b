// Package checkpoint is the format in which a job saves itself, and the folder that it does so in. Any plan of
// the same operators can go on from one. Begin with [Open], or with [Seed] to move state between machines.
package checkpoint

import (
	"encoding/json"

	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/workflow"
)

// A Checkpoint is a job at a moment when no row was between its tasks.
type Checkpoint struct {
	// Name is what its destinations know the job by.
	Name  string `json:"name"`
	Exact bool   `json:"exact"`
	// Finished reports that every sink has had its end, so only deliveries are left.
	Finished  bool        `json:"finished"`
	Operators []*Operator `json:"operators"`
	// Rewrites made those operators of the ones that were written. A job that resumes makes no others.
	Rewrites workflow.Rewrites `json:"rewrites,omitzero"`
}

// An Operator is what one operator is, and how far it has come.
type Operator struct {
	plan.Placement
	Idle bool `json:"idle,omitempty"`
	// Definition is its type, inputs and settings, and Columns is those of its main output.
	Definition string `json:"definition"`
	Columns    string `json:"columns,omitempty"`

	RowsIn  int64   `json:"rows_in"`
	RowsOut []int64 `json:"rows_out,omitempty"`
	Tasks   []*Task `json:"tasks"`
	Source  *Source `json:"source,omitempty"`
	// Spooled counts the entries that a sink has put in its spool.
	Spooled int64 `json:"spooled,omitempty"`
}

// A Task is one task's share of an operator.
type Task struct {
	// Watermark is that of its input, and Held that of its output.
	Watermark int64 `json:"watermark"`
	Held      int64 `json:"held"`
	// Tables is its state. A task that is over has none, and only the first has the rows of a table that all share.
	Tables Tables `json:"tables"`
}

// Tables are only counted in JSON. Their rows and keys follow it.
type Tables []operator.Table

// MarshalJSON writes the count.
func (t Tables) MarshalJSON() ([]byte, error) { return json.Marshal(len(t)) }

// UnmarshalJSON makes room for the count.
func (t *Tables) UnmarshalJSON(text []byte) error {
	var count uint16
	err := json.Unmarshal(text, &count)
	*t = make(Tables, count)
	return err
}

// A Source is a place in an input.
type Source struct {
	// Mark is the reader's own, or nil if it cannot go on from one.
	Mark  json.RawMessage `json:"mark,omitempty"`
	Ended bool            `json:"ended,omitempty"`
	// Reached is the event time that its watermark follows, and Partitions the latest in each of its parts.
	Reached    int64         `json:"reached"`
	Partitions map[int]int64 `json:"partitions,omitempty"`
	// Shed counts the rows that it has dropped.
	Shed int64 `json:"shed,omitempty"`
}

// Operator returns the operator with a name, or nil. So does a nil checkpoint.
func (c *Checkpoint) Operator(name string) *Operator {
	if c == nil {
		return nil
	}
	for _, op := range c.Operators {
		if op.Name == name {
			return op
		}
	}
	return nil
}
