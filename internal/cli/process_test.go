package cli_test

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// A process is a running weir with pipes for its standard streams.
type process struct {
	*testing.T
	command *exec.Cmd
	in      io.WriteCloser
	out     io.ReadCloser
	lines   *bufio.Scanner
	errs    strings.Builder
}

func start(t *testing.T, args ...string) *process {
	t.Helper()
	p := &process{T: t, command: exec.CommandContext(t.Context(), "weir", args...)}
	p.command.Stderr, p.command.Env = &p.errs, append(os.Environ(), "WEIR_HOME="+t.TempDir())
	p.in, _ = p.command.StdinPipe()
	p.out, _ = p.command.StdoutPipe()
	p.lines = bufio.NewScanner(p.out)
	if err := p.command.Start(); err != nil {
		t.Fatal(err)
	}
	return p
}

func (p *process) send(lines ...string) {
	p.Helper()
	if _, err := io.WriteString(p.in, strings.Join(lines, "\n")+"\n"); err != nil {
		p.Fatal(err)
	}
}

// expect waits for these lines. Standard input is still open, so it waits for ever if weir holds them back.
func (p *process) expect(lines ...string) {
	p.Helper()
	for _, want := range lines {
		if p.lines.Scan(); p.lines.Text() != want {
			p.Fatalf("got %q, want %q", p.lines.Text(), want)
		}
	}
}

func (p *process) ends(code int, stderr string) {
	p.Helper()
	if p.lines.Scan() {
		p.Errorf("there is more output: %q", p.lines.Text())
	}
	_ = p.command.Wait() // the code tells
	if got := p.command.ProcessState.ExitCode(); got != code || !strings.Contains(p.errs.String(), stderr) || stderr == "" && p.errs.Len() > 0 {
		p.Errorf("got exit %d and %q, want %d and %q", got, &p.errs, code, stderr)
	}
}

func (p *process) interrupt() {
	if err := p.command.Process.Signal(os.Interrupt); err != nil {
		p.Fatal(err)
	}
}

const perMinute = "SELECT window_start, sum(n) FROM tumble('-', t, INTERVAL '1' MINUTE) GROUP BY ALL"

func TestAWindowComesOutAsSoonAsARowClosesIt(t *testing.T) {
	p := start(t, "sql", "--lateness", "10s", perMinute)
	p.send("t,n", "2026-01-01 00:00:01,1", "2026-01-01 00:01:09,10", "2026-01-01 00:00:59,2", "2026-01-01 00:01:10,20")
	p.expect("window_start,sum", "2026-01-01T00:00:00Z,3")
	p.send("2026-01-01 00:00:30,500", "2026-01-01 00:02:10,100")
	p.expect("2026-01-01T00:01:00Z,30")
	p.in.Close()
	p.expect("2026-01-01T00:02:00Z,100")
	p.ends(0, "1 late row")
}

func TestCtrlCLeavesOutWindowsThatAreStillOpen(t *testing.T) {
	p := start(t, "sql", perMinute)
	p.send("t,n", "2026-01-01 00:00:01,1", "2026-01-01 00:01:00,10")
	p.expect("window_start,sum", "2026-01-01T00:00:00Z,1")
	p.interrupt()
	p.ends(0, "stopped")
}

func TestResultsBeforeABadRowAreNotLost(t *testing.T) {
	p := start(t, "sql", perMinute)
	p.send("t,n", "2026-01-01 00:00:01,1", "2026-01-01 00:01:00,10")
	p.expect("window_start,sum", "2026-01-01T00:00:00Z,1")
	p.send("2026-01-01 00:02:00,100", "2026-01-01 00:02:01,many")
	p.expect("2026-01-01T00:01:00Z,10")
	p.ends(2, `:5: column "n": "many"`)
}

func TestLimitEndsAnEndlessInput(t *testing.T) {
	p := start(t, "sql", "SELECT n FROM '-' WHERE n > 1 LIMIT 2")
	p.send("n", "1", "2")
	p.expect("n", "2")
	p.send("3")
	p.expect("3")
	p.ends(0, "")
}

func TestAClosedPipeEndsTheRunQuietly(t *testing.T) {
	p := start(t, "sql", "SELECT n FROM '-'")
	p.send("n", "1")
	p.expect("n", "1")
	p.out.Close()
	p.send("2")
	p.ends(0, "")
}

func TestCtrlCOnAFiniteInputKeepsTheOldFile(t *testing.T) {
	dir := t.TempDir()
	fifo, output := filepath.Join(dir, "in.csv"), filepath.Join(dir, "out.csv")
	if err := syscall.Mkfifo(fifo, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(output, []byte("old\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	p := start(t, "sql", "--output", output, fmt.Sprintf("SELECT * FROM '%s'", fifo))
	in, err := os.OpenFile(fifo, os.O_WRONLY, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer in.Close()
	// This returns only when weir has read far past its sample, so it is running.
	if _, err := in.WriteString("a,b\n" + strings.Repeat("12345,67890\n", 1_000_000)); err != nil {
		t.Fatal(err)
	}
	p.interrupt()
	p.ends(130, "interrupted")
	entries, _ := os.ReadDir(dir)
	if text, _ := os.ReadFile(output); string(text) != "old\n" || len(entries) != 2 {
		t.Errorf("the output begins %.20q, and the folder holds %v", text, entries)
	}
}
