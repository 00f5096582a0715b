// Package cost says what a row costs an operator, and how sure that is. An analytic model of the
// hardware gives the first answer. A sample of the real operator scales it, a Gaussian process for
// each kind of operator adds what micro-benchmarks and runs showed it to miss, and runs of the very
// same operator have the last word. Begin with [Knowledge].
package cost

import "math"

// An Origin says where an estimate came from.
type Origin string

// The origins.
const (
	Declared   Origin = "declared"
	Learned    Origin = "learned"
	Calibrated Origin = "calibrated"
	Sampled    Origin = "sampled"
	Default    Origin = "default"
)

// These kinds are no operators: getting rows to a chain, as they are or by key, and a workflow as a whole.
const (
	Queue     = "exchange/queue"
	Partition = "exchange/partition"
	Whole     = "workflow"
)

// Work is what one operator has to do.
type Work struct {
	// Kind is its type and, after a slash, its implementation or format.
	Kind string
	// Subject identifies its settings and input columns. Lineage identifies the
	// sub-workflow that ends in it, and Chain the operators and tasks that it runs with.
	Subject, Lineage, Chain string

	Tasks float64
	// BatchRows is the size of the batches that wake it, or 0 if it never waits for rows.
	BatchRows float64
	// Columns counts those of its input and its output together. RowBytes is an input row's size on a link.
	Columns, RowBytes float64
	Load
	// SampledSecs is the time for a row under the sample's load, or 0 if none was timed.
	SampledSecs float64
	Sample      Load
}

// A Load is the part of some work that depends on how much of the input it covers.
type Load struct {
	Rows, Selectivity, StateBytes float64
}

// A Price is the processor time for each input row.
type Price struct {
	Secs float64
	// Spread is the standard deviation of its logarithm.
	Spread float64
	Origin Origin
}

// A Yield is what comes of an operator over a whole input.
type Yield struct {
	// Read counts a source's input.
	Read, Rows, RowBytes, StateBytes float64
}

// Deviations returns how many standard deviations a percentile lies above the median.
func Deviations(percentile float64) float64 { return math.Sqrt2 * math.Erfinv(percentile/50-1) }

// At returns a median as it is so many standard deviations up.
func At(median, spread, deviations float64) float64 { return median * math.Exp(spread*deviations) }

// Interval returns the range that a value lies in nine times out of ten.
func Interval(median, spread float64) (low, high float64) {
	return At(median, spread, Deviations(5)), At(median, spread, Deviations(95))
}
