package file

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/connector"
)

// Sample reads about the first rows rows of the given columns, skipping bad ones.
func (s *Source) Sample(columns []int, rows int) (sample connector.Sample, err error) {
	ascending := slices.Compact(slices.Sorted(slices.Values(columns)))
	order := make([]int, len(columns))
	for i, c := range columns {
		order[i] = slices.Index(ascending, c)
	}
	r := s.newReader(connector.Request{Columns: ascending})
	defer r.Close()
	r.request.Peek, r.keepGoing = true, true
	watch := stopwatch{cursor: r.NewCursor()}
	for watch.rows < rows || r.Progress() >= 1 { // only the end itself makes the share exact
		var good *batch.Batch
		if good, err = watch.next(); err != nil {
			break
		}
		if good.Rows > 0 {
			sample.Batches = append(sample.Batches, good.Pick(order).Clone())
		}
	}
	if sample.Share = s.share(r.Progress(), err != nil); len(watch.claiming) == 0 {
		return sample, ignoreEOF(err)
	}
	// The first pieces meet cold caches and fresh memory. A long input repays timing some more.
	const longInput, patience, mostPieces = 0.1, 20 * time.Millisecond, 64
	for began := time.Now(); err == nil && sample.Share < longInput && time.Since(began) < patience && len(watch.claiming) < mostPieces; {
		if _, fault := watch.next(); fault != nil { // which the run will report
			break
		}
	}
	switch {
	case r.at > 0 && len(s.paths) > 1: // opening a file is part of its cost
		sample.SerialSecondsPerRow = watch.claimed.Seconds() / float64(watch.rows)
	case s.first.text == nil:
		sample.SerialSecondsPerRow = leastMean(watch.claiming)
	default:
		sample.SerialSecondsPerRow = lowerMedian(watch.claiming)
	}
	sample.SecondsPerRow = sample.SerialSecondsPerRow + lowerMedian(watch.decoding)
	return sample, ignoreEOF(err)
}

// A stopwatch reads pieces, and notes what each took for a row.
type stopwatch struct {
	cursor             connector.Cursor
	rows               int
	claimed            time.Duration // in all
	claiming, decoding []float64
}

func (w *stopwatch) next() (*batch.Batch, error) {
	began := time.Now()
	if err := w.cursor.Claim(context.Background()); err != nil {
		return nil, err
	}
	claimed := time.Now()
	good, rejected, err := w.cursor.Decode()
	if err != nil {
		return nil, err
	}
	n := good.Rows
	if rejected != nil {
		n += rejected.Rows
	}
	if w.rows, w.claimed = w.rows+n, w.claimed+claimed.Sub(began); good.Rows > 0 {
		w.decoding = append(w.decoding, time.Since(claimed).Seconds()/float64(n))
		w.claiming = append(w.claiming, claimed.Sub(began).Seconds()/float64(n))
	}
	return good, nil
}

// lowerMedian leaves out any pause.
func lowerMedian(values []float64) float64 {
	slices.Sort(values)
	return values[(len(values)-1)/2]
}

// leastMean is the mean of as many first values as make it least. One piece of Parquet loads a page for many that follow, and this ends with a page.
func leastMean(values []float64) float64 {
	sum, least := 0.0, math.Inf(1)
	for i, x := range values {
		sum += x
		least = min(least, sum/float64(i+1))
	}
	return least
}

// share says how much of the input a sample is, given how far its reader got.
func (s *Source) share(progress float64, ended bool) float64 {
	// A pipe has no size. One that outlasts its head is taken to be much longer.
	const pipeShare = 0.01
	switch {
	case s.first.live:
		return 0
	case s.first.text != nil && !s.first.text.Rereadable():
		return pipeShare
	case ended:
		return 1
	}
	return progress
}
