// Package document reads YAML and JSON files into structs, and reports every
// mistake in them with its place. The same structs and tags give each file's JSON
// Schema and reference page. Begin with [Read], [Decode] and [Fields].
package document

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/weir/weir/internal/diag"
)

// Limits on a file. They are far above real use, and keep a wrong file from costing time or memory.
const (
	MaxBytes  = 4 << 20
	MaxDepth  = 64
	MaxKeys   = 5000
	MaxValues = 500_000 // with aliases expanded
)

// A Shape is what kind of value a node holds.
type Shape uint8

// The shapes.
const (
	Empty Shape = iota
	Scalar
	List
	Mapping
)

func (s Shape) String() string {
	return [...]string{"nothing", "a single value", "a list", "keys and values"}[s]
}

// A Node is one value in a file.
type Node struct {
	Shape Shape
	Pos   diag.Pos // of a scalar: its first character, inside any quotes
	Text  string   // Scalar
	Items []*Node  // a list's items, or a mapping's values
	Keys  []*Node  // a mapping's keys

	written string // of a scalar on several lines: see [multiline]
	inline  bool   // a list or mapping in brackets
	bare    bool   // a scalar with no quotes
	guard   Guard
}

// Get returns the value of a mapping's key, or nil.
func (n *Node) Get(key string) *Node {
	if n == nil {
		return nil
	}
	if i := slices.IndexFunc(n.Keys, func(k *Node) bool { return k.Text == key }); i >= 0 {
		return n.Items[i]
	}
	return nil
}

// Set gives a mapping's key a value.
func (n *Node) Set(key string, value *Node) {
	if i := slices.IndexFunc(n.Keys, func(k *Node) bool { return k.Text == key }); i >= 0 {
		n.Items[i] = value
	} else if n.Shape == Mapping {
		n.Keys, n.Items = append(n.Keys, &Node{Shape: Scalar, Text: key}), append(n.Items, value)
	}
}

// Only returns a mapping with just the given keys.
func (n *Node) Only(keys ...string) *Node {
	only := &Node{Shape: n.Shape, Pos: n.Pos}
	for i, key := range n.Keys {
		if slices.Contains(keys, key.Text) {
			only.Keys, only.Items = append(only.Keys, key), append(only.Items, n.Items[i])
		}
	}
	return only
}

// Read parses the file at path. A fault in finding it is reported at from.
func Read(path string, from diag.Pos) (*Node, error) {
	data, err := load(path, from, MaxBytes+1)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// ReadText returns the text of a file that is parsed by other means, however it was saved. what names its kind.
func ReadText(path, what string, mostBytes int) (string, error) {
	data, err := ReadBytes(path, what, mostBytes)
	return plainText(data), err
}

// ReadBytes is [ReadText] for a reader that decodes the file itself.
func ReadBytes(path, what string, mostBytes int) ([]byte, error) {
	data, err := load(path, diag.Pos{}, int64(mostBytes)+1)
	if err == nil && len(data) > mostBytes {
		return nil, diag.Errorf(diag.Pos{File: path}, "the file is larger than the limit of %d MiB for a %s", mostBytes>>20, what)
	}
	return data, err
}

func load(path string, from diag.Pos, limit int64) ([]byte, error) {
	data, err := readAtMost(path, limit)
	var failure *fs.PathError
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, diag.Errorf(from, "no file %q%s", path, diag.Hint(filepath.Base(path), siblings(path)))
	case errors.As(err, &failure):
		return nil, diag.Errorf(from, "cannot read %q: %v", path, failure.Err)
	}
	return data, err
}

func readAtMost(path string, limit int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var data bytes.Buffer
	if info, err := f.Stat(); err == nil {
		data.Grow(int(min(info.Size(), limit)) + bytes.MinRead)
	}
	_, err = data.ReadFrom(io.LimitReader(f, limit))
	return data.Bytes(), err
}

func siblings(path string) (names []string) {
	entries, _ := os.ReadDir(filepath.Dir(path))
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

// Beside resolves a path that the file at pos names.
func Beside(pos diag.Pos, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(pos.File), path)
}

// Where remembers the mapping that a struct was decoded from, so that later
// checks can point at its keys. [Decode] fills any exported field of this type.
type Where struct {
	Pos  diag.Pos
	node *Node
}

// Of returns the place of a key's value or, failing that, of the mapping.
func (w Where) Of(key string) diag.Pos {
	if value := w.node.Get(key); value != nil {
		return value.Pos
	}
	return w.Pos
}

// OfItem returns the place of item i in a key's list.
func (w Where) OfItem(key string, i int) diag.Pos {
	if value := w.node.Get(key); value != nil && i < len(value.Items) {
		return value.Items[i].Pos
	}
	return w.Of(key)
}

// Has reports whether the key was given a value.
func (w Where) Has(key string) bool {
	value := w.node.Get(key)
	return value != nil && value.Shape != Empty
}
