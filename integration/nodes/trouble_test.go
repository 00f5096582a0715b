//go:build integration

package nodes_test

import (
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/weir/weir/internal/table/spread"
)

// session connects to a server until the test ends. It returns what runs statements there, with TIER as in [rig.on].
func (r rig) session(server int) func(statements string) {
	conn, err := pgx.Connect(background, r.PostgresNodes[server])
	r.must(err)
	r.Cleanup(func() { conn.Close(background) })
	name := r.tierName()
	return func(statements string) {
		r.Helper()
		_, err := conn.Exec(background, strings.ReplaceAll(statements, "TIER", name))
		r.must(err)
	}
}

func TestASilentNodeHoldsNoWriterUp(t *testing.T) {
	r := newRig(t, 1)
	r.fill(0, 10, fresh)
	run := r.session(0)
	// The source stops answering just when writers wait, and until this connection lets it go on.
	run(`SELECT pg_advisory_lock(13);
		CREATE FUNCTION pg_temp.stall() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN
			PERFORM pg_advisory_xact_lock(13) FROM pg_locks WHERE classid = 2003134835 AND mode = 'ExclusiveLock' AND granted; RETURN NEW; END$$;
		CREATE TRIGGER stall BEFORE INSERT ON TIER_marks FOR EACH ROW EXECUTE FUNCTION pg_temp.stall()`)
	moved := make(chan error, 1)
	go func() { moved <- changeWith(r.name, "move", "0", "second", nil) }()
	for len(moved) == 0 && r.on(0, "SELECT count(*) FROM pg_locks WHERE objid = 13 AND NOT granted") == 0 {
		time.Sleep(10 * time.Millisecond)
	}
	r.sql(0, "UPDATE 10", "UPDATE T SET v = 1")
	run("SELECT pg_advisory_unlock(13)")
	r.must(<-moved)
	r.sql(0, "\n10,10\n", "SELECT count(*), sum(v) FROM T ")
}

func TestASuspendedWeirLosesItsTurn(t *testing.T) {
	r := newRig(t, 1)
	r.fill(0, 10, fresh)
	err := changeWith(r.name, "move", "0", "second", func(step spread.Step) {
		if step == spread.Switching {
			r.sql(0, "UPDATE 10", "UPDATE T SET v = 1")
		}
	})
	if r.checkNoReplication(); err == nil || r.survey().Regions[0].Node != spread.FirstNode {
		t.Errorf("the move went on after a write had passed it: %v", err)
	}
	r.sql(0, "\n10,10\n", "SELECT count(*), sum(v) FROM T ")
}

func TestAMistakenFirstNodeSpreadsNothing(t *testing.T) {
	r := newRig(t, 0)
	r.nodes(2, "does not exist", "add", "second", r.database(1, "misspelt"))
	r.nodes(2, `is the node "first" already`, "add", "second", r.Nodes()[0])
	r.nodes(2, "has no nodes", "show")
}

// database gives the address of another database on a server.
func (r rig) database(server int, name string) string {
	address, query, _ := strings.Cut(r.Nodes()[server], "?")
	return strings.TrimSuffix(address[:strings.LastIndex(address, "/")+1]+name+"?"+query, "?")
}

// The nodes are databases of the router's own server.
func TestAWipedNodeCanBeDrained(t *testing.T) {
	r := newRig(t, 0)
	r.fill(0, 10, fresh)
	run := r.session(0)
	for _, name := range []string{"dropped", "emptied"} {
		run("CREATE DATABASE " + name)
		defer run("DROP DATABASE IF EXISTS " + name + " WITH (FORCE)")
		r.nodes(0, "Added", "add", name, r.database(0, name))
	}
	if changeWith(r.name, "move", "0", "emptied", func(step spread.Step) {
		if step == spread.Begun {
			run("DROP DATABASE emptied WITH (FORCE)")
			run("CREATE DATABASE emptied")
		}
	}) == nil {
		t.Error("rows moved to a database that is no node")
	}
	run("DROP DATABASE dropped WITH (FORCE)")
	r.nodes(0, "Removed the node emptied", "drain", "emptied")
	r.nodes(0, "Removed the node dropped", "drain", "dropped")
	if s := r.survey(); len(s.Nodes) != 1 || s.Untidy != nil || s.Nodes[0].Rows != 10 {
		t.Errorf("what is left is %+v", s)
	}
}
