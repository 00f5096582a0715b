package cli

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"runtime/debug"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/search"
)

// readProblem reads a problem file, which may be gzipped.
func readProblem(path string) (*search.Compiled, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var data bytes.Buffer
	if info, err := f.Stat(); err == nil && info.Size() > search.MaxFileBytes {
		return nil, diag.Errorf(diag.Pos{File: path}, "the file is larger than the limit of %d MiB", search.MaxFileBytes>>20)
	} else if err == nil {
		data.Grow(int(info.Size()) + bytes.MinRead)
	}
	if _, err := data.ReadFrom(io.LimitReader(f, search.MaxFileBytes+1)); err != nil {
		return nil, err
	}
	text := data.Bytes()
	if bytes.HasPrefix(text, []byte{0x1f, 0x8b}) {
		unpacked, err := gzip.NewReader(&data)
		if err == nil {
			text, err = io.ReadAll(io.LimitReader(unpacked, search.MaxFileBytes+1))
		}
		if err != nil {
			return nil, diag.Errorf(diag.Pos{File: path}, "the gzip data is damaged: %v", err)
		}
	}
	return search.ReadCompiled(text)
}

// briefly is how long weir solve puts off what a small problem does not need. Stopping the world, or starting
// the threads that signals take, lasts as long as solving one.
const briefly = 20 * time.Millisecond

// limitHeap has garbage collected before it takes the process past a problem's own size plus the
// search's limit. It returns a function that undoes that.
func limitHeap(p *search.Problem, searchBytes int64) (undo func()) {
	const runtimeBytes = 32 << 20
	problemBytes := int64(400*len(p.Options) + 100*len(p.Targets)*len(p.Targets))
	restore := make(chan int64, 1)
	limiter := time.AfterFunc(briefly, func() {
		before := debug.SetMemoryLimit(-1)
		debug.SetMemoryLimit(min(before, runtimeBytes+problemBytes+cmp.Or(searchBytes, search.DefaultMemoryBytes)))
		restore <- before
	})
	return func() {
		if !limiter.Stop() {
			debug.SetMemoryLimit(<-restore)
		}
	}
}

// problemError gives the search's mistakes, which know nothing of files, the usual form.
func problemError(path string, err error) error {
	var errs diag.List
	for _, one := range diag.Split(err) {
		var input *search.InputError
		var unreadable *fs.PathError
		switch {
		case errors.As(one, &input):
			errs.Addf(diag.Pos{File: path, Line: input.Line, Column: input.Column}, "%s", input.Message)
		case errors.As(one, &unreadable):
			errs.Addf(diag.Pos{}, "cannot read %q: %v", path, unreadable.Err)
		default:
			errs.Add(one)
		}
	}
	return errs.Err()
}
