package store

import (
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"time"
)

// A Filter picks records. An empty field matches any.
type Filter struct {
	Machine, Platform, Kind, Subject, Origin string
	Newest                                   int // if positive, picks only so many
}

// query selects columns of the records that f picks, newest first.
func (f Filter) query(columns string) (string, []any) {
	conditions, args := []string{"true"}, []any{}
	for _, c := range [][2]string{{"machine", f.Machine}, {"platform", f.Platform}, {"kind", f.Kind}, {"subject", f.Subject}, {"origin", f.Origin}} {
		if c[1] != "" {
			conditions, args = append(conditions, c[0]+" = ?"), append(args, validText(c[1]))
		}
	}
	from := "records"
	if f.Machine != "" && f.Platform != "" && f.Subject != "" {
		from += " INDEXED BY records_by_subject" // SQLite cannot know that a subject has far fewer records than a kind
	}
	query := fmt.Sprintf("SELECT %s FROM %s WHERE %s ORDER BY at DESC, id DESC", columns, from, strings.Join(conditions, " AND "))
	if f.Newest > 0 {
		query += fmt.Sprintf(" LIMIT %d", f.Newest)
	}
	return query, args
}

// Add stores all of the records or none, and then applies the retention limits
// as of now. A record with no time gets now. One that is already stored adds nothing.
func (s *Store) Add(now time.Time, records ...Record) error {
	rows := make([]row, len(records))
	for i, r := range records {
		if r.At.IsZero() {
			r.At = now
		}
		var err error
		if rows[i], err = r.row(); err != nil {
			return fmt.Errorf("store a measurement of %.60q (%s): %w", r.Name, r.Kind, err)
		}
	}
	return s.transact(writing, func(tx *sql.Tx) error {
		_, err := s.insert(tx, now, rows)
		return err
	})
}

// insert adds rows and applies the retention limits. It counts the rows that were new and stayed.
func (s *Store) insert(tx *sql.Tx, now time.Time, rows []row) (added int, err error) {
	var lastID int64
	if err := tx.QueryRow("SELECT coalesce(max(id), 0) FROM records").Scan(&lastID); err != nil {
		return 0, err
	}
	insert, err := tx.Prepare("INSERT OR IGNORE INTO records (" + rowColumns + ") VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")
	if err != nil {
		return 0, err
	}
	defer insert.Close()
	for i := range rows {
		if _, err := insert.Exec(rows[i].fields()...); err != nil {
			return 0, err
		}
	}
	if err := s.limits.apply(tx, now, rows); err != nil {
		return 0, err
	}
	err = tx.QueryRow("SELECT count(*) FROM records WHERE id > ?", lastID).Scan(&added)
	return added, err
}

// Records returns the records that f picks, oldest first, and those of one
// instant in the order they were added. It is quick when f names a machine, a
// platform, and a kind or a subject.
func (s *Store) Records(f Filter) ([]Record, error) {
	var rows []row
	err := s.transact(reading, func(tx *sql.Tx) (err error) {
		rows, err = selectRows(tx, f)
		return err
	})
	if err != nil || len(rows) == 0 {
		return nil, err
	}
	records := make([]Record, len(rows))
	for i := range rows {
		if records[i], err = rows[i].record(); err != nil {
			return nil, s.explain(err)
		}
	}
	return records, nil
}

func selectRows(tx *sql.Tx, f Filter) ([]row, error) {
	query, args := f.query(rowColumns)
	found, err := tx.Query(query, args...)
	if err != nil {
		return nil, err
	}
	defer found.Close()
	var rows []row
	var w row
	for fields := w.fields(); found.Next(); {
		if found.Scan(fields...) != nil {
			return nil, damaged("a record is garbled")
		}
		rows = append(rows, w)
	}
	slices.Reverse(rows)
	return rows, found.Err()
}

// Forget removes the records that [Store.Records] returns for f, and counts
// them. Profiles stay: see [Store.ForgetMachines].
func (s *Store) Forget(f Filter) (int, error) {
	query, args := f.query("id")
	return s.remove("DELETE FROM records WHERE id IN ("+query+")", args...)
}

func (s *Store) remove(statement string, args ...any) (n int, err error) {
	err = s.transact(writing, func(tx *sql.Tx) error {
		if err := verify(tx); err != nil {
			return err
		}
		n, err = changed(tx, statement, args...)
		return err
	})
	if err != nil {
		return 0, err
	}
	return n, nil
}
