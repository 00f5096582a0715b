package parquet

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/weir/weir/internal/batch"
)

// A leaf reads one leaf column of a row group, a page at a time. A page is a list of
// entries, each a value or a mark of where a NULL or an empty list is.
type leaf struct {
	node  *node
	pages parquet.Pages

	plain, dictionary values
	known             parquet.Dictionary // the one that dictionary holds
	from              *values            // plain or dictionary

	picks                    []int32 // for each entry, its place in from, or 0 if it has no value
	definitions, repetitions []byte  // empty if they are all 0
	at                       int
	ended                    bool
}

func newLeaf(n *node, chunk parquet.ColumnChunk) *leaf {
	return &leaf{node: n, pages: chunk.Pages(), plain: values{Vector: batch.NewVector(n.Type)}, dictionary: values{Vector: batch.NewVector(n.Type)}}
}

var errShortColumn = errors.New("a column has fewer rows than its row group")

// ready loads pages until there is an entry to read, or none are left.
func (l *leaf) ready() error {
	for l.at == len(l.picks) && !l.ended {
		page, err := l.pages.ReadPage()
		if l.ended = errors.Is(err, io.EOF); l.ended {
			break
		} else if err != nil {
			return err
		}
		err = l.load(page)
		parquet.Release(page)
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *leaf) load(page parquet.Page) error {
	entries, count := int(page.NumValues()), int(page.NumValues()-page.NumNulls())
	l.definitions = append(l.definitions[:0], page.DefinitionLevels()...)
	l.repetitions = append(l.repetitions[:0], page.RepetitionLevels()...)
	data := page.Data()
	if dictionary := page.Dictionary(); dictionary == nil {
		l.from, l.picks = &l.plain, batch.Sequence(l.picks, count)
		l.fill(l.from, page, count)
	} else {
		if dictionary != l.known {
			l.fill(&l.dictionary, dictionary.Page(), dictionary.Len())
		}
		l.from, l.known, l.picks = &l.dictionary, dictionary, append(l.picks[:0], data.Int32()[:count]...)
		if size := dictionary.Len(); slices.ContainsFunc(l.picks, func(i int32) bool { return uint(i) >= uint(size) }) {
			return fmt.Errorf("column %q refers to a value that its dictionary lacks", l.node.Name)
		}
	}
	l.picks, l.at = batch.Resized(l.picks, entries), 0
	for i := entries - 1; i >= count; i-- { // spread the values among the entries
		if l.definitions[i] == l.node.present {
			count--
			l.picks[i] = l.picks[count]
		} else {
			l.picks[i] = 0
		}
	}
	return nil
}

// fill converts count values. It leaves at least one in place, for an entry with no value to pick.
func (l *leaf) fill(out *values, page parquet.Page, count int) {
	out.Reset(count)
	if out.bad = nil; count > 0 {
		l.node.convert(out, page.Data())
	} else {
		out.Reset(1)
	}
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
