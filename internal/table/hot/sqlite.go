package hot

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/weir/weir/internal/retry"
)

// SQLite is the path of a database, on a disk of this machine.
type SQLite string

// A float's column has no type, since SQLite's own would turn -0 into 0. It would also turn NaN into NULL, while a text follows every number.
var sqliteDialect = dialect{integer: "bigint", text: "text", bytes: "blob", nan: "NaN", parameters: 128}

func (SQLite) dialect() *dialect { return &sqliteDialect }

func (s SQLite) connect(create bool) (*sql.DB, error) {
	path, err := filepath.Abs(string(s))
	if err != nil {
		return nil, err
	}
	options := "mode=rw&_txlock=immediate&_pragma=busy_timeout(5000)"
	if create { // with a write-ahead log, a reader keeps its snapshot while others write
		options = "mode=rwc&_txlock=immediate&_pragma=busy_timeout(5000)&_pragma=journal_mode(wal)"
	} else if _, err := os.Stat(path); err != nil {
		return nil, err
	}
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: options}
	return sql.Open("sqlite", uri.String())
}

// begin waits for as long as another writer works.
func (SQLite) begin(ctx context.Context, db *sql.DB, write bool) (*sql.Tx, error) {
	for range retry.Every(time.Millisecond).Tries(ctx) {
		tx, err := db.BeginTx(ctx, &sql.TxOptions{ReadOnly: !write})
		if e, is := errors.AsType[*sqlite.Error](err); !is || e.Code()&0xff != sqlite3.SQLITE_BUSY {
			return tx, err
		}
	}
	return nil, ctx.Err()
}

func (s SQLite) explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("its hot tier in %s: %w", string(s), err)
}
