//go:build integration

package nodes_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/weir/weir/integration/cluster"
	"github.com/weir/weir/internal/acceptance/tiertest"
	"github.com/weir/weir/internal/cli"
	"github.com/weir/weir/internal/table"
	"github.com/weir/weir/internal/table/delta"
	"github.com/weir/weir/internal/table/spread"
)

// doomVariable makes the process take a table, a change and its key and node, and kill itself at a step.
const doomVariable = "WEIR_NODES_DOOM"

func TestMain(m *testing.M) {
	if args := strings.Fields(os.Getenv(doomVariable)); len(args) > 0 {
		if err := changeWith(args[0], args[1], args[2], args[3], func(step spread.Step) {
			if string(step) == args[4] {
				_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
				select {}
			}
		}); err != nil {
			log.Fatal(err)
		}
		return
	}
	tiertest.Main(m)
}

var (
	servers = []string{cluster.Postgres, cluster.Postgres2, cluster.Postgres3}
	names   = []string{spread.FirstNode, "second", "third"}
)

func view(name string) (*table.View, error) {
	t, err := table.In(home()).Open(name)
	if err != nil {
		return nil, err
	}
	return t.View(background, delta.Latest)
}

func changeWith(name, kind, key, node string, reached func(spread.Step)) error {
	ctx := background
	v, err := view(name)
	if err != nil {
		return err
	}
	bound, err := v.Bound(key)
	if err != nil {
		return err
	}
	return v.ChangeNodes(ctx, spread.Options{Reached: reached}, func(k *spread.Keeper) error {
		switch kind {
		case "split":
			return k.Split(ctx, bound)
		case "merge":
			return k.Merge(ctx, bound)
		}
		return k.Move(ctx, bound, node)
	})
}

// A rig is a table with the columns id, time and v, whose hot tier is on the first server.
type rig struct {
	*testing.T
	cluster.Cluster
	name string
}

func weir(args ...string) (out, errs string, code int) {
	var stdout, stderr strings.Builder
	code = cli.Run(background, args, strings.NewReader(""), &stdout, &stderr)
	return stdout.String(), stderr.String(), code
}

// newRig adds so many nodes besides the first. In the end it drops the table, which must leave nothing on any server.
func newRig(t *testing.T, nodes int) rig {
	r := rig{t, cluster.Use(t, servers...), strings.ToLower(t.Name())[:20]}
	t.Setenv(cluster.NodeVariable, r.Password)
	const things = "SELECT (SELECT count(*) FROM pg_class WHERE relname LIKE 'weir%') + (SELECT count(*) FROM pg_foreign_server)"
	before := r.sum(things)
	r.expect(0, "Made", "table", "create", r.name, "--columns", "id=integer", "--columns", "time=time", "--columns", "v=integer")
	r.expect(0, "Moved 0", "table", "tier", r.name, "--key", "id", "--time", "time", "--hot", r.Nodes()[0])
	t.Cleanup(func() {
		if r.expect(0, "", "table", "drop", r.name, "--delete-rows"); r.sum(things) != before {
			t.Errorf("the servers had %d tables and the like, and now have %d", before, r.sum(things))
		}
		r.checkNoReplication()
	})
	for i := 1; i <= nodes; i++ {
		r.nodes(0, "Added", "add", names[i], r.Nodes()[i])
	}
	return r
}

func (r rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r rig) expect(code int, want string, args ...string) string {
	r.Helper()
	out, errs, got := weir(args...)
	if got != code || !strings.Contains(out+errs, want) || strings.Contains(out+errs, r.Password) {
		r.Fatalf("weir %.300q exited with %d, and printed\n%s%s\nwant %d and %q", args, got, out, errs, code, want)
	}
	return out
}

func (r rig) nodes(code int, want, verb string, args ...string) string {
	r.Helper()
	return r.expect(code, want, append([]string{"table", "nodes", verb, r.name}, args...)...)
}

// sql runs a statement, in which T is the table.
func (r rig) sql(code int, want, statement string) string {
	r.Helper()
	return r.expect(code, want, "sql", "--no-store", strings.ReplaceAll(statement, " T ", " "+r.name+" "))
}

const fresh = "2201-01-01"

func (r rig) fill(from, to int, time string) {
	r.Helper()
	text, path := []byte("id,time,v\n"), filepath.Join(r.TempDir(), "rows.csv")
	for id := from; id < to; id++ {
		text = fmt.Appendf(text, "%d,%sT00:00:00Z,0\n", id, time)
	}
	r.must(os.WriteFile(path, text, 0o600))
	r.sql(0, fmt.Sprint("INSERT ", to-from), "INSERT INTO T SELECT * FROM '"+path+"'")
}

// cut gives a node the keys from one on.
func (r rig) cut(key int, node string) {
	r.Helper()
	r.nodes(0, "Split", "split", fmt.Sprint(key))
	r.nodes(0, "Moved", "move", fmt.Sprint(key), node)
}

func (r rig) survey() (s spread.Survey) {
	r.Helper()
	r.must(json.Unmarshal([]byte(r.nodes(0, "", "show", "--json")), &s))
	return s
}

func (r rig) tierName() string {
	v, err := view(r.name)
	r.must(err)
	tier, err := v.Nodes()
	r.must(err)
	return tier.Name
}

// on runs a query for a number on one server. In it, TIER stands for the start of the tier's names.
func (r rig) on(server int, query string) (n int) {
	r.Helper()
	if strings.Contains(query, "TIER") {
		query = strings.ReplaceAll(query, "TIER", r.tierName())
	}
	conn, err := pgx.Connect(background, r.PostgresNodes[server])
	r.must(err)
	defer conn.Close(background)
	r.must(conn.QueryRow(background, query).Scan(&n))
	return n
}

func (r rig) sum(query string) int {
	r.Helper()
	return r.on(0, query) + r.on(1, query) + r.on(2, query)
}

func (r rig) checkNoReplication() {
	r.Helper()
	for _, catalog := range []string{"pg_replication_slots", "pg_subscription", "pg_publication", "pg_replication_origin"} {
		if n := r.sum("SELECT count(*) FROM " + catalog); n > 0 {
			r.Fatalf("%s has %d left", catalog, n)
		}
	}
}

var background = context.Background()

func home() string { return os.Getenv("WEIR_HOME") }
