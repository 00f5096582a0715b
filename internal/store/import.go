package store

import (
	"bufio"
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/unit"
)

// maxMistakes is how many lines an import complains of before it stops reading.
const maxMistakes = 10

// Import adds all of an export, or nothing if any line of it is wrong. Each
// mistake is a [diag.Error] at a line of the file called name. The checks may be
// nil; they see every record and machine that is well formed, and an error of
// theirs is a mistake on that line. No lock is held until r has been read.
func (s *Store) Import(name string, r io.Reader, now time.Time, check func(Record) error, checkMachine func(Machine) error) (Counts, error) {
	in := importer{check: check, checkMachine: checkMachine}
	if err := in.read(name, r); err != nil {
		return Counts{}, err
	}
	var counts Counts
	err := s.transact(writing, func(tx *sql.Tx) (err error) {
		// While the changes fit in 64 MB of memory, others can read until the commit.
		if _, err := tx.Exec("PRAGMA cache_size = -64000"); err != nil {
			return err
		}
		if err := verify(tx); err != nil {
			return err
		}
		for _, m := range in.machines {
			n, err := saveMachine(tx, m, false)
			if err != nil {
				return err
			}
			counts.Machines += n
		}
		counts.Records, err = s.insert(tx, now, in.rows)
		return err
	})
	if err != nil {
		return Counts{}, err
	}
	counts.Skipped = len(in.machines) + len(in.rows) - counts.Machines - counts.Records
	return counts, nil
}

// An importer reads one export, or several that follow each other.
type importer struct {
	check        func(Record) error
	checkMachine func(Machine) error
	within       bool // between a header and its end
	machines     []Machine
	rows         []row
}

func (in *importer) read(name string, r io.Reader) error {
	const cutShort = "the export is cut short: its last line should be " + `{"type":"end"}` + "; copy or export it again"
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(nil, maxLineBytes)
	var mistakes diag.List
	number, last := 0, diag.Pos{File: name}
	for lines.Scan() {
		number++
		text := bytes.Trim(lines.Bytes(), " \t\r\uFEFF")
		if len(text) == 0 {
			continue
		}
		first := last.Line == 0
		last.Line = number
		l := parseLine(text)
		if !in.within || l.kind == headerType {
			// Without a header that is understood, the lines after it mean nothing.
			switch err := l.header(first); {
			case in.within:
				mistakes.Addf(last, "another export starts before the one above has ended; copy or export that one again")
			case err != nil:
				mistakes.Addf(last, "%v", err)
			default:
				in.within = true
				continue
			}
			return mistakes.Err()
		}
		for _, err := range diag.Split(in.take(l)) {
			mistakes.Addf(last, "%v; correct or delete the line", err)
		}
		if mistakes.Len() >= maxMistakes {
			return mistakes.Err()
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		mistakes.Addf(diag.Pos{File: name, Line: number + 1}, "the line is longer than %v, which no export has; %s", unit.Size(maxLineBytes), giveAnExport)
	case err != nil:
		return fmt.Errorf("read %s: %w", name, err)
	case last.Line == 0:
		mistakes.Addf(diag.Pos{File: name, Line: 1}, "the file is empty; %s", giveAnExport)
	case in.within:
		mistakes.Addf(last, cutShort)
	}
	return mistakes.Err()
}

// take handles a line that follows a header.
func (in *importer) take(l *line) error {
	switch {
	case l.err != nil:
		return l.err
	case l.kind == machineType:
		m, err := l.machine()
		if err == nil {
			m, err = m.compact()
		}
		if err == nil && in.checkMachine != nil {
			err = in.checkMachine(m)
		}
		in.machines = append(in.machines, m)
		return err
	case l.kind == recordType:
		r, err := l.record()
		if err != nil {
			return err
		}
		w, err := r.row()
		if err == nil && in.check != nil {
			err = in.check(r)
		}
		in.rows = append(in.rows, w)
		return err
	case l.kind == endType:
		in.within = false
		return l.finish()
	}
	return fmt.Errorf(`"type" is %q, and must be %q, %q or %q`, l.kind, machineType, recordType, endType)
}
