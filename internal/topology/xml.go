package topology

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"maps"
	"strings"

	"github.com/weir/weir/internal/diag"
)

// An element is a GraphML node or edge.
type element struct {
	offset             int
	id, source, target string
	data               map[string]value // by the key's name, in lower case
}

type value struct {
	key, text string
	offset    int
}

// get returns the first of the named values that the element has.
func (e *element) get(names ...string) (value, bool) {
	for _, name := range names {
		if v := e.data[name]; v.text != "" {
			return v, true
		}
	}
	return value{}, false
}

// A scanner gathers the nodes and edges of GraphML, at any depth.
type scanner struct {
	mistakes
	nodes, edges []*element

	keys     map[string]string           // names by id
	defaults map[string]map[string]value // by what they are for
	key      xml.StartElement            // the latest
	open     []*element
	value    value // being read, if it has a key
}

func (f *file) elements() (nodes, edges []*element, err error) {
	s := scanner{mistakes: mistakes{file: f}, keys: map[string]string{}, defaults: map[string]map[string]value{"node": {}, "edge": {}}}
	d := xml.NewDecoder(bytes.NewReader(f.text))
	d.CharsetReader = func(_ string, in io.Reader) (io.Reader, error) { return in, nil } // it is UTF-8 by now
	for rooted := false; ; {
		offset := int(d.InputOffset())
		token, err := d.Token()
		if errors.Is(err, io.EOF) {
			return s.nodes, s.edges, s.Err()
		} else if err != nil {
			if syntax := new(xml.SyntaxError); errors.As(err, &syntax) {
				err = errors.New(syntax.Msg)
			}
			return nil, nil, diag.Errorf(f.pos(int(d.InputOffset())), "not valid XML: %v; export the graph again", err)
		}
		switch t := token.(type) {
		case xml.StartElement:
			if !rooted && t.Name.Local != "graphml" {
				return nil, nil, diag.Errorf(f.pos(offset), "this is <%s>, not <graphml>; export the graph as GraphML", t.Name.Local)
			}
			rooted = true
			s.start(t, offset, int(d.InputOffset()))
		case xml.CharData:
			if s.value.key != "" {
				s.value.text += string(t)
			}
		case xml.EndElement:
			s.end(t.Name.Local)
		}
	}
}

func attribute(t xml.StartElement, name string) string {
	for _, a := range t.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

func (s *scanner) start(t xml.StartElement, offset, inside int) {
	switch kind := t.Name.Local; kind {
	case "key":
		s.key, s.keys[attribute(t, "id")] = t, cmp.Or(attribute(t, "attr.name"), attribute(t, "id"))
	case "default":
		s.value = value{key: s.keys[attribute(s.key, "id")], offset: inside}
	case "data":
		s.value = value{key: cmp.Or(s.keys[attribute(t, "key")], attribute(t, "key")), offset: inside}
	case "NodeLabel": // where yEd keeps it
		s.value = value{key: "label", offset: inside}
	case "hyperedge":
		s.at(offset, "a link joins two sites; replace this hyperedge by a node and edges")
	case "node", "edge":
		e := &element{offset: offset, id: attribute(t, "id"), source: attribute(t, "source"), target: attribute(t, "target"), data: maps.Clone(s.defaults[kind])}
		if s.open = append(s.open, e); kind == "node" {
			s.nodes = append(s.nodes, e)
		} else {
			s.edges = append(s.edges, e)
		}
	}
}

func (s *scanner) end(kind string) {
	switch kind {
	case "node", "edge":
		s.open = s.open[:len(s.open)-1]
	case "default", "data", "NodeLabel":
		v := s.value
		s.value, v.text = value{}, strings.TrimSpace(v.text)
		if name := strings.ToLower(v.key); kind == "default" {
			for owner, data := range s.defaults {
				if domain := attribute(s.key, "for"); domain == owner || domain == "all" || domain == "" {
					data[name] = v
				}
			}
		} else if len(s.open) > 0 {
			s.open[len(s.open)-1].data[name] = v
		}
	}
}
