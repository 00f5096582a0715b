package xes

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/process"
)

// blanks evens out raw line ends in values, which XML turns into spaces and encoding/xml keeps.
var blanks = strings.NewReplacer("\t", " ", "\n", " ", "\r", " ")

func scanned(in io.Reader) (tags []string, err error) {
	s := &scanner{in: in}
	for err = s.scan(); err == nil; err = s.scan() {
		if s.opens {
			tags = append(tags, "<"+string(s.name))
			for _, one := range s.all() {
				tags = append(tags, blanks.Replace(string(one.value)))
			}
		}
		if s.closes {
			tags = append(tags, ">")
		}
	}
	return tags, err
}

func decoded(text string) (tags []string, err error) {
	d := xml.NewDecoder(strings.NewReader(text))
	for {
		token, err := d.Token()
		switch token := token.(type) {
		case nil:
			return tags, err
		case xml.StartElement:
			name := token.Name.Local
			if token.Name.Space == "" { // it does not split a name such as :a
				name = name[strings.IndexByte(name, ':')+1:]
			}
			tags = append(tags, "<"+name)
			for _, a := range token.Attr {
				tags = append(tags, blanks.Replace(a.Value))
			}
		case xml.EndElement:
			tags = append(tags, ">")
		}
	}
}

func addSeeds(f *testing.F) {
	f.Add(sample)
	f.Add(oneTrace(event("b&#x41;é", "10:00:00", "start"), event("a", "09:00:00+01:00"), event("c")))
	f.Add(`<?a b?><!DOCTYPE a "x"><x:a xmlns:x='u' b = "&#10;` + "\r\n" + `"><!-- c --><![CDATA[<]]>t&lt;<b key="" value=""/></x:a >`)
}

// FuzzScanner holds the scanner to encoding/xml.
func FuzzScanner(f *testing.F) {
	addSeeds(f)
	// The scanner is the stricter about these.
	stricter := []string{"twice", "limit of", "DTD", "outside the log", "text after the log", "begins no comment", "the encoding", "allow the character U+D"}
	// And the reference about these, none of which can change what a log says.
	laxer := []string{"name", "UTF-8", "comment", "illegal character", "]]>", "version", "encoding"}
	among := func(err error, messages []string) bool {
		return slices.ContainsFunc(messages, func(m string) bool { return strings.Contains(err.Error(), m) })
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := scanned(strings.NewReader(text))
		if slowly, slowErr := scanned(iotest.OneByteReader(strings.NewReader(text))); !slices.Equal(got, slowly) || errors.Is(err, io.EOF) != errors.Is(slowErr, io.EOF) {
			t.Fatalf("whole: %q, %v; byte by byte: %q, %v", got, err, slowly, slowErr)
		}
		want, wantErr := decoded(text)
		switch took, should := errors.Is(err, io.EOF), errors.Is(wantErr, io.EOF); {
		case took && should && !slices.Equal(got, want), !took && !diag.IsBadInput(err), !took && should && !among(err, stricter), took && !should && !among(wantErr, laxer):
			t.Fatalf("got %q, %v; encoding/xml has %q, %v", got, err, want, wantErr)
		}
	})
}

// FuzzRead checks that whatever is read can be written, and then reads the same.
func FuzzRead(f *testing.F) {
	addSeeds(f)
	summary := func(l *process.Log) (text string) {
		for _, c := range l.Cases {
			text += fmt.Sprint(c.Times)
		}
		return text + spell(l)
	}
	f.Fuzz(func(t *testing.T, text string) {
		log, err := read(text, process.Reading{Whole: true})
		if err != nil {
			if !diag.IsBadInput(err) {
				t.Fatal(err)
			}
			return
		}
		if again, err := read(written(t, log), process.Reading{}); err != nil || summary(again) != summary(log) {
			t.Fatalf("got %v from\n%s", err, written(t, log))
		}
	})
}
