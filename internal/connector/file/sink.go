package file

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/format"
	"github.com/weir/weir/internal/format/csv"
	"github.com/weir/weir/internal/format/jsonl"
	"github.com/weir/weir/internal/format/parquet"
	"github.com/weir/weir/internal/format/table"
)

// An Output says what to write.
type Output struct {
	// Path is a file, or "-" for Stdout.
	Path string
	// Show says how a path appears in messages. If nil, it appears as it is.
	Show     func(path string) string
	Stdout   io.Writer
	Terminal bool // Stdout is a terminal
	// Live means that the stream is endless, so rows should show promptly and outlast a failure.
	Live    bool
	Options format.WriteOptions
	Schema  batch.Schema
	// Discard encodes the rows, and writes them nowhere.
	Discard bool
}

func (out Output) encoding() (name, compression string) {
	named, compression := splitExtension(out.Path)
	if out.Path == standardStream && out.Terminal {
		named = "table"
	}
	return cmp.Or(out.Options.Format, named, "csv"), compression
}

// checkName refuses to write CSV, by default, under a name that other programs would open as something else.
func (out Output) checkName() error {
	foreign := strings.Fields(".xlsx .xls .ods .avro .orc .arrow .feather .db .duckdb .sqlite .zip .bz2 .xz .lz4")
	if extension := strings.ToLower(filepath.Ext(out.Path)); out.Options.Format == "" && slices.Contains(foreign, extension) {
		return diag.Errorf(diag.Pos{File: shown(out.Show, out.Path)},
			"Weir does not write %s files; end the name in .csv, .tsv, .jsonl or .parquet, and then .gz or .zst to compress it", extension)
	}
	return nil
}

// Withheld reports whether a live output would not show its rows until it ends, because it is to replace a file.
func (out Output) Withheld() bool {
	old, err := os.Stat(out.Path)
	return out.Live && out.Path != standardStream && err == nil && old.Mode().IsRegular() && !isDescriptor(out.Path)
}

// Format names the output's format, and any compression.
func (out Output) Format() string { return formatName(out.encoding()) }

// formatName is the same for formats that cost the same.
func formatName(name, compression string) string {
	if name == "tsv" {
		name = "csv"
	}
	return name + map[string]string{"gzip": ".gz", "zstd": ".zst"}[compression]
}

type sink struct {
	format.Writer
	compressor compressor // nil if there is none
	target     *target
	live       bool
	finished   bool
}

type compressor interface {
	io.WriteCloser
	Flush() error
	Reset(io.Writer)
}

// newCompressor returns nil for no compression.
func newCompressor(compression string, w io.Writer) compressor {
	switch compression {
	case "gzip":
		return gzip.NewWriter(w)
	case "zstd":
		encoder, _ := zstd.NewWriter(w, zstd.WithEncoderConcurrency(1)) // only a bad option fails
		return encoder
	}
	return nil
}

// CreateSink starts an output. A file is written beside its target until Commit.
// When the reader of a pipe has gone, errors.Is(err, syscall.EPIPE) holds for the sink's errors.
func CreateSink(out Output) (connector.Sink, error) {
	if err := out.checkName(); err != nil {
		return nil, err
	}
	name, compression := out.encoding()
	newWriter, err := writerFor(name, out)
	if err != nil {
		return nil, err
	}
	s := &sink{live: out.Live}
	if s.target, err = createTarget(out); err != nil {
		return nil, err
	}
	var w io.Writer = s.target
	if s.compressor = newCompressor(compression, w); s.compressor != nil {
		w = s.compressor
	}
	s.Writer = newWriter(w)
	return s, nil
}

func writerFor(name string, out Output) (func(io.Writer) format.Writer, error) {
	keep := out.Options.Formulas == "keep"
	switch name {
	case "jsonl":
		return func(w io.Writer) format.Writer { return jsonl.NewWriter(w, out.Schema) }, nil
	case "table":
		return func(w io.Writer) format.Writer { return table.NewWriter(w, out.Schema, out.Live) }, nil
	case "parquet":
		if out.Path == standardStream && out.Terminal {
			return nil, diag.Errorf(diag.Pos{}, "Parquet is binary, and would garble the terminal; send it to a file or a pipe")
		}
		return func(w io.Writer) format.Writer { return parquet.NewWriter(w, out.Schema) }, nil
	case "csv":
		return func(w io.Writer) format.Writer { return csv.NewWriter(w, out.Schema, ',', keep) }, nil
	case "tsv":
		return func(w io.Writer) format.Writer { return csv.NewWriter(w, out.Schema, '\t', keep) }, nil
	}
	return nil, diag.Errorf(diag.Pos{}, "no output format %q%s", name, diag.Suggest(name, []string{"csv", "tsv", "jsonl", "parquet", "table"}))
}

// Flush does nothing for a finite output that nobody can see before Commit.
func (s *sink) Flush() error {
	if !s.live && s.target.staged != "" {
		return nil
	}
	if err := s.Writer.Flush(); err != nil || s.compressor == nil {
		return err
	}
	return s.compressor.Flush()
}

func (s *sink) Finish() error {
	s.finished = true
	err := s.Close()
	if err == nil && s.compressor != nil {
		err = s.compressor.Close()
	}
	return cmp.Or(err, s.target.close())
}

func (s *sink) Commit() error { return s.target.commit() }

// Abort ends a live output properly, so that what it holds can be read.
func (s *sink) Abort() {
	if !s.live {
		s.target.discard()
		return
	}
	if !s.finished {
		_ = s.Finish() // the run has already failed, for a reason of its own
	}
	s.target.keep()
}

func (s *sink) Warnings() []string { return append(s.Writer.Warnings(), s.target.warnings...) }
