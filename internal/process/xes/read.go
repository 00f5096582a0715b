// Package xes reads and writes event logs in XES (IEEE 1849). Begin with [Read] and [Write].
package xes

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"
	"strconv"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/process"
)

// Looks reports whether the start of a text is that of XML.
func Looks(head []byte) bool {
	head = head[skipSpace(head, 0):]
	name := head[min(1, len(head)):skipName(head, min(1, len(head)))]
	return bytes.HasPrefix(head, []byte("<?")) || bytes.HasPrefix(head, []byte("<!")) ||
		bytes.HasPrefix(head, []byte("<")) && string(name[bytes.IndexByte(name, ':')+1:]) == "log"
}

type reader struct {
	scanner
	log *process.Builder
	// The keys that matter.
	caseKey, activityKey, timeKey string
	// fallback is what the log's global attributes give an event that lacks its own.
	fallback process.Event
	event    process.Event
	clock    clock

	ids      map[string]bool
	words    map[string]string
	zoned    bool
	zoneless int
	// firstZoneless is where that count began.
	firstZoneless diag.Pos
	// named and timed report that some trace had the case key, and some event the time key.
	named, timed bool
}

// Read adds the traces of one file to a log. The text is unpacked already, and not UTF-16. An encoding, unless empty, overrides the file's own.
func Read(log *process.Builder, name string, text io.Reader, encoding string) error {
	r := &reader{
		scanner: scanner{file: name, in: text}, log: log, ids: map[string]bool{}, words: map[string]string{},
		caseKey: cmp.Or(log.Case, process.NameKey), activityKey: cmp.Or(log.Activity, process.NameKey), timeKey: cmp.Or(log.Time, process.TimeKey),
	}
	if r.settled = encoding != ""; r.settled {
		if err := r.declare(encoding); err != nil {
			return err
		}
	}
	switch err := r.scan(); {
	case errors.Is(err, io.EOF):
		return r.errorf("the file has no <log>")
	case err != nil:
		return err
	case string(r.name) != "log":
		return r.errorf("this is not XES, which begins with <log>, but <%.40s>", r.name)
	}
	if err := r.children(r.inLog); err != nil {
		return err
	}
	if err := r.scan(); err == nil {
		return r.errorf("<%.40s> comes after the end of the log; a file holds one", r.name)
	} else if !errors.Is(err, io.EOF) {
		return err
	}
	return r.conclude()
}

func (r *reader) conclude() error {
	whole := diag.Pos{File: r.file}
	switch some := r.log.Log.Events() > 0; {
	case some && r.log.Case != "" && !r.named:
		return diag.Errorf(whole, "no trace has the attribute %q to name its case", r.caseKey)
	case some && r.log.Time != "" && !r.timed:
		return diag.Errorf(whole, "no event has the attribute %q to take its time from", r.timeKey)
	}
	for i := 0; r.zoned && i < r.zoneless; i++ {
		r.log.Doubt("times with no zone, among others that have one, are taken as UTC", func() diag.Pos { return r.firstZoneless })
	}
	for i := 0; r.log.Whole && i < r.texts; i++ {
		r.log.Doubt("stretches of text between tags are no part of XES, and are left out", func() diag.Pos { return whole })
	}
	if r.guessed.Line > 0 {
		r.log.Log.Warnings = append(r.log.Log.Warnings, r.guessed.String()+": this is not UTF-8, so the file is read as Windows-1252")
	}
	return nil
}

// children calls visit at the start of each element within the current one. It must read that to its end.
func (r *reader) children(visit func() error) error {
	if r.closes {
		return nil
	}
	for {
		if err := r.scan(); err != nil || !r.opens {
			return err
		}
		if err := visit(); err != nil {
			return err
		}
	}
}

func (r *reader) inLog() error {
	l := &r.log.Log
	switch string(r.name) {
	case "trace":
		return r.trace()
	case "extension", "classifier", "global":
		return r.declaration()
	}
	if string(r.key) == process.NameKey && l.Name == "" {
		l.Name = string(r.value)
	}
	return r.attribute(&l.Attributes)
}

func (r *reader) declaration() error {
	d := process.Declaration{Element: string(r.name)}
	for _, s := range r.all() {
		if bytes.IndexByte(s.name, ':') < 0 && string(s.name) != "xmlns" {
			d.Settings = append(d.Settings, [2]string{string(s.name), string(s.value)})
		}
	}
	scope, _ := r.get("scope")
	forEvents := d.Element == "global" && string(scope) != "trace"
	err := r.children(func() error {
		if forEvents {
			r.label(&r.fallback)
		}
		return r.attribute(&d.Attributes)
	})
	if r.log.Whole {
		r.log.Log.Declarations = append(r.log.Log.Declarations, d)
	}
	return err
}

func (r *reader) trace() error {
	at, err := r.log.AddCase("")
	if err != nil {
		return r.placed(err)
	}
	c, pos := &r.log.Log.Cases[at], r.pos()
	err = r.children(func() error {
		if string(r.name) == "event" {
			return r.readEvent(at)
		}
		if string(r.key) == r.caseKey {
			c.ID, r.named = string(r.value), true
		}
		return r.attribute(&c.Attributes)
	})
	switch {
	case c.ID == "":
		c.ID = strconv.Itoa(at + 1)
	case r.ids[c.ID]:
		r.log.Doubt("traces with the name of an earlier one are cases of their own", func() diag.Pos { return pos })
	default:
		r.ids[c.ID] = true
	}
	return err
}

func (r *reader) readEvent(of int) error {
	e := &r.event
	*e = process.Event{Activity: e.Activity[:0], Transition: append(e.Transition[:0], r.fallback.Transition...), Time: process.NoTime}
	err := r.children(func() (err error) {
		if r.label(e); string(r.key) == r.timeKey && len(r.value) > 0 {
			if e.Time, err = r.time(r.value); err != nil {
				return err
			}
		}
		return r.attribute(&e.Attributes)
	})
	switch {
	case err != nil:
		return err
	case len(e.Activity) == 0 && len(r.fallback.Activity) == 0:
		return r.errorf("the event that ends here has no %s; give it one, or set activity to the attribute that names it", r.activityKey)
	case len(e.Activity) == 0:
		e.Activity = append(e.Activity, r.fallback.Activity...)
		r.log.Doubt("events with no activity take the log's global default", r.pos)
	}
	if err := r.log.Add(of, e); err != nil {
		return r.placed(err)
	}
	return nil
}

// label gives an event the current attribute, if that is its activity or its transition.
func (r *reader) label(e *process.Event) {
	if string(r.key) == r.activityKey {
		e.Activity = append(e.Activity[:0], r.value...)
	}
	if string(r.key) == process.TransitionKey {
		e.Transition = append(e.Transition[:0], r.value...)
	}
}

func (r *reader) time(text []byte) (int64, error) {
	micros, zoned, err := r.clock.read(text)
	if err != nil {
		return 0, r.errorf("%s is %.60q, which is not a time such as 2024-01-31T09:30:00+01:00", r.timeKey, text)
	}
	if r.timed, r.zoned = true, r.zoned || zoned; !zoned {
		if r.zoneless++; r.zoneless == 1 {
			r.firstZoneless = r.pos()
		}
	}
	return micros, nil
}

// attribute reads the current element to its end, and adds it to a list if the reading is whole.
func (r *reader) attribute(to *[]process.Attribute) error {
	switch {
	case string(r.name) == "event":
		return r.errorf("this event is not directly within a trace, so it has no case")
	case string(r.name) == "trace":
		return r.errorf("this trace is not directly within the log; look for a missing end tag before it")
	case r.log.Whole:
		return r.keep(to)
	case r.closes:
		return nil
	}
	return r.children(func() error { return r.attribute(nil) })
}

func (r *reader) keep(to *[]process.Attribute) error {
	a := process.Attribute{Type: r.word(r.name), Key: r.word(r.key), Value: string(r.value)}
	standard := slices.Contains([]string{"string", "date", "int", "float", "boolean", "id", "list", "container", "values"}, a.Type)
	if !standard {
		r.log.Doubt("elements that XES does not define are left out", r.pos)
	}
	err := r.children(func() error { return r.attribute(&a.Nested) })
	if standard {
		*to = append(*to, a)
	}
	return err
}

// word shares the memory of texts that come again and again.
func (r *reader) word(text []byte) string {
	word, known := r.words[string(text)]
	if !known {
		word = string(text)
		r.words[word] = word
	}
	return word
}
