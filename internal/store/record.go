package store

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/weir/weir/internal/unit"
)

// The origins of a record.
const (
	Calibrated = "calibrated"
	Learned    = "learned"
)

// maxEntryBytes bounds a record or a machine, so that it fits a line of an export however it is escaped.
const maxEntryBytes = maxLineBytes / 10

// A Record is one measurement. Two that agree in every field are the same record.
type Record struct {
	Machine  string             `json:"machine"`
	Platform string             `json:"platform"`
	Kind     string             `json:"kind"`    // the model that it trains, such as "aggregate/paned"
	Subject  string             `json:"subject"` // a hash that identifies one operator's settings; empty for a micro-benchmark
	Name     string             `json:"name"`    // the operator's name, for people
	Origin   string             `json:"origin"`  // Calibrated or Learned
	At       time.Time          `json:"at"`      // comes back in UTC
	Labels   map[string]string  `json:"labels"`  // nil comes back empty
	Numbers  map[string]float64 `json:"numbers"` // finite
}

// A row is a record as it is stored.
type row struct {
	machine, platform, kind, subject, name, origin string
	at                                             int64
	labels, numbers                                string // JSON, with sorted keys
	digest                                         int64
}

const rowColumns = "machine, platform, kind, subject, name, origin, at, labels, numbers, digest"

// fields points at the fields in the order of rowColumns.
func (w *row) fields() []any {
	return []any{&w.machine, &w.platform, &w.kind, &w.subject, &w.name, &w.origin, &w.at, &w.labels, &w.numbers, &w.digest}
}

// content spells out all that makes the record what it is. It is part of the format.
func (w *row) content() []byte {
	content := binary.BigEndian.AppendUint64(make([]byte, 0, 512), uint64(w.at))
	for _, text := range []string{w.machine, w.platform, w.kind, w.subject, w.name, w.origin, w.labels, w.numbers} {
		content = append(binary.AppendUvarint(content, uint64(len(text))), text...)
	}
	return content
}

// digest tells a record from the others of its instant, and shows when its bytes have changed on disk.
func digest(content []byte) int64 {
	sum := sha256.Sum256(content)
	return int64(binary.BigEndian.Uint64(sum[:]))
}

// row checks r, and returns it as it is stored.
func (r Record) row() (row, error) {
	switch {
	case r.Machine == "":
		return row{}, errors.New(`"machine" is empty`)
	case r.Platform == "":
		return row{}, errors.New(`"platform" is empty`)
	case r.Kind == "":
		return row{}, errors.New(`"kind" is empty`)
	case r.Origin != Calibrated && r.Origin != Learned:
		return row{}, fmt.Errorf(`"origin" is %q, and must be %q or %q`, r.Origin, Calibrated, Learned)
	}
	labels, numbers := map[string]string{}, map[string]float64{}
	for name, label := range r.Labels {
		labels[validText(name)] = validText(label)
	}
	for _, name := range slices.Sorted(maps.Keys(r.Numbers)) {
		x := r.Numbers[name]
		if math.IsNaN(x) || math.IsInf(x, 0) {
			return row{}, fmt.Errorf("%q is %v, and must be a finite number", name, x)
		}
		numbers[validText(name)] = x
	}
	labelsJSON, labelsErr := json.Marshal(labels)
	numbersJSON, numbersErr := json.Marshal(numbers)
	w := row{
		machine: validText(r.Machine), platform: validText(r.Platform), kind: validText(r.Kind),
		subject: validText(r.Subject), name: validText(r.Name), origin: r.Origin,
		at: r.At.UnixNano(), labels: string(labelsJSON), numbers: string(numbersJSON),
	}
	content := w.content()
	w.digest = digest(content)
	return w, errors.Join(labelsErr, numbersErr, checkTime(r.At), checkSize(len(content)))
}

func (w *row) record() (Record, error) {
	r := Record{Machine: w.machine, Platform: w.platform, Kind: w.kind, Subject: w.subject, Name: w.name,
		Origin: w.origin, At: time.Unix(0, w.at).UTC()}
	if digest(w.content()) != w.digest ||
		json.Unmarshal([]byte(w.labels), &r.Labels) != nil || json.Unmarshal([]byte(w.numbers), &r.Numbers) != nil {
		return Record{}, damaged("a record does not match its checksum")
	}
	return r, nil
}

// validText mends what JSON cannot carry, so that a record stays the same through an export.
func validText(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }

func checkTime(at time.Time) error {
	if year := at.UTC().Year(); year < 1970 || year > 2200 {
		return fmt.Errorf(`"at" is in the year %d, and must be from 1970 to 2200`, year)
	}
	return nil
}

func checkSize(bytes int) error {
	if bytes > maxEntryBytes {
		return fmt.Errorf("it takes more than %v", unit.Size(maxEntryBytes))
	}
	return nil
}
