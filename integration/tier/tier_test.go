//go:build integration

package tier_test

import (
	"crypto/rand"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/weir/weir/integration/cluster"
	"github.com/weir/weir/internal/acceptance/tiertest"
	"github.com/weir/weir/internal/cli"
	"github.com/weir/weir/internal/table"
)

func TestMain(m *testing.M) { tiertest.Main(m) }

// postgres returns the server's address, with its password in a variable.
func postgres(t *testing.T) string {
	c := cluster.Use(t, cluster.Postgres)
	u, err := url.Parse(c.Postgres)
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("TIER_PASSWORD", c.Password)
	return fmt.Sprintf("postgres://%s:${TIER_PASSWORD}@%s%s", u.User.Username(), u.Host, u.RequestURI())
}

func TestPostgres(t *testing.T) { tiertest.Suite{Hot: postgres(t)}.Run(t) }

func TestMovesThroughKafka(t *testing.T) {
	topic := "kafka://" + cluster.Use(t, cluster.Kafka).Kafka + "/moves-" + rand.Text()
	s := tiertest.Suite{Hot: postgres(t), Via: topic}
	t.Run("Kills", s.Kills)
	t.Run("Crowd", s.Crowd)
}

func expect(t *testing.T, want string, args ...string) {
	t.Helper()
	var out strings.Builder
	cli.Run(t.Context(), args, strings.NewReader(""), &out, &out)
	if got := out.String(); !strings.Contains(got, want) || strings.Contains(got, "not the password") {
		t.Fatalf("weir %q printed\n%s\nwant %q", args, got, want)
	}
}

// TestTwoHomesShareATier stands for two machines that have the table's files and its database in common.
func TestTwoHomesShareATier(t *testing.T) {
	hot, files, first := postgres(t), filepath.Join(t.TempDir(), "files"), t.TempDir()
	tier := []string{"table", "tier", "t", "--key", "id", "--time", "time", "--hot", hot}
	t.Setenv("WEIR_HOME", first)
	expect(t, "Made", "table", "create", "t", "--at", files, "--columns", "id=integer", "--columns", "time=time")
	expect(t, "Moved 0", tier...)
	expect(t, "INSERT 2", "sql", "INSERT INTO t VALUES (1, '2001-01-01'), (2, '2201-01-01')")

	t.Setenv("WEIR_HOME", t.TempDir())
	expect(t, "Made", "table", "create", "t", "--at", files)
	expect(t, "was made with the key id", "table", "tier", "t", "--key", "time", "--time", "time", "--hot", hot)
	expect(t, "Moved 1 row", tier...)
	expect(t, "a hot row has the key id = 2", "sql", "INSERT INTO t VALUES (2, '2001-01-01')")
	expect(t, "and its hot rows at postgres://", "table", "drop", "t")

	t.Setenv("WEIR_HOME", first)
	expect(t, "2,3", "sql", "SELECT count(*), sum(id) FROM t")
	t.Setenv("TIER_PASSWORD", "not the password")
	expect(t, "password authentication failed", "sql", "SELECT count(*) FROM t")
}

func TestDropDeletesTheTier(t *testing.T) {
	hot := postgres(t)
	conn, err := pgx.Connect(t.Context(), cluster.Use(t, cluster.Postgres).Postgres)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	tables := func() (n int) {
		if err := conn.QueryRow(t.Context(), "SELECT count(*) FROM pg_tables WHERE tablename LIKE 'weir%'").Scan(&n); err != nil {
			t.Fatal(err)
		}
		return n
	}
	before := tables()
	expect(t, "Made", "table", "create", "dropped", "--columns", "id=integer", "--columns", "time=time")
	expect(t, "Moved 0", "table", "tier", "dropped", "--key", "id", "--time", "time", "--hot", hot)
	during := tables()
	if expect(t, "", "table", "drop", "dropped", "--delete-rows"); during == before || tables() != before {
		t.Errorf("the database had %d tables, then %d, and now %d", before, during, tables())
	}
}

func TestADropThatWaitsHoldsUpNoOtherTable(t *testing.T) {
	hot := postgres(t)
	create := func(name string) {
		expect(t, "Made", "table", "create", name, "--columns", "id=integer", "--columns", "time=time")
		expect(t, "Moved 0", "table", "tier", name, "--key", "id", "--time", "time", "--hot", hot)
	}
	create("busy")
	busy, err := table.In(os.Getenv("WEIR_HOME")).Open("busy")
	if err != nil {
		t.Fatal(err)
	}
	rows, err := busy.Rows(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	conn, err := pgx.Connect(t.Context(), cluster.Use(t, cluster.Postgres).Postgres)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	var dropping sync.WaitGroup
	defer dropping.Wait()
	defer rows.Close()
	dropping.Go(func() { _, _ = busy.DropTiers(t.Context()) })
	patience := time.AfterFunc(time.Minute, func() { rows.Close() })
	for waits := false; !waits; {
		if err := conn.QueryRow(t.Context(), "SELECT count(*) > 0 FROM pg_locks WHERE NOT granted").Scan(&waits); err != nil {
			t.Fatal(err)
		}
	}
	if create("other"); !patience.Stop() {
		t.Error("a new tier waited for the drop")
	}
	expect(t, "", "table", "drop", "other", "--delete-rows")
}

func TestADropSaysWhatItLeaves(t *testing.T) {
	expect(t, "Made", "table", "create", "left", "--columns", "id=integer", "--columns", "time=time")
	expect(t, "Moved 0", "table", "tier", "left", "--key", "id", "--time", "time", "--hot", postgres(t))
	t.Setenv("TIER_PASSWORD", "not the password")
	expect(t, "whose names begin with weir_", "table", "drop", "left", "--delete-rows")
}
