package store

import (
	"bytes"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"time"
	"unicode/utf8"
)

// A Machine is the latest profile of one computer's hardware.
type Machine struct {
	ID      string          `json:"id"`
	At      time.Time       `json:"at"`
	Profile json.RawMessage `json:"profile"` // comes back without white space
}

// compact checks m, and returns it as it is stored.
func (m Machine) compact() (Machine, error) {
	var profile bytes.Buffer
	switch {
	case m.ID == "":
		return m, errors.New(`"id" is empty`)
	case json.Compact(&profile, m.Profile) != nil || !utf8.Valid(m.Profile) || profile.String() == "null":
		return m, errors.New(`"profile" is not a JSON value`)
	}
	m.ID, m.Profile = validText(m.ID), profile.Bytes()
	return m, errors.Join(checkTime(m.At), checkSize(len(m.ID)+len(m.Profile)))
}

// SaveMachine stores m, unless the store has a later profile of that machine.
func (s *Store) SaveMachine(m Machine) error {
	m, err := m.compact()
	if err != nil {
		return fmt.Errorf("store machine %q: %w", m.ID, err)
	}
	return s.transact(writing, func(tx *sql.Tx) error {
		_, err := saveMachine(tx, m, true)
		return err
	})
}

// saveMachine returns 1 if it stored m, and 0 if the profile in the store stands.
func saveMachine(tx *sql.Tx, m Machine, winsTie bool) (int, error) {
	return changed(tx, `INSERT INTO machines (id, at, profile) VALUES (?, ?, ?)
		ON CONFLICT (id) DO UPDATE SET at = excluded.at, profile = excluded.profile
		WHERE excluded.at > at OR excluded.at = at AND ?`, m.ID, m.At.UnixNano(), string(m.Profile), winsTie)
}

// Machines lists the machines by their IDs. Times are in UTC.
func (s *Store) Machines() (machines []Machine, err error) {
	err = s.transact(reading, func(tx *sql.Tx) error {
		machines, err = selectMachines(tx)
		return err
	})
	return machines, err
}

func selectMachines(tx *sql.Tx) ([]Machine, error) {
	rows, err := tx.Query("SELECT id, at, profile FROM machines ORDER BY id")
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var machines []Machine
	for rows.Next() {
		var id, profile string
		var at int64
		if rows.Scan(&id, &at, &profile) != nil || !json.Valid([]byte(profile)) {
			return nil, damaged("a machine's profile is garbled")
		}
		machines = append(machines, Machine{ID: id, At: time.Unix(0, at).UTC(), Profile: json.RawMessage(profile)})
	}
	return machines, rows.Err()
}

// ForgetMachines removes the profile of one machine, or of all if id is empty,
// and counts them. Their records stay: see [Store.Forget].
func (s *Store) ForgetMachines(id string) (int, error) {
	return s.remove("DELETE FROM machines WHERE ?1 IN ('', id)", id)
}
