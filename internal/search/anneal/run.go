package anneal

import (
	"math"
	"slices"

	"github.com/weir/weir/internal/search/model"
)

const (
	// movesEach is how many moves of each operator a sweep tries.
	movesEach = 2
	// The temperature starts at a share of a typical operator's cost, and falls to a share of that.
	heat, cooling = 0.3, 0.1
	// From this point in a run on, the temperature goes to 0 and no fine falls.
	lastStretch = 0.85
	// firstFine is in each fine's own unit.
	firstFine = 0.3
)

// The floor and the cap of a fine grow through a run from their first value to their second.
var leastFine, mostFine = [2]float64{0.1, 10}, [2]float64{10, 300}

// Hints tell a run where to start and what to aim for.
type Hints struct {
	// Plan is where to start. It may break limits and edges.
	Plan model.Plan
	// Targets lists, by operator, where it is likely to do well, the likeliest first.
	Targets [][]int32
	// Utilization and LatencyMs are about the least that a good plan reaches.
	Utilization, LatencyMs float64
	// PerCore and PerMB are, by target, what a core and a megabyte there are thought to be worth to others.
	PerCore, PerMB []float64
	// Cost is about what a good plan costs.
	Cost float64
	// Heat scales the temperature: 1 forgets most of the plan, and less keeps more of it.
	Heat float64
	// Sweeps is the run's length. A sweep tries a few moves of each operator.
	Sweeps int
	Seed   uint64
}

// A Run is one cooling, which can be carried on a little at a time. It belongs to one goroutine at a time.
type Run struct {
	mover
	hints     Hints
	evaluator *model.Evaluator
	plan      model.Plan
	all       []int32 // every operator
	sweep     int

	unit        float64   // the cost of a typical operator
	fineUnits   []float64 // by account: that, over a typical operator's share of the load
	perMsUnit   float64
	utilization float64 // its level
	// Where latency has a weight, paths within the share squeeze of the slowest pay the share urgency of that.
	squeeze, urgency float64

	// Best is the best feasible plan so far, or nil. It is replaced, never changed.
	Best model.Plan
	Cost float64
}

// Start prepares a run.
func (m *Menu) Start(h Hints) *Run {
	b := newBooks(m)
	r := &Run{
		mover: newMover(&b, h.Seed), hints: h, evaluator: model.NewEvaluator(m.Model), plan: slices.Clone(h.Plan),
		unit: h.Cost / float64(len(m.Operators)), Cost: math.Inf(1),
	}
	r.favorites, r.breakFine = h.Targets, r.unit
	// No one setting of these suits every problem, so runs differ.
	r.squeeze, r.urgency = 0.02*math.Pow(10, r.fraction()), 0.3+0.7*r.fraction()
	rentShare := 0.25 + 0.4*r.fraction()
	r.timed = m.Weights[model.Latency] > 0 || !math.IsInf(m.Limits[model.Latency], 1)
	for v := range int32(len(m.Operators)) {
		if option := h.Plan[v]; m.Options[option].Last == v {
			r.seat(new(m.newItem(option)))
		}
		r.timed, r.all = r.timed || !math.IsInf(m.Operators[v].DeadlineMs, 1), append(r.all, v)
	}
	for t := range h.PerCore {
		r.accounts[t].rent, r.accounts[int(r.memories)+t].rent = rentShare*h.PerCore[t], rentShare*h.PerMB[t]
	}
	r.setLevels(h.Utilization, h.LatencyMs)
	r.drawUp()
	r.setFirstFines()
	r.adjust(0)
	return r
}

// setLevels sets the levels of the weighted maxima. Any other is held to its limit.
func (r *Run) setLevels(utilization, latencyMs float64) {
	level := func(objective int, wanted float64) float64 {
		if r.Weights[objective] > 0 {
			return min(wanted, r.Limits[objective])
		}
		return r.Limits[objective]
	}
	r.utilization, r.level = level(model.Utilization, utilization), level(model.Latency, latencyMs)
	for a := range r.memories {
		r.accounts[a].limit = r.utilization * r.capacity(a)
	}
	r.retime(r.all)
}

func (r *Run) setFirstFines() {
	var mean item
	for _, it := range r.items {
		share := 1 / float64(len(r.items)*len(r.Covers[it.cover].Operators))
		mean.cpu, mean.memory = mean.cpu+share*it.cpu, mean.memory+share*it.memory
		mean.mbPerSec, mean.utilization = mean.mbPerSec+share*it.mbPerSec, mean.utilization+share*it.utilization
	}
	depth := math.Sqrt(float64(len(r.items))) // a guess at how many operators share a total or a path
	r.fineUnits = make([]float64, len(r.accounts))
	for a := range int32(len(r.accounts)) {
		typical := max(r.accounts[a].load, r.accounts[a].limit) / depth
		switch {
		case a < r.channels:
			typical = mean.cpu
		case a < r.utilizations:
			typical = mean.mbPerSec
		case a < r.memories:
			typical = mean.utilization
		case a < r.totals+model.CPU:
			typical = mean.memory
		}
		if !(typical > 0 && typical <= math.MaxFloat64) {
			typical = 1
		}
		r.fineUnits[a] = r.unit / typical
		r.accounts[a].fine = firstFine * r.fineUnits[a]
	}
	r.perMsUnit = r.unit * depth / max(slices.Max(r.finish), 1e-9)
	for v := range r.fines {
		r.fines[v] = firstFine * r.perMsUnit
		if r.level < r.Limits[model.Latency] {
			r.fines[v] = 0 // it starts at its share of the weight
		}
	}
}

// Done reports whether the run is over. One that has found no feasible plan goes into overtime, as its fines keep rising.
func (r *Run) Done() bool {
	return r.sweep >= r.hints.Sweeps && (r.Best != nil || r.sweep >= 2*r.hints.Sweeps)
}

// Last returns the plan that the run has come to, which may break limits and edges.
func (r *Run) Last() model.Plan { return slices.Clone(r.plan) }

// Sweep carries the run on, and returns how many moves it tried.
func (r *Run) Sweep() int {
	progress := float64(r.sweep) / float64(r.hints.Sweeps)
	temperature := heat * r.hints.Heat * r.unit * math.Pow(cooling, progress) * min(1, math.Abs(1-progress)/(1-lastStretch))
	for _, v := range r.all {
		for range movesEach {
			r.try(v, temperature)
		}
	}
	r.sweep++
	r.drawUp()
	r.adjust(progress)
	for v, it := range r.items {
		r.plan[v] = it.option
	}
	if cost := r.evaluator.Price(r.plan); cost < r.Cost {
		r.Best, r.Cost = r.Last(), cost
	}
	if len(r.evaluator.Breaks) > 0 {
		r.breakFine *= 1.2
	}
	return len(r.all) * movesEach
}

// adjust raises the fines of the limits that are broken, and lowers the others. The floor under
// them all keeps rising, or else a crowd would move on to each target whose fine is still low.
func (r *Run) adjust(progress float64) {
	pace := 1 / math.Sqrt(float64(r.hints.Sweeps))
	up, down := math.Exp(pace), math.Exp(-0.3*pace*max(0, 1-progress/lastStretch))
	least, most := between(leastFine, min(progress, 1)), between(mostFine, progress)
	if progress > 1 {
		up = max(up, 1.3)
	}
	next := func(fine, unit float64, broken bool) float64 {
		if broken {
			return max(least*unit, min(fine*up, most*unit))
		}
		return max(least*unit, fine*down)
	}
	perUtilization := 0.0
	for a := range int32(len(r.accounts)) {
		account := &r.accounts[a]
		broken := account.load > account.limit*(1+1e-9)
		if account.fine = next(account.fine, r.fineUnits[a], broken); broken && a < r.memories {
			perUtilization += account.fine * r.capacity(a)
		}
	}
	for v, due := range r.hardDues() {
		if missed := r.finish[v]*(1-1e-9) > due; r.level < r.Limits[model.Latency] && !missed {
			r.fines[v] = max(r.urgency*r.Weights[model.Latency], r.fines[v]*down*down)
		} else {
			r.fines[v] = next(r.fines[v], r.perMsUnit, missed)
		}
	}
	// Utilization rises once the fines for exceeding it add up to more than its weight. Latency is aimed just below where it is.
	if w := &r.Weights; w[model.Utilization] > 0 || w[model.Latency] > 0 {
		rise := 0.02 * pace * max(0, min(perUtilization/max(w[model.Utilization], math.SmallestNonzeroFloat64)-1, 2))
		r.setLevels(r.utilization*(1+rise), max(r.hints.LatencyMs, slices.Max(r.finish)*(1-r.squeeze*(1.1-progress))))
	}
}

func between(ends [2]float64, progress float64) float64 {
	return ends[0] * math.Pow(ends[1]/ends[0], progress)
}
