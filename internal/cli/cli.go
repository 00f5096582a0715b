// Package cli is the weir command. Each subcommand parses its arguments, calls one package, and prints.
//
// A file named for a command holds it: table_create.go has weir table create. The files flags_*.go hold flags that
// several share. A command's Use and its flags' placeholders drive the checks of arguments, the help and completion.
// Begin with [Run] and newRoot.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/optimizer"
	"github.com/weir/weir/internal/prose"
	"github.com/weir/weir/internal/table/spread"
)

// The exit codes.
const (
	exitFailure     = 1
	exitBadInput    = 2
	exitNoPlan      = 3
	exitFaults      = 3 // of a check that found some
	exitInterrupted = 130
)

// An exit is an error that has been reported already, and only sets the code.
type exit int

func (e exit) Error() string { return fmt.Sprint("exit ", int(e)) }

// Main runs the command that the process was started with, and returns its exit code.
// The first Ctrl-C stops it cleanly, and a second one at once.
func Main() int {
	signal.Ignore(syscall.SIGPIPE) // a closed pipe is then an error from Write, which a run can end on
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	go func() {
		if isSolve(os.Args[1:]) {
			time.Sleep(briefly)
		}
		signals := make(chan os.Signal, 1)
		signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
		<-signals
		signal.Stop(signals)
		stop()
	}()
	return Run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
}

func isSolve(args []string) bool { return len(args) > 0 && args[0] == "solve" }

// Run runs one command, and returns its exit code.
func Run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	c := newConsole(stdin, stdout, stderr)
	c.args = args
	root := newRoot(c)
	understood := false
	root.PersistentPreRun = func(*cobra.Command, []string) { understood = true }
	root.SetArgs(shieldComment(args))
	root.SetOut(stdout)
	root.SetErr(stderr)
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !understood {
		fmt.Fprintf(stderr, "weir: %s\nUsage: %s\nSee '%s --help'.\n", prose.Printable(err.Error()), usageLine(cmd), cmd.CommandPath())
		return exitBadInput
	}
	return report(stderr, err)
}

// report prints an error, and returns the exit code for it.
func report(stderr io.Writer, err error) int {
	var reported exit
	code := exitFailure
	switch {
	case err == nil || errors.Is(err, syscall.EPIPE):
		return 0
	case errors.As(err, &reported):
		return int(reported)
	case errors.Is(err, context.Canceled):
		fmt.Fprintln(stderr, "weir: interrupted")
		return exitInterrupted
	case errors.As(err, new(*optimizer.Infeasible)), errors.As(err, new(*spread.NoRoom)):
		code = exitNoPlan
	case diag.IsBadInput(err):
		code = exitBadInput
	}
	for _, one := range diag.Split(err) {
		complain(stderr, one)
	}
	return code
}

// complain prints one error. It begins with the place of a mistake, which editors can follow, or else with who is speaking.
func complain(stderr io.Writer, err error) {
	prefix := "weir: "
	if e, ok := errors.AsType[*diag.Error](err); ok && e.Pos.String() != "" {
		prefix = ""
	}
	fmt.Fprintln(stderr, prefix+prose.Printable(err.Error()))
}
