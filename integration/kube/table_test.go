//go:build integration

package kube

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/weir/weir/integration/cluster"
	"github.com/weir/weir/internal/cli"
)

func weir(t *testing.T, code int, args ...string) string {
	t.Helper()
	var out strings.Builder
	if got := cli.Run(context.Background(), args, strings.NewReader(""), &out, &out); got != code {
		t.Fatalf("weir %.200q: exit %d, want %d\n%s", args, got, code, &out)
	}
	return out.String()
}

// wholeTable has Weir's own commands grow and shrink the set. A database of the test cluster's stands in for the pod's server.
func wholeTable(t *testing.T, s site) {
	c := cluster.Use(t, cluster.Postgres, cluster.Postgres2)
	t.Setenv("WEIR_HOME", t.TempDir())
	t.Setenv("WEIR_NODES_PASSWORD", c.Password)
	at := func(server int, database string) string {
		u, err := url.Parse(c.PostgresNodes[server])
		if err != nil {
			t.Fatal(err)
		}
		return fmt.Sprintf("postgres://%s:${WEIR_NODES_PASSWORD}@%s/%s?%s", c.User, u.Host, database, u.RawQuery)
	}
	conn, err := pgx.Connect(t.Context(), c.PostgresNodes[1])
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	for _, statement := range []string{`DROP DATABASE IF EXISTS "weir-nodes-0" WITH (FORCE)`, `CREATE DATABASE "weir-nodes-0"`} {
		if _, err := conn.Exec(t.Context(), statement); err != nil {
			t.Fatal(err)
		}
	}
	s.admin("scale", "statefulset/weir-nodes", "--replicas=0")
	eventually(t, "the pod has gone", func() bool { return !s.has("pod/weir-nodes-0") })

	weir(t, 0, "table", "create", "ais", "--columns", "id=integer", "--columns", "time=time")
	defer weir(t, 0, "table", "drop", "ais", "--delete-rows")
	weir(t, 0, "table", "tier", "ais", "--key", "id", "--time", "time", "--hot", at(0, "postgres"))
	var rows []string
	for id := range 2000 {
		rows = append(rows, fmt.Sprintf("(%d, '2201-01-01')", id))
	}
	weir(t, 0, "sql", "INSERT INTO ais VALUES "+strings.Join(rows, ", "))
	weir(t, 0, "table", "nodes", "add", "ais", "first", at(0, "postgres"), "--size", "150KiB")

	set := []string{"--statefulset", s.namespace + "/weir-nodes", "--pod-address", at(1, "{pod}")}
	balance := append([]string{"table", "nodes", "balance", "ais", "--apply"}, set...)
	var said strings.Builder
	code := make(chan int, 1)
	ctx, stop := context.WithCancel(t.Context())
	defer stop() // or after a failure, dropping the table would wait for the balance
	go func() { code <- cli.Run(ctx, balance, strings.NewReader(""), &said, &said) }()
	s.report(node(0), ready)
	if <-code != 0 || !strings.Contains(said.String(), "to weir-nodes-0") {
		t.Fatalf("no rows moved to the pod:\n%s", &said)
	}
	if refusal := weir(t, 3, append([]string{"table", "nodes", "drain", "ais", "weir-nodes-0"}, set...)...); !strings.Contains(refusal, "cannot be released") {
		t.Errorf("the refusal is %q", refusal)
	}
	s.wantReplicas(1)

	weir(t, 0, "table", "nodes", "set", "ais", "--size", "1GiB")
	weir(t, 0, append([]string{"table", "nodes", "drain", "ais", "weir-nodes-0"}, set...)...)
	s.wantReplicas(0)
	if got := weir(t, 0, "sql", "SELECT count(*), sum(id) FROM ais"); !strings.Contains(got, "2000,1999000") {
		t.Errorf("the table has %q", got)
	}
}
