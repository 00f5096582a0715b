package expr

import (
	"slices"

	"github.com/weir/weir/internal/batch"
)

// distinctPlan puts DISTINCT before a summary. Its state is a list of values for each argument.
func distinctPlan(inner summaryPlan, args []*Expr) summaryPlan {
	plan, keyTypes := summaryPlan{result: inner.result, keepsValues: true}, takes(integers.Type)
	for _, arg := range args {
		plan.state, keyTypes = append(plan.state, batch.ListOf(arg.typ)), append(keyTypes, arg.typ)
	}
	plan.start = func() summary {
		return &distinct{summary: inner.start(), seen: batch.NewIndex(keyTypes), keys: batch.New(keyTypes)}
	}
	return plan
}

// distinct passes on to its summary the values that are new to their group.
type distinct struct {
	summary
	seen *batch.Index // keyed by group and then values

	// Each group's keys form a chain. A link is one more than a key's id, and 0 ends it.
	latest  cells[int32] // by group
	earlier []int32      // by key

	keys        *batch.Batch
	ids, groups []int32
}

func (d *distinct) Grow(groups int) {
	d.summary.Grow(groups)
	d.latest.Grow(groups)
}

func (d *distinct) add(args []*batch.Vector, rows, groups []int32) error {
	owners := d.keys.Columns[0]
	for _, group := range groups[:len(rows)] {
		owners.Ints = append(owners.Ints, int64(group))
	}
	for i, arg := range args {
		d.keys.Columns[i+1].AppendRows(arg, rows)
	}
	return d.admit()
}

// admit empties keys, and adds those that are new to the summary.
func (d *distinct) admit() error {
	d.keys.Rows = d.keys.Columns[0].Len()
	d.ids = d.seen.Add(d.ids, d.keys)
	d.keys.Reset()
	kept := d.seen.Keys().Columns
	d.ids, d.groups = d.ids[:0], d.groups[:0]
	for id := len(d.earlier); id < d.seen.Len(); id++ {
		group := int32(kept[0].Ints[id])
		d.earlier = append(d.earlier, d.latest.of[group])
		d.latest.of[group] = int32(id + 1)
		d.ids, d.groups = append(d.ids, int32(id)), append(d.groups, group)
	}
	return d.summary.add(kept[1:], d.ids, d.groups)
}

func (d *distinct) State(groups []int32, dst []*batch.Vector) {
	for _, group := range groups {
		d.ids = d.ids[:0]
		for link := d.latest.of[group]; link != 0; link = d.earlier[link-1] {
			d.ids = append(d.ids, link-1)
		}
		slices.Reverse(d.ids)
		for i, values := range d.seen.Keys().Columns[1:] {
			list := batch.NewVector(values.Type)
			list.AppendRows(values, d.ids)
			appendList(dst[i], list)
		}
	}
}

func appendList(dst, list *batch.Vector) {
	row := dst.Len()
	dst.Resize(row + 1)
	dst.Lists[row] = list
}

func (d *distinct) Merge(groups []int32, state []*batch.Vector) error {
	owners := d.keys.Columns[0]
	for row, group := range groups {
		n := state[0].ListLen(row)
		if n == 0 {
			continue
		}
		for range n {
			owners.Ints = append(owners.Ints, int64(group))
		}
		for i, lists := range state {
			d.keys.Columns[i+1].Append(lists.Lists[row])
		}
		if len(owners.Ints) >= batch.Size {
			if err := d.admit(); err != nil {
				return err
			}
		}
	}
	return d.admit()
}

func (d *distinct) Reset() {
	d.summary.Reset()
	d.seen.Reset()
	d.latest.Reset()
	d.earlier = d.earlier[:0]
}

func (d *distinct) Bytes() int64 {
	return d.summary.Bytes() + d.seen.Bytes() + d.latest.Bytes() + 4*int64(len(d.earlier))
}
