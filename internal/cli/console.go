package cli

import (
	"fmt"
	"io"
	"os"
	"sync"

	"golang.org/x/term"

	"github.com/weir/weir/internal/draw"
	"github.com/weir/weir/internal/operator/endpoint"
)

// A console is the three standard streams. It keeps a progress line on standard
// error out of the way of results that go to the same terminal.
type console struct {
	stdin          io.Reader
	stdout, stderr io.Writer

	mu               sync.Mutex
	showing, midLine bool
}

func newConsole(stdin io.Reader, stdout, stderr io.Writer) *console {
	return &console{stdin: stdin, stdout: stdout, stderr: stderr}
}

func isTerminal(w io.Writer) bool {
	f, ok := w.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

func (c *console) streams() endpoint.Streams {
	if isTerminal(c.stdout) {
		return endpoint.Streams{Stdin: c.stdin, Stdout: c, Terminal: true}
	}
	return endpoint.Streams{Stdin: c.stdin, Stdout: c.stdout}
}

// Write writes to standard output, in place of the progress line.
func (c *console) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.erase(); len(p) > 0 {
		c.midLine = p[len(p)-1] != '\n'
	}
	return c.stdout.Write(p)
}

// progress replaces the progress line. The empty line removes it.
func (c *console) progress(line string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.erase(); line != "" && !c.midLine {
		c.showing = true
		fmt.Fprint(c.stderr, line)
	}
}

func (c *console) erase() {
	if c.showing {
		c.showing = false
		fmt.Fprint(c.stderr, "\r\x1b[K")
	}
}

func (c *console) warn(warnings ...string) {
	for _, w := range warnings {
		fmt.Fprintln(c.stderr, "warning:", draw.Printable(w))
	}
}

// print writes a command's result.
func (c *console) print(text string) error {
	_, err := io.WriteString(c.stdout, text)
	return err
}
