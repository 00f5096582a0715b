package plan

import (
	"time"

	"github.com/weir/weir/internal/workflow"
)

// An Observation is what a running plan has done so far.
type Observation struct {
	Elapsed   time.Duration
	Operators map[*workflow.Node]Measured
	// StreamBytes counts what each stream has carried.
	StreamBytes map[*Stream]int64
	// Progress is the share of the finite inputs that has been read, or 0 if that is unknown.
	Progress float64
	// Ending says why the run is over. It is Running until then.
	Ending   Ending
	Warnings []string
}

// Measured is what one operator has done, over all its tasks.
type Measured struct {
	RowsIn  int64
	RowsOut []int64 // by output
	// BytesOut is the main output's size in memory.
	BytesOut       int64
	Busy           time.Duration
	PeakStateBytes int64
}

// An Ending is the way that a run came to its end.
type Ending uint8

// The endings.
const (
	Running     Ending = iota
	Complete           // every output is whole
	ReaderLeft         // whoever read standard output closed it; any other output is whole
	Stopped            // asked to stop on an endless input; the results that were complete are written
	Interrupted        // asked to stop on finite inputs; no file was replaced
	Failed
)

// SourceRows counts the rows read so far, late and rejected ones included.
func (o Observation) SourceRows() (rows int64) {
	for n, m := range o.Operators {
		if len(n.Inputs) == 0 {
			for _, count := range m.RowsOut {
				rows += count
			}
		}
	}
	return rows
}
