//go:build integration

// Package manual_test follows the pages that need a real server.
package manual_test

import (
	"context"
	"crypto/rand"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/weir/weir"
	"github.com/weir/weir/integration/cluster"
	"github.com/weir/weir/internal/manual"
)

func TestMain(m *testing.M) { manual.Main(m, weir.Main) }

// follow follows each page that has a block with this need.
func follow(t *testing.T, need string, means func(t *testing.T, name string) manual.Means) {
	followed, marked := 0, regexp.MustCompile("```sh needs="+need+"\n")
	for _, p := range manual.Read(t) {
		if marked.MatchString(p.Text) {
			followed++
			t.Run(p.Path, func(t *testing.T) {
				m := means(t, "manual_"+strings.ToLower(rand.Text()[:8]))
				m.Has = []string{need}
				manual.Follow(t, p, m)
			})
		}
	}
	if followed == 0 {
		t.Error("no page needs", need)
	}
}

func TestPagesThatNeedKafka(t *testing.T) {
	c := cluster.Use(t, cluster.Kafka)
	follow(t, "kafka", func(_ *testing.T, name string) manual.Means {
		return manual.Means{Addresses: map[string]string{"kafka://localhost:9092/": "kafka://" + c.Kafka + "/" + name + "_"}}
	})
}

func TestPagesThatNeedPsql(t *testing.T) {
	c := cluster.Use(t, cluster.Postgres)
	follow(t, "psql", func(*testing.T, string) manual.Means {
		return manual.Means{Programs: map[string]string{"psql": c.Psql}}
	})
}

func TestPagesThatNeedPostgres(t *testing.T) {
	c := cluster.Use(t, cluster.Postgres, cluster.Postgres2)
	follow(t, "postgres", func(t *testing.T, name string) manual.Means {
		means := manual.Means{Addresses: map[string]string{}, Env: []string{cluster.NodeVariable + "=" + c.Password}}
		for i, host := range []string{"db1", "db2"} {
			execute(t, c.PostgresNodes[i], "CREATE DATABASE "+name)
			t.Cleanup(func() { execute(t, c.PostgresNodes[i], "DROP DATABASE "+name+" WITH (FORCE)") })
			server, err := url.Parse(c.PostgresNodes[i])
			if err != nil {
				t.Fatal(err)
			}
			own := strings.Replace(c.Nodes()[i], server.Host+server.Path, server.Host+"/"+name, 1)
			means.Addresses["postgres://weir:${"+cluster.NodeVariable+"}@"+host+"/ships"] = own
		}
		return means
	})
}

func execute(t *testing.T, address, statement string) {
	ctx := context.Background() // the test's own has ended before its cleanup
	conn, err := pgx.Connect(ctx, address)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, statement); err != nil {
		t.Fatal(err)
	}
}
