package sample

import (
	"math"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/cost"
	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/workflow"
)

// extrapolate tries an implementation, and scales what it did to the whole input. It returns nil if it failed.
func extrapolate(n *workflow.Node, impl operator.Implementation, inputs []*stream) (*Run, *stream) {
	t := try(impl, inputs, 1)
	in, growth := combine(inputs), n.Step.Growth
	if t == nil || growth.Whole && t.rowsOut == 0 && in.share()*t.done < 1 {
		return nil, nil
	}
	if impl.Idle {
		growth = operator.Growth{}
	} else if in.share() < 1 {
		t.retime(impl, inputs)
	}
	run := &Run{SecsPerRow: t.secsPerRow, BytesPerRow: []float64{bytesPerRow(t.Batches)}, GroupRows: in.total}
	run.Timed = cost.Load{Rows: t.rowsIn, Selectivity: t.rowsOut / max(t.rowsIn, 1), StateBytes: t.stateBytes}
	run.RowsSpread, run.StateSpread = spreads(t, growth, in.share()*t.done)
	run.Exact = in.share()*t.done == 1
	spanSecs := float64(growth.Span) / float64(batch.Second)
	if growth.Span > 0 && in.secs > 0 {
		run.GroupRows = min(in.total, in.rows*spanSecs/in.secs)
	}
	// Output and state grow by these factors from the sample to the whole.
	outputs, states := 1/in.share(), 1/in.share()
	switch {
	case growth.Paired:
		outputs, states = pairGrowth(t, impl, inputs), 1/inputs[1].share()
	case growth.Grouped && in.share() < 1:
		if half := try(impl, inputs, 0.5); half != nil && half.rowsOut > 0 {
			span := max(1, run.GroupRows/in.rows) // in samples
			for impl.FlushBytes > 0 && span > 1 && t.stateBytes*distinctGrowth(t.rowsOut/half.rowsOut, span) > float64(impl.FlushBytes) {
				span, run.GroupRows = max(1, span/1.1), 0 // a group ends with the state, and so lies within one task
			}
			outputs = distinctGrowth(t.rowsOut/half.rowsOut, span) / span / in.share()
			// State that grows faster than the groups do is the rows themselves, as for a median.
			if states = outputs; t.stateBytes/t.rowsOut > 1.4*half.stateBytes/half.rowsOut && t.rowsOut < 1.2*half.rowsOut {
				states = max(states, 2*(1-half.stateBytes/t.stateBytes)/in.share())
				if impl.GroupBytes > 0 {
					states = min(states, outputs*max(1, t.rowsOut*impl.GroupBytes/t.stateBytes))
				}
				if impl.Emits != operator.Rows { // which is the state
					run.BytesPerRow[0] *= states / outputs
				}
			}
		}
	case growth.Whole && in.share() < 1:
		outputs *= in.secs / max(in.secs-float64(growth.Lead)/float64(batch.Second), float64(growth.Span-growth.Lead)/float64(batch.Second))
	case growth.Steady || impl.GroupBytes > 0 && impl.Serial:
		states = 1
	case growth.Span > 0 && len(inputs) > 1 && !growth.Alike:
		outputs = 1 / min(inputs[0].share(), inputs[1].share()) // only where the samples overlap in time do rows meet
	}
	if growth.Span > 0 && in.secs > 0 && n.Main().Stream().Watermarked {
		// Under a watermark, state covers the span and the lateness, and whatever one batch adds.
		states *= min(1, (2*spanSecs+in.lagSecs)/in.secs*in.share()+batch.Size/max(in.total, 1))
	}
	if impl.FlushBytes > 0 && t.stateBytes > 0 {
		states = min(states, max(1, float64(impl.FlushBytes)/t.stateBytes))
	}
	out := &stream{batches: t.Batches, rows: countRows(t.Batches), total: t.rowsOut / t.done * outputs, secs: in.secs, lagSecs: in.lagSecs}
	out.secs *= t.done * out.rows / max(t.rowsOut, 1)
	run.Selectivity, run.StateBytes = []float64{out.total / max(in.total, 1)}, t.stateBytes*states
	if growth.Grouped && in.total == 0 {
		run.Selectivity[0] = 1
	}
	if !growth.Grouped {
		run.GroupRows = 0
	}
	if follows := n.Step.Follows; follows != nil {
		out.total, run.RowsSpread = inputs[follows[operator.Main]].total, 0
		run.Selectivity[operator.Main] = out.total / max(in.total, 1)
	}
	for output := 1; output < len(n.Step.Outputs); output++ {
		aside := t.aside(output)
		if aside.total = aside.rows / t.done / in.share(); n.Step.Follows != nil {
			aside.total = inputs[n.Step.Follows[output]].total
		}
		out.asides = append(out.asides, aside)
		run.Selectivity, run.BytesPerRow = append(run.Selectivity, aside.total/max(in.total, 1)), append(run.BytesPerRow, bytesPerRow(aside.batches))
	}
	return run, out
}

// spreads says how far the whole input may differ from a share of it: by chance, since
// the start of a file is not like the rest, and most where keys or pairs had to be extrapolated.
func spreads(t *trial, growth operator.Growth, share float64) (rows, state float64) {
	const drift, extrapolation, allocation = 0.1, 0.45, 0.3
	if growth.Steady = false; growth == (operator.Growth{}) && t.rowsOut == t.rowsIn {
		return 0, allocation
	}
	variance := 1/(1+t.rowsOut) + drift*drift
	if growth.Grouped || growth.Paired {
		variance += extrapolation * extrapolation
	}
	rows = math.Sqrt(variance * (1 - share))
	return rows, math.Hypot(rows, allocation)
}

// pairGrowth returns how many times more pairs the whole inputs of a join hold than their samples.
// If rows meet their matches anywhere, half of each sample holds a quarter of the pairs. If the
// inputs run in step, as two views of one file do, it holds half, and the pairs grow only as the rows do.
func pairGrowth(whole *trial, impl operator.Implementation, inputs []*stream) float64 {
	const leastPairs = 200 // fewer cannot tell the two apart
	less, more := min(inputs[0].share(), inputs[1].share()), max(inputs[0].share(), inputs[1].share())
	if more < 1 && whole.done == 1 && whole.rowsOut >= leastPairs {
		if half := try(impl, inputs, 0.5); half != nil && half.done == 1 && whole.rowsOut < 2.5*half.rowsOut {
			return 1 / less
		}
	}
	return 1 / (less * more)
}

// combine describes several inputs as one, without their batches.
func combine(inputs []*stream) *stream {
	all := &stream{}
	for _, in := range inputs {
		all.rows, all.total, all.lagSecs = all.rows+in.rows, all.total+in.total, max(all.lagSecs, in.lagSecs)
	}
	for _, in := range inputs {
		all.secs += in.secs * in.rows / max(all.rows, 1)
	}
	return all
}

// distinctGrowth returns how many times more distinct keys there are in so many samples'
// worth of rows than in one. doubling is that factor from half a sample to a whole one.
//
// It takes rows to be draws from a fixed set of keys. If half a sample misses a share q
// of the set, then m halves miss q^m, and doubling is 1+q.
func distinctGrowth(doubling, samples float64) float64 {
	q := min(max(doubling-1, 0), 1)
	if q > 0.999 {
		return samples
	}
	return (1 - math.Pow(q, 2*samples)) / (1 - q*q)
}
