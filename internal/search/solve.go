package search

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/weir/weir/internal/search/model"
)

// DefaultMemoryBytes is the most that a search holds unless told otherwise.
const DefaultMemoryBytes = 512 << 20

// A Config says how to search. The zero value proves the optimum, however long that takes.
type Config struct {
	Algorithm string        // one of [Algorithms]; empty for "exact"
	TimeLimit time.Duration // 0 for none
	Workers   int           // the most goroutines to keep busy; 0 for GOMAXPROCS
	// MemoryBytes is the most that the search may hold besides the problem; 0 for [DefaultMemoryBytes].
	MemoryBytes int64
	// MostWork stops the default search after about so much work, and so always at the same point; 0 for no limit.
	MostWork int64
	// Start is a plan for the search to beat, as options. It is ignored unless it is feasible.
	Start []int
	// Hasty is for side questions. On a network of more than 128 targets, the default search then
	// settles for the best plan on the most promising ones, which is seldom proven but always the same.
	Hasty bool
	// Progress, if set, is told of each better plan or bound. The search waits for it to return.
	Progress func(Result)
	// Pause, if set, can hold the search still.
	Pause *Pause
}

// A Status says how much a search established.
type Status string

// The statuses, spelled as in a result's JSON.
const (
	Optimal    Status = "optimal"    // no plan is cheaper by more than a relative 1e-6
	Feasible   Status = "feasible"   // a plan, but no proof
	Infeasible Status = "infeasible" // proven to have no plan
	Unknown    Status = "unknown"    // neither a plan nor a proof
)

// A Result is the best plan found, and what is known about better ones.
type Result struct {
	Status   Status  `json:"status"`
	Options  []int   `json:"options"`  // ascending indices into [Problem.Options]; nil without a plan
	Cost     float64 `json:"cost"`     // 0 without a plan
	Bound    float64 `json:"bound"`    // no plan costs less; 0 if infeasible
	Examined int64   `json:"examined"` // search nodes for "exact"; whole or partial plans for the others
	// Algorithm names the fall-back that found the plan. It is empty if the one asked for did.
	Algorithm string `json:"algorithm,omitempty"`
}

// MarshalJSON leaves out the options and the cost when there is no plan.
func (r Result) MarshalJSON() ([]byte, error) {
	if r.Status == Optimal || r.Status == Feasible {
		type plain Result
		return json.Marshal(plain(r))
	}
	return json.Marshal(struct {
		Status   Status  `json:"status"`
		Bound    float64 `json:"bound"`
		Examined int64   `json:"examined"`
	}{r.Status, r.Bound, r.Examined})
}

// Solve finds the cheapest plan for p. When time runs out or ctx is cancelled, it
// returns the best plan and bound so far, and no error. A search that finishes
// gives the same result every time, for any number of workers.
//
// An invalid problem or an unknown algorithm is an [*InputError].
func Solve(ctx context.Context, p *Problem, config Config) (Result, error) {
	c, err := p.Compile()
	if err != nil {
		return Result{}, err
	}
	return c.Solve(ctx, config)
}

// Solve is the package's [Solve].
func (c *Compiled) Solve(ctx context.Context, config Config) (Result, error) {
	name := cmp.Or(config.Algorithm, algorithms[0].name)
	i := slices.IndexFunc(algorithms, func(a algorithm) bool { return a.name == name })
	if i < 0 {
		return Result{}, &InputError{Message: fmt.Sprintf("no algorithm %q; use one of %s", name, strings.Join(Algorithms(), ", "))}
	}
	control, release := c.control(ctx, config)
	defer release()
	found, err := algorithms[i].solve(c.model, control)
	if err != nil {
		return Result{}, &InputError{Message: err.Error()}
	}
	return newResult(found), nil
}

// control returns what steers one search. Call release when that is over.
func (c *Compiled) control(ctx context.Context, config Config) (_ model.Control, release func()) {
	control := model.Control{
		Report:      func(model.Outcome) {},
		Hasty:       config.Hasty,
		MostWork:    config.MostWork,
		Workers:     cmp.Or(config.Workers, runtime.GOMAXPROCS(0)),
		MemoryBytes: cmp.Or(config.MemoryBytes, DefaultMemoryBytes),
	}
	if config.Progress != nil {
		control.Report = func(found model.Outcome) { config.Progress(newResult(found)) }
	}
	if config.Start != nil {
		plan, err := c.problem.plan(c.model, config.Start)
		if err == nil && !slices.ContainsFunc(plan, func(i int32) bool { return !c.model.Allows(i) }) {
			control.Start = plan
		}
	}
	control.Stopped, release = config.stopper(ctx)
	return control, release
}

func newResult(found model.Outcome) Result {
	r := Result{Status: Unknown, Bound: found.Bound, Examined: found.Examined, Algorithm: found.Algorithm}
	if found.Plan == nil {
		if found.Finished {
			r.Status, r.Bound = Infeasible, 0
		}
		return r
	}
	r.Status, r.Cost, r.Bound = Feasible, found.Cost, min(found.Bound, found.Cost)
	if found.Finished {
		r.Status = Optimal
	}
	for _, option := range found.Plan {
		r.Options = append(r.Options, int(option))
	}
	slices.Sort(r.Options)
	r.Options = slices.Compact(r.Options)
	return r
}
