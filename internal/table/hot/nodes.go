package hot

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/weir/weir/internal/connector"
	"github.com/weir/weir/internal/retry"
)

// This is what the readers and writers of a tier in PostgreSQL share with package spread, which lays it out over nodes.

// A Lock is one of a tier's advisory locks.
type Lock int

const (
	// Gate is shared by those who change rows, and held alone by one who changes the state or the routing.
	Gate Lock = 2003134835 + iota
	// Changer is held at the router by whoever changes where rows lie.
	Changer
	// Visitor is held by the same at each node that they touch.
	Visitor
)

// Keys returns a lock's two numbers, with a comma between them.
func (s Shape) Keys(l Lock) string {
	return fmt.Sprintf("%d, %d", l, crc32.ChecksumIEEE([]byte(s.Name))>>1)
}

// gate returns a transaction's first statement. A reader's takes no snapshot, so whoever has a snapshot is among the [Shape.Readers].
func (s Shape) gate(how access) string {
	return [...]string{
		reading:  "LOCK TABLE " + s.Table("state") + " IN ACCESS SHARE MODE",
		changing: "SELECT pg_advisory_xact_lock_shared(" + s.Keys(Gate) + ")",
		writing:  "SELECT pg_advisory_xact_lock(" + s.Keys(Gate) + ")",
	}[how]
}

// Readers is a query for the other transactions that are using the tier, as an array of text.
func (s Shape) Readers() string {
	return `ARRAY(SELECT DISTINCT virtualtransaction FROM pg_locks WHERE relation = '` + s.Table("state") + `'::regclass AND mode = 'AccessShareLock' AND pid <> pg_backend_pid()
		AND database = (SELECT oid FROM pg_database WHERE datname = current_database()))`
}

// AwaitReaders returns once the transactions that are open now have ended. It calls slow, once, if that takes long.
func (db *DB) AwaitReaders(ctx context.Context, slow func()) error {
	var readers string
	began, slow := time.Now(), sync.OnceFunc(slow)
	err := db.pool.QueryRowContext(ctx, "SELECT "+db.Readers()+"::text").Scan(&readers)
	for try, open := 1, readers != "{}"; open && err == nil; try++ {
		if err = retry.Sleep(ctx, retry.Backoff(time.Millisecond, time.Second/2).Pause(try)); err != nil {
			break
		} else if time.Since(began) > 2*time.Second {
			slow()
		}
		err = db.pool.QueryRowContext(ctx, "SELECT "+db.Readers()+" && $1::text::text[]", readers).Scan(&open)
	}
	return db.database.explain(err)
}

// Routes names the partitioned table that leads to the rows, in some generation.
func (s Shape) Routes(generation int64) string { return s.Table(fmt.Sprint("g", generation)) }

// Server names the router's foreign server for a node.
func (s Shape) Server(node int) string { return s.Table(fmt.Sprint("n", node)) }

// DefineColumns lists the columns of the rows in PostgreSQL, with their types.
func (s Shape) DefineColumns() string { return postgresDialect.defineColumns(s) }

// DefineRows returns the statements that make a node's table of rows, unless it is there.
func (s Shape) DefineRows() []string { return postgresDialect.defineRows(s) }

var errCollision = errors.New("other statements kept changing the same rows")

const probeWait = 3 * time.Second

// explainSpread names the node that an error came from. PostgreSQL does so only if it could not connect.
func (db *DB) explainSpread(err error) error {
	refusal, answered := errors.AsType[*pgconn.PgError](err)
	switch {
	case answered && ofClass(refusal, "40001", "40P01", "55P03", "23505"): // a row that has changed, is locked, or has appeared
		return fmt.Errorf("%w: %s", errCollision, refusal.Message)
	case !answered || !ofClass(refusal, "08", "57P", "HV", "42P01") || refusal.SeverityUnlocalized != "ERROR":
		return db.database.explain(err)
	}
	ctx, cancel := context.WithTimeout(context.Background(), probeWait)
	defer cancel()
	nodes, failure := db.listNodes(ctx)
	if failure != nil {
		return db.database.explain(err)
	}
	var all []string
	for _, n := range nodes {
		if all = append(all, n.Name); strings.Contains(refusal.Message, db.Server(n.ID)) {
			return n.explain(&pgconn.PgError{Severity: refusal.Severity, Code: refusal.Code, Message: "the router could not connect: " + refusal.Detail})
		}
	}
	var probes sync.WaitGroup
	faults := make([]error, len(nodes))
	for i, n := range nodes {
		probes.Go(func() { faults[i] = n.explain(db.probe(ctx, n, err)) })
	}
	if probes.Wait(); errors.Join(faults...) != nil {
		return errors.Join(faults...)
	}
	return fmt.Errorf("one of its nodes (%s) was %w: %s", strings.Join(all, ", "), connector.ErrUnreachable, refusal.Message)
}

type listedNode struct {
	ID      int
	Name    string
	Address Postgres
}

func (n listedNode) explain(err error) error {
	return n.Address.Explain(fmt.Sprintf("its node %q", n.Name), err)
}

// visit lends a connection of its own.
func (p Postgres) visit(ctx context.Context, use func(*pgx.Conn) error) error {
	config, err := p.Config()
	if err != nil {
		return err
	}
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	return use(conn)
}

func (db *DB) listNodes(ctx context.Context) (nodes []listedNode, err error) {
	err = db.database.(Postgres).visit(ctx, func(conn *pgx.Conn) error {
		rows, _ := conn.Query(ctx, "SELECT id, name, address FROM "+db.Table("nodes")+" ORDER BY id") // whose error the rows have
		nodes, err = pgx.CollectRows(rows, pgx.RowToStructByPos[listedNode])
		return err
	})
	return nodes, err
}

// probe fails if a node is down or lacks its rows. It returns suspected if the node has only just started.
func (db *DB) probe(ctx context.Context, n listedNode, suspected error) error {
	if n.Address.Check() != nil {
		return nil // this machine need not have its password
	}
	return n.Address.visit(ctx, func(conn *pgx.Conn) error {
		var young bool
		err := conn.QueryRow(ctx, "SELECT now() - pg_postmaster_start_time() < interval '10s', EXISTS (SELECT FROM "+db.Table("rows")+" WHERE false)").Scan(&young, nil)
		if err == nil && young {
			return suspected
		}
		return err
	})
}
