package infore

import (
	"slices"
	"strconv"
	"strings"

	"github.com/weir/weir/internal/diag"
	"github.com/weir/weir/internal/document"
)

// A reader takes values from INFORE's documents, and goes on past mistakes. Unlike
// document.Decode it passes over unknown keys, since these files serve other programs too.
type reader struct {
	errs     diag.List
	warnings []string
}

// fold makes the files' siteName and the paper's site_name one key.
func fold(key string) string { return strings.ToLower(strings.ReplaceAll(key, "_", "")) }

// get returns the value of a key, or nil if it is absent or null.
func get(n *document.Node, key string) *document.Node {
	if n == nil {
		return nil
	}
	key = fold(key)
	for i, k := range n.Keys {
		if fold(k.Text) == key && n.Items[i].Shape != document.Empty {
			return n.Items[i]
		}
	}
	return nil
}

// is reports whether n is present and has the shape. Another shape is a mistake.
func (r *reader) is(n *document.Node, what string, shape document.Shape) bool {
	if n != nil && n.Shape != shape {
		r.errs.Addf(n.Pos, "%s must hold %v, not %v", what, shape, n.Shape)
	}
	return n != nil && n.Shape == shape
}

func (r *reader) text(n *document.Node, key string) string {
	if value := get(n, key); r.is(value, key, document.Scalar) {
		return value.Text
	}
	return ""
}

// name returns the value of a key that is required, or nil.
func (r *reader) name(n *document.Node, key, meaning string) *document.Node {
	value := get(n, key)
	if value == nil || value.Shape == document.Scalar && value.Text == "" {
		r.errs.Addf(n.Pos, "key %q is missing: %s", key, meaning)
	} else if r.is(value, key, document.Scalar) {
		return value
	}
	return nil
}

func (r *reader) flag(n *document.Node, key string, absent bool) bool {
	value := get(n, key)
	if !r.is(value, key, document.Scalar) {
		return absent
	}
	yes, err := strconv.ParseBool(value.Text)
	if err != nil {
		r.errs.Addf(value.Pos, "%s must be true or false, not %q", key, value.Text)
		return absent
	}
	return yes
}

// largest bounds every number, and an operator's cost, so that whole costs add up exactly.
const largest = 1e15

// number reads an amount, which is 0 if absent.
func (r *reader) number(n *document.Node, what string) float64 {
	if !r.is(n, what, document.Scalar) {
		return 0
	}
	x, err := strconv.ParseFloat(n.Text, 64)
	if err != nil || !(x >= 0 && x <= largest) {
		r.errs.Addf(n.Pos, "%s must be a number from 0 to 1e15, not %q", what, n.Text)
		return 0
	}
	return x
}

func (r *reader) amount(n *document.Node, key string) float64 { return r.number(get(n, key), key) }

func (r *reader) list(n *document.Node, key string) []*document.Node {
	if value := get(n, key); r.is(value, key, document.List) {
		return value.Items
	}
	return nil
}

// objects returns the mappings in a key's list.
func (r *reader) objects(n *document.Node, key string) []*document.Node {
	return slices.DeleteFunc(slices.Clone(r.list(n, key)), func(item *document.Node) bool {
		return !r.is(item, "each entry of "+key, document.Mapping)
	})
}

// some is objects for a list that a document cannot do without.
func (r *reader) some(root *document.Node, key, kind string) []*document.Node {
	if value := get(root, key); value == nil || value.Shape == document.List && len(value.Items) == 0 {
		r.errs.Addf(root.Pos, "an INFORE %s needs a list of %s, and this has none; is it the right file?", kind, key)
	}
	return r.objects(root, key)
}

// checkSpelling reports a key that is nearly a known one, where passing over it would change a cost unseen.
func (r *reader) checkSpelling(n *document.Node, known ...string) {
	for _, key := range n.Keys {
		if near, ok := diag.Closest(key.Text, known); ok && get(n, near) == nil && fold(near) != fold(key.Text) {
			r.errs.Addf(key.Pos, "unknown key %q; did you mean %q?", key.Text, near)
		}
	}
}
