package cost

import (
	"cmp"
	"math"
	"strings"

	"github.com/weir/weir/internal/hardware"
)

// A recipe is what the embedded engine does for each input row of one kind of operator.
type recipe struct {
	// These are cycles: for the row, for each column and byte, and for each row that comes out.
	row, column, byte, output float64
	// reads counts those at random places in the state, and fetches those that each row which comes out takes besides.
	reads, fetches float64
	// wakes is the share of a task's waking that falls to it. Any operator then finds its caches cold.
	wakes float64
	// growth is the cycles for each byte that the state grows by: fresh pages, copying as tables double, and collecting.
	growth float64
	// doubt is the part of a sample's surprise that is not believed. The time to fill a small state is mostly that of fresh memory, which varies severalfold.
	doubt float64
}

const (
	// overlap is how many reads are under way at once, since operators probe for a whole batch together.
	overlap    = 3
	coldCaches = 0.15
)

func recipeOf(kind string) (r recipe) {
	family, variant, _ := strings.Cut(kind, "/")
	format, wrapping, _ := strings.Cut(variant, ".") // a compression, or a broker's protocol
	switch family {
	case "source":
		r = map[string]recipe{"jsonl": {row: 400, column: 110, byte: 2}, "avro": {row: 200, column: 250, byte: 2}, "parquet": {row: 10, column: 25, byte: 2}, "generated": {row: 10, column: 5}}[format]
		if r == (recipe{}) {
			r = recipe{row: 100, column: 35, byte: 1}
		}
		r.wakes = 1
	case "sink":
		r = map[string]recipe{"none": {row: 0.1}, "jsonl": {row: 50, column: 170, byte: 2}, "avro": {row: 200, column: 350, byte: 2}, "parquet": {row: 50, column: 200, byte: 4}}[format]
		if r == (recipe{}) {
			r = recipe{row: 30, column: 150, byte: 2}
		}
	case "union", "limit":
		r = recipe{row: 0.3}
	case "filter":
		r = recipe{row: 8, output: 20}
	case "map", "window":
		r = recipe{row: 5, column: 2, output: 5}
	case "aggregate", "threshold", "summary":
		r = recipe{row: 50, column: 5, output: 350, reads: 1, fetches: 5, growth: 3, doubt: 0.35}
	case "alarm":
		r = recipe{row: 60, column: 5, output: 500, reads: 1, growth: 3, doubt: 0.35}
	case "validate":
		r = recipe{row: 60, column: 10, doubt: 0.5}
	case "partial":
		r = recipe{row: 30, column: 5, output: 220, reads: 0.7, fetches: 3, growth: 5, doubt: 0.35}
	case "top-k":
		r = recipe{row: 100, column: 5, output: 100, reads: 2, growth: 20, doubt: 0.4}
	case "dedupe":
		r = recipe{row: 700, column: 5, output: 100, reads: 7, growth: 1, doubt: 0.5}
	case "lookup":
		r = recipe{row: 40, column: 5, output: 130, reads: 1.5, fetches: 1.5, growth: 20, doubt: 0.6}
	case "join":
		r = recipe{row: 150, column: 5, output: 350, reads: 2, fetches: 8, growth: 2, doubt: 0.3}
	case "correlate": // a row's work is all in comparing it, which only a sample can tell; without one, pruning is taken to pay
		r = recipe{row: map[string]float64{"dft": 2e4, "every-pair": 2e5}[variant]}
		r.row = cmp.Or(r.row, 1e5)
	case "standardize", "polynomial", "pa-classifier", "pa-regressor", "lasso", "svm", "k-means":
		r = recipe{row: 40, column: 8}
	case "ridge", "hoeffding-tree", "birch", "arma":
		r = recipe{row: 200, column: 50}
	case "matrix": // without a sample, fusing is taken to pay, and the data to be dense
		r = recipe{row: 10, column: cmp.Or(map[string]float64{"fused": 1, "fused-sparse": 1.3}[variant], 3), doubt: 0.35}
	case "cache":
		r = recipe{row: 80, column: 10, reads: 1, growth: 1, doubt: 0.3}
	case "pattern":
		r = recipe{row: 350, column: 10, output: 300, reads: 2, growth: 1, doubt: 0.3}
	case "forecast":
		r = recipe{row: 700, column: 10, reads: 3, growth: 1, doubt: 0.3}
	case "series":
		r = recipe{row: 80, column: 5, output: 1500, reads: 1}
	default:
		r = recipe{row: 700, column: 5, output: 50, reads: 9, growth: 2, doubt: 0.3}
	}
	if wrapping != "" {
		r.row, r.byte = r.row+500, r.byte+10
	}
	return r
}

// Analytic returns the processor time for each row, from the hardware alone. It grows as the state outgrows each cache.
func Analytic(p hardware.Profile, w Work) float64 {
	secs, batchSecs := 2*w.RowBytes/p.BytesPerSec, 0.0
	if w.Kind == Queue || w.Kind == Partition {
		secs += (8*w.Columns + 1) / p.ClockHz
		if batchSecs = p.QueueSecs + p.MergeSecs + p.WakeSecs; w.Kind == Partition {
			secs, batchSecs = secs+p.PartitionSecs+12*w.Columns/p.ClockHz, batchSecs*w.Tasks
		}
	} else {
		r := recipeOf(w.Kind)
		cycles := r.row + r.column*w.Columns + r.byte*w.RowBytes + r.output*w.Selectivity + r.growth*w.StateBytes/max(w.Rows, 1)
		secs = secs*min(w.Selectivity, 1) + cycles/p.ClockHz + (r.reads+r.fetches*min(w.Selectivity, 1))*p.LatencySecs(w.StateBytes/w.Tasks)/overlap
		batchSecs = p.WakeSecs * max(r.wakes, coldCaches)
	}
	if secs *= p.Contention(w.Tasks); w.BatchRows > 0 {
		secs += batchSecs / w.BatchRows
	}
	return secs
}

// surprise is how many times the analytic time the sample took.
func surprise(p hardware.Profile, w Work) float64 {
	if w.SampledSecs == 0 {
		return 1
	}
	w.Tasks, w.BatchRows, w.Load = 1, 0, w.Sample
	return w.SampledSecs / Analytic(p, w)
}

// scaled is the analytic time, brought into line with the sample if there is one. Waking costs the same however dear a row is.
func scaled(p hardware.Profile, w Work) float64 {
	const noise = 1.1 // a surprise beyond threefold is the operator's own, such as a dear expression
	factor, busy := surprise(p, w), w
	factor /= math.Exp(recipeOf(w.Kind).doubt * min(max(math.Log(factor), -noise), noise))
	busy.BatchRows = 0
	return Analytic(p, w) + Analytic(p, busy)*(factor-1)
}
