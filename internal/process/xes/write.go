package xes

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/process"
)

// displaced goes before the key of an attribute whose place another has taken, as when the activities were read from org:resource.
const displaced = "original:"

// A writer's errors are its buffer's, which keeps the first.
type writer struct {
	out   *bufio.Writer
	line  []byte
	clock clock
	// unfit is the first text that XML cannot hold.
	unfit string
}

// Write writes a log as UTF-8, with whatever attributes it has kept.
func Write(ctx context.Context, out io.Writer, log *process.Log) error {
	w := &writer{out: bufio.NewWriterSize(out, 64<<10), line: []byte(`<?xml version="1.0" encoding="UTF-8"?>` + "\n")}
	w.tag(0, "log", true, [][2]string{{"xes.version", "1849-2016"}, {"xes.features", "nested-attributes"}, {"xmlns", "http://www.xes-standard.org/"}}...)
	for _, d := range declarations(log) {
		w.element(1, d.Element, d.Attributes, d.Settings...)
	}
	if log.Name != "" {
		w.attributes(1, w.with(log.Attributes, process.Attribute{Type: "string", Key: process.NameKey, Value: log.Name}))
	} else {
		w.attributes(1, log.Attributes)
	}
	for i := 0; i < len(log.Cases) && w.unfit == ""; i++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		w.trace(log, &log.Cases[i])
	}
	if w.unfit != "" {
		return diag.Errorf(diag.Pos{}, "XES cannot hold the text %.80q, since XML allows no control characters and only valid Unicode; remove them first", w.unfit)
	}
	w.tag(0, "/log", true)
	return w.out.Flush()
}

// declarations are the log's own, each once and in the standard's order, and the extensions that Weir's keys need.
func declarations(log *process.Log) (all []process.Declaration) {
	given := slices.Clone(log.Declarations)
	for _, e := range [][2]string{{"Concept", "concept"}, {"Time", "time"}, {"Lifecycle", "lifecycle"}, {"Organizational", "org"}} {
		prefix := [2]string{"prefix", e[1]}
		if !slices.ContainsFunc(given, func(d process.Declaration) bool { return slices.Contains(d.Settings, prefix) }) {
			given = append(given, process.Declaration{Element: "extension", Settings: [][2]string{{"name", e[0]}, prefix, {"uri", "http://www.xes-standard.org/" + e[1] + ".xesext"}}})
		}
	}
	for _, element := range []string{"extension", "global", "classifier"} {
		seen := map[string]bool{}
		for _, d := range given {
			if whole := fmt.Sprintf("%q", d); d.Element == element && !seen[whole] {
				all, seen[whole] = append(all, d), true
			}
		}
	}
	return all
}

func (w *writer) trace(log *process.Log, c *process.Case) {
	w.tag(1, "trace", true)
	w.attributes(2, w.with(c.Attributes, process.Attribute{Type: "string", Key: process.NameKey, Value: c.ID}))
	for i, step := range c.Steps {
		var details []process.Attribute
		if c.Details != nil {
			details = c.Details[i]
		}
		if i < len(c.Times) && c.Times[i] != process.NoTime {
			details = w.with(details, Date(process.TimeKey, c.Times[i]))
		}
		w.element(2, "event", w.with(details, process.Attribute{Type: "string", Key: process.NameKey, Value: log.Activities[step]}))
	}
	w.tag(1, "/trace", true)
}

// Date makes an attribute of microseconds since 1970.
func Date(key string, micros int64) process.Attribute {
	layout := "2006-01-02T15:04:05.000-07:00"
	if micros%1000 != 0 {
		layout = "2006-01-02T15:04:05.000000-07:00"
	}
	return process.Attribute{Type: "date", Key: key, Value: time.UnixMicro(micros).UTC().Format(layout)}
}

// with returns attributes that have a given one. If they say the same already, they stay as they are, so a time keeps its zone.
func (w *writer) with(attributes []process.Attribute, a process.Attribute) []process.Attribute {
	find := func(key string) int {
		return slices.IndexFunc(attributes, func(b process.Attribute) bool { return b.Key == key })
	}
	at := find(a.Key)
	all := append([]process.Attribute{a}, attributes...)
	if at < 0 {
		return all
	}
	switch old := &all[at+1]; {
	case old.Value == a.Value && a.Type != "date":
		return attributes
	case a.Type == "date" && w.sameTime(old.Value, a.Value):
		if _, standard := w.clock.usual([]byte(old.Value)); !standard {
			old.Value = a.Value
		}
		old.Type = a.Type
		return all[1:]
	default:
		for find(old.Key) >= 0 {
			old.Key = displaced + old.Key
		}
		return all
	}
}

func (w *writer) sameTime(a, b string) bool {
	first, _, err := w.clock.read([]byte(a))
	second, _, _ := w.clock.read([]byte(b))
	return err == nil && first == second
}

func (w *writer) attributes(depth int, attributes []process.Attribute) {
	for _, a := range attributes {
		settings := [][2]string{{"key", a.Key}, {"value", a.Value}}
		if a.Type == "values" {
			settings = nil
		} else if (a.Type == "list" || a.Type == "container") && a.Value == "" {
			settings = settings[:1]
		}
		w.element(depth, a.Type, a.Nested, settings...)
	}
}

func (w *writer) element(depth int, name string, nested []process.Attribute, settings ...[2]string) {
	if w.tag(depth, name, len(nested) > 0, settings...); len(nested) > 0 {
		w.attributes(depth+1, nested)
		w.tag(depth, "/"+name, true)
	}
}

// tag writes a line. Unless open, the tag is that of an empty element.
func (w *writer) tag(depth int, name string, open bool, settings ...[2]string) {
	for range depth {
		w.line = append(w.line, '\t')
	}
	w.line = append(append(w.line, '<'), name...)
	for _, s := range settings {
		w.line = append(append(append(w.line, ' '), s[0]...), '=', '"')
		w.escape(s[1])
		w.line = append(w.line, '"')
	}
	if !open {
		w.line = append(w.line, '/')
	}
	_, _ = w.out.Write(append(w.line, '>', '\n'))
	w.line = w.line[:0]
}

func (w *writer) escape(text string) {
	for i, r := range text {
		switch r {
		case '&', '<', '>', '"', '\t', '\n', '\r':
			w.line = append(w.line, [...]string{'&': "&amp;", '<': "&lt;", '>': "&gt;", '"': "&quot;", '\t': "&#9;", '\n': "&#10;", '\r': "&#13;"}[r]...)
		default:
			if w.unfit == "" && (!allowed(r) || r == utf8.RuneError && !strings.HasPrefix(text[i:], string(utf8.RuneError))) {
				w.unfit = text
			}
			w.line = utf8.AppendRune(w.line, r)
		}
	}
}
