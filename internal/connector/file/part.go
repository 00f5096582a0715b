package file

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/format"
	"github.com/weir/weir/internal/format/csv"
	"github.com/weir/weir/internal/format/jsonl"
	"github.com/weir/weir/internal/format/parquet"
	"github.com/weir/weir/internal/format/text"
)

// A part is one open file of a source.
type part struct {
	format.File
	name   string // for messages
	format string
	live   bool
	text   *text.File  // nil for Parquet
	info   os.FileInfo // nil unless it is a regular file

	owned    []*os.File
	leftover string // a temporary file to remove
}

func openPart(ctx context.Context, in Input, path string) (*part, error) {
	p := &part{name: shown(in.Show, path)}
	raw, err := p.openBytes(ctx, in, path)
	if err == nil {
		err = p.openFormat(ctx, raw, path, in.Options)
	}
	if err != nil {
		_ = p.close() // the first error is the one to report
		return nil, err
	}
	return p, nil
}

func (p *part) openBytes(ctx context.Context, in Input, path string) (text.Input, error) {
	source := in.Stdin
	if path == standardStream {
		if p.name = "stdin"; source == nil {
			return text.Input{}, diag.Errorf(diag.Pos{}, "there is no standard input to read here; name a file")
		}
	} else {
		f, err := openInterruptibly(ctx, path)
		if err != nil {
			return text.Input{}, describe(err, "read", p.name)
		}
		source, p.owned = f, append(p.owned, f)
	}
	if f, ok := source.(*os.File); ok {
		if section, ok := p.section(f); ok {
			return text.Input{Name: p.name, File: section}, nil
		}
	}
	p.live = path == standardStream
	return text.Input{Name: p.name, Once: discreetReader{Reader: source, name: p.name}, Live: p.live}, nil
}

// section returns what is left to read of f, if it is a regular file that knows its size.
func (p *part) section(f *os.File) (*io.SectionReader, bool) {
	info, err := f.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return nil, false
	}
	offset, err := f.Seek(0, io.SeekCurrent)
	if err == nil {
		p.info = info
	}
	return io.NewSectionReader(discreetReader{at: f, name: p.name}, offset, max(0, info.Size()-offset)), err == nil
}

// openInterruptibly gives up when ctx ends, since opening a FIFO waits for its writer.
func openInterruptibly(ctx context.Context, path string) (*os.File, error) {
	type result struct {
		file *os.File
		err  error
	}
	opened := make(chan result)
	go func() {
		f, err := os.Open(path)
		select {
		case opened <- result{f, err}:
		case <-ctx.Done():
			_ = f.Close()
		}
	}()
	select {
	case r := <-opened:
		return r.file, r.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// A discreetReader keeps the raw path out of its errors.
type discreetReader struct {
	io.Reader
	at   io.ReaderAt
	name string
}

func (r discreetReader) Read(p []byte) (int, error) { return r.reword(r.Reader.Read(p)) }

func (r discreetReader) ReadAt(p []byte, offset int64) (int, error) {
	return r.reword(r.at.ReadAt(p, offset))
}

func (r discreetReader) reword(n int, err error) (int, error) {
	if errors.Is(err, io.EOF) {
		return n, err
	}
	return n, describe(err, "read", r.name)
}

func (p *part) openFormat(ctx context.Context, raw text.Input, path string, options format.ReadOptions) (err error) {
	if raw.File != nil && cmp.Or(options.Format, "parquet") == "parquet" && isPlainParquet(raw.File) {
		p.format = "parquet"
		p.File, err = parquet.Open(p.name, raw.File, options)
		return err
	}
	named, _ := splitExtension(path)
	p.text, err = text.Open(ctx, raw, options.Encoding, func(head []byte) bool {
		switch detectFormat(head, options.Format, named) {
		case "parquet":
			return true
		case "jsonl":
			return jsonl.HasRow(head)
		}
		return csv.HasRow(head, options)
	})
	if err != nil {
		return err
	}
	switch p.format = detectFormat(p.text.Head, options.Format, named); {
	case p.format == "parquet":
		return p.openSpilled(ctx, options)
	case options.Format == "" && isBinary(p.text.Head):
		return diag.Errorf(diag.Pos{File: p.name}, "this is %s; Weir reads CSV, TSV, JSON Lines and Parquet, plain or compressed with gzip or zstd", describeBinary(p.text.Head))
	case p.format == "jsonl":
		p.File, err = jsonl.Open(p.text, options)
	case p.format == "csv" || p.format == "tsv":
		if first, _, _ := bytes.Cut(p.text.Head, []byte("\n")); named == "tsv" && options.Delimiter == "" && bytes.IndexByte(first, '\t') >= 0 {
			options.Delimiter = "\t" // its name and its first line agree, whatever the values look like
		}
		p.File, err = csv.Open(p.text, options)
	default:
		return diag.Errorf(diag.Pos{File: p.name}, "no input format %q%s", p.format, diag.Suggest(p.format, []string{"csv", "tsv", "jsonl", "parquet"}))
	}
	return err
}

func isPlainParquet(file *io.SectionReader) bool {
	var magic [8]byte
	_, err := file.ReadAt(magic[:], 0)
	return err == nil && text.IsParquet(magic[:])
}

// detectFormat goes by the option, then by the first bytes, and then by the file's name.
func detectFormat(head []byte, option, named string) string {
	switch {
	case option != "":
		return option
	case text.IsParquet(head):
		return "parquet"
	case jsonl.Looks(head):
		return "jsonl"
	}
	return cmp.Or(named, "csv")
}

// isBinary reports whether head has a NUL in its first line, or many control characters.
func isBinary(head []byte) bool {
	head = head[:min(len(head), 1024)]
	controls := 0
	for _, c := range head {
		if c < '\t' || c > '\r' && c < '\x1b' {
			controls++
		}
	}
	first, _, _ := bytes.Cut(head, []byte{'\n'})
	return bytes.IndexByte(first, 0) >= 0 || controls > 20 && bytes.IndexByte(head, 0) >= 0
}

func describeBinary(head []byte) string {
	switch {
	case bytes.HasPrefix(head, []byte("PK\x03\x04")):
		return "a zip archive or a spreadsheet, so unpack it or save it as CSV"
	case bytes.HasPrefix(head, []byte("SQLite format")):
		return "a SQLite database, so export a table from it"
	}
	return "not text"
}

// openSpilled reads Parquet from a pipe or a compressed file, through a temporary file.
func (p *part) openSpilled(ctx context.Context, options format.ReadOptions) error {
	spill, err := os.CreateTemp("", "weir-*.parquet")
	if err != nil {
		return err
	}
	if p.owned = append(p.owned, spill); os.Remove(spill.Name()) != nil {
		p.leftover = spill.Name() // Windows removes only closed files
	}
	if err := p.text.Spill(ctx, spill); err != nil {
		return err
	}
	p.text.Close()
	p.text, p.live = nil, false
	size, err := spill.Seek(0, io.SeekEnd)
	if err == nil {
		p.File, err = parquet.Open(p.name, io.NewSectionReader(spill, 0, size), options)
	}
	return err
}

func (p *part) close() (err error) {
	if p.text != nil {
		p.text.Close()
	}
	for _, f := range p.owned {
		err = errors.Join(err, describe(f.Close(), "close", p.name))
	}
	if p.leftover != "" {
		err = errors.Join(err, os.Remove(p.leftover))
	}
	p.owned, p.leftover = nil, ""
	return err
}
