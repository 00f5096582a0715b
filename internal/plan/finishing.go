package plan

import "github.com/weir/weir/internal/workflow"

// Finishing returns how long chains take to work off finite inputs on so many cores, given each
// operator's own time and that of getting rows to it, over all tasks.
//
// An operator that holds its results until its input ends divides the run into phases, which
// follow one another. A phase lasts as long as its busiest task, or as all its work takes the cores.
func Finishing(chains []*Chain, cores float64, times func(*Operator) (own, exchange float64)) (total float64) {
	type phase struct{ work, longest float64 }
	var phases []phase
	operators := map[*workflow.Node]*Operator{}
	for _, c := range chains {
		for _, op := range c.Operators {
			operators[op.Node] = op
		}
	}
	starts := map[*workflow.Node]int{}
	var start func(*workflow.Node) int
	start = func(n *workflow.Node) int {
		if _, known := starts[n]; !known {
			starts[n] = 0
			for _, in := range n.Inputs {
				after := start(in.Node)
				if operators[in.Node].holdsAll() {
					after++
				}
				starts[n] = max(starts[n], after)
			}
		}
		return starts[n]
	}
	for _, c := range chains {
		perTask := map[int]float64{}
		for _, op := range c.Operators {
			own, exchange := times(op)
			i := start(op.Node)
			for len(phases) <= i {
				phases = append(phases, phase{})
			}
			perTask[i] += own / float64(c.Parallelism)
			phases[i] = phase{phases[i].work + own + exchange, max(phases[i].longest, perTask[i], own*op.Estimate.SerialShare)}
		}
	}
	for _, p := range phases {
		total += max(p.work/cores, p.longest)
	}
	return total
}

// holdsAll reports whether nothing leaves the operator before its input has ended. A join emits each pair as it finds it.
func (op *Operator) holdsAll() bool {
	return op.Estimate.StateBytes > 0 && len(op.Inputs) == 1 && !op.Main().Stream().Watermarked
}
