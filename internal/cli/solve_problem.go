package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"runtime/debug"
	"time"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/format/text"
	"github.com/weir/weir/internal/search"
)

// readProblem reads a problem file, which may be compressed. Plain JSON is spared a goroutine and a copy.
func readProblem(ctx context.Context, path string) (*search.Compiled, error) {
	data, err := document.ReadBytes(path, "problem", search.MaxFileBytes)
	if err == nil && !bytes.HasPrefix(data, []byte("{")) {
		data, err = text.UnpackAll(ctx, path, data, "problem", search.MaxFileBytes)
	}
	if err != nil {
		return nil, err
	}
	return search.ReadCompiled(data)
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
		if errors.As(one, &input) {
			errs.Addf(diag.Pos{File: path, Line: input.Line, Column: input.Column}, "%s", input.Message)
		} else {
			errs.Add(one)
		}
	}
	return errs.Err()
}
