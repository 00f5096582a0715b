// Package tiertest has the cases that a hot tier must pass, whatever its database. Begin with [Main] and [Suite.Run].
package tiertest

import (
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/weir/weir/internal/cli"
	"github.com/weir/weir/internal/connector/kafka"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/table"
	"github.com/weir/weir/internal/table/delta"
)

// childVariable has a subprocess's role and arguments, one a line.
const childVariable = "WEIR_TIERTEST_CHILD"

// Main runs a package's tests in a home of their own or, in a subprocess, plays its role.
func Main(m *testing.M) {
	if role := os.Getenv(childVariable); role != "" {
		if err := play(strings.Split(role, "\n")); err != nil {
			log.Fatal(err)
		}
		return
	}
	home, err := os.MkdirTemp("", "weir-home-")
	if err == nil {
		err = os.Setenv("WEIR_HOME", home)
	}
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(home)
	m.Run()
}

func play(args []string) error {
	if args[0] != "move" {
		_, err := weir(args...)
		return err
	}
	return Suite{Via: args[2]}.move(args[1], time.Now(), func(step table.Step) {
		if string(step) == args[3] {
			_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
			select {}
		}
	})
}

// child returns a subprocess that runs weir or, given move, a table, a route and a step, kills itself at that step.
func child(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), os.Args[0])
	cmd.Env, cmd.Stderr = append(os.Environ(), childVariable+"="+strings.Join(args, "\n")), new(strings.Builder)
	return cmd
}

// killed reports whether a subprocess has ended by SIGKILL. Any other failure is the test's.
func killed(t *testing.T, cmd *exec.Cmd, err error) bool {
	t.Helper()
	if cmd.ProcessState != nil && cmd.ProcessState.Sys().(syscall.WaitStatus).Signal() == syscall.SIGKILL {
		return true
	} else if err != nil {
		t.Errorf("%v: %s", err, cmd.Stderr)
	}
	return false
}

// A Suite names a hot tier's database and a way for its moves, as weir table tier does. Either may be empty.
type Suite struct {
	Hot, Via string
	// Nodes are the addresses of further nodes, and Cuts the key from which each has the rows.
	Nodes, Cuts []string
}

// Run runs every case.
func (s Suite) Run(t *testing.T) {
	for name, test := range map[string]func(*testing.T){
		"Model": s.Model, "Values": s.Values, "Aggregates": s.Aggregates, "Snapshots": s.Snapshots, "Kills": s.Kills, "Crowd": s.Crowd, "Stream": s.Stream,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t)
		})
	}
}

func weir(args ...string) (string, error) {
	var out, errs strings.Builder
	if cli.Run(context.Background(), args, strings.NewReader(""), &out, &errs) != 0 {
		return "", fmt.Errorf("weir %.300q: %s", args, &errs)
	}
	return strings.TrimSpace(out.String()), nil
}

func must(t *testing.T, args ...string) string {
	t.Helper()
	out, err := weir(args...)
	check(t, err)
	return out
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// ask runs a statement, and returns what it prints after any header.
func ask(format string, args ...any) (string, error) {
	out, err := weir("sql", "--no-store", fmt.Sprintf(format, args...))
	if strings.HasPrefix(format, "SELECT") {
		_, out, _ = strings.Cut(out, "\n")
	}
	return out, err
}

func expect(t *testing.T, want, format string, args ...any) {
	t.Helper()
	if got, err := ask(format, args...); err != nil || got != want {
		t.Fatalf("%.300s\ngot  %q, %v\nwant %q", fmt.Sprintf(format, args...), got, err, want)
	}
}

var tables atomic.Int64

// create makes a table with the columns id and time, and then the given ones. Its rows stay hot for an hour.
func (s Suite) create(t *testing.T, key string, columns ...string) string {
	t.Helper()
	name := fmt.Sprint("t", tables.Add(1))
	args := []string{"table", "create", name, "--columns", "id=integer", "--columns", "time=time"}
	for _, c := range columns {
		args = append(args, "--columns", c)
	}
	must(t, args...)
	must(t, "table", "tier", name, "--key", key, "--time", "time", "--hot", s.Hot)
	t.Cleanup(func() { must(t, "table", "drop", name, "--delete-rows") })
	for i, cut := range s.Cuts {
		must(t, "table", "nodes", "add", name, fmt.Sprint("n", i), s.Nodes[i])
		if !strings.HasPrefix(key, "id") {
			break
		}
		must(t, "table", "nodes", "split", name, cut)
		must(t, "table", "nodes", "move", name, cut, fmt.Sprint("n", i))
	}
	return name
}

func view(name string) (*table.View, error) {
	catalog, err := table.Home()
	if err != nil {
		return nil, err
	}
	t, err := catalog.Open(name)
	if err != nil {
		return nil, err
	}
	return t.View(context.Background(), delta.Latest)
}

func (s Suite) move(name string, now time.Time, reached func(table.Step)) error {
	m := table.Moving{Now: now, Reached: reached}
	if s.Via != "" {
		address, err := kafka.Parse(document.Location{Text: s.Via})
		if err != nil {
			return err
		}
		m.Via = address.Relay
	}
	v, err := view(name)
	if err != nil {
		return err
	}
	tiers, err := v.Tiers(context.Background())
	if err != nil {
		return err
	}
	defer tiers.Close()
	_, err = tiers.Move(context.Background(), m)
	return err
}

// Rows of these times are always due to move, and never.
const (
	old   = "2001-01-01"
	fresh = "2201-01-01"
)

// values spells rows with the ids from one up to another, and then the same rest.
func values(from, to int, rest string) string {
	var rows []string
	for id := from; id < to; id++ {
		rows = append(rows, fmt.Sprintf("(%d, %s)", id, rest))
	}
	return strings.Join(rows, ", ")
}

// tally is what count(*), count(DISTINCT id) and max(id) are for the ids below n.
func tally(n int) string { return fmt.Sprintf("%d,%d,%d", n, n, n-1) }

const tallyQuery = "SELECT count(*), count(DISTINCT id), max(id) FROM %s"
