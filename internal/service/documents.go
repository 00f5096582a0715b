package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
	"github.com/weir/weir/internal/infore"
	"github.com/weir/weir/internal/quality"
	"github.com/weir/weir/internal/store"
	"github.com/weir/weir/internal/workflow"
)

// A Kind of document is kept by name, for requests to use.
type Kind string

// The kinds.
const (
	Dictionary Kind = "dictionary"
	Network    Kind = "network"
	Optcfg     Kind = "optcfg"
	DataSchema Kind = "dataschema"
)

const longestName = 100

// nameKeys name an entry of a list, in our documents or in INFORE's.
var nameKeys = []string{"name", "type", "siteName", "platformName", "classKey"}

// A Listing tells of a document.
type Listing struct {
	Name    string    `json:"name"`
	Updated time.Time `json:"updated"`
}

func absent(s *store.Store, kind Kind, name string) string {
	all, _ := s.FindDocuments(string(kind), "") // it only helps the message
	names := make([]string, len(all))
	for i, d := range all {
		names[i] = d.Name
	}
	if len(all) == 0 {
		return fmt.Sprintf("there is no %s %q; add one at /%[1]s", kind, name)
	}
	return fmt.Sprintf("there is no %s %q%s", kind, name, diag.Suggest(name, names))
}

// Find lists the documents of a kind that have a phrase in their name or text.
func (s *Service) Find(kind Kind, words string) ([]Listing, error) {
	found, err := s.store.FindDocuments(string(kind), words)
	all := make([]Listing, len(found))
	for i, d := range found {
		all[i] = Listing{d.Name, d.At}
	}
	return all, err
}

// Document returns one as it was sent.
func (s *Service) Document(kind Kind, name string) ([]byte, error) {
	d, err := s.store.Document(string(kind), name)
	return d.Text, s.missing(err, kind, name)
}

func (s *Service) missing(err error, kind Kind, name string) error {
	if errors.Is(err, store.ErrMissing) {
		return refuse(Missing, "%s", absent(s.store, kind, name))
	}
	return err
}

// Save checks a document and keeps it, and reports whether it is new. With no name, it goes by the one that an INFORE document has in it.
func (s *Service) Save(ctx context.Context, kind Kind, name string, text []byte, replace bool) (_ Listing, added bool, err error) {
	if err := s.admit(); err != nil {
		return Listing{}, false, err
	}
	defer s.leave()
	own, err := s.vetDocument(ctx, kind, text)
	if err != nil {
		return Listing{}, false, err
	}
	s.editing.Lock()
	defer s.editing.Unlock()
	return s.keep(kind, cmp.Or(name, own), text, replace)
}

// vetDocument returns the name that a document gives itself, if any.
func (s *Service) vetDocument(ctx context.Context, kind Kind, text []byte) (name string, err error) {
	r := newReading(s.config.Reach)
	err = s.reading(ctx, func(ctx context.Context) error {
		root, err := r.parse(string(kind), "", text)
		if err == nil {
			name, err = check(ctx, kind, root)
		}
		return err
	})
	return name, r.explain(err)
}

func (s *Service) keep(kind Kind, name string, text []byte, replace bool) (_ Listing, added bool, err error) {
	if strings.Trim(name, ".") == "" || len(name) > longestName || !utf8.ValidString(name) || strings.ContainsFunc(name, func(c rune) bool { return c == '/' || unicode.IsControl(c) }) {
		return Listing{}, false, Mistakes{{Field: "name", Message: fmt.Sprintf("give the %s a name of up to %d characters and no slash, as in /%[1]s?name=mine", kind, longestName)}}
	}
	d := store.Document{Kind: string(kind), Name: name, At: time.Now().UTC(), Text: text}
	if added, err = s.store.SaveDocument(d, replace); errors.Is(err, store.ErrExists) {
		err = refuse(Conflict, "there is a %s %q already; PUT replaces it", kind, name)
	}
	return Listing{name, d.At}, added, err
}

func check(ctx context.Context, kind Kind, root *document.Node) (name string, err error) {
	switch {
	case kind == DataSchema:
		_, err = quality.DecodeSchema(root)
	case kind == Optcfg:
		err = applyOptcfg(new(workflow.Workflow), root)
	case kind == Network && infore.IsNetwork(root):
		return infore.CheckNetwork(root)
	case kind == Network:
		_, err = workflow.DecodeNetwork(ctx, root)
	case infore.IsDictionary(root):
		return infore.CheckDictionary(root)
	default:
		_, err = workflow.DecodeDictionary(root)
	}
	return "", err
}

// Delete removes a document. Optimizations that have named it keep their copy.
func (s *Service) Delete(kind Kind, name string) error {
	s.editing.Lock()
	defer s.editing.Unlock()
	return s.missing(s.store.DeleteDocument(string(kind), name), kind, name)
}

// locate finds an entry of a document by keys, positions and names. With mayBeNew, its last step need not be there.
func (s *Service) locate(kind Kind, name, entry string, mayBeNew bool) (text []byte, path []string, found *document.Node, err error) {
	if text, err = s.Document(kind, name); err != nil {
		return nil, nil, nil, err
	}
	root, err := document.Parse(name, text)
	if err != nil {
		return nil, nil, nil, err
	}
	path, found, ok := root.Locate(strings.Split(strings.Trim(entry, "/"), "/"), nameKeys...)
	if !ok || found == nil && !mayBeNew {
		return nil, nil, nil, refuse(Missing, "%s %q has nothing at %s", kind, name, entry)
	}
	return text, path, found, nil
}

// Entry returns a part of a document, such as sites/north.
func (s *Service) Entry(ctx context.Context, kind Kind, name, entry string) (found *document.Node, err error) {
	err = s.reading(ctx, func(context.Context) (err error) {
		_, _, found, err = s.locate(kind, name, entry, false)
		return err
	})
	return found, err
}

// SetEntry adds or replaces a part of a document or, if value is nil, removes it. The whole must stay sound.
func (s *Service) SetEntry(ctx context.Context, kind Kind, name, entry string, value []byte) (_ Listing, added bool, err error) {
	if err := s.admit(); err != nil {
		return Listing{}, false, err
	}
	defer s.leave()
	s.editing.Lock()
	defer s.editing.Unlock()
	text, path, found, err := s.locate(kind, name, entry, value != nil)
	r, edited := newReading(s.config.Reach), ""
	var node *document.Node
	if err == nil && value != nil {
		node, err = r.parse("entry", "", value)
	}
	step := entry[strings.LastIndex(strings.TrimRight(entry, "/"), "/")+1:]
	if own := node.Name(nameKeys...); err == nil && own != "" && path[len(path)-1] != strings.Trim(step, "/") && own != strings.Trim(step, "/") {
		err = Mistakes{{Field: "name", Message: fmt.Sprintf("the entry calls itself %q, and its route calls it %q", own, step)}}
	}
	if err == nil {
		edited, err = document.Edit(name, string(text), path, node)
	}
	if err != nil {
		return Listing{}, false, r.explain(err)
	}
	if _, err := s.vetDocument(ctx, kind, []byte(edited)); err != nil {
		return Listing{}, false, err
	}
	listing, _, err := s.keep(kind, name, []byte(edited), true)
	return listing, found == nil, err
}
