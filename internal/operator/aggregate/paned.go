package aggregate

import (
	"cmp"
	"slices"
	"sort"

	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/operator"
	"github.com/weir/weir/internal/operator/state"
)

// paned aggregates over tumbling and sliding windows, or the whole input. A row
// updates one pane however many windows it is in, and a sliding window merges its
// panes when it closes.
type paned struct {
	*table
	form     operator.Form
	finisher *finisher

	// complete lists, by pane, the groups that get no more rows but that some open window needs.
	complete []int32
	next     int64 // no window that starts earlier is still open

	window   *state.Groups
	partials *batch.Batch
	ids      []int32
}

func newPaned(g *grouping, form operator.Form) *paned {
	p := &paned{table: newTable(g, 0), form: form, finisher: newFinisher(g), next: operator.Dawn}
	p.window, p.partials = state.NewGroups(operator.Types(g.keys), 0, g.aggregates), p.groups.NewExport()
	return p
}

func (p *paned) Push(_ int, b *batch.Batch, _ operator.Emitter) error {
	if p.form == Partials {
		return p.merge(b)
	}
	return p.addByTime(b)
}

func (p *paned) Advance(w int64, out operator.Emitter) (int64, error) {
	if w = operator.Trusted(w, p.watermarked()); w == operator.Dawn {
		return w, nil
	}
	if !p.paned {
		return w, p.finishAll(out)
	}
	panes, old := p.panes(), len(p.complete)
	p.complete = p.due.Expire(p.complete, w)
	if byPane := func(a, b int32) int { return cmp.Compare(panes[a], panes[b]) }; !slices.IsSortedFunc(p.complete[old:], byPane) {
		sortByPane(p.complete[old:], panes)
	}
	if err := p.closeWindows(w, out); err != nil {
		return 0, err
	}
	if err := p.finisher.flush(out); err != nil {
		return 0, err
	}
	if w != operator.End && state.Sparse(p.due.Live()+len(p.complete), p.due.Len()) {
		kept := p.groups.Export(p.groups.NewExport(), p.needed())
		p.groups.Reset()
		p.due.Keep(nil)
		p.complete = p.complete[:0] // the next Advance finds them again
		if err := p.merge(kept); err != nil {
			return 0, err
		}
	}
	return p.grid().First(w), nil
}

// sortByPane sorts groups by pane, and within a pane by id. There are far fewer panes than groups, so it counts.
func sortByPane(ids []int32, panes []int64) {
	keys := &batch.Vector{Type: batch.Time.Type()}
	keys.AppendRows(&batch.Vector{Ints: panes}, ids)
	distinct := batch.NewIndex([]batch.Type{keys.Type})
	ranks := distinct.Add(nil, &batch.Batch{Rows: len(ids), Columns: []*batch.Vector{keys}})
	values, order := distinct.Keys().Columns[0].Ints, batch.Sequence(nil, distinct.Len())
	slices.SortFunc(order, func(a, b int32) int { return cmp.Compare(values[a], values[b]) })
	place := make([]int32, len(order))
	for _, rank := range ranks {
		place[rank]++
	}
	total := int32(0)
	for _, rank := range order {
		place[rank], total = total, total+place[rank]
	}
	for i, id := range slices.Clone(ids) {
		ids[place[ranks[i]]] = id
		place[ranks[i]]++
	}
}

func (p *paned) finishAll(out operator.Emitter) error {
	if len(p.keys) == 0 {
		p.groups.Assign(&batch.Batch{Rows: 1}) // as in SQL, no rows still have a count
	}
	if err := p.finisher.add(p.groups, batch.Sequence(p.ids, p.groups.Len()), nil, out); err != nil {
		return err
	}
	return p.finisher.flush(out)
}

// closeWindows finishes, in order, each window that has rows and ends by w.
func (p *paned) closeWindows(w int64, out operator.Emitter) error {
	grid, panes := p.grid(), p.panes()
	before := func(t int64) int {
		return sort.Search(len(p.complete), func(i int) bool { return panes[p.complete[i]] >= t })
	}
	for len(p.complete) > 0 {
		start := max(p.next, grid.First(panes[p.complete[0]]))
		end := start + grid.Size
		if end > w {
			break
		}
		groups, ids := p.groups, p.complete[:before(end)]
		if grid.Slide < grid.Size {
			if err := p.mergePanes(ids); err != nil {
				return err
			}
			p.ids = batch.Sequence(p.ids, p.window.Len())
			groups, ids = p.window, p.ids
		}
		if err := p.finisher.add(groups, ids, func(int32) (int64, int64) { return start, end }, out); err != nil {
			return err
		}
		p.next = start + grid.Slide
		p.complete = p.complete[before(p.next):]
	}
	return nil
}

// mergePanes makes p.window hold the given groups, merged by key.
func (p *paned) mergePanes(ids []int32) error {
	p.window.Reset()
	keysAndStates := slices.Delete(operator.Span(0, len(p.partials.Columns)), len(p.keys), len(p.keys)+1)
	for some := range slices.Chunk(ids, batch.Size) {
		if _, err := p.window.Import(p.groups.Export(p.partials, some).Pick(keysAndStates)); err != nil {
			return err
		}
	}
	return nil
}

// needed lists the groups that some open window includes.
func (p *paned) needed() []int32 { return slices.Concat(p.complete, p.due.Survivors()) }

func (p *paned) Save() ([]operator.Table, error) {
	return []operator.Table{p.groups.Save(p.needed(), len(p.keys))}, nil
}

func (p *paned) Restore(w int64, tables []*batch.Batch) error {
	p.next = p.grid().First(operator.Trusted(w, p.watermarked()))
	return p.merge(tables[0])
}
