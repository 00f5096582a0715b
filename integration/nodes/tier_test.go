//go:build integration

package nodes_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/weir/weir/integration/cluster"
	"github.com/weir/weir/internal/acceptance/tiertest"
	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/table"
)

func TestASpreadTierPassesATiersCases(t *testing.T) {
	c := cluster.Use(t, servers...)
	t.Setenv(cluster.NodeVariable, c.Password)
	wide := tiertest.Suite{Hot: c.Nodes()[0], Nodes: c.Nodes()[1:], Cuts: []string{"7", "70"}}
	t.Run("Model", wide.Model)
	t.Run("Values", wide.Values)
	t.Run("Kills", wide.Kills)
	narrow := wide
	narrow.Cuts = []string{"1"} // since these expect the rows that they add to appear in order
	t.Run("Crowd", narrow.Crowd)
	t.Run("Stream", narrow.Stream)
}

func TestADeadNodeFailsOnlyWhatNeedsIt(t *testing.T) {
	r := newRig(t, 2)
	r.fill(-100, 0, "2001-01-01")
	r.expect(0, "Moved 100", "table", "tier", r.name)
	r.fill(0, 30_000, fresh)
	r.cut(10_000, "second")
	r.cut(20_000, "third")
	rows := r.snapshot()
	_, err := rows.Sample([]int{0}, 12_000)
	r.must(err)
	cluster.Kill(t, cluster.Postgres2)

	if _, err := count(rows); err == nil || !strings.Contains(err.Error(), `its node "second"`) {
		t.Errorf("a query that was under way gave %v", err)
	}
	for _, statement := range []string{"SELECT * FROM T ", "SELECT count(*) FROM T WHERE id > 19990", "DELETE FROM T WHERE id >= 0", "INSERT INTO T VALUES (40000, '2201-01-01', 0), (10000, '2201-01-01', 0)"} {
		if out := r.sql(1, `its node "second" at postgres://`, statement); out != "" {
			t.Errorf("%s printed %.100s", statement, out)
		}
	}
	r.sql(0, "\n20100\n", "SELECT count(*) FROM T WHERE id < 10000 OR id >= 20000")
	r.sql(0, "UPDATE 1", "UPDATE T SET v = 1 WHERE id = 25000")
	r.nodes(0, "down", "show")
	r.nodes(0, `its node "second"`, "balance")
	r.nodes(1, "its rows are nowhere else", "drain", "second")
	r.nodes(1, `its node "second"`, "move", "0", "second")
	r.nodes(0, "Moved", "move", "0", "third")
	cluster.Start(t, cluster.Postgres2)
	r.sql(0, "\n30100,1\n", "SELECT count(*), sum(v) FROM T ")
}

func (r rig) snapshot() table.Rows {
	v, err := view(r.name)
	r.must(err)
	rows, err := v.Rows(r.Context())
	r.must(err)
	r.Cleanup(func() { rows.Close() })
	return rows
}

func count(rows table.Rows) (n int, err error) {
	defer rows.Close()
	err = connector.Each(background, rows, connector.Request{Columns: []int{0}}, func(b, _ *batch.Batch) error {
		n += b.Rows
		return nil
	})
	return n, err
}

// A query that has not come to any node yet is the one that a move, between nodes or to the cold tier, could most easily rob.
func TestASlowQueryKeepsItsRows(t *testing.T) {
	r := newRig(t, 0)
	r.fill(0, 100, "2001-01-01")
	unspread := r.snapshot()
	r.nodes(0, "Added", "add", "second", r.Nodes()[1])
	spread := r.snapshot()
	r.cut(50, "second")
	r.nodes(0, "Not tidied up: the move of id ≥ 50 from first to second", "show")
	r.checkNoReplication()
	moved := make(chan string)
	go func() {
		_, errs, _ := weir("table", "tier", r.name)
		moved <- errs
	}()
	for r.on(0, "SELECT log_version FROM TIER_state") == 0 {
		time.Sleep(10 * time.Millisecond)
	}
	r.sql(0, "\n100\n", "SELECT count(*) FROM T ")
	for _, rows := range []table.Rows{unspread, spread} {
		if n, err := count(rows); n != 100 || err != nil {
			t.Errorf("a query read %d rows, %v", n, err)
		}
	}
	if said := <-moved; !strings.Contains(said, "Moved 100 rows") {
		t.Error(said)
	}
	if r.resume(); r.sum("SELECT count(*) FROM pg_tables WHERE tablename = 'TIER_rows'") != 2 || r.on(0, "SELECT count(*) FROM TIER_rows")+r.on(1, "SELECT count(*) FROM TIER_rows") > 0 {
		t.Error("rows are left on the nodes")
	}
}

func TestADeliveryThatReachedOneNodeComesOnce(t *testing.T) {
	r := newRig(t, 1)
	r.cut(5, "second")
	v, err := view(r.name)
	r.must(err)
	to, err := table.In(home()).NewDestination(r.name, v.Schema, true)
	r.must(err)
	defer to.Close()
	deliver := func(from, until int, count int64) error {
		rows := batch.New(v.Schema.Types())
		for id := from; id < until; id++ {
			rows.AppendValues(id, time.Now().UnixMicro(), 0)
		}
		if had, err := to.Open(t.Context(), "job"); err != nil || had != count-1 {
			return fmt.Errorf("it has had %d, %w", had, err)
		}
		return to.Deliver(t.Context(), []connector.Entry{{Rows: rows}}, count)
	}
	r.must(deliver(0, 10, 1))
	// As if the first node had committed, and then neither the second nor the router.
	r.on(1, "WITH gone AS (DELETE FROM TIER_rows) SELECT 0")
	r.on(0, "WITH gone AS (DELETE FROM TIER_streams WHERE name = 'job') SELECT 0")
	r.must(deliver(0, 10, 1))
	r.sql(0, "\n10,10\n", "SELECT count(*), count(DISTINCT id) FROM T ")
	for range 2 {
		if err := deliver(9, 12, 2); err == nil || !strings.Contains(err.Error(), "has the key id = 9") {
			t.Errorf("a key that really came twice gave %v", err)
		}
	}
}

func TestKeysOfTextAndOfSeveralColumns(t *testing.T) {
	r := newRig(t, 0)
	r.name = "texts"
	r.expect(0, "Made", "table", "create", r.name, "--columns", "time=time", "--columns", "ship=string")
	r.expect(0, "Moved 0", "table", "tier", r.name, "--key", "ship,time", "--time", "time", "--hot", r.Nodes()[0])
	defer r.expect(0, "", "table", "drop", r.name, "--delete-rows")
	const awkward = `M'; DROP "x" \ ?é`
	r.sql(0, "INSERT 4", "INSERT INTO T VALUES ('2201-01-01', ''), ('2201-01-01', 'Zed'), ('2201-01-02', 'Zed'), ('2201-01-01', 'Ann')")
	r.nodes(0, "Added", "add", "second", r.Nodes()[1])
	r.nodes(0, "Split every ship at "+awkward, "split", awkward)
	r.nodes(0, "Moved ship ≥ "+awkward, "move", "Z", "second")
	r.sql(2, "has the key", "INSERT INTO T VALUES ('2201-01-03', 'Ann'), ('2201-01-02', 'Zed')")
	r.sql(2, `"ship" says which node a row is on`, "UPDATE T SET ship = 'Al' WHERE ship = 'Zed'")
	r.sql(0, "UPDATE 4", "UPDATE T SET time = time + INTERVAL '1' DAY")
	if s := r.survey(); s.Nodes[0].Rows != 2 || s.Nodes[1].Rows != 2 || r.on(1, "SELECT count(*) FROM TIER_rows") != 2 {
		t.Errorf("the nodes have %+v", s.Nodes)
	}
}
