package cli_test

import (
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/weir/weir/internal/cli"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"weir": func() { os.Exit(cli.Main()) }})
}

// TestScripts runs the scripts in testdata, in which "exits N COMMAND…" expects that exit code, and "listening ADDRESS" waits for a server.
func TestScripts(t *testing.T) {
	scripts, _ := filepath.Glob("testdata/*.txtar") // the pattern is valid
	testscript.Run(t, testscript.Params{Files: scripts, Setup: func(env *testscript.Env) error {
		env.Setenv("WEIR_HOME", filepath.Join(env.WorkDir, "home"))
		examples, err := filepath.Abs("../../examples")
		if err != nil {
			return err
		}
		env.Setenv("EXAMPLES", examples)
		closed, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return err
		}
		env.Setenv("CLOSED_PORT", closed.Addr().String())
		return closed.Close()
	}, Cmds: map[string]func(*testscript.TestScript, bool, []string){
		"listening": func(ts *testscript.TestScript, _ bool, args []string) {
			for began := time.Now(); ; time.Sleep(10 * time.Millisecond) {
				if conn, err := net.Dial("tcp", args[0]); err == nil || time.Since(began) > time.Minute {
					ts.Check(err)
					ts.Check(conn.Close())
					return
				}
			}
		},
		"exits": func(ts *testscript.TestScript, _ bool, args []string) {
			var failed *exec.ExitError
			if err := ts.Exec(args[1], args[2:]...); !errors.As(err, &failed) || strconv.Itoa(failed.ExitCode()) != args[0] {
				ts.Fatalf("got %v, want exit status %s", err, args[0])
			}
		},
	}})
}
