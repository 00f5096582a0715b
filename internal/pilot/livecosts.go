package pilot

import (
	"context"
	"maps"
	"slices"

	"github.com/weir/weir/internal/estimate"
	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/optimizer"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/steer"
	"github.com/weir/weir/internal/vitals"
)

// costs hold what a job is measured to do against what the optimizer estimates, operator by operator, so
// that the measurements also speak for other chains, sites and rates.
type costs struct {
	model *steer.Model
	// calibrated is the snapshot that live is up to date with.
	calibrated *vitals.Snapshot
	live       map[string]estimate.Live
	restraints []string
}

// leastRows is how many an operator must have had for its selectivity to count.
const leastRows = 100

// telling returns an operator's counts since the last change of plan or upheaval.
func (j *ownJob) telling(name string) plan.Measured {
	return less(j.counts[name], j.discounted[name])
}

func (j *ownJob) allowed(c *plan.Chain) bool { return j.job.Refuses(c) == "" }

func (j *ownJob) Survey(ctx context.Context, m *steer.Model, rate float64) (*optimizer.Survey, error) {
	if j.model = m; j.calibrated != m.Snapshot {
		if err := j.calibrate(ctx); err != nil {
			return nil, err
		}
		j.calibrated = m.Snapshot
	}
	return j.surveyor(ctx, j.at(rate), j.allowed)
}

// at shares a rate out among the sources.
func (j *ownJob) at(rate float64) map[string]estimate.Live {
	live, total := maps.Clone(j.live), 0.0
	loads := map[string]float64{}
	for _, c := range j.job.Plan().Chains {
		if len(c.Head().Inputs) == 0 {
			loads[c.Head().Name] = max(j.model.Stage(vertexID(c)).Load, 1e-6)
			total += loads[c.Head().Name]
		}
	}
	for name, load := range loads {
		source := live[name]
		source.RowsPerSec = max(rate, 1e-3) * load / total
		live[name] = source
	}
	return live
}

// calibrate estimates the running plan at the rate that it reads, and notes how far each operator is from that.
func (j *ownJob) calibrate(ctx context.Context) error {
	running := j.job.Plan()
	if j.live == nil {
		j.live = map[string]estimate.Live{}
	}
	for _, op := range running.Operators() {
		live, m := j.live[op.Name], j.telling(op.Name)
		if len(op.Inputs) > 0 && m.RowsIn >= leastRows && len(m.RowsOut) > 0 && !m.Uncounted {
			live.Implementation, live.Selectivity = op.Implementation.Name, float64(m.RowsOut[operator.Main])/float64(m.RowsIn)
		}
		if op.Operator == op.Chain.Head() {
			live.HotShare = j.model.Stage(vertexID(op.Chain)).Hot
		}
		j.live[op.Name] = live
	}
	rate := j.model.Read()
	plain := j.at(rate)
	for name, live := range plain {
		live.Corrections, live.Untried = nil, estimate.Correction{}
		plain[name] = live
	}
	survey, err := j.surveyor(ctx, plain, j.allowed)
	if err != nil {
		return err
	}
	if estimated := survey.Plan(plan.Placements(running.Chains)); estimated != nil {
		for _, c := range estimated.Chains {
			j.compare(c, rate)
		}
		j.generalize(estimated)
	}
	return j.findRestraints(ctx)
}

// compare shares a chain's measured time out among its operators, by their own clocks where they have any.
func (j *ownJob) compare(c *plan.Chain, rate float64) {
	stage := j.model.Stage(vertexID(c))
	measured, estimated, clocked := stage.SecsPerRow()*stage.Load*rate, 0.0, 0.0
	own := func(op *plan.Operator) float64 { return op.Estimate.Cores - op.Estimate.ExchangeCores }
	for _, op := range c.Operators {
		estimated, clocked = estimated+own(op), clocked+j.telling(op.Name).Busy.Seconds()
	}
	for _, op := range c.Operators {
		if measured == 0 || own(op) <= 0 {
			continue
		}
		cores := measured * own(op) / estimated
		if clocked > 0 {
			cores = measured * j.telling(op.Name).Busy.Seconds() / clocked
		}
		live := j.live[op.Name]
		corrections := map[estimate.Way]estimate.Correction{}
		maps.Copy(corrections, live.Corrections) // earlier surveys still have the old ones
		corrections[estimate.Way{Platform: c.Target.Type, Implementation: op.Implementation.Name}] = estimate.Correction{
			Spared: min(max(0, 1-cores/own(op)), 0.99), ExtraSecs: max(0, cores-own(op)) / max(op.Estimate.In.RowsPerSec, 1e-9),
		}
		live.Corrections = corrections
		j.live[op.Name] = live
	}
}

// generalize takes an operator that is dearer than expected to be so in every way that it has not tried. The two
// halves of a split aggregate count as one, since the work may move from one to the other.
func (j *ownJob) generalize(p *plan.Plan) {
	extra := map[string]float64{}
	for _, op := range p.Operators() {
		extra[op.Name] = j.live[op.Name].Corrections[estimate.Way{Platform: op.Chain.Target.Type, Implementation: op.Implementation.Name}].ExtraSecs
		if len(op.Inputs) == 1 && op.Inputs[0].Node.Type() == "partial" {
			first := op.Inputs[0].Node.Name
			extra[first] = max(extra[first], extra[op.Name])
			extra[op.Name] = extra[first]
		}
	}
	for name, secs := range extra {
		live := j.live[name]
		live.Untried.ExtraSecs = secs
		j.live[name] = live
	}
}

// findRestraints asks what the job refuses of the plan that would be best if it refused nothing.
func (j *ownJob) findRestraints(ctx context.Context) error {
	free, err := j.surveyor(ctx, j.at(j.model.Arriving()), nil)
	if err != nil {
		return err
	}
	j.restraints = nil
	for _, c := range free.Plan(free.Best).Chains {
		if why := j.job.Refuses(c); why != "" && !slices.Contains(j.restraints, why) {
			j.restraints = append(j.restraints, why)
		}
	}
	return nil
}

func (j *ownJob) Restraints() []string { return j.restraints }
