package store

import (
	"database/sql"
	"time"
)

// A Report tells of the quality of some data. Summary and Body are its own JSON.
type Report struct {
	// ID counts from 1, and is never given twice.
	ID            int64
	At            time.Time
	Summary, Body []byte
}

// AddReport returns the ID that it gives one. It removes the oldest that are beyond the limits, but never the new one.
func (s *Store) AddReport(r Report) (id int64, err error) {
	packed := packer().EncodeAll(r.Body, nil)
	err = s.transact(writing, func(tx *sql.Tx) error {
		err := tx.QueryRow("INSERT INTO reports (at, summary, body) VALUES (?, ?, ?) RETURNING id", r.At.UnixNano(), string(r.Summary), packed).Scan(&id)
		if err == nil {
			_, err = tx.Exec(`DELETE FROM reports WHERE id IN (SELECT id FROM
				(SELECT id, count(*) OVER newer AS place, sum(length(body)) OVER newer AS bytes FROM reports WINDOW newer AS (ORDER BY id DESC))
				WHERE place > ? OR place > 1 AND bytes > ?)`, s.limits.reports, s.limits.reportBytes)
		}
		return err
	})
	if err != nil {
		return 0, err
	}
	return id, nil
}

// Report fails with [ErrMissing] if there is none.
func (s *Store) Report(id int64) (Report, error) {
	all, err := s.reports("body FROM reports WHERE id = ?", id)
	if err != nil {
		return Report{}, err
	} else if len(all) == 0 {
		return Report{}, ErrMissing
	}
	return all[0], nil
}

// Reports lists the latest, newest first, without their bodies.
func (s *Store) Reports(most int) ([]Report, error) {
	return s.reports("x'' FROM reports ORDER BY id DESC LIMIT ?", most)
}

func (s *Store) reports(rest string, args ...any) (all []Report, err error) {
	err = s.each("SELECT id, at, summary, "+rest, args, func(rows *sql.Rows) error {
		var r Report
		var at int64
		err := rows.Scan(&r.ID, &at, &r.Summary, &r.Body)
		if r.At = time.Unix(0, at).UTC(); err == nil {
			r.Body, err = unpacker().DecodeAll(r.Body, nil)
		}
		if all = append(all, r); err != nil {
			return damaged("a report is garbled")
		}
		return nil
	})
	return all, err
}
