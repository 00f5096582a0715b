//go:build integration

package serve_test

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/weir/weir/integration/cluster"
	"github.com/weir/weir/internal/steer"
	"github.com/weir/weir/internal/table"
	"github.com/weir/weir/internal/table/spread"
)

// A spreadRig has the table t, with its router on the first of three servers.
type spreadRig struct {
	*service
	cluster   cluster.Cluster
	addresses []string
}

func newSpreadRig(t *testing.T) spreadRig {
	r := spreadRig{service: newService(t), cluster: cluster.Use(t, cluster.Postgres, cluster.Postgres2, cluster.Postgres3)}
	t.Setenv("NODE_PASSWORD", r.cluster.Password)
	for _, server := range r.cluster.PostgresNodes {
		u, err := url.Parse(server)
		r.check(err)
		r.addresses = append(r.addresses, fmt.Sprintf("postgres://%s:${NODE_PASSWORD}@%s%s", u.User.Username(), u.Host, u.RequestURI()))
	}
	return r
}

func (r spreadRig) do(args ...string) []byte {
	r.Helper()
	out, err := r.weir(args...).CombinedOutput()
	if err != nil {
		r.Fatalf("weir %.200q: %v\n%s", args, err, out)
	}
	return out
}

func (r spreadRig) create() {
	r.do("table", "create", "t", "--columns", "id=integer", "--columns", "time=time")
	r.Cleanup(func() { _ = r.weir("table", "drop", "t", "--delete-rows").Run() })
	r.do("table", "tier", "t", "--key", "id", "--time", "time", "--hot", r.addresses[0])
	r.do("table", "nodes", "add", "t", "second", r.addresses[1])
}

func (r spreadRig) view() *table.View {
	v, err := table.In(r.home).ViewInPostgres(r.Context(), "t")
	r.check(err)
	return v
}

// move moves the region that has a key, and does something once the rows are copied.
func (r spreadRig) move(key, to string, meanwhile func()) {
	v := r.view()
	bound, err := v.Bound(key)
	r.check(err)
	r.check(v.ChangeNodes(r.Context(), spread.Options{Reached: func(s spread.Step) {
		if s == spread.Copied {
			meanwhile()
		}
	}}, func(k *spread.Keeper) error { return k.Move(r.Context(), bound, to) }))
}

// silence locks one of the tier's tables on a server, so that a survey gets no answer there.
func (r spreadRig) silence(server int, suffix string) (end func()) {
	tier, err := r.view().Nodes()
	r.check(err)
	conn, err := pgx.Connect(r.Context(), r.cluster.PostgresNodes[server])
	r.check(err)
	end = func() { _ = conn.Close(r.Context()) }
	r.Cleanup(end)
	_, err = conn.Exec(r.Context(), "BEGIN; LOCK TABLE "+tier.Shape.Table(suffix))
	r.check(err)
	return end
}

func (r spreadRig) scrape() string {
	answer, err := http.Get(r.url + "/metrics")
	r.check(err)
	defer answer.Body.Close()
	text, err := io.ReadAll(answer.Body)
	if err != nil || answer.StatusCode != http.StatusOK || !strings.Contains(string(text), "weir_deployments") {
		r.Fatalf("the scrape failed: %s, %v\n%s", answer.Status, err, text)
	}
	return string(text)
}

// shows waits for a scrape that has each of the texts, and none of those that begin with a minus.
func (r spreadRig) shows(texts ...string) {
	r.Helper()
	eventually(r.T, fmt.Sprintf("%q", texts), func() bool {
		metrics := r.scrape()
		return !slices.ContainsFunc(texts, func(text string) bool {
			text, unwanted := strings.CutPrefix(text, "-")
			return strings.Contains(metrics, text) == unwanted
		})
	})
}

func ofNode(metric, node string, value any) string {
	return fmt.Sprintf("weir_node_%s{node=%q,table=\"t\"} %v\n", metric, node, value)
}

func ofTable(metric string, value int) string {
	return fmt.Sprintf("weir_table_%s{table=\"t\"} %d\n", metric, value)
}

func TestMetricsFollowTheNodes(t *testing.T) {
	r := newSpreadRig(t)
	r.start()
	r.do("table", "create", "cold", "--columns", "id=integer")
	r.shows("-weir_table_", "-weir_node_")

	r.create()
	var rows []string
	for id := range 300 {
		rows = append(rows, fmt.Sprintf("(%d, '2201-01-01')", id))
	}
	r.do("sql", "INSERT INTO t VALUES "+strings.Join(rows, ", "))
	r.do("table", "nodes", "split", "t", "200")
	r.shows(ofTable("up", 1), ofTable("changing", 0), ofNode("regions", "first", 2), ofNode("rows", "first", 300), ofNode("up", "second", 1), ofNode("bytes", "second", 0), "-third")

	r.do("table", "nodes", "add", "t", "third", r.addresses[2])
	r.move("200", "third", func() { r.shows(ofTable("changing", 1), ofNode("rows", "first", 300), ofNode("rows", "third", 0)) })
	r.shows(ofTable("changing", 0), ofNode("rows", "first", 200), ofNode("rows", "third", 100), ofNode("regions", "third", 1),
		"-"+ofNode("bytes", "third", 0), "-"+ofNode("rows_per_second", "third", 0))

	// The survey cannot end while the router is silent, so a scrape that still has the nodes has not waited for it.
	end := r.silence(0, "routing")
	if metrics := r.scrape(); !strings.Contains(metrics, ofNode("rows", "third", 100)) {
		t.Errorf("with a silent router, the scrape lacks the last survey:\n%s", metrics)
	}
	end()
	end = r.silence(2, "rows")
	r.shows(ofNode("up", "third", 0), ofNode("rows", "first", 200))
	end()
	r.shows(ofNode("up", "third", 1))

	cluster.Kill(t, cluster.Postgres3)
	r.shows(ofTable("up", 1), ofNode("up", "third", 0), ofNode("regions", "third", 1), `-weir_node_rows{node="third"`, ofNode("up", "second", 1))
	cluster.Start(t, cluster.Postgres3)
	cluster.Kill(t, cluster.Postgres)
	r.shows(ofTable("up", 0), "-weir_node_")
	cluster.Start(t, cluster.Postgres)
	r.shows(ofTable("up", 1), ofNode("rows", "third", 100))

	r.do("table", "nodes", "drain", "t", "third")
	r.shows(ofNode("up", "second", 1), "-third")
	r.do("table", "drop", "t", "--delete-rows")
	r.shows("-weir_table_", "-weir_node_")
	r.check(r.end(syscall.SIGTERM))
	if log := r.log.String(); !strings.Contains(log, "cannot be surveyed") || strings.Contains(log, r.cluster.Password) {
		t.Errorf("the log does not tell of the router, or has its password:\n%s", log)
	}
}

func TestThePilotHoldsWhileATableIsRebalanced(t *testing.T) {
	r := newSpreadRig(t)
	r.create()
	run := r.weir("run", r.write("feed.yaml", `name: feed
operators:
  - {name: in, type: source, from: "-", format: csv, columns: {id: integer, time: time}, rate: 100/s}
  - {name: out, type: sink, input: in, to: "table:t"}
`), "--adapt", "--window", "1s")
	run.Stderr = &r.log
	feed, err := run.StdinPipe()
	r.check(err)
	r.check(run.Start())
	r.process = run
	stop, fed := make(chan struct{}), make(chan int, 1)
	go func() {
		defer feed.Close()
		fmt.Fprintln(feed, "id,time")
		for id := 0; ; id++ {
			select {
			case <-time.After(10 * time.Millisecond):
				fmt.Fprintf(feed, "%d,2201-01-01T00:00:00Z\n", id)
			case <-stop:
				fed <- id
				return
			case <-t.Context().Done():
				return
			}
		}
	}()

	// decided waits for a decision that has some words, and for others after it that have these causes.
	decided := func(words string, causes ...steer.Cause) {
		t.Helper()
		eventually(t, fmt.Sprint(words, causes), func() bool {
			left := causes
			for _, pilot := range decode[struct{ Pilots []steer.History }](t, r.do("status", "--json", "--decisions", "1000")).Pilots {
				for _, d := range pilot.Decisions {
					if len(left) > 0 && d.Cause == string(left[0]) && (len(left) < len(causes) || strings.Contains(d.Reason, words)) {
						left = left[1:]
					}
				}
			}
			return len(left) == 0
		})
	}
	decided("", steer.Steady)
	r.move("0", "second", func() {
		decided(`table "t" is being rebalanced: the move of every id from first to second is under way`, steer.Rebalancing)
	})
	decided("", steer.Rebalancing, steer.Measuring, steer.Steady)

	// A pilot that is stopped meanwhile cannot see this change under way.
	r.check(run.Process.Signal(syscall.SIGSTOP))
	r.do("table", "nodes", "split", "t", "50")
	r.check(run.Process.Signal(syscall.SIGCONT))
	decided("", steer.Rebalancing, steer.Steady, steer.Rebalancing, steer.Measuring, steer.Steady)

	close(stop)
	if err := run.Wait(); err != nil {
		t.Fatalf("%v\n%s", err, &r.log)
	}
	if got, want := string(r.do("sql", "SELECT count(*) AS n FROM t")), fmt.Sprintf("n\n%d\n", <-fed); got != want {
		t.Errorf("the table has %q, want %q", got, want)
	}
}
