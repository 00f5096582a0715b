package store

import (
	"database/sql"
	"fmt"
	"os"
	"strings"
)

// applicationID marks a SQLite file as a store. It spells "Weir".
const applicationID = 0x57656972

// A format is a list of migrations: the nth takes a store from version n-1 to n.
// Version 0 is an empty file.
type format []string

func (f format) version() int { return len(f) }

// currentFormat only ever grows at its end. Each new version adds a sample of itself to testdata.
func currentFormat() format {
	return format{measurementTables, pilotTables, serviceTables, reportTables}
}

// upgrade brings the store to the current version, all the way or not at all,
// and reports whether there is one. An empty file becomes one only if create is set.
func (s *Store) upgrade(create bool) (exists bool, err error) {
	var found int
	err = s.transactAny(reading, func(_ *sql.Tx, version int) error {
		found = version
		return nil
	})
	if err != nil || found == s.format.version() || found == 0 && !create {
		return found > 0, err
	}
	return true, s.transactAny(writing, func(tx *sql.Tx, version int) error {
		if version == s.format.version() {
			return nil // another process was quicker
		}
		if err := verify(tx); err != nil {
			return err
		}
		for _, migration := range s.format[version:] {
			if _, err := tx.Exec(migration); err != nil {
				return err
			}
		}
		_, err := tx.Exec(fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = %d", applicationID, s.format.version()))
		return err
	})
}

// inspect returns the store's version, unless the file is not ours, too new or cut short.
func (s *Store) inspect(tx *sql.Tx) (int, error) {
	var id, version, pages, pageBytes int64
	for _, field := range []struct {
		pragma string
		value  *int64
	}{{"application_id", &id}, {"user_version", &version}, {"page_count", &pages}, {"page_size", &pageBytes}} {
		if err := tx.QueryRow("PRAGMA " + field.pragma).Scan(field.value); err != nil {
			return 0, err
		}
	}
	// By now the transaction holds a lock, so no one is changing the file's size.
	info, err := os.Stat(s.path)
	switch {
	case err != nil:
		return 0, err
	case info.Size() == 0:
		return 0, nil
	case pages == 0:
		return 0, damaged(notSQLite)
	case id != applicationID:
		return 0, damaged(notOurs)
	case version > int64(s.format.version()):
		return 0, newer(version, s.format.version())
	case version < 1:
		return 0, damaged("it has no format version")
	case info.Size()%pageBytes != 0:
		return 0, damaged("it ends in the middle of a page")
	}
	return int(version), nil
}

// peek inspects a file that has a write-ahead log beside it, without touching
// either: merely opening and closing it as usual would merge the two.
func (s *Store) peek() error {
	if _, err := os.Stat(s.path + "-wal"); err != nil {
		return nil
	}
	if _, err := os.Stat(s.path); err != nil {
		return nil
	}
	db, err := connect(s.path, "mode=ro&immutable=1")
	if err != nil {
		return err
	}
	defer db.Close()
	tx, err := db.Begin()
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	_, err = s.inspect(tx)
	return err
}

// verify reads every page, which takes too long for any but the rare operations.
func verify(tx *sql.Tx) error {
	var verdict string
	if err := tx.QueryRow("PRAGMA quick_check(1)").Scan(&verdict); err != nil || verdict == "ok" {
		return err
	}
	return damaged("%s (%s)", corrupt, verdict[strings.LastIndexByte(verdict, '\n')+1:])
}
