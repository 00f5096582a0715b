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

	"github.com/weir/weir/internal/search/exact"
	"github.com/weir/weir/internal/search/model"
)

const (
	algorithmExact      = "exact"
	algorithmExhaustive = "exhaustive"
)

// Algorithms lists the names that [Config] accepts, the default first.
func Algorithms() []string {
	return []string{algorithmExact, algorithmExhaustive}
}

// A Config says how to search. The zero value proves the optimum, however long that takes.
type Config struct {
	Algorithm string        // one of [Algorithms]; empty for "exact"
	TimeLimit time.Duration // 0 for none
	Workers   int           // the most goroutines to keep busy; 0 for GOMAXPROCS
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
	Examined int64   `json:"examined"` // search nodes, or plans for "exhaustive"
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
func Solve(ctx context.Context, p *Problem, c Config) (Result, error) {
	if c.TimeLimit != 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.TimeLimit)
		defer cancel()
	}
	m, err := p.model()
	if err != nil {
		return Result{}, err
	}
	switch c.Algorithm {
	case "", algorithmExact:
		found, err := exact.Solve(ctx, m, cmp.Or(c.Workers, runtime.GOMAXPROCS(0)))
		if err != nil {
			return Result{}, &InputError{Message: err.Error()}
		}
		return newResult(found), nil
	case algorithmExhaustive:
		return newResult(solveExhaustively(ctx, m)), nil
	}
	known := strings.Join(Algorithms(), ", ")
	return Result{}, &InputError{Message: fmt.Sprintf("no algorithm %q; use one of %s", c.Algorithm, known)}
}

func newResult(found model.Outcome) Result {
	r := Result{Status: Unknown, Bound: found.Bound, Examined: found.Examined}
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
