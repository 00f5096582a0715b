package xes

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"pgregory.net/rapid"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/format/text"
	"github.com/weir/weir/internal/process"
	"github.com/weir/weir/internal/shared"
)

func readFrom(in io.Reader, how process.Reading) (*process.Log, error) {
	log := process.NewBuilder(how)
	if err := Read(log, "x.xes", in, ""); err != nil {
		return nil, err
	}
	return log.Finish(), nil
}

func read(text string, how process.Reading) (*process.Log, error) {
	return readFrom(strings.NewReader(text), how)
}

// spell gives a log as "id: a b | id: c".
func spell(l *process.Log) string {
	var cases []string
	for _, c := range l.Cases {
		words := []string{c.ID + ":"}
		for _, step := range c.Steps {
			words = append(words, l.Activities[step])
		}
		cases = append(cases, strings.Join(words, " "))
	}
	return strings.Join(cases, " | ")
}

// event takes a name, and then a time of day and a transition, if any.
func event(parts ...string) string {
	text := `<event><string key="concept:name" value="` + parts[0] + `"/>`
	if len(parts) > 1 && parts[1] != "" {
		text += `<date key="time:timestamp" value="2024-03-01T` + parts[1] + `"/>`
	}
	if len(parts) > 2 {
		text += `<string key="lifecycle:transition" value="` + parts[2] + `"/>`
	}
	return text + "</event>\n"
}

func oneTrace(events ...string) string {
	return "<log>\n<trace>\n" + strings.Join(events, "") + "</trace>\n</log>\n"
}

func TestRead(t *testing.T) {
	lifecycle := oneTrace(event("a", "09:00:00Z", "START"), event("a", "09:01:00Z", "COMPLETE"), event("b", "09:02:00Z"))
	for name, c := range map[string]struct {
		text, want, warning string
		how                 process.Reading
	}{
		"ties keep their order": {text: oneTrace(event("z", "09:00:00Z"), event("a", "09:00:00Z"), event("m", "08:00:00Z")), want: "1: m z a", warning: "have been sorted"},
		"zones":                 {text: oneTrace(event("b", "09:00:00-01:00"), event("a", "11:00:00+02:00")), want: "1: a b", warning: "have been sorted"},
		"no zone among zones":   {text: oneTrace(event("a", "10:00:00+02:00"), event("b", "09:00:00")), want: "1: a b", warning: "x.xes:4: times with no zone"},
		"no zones at all":       {text: oneTrace(event("a", "08:00:00"), event("b", "09:00:00.5")), want: "1: a b"},
		"missing times":         {text: oneTrace(event("first"), event("b", "09:00:00Z"), event("b2"), event("a", "08:00:00Z")), want: "1: first a b b2", warning: "2 in all"},
		"no times":              {text: oneTrace(event("b"), event("a")), want: "1: b a", warning: "no event has a time"},
		"lifecycle":             {text: lifecycle, want: "1: a a b", warning: `"START" count as steps`},
		"lifecycle all":         {text: lifecycle, want: "1: a a b", how: process.Reading{Lifecycle: "all"}},
		"lifecycle complete":    {text: lifecycle, want: "1: a b", how: process.Reading{Lifecycle: "complete"}},
		"lifecycle distinct":    {text: lifecycle, want: "1: a+START a+COMPLETE b", how: process.Reading{Lifecycle: "distinct"}},
		"another key":           {text: oneTrace(event("a", "09:00:00Z", "x")), want: "1: x", how: process.Reading{Activity: process.TransitionKey, Lifecycle: "all"}},
		"empty":                 {text: "<log/>"},
		"empty traces":          {text: `<log><trace/><trace><id key="concept:name" value="007"/></trace></log>`, want: "1: | 007:"},
		"a name twice":          {text: `<log><trace><id key="concept:name" value="a"/></trace><trace><id key="concept:name" value="a"/></trace></log>`, want: "a: | a:", warning: "cases of their own"},
		"references":            {text: oneTrace(event("&lt;&amp;amp;&#233;&#x1F600;&quot;&apos;&gt;\r\n&#10;", "09:00:00Z")), want: "1: <&amp;é😀\"'> \n"},
		"declared encoding":     {text: `<?xml version="1.0" encoding='ISO-8859-2'?>` + oneTrace(event("\xb3", "09:00:00Z")), want: "1: ł"},
		"saved by Windows":      {text: oneTrace(event("\x80\xe9", "09:00:00Z")), want: "1: €é", warning: "x.xes:3: this is not UTF-8"},
		"globals": {
			text: `<log><global><string key="concept:name" value="?"/><date key="time:timestamp" value="1970-01-01T00:00:00Z"/></global><trace>` + event("a", "09:00:00Z") + `<event/></trace></log>`,
			want: "1: a ?", warning: "global default",
		},
		"nesting, prefixes and asides": {
			text: `<?xml version="1.0"?><!DOCTYPE log SYSTEM "a>b.dtd"><x:log xmlns:x="u"><!-- <trace/> --><x:trace><![CDATA[<event>]]><x:event>` +
				`<x:string value = 'a"b' key='concept:name' ><x:string key="concept:name" value="inner"/></x:string >` +
				`<list key="l"><values><date key="time:timestamp" value="never"/></values></list></x:event></x:trace></x:log><!-- end -->`,
			want: `1: a"b`, warning: "no event has a time",
		},
	} {
		for _, in := range []io.Reader{strings.NewReader(c.text), iotest.OneByteReader(strings.NewReader(c.text))} {
			log, err := readFrom(in, c.how)
			if err != nil {
				t.Errorf("%s: %v", name, err)
			} else if warnings := strings.Join(log.Warnings, "\n"); spell(log) != c.want || !strings.Contains(warnings, c.warning) || c.warning == "" && warnings != "" {
				t.Errorf("%s: got %q with the warnings %q, want %q with %q", name, spell(log), warnings, c.want, c.warning)
			}
		}
	}
}

func TestMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"":                        "x.xes:1: the file has no <log>",
		"<pnml/>":                 "x.xes:1: this is not XES",
		"<log>\n<trace>\n<eve":    "x.xes:3: the log is truncated: the file ends inside <trace>",
		"<log>\n<trace></log>":    "x.xes:2: </trace> should come here",
		"<log/>\n<log/>":          "x.xes:2: <log> comes after the end",
		"<log>\n<event/></log>":   "x.xes:2: this event is not directly within a trace",
		`<log a="1" a="2"/>`:      "x.xes:1: the tag has a twice",
		oneTrace("<event/>"):      "x.xes:3: the event that ends here has no concept:name",
		oneTrace(event("a", "9")): `x.xes:3: time:timestamp is "2024-03-01T9", which is not a time`,
		oneTrace(event("R&D")):    "x.xes:3: a value has a bare &",
		oneTrace(event("&x;")):    "x.xes:3: Weir does not expand the entity &x;",
		oneTrace(event("&#0;")):   "x.xes:3: XML does not allow the character U+0000",
		oneTrace(event("é\xe9")):  "x.xes:3: a value is not valid UTF-8",
		"\n<!DOCTYPE log [<!ENTITY x 'y'>]>" + oneTrace(event("&x;")): "x.xes:2: the file has a DTD",
		`<?xml version="1.0" encoding="Shift_JIS"?><log/>`:            `x.xes:1: Weir cannot read the encoding "Shift_JIS"`,
		"<log>" + strings.Repeat("<list>", MaxDepth):                  "x.xes:1: elements nest deeper than the limit of 64",
		"<log>\n<!--" + strings.Repeat(" ", MaxToken):                 "x.xes:2: a tag, comment or stretch of text is longer than the limit",
		oneTrace(strings.Repeat(event("a"), 9000), "<event/>"):        "x.xes:9003: the event",
	} {
		if _, err := read(text, process.Reading{}); !diag.IsBadInput(err) || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %s", text, err, want)
		}
	}
	for _, how := range []process.Reading{{Case: "order"}, {Time: "when"}, {Activity: "what"}} {
		if _, err := read(oneTrace(event("a")), how); !diag.IsBadInput(err) {
			t.Errorf("%+v: got %v for a key that the log lacks", how, err)
		}
	}
}

func TestALogCutAnywhereIsRefused(t *testing.T) {
	whole := strings.TrimSpace(sample)
	for n := range len(whole) {
		if _, err := read(whole[:n], process.Reading{}); !diag.IsBadInput(err) {
			t.Fatalf("its first %d bytes: got %v", n, err)
		}
	}
}

func TestTimesAgreeWithGo(t *testing.T) {
	var c clock
	rapid.Check(t, func(t *rapid.T) {
		zone := time.FixedZone("", 60*rapid.IntRange(-14*60, 14*60).Draw(t, "zone"))
		at := time.Unix(rapid.Int64Range(-6e10, 2e11).Draw(t, "second"), rapid.Int64Range(0, 1e9-1).Draw(t, "nanos")).In(zone)
		text := at.Format(rapid.SampledFrom([]string{time.RFC3339Nano, "2006-01-02 15:04:05.000000-0700"}).Draw(t, "layout"))
		if got, zoned, err := c.read([]byte(text)); err != nil || !zoned || got != at.UnixMicro() {
			t.Fatalf("%s: got %d, %v, %v, want %d", text, got, zoned, err, at.UnixMicro())
		}
	})
	for _, text := range []string{"2023-02-29T00:00:00Z", "2024-13-01T00:00:00Z", "2024-01-01T25:00:00Z", "2024-01-01T00:00:00+01:61"} {
		if _, _, err := c.read([]byte(text)); err == nil {
			t.Errorf("%s is taken for a time", text)
		}
	}
}

func TestSkipPlainStopsAtEachSpecialByte(t *testing.T) {
	for c := range 256 {
		for at := range 19 {
			b, want := slices.Insert(bytes.Repeat([]byte("#' =~"), 4), at, byte(c)), 21
			if c < ' ' || c > 0x7f || strings.ContainsRune(`"&<`, rune(c)) {
				want = at
			}
			if got := lowerCaseRun(slices.Insert([]byte("azazazazazazazazazaz"), at, byte(c))); got != min(at, 8) && (c < 'a' || c > 'z' || got != 8) {
				t.Fatalf("%#x at %d: got a run of %d", c, at, got)
			}
			if got := skipPlain(b, 0); got != want {
				t.Fatalf("%q: got %d, want %d", b, got, want)
			}
		}
	}
}

func BenchmarkRead(b *testing.B) {
	packed, err := os.ReadFile(shared.Path(b, "data/xes/bpic2012.xes.gz"))
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		in := text.Unpack(context.Background(), "bpic", bytes.NewReader(packed), "")
		if log, err := readFrom(in, process.Reading{}); err != nil || log.Events() != 262_200 {
			b.Fatal(fmt.Errorf("the log was misread: %w", err))
		}
		in.Close()
	}
}
