// Package cli is the weir command. Each subcommand parses its arguments, calls one package, and prints.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/optimizer"
	"github.com/weir/weir/internal/prose"
	"github.com/weir/weir/internal/table/spread"
	"github.com/weir/weir/internal/version"
)

// The exit codes.
const (
	exitFailure     = 1
	exitBadInput    = 2
	exitNoPlan      = 3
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
	root := &cobra.Command{
		Use:   "weir",
		Short: "Weir finds the best way to run a streaming workflow, and runs it.",
		Example: `  weir run examples/ships/workflow.yaml
  weir sql "SELECT mmsi, max(sog) FROM 'examples/ships/data/*.csv.gz' GROUP BY mmsi"`,
		SilenceUsage: true, SilenceErrors: true,
	}
	understood := false
	root.PersistentPreRun = func(*cobra.Command, []string) { understood = true }
	if root.AddCommand(solveCommand(c)); !isSolve(args) { // which is over before the others could be described
		root.AddCommand(runCommand(c), sqlCommand(c), tableCommand(c), planCommand(c), calibrateCommand(c), modelCommand(c), schemaCommand(c),
			qualityCommand(c),
			tuneCommand(c), statusCommand(c), stopCommand(c), agentCommand(c), serveCommand(c), orderCommand(c))
		root.AddCommand(processCommand(c), initCommand(c), versionCommand(c))
		root.Flags().Bool("version", false, "Print Weir's version.")
		root.Version = version.Current().String()
		root.SetVersionTemplate("{{.Version}}\n")
	}
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	cmd, err := root.ExecuteContextC(ctx)
	if err != nil && !understood {
		fmt.Fprintf(stderr, "weir: %s\nSee '%s --help'.\n", strings.TrimSpace(err.Error()), cmd.CommandPath())
		return exitBadInput
	}
	return report(stderr, err)
}

// report prints an error, and returns the exit code for it.
func report(stderr io.Writer, err error) int {
	var reported exit
	code, prefix := exitFailure, "weir: "
	switch {
	case err == nil || errors.Is(err, syscall.EPIPE):
		return 0
	case errors.As(err, &reported):
		return int(reported)
	case errors.Is(err, context.Canceled):
		return exitInterrupted
	case errors.As(err, new(*optimizer.Infeasible)), errors.As(err, new(*spread.NoRoom)):
		code = exitNoPlan
	case diag.IsBadInput(err):
		code, prefix = exitBadInput, ""
	}
	for _, one := range diag.Split(err) {
		fmt.Fprintln(stderr, prefix+prose.Printable(one.Error()))
	}
	return code
}

// one accepts exactly one argument.
func one(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("%s takes %s, and got %d arguments", cmd.Name(), what, len(args))
		}
		return nil
	}
}

// some accepts one argument or more.
func some(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return fmt.Errorf("%s takes %s, or several, and got none", cmd.Name(), what)
		}
		return nil
	}
}
