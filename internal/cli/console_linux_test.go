package cli

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/learn"
	"github.com/weir/weir/internal/operator/endpoint"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/sql"
)

// openTerminal returns a terminal, and a function that closes it and tells what it was sent.
func openTerminal(t *testing.T, columns uint16) (terminal *os.File, sent func() string) {
	t.Helper()
	screen, err := os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	if err != nil {
		t.Skip("no terminals here:", err)
	}
	fd := int(screen.Fd())
	number, _ := unix.IoctlGetInt(fd, unix.TIOCGPTN) // if these fail, so does opening the other end
	_ = unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0)
	_ = unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: 24, Col: columns})
	if terminal, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = terminal.Close(), screen.Close() })
	return terminal, func() string {
		_ = terminal.Close()
		text, _ := io.ReadAll(screen) // a closed terminal ends with an error
		return string(text)
	}
}

func TestProgressFitsANarrowTerminal(t *testing.T) {
	terminal, sent := openTerminal(t, 6)
	newConsole(nil, io.Discard, terminal).progress("██░░ 50%")
	if got := sent(); got != "██░░ " {
		t.Errorf("got %q", got)
	}
}

func TestProgressMakesWayForAPipesReader(t *testing.T) {
	terminal, sent := openTerminal(t, 80)
	reader, pipe, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	c := newConsole(nil, pipe, terminal)
	c.progress("before")
	go func() {
		_, _ = c.streams().Stdout.Write(make([]byte, 4<<20)) // more than a pipe holds
		_ = pipe.Close()
	}()
	_, _ = io.CopyN(io.Discard, reader, 1)
	c.progress("during")
	_, _ = io.Copy(io.Discard, reader)
	c.progress("after")
	if got := sent(); got != "before\r\x1b[Kafter" {
		t.Errorf("got %q", got)
	}
}

func TestNoProgressOverTyping(t *testing.T) {
	terminal, _ := openTerminal(t, 80)
	r := running{console: newConsole(terminal, terminal, terminal)}
	for query, want := range map[string]bool{"SELECT * FROM '-'": true, "SELECT 1": false} {
		options := sql.Options{Streams: endpoint.Streams{Stdin: strings.NewReader("a\n1\n")}, Sink: endpoint.Sink{To: document.Location{Text: "-"}}}
		err := r.runQuery(t.Context(), query, &options, learn.Open(""), func(p *plan.Plan) error {
			if got := r.awaitsTyping(p); got != want {
				t.Errorf("%s: got %v", query, got)
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
}
