package pilot

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/operator/endpoint"
	"github.com/weir/weir/internal/optimizer"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/platform"
	"github.com/weir/weir/internal/steer"
	"github.com/weir/weir/internal/table"
	"github.com/weir/weir/internal/vitals"
)

// An ownJob is a running plan as a pilot sees it: each chain is a vertex.
type ownJob struct {
	job      platform.Changer
	surveyor optimizer.Surveyor
	// since is when the plan last changed, and downtime what that took.
	since    time.Time
	downtime time.Duration
	// base has, by operator, the counts at that time, and counts those since.
	base, counts map[string]plan.Measured
	costs

	tables []*table.Watch
	// upset reports that the last reading fell in an upheaval. discounted is the part of counts from before the first that did not.
	upset      bool
	discounted map[string]plan.Measured
	// rebalanced is read by other goroutines.
	rebalanced atomic.Bool
}

func (j *ownJob) begin(ctx context.Context, job platform.Changer) {
	j.job = job
	j.rebase()
	_ = j.Shed(ctx, 0) // a deployment that was taken over may be shedding, and if it cannot be reached it is not steered either
}

func (j *ownJob) rebase() {
	j.since, j.base, j.discounted = time.Now(), map[string]plan.Measured{}, nil
	for n, m := range j.job.Observe().Operators {
		j.base[n.Name] = m
	}
}

// less takes an earlier reading from the counters.
func less(m, base plan.Measured) plan.Measured {
	m.RowsIn, m.Busy, m.Shed, m.RowsOut = m.RowsIn-base.RowsIn, m.Busy-base.Busy, m.Shed-base.Shed, slices.Clone(m.RowsOut)
	for i := range min(len(m.RowsOut), len(base.RowsOut)) {
		m.RowsOut[i] -= base.RowsOut[i]
	}
	m.TaskBusy = since(base.TaskBusy, m.TaskBusy)
	return m
}

func rowsOut(m plan.Measured) (rows int64) {
	for _, count := range m.RowsOut {
		rows += count
	}
	return rows
}

func names(c *plan.Chain) (all []string) {
	for _, op := range c.Operators {
		all = append(all, op.Name)
	}
	return all
}

// vertexID differs between any two chains whose time for a row may.
func vertexID(c *plan.Chain) string {
	id := c.Target.Name()
	for _, op := range c.Operators {
		id += "\n" + op.Name + "\t" + op.Implementation.Name
	}
	return id
}

func (j *ownJob) Vitals(context.Context) (*vitals.Snapshot, error) {
	p, o := j.job.Plan(), j.job.Observe()
	if o.Ending != plan.Running {
		return nil, vitals.ErrEnded
	}
	s := &vitals.Snapshot{
		Name: p.Workflow.Name, Engine: "Weir", At: time.Now(), Since: j.since, Downtime: j.downtime, Trouble: o.Trouble,
		FreeSlots: vitals.Unknown(), Checkpoint: vitals.Checkpoint{Own: true},
	}
	j.counts = map[string]plan.Measured{}
	for n, m := range o.Operators {
		j.counts[n.Name], s.Checkpoint.Bytes = less(m, j.base[n.Name]), s.Checkpoint.Bytes+m.StateBytes
	}
	owners := p.Owners()
	for _, c := range p.Chains {
		v := j.vertex(c, s.At)
		for i, in := range c.Head().Inputs {
			input := vitals.Input{From: vertexID(owners[in.Node].Chain), Route: vitals.Dealt}
			if route := c.Head().Implementation.Route(i); route.Broadcast {
				input.Route = vitals.Broadcast
			} else if len(route.Keys) > 0 {
				input.Route = vitals.Keyed
			}
			v.Inputs = append(v.Inputs, input)
		}
		s.Vertices = append(s.Vertices, v)
	}
	return s, nil
}

// vertex shares a chain's rows out evenly, since only its time is counted by task.
func (j *ownJob) vertex(c *plan.Chain, now time.Time) vitals.Vertex {
	head, tasks := j.counts[c.Head().Name], vitals.Figure(c.Parallelism)
	v := vitals.Vertex{
		ID: vertexID(c), Name: strings.Join(names(c), " → "), Operators: names(c),
		Parallelism: c.Parallelism, MaxParallelism: batch.KeyGroups, Shed: float64(head.Shed),
	}
	task := vitals.UnknownTask()
	secs := cmp.Or(head.At, now).Sub(j.since).Seconds()
	task.Secs, task.RowsIn, task.BusySecs = vitals.Figure(max(0, secs)), vitals.Figure(head.RowsIn)/tasks, 0
	if task.RowsOut = vitals.Figure(rowsOut(j.counts[c.Operators[len(c.Operators)-1].Name])) / tasks; len(c.Head().Inputs) == 0 {
		task.RowsIn = vitals.Figure(rowsOut(head)+head.Shed) / tasks
	}
	if head.Pending != nil {
		task.Pending = vitals.Figure(*head.Pending) / tasks
	}
	for _, op := range c.Operators {
		task.BusySecs += vitals.Figure(j.counts[op.Name].Busy.Seconds()) / tasks
	}
	for i := range c.Parallelism {
		if len(head.TaskBusy) == c.Parallelism {
			task.BusySecs = vitals.Figure(head.TaskBusy[i].Seconds())
		}
		v.Tasks = append(v.Tasks, task)
	}
	return v
}

func (j *ownJob) Placements(*vitals.Snapshot) (running, wanted []plan.Placement) {
	running = plan.Placements(j.job.Plan().Chains)
	return running, running
}

// Slots counts the tasks.
func (*ownJob) Slots(placements []plan.Placement) (tasks float64) {
	for i, p := range placements {
		if i == 0 || placements[i-1].Chain != p.Chain {
			tasks += float64(p.Parallelism)
		}
	}
	return tasks
}

// Change returns once the plan runs.
func (j *ownJob) Change(ctx context.Context, to []plan.Placement) error {
	survey, err := j.Survey(ctx, j.model, j.model.Arriving())
	if err != nil {
		return err
	}
	next := survey.Plan(to)
	if next == nil {
		return errors.New("that plan can no longer be had")
	}
	changed, err := j.job.Change(ctx, next)
	j.downtime = changed.Downtime
	j.rebase() // even a change that was undone may have restarted the tasks
	return err
}

// allowances has, by source, the share of its rows that it may drop, and the share of all rows that that comes to.
func (j *ownJob) allowances() (each map[string]float64, total float64) {
	each = map[string]float64{}
	for _, c := range j.job.Plan().Chains {
		if source, ok := c.Head().Spec.(*endpoint.Source); ok && source.Shed > 0 {
			if each[c.Head().Name] = source.Shed; j.model != nil {
				total += source.Shed * j.model.Stage(vertexID(c)).Load
			}
		}
	}
	return each, total
}

func (j *ownJob) MostShed() float64 {
	_, total := j.allowances()
	return total
}

// Shed has every source use the same part of its allowance.
func (j *ownJob) Shed(ctx context.Context, share float64) (err error) {
	each, total := j.allowances()
	for source, most := range each {
		err = errors.Join(err, j.job.Shed(ctx, source, most*min(1, share/max(total, 1e-9))))
	}
	return err
}

var _ interface {
	steer.Shedder
	steer.Restrained
	steer.Dependent
} = (*ownJob)(nil)
