package endpoint

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"strings"

	"github.com/weir/weir/internal/connector/file"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/format/text"
	"github.com/weir/weir/internal/process"
	"github.com/weir/weir/internal/process/events"
	"github.com/weir/weir/internal/process/xes"
)

// mostPiped bounds a log of rows from a pipe, which is held in memory so that it can be read twice.
const mostPiped = 2 << 30

var errRows = errors.New("the log is rows")

// XES is a format that only [Source.ReadLog] reads.
const XES = "xes"

// ReadLog reads the whole source as an event log: XES if it begins like that, and otherwise one event for each row.
func (s Source) ReadLog(ctx context.Context, stdin io.Reader, how process.Reading) (*process.Log, error) {
	if !s.From.IsLocal() {
		return nil, diag.Errorf(s.From.Pos, "a log is a file, a glob, standard input or table:NAME; save the events of %s in one first", s.From)
	}
	log := process.NewBuilder(how)
	var piped []byte
	err := errRows
	if s.From.IsFile() {
		piped, err = s.readXES(ctx, stdin, log)
	} else if s.Format == XES {
		return nil, diag.Errorf(s.From.Pos, "%s holds rows, and only a file can be XES", s.From)
	}
	if errors.Is(err, errRows) {
		err = s.readEvents(ctx, piped, stdin, log)
	}
	if err != nil {
		return nil, err
	}
	return log.Finish(), nil
}

// readXES returns errRows if the input is not XES, and then the text of a pipe, since it has begun on that.
func (s *Source) readXES(ctx context.Context, stdin io.Reader, log *process.Builder) (piped []byte, _ error) {
	begun := false
	err := file.EachRaw(ctx, file.Input{Path: s.From.Reveal(), Show: s.From.Redact, Stdin: stdin}, func(name string, raw io.Reader, once bool) error {
		unpacked := text.Unpack(ctx, name, raw, s.Encoding)
		defer unpacked.Close()
		in := bufio.NewReader(unpacked)
		head, _ := in.Peek(512) // a fault comes again at the next read
		if begun = begun || s.Format == XES || s.Format == "" && xes.Looks(head); begun {
			return xes.Read(log, name, in, s.Encoding)
		} else if once {
			whole := bytes.NewBuffer([]byte{})
			if n, err := whole.ReadFrom(io.LimitReader(in, mostPiped)); err != nil {
				return err
			} else if n == mostPiped {
				return diag.Errorf(diag.Pos{File: name}, "a log of rows in a pipe is longer than the limit of %d GiB; save it to a file first", mostPiped>>30)
			}
			piped = whole.Bytes()
		}
		return errRows
	})
	return piped, diag.Placed(err, s.From.Pos)
}

// readEvents opens a file of text twice, since only its header tells which columns must have which types.
func (s *Source) readEvents(ctx context.Context, piped []byte, stdin io.Reader, log *process.Builder) error {
	whole := diag.Pos{File: s.From.String()}
	if s.From.IsStandard() {
		whole.File = "stdin"
	}
	if piped != nil {
		if s.From = (document.Location{Text: "-", Pos: s.From.Pos}); strings.HasPrefix(s.Encoding, "utf-16") {
			s.Encoding = "utf-8"
		}
	}
	open := func() (*Input, error) {
		if piped != nil {
			stdin = bytes.NewReader(piped)
		}
		return s.Open(ctx, Streams{Stdin: stdin}, false)
	}
	in, err := open()
	if err != nil {
		return err
	}
	if columns, err := events.Find(in.Schema, log.Reading); err == nil && s.From.IsFile() && in.Rows.Format() != "parquet" {
		s.Expected = columns.Types(in.Schema)
		_ = in.Close() // it was only read
		if in, err = open(); err != nil {
			return err
		}
	}
	defer in.Close()
	return diag.Within(events.Read(ctx, log, in.Rows), whole, "")
}
