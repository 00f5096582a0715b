package engine

import (
	"sync/atomic"
	"time"

	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/workflow"
)

// A meter counts for one operator, over all its tasks and all the job's plans.
type meter struct {
	node     *workflow.Node
	rowsIn   atomic.Int64
	batches  atomic.Int64   // that those came in
	rowsOut  []atomic.Int64 // by output
	bytesOut atomic.Int64
	busy     atomic.Int64 // nanoseconds, without those spent downstream or waiting
	exchange atomic.Int64 // nanoseconds that other tasks spent on sending it rows
}

// meter returns an operator's meter, which it makes if need be.
func (j *Job) meter(n *workflow.Node) *meter {
	if j.meters[n.Name] == nil {
		j.meters[n.Name] = &meter{node: n, rowsOut: make([]atomic.Int64, len(n.Step.Outputs))}
	}
	return j.meters[n.Name]
}

// carrier returns the count of a stream's bytes, which it makes if need be.
func (j *Job) carrier(s *plan.Stream) *atomic.Int64 {
	key := [2]string{s.From.Name(), s.Receiver.Name()}
	if j.carriers[key] == nil {
		j.carriers[key] = new(atomic.Int64)
	}
	return j.carriers[key]
}

// Observe returns the counts so far. Any goroutine may call it, at any time.
func (j *Job) Observe() plan.Observation {
	j.mu.Lock()
	o := plan.Observation{Ending: j.ending, Elapsed: j.elapsed, Operators: map[*workflow.Node]plan.Measured{}, StreamBytes: map[*plan.Stream]int64{}}
	o.CPU, o.Whole = j.cpu, j.whole
	j.mu.Unlock()
	o.Handoff, o.Latency = time.Duration(j.handoff.Load()), j.delays.quantile(0.5)
	g := j.graph.Load()
	for _, c := range g.crews {
		o.Operators[c.Node] = c.read()
	}
	for _, s := range j.shipments {
		n := g.crews[s.node.Name].Node
		m, status := o.Operators[n], s.spool.Status()
		if m.SpooledBytes = status.WaitingBytes; status.Unreachable != nil {
			m.Unreachable = status.Unreachable.Error()
		}
		o.Operators[n] = m
	}
	for stream, bytes := range g.carried {
		o.StreamBytes[stream] = bytes.Load()
	}
	if k := j.keeper; k != nil {
		if o.Checkpoints, o.Resumed = k.taken.Load(), k.resumed; k.finished {
			o.Warnings = append(o.Warnings, "the job in "+j.config.Checkpoints+" had finished, so no row was read; give an empty checkpoint folder to run it again")
		}
	}
	if o.Ending != plan.Running {
		for _, s := range j.sinks {
			o.Warnings = append(o.Warnings, s.output.Warnings()...)
		}
		return o
	}
	o.Elapsed = time.Since(j.started)
	for _, s := range j.sources {
		o.Progress += s.reader.Progress() / float64(len(j.sources))
	}
	return o
}

func (c *crew) read() plan.Measured {
	m := c.meter
	measured := plan.Measured{
		RowsIn: m.rowsIn.Load(), Batches: m.batches.Load(), BytesOut: m.bytesOut.Load(),
		Busy: time.Duration(m.busy.Load()), Exchange: time.Duration(m.exchange.Load()),
	}
	for i := range m.rowsOut {
		measured.RowsOut = append(measured.RowsOut, m.rowsOut[i].Load())
	}
	if l, ok := c.learner(); ok {
		measured.Learning = new(l.Report())
	}
	if measured.StateBytes, measured.PeakStateBytes = c.account.read(); c != c.stage.crews[0] {
		return measured
	}
	for _, t := range c.stage.tasks {
		measured.TaskBusy = append(measured.TaskBusy, time.Duration(t.worked.Load()))
		measured.Blocked += time.Duration(t.blocked.Load() / int64(len(c.stage.tasks)))
	}
	if s := c.stage.source; s != nil {
		measured.Shed = s.shedder.dropped.Load()
		if reader, ok := s.reader.(connector.Backlogged); ok {
			measured.Pending = new(reader.Pending())
		}
	}
	return measured
}
