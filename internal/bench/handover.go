package bench

import (
	"context"
	"slices"

	"github.com/weir/weir/internal/hardware"
	"github.com/weir/weir/internal/plan"
)

// handover measures what lies between tasks, as the difference between two jobs that are alike but for it.
func (r *rig) handover(ctx context.Context, repeats int) (h hardware.Handover, err error) {
	const passAll, count = `type: filter, where: count >= 0`, `type: aggregate, by: [key], select: ["count(*) AS n"]`
	measure := func(entry string, second second, apart bool, t Trial, batchRows int, figure func(Result) float64) float64 {
		t.subject, t.form = &Subject{apart: apart}, form{entry: entry, second: second, perKey: 100}
		t.Keys, t.RowBytes, t.Source, t.Sink = 256, fixedBytes, Sources[0], Sinks[0]
		figures := make([]float64, repeats)
		for i := 0; i < repeats && err == nil; i++ {
			var result Result
			if result, err = r.run(ctx, t, func(p *plan.Plan) { p.Pace.MostRows = batchRows }); err == nil {
				figures[i] = figure(result)
			}
		}
		return median(figures)
	}
	const small = 64
	perBatch := func(r Result) float64 { return r.SecsPerRow * small }
	sending := func(r Result) (secs float64) {
		for _, m := range r.observed.Operators {
			secs += m.Exchange.Seconds()
		}
		return secs / float64(r.observed.SourceRows())
	}
	one := Trial{Parallelism: 1}
	chained, queued := measure(passAll, none, false, one, small, perBatch), measure(passAll, none, true, one, small, perBatch)
	h.QueueSecs = max(queued-chained, 0)
	h.MergeSecs = max(measure(`type: union`, stream, true, one, small, perBatch)-queued, 0)
	h.PartitionSecs = max(measure(count, none, true, Trial{Parallelism: 2}, 0, sending)-measure(count, none, true, one, 0, sending), 0)
	h.WakeSecs = measure(passAll, none, true, Trial{Parallelism: 1, RowsPerSec: 100}, 0, func(r Result) float64 { return r.SecsPerRow / float64(len(r.plan.Chains)) })
	h.Efficiency = hardware.Typical().Efficiency
	return h, err
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// efficiency finds the share of the cores that trials with work for all of them kept busy.
func efficiency(results []Result, cores float64) float64 {
	const leastTrials = 5
	var shares []float64
	for _, r := range results {
		if r.Doubt != "" || r.RowsPerSec > 0 || float64(r.Parallelism) < cores {
			continue
		}
		if ideal := r.observed.Finishing(r.plan, cores); ideal < 1.1*r.observed.CPU.Seconds()/cores { // no one task held it up
			shares = append(shares, ideal/r.observed.Elapsed.Seconds())
		}
	}
	if cores <= 1 || len(shares) < leastTrials {
		return hardware.Typical().Efficiency
	}
	return min(max(median(shares), 0.1), 1)
}
