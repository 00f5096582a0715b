package optimizer

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/weir/weir/internal/estimate"
	"github.com/weir/weir/internal/operator/endpoint"
	"github.com/weir/weir/internal/sample"
	"github.com/weir/weir/internal/search"
	"github.com/weir/weir/internal/workflow"
)

// errNoPlan is a search's proof that there is none, before anyone has asked why.
var errNoPlan = errors.New("no plan fits")

// waits lists how long rows might wait for their batch, best first. Waiting saves
// processor time, and beyond the longest of these there is little left to save.
func waits(w *workflow.Workflow, members []workflow.Member) []time.Duration {
	const long, short = 10 * time.Millisecond, time.Millisecond
	weighted := shares(w.Goal)
	switch {
	case w.Priced() || w.Goal == nil && !slices.ContainsFunc(w.Nodes(), isEndless):
		return []time.Duration{0}
	case weighted[search.Latency] > 0 && len(weighted) == 1:
		return []time.Duration{0, short, long}
	case weighted[search.Latency] > 0:
		return []time.Duration{short, 0, long}
	case w.Goal.MindsLatency() || slices.ContainsFunc(members, func(m workflow.Member) bool { return m.Goal.MindsLatency() }):
		return []time.Duration{long, short, 0}
	}
	return []time.Duration{long}
}

func isEndless(n *workflow.Node) bool {
	source, ok := n.Spec.(*endpoint.Source)
	return ok && source.Input.Endless
}

// searchPaces searches with each wait in turn, until a plan fits.
func searchPaces(ctx context.Context, w *workflow.Workflow, statistics sample.Statistics, config Config) (*optimizer, search.Result, error) {
	patient := config.TimeLimit > DefaultTimeLimit
	config.Algorithm, config.TimeLimit = cmp.Or(config.Algorithm, w.Algorithm), cmp.Or(config.TimeLimit, w.TimeLimit, DefaultTimeLimit)
	var first, quickest *optimizer
	for _, wait := range waits(w, config.Members) {
		space, err := estimate.Options(w, statistics, estimate.Config{Knowledge: config.Knowledge, Wait: wait})
		if errors.As(err, new(estimate.Nowhere)) {
			err = &Infeasible{Reasons: []string{err.Error()}}
		}
		if err != nil {
			return nil, search.Result{}, err
		}
		o := &optimizer{ctx: ctx, workflow: w, space: space, config: config, spare: config.TimeLimit, patient: patient}
		if err := o.compile(); err != nil {
			return nil, search.Result{}, err
		}
		if best, err := o.search(); !errors.Is(err, errNoPlan) {
			return o, best, err
		}
		if first = cmp.Or(first, o); wait == 0 {
			quickest = o
		}
	}
	// Latency is least where nothing waits, so that is where to look for the least limit on it.
	why := first.diagnose()
	if quickest != nil && quickest != first && first.blamesLatency(why) {
		if other := quickest.diagnose(); quickest.blamesLatency(other) {
			why = other
		}
	}
	return nil, search.Result{}, cmp.Or(ctx.Err(), error(why))
}

// blamesLatency reports whether nothing but latency rules every plan out.
func (o *optimizer) blamesLatency(why *Infeasible) bool {
	return len(why.Diagnosis.Conflicts) > 0 && !slices.ContainsFunc(why.Diagnosis.Conflicts, func(c search.Conflict) bool {
		_, objective := o.limited(c.Limits[0].Limit)
		return len(c.Limits) > 1 || objective != search.Latency
	})
}
