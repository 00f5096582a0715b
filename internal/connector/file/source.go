// Package file connects files, globs and the standard streams to the engine. It finds
// and opens them, and leaves their contents to package format. Begin with [OpenSource]
// and [CreateSink].
package file

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/format"
)

// An Input says what to read.
type Input struct {
	// Path is a file, a glob whose files are read in name order, or "-" for Stdin.
	// A path that exists as it is written is not a glob.
	Path string
	// Show says how a path appears in messages and rejects. If nil, it appears as it is.
	Show    func(path string) string
	Stdin   io.Reader
	Options format.ReadOptions
	// Columns declares the types of some or all columns.
	Columns batch.Schema
}

// A Source is an open [Input].
type Source struct {
	input   Input
	paths   []string
	sizes   []int64
	first   *part // stays open, since it may not be possible to open it again
	columns []format.Column
}

var _ connector.Source = (*Source)(nil)

// OpenSource finds the input's files and infers their columns. For a missing file,
// errors.Is(err, fs.ErrNotExist) holds.
func OpenSource(ctx context.Context, in Input) (_ *Source, err error) {
	s := &Source{input: in}
	if s.paths, s.sizes, err = expand(in.Path, in.Show); err != nil {
		return nil, err
	}
	if s.first, err = openPart(ctx, in, s.paths[0]); err != nil {
		return nil, err
	}
	if err := s.chooseColumns(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func ignoreEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// Schema gives the columns, in the order of the first file.
func (s *Source) Schema() batch.Schema { return format.Request{Columns: s.columns}.Schema() }

// Endless reports whether the input is standard input from anything but a regular file.
func (s *Source) Endless() bool { return s.first.live }

// Splittable reports whether there is enough text for several cursors to decode.
func (s *Source) Splittable() bool {
	return s.first.text != nil && !s.first.live && (len(s.paths) > 1 || !s.first.text.Whole)
}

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
	cursor := r.NewCursor()
	var claiming, decoding []float64
	for seen := 0; seen < rows || r.Progress() >= 1; { // only the end itself makes the share exact
		began := time.Now()
		if err = cursor.Claim(context.Background()); err != nil {
			break
		}
		claimed := time.Now()
		good, rejected, err := cursor.Decode()
		if err != nil {
			return sample, err
		}
		n := good.Rows
		if rejected != nil {
			n += rejected.Rows
		}
		if seen += n; good.Rows > 0 {
			decoding = append(decoding, time.Since(claimed).Seconds()/float64(n))
			claiming = append(claiming, claimed.Sub(began).Seconds()/float64(n))
			sample.Batches = append(sample.Batches, good.Pick(order).Clone())
		}
	}
	if len(claiming) > 0 {
		if sample.SerialSecondsPerRow = lowerMedian(claiming); s.first.text == nil {
			sample.SerialSecondsPerRow = mean(claiming) // only some pieces of Parquet load a page
		}
		sample.SecondsPerRow = sample.SerialSecondsPerRow + lowerMedian(decoding)
	}
	sample.Share = s.share(r.Progress(), err != nil)
	return sample, ignoreEOF(err)
}

// lowerMedian leaves out the first piece's cost of fresh memory, and any pause.
func lowerMedian(values []float64) float64 {
	slices.Sort(values)
	return values[(len(values)-1)/2]
}

func mean(values []float64) (sum float64) {
	for _, x := range values {
		sum += x
	}
	return sum / float64(len(values))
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

// Open starts reading from the first row.
func (s *Source) Open(request connector.Request) (connector.Reader, error) {
	return s.newReader(request), nil
}

// Close closes the files that the source opened. Standard input stays open.
func (s *Source) Close() error { return s.first.close() }
