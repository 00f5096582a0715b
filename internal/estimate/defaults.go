package estimate

import (
	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/workflow"
)

// These stand where nothing was sampled or declared. They are the embedded engine's, to within a small factor.
const (
	nanosecond = 1e-9

	// Passing a row from one task to another costs a copy, and a hash if it goes by key.
	exchangeSecsPerRow  = 3 * nanosecond
	exchangeSecsPerByte = 0.3 * nanosecond
	partitionSecsPerRow = 8 * nanosecond

	// Each task costs this once, and parallel tasks each slow the others by this share.
	taskSecs   = 200e-6
	contention = 0.02

	// handoffCoresPerMB is the cores that encoding or decoding one MB a second takes.
	handoffCoresPerMB = 0.001
)

// defaultSecsPerRow is the processor time for each input row.
func defaultSecsPerRow(n *workflow.Node, impl operator.Implementation) float64 {
	if impl.Idle {
		return 0
	}
	switch n.Type() {
	case "source":
		return float64(40+15*len(n.Main().Stream().Schema)) * nanosecond
	case "sink":
		return float64(50*len(n.Inputs[0].Stream().Schema)) * nanosecond
	case "union", "limit":
		return nanosecond
	case "filter", "map", "window":
		return 8 * nanosecond
	case "aggregate", "partial", "top-k", "dedupe":
		return 50 * nanosecond
	}
	return 150 * nanosecond
}

// defaultSelectivity is the rows out for each row in.
func defaultSelectivity(n *workflow.Node, impl operator.Implementation, output int) float64 {
	switch {
	case output != operator.Main:
		return 0
	case n.Step.Summarises || impl.Emits != operator.Rows || n.Type() == "top-k" || n.Type() == "limit":
		return 0.05
	case n.Type() == "filter" || n.Type() == "dedupe" || n.Type() == "join":
		return 0.5
	}
	return 1
}

// defaultRowBytes is a row's size on a link.
func defaultRowBytes(schema batch.Schema) (bytes float64) {
	for _, c := range schema {
		switch c.Type.Kind {
		case batch.Null, batch.Bool:
			bytes += 0.125
		case batch.Int, batch.Time, batch.Date, batch.Interval:
			bytes += 4
		case batch.Float, batch.Decimal:
			bytes += 8
		case batch.String, batch.Bytes:
			bytes += 16
		case batch.List:
			bytes += 4 * defaultRowBytes(batch.Schema{{Type: *c.Type.Elem}})
		case batch.Struct:
			bytes += defaultRowBytes(c.Type.Fields)
		}
	}
	return bytes
}
