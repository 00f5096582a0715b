package hot

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/retry"
)

// A Tx is a transaction. Goroutines may share its queries.
type Tx struct {
	// State is as the transaction found it. A writer's changes to it are committed.
	State
	db   *DB
	tx   *sql.Tx
	life context.Context
	stop context.CancelFunc

	mu      sync.Mutex // held while the connection is in use
	cursors int
}

// Read takes a snapshot, which lasts until [Tx.Close] whatever becomes of ctx.
func (db *DB) Read(ctx context.Context) (*Tx, error) {
	life, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, stop)()
	return db.start(life, stop, reading)
}

// An access is what a transaction is for.
type access int

const (
	reading  access = iota
	changing        // rows alone
	writing
)

// Write waits until no other writer, on any machine, is at work. Nothing lasts unless change succeeds.
// In a spread tier, a commit that fails may have lasted on some nodes, and then the state is as it was.
func (db *DB) Write(ctx context.Context, change func(*Tx) error) error {
	return db.write(ctx, writing, change)
}

// Change is Write for a change that leaves the state alone. In a spread tier several run at once,
// and one that meets another at some row is undone, and called again.
func (db *DB) Change(ctx context.Context, change func(*Tx) error) (err error) {
	defer db.reportLoad(loadGap)
	for range retry.Backoff(time.Millisecond, 100*time.Millisecond).Jitter(1).Within(collisionPatience).Tries(ctx) {
		if err = db.write(ctx, changing, change); !errors.Is(err, errCollision) || errors.Is(err, ErrInDoubt) {
			return err
		}
	}
	return cmp.Or(ctx.Err(), err)
}

const collisionPatience = time.Minute

// ErrInDoubt marks the failure of a commit.
var ErrInDoubt = errors.New("the change may or may not have been made")

func (db *DB) write(ctx context.Context, how access, change func(*Tx) error) error {
	life, stop := context.WithCancel(ctx)
	tx, err := db.start(life, stop, how)
	if err != nil {
		return err
	}
	defer tx.Close()
	if err = change(tx); err == nil && (how == writing || !tx.Spread()) {
		_, err = tx.exec(`UPDATE `+db.Table("state")+` SET begun = ?, dropped = ?, log_version = ?, writes = writes + 1`, tx.Begun, tx.Dropped, tx.LogVersion)
	}
	if err != nil {
		return err
	}
	if err := tx.tx.Commit(); err != nil && tx.Spread() {
		return fmt.Errorf("%w, on each of its nodes: %w", ErrInDoubt, db.explainSpread(err))
	} else if err != nil {
		return fmt.Errorf("%w: %w", ErrInDoubt, db.database.explain(err))
	}
	return nil
}

func (db *DB) start(life context.Context, stop context.CancelFunc, how access) (_ *Tx, err error) {
	tx := &Tx{db: db, life: life, stop: stop}
	if tx.tx, err = db.database.begin(life, db.pool, how != reading); err != nil {
		defer stop()
		return nil, tx.explain(err)
	}
	if db.gated {
		_, err = tx.exec(db.gate(how))
	}
	if err == nil {
		err = tx.readState(how == writing || how == changing && !db.gated)
	}
	if err == nil && how == changing && db.gated && !tx.Spread() {
		err = tx.readState(true)
	}
	if err != nil {
		tx.Close()
		return nil, err
	}
	return tx, nil
}

func (tx *Tx) readState(lock bool) (err error) {
	db := tx.db
	query := `SELECT version, shape, id, begun, dropped, log_version, writes FROM ` + db.Table("state")
	if lock {
		query += db.lock
	}
	found, latest := 0, version
	if db.gated {
		latest = SpreadVersion
	}
	var shape []byte
	err = tx.tx.QueryRowContext(tx.life, query).Scan(&found, &shape, &tx.ID, &tx.Begun, &tx.Dropped, &tx.LogVersion, &tx.Writes)
	switch {
	case found > latest:
		return diag.Errorf(diag.Pos{}, "its hot tier has format version %d, and this Weir reads %d; use a later release", found, latest)
	case err != nil:
		return tx.explain(err)
	case string(shape) != db.String():
		return diag.Errorf(diag.Pos{}, "its hot tier was made with %s, and not with %s", shape, db.Shape)
	case found == SpreadVersion:
		tx.Generation, err = tx.number(0, "SELECT generation FROM "+db.Table("routing"))
	}
	return err
}

// Spread reports whether the rows lie on nodes. A snapshot then has each node's rows as they are when it first reads there.
func (s State) Spread() bool { return s.Generation > 0 }

// rows names the table that has, or leads to, all the rows.
func (tx *Tx) rows() string {
	if tx.Spread() {
		return tx.db.Routes(tx.Generation)
	}
	return tx.db.Table("rows")
}

// Close undoes what has not been committed, and interrupts any query that is under way.
func (tx *Tx) Close() {
	if tx.mu.TryLock() {
		_ = tx.tx.Rollback() // which the end of the connection does too
		tx.mu.Unlock()
	}
	tx.stop()
}

func (tx *Tx) explain(err error) error {
	if err != nil && tx.life.Err() != nil {
		return tx.life.Err()
	} else if err != nil && tx.Spread() {
		return tx.db.explainSpread(err)
	}
	return tx.db.database.explain(err)
}

func (tx *Tx) exec(statement string, args ...any) (rows int64, err error) {
	result, err := tx.tx.ExecContext(tx.life, tx.db.spell(statement), args...)
	if err == nil {
		rows, err = result.RowsAffected()
	}
	return rows, tx.explain(err)
}

// number runs a query for one integer, and returns otherwise if it has no row.
func (tx *Tx) number(otherwise int64, query string, args ...any) (n int64, err error) {
	tx.mu.Lock()
	defer tx.mu.Unlock()
	if err = tx.tx.QueryRowContext(tx.life, tx.db.spell(query), args...).Scan(&n); errors.Is(err, sql.ErrNoRows) {
		return otherwise, nil
	}
	return n, tx.explain(err)
}
