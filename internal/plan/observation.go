package plan

import (
	"time"

	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/workflow"
)

// An Observation is what a running plan has done so far.
type Observation struct {
	Elapsed time.Duration
	// CPU is the processor time of the whole run, garbage collection included. It is 0 until
	// the end, and where it cannot be told from that of another job.
	CPU time.Duration
	// Handoff is the time spent on encoding and decoding the streams between targets.
	Handoff time.Duration
	// Latency is the median time from a live input's arrival to the output that it led to.
	Latency   time.Duration
	Operators map[*workflow.Node]Measured
	// StreamBytes counts what each stream has carried.
	StreamBytes map[*Stream]int64
	// Progress is the share of the finite inputs that has been read, or 0 if that is unknown.
	Progress float64
	// Ending says why the run is over. It is Running until then.
	Ending Ending
	// Whole reports that every input was read to its end, which a complete run with a limit need not do.
	Whole    bool
	Warnings []string
	// Trouble says why some of the counts are old, as when a job is out of reach.
	Trouble string
	// Replanned is the plan that runs, if that is not the one that was started.
	Replanned *Plan
	// Rebalanced reports that a pilot saw the nodes of one of its tables change meanwhile.
	Rebalanced bool
	// Deployed reports that the nests with endpoints ran there, and not in this process.
	Deployed bool
	// Checkpoints counts those that this run has taken. Resumed reports that it went on
	// from one, so that its counts of rows include earlier runs and its times and bytes do not.
	Checkpoints int64
	Resumed     bool
}

// Measured is what one operator has done, over all its tasks.
type Measured struct {
	RowsIn int64 `json:"rows_in,omitempty"`
	// Batches counts those that its rows came in.
	Batches int64   `json:"batches,omitempty"`
	RowsOut []int64 `json:"rows_out,omitempty"` // by output
	// BytesOut is the main output's size in memory.
	BytesOut int64 `json:"bytes_out,omitempty"`
	// Busy is its own time, and Exchange the time that other tasks spent on sending it rows.
	Busy           time.Duration `json:"busy_ns,omitempty"`
	Exchange       time.Duration `json:"exchange_ns,omitempty"`
	PeakStateBytes int64         `json:"peak_state_bytes,omitempty"`
	// SpooledBytes is what waits in a sink's spool. Unreachable is the last error of its destination, while that is out of reach.
	SpooledBytes int64  `json:"spooled_bytes,omitempty"`
	Unreachable  string `json:"unreachable,omitempty"`
	// StateBytes is what it holds now.
	StateBytes int64 `json:"state_bytes,omitempty"`
	// TaskBusy is set for the head of a chain, if its platform can tell: the time that each of the chain's
	// tasks has been at work since the last change of plan, whether computing or waiting in an operator.
	TaskBusy []time.Duration `json:"task_busy_ns,omitempty"`
	// Blocked is set like TaskBusy: the time that its tasks have waited for their readers to take rows, on average.
	Blocked time.Duration `json:"blocked_ns,omitempty"`
	// Pending is set for the head of a chain, if its platform can tell: the rows that wait for it in a topic.
	Pending *int64 `json:"pending,omitempty"`
	// Shed counts the rows that a source has read and dropped to keep up. They are in no output.
	Shed int64 `json:"shed,omitempty"`
	// Learning is set for a learner.
	Learning *operator.Learning `json:"learning,omitempty"`
	// At is when its platform took these counts, if that was before they were asked for.
	At time.Time `json:"-"`
	// Uncounted reports that its platform cannot tell how many rows it yields.
	Uncounted bool `json:"-"`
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

// ShedRows counts the rows that sources have dropped to keep up.
func (o Observation) ShedRows() (rows int64) {
	for _, m := range o.Operators {
		rows += m.Shed
	}
	return rows
}

// SourceRows counts the rows read so far, late, rejected and dropped ones included.
func (o Observation) SourceRows() int64 {
	rows := o.ShedRows()
	for n, m := range o.Operators {
		if len(n.Inputs) == 0 {
			for _, count := range m.RowsOut {
				rows += count
			}
		}
	}
	return rows
}

// Working sums the time that tasks were at work, by the clock.
func (o Observation) Working() time.Duration {
	total := o.Handoff
	for _, m := range o.Operators {
		total += m.Busy + m.Exchange
	}
	return total
}

// Overhead is the processor time for each second of [Observation.Working], or 1 if that is unknown.
func (o Observation) Overhead() float64 {
	if o.CPU == 0 || o.Working() == 0 {
		return 1
	}
	return o.CPU.Seconds() / o.Working().Seconds()
}

// Utilization is the share of the run that the busiest task was at work.
func (o Observation) Utilization(p *Plan) (most float64) {
	for _, c := range p.Chains {
		var busy time.Duration
		for _, op := range c.Operators {
			busy += o.Operators[op.Node].Busy
		}
		most = max(most, busy.Seconds()/float64(c.Parallelism)/o.Elapsed.Seconds())
	}
	return most
}

// Finishing is [Finishing] for the processor times that were measured, in seconds.
func (o Observation) Finishing(p *Plan, cores float64) float64 {
	return o.Overhead() * Finishing(p.Chains, cores, func(op *Operator) (float64, float64) {
		return o.Operators[op.Node].Busy.Seconds(), o.Operators[op.Node].Exchange.Seconds()
	})
}

// StateBytes sums the most that each operator held.
func (o Observation) StateBytes() (bytes int64) {
	for _, m := range o.Operators {
		bytes += m.PeakStateBytes
	}
	return bytes
}
