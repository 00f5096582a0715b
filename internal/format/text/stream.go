package text

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/weir/weir/internal/diag"
)

const (
	// MaxRow is the most bytes that a row may have.
	MaxRow = 16 << 20
	// Slack is the spare capacity after a piece's data, for decoders that load whole words.
	Slack = 64

	fullPiece = 256 << 10
)

// A Cutter returns the length of the whole rows that data starts with. With force, no
// more data will be offered, so a first row that only lacks its closing quote counts.
type Cutter func(data []byte, force bool) int

// CutLines is the [Cutter] for rows that are lines.
func CutLines(data []byte, _ bool) int { return bytes.LastIndexByte(data, '\n') + 1 }

// A Piece is some whole rows.
type Piece struct {
	Data []byte

	line, offset int // a known place in Data
}

// Line returns the number of the line at an offset in Data. It counts from the last offset that it was asked about.
func (p *Piece) Line(offset int) int {
	if offset < p.offset {
		p.line -= bytes.Count(p.Data[offset:p.offset], []byte{'\n'})
	} else {
		p.line += bytes.Count(p.Data[p.offset:offset], []byte{'\n'})
	}
	p.offset = offset
	return p.line
}

// A Stream is one pass over a file.
type Stream struct {
	name     string
	plain    *plainReader
	feed     *feed // reads plain, if that may block for ever
	live     bool
	recoding recoding
	cut      Cutter

	pieceBytes    int
	wait          time.Duration
	last, arrived time.Time // when a live stream's last piece was cut, and when it began to arrive

	pending  []byte // read, and not yet in a piece
	borrowed bool   // pending is part of the file's head, and must not be written to
	skip     int
	ended    bool
	line     int

	claimed, size int64
}

func (f *File) newStream() *Stream {
	s := &Stream{name: f.Name, live: f.input.Live, plain: &plainReader{name: f.Name, encoding: f.encoding}}
	if file := f.input.File; file != nil {
		s.plain.raw.Reader, s.size = io.NewSectionReader(file, 0, file.Size()), file.Size()
	} else {
		s.plain.raw.Reader = f.input.Once
		s.feed = startFeed(s.plain)
	}
	return s
}

// fill extends data to size bytes. It stops short at the end, or when a live stream pauses.
func (s *Stream) fill(ctx context.Context, data []byte, size int) (_ []byte, err error) {
	start := len(data)
	data = slices.Grow(data, max(0, size-start)+Slack)
	for err == nil && !s.ended && len(data) < size {
		var n int
		if s.feed == nil {
			n, err = s.plain.Read(data[len(data):size])
		} else if n, err = s.feed.read(ctx, data[len(data):size], !s.live || len(data) == start); n == 0 && err == nil {
			break
		}
		if data = data[:len(data)+n]; s.live && n > 0 && s.arrived.IsZero() {
			s.arrived = s.feed.arrived
		}
		if errors.Is(err, io.EOF) {
			s.ended, err = true, nil
		}
	}
	return s.recoding.apply(data, start), err
}

// Next refills p with the next rows, or returns io.EOF.
func (s *Stream) Next(ctx context.Context, p *Piece) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	s.arrived = time.Time{}
	data, end, err := s.gather(ctx, p.Data[:0])
	if s.last = time.Now(); err != nil {
		return err
	}
	if end == 0 {
		return io.EOF
	}
	*p = Piece{Data: slices.Grow(data[:end], Slack), line: s.line}
	s.line += bytes.Count(p.Data, []byte{'\n'})
	s.claimed += int64(end)
	return nil
}

// Offset is the bytes of text that are in pieces so far.
func (s *Stream) Offset() int64 { return s.claimed }

// Skip passes over the text before an offset at which a row begins.
func (s *Stream) Skip(ctx context.Context, offset int64) error {
	return s.Skim(ctx, offset, func([]byte) {})
}

// Skim is Skip, and shows see what it passes over.
func (s *Stream) Skim(ctx context.Context, offset int64, see func(rows []byte)) error {
	for p := new(Piece); s.claimed < offset; see(p.Data) {
		if err := s.Next(ctx, p); err != nil {
			return err
		}
		if excess := int(s.claimed - offset); excess > 0 {
			rest := p.Data[len(p.Data)-excess:]
			p.Data, s.pending, s.borrowed = p.Data[:len(p.Data)-excess], slices.Concat(rest, s.pending), false
			s.line, s.claimed = s.line-bytes.Count(rest, []byte{'\n'}), offset
		}
	}
	return nil
}

// gather reads into data until it starts with whole rows, and returns where they end.
func (s *Stream) gather(ctx context.Context, data []byte) (_ []byte, end int, err error) {
	if s.borrowed {
		s.pending, s.skip = s.pending[s.skip:], 0
	}
	for size := s.pieceBytes; len(s.pending) > size; size *= 2 {
		if end = s.cut(s.pending[:size], false); end > 0 {
			data, s.pending = append(data, s.pending[:end]...), s.pending[end:]
			return data, end, nil
		}
	}
	data = append(data, s.pending...)
	if s.borrowed {
		s.pending, s.borrowed = nil, false
	}
	data, end, err = s.extend(ctx, data)
	s.pending = append(s.pending[:0], data[end:]...)
	return data, end, err
}

// linger reads on until the next piece is due or full. Any fault will come again at the next read.
func (s *Stream) linger(ctx context.Context, data []byte) []byte {
	due, cancel := context.WithDeadline(ctx, s.last.Add(s.wait))
	defer cancel()
	for err := due.Err(); err == nil && !s.ended && len(data) < s.pieceBytes; {
		data, err = s.fill(due, data, s.pieceBytes)
	}
	return data
}

func (s *Stream) extend(ctx context.Context, data []byte) (_ []byte, end int, err error) {
	if s.live && s.wait > 0 {
		data = s.linger(ctx, data)
	}
	if s.live && !s.ended {
		end = s.cut(data, false)
	}
	for end == 0 {
		if data, err = s.fill(ctx, data, s.skip+min(max(s.pieceBytes, 2*len(data)), MaxRow)); err != nil {
			return data, 0, err
		}
		if s.skip > 0 {
			data, s.skip = slices.Delete(data, 0, min(s.skip, len(data))), 0
		}
		if s.ended && len(data) <= s.pieceBytes {
			return data, len(data), nil
		}
		full := len(data) >= MaxRow
		if end = s.cut(data, full || s.ended); end == 0 && s.ended {
			end = len(data)
		} else if end == 0 && full {
			return data, 0, RowTooLong(diag.Pos{File: s.name, Line: s.line})
		}
	}
	return data, end, nil
}

// RowTooLong is the error for a row of more than [MaxRow] bytes.
func RowTooLong(pos diag.Pos) error {
	return diag.Errorf(pos, "the row is longer than the limit of %d MiB; check that the file is text with one row on each line", MaxRow>>20)
}

// Progress is the share of the file that is in pieces so far, or 0 if unknown.
func (s *Stream) Progress() float64 {
	switch {
	case s.size == 0:
		return 0
	case s.ended && len(s.pending) == 0:
		return 1
	case s.plain == nil:
		return float64(s.claimed) / float64(s.size)
	}
	return float64(s.plain.raw.count) / float64(s.size) * float64(s.claimed) / float64(max(1, s.claimed+int64(len(s.pending))))
}

// Close frees what the stream holds. It does not close the input.
func (s *Stream) Close() {
	if s.feed != nil {
		s.feed.stop()
	} else if s.plain != nil {
		s.plain.close()
	}
}
