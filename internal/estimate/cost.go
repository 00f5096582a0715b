package estimate

import (
	"slices"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/search"
	"github.com/weir/weir/internal/workflow"
)

// estimate returns what operator i of a chain takes, over all the chain's tasks.
func (s *Space) estimate(c *choice, i int) plan.Estimate {
	w, tasks := c.ways[i], float64(c.parallelism)
	e := plan.Estimate{In: w.in, Cores: w.in.RowsPerSec * w.secsPerRow, StateBytes: w.stateBytes, CostOrigin: w.origin}
	for input, from := range w.node.Inputs {
		flow, route, copies := s.flows.of[formed{from, w.impl.Accepts}], w.impl.Route(input), 1.0
		if route.Broadcast {
			copies = tasks
			e.Cores += flow.RowsPerSec * w.secsPerRow * (tasks - 1)
			e.StateBytes *= tasks
		}
		if i == 0 {
			secsPerRow := exchangeSecsPerRow + exchangeSecsPerByte*flow.BytesPerRow
			if len(route.Keys) > 0 && tasks > 1 {
				secsPerRow += partitionSecsPerRow
			}
			e.Cores += flow.RowsPerSec * secsPerRow * copies * c.platform.Slowdown
		}
	}
	e.Cores *= 1 + contention*(tasks-1)
	if w.in.RowsPerSec > 0 {
		e.BusySecs = e.Cores * w.in.Rows / w.in.RowsPerSec
	}
	for output := range w.node.Step.Outputs {
		e.Outputs = append(e.Outputs, s.flows.of[formed{workflow.Port{Node: w.node, Output: output}, w.impl.Emits}])
	}
	if w.groupRows > 0 && !w.keyed() && w.in.Rows > 0 {
		// Tasks that are dealt batches in turn each meet a group, if its rows span several batches.
		main := &e.Outputs[operator.Main]
		copies := min(tasks, 1+w.groupRows/batch.Size, max(1, w.in.Rows/max(main.Rows, 1)))
		main.Rows, main.RowsPerSec, e.StateBytes = main.Rows*copies, main.RowsPerSec*copies, e.StateBytes*copies
	}
	return e
}

// option says what a chain takes, on any target and at no price.
func (s *Space) option(c *choice) search.Option {
	head, last, tasks := c.ways[0], c.ways[len(c.ways)-1], float64(c.parallelism)
	o := search.Option{
		Parallelism: c.parallelism, Emits: string(last.impl.Emits),
		CPU: tasks * taskSecs / s.flows.runSecs, MemoryMB: tasks * float64(c.platform.Memory) / megabyte, LatencyMs: c.platform.Latency.Millis(),
	}
	serial, batchSecs := 0.0, 0.0
	for i, w := range c.ways {
		e := s.estimate(c, i)
		o.Covers = append(o.Covers, w.node.Name)
		o.CPU, o.MemoryMB, o.Error, o.LatencyMs = o.CPU+e.Cores, o.MemoryMB+e.StateBytes/megabyte, o.Error+w.error, o.LatencyMs+w.latencyMs
		// A row waits for the rest of its batch: those that arrive within about ten milliseconds.
		serial, batchSecs = serial+e.Cores*w.serialShare, batchSecs+w.secsPerRow*min(max(w.in.RowsPerSec/100, 1), batch.Size)
		if w == last && len(e.Outputs) > 0 {
			o.OutputMBPerSec = e.Outputs[operator.Main].BytesPerSec() / megabyte
		}
	}
	o.Utilization = max(o.CPU/tasks, serial)
	o.LatencyMs += 1000 * batchSecs / (1 - min(o.Utilization, 0.95)) // the busier a task, the longer its queue
	s.describeInputs(&o, head)
	return o
}

// describeInputs states the form that a chain accepts. An input that is not its producer's
// main output becomes a pull: a stream of its own, with its share of the main one's volume.
func (s *Space) describeInputs(o *search.Option, head *way) {
	for _, in := range head.node.Inputs {
		if head.impl.Accepts != operator.Rows {
			if o.Accepts == nil {
				o.Accepts = map[string]string{}
			}
			o.Accepts[in.Node.Name] = string(head.impl.Accepts)
		}
		if slices.Contains(head.node.Inputs, in.Node.Main()) {
			continue
		}
		if o.Pulls == nil {
			o.Pulls = map[string]float64{}
		}
		main := s.flows.of[formed{port: in.Node.Main()}].BytesPerSec()
		o.Pulls[in.Node.Name] = min(1, s.flows.of[formed{port: in}].BytesPerSec()/max(main, 1e-12))
	}
}
