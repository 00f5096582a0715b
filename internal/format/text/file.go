// Package text turns an input's bytes into UTF-8 and cuts that into pieces of whole
// rows. It undoes compression, other encodings and old Mac line ends. Begin with [Open].
package text

import (
	"bytes"
	"context"
	"errors"
	"io"
	"sync/atomic"
	"time"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/diag"
)

// An Input is some bytes: those of a regular file, or of something that can be read only once.
type Input struct {
	Name string // for messages
	File *io.SectionReader
	Once io.Reader // used when File is nil
	Live bool      // rows of Once are wanted as soon as they arrive
}

// A File is an input and a look at its start.
type File struct {
	Name string
	// Head is the start of the text. It may end within a row unless Whole.
	Head  []byte
	Whole bool
	// Probes are runs of whole lines from further in, where the input allows seeking.
	Probes [][]byte

	input    Input
	encoding string
	recoding recoding
	rest     *Stream // what follows Head in an input that can be read only once
	used     atomic.Bool
	// Compression is "gzip", "zstd" or empty.
	Compression string
}

const (
	fullHead    = 1 << 20
	probedHead  = 64 << 10 // less will do when probes follow
	longestHead = MaxRow   // a head grows up to this to hold enoughLines
	enoughLines = 500
	probeCount  = 8
	probeBytes  = 8 << 10
	// patience is how long a live stream's head waits for more after its first row.
	patience = 100 * time.Millisecond
)

// Open reads the start of in. The encoding is detected if it is empty. On a live
// stream, hasRow says whether a head is enough to infer from.
func Open(ctx context.Context, in Input, encoding string, hasRow func(head []byte) bool) (*File, error) {
	f := &File{Name: in.Name, input: in, encoding: encoding}
	s := f.newStream()
	if err := f.readHead(ctx, s, hasRow); err != nil {
		s.Close()
		return nil, err
	}
	if in.File == nil {
		f.rest = s
	} else {
		s.Close()
	}
	f.Head, f.Whole, f.Compression = s.pending, s.ended, s.plain.compression
	f.recoding = detectRecoding(f.Head, f.Whole, f.Probes, encoding)
	f.Head = f.recoding.apply(f.Head, 0)
	for i, probe := range f.Probes {
		f.Probes[i] = wholeLines(f.recoding.apply(probe, 0))
	}
	return f, nil
}

func (f *File) readHead(ctx context.Context, s *Stream, hasRow func([]byte) bool) (err error) {
	if f.input.Live {
		return readLiveHead(ctx, s, hasRow)
	}
	if s.pending, err = s.fill(ctx, nil, probedHead); err != nil {
		return err
	}
	size := fullHead
	if f.input.File != nil && s.plain.verbatim && f.input.File.Size() > fullHead {
		size = probedHead
		if err := f.readProbes(); err != nil {
			return err
		}
	}
	for ; err == nil && !s.ended && size <= longestHead; size *= 2 {
		s.pending, err = s.fill(ctx, s.pending, size)
		if lines := countLines(s.pending); lines >= enoughLines || lines > 2 && size >= 4*fullHead {
			break
		}
	}
	return err
}

func countLines(data []byte) int {
	return max(bytes.Count(data, []byte{'\n'}), bytes.Count(data, []byte{'\r'}))
}

func readLiveHead(ctx context.Context, s *Stream, hasRow func([]byte) bool) (err error) {
	for !s.ended && len(s.pending) < longestHead && !hasRow(detectRecoding(s.pending, false, nil, "").apply(bytes.Clone(s.pending), 0)) {
		if s.pending, err = s.fill(ctx, s.pending, len(s.pending)+fullHead); err != nil {
			return err
		}
	}
	soon, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for err == nil && !s.ended && len(s.pending) < fullHead {
		s.pending, err = s.fill(soon, s.pending, fullHead)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return ctx.Err()
	}
	return err
}

// readProbes reads at even steps, the last at the very end.
func (f *File) readProbes() error {
	span := f.input.File.Size() - probeBytes - probedHead
	for i := range int64(probeCount) {
		probe := make([]byte, probeBytes)
		n, err := f.input.File.ReadAt(probe, probedHead+span*(i+1)/probeCount)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		f.Probes = append(f.Probes, probe[:n])
	}
	return nil
}

// Arrived returns when a live stream's last piece began to arrive, or the zero time.
func (f *File) Arrived() time.Time {
	if f.rest == nil {
		return time.Time{}
	}
	return f.rest.arrived
}

// Rereadable reports whether [File.Read] may be called any number of times.
func (f *File) Rereadable() bool { return f.rest == nil || f.Whole }

// Read starts a pass at an offset within Head where a row begins. With peek, an input
// that can be read only once is not used up, and ends with the last whole row of Head.
func (f *File) Read(offset int, cut Cutter, peek bool, pace batch.Pace) (*Stream, error) {
	var s *Stream
	switch {
	case f.Whole:
		s = &Stream{name: f.Name, pending: f.Head, ended: true, size: int64(len(f.Head))}
	case f.rest == nil:
		s = f.newStream()
	case peek:
		s = &Stream{name: f.Name, pending: f.Head[:offset+cut(f.Head[offset:], false)], ended: true}
	case f.used.Swap(true):
		return nil, diag.Errorf(diag.Pos{File: f.Name}, "a pipe can be read only once, and this needs it twice; save it to a file first")
	default:
		s = f.rest
	}
	s.recoding, s.cut, s.skip, s.pieceBytes, s.wait = f.recoding, cut, offset, fullPiece, pace.Wait
	if pace.MostRows > 0 {
		s.pieceBytes = min(fullPiece, pace.MostRows*max(1, len(f.Head)/max(1, countLines(f.Head))))
	}
	if s == f.rest {
		s.pending = f.Head
	}
	s.borrowed = s.pending != nil
	s.line = 1 + bytes.Count(f.Head[:offset], []byte{'\n'})
	return s, nil
}

// Spill copies the text to out as it is, for a format that needs to seek. It uses the input up.
func (f *File) Spill(ctx context.Context, out io.Writer) error {
	s, err := f.Read(0, func(data []byte, _ bool) int { return len(data) }, false, batch.Pace{})
	if err != nil {
		return err
	}
	defer s.Close()
	for piece := new(Piece); err == nil; {
		if err = s.Next(ctx, piece); errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			_, err = out.Write(piece.Data)
		}
	}
	return err
}

// Close stops reading an input that can be read only once. It does not close the input.
func (f *File) Close() {
	if f.rest != nil {
		f.rest.Close()
	}
}
