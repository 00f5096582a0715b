package exact

import (
	"cmp"
	"slices"

	"github.com/weir/weir/internal/search/model"
)

const (
	// shortlistTargets is how many targets of a vast network are searched first, for about shortlistWork.
	shortlistTargets = 40
	shortlistWork    = 40_000_000
	// masterFrom is the length of round from which the prices are near enough for the master to finish them.
	masterFrom = 8
	// leastShrunk is the fewest targets for which it pays to cut a model down.
	leastShrunk = 32
)

// solvePart searches the part of a model that plans may use.
func solvePart(m *model.Model, control model.Control, mostWork int64) (model.Outcome, error) {
	part, report, evaluator := m.Shrink(), control.Report, model.NewEvaluator(m)
	toWhole := func(found model.Outcome) model.Outcome {
		if found.Plan = part.ToWhole(found.Plan); found.Plan != nil {
			evaluator.Measure(found.Plan) // the sums come in another order, and so round differently
			found.Cost = evaluator.Cost
		}
		return found
	}
	control.Start, control.Report = part.FromWhole(control.Start), func(found model.Outcome) { report(toWhole(found)) }
	found, err := solve(part.Model, control, mostWork)
	return toWhole(found), err
}

// A survey is the start of a search over a vast network, where a pass is dear and few targets matter. It finds a
// good plan on a shortlist of targets. With that to beat, a few passes rule out most of the others, and the search
// goes on in a smaller model.
type survey struct {
	*director
	solver *solver
	root   *node
}

// survey returns the search's outcome, or else false once it has left the root for the director.
func (d *director) survey(root *node) (model.Outcome, bool) {
	v := survey{director: d, solver: d.crew.own, root: root}
	v.solver.sweep.Workers = d.control.Workers // there is only one node to work on
	defer func() { v.solver.sweep.Workers = 0 }()
	first := 2
	if v.control.Hasty {
		first = 0 // one pass is enough for a shortlist
	}
	for steps := first; v.tighten(steps); steps = min(max(2*steps, 4), 16) {
		if steps == first && !v.control.Stopped() {
			v.tryShortlist()
		}
		if v.control.Hasty && v.best.plan != nil || v.control.Stopped() {
			return v.outcome(), true
		}
		if live := v.only(root.options); 2*live.TargetsInUse() <= len(d.Targets) {
			return v.finishIn(live), true
		}
		if d.stepsLeft -= steps; d.stepsLeft < rootSteps/2 {
			d.stepsLeft = max(d.stepsLeft, leastStageSteps)
			return model.Outcome{}, false
		}
	}
	found := d.outcome()
	found.Finished = !v.control.Stopped()
	return found, true
}

func (v *survey) outcome() model.Outcome {
	found := v.director.outcome()
	lower(&found.Bound, v.root.bound)
	return found
}

// tighten raises the bound for some steps, and reports whether the root may still hold a better plan.
// Once the search is stopped it does not narrow the root, which can take seconds.
func (v *survey) tighten(steps int) bool {
	s := v.solver
	ascend := s.climb.ascend
	if steps >= masterFrom && len(v.root.prices) < manyPrices {
		ascend = s.master.ascend
	}
	open := s.propagate(v.root) && ascend(steps) && (s.cancelled() || s.narrow())
	if v.consider(s.best); open {
		v.report(v.outcome())
	}
	return open
}

// only returns the model with the given options and those of the best plan.
func (v *survey) only(options []int32) *model.Model {
	m := *v.Model
	m.Barred = slices.Repeat([]bool{true}, len(m.Options))
	for _, i := range slices.Concat(options, v.best.plan) {
		m.Barred[i] = false
	}
	return &m
}

// within returns the control of a search that starts from the best plan.
func (v *survey) within(report func(model.Outcome)) model.Control {
	control := v.control
	control.Start, control.Report = v.best.plan, report
	return control
}

// tryShortlist searches the most promising targets. It follows an elimination.
func (v *survey) tryShortlist() {
	listed := v.shortlist()
	options := slices.DeleteFunc(slices.Clone(v.root.options), func(i int32) bool { return !listed[v.choices[i].target] })
	if found, err := solvePart(v.only(options), v.within(func(model.Outcome) {}), shortlistWork); err == nil && found.Plan != nil {
		v.solver.offer(found.Plan)
		v.consider(v.solver.best)
	}
}

// shortlist lets each operator in turn name its next best target. Among equals,
// it prefers those near the operators that have only one.
func (v *survey) shortlist() []bool {
	costs := v.solver.targetCosts(v.root)
	listed, remoteness, count := make([]bool, len(v.Targets)), make([]float64, len(v.Targets)), 0
	for _, least := range v.solver.needs.byOperator {
		if least.target != several && !listed[least.target] {
			listed[least.target] = true
			for t, route := range v.Fabric.From(least.target) {
				remoteness[t] += route.DelayMs
			}
		}
	}
	for round := 0; round < shortlistTargets && count < shortlistTargets; round++ {
		for own := range slices.Chunk(costs, len(v.Targets)) {
			best := none
			for t, cost := range own {
				if cost < infinity() && (best == none || cmp.Or(roughly(cost, own[best]), cmp.Compare(remoteness[t], remoteness[best])) < 0) {
					best = t
				}
			}
			if best == none {
				continue
			}
			if own[best] = infinity(); !listed[best] {
				listed[best], count = true, count+1
			}
		}
	}
	return listed
}

// roughly compares two costs, and ignores rounding.
func roughly(a, b float64) int {
	if max(a-b, b-a) <= 1e-9*max(a, b, -a, -b) {
		return 0
	}
	return cmp.Compare(a, b)
}

// finishIn carries on in the part of the model that can hold a better plan.
func (v *survey) finishIn(live *model.Model) model.Outcome {
	found, err := solvePart(live, v.within(v.report), v.mostWork)
	if err != nil {
		return v.outcome()
	}
	raise(&found.Bound, min(v.root.bound, found.Cost))
	return found
}
