package conform

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

const (
	// allCases is the limit on states for a whole log, in multiples of that for one case.
	allCases = 200
	// waste is how many times the states of a search that stopped count towards it.
	waste = 10
	// firstRound is the part of a case's limit that it gets before harder cases get more.
	firstRound = 10
	// maxWorkers bounds memory, since each may hold a search at its limit.
	maxWorkers = 8
)

// alignEach aligns traces on all cores, each within a limit on states. It goes round twice, so that a few hard
// traces cannot spend the states of many easy ones.
func (m *model) alignEach(ctx context.Context, traces [][]label, strict bool, limit int) []alignment {
	alignments := make([]alignment, len(traces))
	budget := allCases * int64(limit)
	for _, limit := range []int{limit / firstRound, limit} {
		var waiting []int
		for i, a := range alignments {
			if a.ending == stopped {
				waiting = append(waiting, i)
			}
		}
		var next, spent atomic.Int64
		var workers sync.WaitGroup
		for range min(runtime.GOMAXPROCS(0), maxWorkers, len(waiting)) {
			workers.Go(func() {
				// spent is read before a trace is claimed, so it counts only earlier ones.
				for a := newAligner(m); spent.Load() < budget && ctx.Err() == nil; {
					n := int(next.Add(1)) - 1
					if n >= len(waiting) {
						return
					}
					alignments[waiting[n]] = a.align(ctx, traces[waiting[n]], strict, limit)
					spent.Add(alignments[waiting[n]].charge())
				}
			})
		}
		workers.Wait()
		for _, i := range waiting {
			if budget <= 0 { // one worker alone would not have got this far
				alignments[i] = alignment{ending: stopped}
			}
			budget -= alignments[i].charge()
		}
	}
	return alignments
}

func (a alignment) charge() int64 {
	if a.ending == stopped {
		return waste * int64(a.states)
	}
	return int64(a.states)
}
