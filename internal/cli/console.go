package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/weir/weir/internal/format"
	"github.com/weir/weir/internal/operator/endpoint"
	"github.com/weir/weir/internal/prose"
)

// A console is the three standard streams. It keeps a progress line on standard
// error out of the way of results that go to the same terminal.
type console struct {
	args           []string // of the command
	stdin          io.Reader
	stdout, stderr io.Writer
	writing        format.WriteOptions // of the rows that the command itself makes

	mu               sync.Mutex
	showing, midLine bool
	piping           int // writes that the pipe's reader has yet to take
}

func newConsole(stdin io.Reader, stdout, stderr io.Writer) *console {
	return &console{stdin: stdin, stdout: stdout, stderr: stderr}
}

func isTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

func isPipe(w io.Writer) bool {
	f, ok := w.(*os.File)
	if !ok {
		return false
	}
	info, err := f.Stat()
	return err == nil && info.Mode()&fs.ModeNamedPipe != 0
}

// width is a terminal's, or else 0.
func width(w io.Writer) int {
	if f, ok := w.(*os.File); ok {
		if columns, _, err := term.GetSize(int(f.Fd())); err == nil {
			return columns
		}
	}
	return 0
}

// fit cuts a line to w's width, if it has one. A line that wrapped could not be erased.
func fit(line string, w io.Writer) string {
	if most := width(w); most > 0 && utf8.RuneCountInString(line) >= most {
		return string([]rune(line)[:most-1])
	}
	return line
}

func (c *console) streams() endpoint.Streams {
	if isTerminal(c.stdout) {
		return endpoint.Streams{Stdin: c.stdin, Stdout: c, Terminal: true}
	}
	if isTerminal(c.stderr) && isPipe(c.stdout) {
		return endpoint.Streams{Stdin: c.stdin, Stdout: piped{c}}
	}
	return endpoint.Streams{Stdin: c.stdin, Stdout: c.stdout}
}

// piped is standard output when a program such as head or less reads it, and may write to the same terminal.
type piped struct{ *console }

// Write removes the progress line, and keeps it away for as long as the reader makes it wait.
func (c piped) Write(p []byte) (int, error) {
	c.countPiping(1)
	defer c.countPiping(-1)
	return c.stdout.Write(p)
}

func (c *console) countPiping(change int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.erase()
	c.piping += change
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
	if c.erase(); line != "" && !c.midLine && c.piping == 0 {
		c.showing = true
		fmt.Fprint(c.stderr, fit(line, c.stderr))
	}
}

func (c *console) erase() {
	if c.showing {
		c.showing = false
		fmt.Fprint(c.stderr, "\r\x1b[K")
	}
}

func (c *console) warn(warnings ...string) { c.say("warning:", warnings...) }

// tell gives news in the middle of a run.
func (c *console) tell(news string) { c.say("note:", news) }

// say writes lines to standard error, in place of the progress line.
func (c *console) say(label string, lines ...string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, line := range lines {
		c.erase()
		fmt.Fprintln(c.stderr, label, prose.Printable(line))
	}
}

// print writes a command's result.
func (c *console) print(text string) error {
	_, err := io.WriteString(c.stdout, text)
	return err
}

// printJSON prints what an encoder returned.
func (c *console) printJSON(text []byte, err error) error {
	if err != nil {
		return err
	}
	return c.print(string(text))
}

func (c *console) printValue(value any) error {
	text, err := json.MarshalIndent(value, "", "  ")
	return c.printJSON(append(text, '\n'), err)
}
