// Package hot keeps a table's fresh rows in SQLite or PostgreSQL. It knows nothing of the cold tier but a few numbers, in [State].
// Begin with [SQLite] or [Postgres], and [Open].
//
// Columns are stored as c0, c1… and every value is a parameter, so no text of a user's is ever part of a statement.
package hot

import (
	"context"
	"crypto/rand"
	"database/sql"
	"fmt"
	"strings"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/syntax"
)

// version is that of the tables below, and of how values are stored. Lists and structs are in the wire format of package batch.
// A tier that is spread over nodes has the next, and the tables of package spread.
const (
	version       = 1
	SpreadVersion = 2
)

// A Database is a place for hot tiers, and what sets its kind apart.
type Database interface {
	// connect returns a pool that has not been used yet. With create, it makes a database that is a file.
	connect(create bool) (*sql.DB, error)
	// begin starts a transaction. One that only reads has one snapshot, and holds up no writer.
	begin(ctx context.Context, db *sql.DB, write bool) (*sql.Tx, error)
	dialect() *dialect
	// explain words an error for the user, without secrets.
	explain(err error) error
}

// A dialect is the SQL in which databases differ.
type dialect struct {
	integer, float, text, bytes string
	// exclude, if any, makes the creators of tables take turns, and lock ends the query by which writers do.
	exclude, lock string
	// numbered has parameters as $1, and declares has cursors on the server, since a connection carries one result at a time.
	numbered, declares bool
	// gated has the lock [Gate], since its tiers may be spread.
	gated bool
	// nan stands for NaN. It must equal itself and follow every number.
	nan any
	// parameters is about how many a statement takes at best speed.
	parameters int
}

// A Shape says what a tier holds.
type Shape struct {
	// Name begins the names of its tables.
	Name    string
	Columns batch.Schema
	Key     []int
	Time    int
}

func (s Shape) String() string {
	return fmt.Sprintf("the key %s and the time %s, among %s", strings.Join(s.Columns.Pick(s.Key).Names(), ","), s.Columns[s.Time].Name, s.Columns)
}

// Table returns the name of one of the tier's tables, in quotes.
func (s Shape) Table(suffix string) string { return syntax.Quote(s.Name+"_"+suffix, `"`) }

// State is what a tier has besides rows.
type State struct {
	// ID differs between tiers.
	ID string
	// Begun is the number of the last move that has frozen rows, and Dropped that of the last whose rows are gone. They differ by at most one.
	Begun, Dropped int64
	// LogVersion is the earliest version of the cold tier that goes with these rows.
	LogVersion int64
	// Writes counts the transactions that have been committed, but for those of [DB.Change] in a spread tier.
	Writes int64
	// Generation numbers the routing of a tier that is spread over nodes, and is 0 for any other.
	Generation int64
}

// A DB is one connection to a tier, which has one transaction at a time.
type DB struct {
	Shape
	*dialect
	database Database
	pool     *sql.DB
	load     loadSample
}

// Open connects to a tier. With create, it makes the tier unless it is there.
func Open(ctx context.Context, database Database, shape Shape, create bool) (*DB, error) {
	pool, err := database.connect(create)
	if err != nil {
		return nil, database.explain(err)
	}
	pool.SetMaxOpenConns(1)
	db := &DB{Shape: shape, dialect: database.dialect(), database: database, pool: pool}
	if err = pool.PingContext(ctx); err == nil && create {
		err = db.create(ctx)
	}
	if err != nil {
		db.Close()
		return nil, database.explain(err)
	}
	return db, nil
}

// Close ends the connection. What was committed is safe whether or not that goes well.
func (db *DB) Close() {
	db.reportLoad(0)
	_ = db.pool.Close()
}

func (db *DB) create(ctx context.Context) error {
	return db.define(ctx, func(tx *sql.Tx) error {
		_, err := tx.ExecContext(ctx, db.spell(`INSERT INTO `+db.Table("state")+` VALUES (1, ?, ?, ?, 0, 0, 0, 0) ON CONFLICT DO NOTHING`), version, []byte(db.String()), rand.Text())
		return err
	}, append([]string{
		db.exclude,
		`CREATE TABLE IF NOT EXISTS ` + db.Table("state") + ` (one integer PRIMARY KEY, version integer, shape ` + db.bytes + `, id text, begun bigint, dropped bigint, log_version bigint, writes bigint)`,
		`CREATE TABLE IF NOT EXISTS ` + db.Table("streams") + ` (name text PRIMARY KEY, entries bigint NOT NULL)`,
	}, db.defineRows(db.Shape)...)...)
}

// defineColumns lists the stored columns with their types.
func (d *dialect) defineColumns(s Shape) string {
	var columns []string
	for c, column := range s.Columns {
		columns = append(columns, name(c)+" "+d.stored(column.Type))
	}
	return strings.Join(columns, ", ") + ", move bigint NOT NULL DEFAULT 0"
}

// defineRows returns the statements that make the table of rows, unless it is there.
func (d *dialect) defineRows(s Shape) []string {
	rows := s.Table("rows")
	return []string{
		`CREATE TABLE IF NOT EXISTS ` + rows + ` (` + d.defineColumns(s) + `, PRIMARY KEY (` + names(s.Key) + `))`,
		`CREATE INDEX IF NOT EXISTS ` + s.Table("time") + ` ON ` + rows + ` (` + name(s.Time) + `)`,
		`CREATE INDEX IF NOT EXISTS ` + s.Table("move") + ` ON ` + rows + ` (move) WHERE ` + frozen,
	}
}

// Destroy deletes the tier with all its rows, once its readers have ended. It holds up no other tier meanwhile.
func (db *DB) Destroy(ctx context.Context) error {
	const drop = "DROP TABLE IF EXISTS "
	return db.database.explain(db.define(ctx, func(*sql.Tx) error { return nil }, drop+db.Table("state"), drop+db.Table("streams"), drop+db.Table("rows")))
}

// define runs some statements and then finish, all or none.
func (db *DB) define(ctx context.Context, finish func(*sql.Tx) error, statements ...string) error {
	tx, err := db.database.begin(ctx, db.pool, true)
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }() // unless it was committed
	for _, statement := range statements {
		if statement == "" {
			continue
		} else if _, err := tx.ExecContext(ctx, statement); err != nil {
			return err
		}
	}
	if err := finish(tx); err != nil {
		return err
	}
	return tx.Commit()
}

// spell puts the database's own marks in place of each ?.
func (d *dialect) spell(statement string) string {
	if !d.numbered {
		return statement
	}
	var out strings.Builder
	for i, part := range strings.Split(statement, "?") {
		if i > 0 {
			fmt.Fprintf(&out, "$%d", i)
		}
		out.WriteString(part)
	}
	return out.String()
}
