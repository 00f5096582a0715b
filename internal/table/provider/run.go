package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"strings"
	"time"
	"unicode"
)

const (
	mostOutput = 4 << 20
	mostReason = 500 // characters
	lastWait   = 2 * time.Second
)

// run returns what a program prints. If it fails, the error is the last line of its standard error.
// Past the limit, or once ctx ends, it and its children get SIGTERM, and SIGKILL soon after.
func run(ctx context.Context, limit time.Duration, program string, args ...string) ([]byte, error) {
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var out, complaints tail
	cmd := exec.CommandContext(limited, program, args...)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &out, &complaints, lastWait
	kill := group(cmd)
	err := cmd.Run()
	switch {
	case err == nil, errors.Is(err, exec.ErrWaitDelay): // a server that it started may keep its output open
		if out.cut {
			return nil, fmt.Errorf("it printed more than %d MiB", mostOutput>>20)
		}
		return out.text, nil
	case limited.Err() != nil:
		if cmd.Process != nil {
			kill()
		}
		return nil, cmp.Or(ctx.Err(), fmt.Errorf("it did not end within %v", limit))
	case errors.Is(err, exec.ErrNotFound):
		return nil, fmt.Errorf("%s is not on PATH", program)
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("it cannot be run: %w; it must be one executable file, with no arguments, and a script needs #! on its first line", cause.Err)
	}
	said := strings.TrimSpace(string(complaints.text))
	return nil, errors.New(cmp.Or(said[strings.LastIndexByte(said, '\n')+1:], err.Error()))
}

// A tail keeps the end of what is written to it.
type tail struct {
	text []byte
	cut  bool
}

func (t *tail) Write(p []byte) (int, error) {
	if t.text = append(t.text, p...); len(t.text) > mostOutput {
		t.text, t.cut = append(t.text[:0], t.text[len(t.text)-mostOutput/2:]...), true
	}
	return len(p), nil
}

// plain makes another program's words one short line that is safe on a terminal.
func plain(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) })
	return fmt.Sprintf("%.*s", mostReason, strings.Join(words, " "))
}
