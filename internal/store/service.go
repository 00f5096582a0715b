package store

import (
	"database/sql"
	"errors"
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"
)

// A Document is a dictionary, network, configuration or schema that the service keeps, as it was sent.
type Document struct {
	Kind, Name string
	At         time.Time
	Text       []byte
}

// The errors of a document that is to be added and is there, or is to be changed and is not.
var (
	ErrExists  = errors.New("it exists already")
	ErrMissing = errors.New("it does not exist")
)

// SaveDocument reports whether the document is new. With replace unset, it must be.
func (s *Store) SaveDocument(d Document, replace bool) (added bool, err error) {
	err = s.transact(writing, func(tx *sql.Tx) error {
		rows, err := changed(tx, "INSERT OR IGNORE INTO documents VALUES (?, ?, ?, ?)", d.Kind, d.Name, d.At.UnixNano(), d.Text)
		if added = rows > 0; err == nil && !added && replace {
			_, err = tx.Exec("UPDATE documents SET at = ?, text = ? WHERE kind = ? AND name = ?", d.At.UnixNano(), d.Text, d.Kind, d.Name)
		}
		return err
	})
	if err == nil && !added && !replace {
		return false, ErrExists
	}
	return added, err
}

// DeleteDocument fails with [ErrMissing] if there is none.
func (s *Store) DeleteDocument(kind, name string) error {
	rows := 0
	err := s.transact(writing, func(tx *sql.Tx) (err error) {
		rows, err = changed(tx, "DELETE FROM documents WHERE kind = ? AND name = ?", kind, name)
		return err
	})
	if err == nil && rows == 0 {
		return ErrMissing
	}
	return err
}

// Document fails with [ErrMissing] if there is none.
func (s *Store) Document(kind, name string) (Document, error) {
	all, err := s.documents("SELECT kind, name, at, text FROM documents WHERE kind = ? AND name = ?", kind, name)
	if err != nil {
		return Document{}, err
	} else if len(all) == 0 {
		return Document{}, ErrMissing
	}
	return all[0], nil
}

// FindDocuments lists, without their texts, those of a kind that have some words in their name or text.
func (s *Store) FindDocuments(kind, words string) ([]Document, error) {
	return s.documents("SELECT kind, name, at, x'' FROM documents WHERE kind = ? AND instr(lower(name || ' ' || CAST(text AS TEXT)), lower(?)) ORDER BY name", kind, words)
}

func (s *Store) documents(query string, args ...any) (all []Document, err error) {
	err = s.each(query, args, func(rows *sql.Rows) error {
		var d Document
		var at int64
		err := rows.Scan(&d.Kind, &d.Name, &at, &d.Text)
		d.At = time.Unix(0, at).UTC()
		all = append(all, d)
		return err
	})
	return all, err
}

// An Optimization is one of the service's. Summary and Body are its own JSON.
type Optimization struct {
	ID string
	// Open marks one that has not ended, which no limit removes.
	Open          bool
	Summary, Body []byte
}

// mostBodyBytes bounds what a damaged row can unpack to.
const mostBodyBytes = 256 << 20

// Options that are constants cannot fail.
var (
	packer = sync.OnceValue(func() *zstd.Encoder {
		e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))
		return e
	})
	unpacker = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(mostBodyBytes))
		return d
	})
)

// SaveOptimizations adds or replaces some, all in one transaction.
func (s *Store) SaveOptimizations(all []Optimization) error {
	packed := make([][]byte, len(all))
	for i, o := range all {
		packed[i] = packer().EncodeAll(o.Body, nil)
	}
	return s.transact(writing, func(tx *sql.Tx) error {
		insert, err := tx.Prepare("INSERT OR REPLACE INTO optimizations (id, open, summary, body) VALUES (?, ?, ?, ?)")
		for i := 0; i < len(all) && err == nil; i++ {
			_, err = insert.Exec(all[i].ID, all[i].Open, string(all[i].Summary), packed[i])
		}
		if err == nil {
			_, err = tx.Exec("DELETE FROM optimizations WHERE NOT open AND number <= (SELECT max(number) FROM optimizations) - ?", s.limits.optimizations)
		}
		return err
	})
}

// Optimization fails with [ErrMissing] if there is none.
func (s *Store) Optimization(id string) (Optimization, error) {
	all, err := s.optimizations("body FROM optimizations WHERE id = ?", id)
	if err != nil {
		return Optimization{}, err
	} else if len(all) == 0 {
		return Optimization{}, ErrMissing
	}
	return all[0], nil
}

// OpenOptimizations lists those that have not ended, in the order of their saving.
func (s *Store) OpenOptimizations() ([]Optimization, error) {
	return s.optimizations("body FROM optimizations WHERE open ORDER BY number")
}

// EndedOptimizations lists the latest that have ended, without their bodies.
func (s *Store) EndedOptimizations(most int) ([]Optimization, error) {
	return s.optimizations("x'' FROM optimizations WHERE NOT open ORDER BY number DESC LIMIT ?", most)
}

func (s *Store) optimizations(rest string, args ...any) (all []Optimization, err error) {
	err = s.each("SELECT id, open, summary, "+rest, args, func(rows *sql.Rows) error {
		var o Optimization
		var packed []byte
		err := rows.Scan(&o.ID, &o.Open, &o.Summary, &packed)
		if err == nil {
			o.Body, err = unpacker().DecodeAll(packed, nil)
		}
		if all = append(all, o); err != nil {
			return damaged("an optimization is garbled")
		}
		return nil
	})
	return all, err
}
