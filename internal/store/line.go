package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"unicode/utf8"
)

const giveAnExport = "give a file that `weir model export` wrote"

// A line is one line of an export, read a field at a time. Unlike decoding into
// a struct, that never takes a missing field or a null for zero.
type line struct {
	kind   string
	fields map[string]json.RawMessage // those not yet read
	err    error                      // the first mistake
}

func parseLine(text []byte) *line {
	l := &line{}
	err := json.Unmarshal(text, &l.fields)
	syntax, malformed := errors.AsType[*json.SyntaxError](err)
	switch {
	case !utf8.Valid(text):
		l.err = errors.New("the text is not UTF-8")
	case malformed && notFinite(text[max(syntax.Offset-1, 0):]):
		l.err = errors.New("a number is NaN or infinite, and must be finite")
	case malformed:
		l.err = fmt.Errorf("the line is not whole JSON: %w", err)
	case err != nil:
		l.err = errors.New("the line is not a JSON object")
	}
	l.field("type", "a string", &l.kind)
	return l
}

// notFinite reports whether text begins as other languages write the numbers that JSON lacks.
func notFinite(text []byte) bool {
	return bytes.HasPrefix(text, []byte("NaN")) || bytes.HasPrefix(text, []byte("Inf"))
}

// field reads a field that must be there.
func (l *line) field(name, want string, into any) {
	raw, found := l.fields[name]
	delete(l.fields, name)
	switch {
	case l.err != nil:
	case !found:
		l.err = fmt.Errorf("the field %q is missing", name)
	case string(raw) == "null" || json.Unmarshal(raw, into) != nil:
		l.err = wrong(name, raw, want)
	}
}

func wrong(name string, raw json.RawMessage, want string) error {
	if utf8.RuneCount(raw) > 40 {
		raw = fmt.Appendf(nil, "%.39s…", raw)
	}
	return fmt.Errorf("%q is %s, and must be %s", name, raw, want)
}

// finish returns the first mistake, counting a field that nothing read.
func (l *line) finish() error {
	if l.err == nil && len(l.fields) > 0 {
		l.err = fmt.Errorf("the field %q is unknown", slices.Sorted(maps.Keys(l.fields))[0])
	}
	return l.err
}

// header checks that l starts an export that this Weir can read.
func (l *line) header(first bool) error {
	switch {
	case l.kind != headerType && first:
		return fmt.Errorf(`this is not an export, whose first line is {"type":%q,"version":%d}; %s`, headerType, exportVersion, giveAnExport)
	case l.kind != headerType:
		return errors.New("the line follows the export's end; move it above the end, or delete it")
	}
	var version int
	l.field("version", "a whole number", &version)
	switch {
	case version > exportVersion:
		return fmt.Errorf("the export is version %d, and this Weir reads up to %d; upgrade Weir", version, exportVersion)
	case l.finish() != nil:
		return fmt.Errorf("%w; %s", l.err, giveAnExport)
	case version < 1:
		return fmt.Errorf("there is no version %d; %s", version, giveAnExport)
	}
	return nil
}

const aTime = "a time such as 2026-01-31T12:00:00Z"

func (l *line) machine() (Machine, error) {
	var m Machine
	l.field("id", "a string", &m.ID)
	l.field("at", aTime, &m.At)
	l.field("profile", "a JSON value", &m.Profile)
	return m, l.finish()
}

func (l *line) record() (Record, error) {
	r := Record{Labels: map[string]string{}, Numbers: map[string]float64{}}
	var labels, numbers map[string]json.RawMessage
	l.field("machine", "a string", &r.Machine)
	l.field("platform", "a string", &r.Platform)
	l.field("kind", "a string", &r.Kind)
	l.field("subject", "a string", &r.Subject)
	l.field("name", "a string", &r.Name)
	l.field("origin", "a string", &r.Origin)
	l.field("at", aTime, &r.At)
	l.field("labels", "an object", &labels)
	l.field("numbers", "an object", &numbers)
	if err := l.finish(); err != nil {
		return r, err
	}
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		var label *string
		if json.Unmarshal(labels[name], &label) != nil || label == nil {
			return r, wrong(name, labels[name], "a string")
		}
		r.Labels[name] = *label
	}
	for _, name := range slices.Sorted(maps.Keys(numbers)) {
		x, err := strconv.ParseFloat(string(numbers[name]), 64)
		if err != nil {
			return r, wrong(name, numbers[name], "a finite number")
		}
		r.Numbers[name] = x
	}
	return r, nil
}
