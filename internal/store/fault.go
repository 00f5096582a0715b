package store

import (
	"errors"
	"fmt"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// The faults that callers can tell apart with [errors.Is]. None counts as bad input.
const (
	ErrDamaged = faultKind("the store is damaged")
	ErrLocked  = faultKind("the store is locked")
	ErrNewer   = faultKind("the store is from a newer Weir")
)

type faultKind string

func (k faultKind) Error() string { return string(k) }

const (
	notSQLite = "it is not a SQLite database"
	notOurs   = "it is another program's SQLite database"
	corrupt   = "it is cut short or has a corrupt page"
)

// A fault is trouble with the file: where, what, why, and what to try.
type fault struct {
	path          string
	kind          faultKind
	cause, advice string
}

func (f *fault) Error() string {
	return fmt.Sprintf("%s: %s: %s; %s", f.path, f.kind, f.cause, f.advice)
}

func (f *fault) Unwrap() error { return f.kind }

func damaged(cause string, args ...any) *fault {
	return &fault{kind: ErrDamaged, cause: fmt.Sprintf(cause, args...),
		advice: "move it aside to start afresh, or set WEIR_HOME to another folder"}
}

func newer(found int64, known int) *fault {
	return &fault{kind: ErrNewer, cause: fmt.Sprintf("its format is version %d, and this Weir reads up to %d", found, known),
		advice: "upgrade Weir, or set WEIR_HOME to another folder"}
}

func locked() *fault {
	return &fault{kind: ErrLocked, cause: fmt.Sprintf("another process has held it for %v", lockWait),
		advice: "try again once that process is done, or set WEIR_HOME to another folder"}
}

func unusable(path string, err error) error {
	return fmt.Errorf("%s: cannot use the store: %w; check its folder's permissions and free space, or set WEIR_HOME to another folder", path, err)
}

// explain turns an error from within a transaction into one for people, and remembers damage.
func (s *Store) explain(err error) error {
	if err == nil {
		return nil
	}
	f := classify(err)
	if f == nil {
		return unusable(s.path, err)
	}
	f.path = s.path
	if f.kind == ErrDamaged {
		s.damage.Store(f)
	}
	return f
}

func classify(err error) *fault {
	if f, ok := errors.AsType[*fault](err); ok {
		return f
	}
	e, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return nil
	}
	switch e.Code() & 0xff { // the rest of the code is detail
	case sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED:
		return locked()
	case sqlite3.SQLITE_NOTADB:
		return damaged(notSQLite)
	case sqlite3.SQLITE_CORRUPT:
		return damaged(corrupt)
	case sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CONSTRAINT:
		return damaged("its tables are not those of its version (%v)", e)
	}
	return nil
}
