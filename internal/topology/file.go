package topology

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"unicode/utf8"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/format/text"
)

// maxBytes bounds a file's text, once it is decompressed.
const maxBytes = 64 << 20

// A file is the whole text of one input, in UTF-8.
type file struct {
	name string
	text []byte
}

func readGraph(ctx context.Context, from document.Location) (graph, error) {
	f, err := read(ctx, from)
	if err != nil {
		return graph{}, err
	}
	if bytes.HasPrefix(bytes.TrimSpace(f.text), []byte("<")) {
		return f.graphML()
	}
	return f.roundTrips(ctx)
}

func read(ctx context.Context, from document.Location) (*file, error) {
	if !from.IsFile() {
		return nil, diag.Errorf(from.Pos, "%q is an address; download it, and name the file", from)
	}
	f := &file{name: from.Redact(from.Reveal())}
	in, err := os.Open(from.Reveal())
	if err == nil {
		defer in.Close()
		err = f.fill(ctx, in)
	}
	var failure *fs.PathError
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, diag.Errorf(from.Pos, "no file %q", f.name)
	case errors.As(err, &failure):
		return nil, diag.Errorf(from.Pos, "cannot read %q: %v", f.name, failure.Err)
	}
	return f, err
}

func (f *file) fill(ctx context.Context, in io.Reader) error {
	decoded, err := text.Open(ctx, text.Input{Name: f.name, Once: in}, "", nil)
	if err != nil {
		return err
	}
	defer decoded.Close()
	return decoded.Spill(ctx, f)
}

// Write adds to the text.
func (f *file) Write(p []byte) (int, error) {
	if len(f.text)+len(p) > maxBytes {
		return 0, diag.Errorf(diag.Pos{File: f.name}, "the file is larger than the limit of %d MiB; is it data rather than a network?", maxBytes>>20)
	}
	f.text = append(f.text, p...)
	return len(p), nil
}

// pos returns the place of a byte. It reads all the text before it, so it is for mistakes alone.
func (f *file) pos(offset int) diag.Pos {
	before := f.text[:offset]
	start := bytes.LastIndexByte(before, '\n') + 1
	return diag.Pos{File: f.name, Line: 1 + bytes.Count(before, []byte{'\n'}), Column: 1 + utf8.RuneCount(before[start:])}
}

// mostMistakes is how many are reported of one file, which a program wrote and may have got wrong throughout.
const mostMistakes = 20

// mistakes gathers a file's mistakes by their offsets.
type mistakes struct {
	diag.List
	file *file
}

func (m *mistakes) at(offset int, format string, args ...any) {
	if m.Len() < mostMistakes {
		m.Addf(m.file.pos(offset), format, args...)
	}
}
