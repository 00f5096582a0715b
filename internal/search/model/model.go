// Package model is a valid placement problem in the form that algorithms work on:
// names are indices and routes are tables. Its [Evaluator] is the one definition
// of what a plan costs. A Model never changes, so goroutines may share it.
package model

// Indices into [Model.Weights], [Model.Limits] and [Evaluator.Values].
// Those from CPU on are sums; the first two are maxima.
const (
	Utilization = iota
	Latency
	CPU
	Memory
	Network
	Money
	Error
	Objectives // how many there are
)

// Tolerance is the relative slack of every limit, and the widest gap that counts as optimal.
const Tolerance = 1e-6

// Allowance returns the largest value that meets a limit.
func Allowance(limit float64) float64 {
	return limit + Tolerance*max(1, limit)
}

// A Model is a placement problem. No number in it is negative, and an absent
// limit, deadline or capacity is +Inf.
type Model struct {
	Operators []Operator // each after its inputs
	Edges     []Edge
	Targets   []Target
	Covers    []Cover
	Options   []Option // in the problem's order
	Barred    []bool   // by option: no plan may use it; nil if none is
	Resources []Resource
	Weights   [Objectives]float64
	Limits    [Objectives]float64
	Fabric    *Fabric
}

// An Operator lists its edges, in the order of their readers.
type Operator struct {
	In, Out    []int32
	DeadlineMs float64
}

// An Edge says that one operator reads another. There is one for each such pair.
type Edge struct {
	Producer, Reader int32
	Count            int32 // how often the reader names the input; each mention pulls separately
}

// A Target is a place to run options.
type Target struct {
	Site                                 int32
	CPU, MemoryMB, HandoffMs, HandoffCPU float64
}

// A Cover is a set of operators that options run together. Every operator but
// Last has readers, all of them inside. So any partition of the operators into
// covers is legal, and all of a producer's edges leave its cover or none does.
type Cover struct {
	Operators []int32
	Last      int32
	Inputs    []int32 // the edges that enter from outside
}

// An Option runs a cover on a target.
type Option struct {
	Cover, Last, Target                   int32
	Emits                                 int32 // a form; 0 is plain rows
	Parallelism                           int
	Utilization, LatencyMs, CPU, MemoryMB float64
	Money, OutputMBPerSec, Error          float64
	Intakes                               []Intake // for each of the cover's Inputs
	Uses                                  []Use    // in the order of the resources, and none is zero
}

// An Intake is how an option takes one input.
type Intake struct {
	Form  int32
	Pull  bool
	Share float64 // of the producer's output; 1 unless pulled
}

// A Use is an amount of a resource.
type Use struct {
	Resource int32
	Amount   float64
}

// A Resource is anything besides a target that options use.
type Resource struct {
	Capacity, Money, Weight float64
	Shared                  bool
}

// A Plan gives, for each operator, the option that covers it.
type Plan []int32

// Choose makes option the owner of every operator that it covers.
func (m *Model) Choose(plan Plan, option int32) {
	for _, v := range m.Covers[m.Options[option].Cover].Operators {
		plan[v] = option
	}
}

// IsVast reports whether there are so many targets that a search should try to rule most of them out first.
func (m *Model) IsVast() bool { return len(m.Targets) > 128 }

// Allows reports whether a plan may use an option.
func (m *Model) Allows(option int32) bool { return m.Barred == nil || !m.Barred[option] }

// EndingAt lists, for each operator, the options whose last operator it is, without the barred ones.
func (m *Model) EndingAt() [][]int32 {
	counts := make([]int, len(m.Operators))
	for i := range m.Options {
		counts[m.Options[i].Last]++
	}
	lists, free := make([][]int32, len(counts)), make([]int32, len(m.Options))
	for v, n := range counts {
		lists[v], free = free[:0:n], free[n:]
	}
	for i := range m.Options {
		if last := m.Options[i].Last; m.Allows(int32(i)) {
			lists[last] = append(lists[last], int32(i))
		}
	}
	return lists
}

// An Outcome is what an algorithm found.
type Outcome struct {
	Plan     Plan    // the best one, or nil
	Cost     float64 // of Plan, or +Inf
	Bound    float64 // no plan costs less
	Finished bool    // Plan is optimal, or there is none
	Examined int64
	// Algorithm names the fall-back that found Plan. It is empty if the one asked for did.
	Algorithm string
}
