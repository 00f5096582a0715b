package petri

import (
	"bytes"
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/format/text"
)

const (
	// MaxBytes is the size of the largest model, packed or unpacked.
	MaxBytes = 16 << 20
	// maxDepth limits how deep elements nest, and the blocks of a tree.
	maxDepth = 1000
)

// Load reads a model from a file: a net in PNML, or a process tree in PTML.
func Load(ctx context.Context, path string) (*Net, error) {
	data, err := document.ReadBytes(path, "model", MaxBytes)
	if err != nil {
		return nil, err
	}
	return Parse(ctx, path, data)
}

// Parse is [Load] for a file's bytes, however they were saved. The name is for messages.
func Parse(ctx context.Context, name string, data []byte) (*Net, error) {
	plain, err := plainText(ctx, name, data)
	if err != nil {
		return nil, err
	}
	root, err := parseXML(name, plain)
	if err != nil {
		return nil, err
	}
	switch root.kind {
	case "pnml":
		return readPNML(root)
	case "ptml":
		return readPTML(root)
	case "log":
		return nil, diag.Errorf(root.pos, "this is an event log, not a model; weir process discover makes a model of it")
	}
	return nil, diag.Errorf(root.pos, "this is <%s>, not <pnml> or <ptml>; export the model as a Petri net or a process tree", root.kind)
}

// plainText undoes compression and encodings. What is valid UTF-8 is taken as that, whatever it declares, since
// editors and requests keep the ISO-8859-1 that ProM declares.
func plainText(ctx context.Context, name string, data []byte) ([]byte, error) {
	plain, err := text.UnpackAll(ctx, name, data, "model", MaxBytes)
	if err != nil || utf8.Valid(plain) {
		return plain, err
	}
	var set *charmap.Charmap
	if head, _, _ := bytes.Cut(plain, []byte("?>")); bytes.HasPrefix(head, []byte("<?xml")) {
		if encoding, has := text.DeclaredEncoding(string(head)); has {
			if set, err = text.Charset(encoding); err != nil {
				return nil, diag.Within(err, diag.Pos{File: name, Line: 1}, "")
			}
		}
	}
	return cmp.Or(set, charmap.Windows1252).NewDecoder().Bytes(plain)
}

// An element is one of an XML document. Its methods take nil for one that is absent.
type element struct {
	kind       string
	pos        diag.Pos
	attributes []xml.Attr
	text       []byte
	children   []*element
}

func parseXML(name string, plain []byte) (*element, error) {
	d := xml.NewDecoder(bytes.NewReader(plain))
	d.CharsetReader = func(_ string, in io.Reader) (io.Reader, error) { return in, nil } // it is UTF-8 by now
	here := func() diag.Pos {
		line, _ := d.InputPos()
		return diag.Pos{File: name, Line: line}
	}
	whole := &element{}
	for open := []*element{whole}; ; {
		pos, inside := here(), open[len(open)-1]
		token, err := d.Token()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, badXML(here(), err)
		}
		switch t := token.(type) {
		case xml.StartElement:
			e := &element{kind: t.Name.Local, pos: pos, attributes: t.Attr}
			if inside.children, open = append(inside.children, e), append(open, e); len(open) > maxDepth {
				return nil, diag.Errorf(pos, "elements nest deeper than the limit of %d", maxDepth)
			}
		case xml.CharData:
			inside.text = append(inside.text, t...)
		case xml.EndElement:
			open = open[:len(open)-1]
		}
	}
	switch len(whole.children) {
	case 0:
		return nil, diag.Errorf(diag.Pos{File: name}, "the file has no model; expected a Petri net in PNML, or a process tree in PTML")
	case 1:
		return whole.children[0], nil
	}
	return nil, diag.Errorf(whole.children[1].pos, "a second document begins here; keep one model in a file")
}

func badXML(pos diag.Pos, err error) error {
	message := err.Error()
	if syntax, is := errors.AsType[*xml.SyntaxError](err); is {
		message = syntax.Msg
	}
	if entity, is := strings.CutPrefix(message, "invalid character entity "); is {
		return diag.Errorf(pos, "%s is not one of XML's own entities, and others are not expanded; write the text itself, with &amp; for &", entity)
	} else if strings.HasPrefix(message, "unexpected EOF") {
		return diag.Errorf(pos, "the model is truncated; copy or export it again")
	}
	return diag.Errorf(pos, "not valid XML: %s; export the model again", message)
}

func (e *element) attribute(name string) string {
	if e != nil {
		for _, a := range e.attributes {
			if a.Name.Local == name {
				return a.Value
			}
		}
	}
	return ""
}

func (e *element) all(kind string) (found []*element) {
	if e != nil {
		for _, c := range e.children {
			if c.kind == kind {
				found = append(found, c)
			}
		}
	}
	return found
}

func (e *element) first(kind string) *element {
	if found := e.all(kind); len(found) > 0 {
		return found[0]
	}
	return nil
}

// value returns the text of one of PNML's labels. Spaces around it count, unless they are the file's indentation.
func (e *element) value() string {
	if e == nil {
		return ""
	}
	for _, kind := range []string{"text", "value"} { // the second is how PIPE writes it
		if inner := e.first(kind); inner != nil {
			return inner.value()
		}
	}
	if bytes.HasPrefix(bytes.TrimLeft(e.text, " \t"), []byte("\n")) {
		return string(bytes.TrimSpace(e.text))
	}
	return string(e.text)
}
