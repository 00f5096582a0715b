package parquet

import (
	"bytes"
	"errors"
	"fmt"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/weir/weir/internal/batch"
)

// A leaf reads one leaf column, a row group at a time.
type leaf struct {
	node    *node
	pages   pages
	storage storage

	plain, dictionary values
	known             int     // how many values dictionary has
	from              *values // plain or dictionary

	picks                    []int32 // for each entry of the page, its place in from, or 0 if it has no value
	definitions, repetitions []byte  // empty if they are all 0
	at                       int
	ended                    bool
}

func newLeaf(n *node) *leaf {
	return &leaf{
		node: n, pages: pages{node: n}, storage: storage{physical: n.physical},
		plain: values{Vector: batch.NewVector(n.Type)}, dictionary: values{Vector: batch.NewVector(n.Type)},
	}
}

var errShortColumn = errors.New("a column has fewer rows than its row group")

func (l *leaf) open(f *file, chunk *meta.ColumnMetaData) error {
	l.picks, l.at, l.known, l.ended = l.picks[:0], 0, 0, false
	return l.blame(l.pages.open(f.parquet, f.parquet.Size(), chunk))
}

func (l *leaf) blame(err error) error {
	if err != nil {
		return fmt.Errorf("column %q: %w", l.node.Name, err)
	}
	return nil
}

// ready loads pages until there is an entry to read, or none are left.
func (l *leaf) ready() error {
	for l.at == len(l.picks) {
		if l.ended = l.pages.ended(); l.ended {
			break
		}
		if err := l.load(); err != nil {
			return l.blame(err)
		}
	}
	return nil
}

func (l *leaf) load() error {
	p, err := l.pages.next()
	if err != nil {
		return err
	}
	if p.isDictionary {
		l.known = p.entries
		return l.fill(&l.dictionary, p.values, p.entries)
	}
	if l.repetitions, err = p.repetitions.levels(l.repetitions, l.node.repeats, p.entries); err != nil {
		return err
	}
	if l.definitions, err = p.definitions.levels(l.definitions, l.node.present, p.entries); err != nil {
		return err
	}
	count := p.entries
	if l.node.present > 0 {
		count = bytes.Count(l.definitions, []byte{l.node.present})
	}
	if err := l.loadValues(p.values, count); err != nil {
		return err
	}
	l.picks, l.at = batch.Resized(l.picks, p.entries), 0
	for i := p.entries - 1; i >= count; i-- { // spread the values among the entries
		if l.definitions[i] == l.node.present {
			count--
			l.picks[i] = l.picks[count]
		} else {
			l.picks[i] = 0
		}
	}
	return nil
}

// loadValues sets from, and one pick for each of count values.
func (l *leaf) loadValues(e encoded, count int) (err error) {
	if !e.isPicks() || count == 0 {
		if err := l.fill(&l.plain, e, count); err != nil {
			return err
		}
		l.from, l.picks = &l.plain, batch.Sequence(l.picks, count)
		return nil
	}
	l.from = &l.dictionary
	l.picks, err = e.picks(l.picks, count, l.known)
	return err
}

// fill converts count values. It leaves at least one in place, for an entry with no value to pick.
func (l *leaf) fill(out *values, e encoded, count int) error {
	if out.bad = nil; count == 0 {
		out.Reset(1)
		return nil
	}
	stored, err := l.storage.decode(e, count)
	if err != nil {
		return err
	}
	out.Reset(count)
	l.node.convert(out, stored)
	return nil
}

// definition and repetition give the levels of the next entry.
func (l *leaf) definition() byte { return levelAt(l.definitions, l.at) }
func (l *leaf) repetition() byte { return levelAt(l.repetitions, l.at) }

func levelAt(levels []byte, i int) byte {
	if i < len(levels) {
		return levels[i]
	}
	return 0
}

// read appends n entries to out as values or NULLs, and calls fail with the row in out of each bad one.
func (l *leaf) read(out *batch.Vector, n int, fail func(row int, err error)) error {
	for n > 0 {
		if err := l.ready(); err != nil {
			return err
		}
		if l.ended {
			return errShortColumn
		}
		start, picks := out.Len(), l.picks[l.at:min(l.at+n, len(l.picks))]
		out.AppendRows(l.from.Vector, picks)
		for i, pick := range picks {
			if levelAt(l.definitions, l.at+i) < l.node.present {
				out.SetNull(start + i)
			} else if l.from.bad != nil && l.from.bad[pick] != nil {
				fail(start+i, l.from.bad[pick])
			}
		}
		l.at, n = l.at+len(picks), n-len(picks)
	}
	return nil
}

// An assembler rebuilds nested values from their leaves' entries.
type assembler struct {
	leaves []*leaf
	fail   func(row int, err error)
}

// value appends n's next value to out.
func (a *assembler) value(n *node, out *batch.Vector) error {
	first := a.leaves[n.first]
	if n.children == nil {
		return first.read(out, 1, a.fail)
	}
	if err := first.ready(); err != nil {
		return err
	}
	switch {
	case first.definition() < n.present:
		out.AppendNulls(1)
		return a.skip(n)
	case n.Type.Kind == batch.List:
		return a.list(n, out)
	}
	for i, child := range n.children {
		if err := a.value(child, out.Fields[i]); err != nil {
			return err
		}
	}
	out.Resize(out.Len())
	return nil
}

func (a *assembler) list(n *node, out *batch.Vector) error {
	first, list := a.leaves[n.first], batch.NewVector(*n.Type.Elem)
	out.Lists = append(out.Lists, list)
	out.Resize(out.Len())
	if first.definition() == n.present {
		return a.skip(n)
	}
	for more := true; more; more = !first.ended && first.repetition() == n.repeats {
		if err := a.value(n.children[0], list); err != nil {
			return err
		}
		if err := first.ready(); err != nil {
			return err
		}
	}
	return nil
}

// skip passes the one entry that each leaf under n has for a NULL or an empty list.
func (a *assembler) skip(n *node) error {
	for _, l := range a.leaves[n.first:n.end] {
		if err := l.ready(); err != nil {
			return err
		}
		if l.ended {
			return errShortColumn
		}
		l.at++
	}
	return nil
}
