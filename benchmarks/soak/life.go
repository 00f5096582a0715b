package main

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync/atomic"
	"time"
)

// A life is one process of weir run.
type life struct {
	cmd   *exec.Cmd
	began time.Time
	// ended is closed once the process is gone.
	ended      chan struct{}
	goroutines atomic.Int64
}

// begin starts the job. Go's runtime lists its goroutines on standard error when asked to, so the binary is the one that users run.
func (s *soak) begin() (*life, error) {
	l := &life{cmd: s.command("run", "workflow.yaml", "--checkpoint", "state", "--spool", spool), began: time.Now(), ended: make(chan struct{})}
	l.cmd.Env = append(l.cmd.Env, fmt.Sprintf("GODEBUG=schedtrace=%d,scheddetail=1", sampleEvery.Milliseconds()))
	stderr, err := l.cmd.StderrPipe()
	if err == nil {
		err = l.cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	fmt.Fprintf(s.log, "--- started at %v\n", time.Since(s.began).Round(time.Millisecond))
	go func() {
		l.listen(stderr, s.log)
		_ = l.cmd.Wait() // its state has the outcome
		close(l.ended)
	}()
	s.current.Store(l)
	return l, nil
}

var (
	traceLine     = regexp.MustCompile(`^(SCHED |  [PMG]\d+: )`)
	goroutineLine = regexp.MustCompile(`^  G\d+: status=(\d+)\((.*?)\)`)
)

// listen counts the goroutines in each trace, and passes on what Weir itself says.
func (l *life) listen(stderr io.Reader, log io.Writer) {
	const dead = "6"
	var count int64
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		line := lines.Text()
		switch found := goroutineLine.FindStringSubmatch(line); {
		case strings.HasPrefix(line, "SCHED "):
			l.goroutines.Store(count)
			count = 0
		case found != nil && found[1] != dead:
			count++
		case !traceLine.MatchString(line):
			fmt.Fprintln(log, line)
		}
	}
}

// lasts waits so long, and reports whether the process is then still there.
func (l *life) lasts(d time.Duration) bool {
	select {
	case <-l.ended:
		return false
	case <-time.After(d):
		return true
	}
}

func (l *life) kill() {
	_ = l.cmd.Process.Kill() // it may be dead already
	<-l.ended
}

// stop is Ctrl-C.
func (l *life) stop() error {
	if err := l.cmd.Process.Signal(os.Interrupt); err != nil {
		return fmt.Errorf("stop weir: %w", err)
	}
	if l.lasts(patience) {
		return fmt.Errorf("weir was still there %v after Ctrl-C", patience)
	}
	if !l.cmd.ProcessState.Success() {
		return fmt.Errorf("after Ctrl-C, weir ended with %v", l.cmd.ProcessState)
	}
	return nil
}
