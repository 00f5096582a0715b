package manual

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"
)

// asWeir is the variable that makes the test's binary the weir command.
const asWeir = "WEIR_MANUAL_COMMAND"

// Main is TestMain for a package that follows pages. Its binary then stands in for the command, whose main is weir.
func Main(m *testing.M, weir func()) {
	if os.Getenv(asWeir) != "" {
		weir()
		return
	}
	m.Run()
}

var self, _ = os.Executable()

// Weir returns the command, with no store.
func Weir(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, self, args...)
	cmd.Env = []string{asWeir + "=1"}
	return cmd
}

// Commands returns the words of each command in a shell block, with nothing for their variables.
func Commands(script string) (commands [][]string, err error) {
	file, err := parseShell(script)
	if err != nil {
		return nil, err
	}
	config := &expand.Config{CmdSubst: func(io.Writer, *syntax.CmdSubst) error { return nil }}
	syntax.Walk(file, func(n syntax.Node) bool {
		if call, ok := n.(*syntax.CallExpr); ok && err == nil {
			var words []string
			if words, err = expand.Fields(config, call.Args...); len(words) > 0 {
				commands = append(commands, installed(words))
			}
		}
		return true
	})
	return commands, err
}

// installed spells a command as it is once Weir is installed.
func installed(words []string) []string {
	if len(words) >= 3 && slices.Equal(words[:3], []string{"go", "run", "./cmd/weir"}) {
		return append([]string{"weir"}, words[3:]...)
	}
	return words
}

// exec runs one command of a block. Only programs that are known to stay in the scratch folder are run.
func (r *reader) exec(ctx context.Context, words []string) (err error) {
	words = slices.Clone(installed(words))
	name, args, path := words[0], words[1:], r.Programs[words[0]]
	switch {
	case name == "weir":
		path = self
	case name == "go" || name == "make":
		r.t.Logf("%s builds or tests the repository, and is only parsed", strings.Join(words, " "))
		return nil
	case slices.Contains([]string{"cat", "head", "ls", "mkdir"}, name):
		path = name
	case path == "":
		return fmt.Errorf("the test does not run %s; say what the block needs, as in ```sh needs=reader", name)
	case !slices.ContainsFunc(args, address.MatchString):
		return fmt.Errorf("%s is given no address, and would choose its own", name)
	}
	shell := interp.HandlerCtx(ctx)
	cmd := exec.CommandContext(ctx, path)
	cmd.Dir, cmd.Stdin, cmd.Stdout, cmd.Stderr = shell.Dir, shell.Stdin, shell.Stdout, shell.Stderr
	for name, v := range shell.Env.Each {
		if v.Exported {
			cmd.Env = append(cmd.Env, name+"="+v.String())
		}
	}
	if name == "weir" && len(args) > 0 && args[0] == "agent" {
		return errors.New("the test starts no agent; mark the block needs=cluster")
	} else if name == "weir" && len(args) > 0 && args[0] == "serve" {
		return r.serve(cmd, args)
	}
	for _, arg := range args {
		if arg, err = r.redirect(arg); err != nil {
			return err
		}
		cmd.Args = append(cmd.Args, arg)
	}
	var exit *exec.ExitError
	if err := cmd.Run(); !errors.As(err, &exit) || !exit.Exited() {
		return err
	}
	return interp.ExitStatus(exit.ExitCode())
}

var listening = regexp.MustCompile(`(http|postgresql)://127\.0\.0\.1:\d+`)

// serve starts the service on ports that are free, and leaves it running to the end of the page, as in another terminal.
func (r *reader) serve(like *exec.Cmd, args []string) error {
	shown := map[string]string{"http": "127.0.0.1:7410"}
	for flag, scheme := range map[string]string{"--listen": "http", "--postgres": "postgresql"} {
		if i := slices.Index(args, flag); i >= 0 && i+1 < len(args) {
			shown[scheme], args[i+1] = args[i+1], "127.0.0.1:0"
		}
	}
	cmd := exec.Command(self, append(args, "--listen", "127.0.0.1:0")...)
	cmd.Dir, cmd.Env = like.Dir, like.Env
	var log syncBuffer
	cmd.Stderr = &log
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	r.t.Cleanup(func() {
		_ = cmd.Process.Kill() // it may have ended by itself
		_ = cmd.Wait()
	})
	for lines := bufio.NewScanner(stdout); len(shown) > 0; {
		if !lines.Scan() {
			return fmt.Errorf("the service has ended: %s", log.String())
		}
		if found := listening.FindStringSubmatch(lines.Text()); found != nil {
			r.Addresses[found[1]+"://"+shown[found[1]]] = found[0]
			delete(shown, found[1])
		}
	}
	return nil
}
