package state

import (
	"github.com/weir/weir/internal/batch"
	"github.com/weir/weir/internal/expr"
	"github.com/weir/weir/internal/operator"
)

// Groups numbers distinct keys, and keeps some aggregates and some integers for each.
// A group can be written as one row (key, notes, partial aggregates), which is how
// it crosses a link, is saved, and survives compaction.
type Groups struct {
	// Notes[i][id] is the operator's own. A new group's notes are zero.
	Notes        [][]int64
	Accumulators []expr.Accumulator

	index      *batch.Index
	aggregates []*expr.Aggregate
	ids        []int32
}

// NewGroups returns an empty table of groups.
func NewGroups(keys []batch.Type, notes int, aggregates []*expr.Aggregate) *Groups {
	g := &Groups{index: batch.NewIndex(keys), Notes: make([][]int64, notes), aggregates: aggregates}
	for _, a := range aggregates {
		g.Accumulators = append(g.Accumulators, a.New())
	}
	return g
}

// Len counts the groups.
func (g *Groups) Len() int { return g.index.Len() }

// Keys returns the groups' keys by id, read-only.
func (g *Groups) Keys() *batch.Batch { return g.index.Keys() }

// Bytes estimates the memory in use.
func (g *Groups) Bytes() int64 {
	bytes := g.index.Bytes() + int64(8*len(g.Notes)*g.Len())
	for _, a := range g.Accumulators {
		bytes += a.Bytes()
	}
	return bytes
}

// Assign returns the group of each key, making those that are new. The slice is reused by the next call.
func (g *Groups) Assign(keys *batch.Batch) []int32 {
	old := g.Len()
	g.ids = g.index.Add(g.ids, keys)
	for i := range g.Notes {
		g.Notes[i] = batch.Resized(g.Notes[i], g.Len())
		clear(g.Notes[i][old:])
	}
	for _, a := range g.Accumulators {
		a.Grow(g.Len())
	}
	return g.ids
}

// Add adds row i of b to the aggregates of group ids[i].
func (g *Groups) Add(ids []int32, b *batch.Batch) error {
	for _, a := range g.Accumulators {
		if err := a.Load(b); err != nil {
			return err
		}
		if err := a.Add(nil, ids); err != nil {
			return err
		}
	}
	return nil
}

// NewExport returns an empty batch for [Groups.Export].
func (g *Groups) NewExport() *batch.Batch {
	types := g.Keys().Types()
	for range g.Notes {
		types = append(types, batch.Int.Type())
	}
	for _, a := range g.aggregates {
		types = append(types, a.StateTypes()...)
	}
	return batch.New(types)
}

// Export refills dst with a row for each of the given groups, and returns it.
func (g *Groups) Export(dst *batch.Batch, ids []int32) *batch.Batch {
	dst.Reset()
	dst.Rows = len(ids)
	rest := dst.Columns
	for _, key := range g.Keys().Columns {
		rest[0].AppendRows(key, ids)
		rest = rest[1:]
	}
	for _, note := range g.Notes {
		rest[0].AppendRows(&batch.Vector{Ints: note}, ids)
		rest = rest[1:]
	}
	for i, a := range g.Accumulators {
		n := len(g.aggregates[i].StateTypes())
		a.State(ids, rest[:n])
		rest = rest[n:]
	}
	return dst
}

// Import merges exported rows into their groups, whose notes they replace. It returns the groups, like Assign.
func (g *Groups) Import(b *batch.Batch) ([]int32, error) {
	width := len(g.Keys().Columns)
	ids, rest := g.Assign(&batch.Batch{Rows: b.Rows, Columns: b.Columns[:width]}), b.Columns[width:]
	for _, note := range g.Notes {
		for row, id := range ids {
			note[id] = rest[0].Ints[row]
		}
		rest = rest[1:]
	}
	for i, a := range g.Accumulators {
		n := len(g.aggregates[i].StateTypes())
		if err := a.Merge(ids, rest[:n]); err != nil {
			return nil, err
		}
		rest = rest[n:]
	}
	return ids, nil
}

// Reset forgets every group.
func (g *Groups) Reset() {
	g.index.Reset()
	for i := range g.Notes {
		g.Notes[i] = g.Notes[i][:0]
	}
	for _, a := range g.Accumulators {
		a.Reset()
	}
}

// Keep renumbers the given groups as 0, 1, 2… and forgets the rest.
func (g *Groups) Keep(ids []int32) error {
	kept := g.Export(g.NewExport(), ids)
	g.Reset()
	_, err := g.Import(kept)
	return err
}

// Save exports the given groups as a table, routed by their first keys columns.
func (g *Groups) Save(ids []int32, keys int) operator.Table {
	rows := g.Export(g.NewExport(), ids)
	return operator.Table{Rows: rows, Keys: rows.Pick(operator.Span(0, keys))}
}
